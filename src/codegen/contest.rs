//! The second half of a contested call: staking the claim, and settling it.

use super::agent::{Visit, from_word};
use super::builder::{Builder, emit};
use super::control::{Counter, cell_code};
use super::plan::{Part, Plan};
use super::store::{Array, Column, Dial, Plane, Tally};
use super::{Compiler, Pass};
use crate::model::{Claim, FieldId, Model, Resource, Ty};
use std::collections::BTreeSet;

/// A layer's tag in a cell's queue. A kind's tag is its own number.
fn layer_tag(field: FieldId) -> usize {
    field + 256
}

/// Solids have their cells to themselves, so only others need to queue for a layer.
fn is_queued(model: &Model, plan: &Plan, field: FieldId) -> bool {
    plan.claims().any(|(kind, claim)| claim.resource() == Some(Resource::Layer(field)) && !model.kinds[kind].solid)
}

impl<'m> Compiler<'m> {
    /// The passes between staking claims and committing them.
    pub fn contests(&mut self, plan: &Plan<'m>, passes: &mut Vec<Pass>) {
        let model = self.model;
        self.jumps(plan, passes);
        for part in &plan.parts {
            let queued_layer = |claim: &Claim| match claim.resource() {
                Some(Resource::Layer(field)) if is_queued(model, plan, field) => Some(field),
                _ => None,
            };
            if !part.has(|claim| queued_layer(claim).is_some()) {
                continue;
            }
            let mut b = self.part_kernel(plan, part, "share layers");
            b.load_claimant();
            for (block, claim, span) in &part.claims {
                let Some(field) = queued_layer(claim) else { continue };
                b.long_walk = Some(*span);
                let (tag, supply) = (layer_tag(field), b.supply(Resource::Layer(field)));
                let taken = format!("share_layer({tag}u, float_of(get_own_amount(slot)), {supply})");
                emit!(
                    b,
                    "if pc == {block}u && get_own_amount(slot) << 1u != 0u {{ set_own_amount(slot, bitcast<u32>({taken})); }}"
                );
            }
            emit!(b, "store_state();");
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
        let resources: BTreeSet<Resource> = plan.claims().filter_map(|(_, claim)| claim.resource()).collect();
        for resource in resources {
            if let Resource::WorldVar(var) = resource {
                let gate = plan.gate(model, |claim| claim.resource() == Some(resource));
                passes.extend(self.scan(Tally::Demand(var)).into_iter().map(|pass| Pass { gate, ..pass }));
            }
        }
    }

    /// Solid jumpers are ranked, and a permutation gives each its own free cell, so none has to try again.
    fn jumps(&mut self, plan: &Plan<'m>, passes: &mut Vec<Pass>) {
        let model = self.model;
        let jumpers: Vec<&Part> = plan.parts.iter().filter(|part| part.has(|claim| *claim == Claim::Jump)).collect();
        let solid_jumpers: Vec<&Part> =
            jumpers.iter().copied().filter(|part| model.kinds[part.kind].can_be_solid()).collect();
        if !jumpers.is_empty() {
            passes.extend(self.open_cells("find free cells", |_| "!is_taken(stored_cell(here))".into()));
        }
        if !solid_jumpers.is_empty() {
            passes.extend(self.scan(Tally::Ranks));
        }
        for part in jumpers {
            let mut b = self.part_kernel(plan, part, "jump");
            b.load_jumper(part);
            b.tally(Tally::Open);
            let can_be_solid = model.kinds[part.kind].can_be_solid();
            emit!(b, "var nth = below(draw(SITE_JUMP + ROUND, 0u), open_total());");
            if can_be_solid {
                b.tally(Tally::Ranks);
                emit!(b, "let choices = max(open_total(), ranks_total());");
                emit!(
                    b,
                    "if {} {{ nth = permute(ranks_rank(serial()), choices, shared_draw(SITE_JUMP + ROUND)); }}",
                    b.holds()
                );
            }
            emit!(b, "if nth >= open_total() {{ ok = false; store_state(); return; }}");
            emit!(b, "goal = open_cell(nth);");
            emit!(b, "set_own_goal(slot, pack_cell(goal));");
            if can_be_solid {
                emit!(b, "if {} && in_band(goal.y) {{ bid(); }}", b.holds());
            }
            passes.push(b.over_agents(Visit::EVERYWHERE, &[]));
        }
        // The goal may be in another band than the jumper, so landing is a pass of its own.
        for part in solid_jumpers {
            let mut b = self.part_kernel(plan, part, "land");
            b.load_jumper(part);
            emit!(b, "if {} {{ settle_bid({:#x}u); }}", b.holds(), cell_code(model, part.kind));
            emit!(b, "store_state();");
            passes.push(b.over_agents(Visit { at: Some(Column::Goal), ..Visit::ALL }, &[]));
        }
    }
}

impl Builder<'_, '_> {
    /// Opens a kernel that visits only agents whose claim still stands.
    pub fn load_claimant(&mut self) {
        self.filter = Some("is_claiming_at(other)".into());
        emit!(self, "load_state();");
        emit!(self, "if !is_pending || !ok || pc == DONE {{ return; }}");
        emit!(self, "load_agent();");
        emit!(self, "goal = unpack_cell(get_own_goal(slot));");
    }

