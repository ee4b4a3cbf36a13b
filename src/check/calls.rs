//! Calls that give a value: maths, random draws and what an agent senses.

use super::functions::{Group, look_up};
use super::names::{Scope, Subject};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Area, Distribution, Expr, Math, Op, Operator, Physics, Place, Selector, SelectorId, Ty};
use crate::script::ast::{self, Call, Form, Name};

/// Searching a larger square outruns the loop limit of some drivers.
pub const LARGEST_RADIUS: u64 = 100;

const PLACES: [(&str, Place); 6] = [
    ("here", Place::Here),
    ("ahead", Place::Toward(0)),
    ("right", Place::Toward(2)),
    ("behind", Place::Toward(4)),
    ("left", Place::Toward(6)),
    ("beside", Place::Beside),
];

impl Checker {
    pub(super) fn call(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Expr> {
        let (name, args) = (call.function.text.as_str(), &call.arguments[..]);
        match look_up(call, span, scope)? {
            Group::Math(Math::Min | Math::Max) if self.folds_population(args, scope) => {
                self.aggregate(call, span, scope)
            }
            Group::Aggregate => self.aggregate(call, span, scope),
            Group::Math(function) => {
                let args = self.numerics(args, scope)?;
                self.math(function, args, span)
            }
            Group::Shorthand => self.shorthand(name, args, span, scope),
            Group::Random(distribution) => self.random(distribution, args, span, scope),
            Group::Sense => self.sense(name, args, span, scope),
            Group::Face => {
                let selector = self.selector(&args[0], scope)?;
                let radius = self.whole_constant(&args[1], 1..=LARGEST_RADIUS)?;
                Ok(Expr::leaf(Op::Face { selector, radius, site: self.random_site() }, Ty::Bool, span))
            }
            Group::Errand => self.errand(call, span, scope),
            Group::Tally if scope.subject == Subject::Constant => {
                fail(Diagnostic::new(span, "this is worked out once, so it can read only parameters"))
            }
            Group::Tally if name == "arrived" || name == "outside" => {
                let kind = word(&args[0], "the name of a kind")?;
                self.arrival_count(call, self.kind_named(&kind.text, kind.span)?, span)
            }
            Group::Tally => {
                let (offer, _) = self.offer_named(&args[0], &Scope::constant())?;
                Ok(Expr::leaf(if name == "waiting" { Op::Waiting(offer) } else { Op::Using(offer) }, Ty::Int, span))
            }
            Group::Send => self.send(&args[0], &args[1], span, &scope.reading()),
            Group::Claim if scope.subject == Subject::World => self.world_claim(call, span, &scope.reading()),
            Group::Claim => Ok(Expr::leaf(Op::Claim(self.claim(call, span, scope)?.into()), Ty::Bool, span)),
            Group::Action | Group::Lasting => {
                fail(Diagnostic::new(span, format!("`{name}` gives no value, so it needs its own statement")))
            }
        }
    }

    fn numerics(&mut self, args: &[ast::Expr], scope: &Scope) -> Checked<Vec<Expr>> {
        args.iter().map(|arg| self.numeric(arg, scope)).collect()
    }

    fn math(&self, function: Math, mut args: Vec<Expr>, span: Span) -> Checked<Expr> {
        let ty = match (function, &args[0].op) {
            (Math::Min | Math::Max | Math::Abs, _) => {
                args = self.unify(args)?;
                let ty = args[0].ty;
                while args.len() > 2 {
                    let pair = args.split_off(args.len() - 2);
                    args.push(Expr::new(Op::Math(function), pair, ty, span));
                }
                return Ok(Expr::new(Op::Math(function), args, ty, span));
            }
            (Math::Log | Math::Log2 | Math::Log10, Op::Field(field))
                if matches!(self.model.fields[*field].physics, Physics::Scent { .. }) =>
            {
                return Ok(Expr::leaf(Op::LogScent(*field, function), Ty::Float, span));
            }
            (Math::Floor | Math::Ceil | Math::Round | Math::Truncate, _) if args[0].ty == Ty::Int => {
                return Ok(args.remove(0));
            }
            (Math::Floor | Math::Ceil | Math::Round | Math::Truncate | Math::Sign, _) => Ty::Int,
            _ => Ty::Float,
        };
        let args = args.into_iter().map(|arg| self.convert(arg, Ty::Float)).collect::<Checked<_>>()?;
        Ok(Expr::new(Op::Math(function), args, ty, span))
    }

    fn shorthand(&mut self, name: &str, args: &[ast::Expr], span: Span, scope: &Scope) -> Checked<Expr> {
        let mut args = self.numerics(args, scope)?;
        let first = args.remove(0);
        match name {
            "float" => self.convert(first, Ty::Float),
            "pow" => self.arithmetic(Operator::Power, first, args.remove(0), span),
            "div" => self.arithmetic(Operator::FloorDivide, first, args.remove(0), span),
            _ => {
                let raised = self.math(Math::Max, vec![first, args.remove(0)], span)?;
                self.math(Math::Min, vec![raised, args.remove(0)], span)
            }
        }
    }

    fn random(&mut self, distribution: Distribution, args: &[ast::Expr], span: Span, scope: &Scope) -> Checked<Expr> {
        if scope.subject == Subject::Constant {
            let error = Diagnostic::new(span, "this is worked out once, so it cannot be random");
            return fail(error.hint("to give each agent its own value, assign it in the kind's `init`"));
        }
        let literal = args.first().and_then(|arg| match arg.form {
            Form::Int(value) => Some(value as f64),
            Form::Float(value) => Some(value),
            _ => None,
        });
        if let (Distribution::Chance, Some(chance)) = (distribution, literal.filter(|chance| *chance > 1.0)) {
            let error = Diagnostic::new(args[0].span, format!("a chance is from 0 to 1, not {chance}"));
            return fail(error.hint(format!("for a percentage, write `{chance} / 100`")));
        }
        let (takes, gives) = match distribution {
            Distribution::Chance => (Ty::Float, Ty::Bool),
            Distribution::Randint => (Ty::Int, Ty::Int),
            _ => (Ty::Float, Ty::Float),
        };
        let args = args.iter().map(|arg| self.expr_as(arg, scope, takes)).collect::<Checked<_>>()?;
        Ok(Expr::new(Op::Random(distribution, self.random_site()), args, gives, span))
    }

    fn sense(&mut self, name: &str, args: &[ast::Expr], span: Span, scope: &Scope) -> Checked<Expr> {
        if !scope.has_place() {
            return fail(Diagnostic::new(span, format!("`{name}` looks around a cell, and there is none here")));
        }
        if name == "blocked" {
            self.require_heading(span, scope)?;
            return Ok(Expr::leaf(Op::Blocked, Ty::Bool, span));
        }
        if name == "sum_around" {
            let value = self.numeric(&args[0], &scope.per_candidate())?;
            let ty = value.ty;
            return Ok(Expr::new(Op::SumAround, vec![value], ty, span));
        }
        let selector = self.selector(&args[0], scope)?;
        let area = match args.get(1) {
            None => Area::Place(Place::Beside),
            Some(place @ ast::Expr { form: Form::Name(word), .. })
                if PLACES.iter().any(|(place, _)| place == word) || self.name(word, span, scope, None).is_err() =>
            {
                Area::Place(self.place(place, scope)?)
            }
            Some(radius) => Area::Square(self.whole_constant(radius, 0..=LARGEST_RADIUS)?),
        };
        Ok(Expr::leaf(Op::CountNear(selector, area), Ty::Int, span))
    }

    fn require_heading(&self, span: Span, scope: &Scope) -> Checked<()> {
        match scope.subject {
            Subject::Agent(kind) if !self.model.kinds[kind].is_tile => Ok(()),
            _ => fail(Diagnostic::new(span, "this needs a heading, and there is none here")),
        }
    }

    pub(super) fn place(&self, written: &ast::Expr, scope: &Scope) -> Checked<Place> {
        let name = word(written, "a place such as `here`, `ahead` or `beside`")?;
        match PLACES.iter().find(|(place, _)| *place == name.text) {
            Some((_, place @ Place::Toward(_))) => self.require_heading(name.span, scope).map(|()| *place),
            Some((_, place)) => Ok(*place),
            None => self.unknown(name.span, "place", &name.text, PLACES.map(|(place, _)| place)),
        }
    }

    pub(super) fn selector(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<SelectorId> {
        let (name, condition) = selection(written)?;
        let kind = self.kind_named(&name.text, name.span)?;
        let scope = Scope { subject: Subject::Agent(kind), ..scope.per_candidate() };
        let condition = condition.map(|condition| self.expr_as(condition, &scope, Ty::Bool)).transpose()?;
        let selector = Selector { kind, condition };
        Ok(intern(&mut self.model.selectors, selector))
    }
}

/// An argument that must be a bare name.
pub fn word(written: &ast::Expr, wanted: &str) -> Checked<Name> {
    match &written.form {
        Form::Name(text) => Ok(Name { text: text.clone(), span: written.span }),
        Form::Text(_) => fail(Diagnostic::new(written.span, format!("expected {wanted}, without quotes"))),
        _ => fail(Diagnostic::new(written.span, format!("expected {wanted}"))),
    }
}

/// The two parts of `KIND` or `KIND where COND`.
pub fn selection(written: &ast::Expr) -> Checked<(Name, Option<&ast::Expr>)> {
    match &written.form {
        Form::Where(name, condition) => Ok((name.clone(), Some(condition))),
        _ => Ok((word(written, "the name of a kind")?, None)),
    }
}
