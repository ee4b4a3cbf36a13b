//! The passes of one round: agents act, their claims are settled, and the results are committed.

use super::act::acting_count;
use super::agent::Visit;
use super::builder::{Builder, emit};
use super::index::Schedule;
use super::plan::{FIRST_LATE_ROUND, Part, Plan, locals_to_save};
use super::store::Column;
use super::{Compiler, Over, Pass};
use crate::model::{Claim, FieldId, Gate, KindId, Resource, Stmt, Ty};
use std::collections::BTreeSet;

impl<'m> Compiler<'m> {
    /// The rounds of the tick or, if `is_late`, those in which offers' scripts start.
    pub fn rounds(&mut self, schedule: &mut Schedule, is_late: bool) {
        let model = self.model;
        let rounds_of =
            |kind: KindId| if is_late { &model.kinds[kind].flow.late_rounds } else { &model.kinds[kind].flow.rounds };
        let mut saved = vec![Vec::new(); model.kinds.len()];
        let mut gates: Vec<Gate> = model.kinds.iter().map(|kind| kind.gate).collect();
        let mut acting: BTreeSet<KindId> = model.pooled_kinds().filter(|kind| model.kinds[*kind].acts()).collect();
        // Kinds that act on every tick count their own steps.
        let timed: Vec<KindId> =
            acting.iter().copied().filter(|kind| model.kinds[*kind].gate != Gate::ALWAYS).collect();
        if !timed.is_empty() && !is_late {
            let mut b = self.kernel("count steps");
            timed.into_iter().for_each(|kind| emit!(b, "count_wide(AGENT_STEPS, {});", acting_count(model, kind)));
            let pass = b.over_items(Over::Items(1));
            self.add(schedule, [pass]);
        }
        for number in 0.. {
            let round_of = |kind: KindId| rounds_of(kind).get(number).filter(|_| acting.contains(&kind));
            let mut parts: Vec<Part> = model
                .pooled_kinds()
                .map(|kind| Part::new(model, kind, round_of(kind).cloned().unwrap_or_default(), Visit::ALL))
                .collect();
            let prey: Vec<KindId> =
                parts.iter().flat_map(|part| &part.claims).filter_map(|(_, claim, _)| model.victim(claim)).collect();
            for part in &mut parts {
                part.is_prey = prey.contains(&part.kind);
                if part.round.blocks.is_empty() {
                    continue;
                }
                part.gate = gates[part.kind];
                gates[part.kind] = Gate::any_of(part.claims.iter().map(|(block, ..)| part.gate_at(model, *block)));
                part.inherited = saved[part.kind].clone();
                saved[part.kind].extend(locals_to_save(model, part.kind, rounds_of(part.kind), number));
                part.saved = saved[part.kind].clone();
                let flow = &model.kinds[part.kind].flow;
                part.tail = rounds_of(part.kind).get(number + 1).filter(|next| flow.is_private(next));
                // Others who read this kind's variables in the next round would see the tail's changes too soon.
                part.tail = part.tail.filter(|next| !model.is_watched(part.kind, next));
                if part.tail.is_some() {
                    acting.remove(&part.kind);
                }
            }
            parts.retain(|part| part.is_prey || !part.round.blocks.is_empty());
            if parts.is_empty() {
                break;
            }
            self.round(&Plan { number: Some(number + if is_late { FIRST_LATE_ROUND } else { 0 }), parts }, schedule);
        }
    }

    /// Runs `init` for the newest agents of `kinds`.
    pub fn first_breaths(&mut self, kinds: impl Iterator<Item = KindId>, schedule: &mut Schedule) {
        let (model, visit) = (self.model, Visit { only_fresh: true, ..Visit::ALL });
        let part = |kind: KindId| Some(Part::new(model, kind, model.kinds[kind].flow.birth.clone()?, visit));
        self.round(&Plan { number: None, parts: kinds.filter_map(part).collect() }, schedule);
    }

