//! The passes that draw a world. See `draw.wgsl`.

use super::agent::{SUMMING_STRIP, Visit};
use super::builder::{Builder, emit};
use super::control::cell_code;
use super::expr::{About, View};
use super::store::Plane;
use super::{Compiler, Over, Step};
use crate::model::{Color, FieldId, KindId, Model, Physics, Stmt};

/// The finished pixel and its working words.
pub const PIXEL_WORDS: u32 = 9;
const RANGES: u32 = 5;

const KIND_COLORS: [Color; 8] = [
    [244, 241, 232],
    [86, 204, 242],
    [126, 217, 87],
    [255, 107, 107],
    [255, 200, 61],
    [196, 143, 255],
    [255, 150, 200],
    [64, 224, 190],
];

/// What part of the world to draw, and how large.
#[derive(Clone, Copy, Debug)]
pub struct Picture {
    pub size: [u32; 2],
    /// The world's coordinates at the top left corner.
    pub origin: [f32; 2],
    pub cells_per_pixel: f32,
}

impl Picture {
    /// The words that come before the pixels: this, then the range of each field.
    pub fn header_words(model: &Model) -> u32 {
        RANGES + 2 * model.fields.len() as u32
    }

    pub fn words(&self) -> [u32; RANGES as usize] {
        [self.size[0], self.size[1], self.origin[0].to_bits(), self.origin[1].to_bits(), self.cells_per_pixel.to_bits()]
    }
}

/// The fields that have `colors`; or, if none has, the first.
fn shown_fields(model: &Model) -> Vec<(FieldId, Vec<Color>)> {
    let chosen: Vec<_> =
        model.fields.iter().enumerate().filter_map(|(id, field)| Some((id, field.colors.clone()?))).collect();
    if !chosen.is_empty() || model.fields.first().is_none_or(|field| field.is_hidden) {
        return chosen;
    }
    // Behind agents, the brightest colours are left out.
    let top = if model.kinds.is_empty() { 1.0 } else { 0.7 };
    vec![(
        0,
        (0..=16).map(|step| colorous::INFERNO.eval_continuous(top * f64::from(step) / 16.0).into_array()).collect(),
    )]
}

impl<'m> Compiler<'m> {
    pub fn draw(&mut self) -> Vec<Step> {
        let model = self.model;
        let fields = shown_fields(model);
        let mut passes = Vec::new();
        for &(field, _) in &fields {
            let mut b = self.kernel(format!("{}: range", model.fields[field].name));
            b.define("var<private> range: vec2<u32>;");
            let (level, at) = (b.level(field), RANGES + 2 * field as u32);
            emit!(
                b,
                "if {} && is_finite({level}) {{ range = max(range, vec2(~order_float({level}), order_float({level}))); }}",
                b.is_floor("here")
            );
            b.epilogue += &format!("    max_output({at}u, range.x);\n    max_output({at}u + 1u, range.y);\n");
            passes.push(b.over_columns(model.grid.width, SUMMING_STRIP));
        }

        let mut b = self.kernel("draw ground");
        b.define_header();
        b.ground_color(&fields);
        b.repeat_turns(17);
        emit!(b, "draw_ground(item);");
        passes.push(b.over_items(Over::Pixels));

        for kind in model.pooled_kinds() {
            let mut b = self.agent_kernel(kind, "draw");
            b.define_header();
            b.load_living();
            let color = b.kind_color(kind, &View::me());
            emit!(b, "draw_agent({color}, {});", if model.kinds[kind].is_fixed() { "1u" } else { "2u + heading" });
            passes.push(b.over_agents(Visit::ALL, &[]));
        }

        let mut b = self.kernel("draw agents over ground");
        b.define_header();
        emit!(b, "compose(item);");
        passes.push(b.over_items(Over::Pixels));

        let mut schedule = self.schedule();
        self.add(&mut schedule, passes);
        schedule.steps
    }
}

impl Builder<'_, '_> {
    fn define_header(&mut self) {
        self.define(&format!(
            "const RANGES: u32 = {RANGES}u;\nconst HEADER: u32 = {}u;",
            Picture::header_words(self.model)
        ));
    }

    fn kind_color(&mut self, kind: KindId, view: &View) -> String {
        let [red, green, blue] = KIND_COLORS[(self.model.kinds.len() - 1 - kind) % KIND_COLORS.len()];
        let default = i32::from_le_bytes([red, green, blue, 0]).to_string();
        self.model.kinds[kind].color.as_ref().map_or(default, |color| self.expr(color, view))
    }

    /// A field's value at `here`, on a scale where equal steps look equal.
    fn level(&mut self, field: FieldId) -> String {
        let level = match self.model.fields[field].physics {
            Physics::Scent { .. } => format!("scent_log2(get_{}(here))", self.plane(Plane::Field(field))),
            Physics::Distance => format!("-{}", self.field(field, "here")),
            _ => self.field(field, "here"),
        };
        self.bind(level)
    }

    /// Defines `ground_color()`: walls, tiles and fields at `here`.
    fn ground_color(&mut self, fields: &[(FieldId, Vec<Color>)]) {
        let model = self.model;
        emit!(self, "let word = stored_cell(here);");
        emit!(self, "if word == WALL {{ return WALL_COLOR; }}");
        for kind in (0..model.kinds.len()).filter(|kind| model.kinds[*kind].is_tile) {
            emit!(self, "if word == {:#x}u {{", cell_code(model, kind));
            emit!(self, "return vec3<f32>(unpack_color({}));", self.kind_color(kind, &View::new(About::Tile(kind))));
            self.line("}");
        }
        emit!(self, "var color = FLOOR_COLOR;");
        for (id, colors) in fields {
            let level = self.level(*id);
            let share = self.variable("share", format!("select(0.0, in_range({level}, {id}u), is_finite({level}))"));
            let deposits = |stmt: &Stmt| matches!(stmt, Stmt::Deposit(into, _) if into == id);
            let is_fed =
                !model.fields[*id].sources.is_empty() || model.kinds.iter().any(|kind| kind.flow.any(deposits));
            // A trail's few hot spots would leave the rest of it black.
            let is_heatmap = model.kinds.iter().any(|kind| kind.heatmap == Some(*id));
            if is_heatmap || is_fed && matches!(model.fields[*id].physics, Physics::Diffusion { .. }) {
                emit!(self, "{share} = log2(1.0 + 63.0 * {share}) / 6.0;");
            }
            let stops: Vec<String> =
                colors.iter().map(|[red, green, blue]| format!("vec3<f32>({red}, {green}, {blue})")).collect();
            let shade = self.variable("shade", &stops[0]);
            for (index, stop) in stops[1..].iter().enumerate() {
                emit!(self, "{shade} = mix({shade}, {stop}, saturate({share} * {} - {index}));", stops.len() - 1);
            }
            emit!(self, "color = lighten(color, {shade});");
        }
        emit!(self, "return color;");
        self.function("ground_color() -> vec3<f32>");
    }
}
