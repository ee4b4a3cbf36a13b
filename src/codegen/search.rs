//! The passes that search a distance field afresh. See `distance.wgsl`.

use super::agent::Visit;
use super::builder::{Builder, MOST_TURNS, emit};
use super::library::DISTANCE;
use super::offers::layer_pitch;
use super::store::{Array, Column, Plane};
use super::{Compiler, Over, Pass};
use crate::model::{FieldId, Model, Physics};
use std::collections::BTreeMap;

const TILE: u32 = 8;

pub fn search_tiles(model: &Model, field: FieldId) -> u64 {
    let in_layer = u64::from(model.grid.width.div_ceil(TILE)) * u64::from(model.grid.height.div_ceil(TILE));
    in_layer.saturating_mul(model.fields[field].layers().into())
}

impl Compiler<'_> {
    /// A search comes before the tick's stencils, so it works on a field's older copy.
    pub fn searches(&mut self) -> BTreeMap<FieldId, Vec<Pass>> {
        let model = self.model;
        let passes = |id| (id, self.search(id).into_iter().map(|pass| Pass { reads_old: true, ..pass }).collect());
        (0..model.fields.len()).filter(|id| model.fields[*id].is_searched()).map(passes).collect()
    }

    fn search(&mut self, id: FieldId) -> Vec<Pass> {
        let (model, field, strip) = (self.model, &self.model.fields[id], self.shape.strip);
        let mut b = self.kernel(format!("{}: restart", field.name));
        b.search_in(id);
        emit!(b, "layer = column.x / PITCH;");
        emit!(b, "here.x %= PITCH;");
        emit!(b, "if here.x >= SIZE.x {{ return; }}");
        emit!(b, "forget{id}(here);");
        if matches!(field.physics, Physics::Distance) {
            emit!(
                b,
                "if mask_bit(get_{}(vec2(here.x / 32 + 1, here.y)), here) {{ seed{id}(here); }}",
                b.plane(Plane::Held(id))
            );
        }
        b.turns = 10;
        let mut passes = vec![b.over_columns(layer_pitch(model).saturating_mul(field.layers()), strip)];

        if let Physics::Routes { offer, .. } | Physics::Lure { offer } = field.physics {
            let mut b = self.agent_kernel(model.offers[offer].kind, &format!("seed the {}", field.name));
            b.offers();
            b.search_in(id);
            b.load_living();
            emit!(b, "let host = get_hosts_entry(first_host({offer}u) + slot);");
            emit!(b, "layer = i32(get_hosts_layer(host));");
            if matches!(field.physics, Physics::Lure { .. }) {
                emit!(b, "if !is_free(host) {{ return; }}");
            }
            b.each_spot(offer, "host", &format!("seed{id}(spot);"));
            b.turns = 100;
            passes.push(b.over_agents(Visit::ALL, &[]));
        }

        // Few tiles are awake at once, but a driver's loop limit must hold even if all are.
        let workers = search_tiles(model, id).div_ceil(256).clamp(if strip > 1 { 64 } else { 4096 }, 1 << 30) as u32;
        let mut b = self.kernel(format!("{}: relax", field.name));
        b.search_in(id);
        emit!(b, "relax{id}(item, {workers}u);");
        b.turns = MOST_TURNS;
        passes.push(b.over_items(Over::Items(workers)));
        passes
    }
}

impl Builder<'_, '_> {
    fn search_in(&mut self, id: FieldId) {
        self.plane(Plane::Field(id));
        self.plane(Plane::Closed(id));
        for column in [Column::Stamp, Column::Even, Column::Odd] {
            self.column(Array::Tiles(id), column);
        }
        let site = self.fault(self.model.fields[id].span, "a walk here is longer than the limit of 10 million cells");
        let (lists, pitch) = (self.compiler.control.search(id), layer_pitch(self.model));
        self.define(&format!(
            "const SEARCH{id}: u32 = {lists}u;\nconst TOO_FAR: u32 = {site};\nconst PITCH: i32 = {pitch};"
        ));
        self.define(&DISTANCE.replace('$', &id.to_string()));
        self.reach = TILE + 1;
    }
}
