//! Fields: their starting values, layers' updates, the masks of sources and obstacles, and distance searches.

use super::builder::{Builder, emit};
use super::expr::View;
use super::index::Schedule;

use super::nearby::is_impersonal;
use super::store::Plane;
use super::{Compiler, Over, Pass};
use crate::model::{Field, FieldId, Grid, Model, Physics, Resource, Start, Stmt};

/// In an uploaded field, a cell that the map or file leaves to `init`.
pub const UNSET: u32 = u32::MAX;
/// A word before the world's left edge, and enough after its right for any stencil strip.
pub fn mask_words(grid: &Grid) -> u32 {
    grid.width.div_ceil(32) + 4
}

/// Whether the CPU supplies some of a field's starting values.
pub fn is_uploaded(model: &Model, field: FieldId) -> bool {
    let on_map = model.terrain.symbols.iter().flat_map(|symbol| &symbol.fields).any(|(given, _)| *given == field);
    on_map || matches!(model.fields[field].start, Start::Values(_))
}

/// Whether a field's masks or held values can change after tick 0.
pub fn needs_stamping_each_tick(model: &Model, id: FieldId) -> bool {
    let field = &model.fields[id];
    let selection_changes = |selector: usize| {
        let selector = &model.selectors[selector];
        let kind = &model.kinds[selector.kind];
        !kind.is_fixed()
            || model.has_turnover(selector.kind)
            || selector.condition.is_some() && (model.changes(selector.kind) || !is_impersonal(selector))
    };
    let is_obstacle = |kind: &usize| model.kinds[*kind].can_be_solid() && model.kinds[*kind].is_fixed();
    let surroundings_change = match field.physics {
        Physics::Scent { .. } | Physics::Distance | Physics::Routes { .. } | Physics::Lure { .. } => {
            (0..model.kinds.len()).filter(is_obstacle).any(|kind| model.has_turnover(kind) || !model.kinds[kind].solid)
        }
        _ => {
            let deposits = |stmt: &Stmt| matches!(stmt, Stmt::Deposit(into, _) if *into == id);
            let is_taken = model.claims().any(|claim| claim.resource() == Some(Resource::Layer(id)));
            !field.sources.is_empty() && (is_taken || model.kinds.iter().any(|kind| kind.flow.any(deposits)))
        }
    };
    surroundings_change || field.selectors().any(selection_changes)
}

impl Compiler<'_> {
    pub fn advance_fields(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let ids = || model.field_order.iter().copied();
        // Whatever reads a field comes before the stencils, which use the old copy as scratch space.
        let mut readers: Vec<Pass> = ids().filter_map(|id| self.update_layer(id)).collect();
        let stamped: Vec<FieldId> = ids().filter(|id| needs_stamping_each_tick(model, *id)).collect();
        readers.extend(stamped.iter().filter_map(|id| self.stamp(*id)));
        self.add(schedule, readers.into_iter().map(|pass| Pass { reads_old: true, ..pass }));
        for id in stamped.into_iter().filter(|id| model.fields[*id].is_searched()) {
            let mut b = self.kernel(format!("{}: search if changed", model.fields[id].name));
            emit!(b, "if get_control({}u) != 0u {{ halt(SEARCH, {id}u); }}", b.compiler.control.changed(id));
            let pass = b.over_items(Over::Items(1));
            self.add(schedule, [pass]);
        }
        for id in ids() {
            let passes = self.stencil(id);
            self.add(schedule, passes);
        }
    }

    fn update_layer(&mut self, id: FieldId) -> Option<Pass> {
        let Field { name, physics: Physics::Layer { update: Some(update) }, .. } = &self.model.fields[id] else {
            return None;
        };
        let mut b = self.kernel(format!("{name}: update"));
        emit!(b, "if !{} {{ return; }}", b.is_floor("here"));
        let value = b.kept_value(update, &View::cell());
        emit!(b, "set_{}(here, bitcast<u32>({value}));", b.plane(Plane::Next(id)));
        Some(b.over_cells())
    }

    /// Sets a field to its `init`, or to what the CPU has uploaded. None if it starts at zero.
    pub fn start_field(&mut self, id: FieldId) -> Option<Pass> {
        let field = &self.model.fields[id];
        let is_uploaded = is_uploaded(self.model, id);
        if matches!(field.start, Start::Zero) && !is_uploaded {
            return None;
        }
        let is_scent = matches!(field.physics, Physics::Scent { .. });
        let mut b = self.kernel(format!("{}: init", field.name));
        let plane = b.plane(Plane::Field(id));
        emit!(b, "let given = {};", if is_uploaded { format!("get_{plane}(here)") } else { format!("{UNSET:#x}u") });
        emit!(b, "var value = select(float_of(given), 0.0, given == {UNSET:#x}u);");
        emit!(b, "let is_floor = {};", b.is_floor("here"));
        if let Start::Expr(init) = &field.start {
            emit!(b, "if is_floor && given == {UNSET:#x}u {{");
            emit!(b, "value = {};", b.kept_value(init, &View::cell()));
            if !matches!(field.physics, Physics::Layer { .. }) {
                b.expect("is_finite(value)", init.span, "a field that spreads cannot start at infinity");
            }
            if is_scent {
                b.expect("value >= 0.0", init.span, "a scent cannot be negative");
            }
            b.line("}");
        }
        emit!(
            b,
            "set_{plane}(here, select(0u, {}(value), is_floor));",
            if is_scent { "scent_from" } else { "bitcast<u32>" }
        );
        Some(b.over_cells())
    }

    /// Writes a field's masks, and puts each held cell at its value. None for a field that has neither.
    pub fn stamp(&mut self, id: FieldId) -> Option<Pass> {
        self.stamp_where(id, |_| {})
    }

    /// Like [`Self::stamp`], where the lines that `skip` emits may pass over a `column`.
    pub fn stamp_where(&mut self, id: FieldId, skip: impl FnOnce(&mut Builder)) -> Option<Pass> {
        let (model, field) = (self.model, &self.model.fields[id]);
        let (has_held, has_closed) = masks(model, field);
        if !has_held && !has_closed {
            return None;
        }
        let mut b = self.kernel(format!("{}: sources and obstacles", field.name));
        skip(&mut b);
        emit!(b, "var held = 0u; var closed = 0u;");
        // Most of a small world's mask is margin, of which a stencil needs only a cell for each sweep.
        emit!(b, "let bits = bits_within(column, {});", field.sweeps().min(b.compiler.largest_strip(id).sweeps));
        emit!(b, "for (var bit = bits.x; bit < bits.y; bit++) {{");
        emit!(b, "let spot = mask_cell(column, bit);");
        emit!(b, "here = vec2(extend(spot.x, SIZE.x), spot.y);");
        emit!(b, "take_dice(0u, vec2(pack_cell(here), 0u));");
        b.stamp_cell(id);
        b.line("}");
        b.repeat_turns(33);
        for (mask, plane, _) in [("held", Plane::Held(id), has_held), ("closed", Plane::Closed(id), has_closed)]
            .into_iter()
            .filter(|mask| mask.2)
        {
            let plane = b.plane(plane);
            if field.is_searched() {
                emit!(
                    b,
                    "if get_{plane}(column) != {mask} {{ set_control({}u, 1u); }}",
                    b.compiler.control.changed(id)
                );
            }
            if b.watch_tiles(id) {
                emit!(b, "if get_{plane}(column) != {mask} {{ stir{id}(here); }}");
            }
            emit!(b, "set_{plane}(column, {mask});");
        }
        Some(b.over_columns(mask_words(&model.grid), 4))
    }
}