    fn load_jumper(&mut self, part: &Part) {
        self.load_claimant();
        emit!(self, "if !({}) {{ return; }}", at_any(part, |claim| *claim == Claim::Jump));
    }

    pub fn supply(&mut self, resource: Resource) -> String {
        match resource {
            Resource::Layer(field) => self.field(field, "here"),
            Resource::WorldVar(var) => self.world_var(var),
        }
    }

    /// WGSL for whether the agent's claim is a bid for a cell.
    fn is_bidding(&mut self, part: &Part) -> String {
        let (model, holds) = (self.model, self.holds());
        let bids = part.claims.iter().filter(|(_, claim, _)| needs_bid(model, part, claim));
        let test = |(block, claim, _): &(usize, &Claim, _)| {
            format!("(pc == {block}u && {})", if claim.moves() { &holds } else { "true" })
        };
        bids.map(test).collect::<Vec<_>>().join(" || ")
    }

    fn queue_node(&mut self) -> String {
        format!("{} + slot", self.dial(Dial::QueueStart(self.kind())))
    }

    /// The agent's amount and the whole supply of a world variable, in the units that its tally adds up.
    fn demand(&mut self, var: usize) -> (String, String) {
        let supply = self.world_var(var);
        match self.model.world_vars[var].ty {
            Ty::Float => {
                (format!("in_units(float_of(get_own_amount(slot)), {supply})"), format!("in_units({supply}, {supply})"))
            }
            _ => ("get_own_amount(slot)".into(), format!("u32(max({supply}, 0))")),
        }
    }

    /// The agent's place among all who could ask for a world variable.
    fn demand_place(&mut self, var: usize) -> String {
        self.tally(Tally::Demand(var));
        self.turns += 32;
        self.bind("permute(serial(), get_control(SERIALS), shared_draw(SITE_DEMAND + ROUND))")
    }

    /// Enters the agent's claim in its contest, if it is one that `chosen` accepts.
    pub fn stake(&mut self, plan: &Plan, part: &Part, chosen: impl Fn(&Claim) -> bool) {
        let model = self.model;
        let bids = |claim: &Claim| chosen(claim) && needs_bid(model, part, claim);
        if part.has(bids) {
            self.reach = self.reach.max(part.claims.iter().map(|(_, claim, _)| claim.reach()).max().unwrap_or(0));
            emit!(self, "if ok && ({}) {{ bid(); }}", self.is_bidding(part));
        }
        for (block, claim, _) in part.claims.iter().filter(|(_, claim, _)| chosen(claim)) {
            emit!(self, "if ok && pc == {block}u {{");
            match claim {
                Claim::Jump if model.kinds[part.kind].can_be_solid() => {
                    self.tally(Tally::Ranks);
                    emit!(self, "if {} {{ ranks_mark(serial()); }}", self.holds());
                }
                Claim::Remove { selector, .. } => {
                    emit!(self, "join_queue({}, {}u, 1u);", self.queue_node(), model.selectors[*selector].kind);
                }
                Claim::Consume { resource: Resource::Layer(field), .. } if is_queued(model, plan, *field) => {
                    let units = format!("in_units(float_of(get_own_amount(slot)), {})", self.field(*field, "here"));
                    emit!(self, "join_queue({}, {}u, {units});", self.queue_node(), layer_tag(*field));
                }
                Claim::Consume { resource: Resource::WorldVar(var), .. } => {
                    let (place, (units, _)) = (self.demand_place(*var), self.demand(*var));
                    emit!(
                        self,
                        "set_{}({place}, {units});",
                        self.column(Array::Tally(Tally::Demand(*var), 0), Column::Input)
                    );
                }
                _ => {}
            }
            self.line("}");
        }
    }

