//! What a kind does: its handlers, rules and needs, put together as one flow.

use super::lower::{Need, Scripts, lower};
use super::names::{Effects, Scope};
use super::values::{MOST_RULES, tables};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{
    Errand, Expr, Field, Flow, Gate, Goal, KindId, NeedTitle, Number, Op, Operator, Pace, Physics, Solidity, Spot,
    Stmt, Ty,
};
use crate::world::{Node, keys};

/// A program counter has 11 bits, and its top value is reserved.
const MOST_BLOCKS: usize = 2000;
/// Each round is more kernels to compile.
const MOST_ROUNDS: usize = 64;

impl Checker {
    pub(super) fn behaviour(&mut self, kind: KindId, node: &Node) {
        self.waits = 0;
        if node.get("solid").is_some_and(|solid| self.constant_truth(solid).is_none()) {
            let condition = self.key(node, "solid", |checker, node| {
                checker.expr_key(node, &Scope::agent(kind, Effects::None), Ty::Bool)
            });
            self.model.kinds[kind].solidity =
                condition.map(|condition| Solidity { condition, holds: self.lasting_local(Ty::Bool) });
        }
        let init = self.key(node, "init", |checker, node| checker.script(node, Scope::agent(kind, Effects::Instant)));
        let pace = self.key(node, "speed", |checker, node| checker.speed(kind, node));
        self.model.kinds[kind].pace = pace.map(|speed| Pace { speed, budget: self.lasting_local(Ty::Int) });
        let mut opening: Vec<Stmt> =
            self.key(node, "heatmap", |checker, node| checker.heatmap(kind, node)).flatten().into_iter().collect();
        let mut titles = Vec::new();
        for (stmt, handler) in self.handlers(kind, node).into_iter().zip(&self.model.kinds[kind].handlers) {
            titles.push((format!("on {}", self.model.messages[handler.message]), opening.len()..opening.len() + 1));
            opening.push(stmt);
        }
        let is_listening = !opening.is_empty();
        let header = format!("kinds.{}.rules", self.model.kinds[kind].name);
        let mut gates = Vec::new();
        for (index, item) in node
            .get("rules")
            .and_then(|rules| self.report(tables(rules, &header, MOST_RULES)))
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            let rule = self.rule(item, index, &Scope::agent(kind, Effects::Contested));
            gates.push(rule.gate);
            titles.push((rule.name, opening.len()..opening.len() + rule.script.len()));
            opening.extend(rule.script);
        }
        let needs = self.key(node, "needs", |checker, node| checker.needs(kind, node)).unwrap_or_default();
        let gate = if is_listening || !needs.is_empty() { Gate::ALWAYS } else { Gate::any_of(gates) };
        let errands = || self.model.errands.iter().filter(|errand| errand.visitor == kind);
        let stays = |errand: &Errand| matches!(errand.goal, Goal::Offer(offer) if self.model.offers[offer].spot == Spot::Anywhere);
        (self.model.kinds[kind].runs_errands, self.model.kinds[kind].walks) =
            (errands().next().is_some(), !errands().all(stays));
        let trips = std::mem::take(&mut self.trips);
        let flow = self.flow(
            Scripts { opening, titles, needs, init: init.unwrap_or_default(), trips },
            self.model.kinds[kind].span,
        );
        (self.model.kinds[kind].flow, self.model.kinds[kind].gate) = (flow, gate);
    }

    /// Cells a tick, from metres a second.
    fn speed(&mut self, kind: KindId, node: &Node) -> Checked<Expr> {
        let speed = self.expr_key(node, &Scope::agent(kind, Effects::None), Ty::Float)?;
        let (cell, dt) = (self.model.grid.cell_size, self.model.clock.dt);
        match self.evaluate(&speed).map(Number::value) {
            Ok(metres) if metres < 0.0 => return fail(Diagnostic::new(node.span, "a speed cannot be negative")),
            Ok(metres) if metres * dt > cell * 1.000_001 => {
                let error = Diagnostic::new(
                    node.span,
                    format!("this is {:.2} cells a tick, and an agent takes at most one step", metres * dt / cell),
                );
                return fail(
                    error.hint(format!("set `dt = \"{}s\"` or less", (cell / metres * 1000.0).floor() / 1000.0)),
                );
            }
            _ => {}
        }
        self.arithmetic(
            Operator::Multiply,
            speed,
            Expr::leaf(Op::Constant(Number::Float(dt / cell)), Ty::Float, node.span),
            node.span,
        )
    }

    /// Adds a layer of the seconds that a kind spends in each cell, and gives the statement that fills it.
    fn heatmap(&mut self, kind: KindId, node: &Node) -> Checked<Option<Stmt>> {
        if !self.constant_truth(node).ok_or_else(|| node.expected("true or false"))? {
            return Ok(None);
        }
        let (name, span) = (format!("{}_heatmap", self.model.kinds[kind].name), node.span);
        self.require_unused(&name, span);
        let field = self.add_field(Field::new(name, span, Physics::Layer { update: None }));
        self.model.kinds[kind].heatmap = Some(field);
        let seconds = Expr::leaf(Op::Constant(Number::Float(self.model.clock.dt)), Ty::Float, span);
        Ok(Some(Stmt::Deposit(field, seconds)))
    }

    /// Lowers `scripts` with the locals declared since the last call.
    pub(super) fn flow(&mut self, scripts: Scripts, span: Span) -> Flow {
        let (locals, lasting) = (std::mem::take(&mut self.locals), std::mem::take(&mut self.lasting));
        let flow = lower(Flow { locals, lasting, ..Flow::default() }, scripts);
        if flow.blocks.len() > MOST_BLOCKS {
            let message =
                "these scripts are too long: they have too many contested or lasting calls, and branches around them";
            self.errors.push(Diagnostic::new(span, message));
        } else if flow.rounds.len() > MOST_ROUNDS + 1 {
            let message = format!("these scripts can make more than {MOST_ROUNDS} contested calls in one tick");
            self.errors.push(Diagnostic::new(span, message));
        }
        flow
    }

    fn needs(&mut self, kind: KindId, node: &Node) -> Checked<Vec<Need>> {
        let items = tables(node, &format!("kinds.{}.needs", self.model.kinds[kind].name), MOST_RULES)?;
        let mut needs = Vec::new();
        for (index, item) in items.iter().enumerate() {
            if let (None, Some(next)) = (item.get("when"), items.get(index + 1)) {
                let warning =
                    Diagnostic::new(next.span, "this need never runs, because the one before it has no `when`");
                self.model.warnings.push(warning);
            }
            let need = self.need(kind, item, index);
            needs.extend(self.report(need));
        }
        Ok(needs)
    }

    fn need(&mut self, kind: KindId, node: &Node, index: usize) -> Checked<Need> {
        self.keys(node, keys::NEED);
        let name = self.title(node, "need", index);
        let when = self
            .key(node, "when", |checker, node| checker.expr_key(node, &Scope::agent(kind, Effects::None), Ty::Bool));
        let is_interruptible = self.key(node, "interruptible", |checker, node| {
            checker.constant_truth(node).ok_or_else(|| Some(node.expected("true or false")))
        });
        let Some(written) = node.get("do") else {
            return fail(Diagnostic::new(node.span, "this need has no `do` script"));
        };
        let (locals, waits) = (self.locals.len(), self.waits);
        let note = self.add_note(format!("chooses the need \"{name}\""), true);
        let mut script = vec![Stmt::Note(note)];
        script.extend(self.script(written, Scope::agent(kind, Effects::Lasting))?);
        if self.waits > waits {
            self.lasting.extend(locals..self.locals.len());
        }
        Ok(Need {
            when,
            script,
            title: NeedTitle { name, span: written.span, note, waits: waits + 1..=self.waits },
            is_interruptible: is_interruptible.unwrap_or(true),
        })
    }
}
