//! Works out the expressions that shape a world, such as a `count`, before there is a GPU to ask.

use super::names::Scope;
use super::values::{ANY_FLOAT, whole};
use super::{Checked, Checker, fail};
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, Math, Number, Op, Operator, Ty};
use crate::script::ast;
use std::ops::RangeInclusive;

impl Checker {
    pub(super) fn constant(&mut self, written: &ast::Expr) -> Checked<f64> {
        let value = self.numeric(written, &Scope::constant())?;
        self.compute(&value)
    }

    pub(super) fn whole_constant(&mut self, written: &ast::Expr, range: RangeInclusive<u64>) -> Checked<u32> {
        Ok(whole(self.constant(written)?, range, written.span)? as u32)
    }

    pub(super) fn evaluate(&self, expr: &Expr) -> Checked<Number> {
        match self.compute(expr)? {
            value if expr.ty == Ty::Float => Ok(Number::Float(value)),
            value if f64::from(value as i32) == value => Ok(Number::Int(value as i32)),
            _ => fail(Diagnostic::new(expr.span, "this does not fit a 32-bit integer")),
        }
    }

    fn compute(&self, expr: &Expr) -> Checked<f64> {
        let arg = |index: usize| self.compute(&expr.args[index]);
        let value = match &expr.op {
            Op::Constant(number) => number.value(),
            Op::Param(param) => self.parameter(*param, expr.span),
            Op::Widen => arg(0)?,
            Op::Negate => -arg(0)?,
            Op::Not => 1.0 - arg(0)?,
            Op::If => arg(if arg(0)? == 0.0 { 2 } else { 1 })?,
            Op::Binary(operator) => binary(*operator, arg(0)?, arg(1)?),
            Op::Math(function) => math(*function, arg(0)?, if expr.args.len() > 1 { arg(1)? } else { 0.0 }),
            _ => return fail(Diagnostic::new(expr.span, "this is worked out once, so it can read only parameters")),
        };
        if !ANY_FLOAT.contains(&value) {
            return fail(Diagnostic::new(expr.span, "this has no finite value").hint("look for a division by zero"));
        }
        Ok(value)
    }
}

fn binary(operator: Operator, a: f64, b: f64) -> f64 {
    match operator {
        Operator::Or => a.max(b),
        Operator::And => a.min(b),
        Operator::Equal => (a == b).into(),
        Operator::NotEqual => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::LessEqual => (a <= b).into(),
        Operator::Greater => (a > b).into(),
        Operator::GreaterEqual => (a >= b).into(),
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::FloorDivide => (a / b).floor(),
        Operator::Remainder => a - b * (a / b).floor(),
        Operator::Power => a.powf(b),
    }
}

fn math(function: Math, a: f64, b: f64) -> f64 {
    match function {
        Math::Abs => a.abs(),
        Math::Sign => f64::from(a > 0.0) - f64::from(a < 0.0),
        Math::Min => a.min(b),
        Math::Max => a.max(b),
        Math::Floor => a.floor(),
        Math::Ceil => a.ceil(),
        Math::Round => a.round(),
        Math::Truncate => a.trunc(),
        Math::Sqrt => a.sqrt(),
        Math::Exp => a.exp(),
        Math::Log => a.ln(),
        Math::Log2 => a.log2(),
        Math::Log10 => a.log10(),
        Math::Sin => a.sin(),
        Math::Cos => a.cos(),
        Math::Tan => a.tan(),
        Math::Asin => a.asin(),
        Math::Acos => a.acos(),
        Math::Atan => a.atan(),
        Math::Atan2 => a.atan2(b),
        Math::Tanh => a.tanh(),
        Math::Hypot => a.hypot(b),
        Math::Radians => a.to_radians(),
        Math::Degrees => a.to_degrees(),
    }
}
