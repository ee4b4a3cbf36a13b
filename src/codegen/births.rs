//! Gives records to the children that a round has granted.
//!
//! A child's id comes from its parent's rank among the round's parents, so it is the same in every run.
//! Its slot comes from an atomic counter, because no result depends on a slot.

use super::agent::{Visit, has_births};
use super::builder::{Builder, counter, emit};
use super::control::Counter;
use super::index::Schedule;
use super::plan::Plan;
use super::store::{Array, Column, Dial, Store, Tally};
use super::{Compiler, Over, Pass};
use crate::model::{Claim, KindId, Model, Slot, Spawn};
use std::collections::BTreeSet;

/// WGSL for each word of a new agent's record.
pub struct Newborn {
    pub kind: KindId,
    pub slot: String,
    pub cell: String,
    pub id: String,
    pub serial: String,
    pub heading: String,
    pub vars: Vec<String>,
    /// None skips `init`.
    pub origin: Option<String>,
}

impl Newborn {
    /// An agent with its kind's first values, in the slot `slot` and the cell `cell`.
    pub fn new(model: &Model, kind: KindId, slot: &str, cell: &str, id: &str, serial: &str) -> Self {
        Self {
            kind,
            slot: slot.into(),
            cell: cell.into(),
            id: id.into(),
            serial: serial.into(),
            heading: "random_heading(draw(SITE_HEADING + ROUND, 0u))".into(),
            vars: model.kinds[kind].vars.iter().map(|var| format!("{:#x}u", var.first.bits())).collect(),
            origin: Some("0u".into()),
        }
    }

    pub fn set(&mut self, slot: Slot, word: String) {
        match slot {
            Slot::Var(var) => self.vars[var] = word,
            _ => self.heading = word,
        }
    }
}

fn children(model: &Model, plan: &Plan) -> BTreeSet<KindId> {
    plan.claims().filter_map(|(_, claim)| claim.child()).filter(|kind| !model.kinds[*kind].is_tile).collect()
}

impl<'m> Compiler<'m> {
    pub fn births(&mut self, plan: &Plan<'m>, schedule: &mut Schedule) {
        let model = self.model;
        let children = children(model, plan);
        if children.is_empty() {
            return;
        }
        let mut passes = vec![self.require_room(&children)];
        passes.extend(self.scan(Tally::Ranks));
        let bears = |claim: &Claim| claim.child().is_some_and(|kind| children.contains(&kind));
        for part in plan.parts.iter().filter(|part| part.bears(model)) {
            let mut b = self.part_kernel(plan, part, "bear children");
            b.filter = Some("is_claiming_at(other)".into());
            emit!(b, "load_state();");
            emit!(b, "if life == DEAD || pc == DONE {{ return; }}");
            emit!(b, "load_agent();");
            for (block, claim, _) in part.claims.iter().filter(|(_, claim, _)| bears(claim)) {
                let Claim::Spawn(spawn) = claim else { continue };
                emit!(b, "if ok && pc == {}u {{", block + 1);
                b.bear(plan, spawn);
                b.line("}");
            }
            if part.tail.is_some() {
                b.run_tail(part);
                emit!(b, "store_state();");
            }
            passes.push(b.over_agents(Visit::EVERYWHERE, &part.saved));
        }
        passes.push(self.admit(&children));
        let gate = plan.gate(model, bears);
        let passes: Vec<Pass> = passes.into_iter().map(|pass| Pass { gate, ..pass }).collect();
        self.add(schedule, passes);
        schedule.stale.extend(&children);
        let first = schedule.steps.len();
        let spawned = |(_, claim): (KindId, &Claim)| match claim {
            Claim::Spawn(Spawn { kind, origin: Some(_), .. }) => Some(*kind),
            _ => None,
        };
        self.first_breaths(plan.claims().filter_map(spawned).collect::<BTreeSet<_>>().into_iter(), schedule);
        schedule.gate_from(first, gate);
    }

    /// Halts for the CPU to grow the pools if the children will not fit.
    pub fn require_room(&mut self, children: &BTreeSet<KindId>) -> Pass {
        let mut b = self.kernel("check room for births");
        emit!(b, "var serials = get_control(SERIALS);");
        for &kind in children {
            let wanted = b.bind(format!("get_control({})", counter(kind, Counter::Wanted)));
            let capacity = b.dial(Dial::Length(Array::Agents(kind)));
            emit!(b, "if get_control({}) + {wanted} > {capacity} {{ halt(GROW, 0u); }}", counter(kind, Counter::Used));
            emit!(b, "serials += {wanted};");
        }
        emit!(b, "if serials > {} {{ halt(GROW, 0u); }}", b.dial(Dial::SerialCapacity));
        b.over_items(Over::Items(1))
    }

