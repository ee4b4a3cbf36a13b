//! `[metrics]` and `stop`.

use super::calls::selection;
use super::names::{Effects, Scope, Subject};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Aggregate, Expr, Fold, Metric, Op, Ty};
use crate::script::ast::{self, Call};
use crate::world::Node;

impl Checker {
    pub(super) fn metrics(&mut self, root: &Node, world: &Node) {
        let scope = Scope::new(Subject::Metrics);
        for entry in self.members(root, "metrics") {
            let result = self.parse(&entry.node).and_then(|written| self.expr(&written, &scope, None));
            let result = result
                .and_then(|value| if let Ty::Agent(_) = value.ty { self.convert(value, Ty::Int) } else { Ok(value) });
            match self.report(result) {
                Some(value) => self.model.metrics.push(Metric { name: entry.key.clone(), value }),
                None => self.broken.extend([entry.key.clone()]),
            }
        }
        self.model.stop = self.key(world, "stop", |checker, node| checker.expr_key(node, &scope, Ty::Bool));
    }

    /// Whether a `min` or `max` is over a population rather than between two numbers.
    pub(super) fn folds_population(&mut self, args: &[ast::Expr], scope: &Scope) -> bool {
        if scope.subject != Subject::Metrics || args.len() != 2 || selection(&args[0]).is_err() {
            return false;
        }
        // A metric may share a kind's name, as in `sheep = "count(sheep)"`, so only trying both arguments tells.
        let errors = self.errors.len();
        let [first, second] = [0, 1].map(|arg| self.expr(&args[arg], scope, None).is_ok());
        self.errors.truncate(errors);
        let is_kind =
            matches!(&args[0].form, ast::Form::Name(name) if self.model.kinds.iter().any(|kind| kind.name == *name));
        !first || is_kind && !second
    }

    fn series_figure(
        &mut self,
        call: &Call,
        name: &ast::Name,
        is_population: bool,
        span: Span,
        scope: &Scope,
    ) -> Checked<Expr> {
        let Some(series) = self.model.series.iter().position(|known| *known == name.text) else {
            if is_population {
                let error = Diagnostic::new(name.span, format!("`{}` is not a series that `record` fills", name.text));
                return fail(error.hint("for agents or cells, write `mean(KIND, value)`"));
            }
            if self.field_named(&name.text, name.span).is_ok() {
                let error = Diagnostic::new(name.span, format!("`{}` is a field, not a kind or a series", name.text));
                return fail(error.hint(format!("write `mean(cells, {})`", name.text)));
            }
            let kinds = self.model.kinds.iter().map(|kind| kind.name.as_str()).chain(["cells"]);
            return self.unknown(
                name.span,
                "kind or series",
                &name.text,
                kinds.chain(self.model.series.iter().map(String::as_str).filter(|name| !name.is_empty())),
            );
        };
        Ok(match call.function.text.as_str() {
            "count" => Expr::leaf(Op::SeriesCount(series), Ty::Int, span),
            "mean" => Expr::leaf(Op::SeriesMean(series), Ty::Float, span),
            _ => Expr::new(
                Op::Percentile(series),
                vec![self.expr_as(&call.arguments[1], scope, Ty::Float)?],
                Ty::Float,
                span,
            ),
        })
    }

    pub(super) fn aggregate(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Expr> {
        let name = call.function.text.as_str();
        if let ("count", ast::Form::Name(kind), Subject::World | Subject::Cell | Subject::Agent(_)) =
            (name, &call.arguments[0].form, scope.subject)
        {
            return Ok(Expr::leaf(Op::HeadCount(self.kind_named(kind, call.arguments[0].span)?), Ty::Int, span));
        }
        if scope.subject != Subject::Metrics {
            let error = Diagnostic::new(span, format!("`{name}` covers the whole world, so only a metric can use it"));
            return fail(error.hint(
                "scripts have a plain `count(KIND)`; `count_near` looks nearby, and a world variable can keep a total",
            ));
        }
        let (population, condition) = selection(&call.arguments[0])?;
        let is_population =
            population.text == "cells" || self.model.kinds.iter().any(|kind| kind.name == population.text);
        if condition.is_none()
            && (name == "percentile" || call.arguments.len() == 1 && !(name == "count" && is_population))
        {
            return self.series_figure(call, &population, is_population, span, scope);
        }
        if name == "percentile" || name == "mean" && call.arguments.len() == 1 {
            return fail(Diagnostic::new(span, "a series cannot have a `where`"));
        }
        let kind = match self.model.kinds.iter().position(|kind| kind.name == population.text) {
            None if population.text != "cells" => {
                let known = self.model.kinds.iter().map(|kind| kind.name.as_str()).chain(["cells"]);
                return self.unknown(population.span, "kind", &population.text, known);
            }
            kind => kind,
        };
        let scope = kind.map_or(Scope::cell(), |kind| Scope::agent(kind, Effects::None));
        let condition = condition.map(|condition| self.expr_as(condition, &scope, Ty::Bool)).transpose()?;
        let value = call.arguments.get(1).map(|value| self.numeric(value, &scope)).transpose()?;
        let value_ty = value.as_ref().map_or(Ty::Int, |value| value.ty);
        let (fold, ty) = match name {
            "count" => (Fold::Count, Ty::Int),
            "sum" => (Fold::Sum, value_ty),
            "mean" => (Fold::Mean, Ty::Float),
            "min" => (Fold::Min, value_ty),
            _ => (Fold::Max, value_ty),
        };
        let aggregate = Aggregate { fold, kind, condition, value };
        let index = intern(&mut self.model.aggregates, aggregate);
        Ok(Expr::leaf(Op::Aggregate(index), ty, span))
    }
}