/// Whether a field has a mask of held cells, and one of closed cells.
pub fn masks(model: &Model, field: &Field) -> (bool, bool) {
    match field.physics {
        Physics::Scent { .. } => (true, false),
        Physics::Diffusion { .. } => (!field.sources.is_empty(), model.terrain.has_walls()),
        Physics::Distance => (true, true),
        Physics::Routes { .. } | Physics::Lure { .. } => (false, true),
        Physics::Layer { .. } => (false, false),
    }
}

impl Builder<'_, '_> {
    fn hold(&mut self, id: FieldId, is_held: &str, word: &str) {
        let plane = self.plane(Plane::Field(id));
        emit!(self, "if {is_held} && is_stored(spot) {{");
        if self.watch_tiles(id) {
            emit!(self, "if get_{plane}(here) != {word} {{ stir{id}(here); }}");
        }
        emit!(self, "set_{plane}(here, {word});");
        self.line("}");
    }

    fn stamp_cell(&mut self, id: FieldId) {
        let field = &self.model.fields[id];
        let view = View { offset: Some(("vec2(0)".into(), "0u".into())), ..View::cell() };
        emit!(self, "var is_source = false; var strength = 0.0;");
        for source in &field.sources {
            let count = self.count_here(source.selector, &view, field.span);
            let value = source.strength.map_or("0.0".into(), |dial| self.setting(dial));
            emit!(
                self,
                "if {count} > 0 && (!is_source || {value} > strength) {{ is_source = true; strength = {value}; }}"
            );
        }
        match &field.physics {
            Physics::Scent { blocked_by, .. } => {
                emit!(self, "let is_inside = WRAP || is_stored(spot);");
                emit!(self, "var is_held = is_source || !is_inside || is_obstacle(stored_cell(here));");
                for selector in blocked_by {
                    emit!(self, "is_held |= {} > 0;", self.count_here(*selector, &view, field.span));
                }
                emit!(self, "held |= u32(is_held) << bit;");
                self.hold(id, "is_held", "scent_from(strength)");
            }
            _ if field.is_searched() => {
                // A search reads no margins, and without them a checkpoint need hold only a bit for each cell.
                emit!(self, "held |= u32(is_source && is_stored(spot)) << bit;");
                emit!(self, "closed |= u32(is_obstacle(stored_cell(here)) && is_stored(spot)) << bit;");
            }
            _ => {
                emit!(self, "held |= u32(is_source) << bit;");
                emit!(self, "closed |= u32(!{}) << bit;", self.is_floor("here"));
                self.hold(id, "is_source", "bitcast<u32>(strength)");
            }
        }
    }
}