    fn round(&mut self, plan: &Plan<'m>, schedule: &mut Schedule) {
        let model = self.model;
        let acting = || plan.parts.iter().filter(|part| !part.round.blocks.is_empty());
        let mut passes: Vec<Pass> = acting().map(|part| self.act(plan, part)).collect();
        self.removals(plan, &mut passes);
        self.contests(plan, &mut passes);
        for part in plan.parts.iter().filter(|part| part.needs_commit(model)) {
            // Agents that share a cell would otherwise add to it and take from it at the same moment.
            let takes = |field: FieldId| {
                part.has(
                    |claim| matches!(claim, Claim::Consume { resource, .. } if *resource == Resource::Layer(field)),
                )
            };
            let apart = !model.kinds[part.kind].solid && part.deposits(model).iter().any(|(field, _)| takes(*field));
            if apart {
                let mut b = self.part_kernel(plan, part, "apply deposits");
                b.load_living();
                b.apply_deposits(part);
                passes.push(b.over_agents(part.visit, &[]));
            }
            passes.push(self.commit(plan, part, !apart));
        }
        // A kind whose rules are not due has nothing to do, unless it can be removed. Shared passes run if any kind does.
        for pass in passes.iter_mut().filter(|pass| pass.gate == Gate::ALWAYS) {
            let is_about = |part: &&Part| !part.is_prey && self.kernels[pass.kernel].over == Over::Agents(part.kind);
            pass.gate = plan.parts.iter().find(is_about).map_or(Gate::ALWAYS, |part| part.gate);
        }
        let first = schedule.steps.len();
        self.add(schedule, passes);
        schedule.stale.extend(
            plan.parts.iter().map(|part| part.kind).filter(|kind| model.changes(*kind) || plan.number.is_none()),
        );
        self.close_round(plan, schedule);
        schedule.gate_from(first, Gate::any_of(acting().map(|part| part.gate)));
    }

    pub fn part_kernel<'c>(&'c mut self, plan: &Plan, part: &Part, job: &str) -> Builder<'c, 'm> {
        let stage = plan.number.map_or("init".into(), |number| format!("round {}", number + 1));
        let mut b = self.agent_kernel(part.kind, &format!("{stage}, {job}{}", part.titles(self.model)));
        b.define(&format!("const ROUND: u32 = {}u;", plan.number.unwrap_or_default()));
        b
    }

    /// Shows the round's changes to world variables, and its births.
    fn close_round(&mut self, plan: &Plan<'m>, schedule: &mut Schedule) {
        let model = self.model;
        let changes = |var: &usize| {
            let adds = |stmt: &Stmt| matches!(stmt, Stmt::AddToWorld(added, _) if added == var);
            let takes = |claim: &Claim| matches!(claim, Claim::Consume { resource, .. } if *resource == Resource::WorldVar(*var));
            plan.parts.iter().any(|part| part.has(takes) || model.kinds[part.kind].flow.any_in(&part.round, adds))
        };
        let changed: Vec<usize> = (0..model.world_vars.len()).filter(changes).collect();
        if !changed.is_empty() {
            let mut b = self.kernel("update world variables");
            changed.into_iter().for_each(|var| b.update_world_var(var));
            let pass = b.over_items(Over::Items(1));
            self.add(schedule, [pass]);
        }
        let (mut written, mut added) = (BTreeSet::new(), BTreeSet::new());
        for part in &plan.parts {
            model.kinds[part.kind].flow.visit(&part.round, &mut |stmt| match stmt {
                Stmt::SetHost(kind, ..) => written.extend([*kind]),
                Stmt::AddToHost(kind, var, _) => added.extend([(*kind, *var)]),
                _ => {}
            });
        }
        for &(kind, var) in &added {
            let mut b = self.agent_kernel(kind, "add what visitors gave");
            let (value, change) = (b.own(Column::Var(var)), b.own(Column::Change(var)));
            let site = b.fault(model.kinds[kind].vars[var].span, super::expr::OVERFLOW);
            emit!(b, "set_{value}(slot, u32(int_add(i32(get_{value}(slot)), i32(get_{change}(slot)), {site})));");
            emit!(b, "set_{change}(slot, 0u);");
            let pass = b.over_agents(Visit::EVERYWHERE, &[]);
            self.add(schedule, [pass]);
        }
        schedule.stale.extend(written.into_iter().chain(added.into_iter().map(|(kind, _)| kind)));
        self.births(plan, schedule);
    }
}

impl Builder<'_, '_> {
    fn update_world_var(&mut self, var: usize) {
        let (declared, control) = (&self.model.world_vars[var], &self.compiler.control);
        let (total, at) = (control.world_change(var), control.world_value(var));
        let (old, site) =
            (self.world_var(var), self.fault(declared.span, &format!("`world.{}` overflows", declared.name)));
        if declared.ty == Ty::Float {
            emit!(self, "flush(sum_float(Partial(), {total}u, {old}), {total}u);");
            let new = self.bind(format!("take_sum({total}u).rounded"));
            emit!(self, "expect(is_finite({new}), {site});");
            emit!(self, "set_control({at}u, bitcast<u32>({new}));");
        } else {
            emit!(self, "flush(sum_int(Partial(), {total}u, {old}), {total}u);");
            emit!(self, "set_control({at}u, u32(narrow(take_sum({total}u).whole, {site})));");
        }
    }
}