    /// Moves the counters past the children.
    pub fn admit(&mut self, children: &BTreeSet<KindId>) -> Pass {
        let mut b = self.kernel("count births");
        for &kind in children {
            let born = b.bind(format!("swap_control({}, 0u)", counter(kind, Counter::Wanted)));
            emit!(
                b,
                "set_control({}, add_control({}, {born}));",
                counter(kind, Counter::Fresh),
                counter(kind, Counter::Used)
            );
            emit!(b, "set_control({}, 0u);", counter(kind, Counter::Borne));
            emit!(b, "count_wide({}, {born});", counter(kind, Counter::NextId));
            emit!(b, "add_control(SERIALS, {born});");
        }
        b.over_items(Over::Items(1))
    }
}

impl Builder<'_, '_> {
    /// Each kind of child has its own run of bits in the ranks, one for each serial number.
    pub fn first_birth_bit(&mut self, plan: &Plan, child: KindId) -> String {
        self.tally(Tally::Ranks);
        format!("{}u * get_control(SERIALS)", children(self.model, plan).range(..child).count())
    }

    fn bear(&mut self, plan: &Plan, spawn: &Spawn) {
        let first = self.first_birth_bit(plan, spawn.kind);
        let at = |which| counter(spawn.kind, which);
        emit!(self, "let rank = ranks_rank({first} + serial());");
        emit!(
            self,
            "let next_id = vec2(get_control({}), get_control({}));",
            at(Counter::NextId),
            at(Counter::NextIdHigh)
        );
        emit!(self, "let low = next_id.x + rank - ranks_rank({first});");
        emit!(self, "let child_id = vec2(low, next_id.y + u32(low < next_id.x));");
        emit!(self, "let child = get_control({}) + add_control({}, 1u);", at(Counter::Used), at(Counter::Borne));
        let mut child = Newborn::new(
            self.model,
            spawn.kind,
            "child",
            "get_own_goal(slot)",
            "child_id",
            "get_control(SERIALS) + rank",
        );
        child.origin = spawn.origin.map(|origin| format!("{origin}u"));
        if spawn.origin.is_none() {
            child.heading = "heading".into();
            child.vars = (0..child.vars.len()).map(|var| format!("get_{}(slot)", self.own(Column::Var(var)))).collect();
        }
        for (index, (slot, _)) in spawn.values.iter().enumerate() {
            child.set(*slot, format!("get_{}(slot)", self.own(Column::Gift(index))));
        }
        self.write_newborn(&child);
    }

    pub fn write_newborn(&mut self, child: &Newborn) {
        let kind = &self.model.kinds[child.kind];
        let init = child.origin.as_ref().and(kind.flow.birth.as_ref()).and_then(|round| round.entries.first());
        let first_block = init.map_or("DONE".into(), |block| format!("{block}u"));
        let mut words = vec![
            (Column::Position, child.cell.clone()),
            (Column::State, format!("newborn_state({}, {first_block})", child.heading)),
            (Column::Id, format!("{}.x", child.id)),
        ];
        words.extend(self.model.is_spawned(child.kind).then(|| (Column::IdHigh, format!("{}.y", child.id))));
        words.extend(has_births(self.model).then(|| (Column::Serial, child.serial.clone())));
        words.extend(child.vars.iter().enumerate().map(|(var, word)| (Column::Var(var), word.clone())));
        words.extend(kind.flow.lasting.iter().map(|local| (Column::Local(*local), "0u".into())));
        words.extend(
            super::offers::ERRAND_COLUMNS.into_iter().filter(|_| kind.runs_errands).map(|column| (column, "0u".into())),
        );
        self.enrol(&child.serial, Some(child.kind));
        // `init` looks the origin up in the goal, which nothing else needs yet.
        words.extend(child.origin.clone().filter(|_| init.is_some()).map(|origin| (Column::Goal, origin)));
        for (column, word) in words {
            let store = if child.slot == "slot" {
                Store::Own(child.kind, column)
            } else {
                Store::Any(Array::Agents(child.kind), column)
            };
            emit!(self, "set_{}({}, {word});", self.store(store), child.slot);
        }
    }
}
