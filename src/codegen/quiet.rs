//! Lets a stencil skip the parts of a field that are at rest, without changing any result. See `quiet.wgsl`.

use super::builder::Builder;
use super::library::QUIET;
use super::store::{Array, Column};
use crate::model::{FieldId, Grid, Model, Physics, Resource, Stmt};

/// Cells along a tile: twice the most sweeps in a pass.
pub const TILE: u32 = 32;
/// In a smaller world, looking costs about as much as it saves.
const LEAST_CELLS: u64 = 256 * 256;

pub fn quiet_tiles(grid: &Grid) -> u64 {
    u64::from(grid.width.div_ceil(TILE)) * u64::from(grid.height.div_ceil(TILE))
}

/// Whether a field may have tiles at rest. With an agent who writes to it for every tile, it will have few.
fn can_rest(model: &Model, field: FieldId) -> bool {
    let writes = |kind: &usize| {
        let flow = &model.kinds[*kind].flow;
        flow.any(|stmt| matches!(stmt, Stmt::Deposit(into, _) if *into == field))
            || flow.claims().any(|claim| claim.resource() == Some(Resource::Layer(field)))
    };
    let writers =
        model.pooled_kinds().filter(writes).map(|kind| model.starting_count(kind)).fold(0, u64::saturating_add);
    matches!(model.fields[field].physics, Physics::Scent { .. } | Physics::Diffusion { .. })
        && model.grid.cells() > LEAST_CELLS
        && writers < quiet_tiles(&model.grid)
}

impl Builder<'_, '_> {
    /// Whether the field's quiet tiles are skipped. If so, the functions of `quiet.wgsl` become available for it.
    pub fn watch_tiles(&mut self, field: FieldId) -> bool {
        let is_watched = self.compiler.shape.skips_quiet && can_rest(self.model, field);
        if is_watched {
            self.column(Array::Stirred(field), Column::Stamp);
            self.define(&format!("const TILE_SIDE: i32 = {TILE};\n{}", QUIET.replace('$', &field.to_string())));
        }
        is_watched
    }

    /// A statement that says that the field has been written to at `here`. It may be empty.
    pub fn stir(&mut self, field: FieldId) -> String {
        if self.watch_tiles(field) { format!("stir{field}(here);") } else { String::new() }
    }
}