    /// Decides the agent's claim, carries it out, and points it at the rest of its script.
    pub fn settle(&mut self, plan: &Plan, part: &Part) {
        let model = self.model;
        if part.claims.is_empty() {
            return;
        }
        self.reach = self.reach.max(part.claims.iter().map(|(_, claim, _)| claim.reach()).max().unwrap_or(0));
        emit!(self, "if is_pending && pc != DONE {{");
        emit!(self, "goal = unpack_cell(get_own_goal(slot));");
        emit!(self, "ok = ok && !is_removed;");
        let queues = |claim: &Claim| match claim.resource() {
            Some(Resource::Layer(field)) => is_queued(model, plan, field),
            _ => matches!(claim, Claim::Remove { .. }),
        };
        if part.has(queues) {
            emit!(self, "if {} {{ set_queue(goal, 0u); }}", at_any(part, queues));
        }
        if part.has(|claim| needs_bid(model, part, claim)) {
            let code = self.variable("code", format!("{:#x}u", cell_code(model, part.kind)));
            for (block, child) in part.claims.iter().filter_map(|(block, claim, _)| Some((block, claim.child()?))) {
                emit!(self, "if pc == {block}u {{ {code} = {:#x}u; }}", cell_code(model, child));
            }
            emit!(self, "if ok && ({}) {{ settle_bid({code}); }}", self.is_bidding(part));
        }
        if part.has(Claim::moves) {
            emit!(self, "if ok && ({}) {{", at_any(part, Claim::moves));
            self.vacate();
            self.define_spend();
            let is_jump = if part.has(|claim| *claim == Claim::Jump) {
                at_any(part, |claim| *claim == Claim::Jump)
            } else {
                "false".into()
            };
            emit!(self, "spend(select(offset_between(here, goal), vec2(1, 0), {is_jump}));");
            emit!(self, "here = goal; has_moved = true;");
            emit!(self, "set_own_position(slot, pack_cell(here));");
            self.line("}");
        }
        for (block, claim, _) in part.claims.iter().filter(|(_, claim, _)| !claim.moves()) {
            emit!(self, "if ok && pc == {block}u {{");
            self.carry_out(plan, claim);
            self.line("}");
        }
        emit!(self, "pc++;");
        self.line("}");
    }

    fn carry_out(&mut self, plan: &Plan, claim: &Claim) {
        let model = self.model;
        match claim {
            Claim::Remove { .. } => {
                if let Some(tile) = model.victim(claim).filter(|kind| model.kinds[*kind].is_tile) {
                    emit!(self, "set_cells(goal, 0u);");
                    self.count_change(tile, "-1");
                }
            }
            Claim::Spawn(spawn) => {
                self.count_change(spawn.kind, "1");
                if !model.kinds[spawn.kind].is_tile {
                    self.add_to_counter(spawn.kind, Counter::Wanted, "1");
                    emit!(self, "ranks_mark({} + serial());", self.first_birth_bit(plan, spawn.kind));
                }
            }
            Claim::Consume { resource: Resource::Layer(field), .. } => {
                let (plane, stir) = (self.plane(Plane::Field(*field)), self.stir(*field));
                let rest = format!("float_of(get_{plane}(here)) - float_of(get_own_amount(slot))");
                emit!(
                    self,
                    "if get_own_amount(slot) << 1u != 0u {{ set_{plane}(here, bitcast<u32>({rest})); {stir} }}"
                );
            }
            Claim::Consume { resource: Resource::WorldVar(var), amount } => {
                let (place, (units, supply)) = (self.demand_place(*var), self.demand(*var));
                emit!(
                    self,
                    "ok = {units} == 0u || saturating_add({}_before({place}), {units}) <= {supply};",
                    Tally::Demand(*var).name()
                );
                emit!(self, "if ok {{");
                self.add_to_world(*var, &format!("-{}", from_word("get_own_amount(slot)", amount.ty)));
                self.line("}");
            }
            Claim::Move(_) | Claim::Forward | Claim::Jump | Claim::Populate { .. } => {}
        }
    }
}

/// Whether a claim puts a solid in a cell nearby. Jumps bid in a pass of their own.
fn needs_bid(model: &Model, part: &Part, claim: &Claim) -> bool {
    match claim {
        Claim::Move(_) | Claim::Forward => model.kinds[part.kind].can_be_solid(),
        _ => claim.child().is_some_and(|kind| model.kinds[kind].solid),
    }
}

/// WGSL for whether the agent waits at a claim that passes `test`.
pub fn at_any(part: &Part, test: impl Fn(&Claim) -> bool) -> String {
    let blocks = part.claims.iter().filter(|(_, claim, _)| test(claim));
    blocks.map(|(block, ..)| format!("pc == {block}u")).collect::<Vec<_>>().join(" || ")
}
