//! Contested calls.

use super::calls::{LARGEST_RADIUS, word};
use super::expr::negate;
use super::names::{Scope, Subject};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Claim, Expr, KindId, Move, Op, Physics, Place, Resource, Spawn, Staying, Ty};
use crate::script::ast::{self, Call, Form};

impl Checker {
    pub(super) fn claim(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Claim> {
        let (args, scope) = (&call.arguments[..], &scope.reading());
        match (call.function.text.as_str(), scope.subject) {
            ("forward", _) => Ok(Claim::Forward),
            ("jump", _) => Ok(Claim::Jump),
            ("remove", _) => {
                Ok(Claim::Remove { selector: self.selector(&args[0], scope)?, place: self.place(&args[1], scope)? })
            }
            ("spawn", _) => {
                let name = word(&args[0], "the name of a kind")?;
                self.spawn(self.kind_named(&name.text, name.span)?, call, scope)
            }
            ("split", Subject::Agent(kind)) => self.spawn(kind, call, scope),
            ("consume", _) => {
                let (resource, ty) = self.resource(&args[0])?;
                Ok(Claim::Consume { resource, amount: self.expr_as(&args[1], scope, ty)? })
            }
            _ => self.choose_cell(call, span, &scope.per_candidate()).map(Claim::Move),
        }
    }

    /// `move` and its shorthands.
    fn choose_cell(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Move> {
        let name = call.function.text.as_str();
        let score = match (name, call.arguments.first()) {
            (_, Some(ast::Expr { form: Form::Name(kind), span }))
                if self.kind_named(kind, *span).is_ok() && self.name(kind, *span, scope, None).is_err() =>
            {
                let error = Diagnostic::new(*span, format!("`{kind}` is a kind, and `{name}` follows a field"));
                return fail(error.hint(format!("add a `scent` with `sources = {{ {kind} = 1 }}`, or `goto({kind})`")));
            }
            ("descend", Some(score)) => negate(self.numeric(score, scope)?, score.span),
            (_, Some(score)) => self.numeric(score, scope)?,
            (_, None) => Expr::int(0, Ty::Int, span),
        };
        let staying = match name {
            "move" => Staying::Competes,
            "wander" => Staying::LastResort,
            _ => Staying::WinsTies,
        };
        let mut choice = Move { score, within: 1, condition: None, staying };
        for (option, value) in &call.named {
            match option.text.as_str() {
                "within" => choice.within = self.whole_constant(value, 1..=LARGEST_RADIUS)?,
                _ => choice.condition = Some(self.expr_as(value, scope, Ty::Bool)?),
            }
        }
        Ok(choice)
    }

    fn spawn(&mut self, kind: KindId, call: &Call, scope: &Scope) -> Checked<Claim> {
        if let Some((count, _)) = call.named.iter().find(|(name, _)| name.text == "count")
            && self.settable(kind, &count.text, count.span).is_err()
        {
            let error = Diagnostic::new(count.span, "only a world script can give a `count`");
            return fail(error.hint("an agent has one child a call, so call it again for another"));
        }
        let place = match call.arguments.get(1) {
            Some(place) => self.place(place, scope)?,
            None if self.model.kinds[kind].solid => Place::Beside,
            None => Place::Here,
        };
        self.newborn(kind, place, call, &[], scope).map(Claim::Spawn)
    }

    /// The child of a `spawn` or `split`, whose named arguments are its values, all but the `options`.
    fn newborn(&mut self, kind: KindId, place: Place, call: &Call, options: &[&str], scope: &Scope) -> Checked<Spawn> {
        let mut values = Vec::new();
        for (name, value) in call.named.iter().filter(|(name, _)| !options.contains(&name.text.as_str())) {
            if self.model.kinds[kind].is_tile {
                let message = format!(
                    "`{}` has no variables or behaviour, so there is nothing to set",
                    self.model.kinds[kind].name
                );
                return fail(Diagnostic::new(name.span, message));
            }
            let (slot, ty) = self.settable(kind, &name.text, name.span)?;
            values.push((slot, self.expr_as(value, scope, ty)?));
        }
        let given = values.iter().map(|(slot, _)| *slot).collect();
        let origin = (call.function.text == "spawn").then(|| self.origin(kind, given));
        Ok(Spawn { kind, place, values, origin })
    }

    /// `spawn` or `consume` in a world script.
    pub(super) fn world_claim(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Expr> {
        if call.function.text == "consume" {
            let (resource, ty) = self.resource(&call.arguments[0])?;
            let amount = self.expr_as(&call.arguments[1], scope, ty)?;
            return consume(resource, amount, span, scope);
        }
        if let Some(place) = call.arguments.get(1) {
            let error = Diagnostic::new(place.span, "a world script has no place of its own");
            return fail(error.hint("write `spawn(KIND, count = N, where = COND)`"));
        }
        let name = word(&call.arguments[0], "the name of a kind")?;
        let at_cell = Scope { subject: Subject::Cell, ..scope.clone() };
        let spawn =
            self.newborn(self.kind_named(&name.text, name.span)?, Place::Here, call, &["count", "where"], &at_cell)?;
        let option = |option: &str| call.named.iter().find(|(name, _)| name.text == option).map(|(_, value)| value);
        let count =
            option("count").map_or(Ok(Expr::int(1, Ty::Int, span)), |count| self.expr_as(count, scope, Ty::Int))?;
        let condition = option("where").map(|condition| self.expr_as(condition, &at_cell, Ty::Bool)).transpose()?;
        Ok(Expr::leaf(Op::Claim(Claim::Populate { spawn, count, condition, outside: None }.into()), Ty::Bool, span))
    }

    /// What `consume` takes from, and the type of its amounts.
    fn resource(&self, from: &ast::Expr) -> Checked<(Resource, Ty)> {
        match &from.form {
            Form::Member(owner, name) if owner.text == "world" => {
                let var = self.world_number(name)?;
                Ok((Resource::WorldVar(var), self.model.world_vars[var].ty))
            }
            _ => Ok((Resource::Layer(self.store(from, "consume")?), Ty::Float)),
        }
    }

    /// A world variable that agents can add to and take from.
    pub(super) fn world_number(&self, name: &ast::Name) -> Checked<usize> {
        let var = self.world_var_named(name)?;
        match self.model.world_vars[var].ty {
            Ty::Int | Ty::Float => Ok(var),
            _ => fail(Diagnostic::new(name.span, format!("`world.{}` is not a number", name.text))),
        }
    }

    /// A field that agents can add to and take from.
    pub(super) fn store(&self, written: &ast::Expr, call: &str) -> Checked<usize> {
        let name = word(written, "the name of a field")?;
        let field = self.field_named(&name.text, name.span)?;
        match self.model.fields[field].physics {
            Physics::Layer { .. } | Physics::Diffusion { .. } => Ok(field),
            _ => {
                let error = Diagnostic::new(name.span, format!("`{call}` needs a `layer` or `diffusion` field"));
                fail(error.hint("`scent` and `distance` fields get their values from `sources`"))
            }
        }
    }
}

/// A `consume`, by an agent or by the world.
pub fn consume(resource: Resource, amount: Expr, span: Span, scope: &Scope) -> Checked<Expr> {
    match (resource, scope.subject) {
        (Resource::WorldVar(var), Subject::World) => Ok(Expr::new(Op::Take(var), vec![amount], Ty::Bool, span)),
        (Resource::Layer(_), Subject::World) => fail(Diagnostic::new(span, "a world script has no cell to take from")),
        _ => Ok(Expr::leaf(Op::Claim(Claim::Consume { resource, amount }.into()), Ty::Bool, span)),
    }
}
