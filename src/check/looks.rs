//! The keys that only say how things are drawn, and `[view]`.

use super::names::{Effects, Scope};
use super::values::{ANY_FLOAT, choice, color, color_expr, list, text};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::Diagnostic;
use crate::model::looks::{FieldLook, KindLook, Layer, Load, Shape, Sprite, SpriteId};
use crate::model::{Color, Expr, FieldId, KindId, Number, Op, Operator, Physics, Slot, Stmt, Ty};
use crate::world::{Entry, Node, Value, keys};

const COLOR_MAPS: [(&str, colorous::Gradient); 8] = [
    ("viridis", colorous::VIRIDIS),
    ("magma", colorous::MAGMA),
    ("inferno", colorous::INFERNO),
    ("plasma", colorous::PLASMA),
    ("cividis", colorous::CIVIDIS),
    ("turbo", colorous::TURBO),
    ("cool", colorous::COOL),
    ("warm", colorous::WARM),
];

/// From the last kind back, since those that move tend to come last.
const KIND_COLORS: [&str; 8] = ["#f4f1e8", "#56ccf2", "#7ed957", "#ff6b6b", "#ffc83d", "#c48fff", "#ff96c8", "#40e0be"];

impl Checker {
    pub(super) fn looks(&mut self, fields: &[&Node], kinds: &[&Node]) {
        for field in 0..self.model.fields.len() {
            let look = self.field_look(field, fields.get(field).copied());
            self.model.looks.fields.push(look);
        }
        for (kind, node) in kinds.iter().enumerate() {
            let look = self.kind_look(kind, node);
            self.model.looks.kinds.push(look);
        }
        for (kind, node) in kinds.iter().enumerate() {
            let loads = node.get("carries").map_or(&[][..], |loads| self.table(loads));
            for load in loads.iter().take(u8::MAX.into()) {
                let load = self.load(kind, load);
                let load = self.report(load);
                self.model.looks.kinds[kind].loads.extend(load);
            }
        }
        let is_colored = |field: &FieldId| match fields.get(*field) {
            Some(node) => node.get("colors").is_some(),
            None => !self.model.fields[*field].is_hidden,
        };
        let colored: Vec<FieldId> = (0..self.model.fields.len()).filter(is_colored).collect();
        self.model.looks.view.fields = if colored.is_empty() && !fields.is_empty() { vec![0] } else { colored };
    }

    fn field_look(&mut self, id: FieldId, node: Option<&Node>) -> FieldLook {
        let (model, field) = (&self.model, &self.model.fields[id]);
        let deposits = |stmt: &Stmt| matches!(stmt, Stmt::Deposit(into, _) if *into == id);
        let is_fed = !field.sources.is_empty() || model.kinds.iter().any(|kind| kind.flow.any(deposits));
        // Behind agents, the brightest colours are left out.
        let top = if model.kinds.is_empty() { 1.0 } else { 0.7 };
        let mut look = FieldLook {
            name: field.name.clone(),
            colors: stops(colorous::INFERNO, top),
            // A trail's few hot spots would leave the rest of it black.
            is_log: match field.physics {
                Physics::Scent { .. } => true,
                Physics::Diffusion { .. } => is_fed,
                _ => node.is_none(),
            },
            range: None,
            is_hidden: field.is_hidden,
        };
        let is_distance = matches!(field.physics, Physics::Distance);
        let Some(node) = node else { return FieldLook { colors: stops(colorous::MAGMA, 0.55), ..look } };
        look.colors = self.key(node, "colors", |_, node| color_map(node)).unwrap_or(look.colors);
        if is_distance {
            // It is brightest at its sources, as a scent is.
            look.colors.reverse();
        }
        let scale = |_: &mut Self, node: &Node| choice(node, "scale", &[("linear", false), ("log", true)]);
        look.is_log = self.key(node, "scale", scale).unwrap_or(look.is_log);
        look.range = self.key(node, "range", |checker, node| match checker.numbers(node, "[0, 100]")? {
            [low, high] if low >= high => fail(Diagnostic::new(node.span, "a range goes from low to high")),
            [low, _] if low <= 0.0 && look.is_log => {
                let error = Diagnostic::new(node.span, "a range on a log scale starts above 0");
                fail(error.hint("or set `scale = \"linear\"`"))
            }
            ends => Ok(ends.map(|end| end as f32)),
        });
        look
    }

    pub(super) fn numbers<const N: usize>(&mut self, node: &Node, example: &str) -> Checked<[f64; N]> {
        let numbers: Vec<f64> = list(node)?.iter().map(|item| self.number(item, ANY_FLOAT)).collect::<Checked<_>>()?;
        let wrong = || Diagnostic::new(node.span, format!("expected a list of {N} numbers, as in `{example}`"));
        Ok(numbers.try_into().map_err(|_| wrong())?)
    }

