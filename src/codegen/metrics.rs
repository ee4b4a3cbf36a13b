//! Taking the metrics: one pass over each population, then one invocation that works out the row.

use super::agent::{SUMMING_STRIP, Visit, to_word, wgsl_type};
use super::builder::{Builder, counter, emit};
use super::control::{Counter, METRIC_WORDS, cell_code};
use super::expr::{About, View};
use super::{Compiler, Over, Pass, Step};
use crate::model::{Aggregate, Expr, Fold, KindId, Op, Ty};
use std::collections::BTreeMap;

const TOO_LARGE: &str = "this total is too large for 32-bit integer arithmetic; multiply it by 1.0 to make it a float";

/// A plain head count is kept up to date all along.
fn is_head_count(aggregate: &Aggregate) -> Option<KindId> {
    aggregate.kind.filter(|_| aggregate.fold == Fold::Count && aggregate.condition.is_none())
}

fn value_type(aggregate: &Aggregate) -> Ty {
    aggregate.value.as_ref().map_or(Ty::Int, |value| value.ty)
}

impl Compiler<'_> {
    pub fn sample(&mut self) -> Vec<Step> {
        let model = self.model;
        if model.metrics.is_empty() && model.stop.is_none() {
            return Vec::new();
        }
        // Tiles are found by looking at every cell.
        let mut populations: BTreeMap<Option<KindId>, Vec<usize>> = BTreeMap::new();
        for (index, aggregate) in
            model.aggregates.iter().enumerate().filter(|(_, aggregate)| is_head_count(aggregate).is_none())
        {
            populations.entry(aggregate.kind.filter(|kind| !model.kinds[*kind].is_tile)).or_default().push(index);
        }
        let mut passes: Vec<Pass> =
            populations.into_iter().map(|(kind, aggregates)| self.gather(kind, &aggregates)).collect();
        passes.push(self.report());
        let mut schedule = self.schedule();
        self.add(&mut schedule, passes);
        schedule.steps
    }

    fn gather(&mut self, kind: Option<KindId>, aggregates: &[usize]) -> Pass {
        let Some(kind) = kind else {
            let width = self.model.grid.width;
            let mut b = self.kernel("cells: metrics");
            aggregates.iter().for_each(|index| b.gather(*index));
            return b.over_columns(width, SUMMING_STRIP);
        };
        let mut b = self.agent_kernel(kind, "metrics");
        b.load_living();
        aggregates.iter().for_each(|index| b.gather(*index));
        b.over_agents(Visit { sums: true, ..Visit::ALL }, &[])
    }

    fn report(&mut self) -> Pass {
        let (model, control) = (self.model, self.control.clone());
        let mut b = self.kernel("metrics and stop");
        b.define("var<private> is_null: bool;");
        emit!(b, "take_dice(0u, vec2(0u, 1u));");
        (0..model.aggregates.len()).for_each(|index| b.collect(index));
        emit!(b, "let row = {}u + now.counter * {}u;", control.sample(0), control.sample(1) - control.sample(0));
        for (index, metric) in model.metrics.iter().enumerate() {
            emit!(b, "is_null = false;");
            // A bare total keeps all its 64 bits.
            let wide = match (&metric.value.op, metric.value.ty) {
                (Op::Aggregate(aggregate), Ty::Int) => format!("wide{aggregate}; is_null = empty{aggregate}"),
                (_, ty) => {
                    let word = to_word(&b.expr(&metric.value, &View::world()), ty);
                    format!("vec2({word}, u32(i32({word}) >> 31u))")
                }
            };
            emit!(b, "let metric{index} = {wide};");
            emit!(b, "let null{index} = is_null;");
            for (word, value) in
                [format!("metric{index}.x"), format!("metric{index}.y"), "u32(is_null)".into()].iter().enumerate()
            {
                emit!(b, "set_control(row + {}u, {value});", index * METRIC_WORDS as usize + word);
            }
        }
        if let Some(stop) = &model.stop {
            emit!(b, "is_null = false;");
            emit!(b, "if {} && !is_null && fault == 0u {{ halt(STOP, 0u); }}", b.expr(stop, &View::world()));
        }
        b.over_items(Over::Items(1))
    }
}

