//! Settling `remove`, which comes before every other claim.
//!
//! In each cell, the claimant of rank r is paired with the victim of rank r. An agent that is being
//! removed removes nobody. Where two kinds can remove each other, the higher priority strikes first.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::expr::View;
use super::plan::{Part, Plan};
use super::store::{Array, Column};
use super::{Compiler, Pass};
use crate::diagnostic::Span;
use crate::model::{Claim, KindId, Model, SelectorId};

/// Whether `hunter` can remove `prey` in this round, or someone who can, and so on.
fn hunts(model: &Model, plan: &Plan, hunter: KindId, prey: KindId) -> bool {
    let mut reached = vec![hunter];
    let mut next = 0;
    while let Some(&kind) = reached.get(next) {
        for victim in plan.claims().filter(|(by, _)| *by == kind).filter_map(|(_, claim)| model.victim(claim)) {
            if victim == prey {
                return true;
            }
            if !reached.contains(&victim) {
                reached.push(victim);
            }
        }
        next += 1;
    }
    false
}

/// The strength of a claim on a victim. The top bit is for prey that cannot strike back.
fn threat(model: &Model, plan: &Plan, part: &Part, victim: KindId) -> &'static str {
    if hunts(model, plan, victim, part.kind) { "(priority() + 1u)" } else { "((priority() + 1u) | 0x80000000u)" }
}

impl<'m> Compiler<'m> {
    pub fn removals(&mut self, plan: &Plan<'m>, passes: &mut Vec<Pass>) {
        let model = self.model;
        let is_removal = |claim: &Claim| model.victim(claim).is_some();
        let pooled_victim = |claim: &Claim| model.victim(claim).filter(|kind| !model.kinds[*kind].is_tile);
        for part in plan.parts.iter().filter(|part| part.has(is_removal)) {
            let mut b = self.part_kernel(plan, part, "find victims");
            b.load_claimant();
            for (block, claim, span) in &part.claims {
                let Claim::Remove { selector, .. } = claim else { continue };
                emit!(b, "if pc == {block}u {{");
                b.copy = model.kinds[part.kind].flow.blocks[*block].copy;
                b.find_victim(plan, part, *selector, *span);
                b.line("}");
            }
            emit!(b, "store_state();");
            passes.push(b.over_agents(Visit::ALL, &part.saved));
        }
        for part in plan.parts.iter().filter(|part| part.has(|claim| pooled_victim(claim).is_some())) {
            let mut b = self.part_kernel(plan, part, "strike");
            b.load_claimant();
            for (block, claim, _) in &part.claims {
                let Some(victim) = pooled_victim(claim) else { continue };
                emit!(b, "if pc == {block}u {{");
                b.strike(plan, part, victim);
                b.line("}");
            }
            emit!(b, "store_state();");
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
        for part in plan.parts.iter().filter(|part| part.is_prey && part.has(|claim| !is_removal(claim))) {
            let mut b = self.part_kernel(plan, part, "claim, if not removed");
            b.load_claimant();
            emit!(b, "if {} {{ ok = false; store_state(); return; }}", b.is_doomed());
            b.stake(plan, part, |claim| !is_removal(claim));
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
    }
}

impl Builder<'_, '_> {
    pub fn is_doomed(&mut self) -> String {
        format!("get_{}(slot) != 0u", self.column(Array::Listed(self.kind()), Column::Doomed))
    }

    fn find_victim(&mut self, plan: &Plan, part: &Part, selector: SelectorId, span: Span) {
        let victim = self.model.selectors[selector].kind;
        let kind = &self.model.kinds[victim];
        self.reach = self.reach.max(1);
        if !self.model.kinds[part.kind].solid {
            self.long_walk = Some(span);
        }
        self.turns += 10;
        emit!(self, "var rank = standing({victim}u, {}).ahead;", if kind.solid { "0u" } else { "0xfffffffeu" });
        if kind.is_tile {
            return emit!(self, "ok = rank == 0u;");
        }
        emit!(self, "let offset = unpack_cell(get_own_amount(slot)) - 1;");
        let view = self.toward(&View::me(), "offset", "bearing_of(offset)".into(), 1, 1);
        let serial = self.column(Array::Listed(victim), Column::Serial);
        // Quickselect: take the first in range as the pivot, count those below it, and keep one side.
        emit!(self, "var range = vec2(0u, 0xffffffffu);");
        self.line("loop {");
        emit!(self, "var pivot = 0u; var chosen = 0u; var lower = 0u;");
        emit!(self, "ok = false;");
        self.each_listed(selector, &view, span, |b, other| {
            emit!(b, "let key = shuffle(get_{serial}({other}), shared_draw(SITE_VICTIM + ROUND));");
            emit!(b, "if key >= range.x && key < range.y {{");
            emit!(b, "if ok {{ lower += u32(key < pivot); }} else {{ ok = true; pivot = key; chosen = {other}; }}");
            b.line("}");
        });
        emit!(self, "set_own_amount(slot, chosen);");
        emit!(self, "if lower > rank {{ range.y = pivot; continue; }}");
        emit!(self, "if !ok || lower == rank {{ break; }}");
        emit!(self, "range.x = pivot + 1u; rank -= lower + 1u;");
        self.line("}");
        let threats = self.column(Array::Listed(victim), Column::Threat);
        emit!(self, "if ok {{ max_{threats}(get_own_amount(slot), {}); }}", threat(self.model, plan, part, victim));
        if hunts(self.model, plan, part.kind, part.kind) {
            emit!(
                self,
                "if ok {{ set_{}(slot, priority() + 1u); }}",
                self.column(Array::Listed(part.kind), Column::Strike)
            );
        }
    }

    fn strike(&mut self, plan: &Plan, part: &Part, victim: KindId) {
        let mine = threat(self.model, plan, part, victim);
        emit!(self, "let victim = get_own_amount(slot);");
        emit!(self, "ok = get_{}(victim) == {mine};", self.column(Array::Listed(victim), Column::Threat));
        if part.is_prey {
            emit!(
                self,
                "ok = ok && get_{}(slot) < priority() + 1u;",
                self.column(Array::Listed(part.kind), Column::Threat)
            );
        }
        if hunts(self.model, plan, victim, part.kind) {
            emit!(self, "ok = ok && get_{}(victim) < {mine};", self.column(Array::Listed(victim), Column::Strike));
        }
        emit!(self, "if ok {{ set_{}(victim, 1u); }}", self.column(Array::Listed(victim), Column::Doomed));
    }
}