    fn kind_look(&mut self, id: KindId, node: &Node) -> KindLook {
        let kind = &self.model.kinds[id];
        let (layer, shape) = match (kind.is_fixed(), kind.keeps_apart()) {
            (true, false) => (Layer::Floor, Shape::Tile),
            (true, true) => (Layer::Furniture, Shape::Square),
            (false, _) => (Layer::Movers, Shape::Arrow),
        };
        let (name, shares_cells, span) = (kind.name.clone(), !kind.keeps_apart(), kind.span);
        let pose = kind.vars.iter().position(|var| var.is_hidden).map(|var| (var, kind.vars[var].ty));
        let usual = color_expr(KIND_COLORS[(self.model.kinds.len() - 1 - id) % KIND_COLORS.len()], span);
        let color = self.key(node, "color", |checker, node| match text(node)? {
            choice if choice.contains('{') => checker.expr_key(node, &Scope::agent(id, Effects::None), Ty::Color),
            name => color_expr(name, node.span),
        });
        let color = color.or(usual.ok()).unwrap_or(Expr::int(0, Ty::Color, span));
        let sprite = self.sprite(node).unwrap_or_else(|| self.shaped(shape));
        let size = self.key(node, "size", |checker, node| checker.number(node, 0.1..=16.0)).unwrap_or(1.0) as f32;
        let mut look = KindLook {
            name,
            colors: colors_in(&color),
            color,
            sprites: vec![sprite],
            poses: Vec::new(),
            size,
            loads: Vec::new(),
            layer,
            shares_cells,
        };
        if let (Some((var, ty)), Some(poses)) = (pose, node.get("poses")) {
            let (colors, sprites): (Vec<Expr>, _) =
                poses.entries().iter().map(|pose| self.pose(&pose.node, &look.color, sprite)).unzip();
            look.poses = poses.keys().into_iter().map(String::from).collect();
            look.colors = colors.iter().map(|color| colors_in(color).first().copied().unwrap_or_default()).collect();
            (look.color, look.sprites) = (choose(&Expr::leaf(Op::Read(Slot::Var(var)), ty, span), &colors, 0), sprites);
        }
        look
    }

    /// A colour, or a table that changes some of the kind's own look.
    fn pose(&mut self, node: &Node, color: &Expr, sprite: SpriteId) -> (Expr, SpriteId) {
        let named = |_: &mut Self, node: &Node| color_expr(text(node)?, node.span);
        if !matches!(node.value, Value::Table(_)) {
            let own = named(self, node);
            return (self.report(own).unwrap_or(color.clone()), sprite);
        }
        self.keys(node, keys::POSE);
        (self.key(node, "color", named).unwrap_or(color.clone()), self.sprite(node).unwrap_or(sprite))
    }

    fn shaped(&mut self, shape: Shape) -> SpriteId {
        intern(&mut self.model.looks.sprites, Sprite::Shape(shape))
    }

    /// The key is a kind, whose look the load takes, or a colour.
    fn load(&mut self, kind: KindId, entry: &Entry) -> Checked<Load> {
        let when = self.expr_key(&entry.node, &Scope::agent(kind, Effects::None), Ty::Bool)?;
        match (self.kind_named(&entry.key, entry.key_span), color(&entry.key, entry.key_span)) {
            (Ok(other), _) => {
                let look = &self.model.looks.kinds[other];
                Ok(Load { when, color: look.colors.first().copied().unwrap_or_default(), sprite: look.sprites[0] })
            }
            (_, Ok(color)) => Ok(Load { when, color, sprite: self.shaped(Shape::Circle) }),
            (Err(error), _) => Err(error.map(|error| error.hint("an agent carries a kind or a colour"))),
        }
    }
}

fn colors_in(choice: &Expr) -> Vec<Color> {
    match choice.op {
        Op::Constant(Number::Int(word)) if choice.ty == Ty::Color => vec![[0, 8, 16].map(|bit| (word >> bit) as u8)],
        Op::If => choice.args[1..].iter().flat_map(colors_in).collect(),
        _ => Vec::new(),
    }
}

/// The colour of a pose. Halving keeps the choices shallow, however many poses there are.
fn choose(pose: &Expr, colors: &[Expr], first: usize) -> Expr {
    let (low, high) = colors.split_at(colors.len() / 2);
    if low.is_empty() {
        return high[0].clone();
    }
    let is_low = Expr::test(Operator::Less, pose.clone(), Expr::int((first + low.len()) as i32, pose.ty, pose.span));
    Expr::new(
        Op::If,
        vec![is_low, choose(pose, low, first), choose(pose, high, first + low.len())],
        Ty::Color,
        pose.span,
    )
}

fn stops(gradient: colorous::Gradient, top: f64) -> Vec<Color> {
    (0..=32).map(|step| gradient.eval_continuous(top * f64::from(step) / 32.0).into_array()).collect()
}

/// The name of a colour map, one colour to shade towards, or a list of colours from low to high.
fn color_map(node: &Node) -> Checked<Vec<Color>> {
    if let Value::Text(name) = &node.value {
        return match (choice(node, "colour map", &COLOR_MAPS), color(name, node.span)) {
            (Ok(gradient), _) => Ok(stops(gradient, 1.0)),
            (_, Ok(single)) => Ok(vec![[0; 3], single]),
            (Err(error), _) => Err(error),
        };
    }
    let colors: Vec<Color> = list(node)?.iter().map(|item| color(text(item)?, item.span)).collect::<Checked<_>>()?;
    if !(2..=32).contains(&colors.len()) {
        return fail(Diagnostic::new(node.span, "a list of colours takes 2 to 32 of them"));
    }
    Ok(colors)
}