impl Builder<'_, '_> {
    fn gather(&mut self, index: usize) {
        let aggregate = &self.model.aggregates[index];
        let at = self.compiler.control.aggregate(index);
        let (belongs, view) = match aggregate.kind {
            None => (self.is_floor("here"), View::cell()),
            Some(kind) if self.me.is_none() => {
                (format!("get_cells(here) == {:#x}u", cell_code(self.model, kind)), View::new(About::Tile(kind)))
            }
            Some(_) => ("true".into(), View::me()),
        };
        self.define(&format!("var<private> members{index}: u32;\nvar<private> extreme{index}: u32;"));
        self.epilogue += &format!("    if members{index} != 0u {{ add_control({at}u, members{index}); }}\n");
        emit!(self, "if {belongs} {{");
        emit!(self, "if {} {{", self.passes(aggregate.condition.as_ref(), &view));
        emit!(self, "members{index}++;");
        if let Some(value) = &aggregate.value {
            let (ty, value) = (value.ty, self.expr(value, &view));
            if let Fold::Min | Fold::Max = aggregate.fold {
                let flip = if aggregate.fold == Fold::Min { "~" } else { "" };
                emit!(
                    self,
                    "extreme{index} = max(extreme{index}, {flip}order_{}({value}));",
                    if ty == Ty::Int { "int" } else { "float" }
                );
                self.epilogue += &format!("    max_control({}u, extreme{index});\n", at + 1);
            } else {
                self.add_to_total(at, &value, ty);
            }
        }
        self.line("}");
        self.line("}");
    }

    /// Takes an aggregate's totals, and defines `rounded`, `wide` and `empty` for it.
    fn collect(&mut self, index: usize) {
        let aggregate = &self.model.aggregates[index];
        let at = self.compiler.control.aggregate(index);
        let members = self.bind(match is_head_count(aggregate) {
            Some(kind) => format!("get_control({})", counter(kind, Counter::Alive)),
            None => format!("swap_control({at}u, 0u)"),
        });
        let (rounded, wide) = match aggregate.fold {
            Fold::Count => (format!("f32({members})"), format!("vec2({members}, 0u)")),
            Fold::Sum | Fold::Mean => {
                self.turns += 24;
                let sum = self.bind(format!("take_sum({at}u)"));
                let divisor =
                    if aggregate.fold == Fold::Mean { format!("f32(max({members}, 1u))") } else { "1.0".into() };
                (format!("float_divide({sum}.rounded, {divisor})"), format!("{sum}.whole"))
            }
            Fold::Min | Fold::Max => {
                let flip = if aggregate.fold == Fold::Min { "~" } else { "" };
                let order = if value_type(aggregate) == Ty::Int { "int" } else { "float" };
                let extreme = self.bind(format!("unorder_{order}({flip}swap_control({}u, 0u))", at + 1));
                (format!("f32({extreme})"), format!("vec2<u32>(vec2(i32({extreme}), i32({extreme}) >> 31u))"))
            }
        };
        emit!(self, "let empty{index} = {} && {members} == 0u;", !matches!(aggregate.fold, Fold::Count | Fold::Sum));
        // A null reads as 1, so that dividing by it is no fault; the result is null anyway.
        emit!(self, "let rounded{index} = select({rounded}, 1.0, empty{index});");
        emit!(self, "let wide{index} = select({wide}, vec2(1u, 0u), empty{index});");
    }

    /// An aggregate's value as `expr`'s type.
    pub fn aggregate(&mut self, index: usize, expr: &Expr) -> String {
        emit!(self, "is_null |= empty{index};");
        match expr.ty {
            Ty::Float => format!("rounded{index}"),
            _ => format!("narrow(wide{index}, {})", self.fault(expr.span, TOO_LARGE)),
        }
    }

    pub fn series_figure(&mut self, series: usize, expr: &Expr, view: &View) -> String {
        self.series();
        if expr.op == Op::SeriesCount(series) {
            return format!("narrow(vec2(series_count({series}u), 0u), {})", self.fault(expr.span, TOO_LARGE));
        }
        emit!(self, "is_null |= series_count({series}u) == 0u;");
        self.turns += 220;
        let figure = expr.args.first().map_or(format!("series_mean({series}u)"), |percent| {
            let value = self.expr(percent, view);
            self.expect(&format!("{value} >= 0.0 && {value} <= 100.0"), percent.span, "a percentile is from 0 to 100");
            format!("percentile({series}u, {value})")
        });
        format!("select({figure}, 1.0, series_count({series}u) == 0u)")
    }

    /// An earlier metric's value as `expr`'s type.
    pub fn metric(&mut self, index: usize, expr: &Expr) -> String {
        let value = &self.model.metrics[index].value;
        if let Op::Aggregate(aggregate) = value.op {
            return self.aggregate(aggregate, expr);
        }
        emit!(self, "is_null |= null{index};");
        format!("{}({})", wgsl_type(expr.ty), super::agent::from_word(&format!("metric{index}.x"), value.ty))
    }
}
