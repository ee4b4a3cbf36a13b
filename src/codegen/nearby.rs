//! Looking around: who is in a cell, and the calls that search a neighbourhood.

use super::builder::{Builder, emit};
use super::control::cell_code;
use super::expr::{About, OVERFLOW, View};
use super::store::{Array, Column, Plane};
use crate::diagnostic::Span;
use crate::model::{Area, Expr, Model, Op, Place, Selector, SelectorId, Slot, Ty};
use std::collections::BTreeSet;

const MOST_UNROLLED_LINES: usize = 400;

/// Whether agents can be tested ahead of time and counted by cell, because the test is only about themselves.
pub fn is_impersonal(selector: &Selector) -> bool {
    let is_about_others = |op: &Op| {
        use Op::*;
        !matches!(op, Constant(_) | Param(_) | Read(_) | Widen | Negate | Not | Binary(_) | If | Math(_))
    };
    // Whether a reference's subject lives can change while its holder does not.
    fn has_reference(expr: &Expr) -> bool {
        matches!(expr.ty, Ty::Agent(_)) || expr.args.iter().any(has_reference)
    }
    !selector.condition.as_ref().is_some_and(|condition| condition.any(&is_about_others) || has_reference(condition))
}

/// The variables that a condition reads of another agent, if that is all it needs of it and they are few enough
/// to be kept by cell. Then nobody has to look its record up.
fn few_vars(condition: &Expr) -> Option<BTreeSet<usize>> {
    fn gather(expr: &Expr, vars: &mut BTreeSet<usize>) -> bool {
        use Op::*;
        match expr.op {
            Read(Slot::Var(var)) => _ = vars.insert(var),
            Read(Slot::X | Slot::Y)
            | Constant(_)
            | Param(_)
            | WorldVar(_)
            | My(_)
            | Local(_)
            | Clock(_)
            | Offset(_) => {}
            Widen | Negate | Not | Binary(_) | If | Math(_) => {}
            _ => return false,
        }
        expr.args.iter().all(|arg| gather(arg, vars))
    }
    let mut vars = BTreeSet::new();
    (gather(condition, &mut vars) && vars.len() <= 2).then_some(vars)
}

/// The offsets of a square along one axis. In a small world that wraps, no cell comes twice.
fn offsets_along(model: &Model, side: u32, radius: u32) -> (i64, i64) {
    let (back, forth) =
        if model.grid.wrap { (radius.min((side - 1) / 2), radius.min(side / 2)) } else { (radius, radius) };
    (-i64::from(back), i64::from(forth))
}

impl Builder<'_, '_> {
    /// The view from the cell at `offset`, one of `choices` within `radius`.
    pub fn toward(&mut self, view: &View, offset: &str, bearing: String, radius: u32, choices: u64) -> View {
        let reach = view.reach + radius;
        self.reach = self.reach.max(reach);
        View {
            cell: self.bind(format!("beside({}, {offset})", view.cell)),
            offset: Some((offset.to_owned(), bearing)),
            salt: format!("salt_with_offset({}, {offset})", view.salt),
            reach,
            times: view.times.saturating_mul(choices),
            ..view.clone()
        }
    }

    pub fn toward_direction(&mut self, view: &View, direction: &str, choices: u64) -> View {
        let offset = self.bind(format!("offset_of({direction})"));
        self.toward(view, &offset, format!("({direction} * EIGHTH)"), 1, choices)
    }

    /// The direction `eighths` clockwise from the heading.
    pub fn direction(&mut self, eighths: u32, view: &View) -> String {
        let heading = self.heading(view);
        self.bind(format!("direction_from({heading}, {eighths}u)"))
    }

