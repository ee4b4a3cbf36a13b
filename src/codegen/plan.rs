//! What can happen in one round, worked out before any of its kernels is written.

use super::agent::Visit;
use crate::diagnostic::Span;
use crate::model::{Claim, Exit, Expr, FieldId, Gate, KindId, Model, Op, Round, Stmt};

/// The number of the first round in which offers' scripts start.
pub const FIRST_LATE_ROUND: usize = 100;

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
    pub gate: Gate,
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
    pub fn new(model: &'m Model, kind: KindId, round: Round, visit: Visit) -> Self {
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

    pub fn gate_at(&self, model: &Model, block: usize) -> Gate {
        Some(model.kinds[self.kind].flow.blocks[block].gate).filter(|gate| *gate != Gate::ALWAYS).unwrap_or(self.gate)
    }

    /// The handlers, rules and needs that can run in the round, in brackets, for a kernel's name.
    pub fn titles(&self, model: &Model) -> String {
        let titles = &model.kinds[self.kind].flow.titles;
        let running = titles.iter().filter(|(_, blocks)| self.round.blocks.range(blocks.clone()).next().is_some());
        let names: Vec<&str> = running.map(|(name, _)| name.as_str()).collect();
        // A name goes into a WGSL comment, which a line break would end.
        if names.is_empty() { String::new() } else { format!(" ({})", names.join("; ").replace(breaks_line, " ")) }
    }

    pub fn has(&self, test: impl Fn(&Claim) -> bool) -> bool {
        self.claims.iter().any(|(_, claim, _)| test(claim))
    }

    /// Whether it can have children that need records.
    pub fn bears(&self, model: &Model) -> bool {
        self.has(|claim| claim.child().is_some_and(|child| !model.kinds[child].is_tile))
    }

    pub fn deposits(&self, model: &Model) -> Vec<(FieldId, Span)> {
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
    pub fn only_buries(&self, model: &Model) -> bool {
        !self.is_prey && self.claims.is_empty() && self.deposits(model).is_empty()
    }

    pub fn needs_commit(&self, model: &Model) -> bool {
        let shows_later = |stmt: &Stmt| matches!(stmt, Stmt::Die | Stmt::Deposit(..));
        self.is_prey || !self.claims.is_empty() || model.kinds[self.kind].flow.any_in(&self.round, shows_later)
    }
}

fn breaks_line(letter: char) -> bool {
    letter.is_control() || letter.is_whitespace()
}

/// The locals that `round` assigns and that a later pass may read.
pub fn locals_to_save(model: &Model, kind: KindId, rounds: &[Round], number: usize) -> Vec<usize> {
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
