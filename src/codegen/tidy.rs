//! Housekeeping between ticks: sorting agents by place, and keeping serial numbers small.

use super::agent::{Visit, has_births, lasting_columns};
use super::builder::{Builder, counter, emit};
use super::control::Counter;
use super::store::{Array, Column, Tally};
use super::{Compiler, Over, Step};
use crate::model::{Grid, KindId, Ty};

/// A patch is one cache line of cells across, and a few rows down.
const PATCH: [u32; 2] = [16, 4];

pub fn patches(grid: &Grid) -> u64 {
    u64::from(grid.width.div_ceil(PATCH[0])) * u64::from(grid.height.div_ceil(PATCH[1]))
}

impl Compiler<'_> {
    pub fn tidy(&mut self) -> Vec<Step> {
        let model = self.model;
        let drifts = |kind: &KindId| !model.kinds[*kind].is_fixed() || model.has_turnover(*kind);
        model.pooled_kinds().filter(drifts).flat_map(|kind| self.sort(kind)).collect()
    }

    /// A counting sort that drops the dead, so that agents near each other are stored near each other.
    pub fn sort(&mut self, kind: KindId) -> Vec<Step> {
        let columns = [&lasting_columns(self.model, kind), super::script::inspected_columns(self.model, kind)].concat();
        let across = self.model.grid.width.div_ceil(PATCH[0]);
        let patch = format!("u32(here.y) / {}u * {across}u + u32(here.x) / {}u", PATCH[1], PATCH[0]);

        let mut b = self.agent_kernel(kind, "sort, count");
        b.load_living();
        emit!(b, "set_own_goal(slot, add_{}({patch}, 1u));", b.column(Array::Tally(Tally::Patches, 0), Column::Input));
        let mut passes = vec![b.over_agents(Visit::EVERYWHERE, &[])];
        passes.extend(self.scan(Tally::Patches));

        let mut b = self.agent_kernel(kind, "sort, scatter");
        b.load_living();
        b.tally(Tally::Patches);
        emit!(b, "let place = patches_before({patch}) + get_own_goal(slot);");
        for &column in &columns {
            emit!(b, "set_{}(place, get_{}(slot));", b.column(Array::Spare(kind), column), b.own(column));
        }
        passes.push(b.over_agents(Visit::EVERYWHERE, &[]));

        let mut b = self.kernel(format!("{}: sort, drop the dead", self.model.kinds[kind].name));
        emit!(b, "set_control({}, get_control({}));", counter(kind, Counter::Used), counter(kind, Counter::Alive));
        passes.push(b.over_items(Over::Items(1)));

        let mut b = self.agent_kernel(kind, "sort, copy back");
        for &column in &columns {
            emit!(b, "set_{}(slot, get_{}(slot));", b.own(column), b.column(Array::Spare(kind), column));
        }
        passes.push(b.over_agents(Visit::EVERYWHERE, &[]));

        // A kind that changes is published again before anything reads it.
        let publish = (!self.model.changes(kind)).then_some(Step::Publish(kind));
        [Step::Retract(kind)].into_iter().chain(passes.into_iter().map(Step::Run)).chain(publish).collect()
    }

    /// Replaces each serial number by its rank among the living.
    pub fn renumber(&mut self) -> Vec<Step> {
        let model = self.model;
        if !has_births(model) {
            return Vec::new();
        }
        let every_kind = |compiler: &mut Self, job: &str, write: fn(&mut Builder)| -> Vec<_> {
            let pass = |kind| {
                let mut b = compiler.agent_kernel(kind, job);
                b.load_living();
                b.tally(Tally::Ranks);
                write(&mut b);
                b.over_agents(Visit::EVERYWHERE, &[])
            };
            model.pooled_kinds().map(pass).collect()
        };
        let mut passes = every_kind(self, "renumber, mark", |b| emit!(b, "ranks_mark(serial());"));
        passes.extend(self.scan(Tally::Ranks));
        passes.extend(every_kind(self, "renumber", |b| b.renumber()));
        if model.has_references() {
            passes.push(self.clear("renumber, clear the roll", Array::Roll, [Column::What].into_iter()));
            passes.extend(every_kind(self, "renumber, enrol", |b| b.enrol("serial()", b.me)));
        }
        // Messages that were never collected, because their receivers died, must not reach the numbers' next owners.
        let mut sent =
            (0..model.messages.len()).filter(|message| model.is_sent(*message)).map(Column::Message).peekable();
        if sent.peek().is_some() {
            passes.push(self.clear("renumber, clear messages", Array::Mail, sent));
        }
        let mut b = self.kernel("renumber, count");
        b.tally(Tally::Ranks);
        emit!(b, "set_control(SERIALS, ranks_total());");
        passes.push(b.over_items(Over::Items(1)));
        passes.into_iter().map(Step::Run).collect()
    }
}

impl Builder<'_, '_> {
    /// Gives the agent its new serial number, and brings its references up to date.
    fn renumber(&mut self) {
        emit!(self, "set_own_serial(slot, ranks_rank(serial()));");
        for column in lasting_columns(self.model, self.kind()) {
            let ty @ Ty::Agent(_) = self.column_type(column) else { continue };
            let store = self.own(column);
            let living = self.unless_dead(format!("i32(get_{store}(slot))"), ty);
            let old = self.bind(format!("u32({living})"));
            emit!(self, "set_{store}(slot, select(ranks_rank(max({old}, 1u) - 1u) + 1u, 0u, {old} == 0u));");
        }
    }
}
