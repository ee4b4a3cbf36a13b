//! Passes that only read the world: its hash, and fields for export.

use super::agent::{SUMMING_STRIP, Visit, lasting_columns};
use super::builder::emit;
use super::store::{Column, Plane};
use super::{Compiler, Over, Pass, Step};
use crate::model::FieldId;

impl Compiler<'_> {
    pub fn hash(&mut self) -> Vec<Step> {
        let model = self.model;
        let mut b = self.kernel("cells: hash");
        emit!(b, "begin_digest(0u);");
        emit!(b, "absorb(pack_cell(here));");
        emit!(b, "absorb(stored_cell(here));");
        for field in 0..model.fields.len() {
            emit!(b, "absorb(get_{}(here));", b.plane(Plane::Field(field)));
        }
        emit!(b, "end_digest();");
        b.epilogue += "    flush_digests();\n";
        let mut passes = vec![b.over_columns(model.grid.width, SUMMING_STRIP)];

        for kind in model.pooled_kinds() {
            let mut b = self.agent_kernel(kind, "hash");
            b.load_living();
            emit!(b, "begin_digest({}u);", kind + 1);
            emit!(b, "absorb(heading);");
            for column in lasting_columns(model, kind)
                .into_iter()
                .filter(|column| ![Column::State, Column::Serial].contains(column))
            {
                emit!(b, "absorb(get_{}(slot));", b.own(column));
            }
            emit!(b, "end_digest();");
            b.epilogue += "    flush_digests();\n";
            passes.push(b.over_agents(Visit { sums: true, ..Visit::EVERYWHERE }, &[]));
        }

        if !model.world_vars.is_empty() {
            let mut b = self.kernel("world variables: hash");
            emit!(b, "begin_digest(0x10000u);");
            (0..model.world_vars.len())
                .for_each(|var| emit!(b, "absorb(get_control({}u));", b.compiler.control.world_value(var)));
            emit!(b, "end_digest();");
            emit!(b, "flush_digests();");
            passes.push(b.over_items(Over::Items(1)));
        }
        passes.into_iter().map(Step::Run).collect()
    }

    /// Writes the rows of one dispatch, from the first, as f32.
    pub fn export(&mut self, field: FieldId) -> Pass {
        let mut b = self.kernel(format!("{}: export", self.model.fields[field].name));
        let value = b.field(field, "here");
        emit!(b, "set_output((u32(here.y) - window.start) * u32(SIZE.x) + u32(here.x), bitcast<u32>({value}));");
        b.over_cells()
    }
}
