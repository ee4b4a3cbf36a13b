//! Types for expressions: literals, operators and the conversions between numbers.

use super::names::Scope;
use super::values::{ANY_FLOAT, color_expr, in_range};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Expr, Number, Op, Operator, Ty};
use crate::script::ast::{self, Form};

impl Checker {
    /// `wanted` only helps to read enum names and colours; the result may have another type.
    pub(super) fn expr(&mut self, written: &ast::Expr, scope: &Scope, wanted: Option<Ty>) -> Checked<Expr> {
        let span = written.span;
        match &written.form {
            Form::Bool(value) => Ok(Expr::int((*value).into(), Ty::Bool, span)),
            Form::Int(value) => integer(*value, span),
            Form::Float(value) => {
                Ok(Expr::leaf(Op::Constant(Number::Float(in_range(*value, ANY_FLOAT, span)?)), Ty::Float, span))
            }
            Form::Text(name) => match wanted {
                Some(Ty::Color) => color_expr(name, span),
                Some(Ty::Enum(_)) => self.name(name, span, scope, wanted),
                _ => fail(Diagnostic::new(span, "quoted text has no value here")),
            },
            Form::Name(name) => self.name(name, span, scope, wanted),
            Form::Member(owner, member) => self.member(owner, member, scope),
            Form::Negate(operand) => match operand.form {
                Form::Int(value) => integer(-value, span),
                _ => self.numeric(operand, scope).map(|operand| negate(operand, span)),
            },
            Form::Not(operand) => Ok(Expr::new(Op::Not, vec![self.expr_as(operand, scope, Ty::Bool)?], Ty::Bool, span)),
            Form::Binary(operator, left, right) => self.binary(*operator, left, right, scope, span),
            Form::If(condition, then, otherwise) => {
                let condition = self.expr_as(condition, scope, Ty::Bool)?;
                let [then, otherwise] = self.alike(then, otherwise, scope, wanted)?;
                let ty = then.ty;
                Ok(Expr::new(Op::If, vec![condition, then, otherwise], ty, span))
            }
            Form::Call(call) => self.call(call, span, scope),
            Form::Where(kind, _) => {
                let error = Diagnostic::new(span, "a selection of agents is not a value");
                fail(error.hint(format!("count it, as in `count_near({} where ...)`", kind.text)))
            }
        }
    }

    pub(super) fn expr_as(&mut self, written: &ast::Expr, scope: &Scope, ty: Ty) -> Checked<Expr> {
        let value = self.expr(written, scope, Some(ty))?;
        self.convert(value, ty)
    }