    /// Runs `body` for each cell of a square that lies inside the world.
    pub fn each_in_square(
        &mut self,
        view: &View,
        radius: u32,
        with_centre: bool,
        span: Span,
        body: impl FnOnce(&mut Self, &View),
    ) {
        let grid = &self.model.grid;
        let ((left, right), (top, bottom)) =
            (offsets_along(self.model, grid.width, radius), offsets_along(self.model, grid.height, radius));
        let (across, cells) = (right - left + 1, (right - left + 1) * (bottom - top + 1));
        let count = cells - i64::from(!with_centre);
        if count == 0 {
            return;
        }
        self.spend(view.times.saturating_mul(count as u64), span);
        let centre = -top * across - left;
        let offset = self.fresh("offset");
        let visit = self.capture(|b| {
            let inner = b.toward(view, &offset, format!("bearing_of({offset})"), radius, count as u64);
            emit!(b, "if inside({}) {{", inner.cell);
            body(b, &inner);
            b.line("}");
        });
        let each = |b: &mut Self| visit.lines().for_each(|line| b.line(line.trim()));
        // Written out, the offsets are constants, and the compiler drops the cells that a test on them rules out.
        if count as usize * visit.lines().count() <= MOST_UNROLLED_LINES {
            for nth in (0..cells).filter(|nth| with_centre || *nth != centre) {
                self.line("{");
                emit!(self, "let {offset} = whole_offset({}, {});", nth % across + left, nth / across + top);
                each(self);
                self.line("}");
            }
            return;
        }
        let index = self.variable("index", "0u");
        self.line("loop {");
        let nth = self.bind(if with_centre { index.clone() } else { format!("{index} + u32({index} >= {centre}u)") });
        emit!(self, "let {offset} = vec2<i32>(vec2({nth} % {across}u, {nth} / {across}u)) + vec2({left}, {top});");
        each(self);
        emit!(self, "{index}++;");
        emit!(self, "if {index} == {count}u {{ break; }}");
        self.line("}");
    }

    /// Runs `body` for each cell of `place` that lies inside the world.
    pub fn each_in_place(&mut self, view: &View, place: Place, span: Span, body: impl FnOnce(&mut Self, &View)) {
        match place {
            Place::Here => self.each_in_square(view, 0, true, span, body),
            Place::Beside => self.each_in_square(view, 1, false, span, body),
            Place::Toward(eighths) => {
                let direction = self.direction(eighths, view);
                let inner = self.toward_direction(view, &direction, 1);
                emit!(self, "if inside({}) {{", inner.cell);
                body(self, &inner);
                self.line("}");
            }
        }
    }

    /// Runs `body` with the slot of each selected agent in the viewed cell, other than the one the view is about.
    pub fn each_listed(&mut self, selector: SelectorId, view: &View, span: Span, body: impl FnOnce(&mut Self, &str)) {
        let Selector { kind, condition } = &self.model.selectors[selector];
        let is_solid = self.model.kinds[*kind].solid;
        let first = self.plane(Plane::First(*kind));
        let link = self.variable("link", format!("get_{first}({})", view.cell));
        emit!(self, "if {link} != 0u {{");
        self.line(if is_solid { "{" } else { "loop {" });
        let slot = self.bind(format!("{link} - 1u"));
        let oneself = match &view.about {
            About::Me if self.me == Some(*kind) => "slot",
            About::Other(other, slot) if other == kind => slot,
            _ => "0xffffffffu",
        };
        emit!(self, "if {slot} != {oneself} {{");
        let mut other = View { about: About::Other(*kind, slot.clone()), position: view.cell.clone(), ..view.clone() };
        if condition
            .as_ref()
            .is_some_and(|condition| self.model.mentions(condition, &|op| matches!(op, Op::Random(..))))
        {
            other.salt = format!("salt_with({}, {})", view.salt, self.others(Column::Id, &other).unwrap_or_default());
        }
        let passes = self.passes(condition.as_ref(), &other);
        emit!(self, "if {passes} {{");
        body(self, &slot);
        self.line("}");
        self.line("}");
        if !is_solid {
            self.long_walk = Some(span);
            let next = self.column(Array::Listed(*kind), Column::Next);
            emit!(self, "{link} = get_{next}({slot});");
            emit!(self, "if {link} == 0u {{ break; }}");
        }
        self.line("}");
        self.line("}");
    }

    pub fn passes(&mut self, condition: Option<&Expr>, view: &View) -> String {
        condition.map_or("true".into(), |condition| self.expr(condition, view))
    }

