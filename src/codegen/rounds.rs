//! The passes of one round: agents act, their claims are settled, and the results are committed.

use super::agent::Visit;
use super::builder::{Builder, counter, emit};
use super::control::Counter;
use super::index::Schedule;
use super::library::DEPOSIT;
use super::store::{Column, Plane};
use super::{Compiler, Over, Pass};
use crate::diagnostic::Span;
use crate::model::{Claim, Exit, Expr, FieldId, Gate, KindId, Model, Note, Op, Resource, Round, Slot, Stmt, Ty};
use std::collections::BTreeSet;

const FIRST_LATE_ROUND: usize = 100;

/// One kind's part in a round.
pub struct Part<'m> {
    pub kind: KindId,
    /// Empty for a kind that takes part only by being removed.
    pub round: Round,
    pub claims: Vec<(usize, &'m Claim, Span)>,
    /// The rest of the script, where it is private enough for the commit to run it.
    pub tail: Option<&'m Round>,
    /// Others may remove it in this round, and then its own claim must fail.
    pub is_prey: bool,
    /// The locals that earlier rounds stored, and those stored once this one has acted.
    pub inherited: Vec<usize>,
    pub saved: Vec<usize>,
    pub visit: Visit,
    /// When any of its agents can be in the round.
    gate: Gate,
}

/// Everything that can happen in one round.
pub struct Plan<'m> {
    /// Counts from 0. None for the `init` scripts of the newborn.
    pub number: Option<usize>,
    pub parts: Vec<Part<'m>>,
}

impl Plan<'_> {
    /// When any claim that passes `test` can be made.
    pub fn gate(&self, model: &Model, test: impl Fn(&Claim) -> bool) -> Gate {
        Gate::any_of(self.parts.iter().flat_map(|part| {
            part.claims.iter().filter(|(_, claim, _)| test(claim)).map(|(block, ..)| part.gate_at(model, *block))
        }))
    }

    pub fn claims(&self) -> impl Iterator<Item = (KindId, &Claim)> {
        self.parts.iter().flat_map(|part| part.claims.iter().map(|(_, claim, _)| (part.kind, *claim)))
    }
}

impl<'m> Part<'m> {
    fn new(model: &'m Model, kind: KindId, round: Round, visit: Visit) -> Self {
        let claim = |block: &usize| match &model.kinds[kind].flow.blocks[*block].exit {
            Exit::Claim(claim, span) => Some((*block, claim, *span)),
            _ => None,
        };
        let claims = round.blocks.iter().filter_map(claim).collect();
        Self {
            kind,
            round,
            claims,
            tail: None,
            is_prey: false,
            inherited: Vec::new(),
            saved: Vec::new(),
            visit,
            gate: Gate::ALWAYS,
        }
    }

    fn gate_at(&self, model: &Model, block: usize) -> Gate {
        Some(model.kinds[self.kind].flow.blocks[block].gate).filter(|gate| *gate != Gate::ALWAYS).unwrap_or(self.gate)
    }

    pub fn has(&self, test: impl Fn(&Claim) -> bool) -> bool {
        self.claims.iter().any(|(_, claim, _)| test(claim))
    }

    /// Whether it can have children that need records.
    pub fn bears(&self, model: &Model) -> bool {
        self.has(|claim| claim.child().is_some_and(|child| !model.kinds[child].is_tile))
    }

    fn deposits(&self, model: &Model) -> Vec<(FieldId, Span)> {
        let mut deposits = Vec::new();
        model.kinds[self.kind].flow.visit(&self.round, &mut |stmt| match stmt {
            Stmt::Deposit(field, amount) if deposits.iter().all(|(known, _)| known != field) => {
                deposits.push((*field, amount.span))
            }
            _ => {}
        });
        deposits
    }

    /// Whether the commit has work only for those who die.
    fn only_buries(&self, model: &Model) -> bool {
        !self.is_prey && self.claims.is_empty() && self.deposits(model).is_empty()
    }

    fn needs_commit(&self, model: &Model) -> bool {
        let shows_later = |stmt: &Stmt| matches!(stmt, Stmt::Die | Stmt::Deposit(..));
        self.is_prey || !self.claims.is_empty() || model.kinds[self.kind].flow.any_in(&self.round, shows_later)
    }
}