    /// An integer or a float. A bool counts as 0 or 1.
    pub(super) fn numeric(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Expr> {
        let value = self.expr(written, scope, None)?;
        let ty = if value.ty == Ty::Float { Ty::Float } else { Ty::Int };
        self.convert(value, ty)
    }

    pub(super) fn convert(&self, value: Expr, ty: Ty) -> Checked<Expr> {
        let span = value.span;
        let mismatch =
            || Diagnostic::new(span, format!("expected {}, found {}", self.describe(ty), self.describe(value.ty)));
        match (value.ty, ty) {
            (from, to) if from == to => Ok(value),
            (Ty::Bool, Ty::Int | Ty::Float) | (Ty::Int, Ty::Float) => Ok(Expr::new(Op::Widen, vec![value], ty, span)),
            // Narrowing `sender` to one kind is tested when it runs.
            (Ty::Agent(from), Ty::Agent(to)) if from.is_none() || to.is_none() => {
                Ok(Expr::new(Op::Widen, vec![value], ty, span))
            }
            (Ty::Float, Ty::Int) => fail(mismatch().hint(
                "round it with `round`, `floor` or `div`; or, for a variable, start it as a float such as `0.0`",
            )),
            (Ty::Int | Ty::Float, Ty::Bool) => fail(mismatch().hint("compare it, as in `... > 0`")),
            _ => fail(mismatch()),
        }
    }

    fn describe(&self, ty: Ty) -> String {
        match ty {
            Ty::Bool => "true or false".into(),
            Ty::Int => "an integer".into(),
            Ty::Float => "a float".into(),
            Ty::Enum(index) => format!("one of `{}`", self.model.enums[index].join("`, `")),
            Ty::Agent(Some(kind)) => format!("a reference to a `{}`", self.model.kinds[kind].name),
            Ty::Agent(None) => "a reference to an agent".into(),
            Ty::Color => "a colour".into(),
        }
    }

    /// Widens `values` to the one type that holds them all.
    pub(super) fn unify(&self, values: Vec<Expr>) -> Checked<Vec<Expr>> {
        let numbers = [Ty::Float, Ty::Int].into_iter().find(|ty| values.iter().any(|value| value.ty == *ty));
        let ty = match values[0].ty {
            Ty::Agent(_) if values.iter().any(|value| value.ty == Ty::Agent(None)) => Ty::Agent(None),
            first @ (Ty::Enum(_) | Ty::Agent(_) | Ty::Color) => first,
            first => numbers.unwrap_or(first),
        };
        values.into_iter().map(|value| self.convert(value, ty)).collect()
    }

    /// Two values of one type. Either may be an enum name that the other explains.
    fn alike(
        &mut self,
        first: &ast::Expr,
        second: &ast::Expr,
        scope: &Scope,
        wanted: Option<Ty>,
    ) -> Checked<[Expr; 2]> {
        let mut left = self.expr(first, scope, wanted)?;
        let right = self.expr(second, scope, Some(left.ty))?;
        if matches!((&first.form, right.ty), (Form::Name(_), Ty::Enum(_))) {
            left = self.expr(first, scope, Some(right.ty))?;
        }
        self.unify(vec![left, right])?.try_into().map_err(|_| None)
    }

    fn binary(
        &mut self,
        operator: Operator,
        left: &ast::Expr,
        right: &ast::Expr,
        scope: &Scope,
        span: Span,
    ) -> Checked<Expr> {
        let args = match operator {
            Operator::And | Operator::Or => {
                vec![self.expr_as(left, scope, Ty::Bool)?, self.expr_as(right, scope, Ty::Bool)?]
            }
            Operator::Equal | Operator::NotEqual => self.alike(left, right, scope, None)?.into(),
            _ => {
                let (left, right) = (self.numeric(left, scope), self.numeric(right, scope));
                let (left, right) = (self.report(left), self.report(right));
                return self.arithmetic(operator, left.ok_or(None)?, right.ok_or(None)?, span);
            }
        };
        Ok(Expr::new(Op::Binary(operator), args, Ty::Bool, span))
    }

    /// An operator on two [`Self::numeric`] operands.
    pub(super) fn arithmetic(&self, operator: Operator, left: Expr, right: Expr, span: Span) -> Checked<Expr> {
        let is_float = match operator {
            Operator::Divide => true,
            // `n ^ 2` stays whole, but `n ^ k` may not be.
            Operator::Power => left.ty == Ty::Float || !matches!(right.op, Op::Constant(Number::Int(0..))),
            _ => left.ty == Ty::Float || right.ty == Ty::Float,
        };
        let operands = if is_float { Ty::Float } else { Ty::Int };
        let ty = match operator {
            _ if operator.compares() => Ty::Bool,
            Operator::FloorDivide => Ty::Int,
            _ => operands,
        };
        Ok(Expr::new(
            Op::Binary(operator),
            vec![self.convert(left, operands)?, self.convert(right, operands)?],
            ty,
            span,
        ))
    }
}

pub fn negate(operand: Expr, span: Span) -> Expr {
    let ty = operand.ty;
    Expr::new(Op::Negate, vec![operand], ty, span)
}

fn integer(value: i64, span: Span) -> Checked<Expr> {
    let error =
        Diagnostic::new(span, "this does not fit a 32-bit integer").hint(format!("write `{value}.0` for a float"));
    Ok(Expr::int(i32::try_from(value).map_err(|_| error)?, Ty::Int, span))
}
