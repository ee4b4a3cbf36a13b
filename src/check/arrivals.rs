//! `[[arrivals]]`, which become world scripts that spawn whoever is waiting outside.

use super::lower::Scripts;
use super::names::Scope;
use super::values::{MOST_MEMBERS, in_range, tables, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{
    Area, Arrivals, Claim, ClockPart, Expr, Gate, KindId, Micros, Number, Op, Operator, Place, Spawn, Stmt, Ty, Var,
    WorldScript,
};
use crate::script::ast::{self, Form};
use crate::script::{parse_expression, unit_seconds};
use crate::world::{Node, Text, keys, rates};

impl Checker {
    /// Gives each entry its kind and counters, which scripts can read. Returns their tables.
    pub(super) fn declare_arrivals<'a>(&mut self, root: &'a Node) -> Vec<&'a Node> {
        let mut nodes = Vec::new();
        for node in root
            .get("arrivals")
            .and_then(|node| self.report(tables(node, "arrivals", MOST_MEMBERS)))
            .unwrap_or_default()
        {
            self.keys(node, keys::ARRIVALS);
            if node.get("kind").is_none() {
                self.errors.push(Diagnostic::new(node.span, "these arrivals need a `kind`"));
            }
            let Some(kind) = self.key(node, "kind", |checker, node| checker.kind_named(text(node)?, node.span)) else {
                continue;
            };
            let name = format!("arrivals of {}", self.model.kinds[kind].name);
            let [arrived, outside] = ["so far", "outside"].map(|what| {
                let var = Var {
                    name: format!("{name} {what}"),
                    ty: Ty::Int,
                    first: Number::Int(0),
                    is_hidden: true,
                    span: node.span,
                };
                self.model.world_vars.push(var);
                self.model.world_vars.len() - 1
            });
            let script = WorldScript { name, flow: Default::default(), gate: Gate::ALWAYS };
            self.model.arrivals.push(Arrivals {
                kind,
                rates: Vec::new(),
                arrived,
                outside,
                script,
                always_fits: false,
            });
            nodes.push(node);
        }
        nodes
    }

    pub(super) fn arrivals(&mut self, index: usize, node: &Node) {
        let (Arrivals { kind, arrived, outside, .. }, span) = (self.model.arrivals[index].clone(), node.span);
        let rates = self.rates(node);
        let rates = self.report(rates).unwrap_or_default();
        let condition = self.key(node, "from", Self::entrance);
        let always_fits = condition.is_none() && !self.model.kinds[kind].can_be_solid() && self.model.floor_cells() > 0;
        let is_open = self.key(node, "when", |checker, node| {
            checker.expr_key(node, &Scope::world(super::names::Effects::None), Ty::Bool)
        });

        let int = |op| Expr::leaf(op, Ty::Int, span);
        let change = |var, operator, amount| {
            Stmt::SetWorld(
                var,
                Expr::new(Op::Binary(operator), vec![int(Op::WorldVar(var)), int(amount)], Ty::Int, span),
            )
        };
        let come = [arrived, outside].map(|var| change(var, Operator::Add, Op::Clock(ClockPart::Newcomers)));
        let spawn = Spawn { kind, place: Place::Here, values: Vec::new(), origin: Some(0) };
        let enter = Claim::Populate { spawn, count: int(Op::WorldVar(outside)), condition, outside: Some(outside) };
        let opening = vec![
            Stmt::If(is_open.unwrap_or(Expr::int(1, Ty::Bool, span)), come.into(), Vec::new()),
            Stmt::Discard(Expr::leaf(Op::Claim(enter.into()), Ty::Bool, span)),
        ];
        let flow = self.flow(Scripts { opening, ..Scripts::default() }, span);
        let arrivals = &mut self.model.arrivals[index];
        (arrivals.rates, arrivals.script.flow, arrivals.always_fits) = (rates, flow, always_fits);
    }

    /// The cells in which agents of a kind stand or, if they are solid, those beside them.
    fn entrance(&mut self, node: &Node) -> Checked<Expr> {
        let written = parse_expression(&Text::string(text(node)?, node.span, &self.model.sources))?;
        let selector = self.selector(&written, &Scope::cell())?;
        let place =
            if self.model.kinds[self.model.selectors[selector].kind].solid { Place::Beside } else { Place::Here };
        let count = Expr::leaf(Op::CountNear(selector, Area::Place(place)), Ty::Int, node.span);
        Ok(Expr::test(Operator::Greater, count, Expr::int(0, Ty::Int, node.span)))
    }

    fn rates(&mut self, node: &Node) -> Checked<Vec<(Micros, f64)>> {
        let (rates, span) = match (node.get("rate"), node.get("rate_file")) {
            (Some(rate), None) => (vec![(0, self.rate(rate)?)], rate.span),
            (None, Some(file)) => {
                let (content, source) = self.text_file(file)?;
                (rates::parse(&Text::file(&content, source), unit_seconds)?, file.span)
            }
            _ => return fail(Diagnostic::new(node.span, "these arrivals need either a `rate` or a `rate_file`")),
        };
        if rates.iter().any(|(_, rate)| rate * self.model.clock.dt > 1e9) {
            return fail(Diagnostic::new(span, "this is more than a billion arrivals a tick"));
        }
        Ok(rates)
    }

    /// Arrivals a second, from `"120/h"` or `"cafes * 120/h"`.
    fn rate(&mut self, node: &Node) -> Checked<f64> {
        let written = self.parse(node)?;
        if let Form::Binary(Operator::Divide, count, unit) = &written.form
            && let Form::Name(unit) = &unit.form
            && let Some(seconds) = unit_seconds(unit)
        {
            return Ok(in_range(self.constant(count)?, 0.0..=f32::MAX.into(), count.span)? / seconds);
        }
        match &written.form {
            // `n / 10min` is a rate a second already.
            Form::Binary(Operator::Divide, ..) => in_range(self.constant(&written)?, 0.0..=f32::MAX.into(), node.span),
            _ => fail(Diagnostic::new(node.span, "a rate needs a unit of time, as in `120/h`")),
        }
    }

    /// `arrived(KIND)` or `outside(KIND)`.
    pub(super) fn arrival_count(&self, call: &ast::Call, kind: KindId, span: Span) -> Checked<Expr> {
        let var =
            |arrivals: &Arrivals| if call.function.text == "arrived" { arrivals.arrived } else { arrivals.outside };
        let counts = self
            .model
            .arrivals
            .iter()
            .filter(|arrivals| arrivals.kind == kind)
            .map(|arrivals| Expr::leaf(Op::WorldVar(var(arrivals)), Ty::Int, span));
        let total = counts.reduce(|a, b| Expr::new(Op::Binary(Operator::Add), vec![a, b], Ty::Int, span));
        total.ok_or_else(|| {
            Some(Diagnostic::new(span, format!("there are no `[[arrivals]]` of `{}`", self.model.kinds[kind].name)))
        })
    }
}
