//! A round's two main kernels: `act` runs a kind's scripts up to their claims, and `commit` carries those out.

use super::builder::{Builder, counter, emit};
use super::control::{Control, Counter};
use super::library::DEPOSIT;
use super::plan::{FIRST_LATE_ROUND, Part, Plan};
use super::store::{Column, Plane};
use super::{Compiler, Pass};
use crate::model::{Claim, FieldId, Gate, KindId, Model, Note, Slot, Stmt};

/// WGSL for the first slot of the agents that a world script has spawned in this tick, who do not act yet.
fn first_resting(model: &Model, kind: KindId) -> Option<String> {
    let [tick, from, used] =
        [Counter::RestingTick, Counter::RestingFrom, Counter::Used].map(|which| counter(kind, which));
    let is_spawned =
        model.world_scripts().flat_map(|script| script.flow.claims()).any(|claim| claim.child() == Some(kind));
    is_spawned.then(|| format!("get_control(select({used}, {from}, get_control({tick}) == now.tick))"))
}

pub fn acting_count(model: &Model, kind: KindId) -> String {
    let resting = first_resting(model, kind)
        .map_or("0u".into(), |first| format!("(get_control({}) - {first})", counter(kind, Counter::Used)));
    format!("get_control({}) - {resting}", counter(kind, Counter::Alive))
}

impl Compiler<'_> {
    pub fn act(&mut self, plan: &Plan, part: &Part) -> Pass {
        let kind = &self.model.kinds[part.kind];
        let mut b = self.part_kernel(plan, part, "act");
        if kind.runs_errands {
            b.errands();
        }
        b.script(&part.round);
        if plan.number == Some(0) {
            if kind.gate == Gate::ALWAYS {
                b.define("var<private> has_first_slot: bool;");
                emit!(b, "has_first_slot |= slot == 0u;");
                b.epilogue += &format!(
                    "    if has_first_slot {{ count_wide(AGENT_STEPS, {}); }}\n",
                    acting_count(b.model, part.kind)
                );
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

    pub fn commit(&mut self, plan: &Plan, part: &Part, with_deposits: bool) -> Pass {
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
            b.bury();
            emit!(b, "if is_removed {{");
            b.note(Note::IS_REMOVED);
            b.line("}");
            b.line("}");
        }
        // A child copies its parent as it was at the call, so a parent runs on only once it is born.
        let is_birth = |claim: &Claim| claim.child().is_some_and(|child| !b.model.kinds[child].is_tile);
        let parents = part
            .claims
            .iter()
            .filter(|(_, claim, _)| is_birth(claim))
            .map(|(block, ..)| format!(" || pc == {}u", block + 1));
        emit!(b, "if !(ok && (false{})) {{", parents.collect::<String>());
        b.run_tail(part);
        b.line("}");
        emit!(b, "is_pending = false;");
        emit!(b, "store_state();");
        b.over_agents(part.visit, &part.saved)
    }
}

impl Builder<'_, '_> {
    pub fn count_change(&mut self, kind: KindId, change: &str) {
        self.add_to_counter(kind, Counter::Alive, change);
    }

    /// Adds once the invocation is done, so that few touch the shared word.
    pub fn add_to_counter(&mut self, kind: KindId, which: Counter, change: &str) {
        let name = format!("change{}", Control::counter(kind, which));
        let flush = format!("    if {name} != 0 {{ add_control({}, u32({name})); }}\n", counter(kind, which));
        if !self.epilogue.contains(&flush) {
            self.epilogue += &flush;
            self.define(&format!("var<private> {name}: i32;"));
        }
        emit!(self, "{name} += {change};");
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

    /// Ends the agent's life, and gives up all that it holds.
    pub fn bury(&mut self) {
        emit!(self, "life = DEAD; pc = DONE;");
        self.count_change(self.kind(), "-1");
        self.vacate();
        self.enrol("serial()", None);
        if self.model.kinds[self.kind()].runs_errands {
            self.errands();
            emit!(self, "leave();");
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

    pub fn apply_deposits(&mut self, part: &Part) {
        for (field, _) in part.deposits(self.model) {
            let stir = self.stir(field);
            if self.model.kinds[part.kind].solid {
                // It has the cell to itself, so it adds its own float.
                let (plane, amount) = (self.plane(Plane::Field(field)), self.own(Column::Deposit(field)));
                let sum = format!("float_of(get_{plane}(here)) + float_of(get_{amount}(slot))");
                emit!(self, "if is_pending {{ set_{plane}(here, bitcast<u32>({sum})); {stir} }}");
            } else {
                self.define_deposits(field);
                emit!(self, "if apply_deposits{field}() {{ {stir} }}");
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
}