/// WGSL for the first slot of the agents that a world script has spawned in this tick, who do not act yet.
fn first_resting(model: &Model, kind: KindId) -> Option<String> {
    let [tick, from, used] =
        [Counter::RestingTick, Counter::RestingFrom, Counter::Used].map(|which| counter(kind, which));
    let is_spawned =
        model.world_scripts().flat_map(|script| script.flow.claims()).any(|claim| claim.child() == Some(kind));
    is_spawned.then(|| format!("get_control(select({used}, {from}, get_control({tick}) == now.tick))"))
}

fn acting_count(model: &Model, kind: KindId) -> String {
    let resting = first_resting(model, kind)
        .map_or("0u".into(), |first| format!("(get_control({}) - {first})", counter(kind, Counter::Used)));
    format!("get_control({}) - {resting}", counter(kind, Counter::Alive))
}

/// The locals that `round` assigns and that a later pass may read.
fn locals_to_save(model: &Model, kind: KindId, rounds: &[Round], number: usize) -> Vec<usize> {
    let flow = &model.kinds[kind].flow;
    let mut later: Vec<&Expr> = rounds[number + 1..].iter().flat_map(|round| flow.exprs(round)).collect();
    for (_, claim) in rounds[number..].iter().flat_map(|round| flow.claims_in(round)) {
        if let Claim::Remove { selector, .. } = claim {
            later.extend(&model.selectors[*selector].condition);
        }
    }
    let is_kept = |local: &usize| {
        flow.any_in(&rounds[number], |stmt| matches!(stmt, Stmt::SetLocal(set, _) if set == local))
            && later.iter().any(|expr| model.mentions(expr, &|op| *op == Op::Local(*local)))
    };
    (0..flow.locals.len()).filter(is_kept).collect()
}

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
        let mut b = self.agent_kernel(part.kind, &format!("{stage}, {job}"));
        b.define(&format!("const ROUND: u32 = {}u;", plan.number.unwrap_or_default()));
        b
    }

    fn act(&mut self, plan: &Plan, part: &Part) -> Pass {
        let kind = &self.model.kinds[part.kind];
        let mut b = self.part_kernel(plan, part, "act");
        if kind.runs_errands {
            b.errands();
        }
        b.script(&part.round);
        if plan.number == Some(0) {
            if kind.gate == Gate::ALWAYS {
                emit!(b, "if slot == 0u {{ count_wide(AGENT_STEPS, {}); }}", acting_count(b.model, part.kind));
            }
            if let Some(first) = first_resting(b.model, part.kind) {
                emit!(b, "if slot >= {first} {{ return; }}");
            }
        }
        b.filter = match plan.number {
            Some(0) => b.is_awake(),
            Some(FIRST_LATE_ROUND..) => Some("is_running_at(other)".into()),
            _ => None,
        };
        emit!(b, "load_state();");
        match plan.number {
            Some(0) => emit!(b, "if life == DEAD {{ return; }}"),
            _ => emit!(b, "if life == DEAD || pc == DONE {{ return; }}"),
        }
        emit!(b, "load_agent();");
        if plan.number == Some(0) {
            emit!(b, "pc = 0u; has_moved = false;");
            b.gain_speed();
        }
        emit!(b, "goal = here;");
        match plan.number {
            Some(_) => emit!(b, "script();"),
            None => b.script_keeping_gifts(),
        }
        if kind.flow.any_in(&part.round, |stmt| matches!(stmt, Stmt::Leave | Stmt::SetOut { .. })) {
            emit!(b, "follow_script();");
        }
        for (field, span) in part.deposits(b.model).into_iter().filter(|_| !kind.solid) {
            let amount = b.private(Column::Deposit(field));
            b.define_deposits(field);
            let site = b.fault(span, "the deposits in one cell in one round add up to more than a billion");
            emit!(b, "if {amount} != 0.0 {{ leave_deposit{field}({amount}, {site}); }}");
        }
        b.store_columns(|column| match column {
            Column::Local(local) => part.saved.contains(&local),
            _ => kind.solid,
        });
        if !part.claims.is_empty() {
            emit!(b, "set_own_goal(slot, pack_cell(select(here, goal, ok)));");
        }
        b.stake(plan, part, |claim| !part.is_prey || matches!(claim, Claim::Remove { .. }));
        emit!(
            b,
            "is_pending = {};",
            if part.only_buries(b.model) { "life == DYING".into() } else { part.needs_commit(b.model).to_string() }
        );
        emit!(b, "store_state();");
        b.over_agents(part.visit, &part.inherited)
    }

    fn commit(&mut self, plan: &Plan, part: &Part, with_deposits: bool) -> Pass {
        let mut b = self.part_kernel(plan, part, "commit");
        emit!(b, "load_state();");
        b.filter = part.only_buries(b.model).then(|| "is_pending_at(other)".into());
        let is_removed = if part.is_prey { b.is_doomed() } else { "false".into() };
        emit!(b, "let is_removed = life != DEAD && {is_removed};");
        // An agent that moves into a later band is visited again there, and is no longer pending.
        emit!(b, "if !is_pending && !is_removed {{ return; }}");
        emit!(b, "load_agent();");
        if with_deposits {
            b.apply_deposits(part);
        }
        b.settle(plan, part);
        if part.is_prey || b.model.kinds[part.kind].flow.dies() {
            emit!(b, "if is_removed || life == DYING {{");
            emit!(b, "life = DEAD; pc = DONE;");
            b.count_change(part.kind, "-1");
            b.vacate();
            b.enrol("serial()", None);
            if b.model.kinds[part.kind].runs_errands {
                b.errands();
                emit!(b, "leave();");
            }
            emit!(b, "if is_removed {{");
            b.note(Note::IS_REMOVED);
            b.line("}");
            b.line("}");
        }
        // A child copies its parent as it was at the call, so a parent runs on only once it is born.
        if !part.bears(b.model) {
            b.run_tail(part);
        }
        emit!(b, "is_pending = false;");
        emit!(b, "store_state();");
        b.over_agents(part.visit, &part.saved)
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
    /// Adds to a kind's head count once the invocation is done, so that few touch the shared word.
    pub fn count_change(&mut self, kind: KindId, change: &str) {
        let flush = format!(
            "    if change{kind} != 0 {{ add_control({}, u32(change{kind})); }}\n",
            counter(kind, Counter::Alive)
        );
        if !self.epilogue.contains(&flush) {
            self.epilogue += &flush;
            self.define(&format!("var<private> change{kind}: i32;"));
        }
        emit!(self, "change{kind} += {change};");
    }

    /// WGSL for whether the agent `other` has anything to do, for a kind that nothing can disturb while it waits.
    fn is_awake(&mut self) -> Option<String> {
        let kind = &self.model.kinds[self.kind()];
        let alarm = self.own(Column::Local(kind.flow.alarm.filter(|_| kind.flow.sleeps_soundly)?));
        // The first slot counts the kind's steps, and whoever has moved must be given the right to move again.
        Some(format!("(other == 0u) | (i32(get_{alarm}(other)) <= now.beat) | has_moved_at(other)"))
    }

    pub fn run_tail(&mut self, part: &Part) {
        if let Some(tail) = part.tail {
            self.script(tail);
            emit!(self, "script();");
            self.store_columns(|_| false);
        }
    }

    /// Frees the agent's cell, if it holds it.
    pub fn vacate(&mut self) {
        if self.model.kinds[self.kind()].can_be_solid() {
            emit!(self, "if {} {{ set_cells(here, 0u); }}", self.holds());
        }
    }

    fn define_deposits(&mut self, field: FieldId) {
        for plane in [Plane::Field(field), Plane::DepositLow(field), Plane::DepositHigh(field)] {
            self.plane(plane);
        }
        self.define(&DEPOSIT.replace('$', &field.to_string()));
    }

    fn apply_deposits(&mut self, part: &Part) {
        for (field, _) in part.deposits(self.model) {
            if self.model.kinds[part.kind].solid {
                // It has the cell to itself, so it adds its own float.
                let (plane, amount) = (self.plane(Plane::Field(field)), self.own(Column::Deposit(field)));
                let sum = format!("float_of(get_{plane}(here)) + float_of(get_{amount}(slot))");
                emit!(self, "if is_pending {{ set_{plane}(here, bitcast<u32>({sum})); }}");
            } else {
                self.define_deposits(field);
                emit!(self, "apply_deposits{field}();");
            }
        }
    }

    /// Runs `init`, and then puts back what `spawn` or the map gave the agent.
    fn script_keeping_gifts(&mut self) {
        let origins = &self.model.kinds[self.kind()].origins;
        let mut restore = Vec::new();
        for (origin, slots) in origins.iter().enumerate() {
            for slot in slots {
                let name = if let Slot::Var(var) = slot { self.private(Column::Var(*var)) } else { "heading".into() };
                restore.push(format!("if get_own_goal(slot) == {origin}u {{ {name} = {}; }}", self.bind(&name)));
            }
        }
        emit!(self, "script();");
        restore.iter().for_each(|line| self.line(line));
    }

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
