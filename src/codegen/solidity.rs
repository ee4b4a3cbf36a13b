//! Kinds that are solid only some of the time, such as doors.
//!
//! Before the fields advance, each takes or gives up its cell. One whose cell holds another solid waits.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::control::cell_code;
use super::expr::View;
use super::index::Schedule;
use super::store::Column;
use super::{Compiler, Pass};
use crate::model::KindId;

impl Compiler<'_> {
    pub fn harden(&mut self, schedule: &mut Schedule, reads_old: bool) {
        let model = self.model;
        let (mut decisions, mut changes) = (Vec::new(), Vec::new());
        for (kind, solidity) in
            model.kinds.iter().enumerate().filter_map(|(id, kind)| Some((id, kind.solidity.as_ref()?)))
        {
            let mut b = self.solidity_kernel(kind, "decide whether solid");
            emit!(b, "ok = {};", b.expr(&solidity.condition, &View::me()));
            emit!(b, "if ok && !is_taken(get_cells(here)) {{ bid(); }}");
            emit!(b, "store_state();");
            decisions.push(b.over_agents(Visit::ALL, &[]));

            let mut b = self.solidity_kernel(kind, "take or give up the cell");
            let holds = b.holds();
            emit!(b, "if ok == {holds} || ok && !has_best_bid() {{ return; }}");
            emit!(b, "set_cells(here, select(0u, {:#x}u, ok));", cell_code(model, kind));
            emit!(b, "set_{}(slot, u32(ok));", b.own(Column::Local(solidity.holds)));
            changes.push(b.over_agents(Visit::ALL, &[]));
        }
        self.add(schedule, decisions.into_iter().chain(changes).map(|pass| Pass { reads_old, ..pass }));
    }
}

impl<'m> Compiler<'m> {
    fn solidity_kernel<'c>(&'c mut self, kind: KindId, job: &str) -> Builder<'c, 'm> {
        let mut b = self.agent_kernel(kind, job);
        b.define("const ROUND: u32 = 0xffffu;");
        b.load_living();
        emit!(b, "goal = here;");
        b
    }
}

impl Builder<'_, '_> {
    /// WGSL for whether the agent is solid now.
    pub fn holds(&mut self) -> String {
        let kind = &self.model.kinds[self.kind()];
        kind.solidity.as_ref().map_or(kind.solid.to_string(), |solidity| self.private(Column::Local(solidity.holds)))
    }
}