    /// How many selected agents are in the viewed cell, leaving out the one the view is about.
    pub fn count_here(&mut self, selector: SelectorId, view: &View, span: Span) -> String {
        let selection = &self.model.selectors[selector];
        let (kind, cell) = (&self.model.kinds[selection.kind], &view.cell);
        let is_own_kind = match view.about {
            About::World | About::Cell | About::Solid(_) => false,
            About::Me => self.me == Some(selection.kind),
            About::Tile(own) | About::Other(own, _) => own == selection.kind,
        };
        let is_own_cell = if is_own_kind { format!("all({cell} == {})", view.position) } else { "false".into() };
        let count = self.variable("count", "0");
        if kind.is_tile || kind.solid && selection.condition.is_none() {
            emit!(self, "if get_cells({cell}) == {:#x}u && !{is_own_cell} {{", cell_code(self.model, selection.kind));
            let tile = View { about: About::Tile(selection.kind), position: cell.clone(), ..view.clone() };
            let passes = self.passes(selection.condition.as_ref(), &tile);
            emit!(self, "{count} = i32({passes});");
            self.line("}");
        } else if is_impersonal(selection) {
            let was_counted = if is_own_kind { self.was_counted(selector, view) } else { "false".into() };
            let census = self.plane(Plane::Census(selector));
            emit!(self, "{count} = i32(get_{census}({cell})) - i32({is_own_cell} && {was_counted});");
        } else if let Some(vars) = selection.condition.as_ref().filter(|_| kind.solid).and_then(few_vars) {
            let word = |var| (var, format!("get_{}({cell})", self.plane(Plane::Trait(selection.kind, var))));
            let words: Vec<(usize, String)> = vars.into_iter().map(word).collect();
            let about = About::Solid(words.into_iter().map(|(var, word)| (var, self.bind(word))).collect());
            emit!(self, "if get_cells({cell}) == {:#x}u && !{is_own_cell} {{", cell_code(self.model, selection.kind));
            let passes =
                self.passes(selection.condition.as_ref(), &View { about, position: cell.clone(), ..view.clone() });
            emit!(self, "{count} = i32({passes});");
            self.line("}");
        } else {
            self.each_listed(selector, view, span, |b, _| emit!(b, "{count}++;"));
        }
        count
    }

    /// Whether the census counted the agent that the view is about.
    fn was_counted(&mut self, selector: SelectorId, view: &View) -> String {
        let condition = self.model.selectors[selector].condition.as_ref();
        if !matches!(view.about, About::Me) {
            return self.passes(condition, view);
        }
        // The script may change its own variables first, so the test is made before it starts.
        let name = self.fresh("was_counted");
        self.define(&format!("var<private> {name}: bool;"));
        let test = self.capture(|b| {
            let passes = b.passes(condition, &View::me());
            emit!(b, "{name} = {passes};");
        });
        self.prologue += &test;
        name
    }

    pub fn count_near(&mut self, selector: SelectorId, area: Area, view: &View, span: Span) -> String {
        let total = self.variable("near", "0");
        let add = |b: &mut Self, view: &View| {
            let count = b.count_here(selector, view, span);
            emit!(b, "{total} += {count};");
        };
        match area {
            Area::Place(place) => self.each_in_place(view, place, span, add),
            Area::Square(radius) => self.each_in_square(view, radius, true, span, add),
        }
        total
    }

    pub fn sum_around(&mut self, sum: &Expr, view: &View) -> String {
        let total = self.variable("around", if sum.ty == Ty::Int { "0" } else { "0.0" });
        self.each_in_square(view, 1, false, sum.span, |b, view| {
            let is_floor = b.is_floor(&view.cell);
            emit!(b, "if {is_floor} {{");
            let value = b.expr(&sum.args[0], view);
            match sum.ty {
                Ty::Int => emit!(b, "{total} = int_add({total}, {value}, {});", b.fault(sum.span, OVERFLOW)),
                _ => emit!(b, "{total} += {value};"),
            }
            b.line("}");
        });
        total
    }

    /// Whether a cell inside the world is no wall.
    pub fn is_floor(&self, cell: &str) -> String {
        if self.model.terrain.has_walls() { format!("(get_cells({cell}) != WALL)") } else { "true".into() }
    }

    /// Turns to the nearest selected agent in another cell.
    pub fn face(&mut self, selector: SelectorId, radius: u32, site: u32, span: Span) -> String {
        let site = self.site(site);
        let nearest = self.variable("nearest", "vec2(0)");
        // The squared distance, with random low bits to break ties.
        let best = self.variable("best", "0xffffffffu");
        self.each_in_square(&View::me(), radius, false, span, |b, view| {
            let count = b.count_here(selector, view, span);
            let offset = view.offset.as_ref().map_or("", |(offset, _)| offset);
            let key = b.bind(format!("(u32(dot({offset}, {offset})) << 17u) | (draw({site}, {}) >> 15u)", view.salt));
            emit!(b, "if {count} > 0 && {key} < {best} {{ {best} = {key}; {nearest} = {offset}; }}");
        });
        emit!(self, "if {best} != 0xffffffffu {{ heading = direction_of({nearest}, draw({site}, 0u)) * EIGHTH; }}");
        format!("{best} != 0xffffffffu")
    }
}
