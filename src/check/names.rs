//! What a name means, which depends on where the expression stands.

use super::functions::usage_of;
use super::values::color_expr;
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::model::{ClockPart, Expr, FieldId, KindId, Number, OfferId, OffsetPart, Op, Slot, Ty};
use crate::script::KEYWORDS;
use crate::script::ast::Name;

/// Where an expression stands, and so what it can read and do.
#[derive(Clone)]
pub struct Scope {
    pub subject: Subject,
    /// The kind whose state `my.` reads.
    pub asker: Option<KindId>,
    /// There is a candidate cell, so `dx`, `dy` and `dist` have a value.
    pub has_offset: bool,
    pub effects: Effects,
    /// The offer whose script this is.
    pub host: Option<OfferId>,
    /// The `let` variables in sight, innermost last.
    pub locals: Vec<(String, usize)>,
}

/// What `x`, `y` and variables' names refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// Nothing: only parameters can be read.
    Constant,
    /// The whole world, in a metric or `stop`.
    Metrics,
    /// The world itself, in a schedule entry or one of its rules.
    World,
    Cell,
    Agent(KindId),
}

/// The calls that are allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    None,
    Instant,
    Contested,
    Lasting,
}

impl Scope {
    pub fn new(subject: Subject) -> Self {
        Self { subject, asker: None, has_offset: false, effects: Effects::None, host: None, locals: Vec::new() }
    }

    pub fn constant() -> Self {
        Self::new(Subject::Constant)
    }

    pub fn world(effects: Effects) -> Self {
        Self { effects, ..Self::new(Subject::World) }
    }

    pub fn cell() -> Self {
        Self::new(Subject::Cell)
    }

    pub fn agent(kind: KindId, effects: Effects) -> Self {
        Self { asker: Some(kind), effects, ..Self::new(Subject::Agent(kind)) }
    }

    /// For the arguments of a call, which may only read.
    pub fn reading(&self) -> Self {
        Self { effects: Effects::None, ..self.clone() }
    }

    pub fn per_candidate(&self) -> Self {
        Self { has_offset: true, ..self.reading() }
    }

    pub fn has_place(&self) -> bool {
        matches!(self.subject, Subject::Cell | Subject::Agent(_))
    }
}

const CLOCK: [(&str, ClockPart, Ty); 5] = [
    ("tick", ClockPart::Tick, Ty::Int),
    ("time", ClockPart::Time, Ty::Float),
    ("hour", ClockPart::Hour, Ty::Int),
    ("minute", ClockPart::Minute, Ty::Int),
    ("weekday", ClockPart::Weekday, Ty::Int),
];
const OFFSETS: [(&str, OffsetPart, Ty); 4] = [
    ("dx", OffsetPart::Dx, Ty::Int),
    ("dy", OffsetPart::Dy, Ty::Int),
    ("dist", OffsetPart::Dist, Ty::Float),
    ("angle", OffsetPart::Angle, Ty::Float),
];
const SLOTS: [(&str, Slot, Ty); 4] = [
    ("x", Slot::X, Ty::Int),
    ("y", Slot::Y, Ty::Int),
    ("id", Slot::Id, Ty::Int),
    ("heading", Slot::Heading, Ty::Float),
];
/// Built-in names that a user's own name may hide.
const CONSTANTS: [&str; 4] = ["dt", "pi", "width", "height"];

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

fn built_in_names() -> impl Iterator<Item = &'static str> {
    let clock = CLOCK.iter().map(|(name, ..)| *name);
    clock.chain(OFFSETS.iter().map(|(name, ..)| *name)).chain(SLOTS.iter().map(|(name, ..)| *name))
}

pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name)
        || ["world", "my", "self", "nobody", "sender"].contains(&name)
        || SLOTS.iter().any(|(slot, ..)| *slot == name)
        || name == "tick"
}

impl Checker {
    pub(super) fn unknown<'a, T>(
        &self,
        span: Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Checked<T> {
        Err((!self.broken.contains(name)).then(|| Diagnostic::unknown(span, what, name, known)))
    }

    fn find<'a>(
        &self,
        span: Span,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Checked<usize> {
        known.clone().position(|other| other == name).map_or_else(|| self.unknown(span, what, name, known), Ok)
    }

    pub(super) fn kind_named(&self, name: &str, span: Span) -> Checked<KindId> {
        self.find(span, "kind", name, self.model.kinds.iter().map(|kind| kind.name.as_str()))
    }

    pub(super) fn field_named(&self, name: &str, span: Span) -> Checked<FieldId> {
        self.find(span, "field", name, self.model.fields.iter().map(|field| field.name.as_str()))
    }

    pub(super) fn world_var_named(&self, name: &Name) -> Checked<usize> {
        self.find(
            name.span,
            "world variable",
            &name.text,
            self.model.world_vars.iter().filter(|var| !var.is_hidden).map(|var| var.name.as_str()),
        )
    }

    /// A variable of `kind`, or its heading.
    pub(super) fn settable(&self, kind: KindId, name: &str, span: Span) -> Checked<(Slot, Ty)> {
        if name == "heading" {
            return Ok((Slot::Heading, Ty::Float));
        }
        let vars = &self.model.kinds[kind].vars;
        let var = self.find(span, "variable", name, vars.iter().map(|var| var.name.as_str()))?;
        Ok((Slot::Var(var), vars[var].ty))
    }

    fn slot(&self, subject: Subject, name: &str) -> Option<(Slot, Ty)> {
        let built_in = SLOTS.iter().find(|(slot, ..)| *slot == name).map(|(_, slot, ty)| (*slot, *ty));
        match subject {
            Subject::Agent(kind) if !self.model.kinds[kind].is_tile => {
                let vars = &self.model.kinds[kind].vars;
                built_in
                    .or_else(|| vars.iter().position(|var| var.name == name).map(|var| (Slot::Var(var), vars[var].ty)))
            }
            Subject::Agent(_) | Subject::Cell => built_in.filter(|(slot, _)| matches!(slot, Slot::X | Slot::Y)),
            Subject::Constant | Subject::Metrics | Subject::World => None,
        }
    }

    /// `wanted` is the type that the context expects, which tells whose member an enum name is.
    pub(super) fn name(&self, name: &str, span: Span, scope: &Scope, wanted: Option<Ty>) -> Checked<Expr> {
        let member_of = |index: usize| {
            let member = self.model.enums[index].iter().position(|member| member == name)?;
            Some((Op::Constant(Number::Int(member as i32)), Ty::Enum(index)))
        };
        let found = match wanted {
            Some(Ty::Enum(index)) => member_of(index).or_else(|| self.value_named(name, scope)),
            Some(Ty::Color) => return color_expr(name, span),
            _ => self.value_named(name, scope),
        };
        match found.or_else(|| (0..self.model.enums.len()).find_map(member_of)) {
            Some((op, ty)) => Ok(Expr::leaf(op, ty, span)),
            None if self.broken.contains(name) => Err(None),
            None => fail(self.explain_unknown(name, span, scope, wanted)),
        }
    }

    fn value_named(&self, name: &str, scope: &Scope) -> Option<(Op, Ty)> {
        let model = &self.model;
        let is_live = scope.subject != Subject::Constant;
        if let Some((_, local)) = scope.locals.iter().rfind(|(local, _)| local == name) {
            Some((Op::Local(*local), self.locals[*local]))
        } else if let (Some(offer), "host") = (scope.host, name) {
            Some((Op::TheHost, Ty::Agent(Some(model.offers[offer].kind))))
        } else if let (Some(_), "waited") = (scope.host, name) {
            Some((Op::Waited, Ty::Float))
        } else if let Some((slot, ty)) = self.slot(scope.subject, name) {
            Some((Op::Read(slot), ty))
        } else if scope.subject == Subject::Metrics
            && let Some(metric) = model.metrics.iter().position(|metric| metric.name == name)
        {
            Some((Op::Metric(metric), model.metrics[metric].value.ty))
        } else if let Some(param) = model.params.iter().position(|param| param == name) {
            Some((Op::Param(param), if matches!(model.dials[param], Number::Int(_)) { Ty::Int } else { Ty::Float }))
        } else if let Some(field) = model.fields.iter().position(|field| scope.has_place() && field.name == name) {
            Some((Op::Field(field), Ty::Float))
        } else if let Some((_, part, ty)) = CLOCK.iter().find(|(part, ..)| is_live && *part == name) {
            Some((Op::Clock(*part), *ty))
        } else if let Some((_, part, ty)) = OFFSETS.iter().find(|(part, ..)| scope.has_offset && *part == name) {
            (*part != OffsetPart::Angle || scope.asker.is_some()).then_some((Op::Offset(*part), *ty))
        } else {
            let side = |cells: u32| Some((Op::Constant(Number::Int(cells.min(i32::MAX as u32) as i32)), Ty::Int));
            match name {
                "nobody" if is_live => Some((Op::Constant(Number::Int(0)), Ty::Agent(None))),
                "self" => scope
                    .asker
                    .filter(|kind| !model.kinds[*kind].is_tile)
                    .map(|kind| (Op::Myself, Ty::Agent(Some(kind)))),
                _ if let Some(day) = WEEKDAYS.iter().position(|day| *day == name) => side(day as u32 + 1),
                "pi" => Some((Op::Constant(Number::Float(std::f64::consts::PI)), Ty::Float)),
                "dt" if model.clock.dt > 0.0 => Some((Op::Constant(Number::Float(model.clock.dt)), Ty::Float)),
                "width" if !model.terrain.symbols.is_empty() => side(model.grid.width),
                "height" if !model.terrain.symbols.is_empty() => side(model.grid.height),
                _ => None,
            }
        }
    }

    fn explain_unknown(&self, name: &str, span: Span, scope: &Scope, wanted: Option<Ty>) -> Diagnostic {
        let model = &self.model;
        let misplaced = |hint: &str| Diagnostic::new(span, format!("`{name}` cannot be read here")).hint(hint);
        let is_field = model.fields.iter().any(|field| field.name == name);
        if scope.subject == Subject::Constant {
            let is_var = model.kinds.iter().flat_map(|kind| &kind.vars).any(|var| var.name == name);
            return match is_field || is_var || built_in_names().any(|known| known == name) {
                true => misplaced("this is worked out once, so it can read only parameters"),
                false => Diagnostic::unknown(span, "parameter", name, model.params.iter().map(String::as_str)),
            };
        }
        if model.world_vars.iter().any(|var| var.name == name) {
            return misplaced(&format!("write `world.{name}`"));
        }
        if OFFSETS.iter().any(|(part, ..)| *part == name) {
            return misplaced("it describes a candidate cell, in `move`, `sum_around` or a selector's `where`");
        }
        if name == "host" || name == "waited" {
            return misplaced("only an offer's `do` script has it");
        }
        if name == "sender" {
            return misplaced("only a message's handler has one; keep it in a variable");
        }
        if is_field && scope.subject == Subject::World {
            return misplaced("a world script has no place of its own; a kind's rule can read a field");
        }
        if is_field {
            return misplaced(&format!("a field has a value in every cell; try `mean(cells, {name})`"));
        }
        if SLOTS.iter().any(|(slot, ..)| *slot == name) {
            return misplaced(
                "only an agent has one, and a solid kind with no variables or behaviour has only `x` and `y`",
            );
        }
        if let Some(Ty::Enum(index)) = wanted {
            return Diagnostic::unknown(span, "name", name, model.enums[index].iter().map(String::as_str));
        }
        let mut known: Vec<(&str, &str)> = scope.locals.iter().map(|(local, _)| (local.as_str(), "variable")).collect();
        if let Subject::Agent(kind) = scope.subject {
            known.extend(model.kinds[kind].vars.iter().map(|var| (var.name.as_str(), "variable")));
        }
        known.extend(model.fields.iter().map(|field| (field.name.as_str(), "field")));
        known.extend(model.params.iter().map(|param| (param.as_str(), "parameter")));
        known.extend(model.metrics.iter().map(|metric| (metric.name.as_str(), "metric")));
        known.extend(
            built_in_names()
                .chain(CONSTANTS)
                .chain(WEEKDAYS)
                .chain(["true", "false", "self", "nobody"])
                .map(|name| (name, "name")),
        );
        known.retain(|(other, _)| *other != name);
        let near = closest(name, known.iter().map(|(name, _)| *name));
        let error = match known.iter().find(|(other, _)| Some(*other) == near) {
            Some((near, what)) => Diagnostic::unknown(span, what, name, [*near]),
            None => Diagnostic::unknown(span, "name", name, []),
        };
        match model.kinds.iter().find(|kind| kind.name == name || kind.vars.iter().any(|var| var.name == name)) {
            Some(kind) if kind.name == name => {
                error.hint(format!("`{name}` is a kind; `count_near({name})` is a number"))
            }
            Some(kind) if let Subject::Agent(subject) = scope.subject => {
                error.hint(format!("`{name}` is a variable of `{}`, not of `{}`", kind.name, model.kinds[subject].name))
            }
            Some(kind) => error.hint(format!("`{name}` is a variable of `{}`", kind.name)),
            None if let Some(usage) = usage_of(name) => {
                Diagnostic::new(span, format!("`{name}` is a call, and needs brackets"))
                    .hint(format!("write `{usage}`"))
            }
            None => error,
        }
    }

    /// `world.NAME` or `my.NAME`.
    pub(super) fn member(&self, owner: &Name, member: &Name, scope: &Scope) -> Checked<Expr> {
        let span = owner.span.to(member.span);
        match (owner.text.as_str(), scope.asker) {
            _ if scope.subject == Subject::Constant => {
                fail(Diagnostic::new(span, "this is worked out once, so it can read only parameters"))
            }
            ("world", _) => {
                let var = self.world_var_named(member)?;
                Ok(Expr::leaf(Op::WorldVar(var), self.model.world_vars[var].ty, span))
            }
            ("host", _) if let Some(offer) = scope.host => {
                match self.settable(self.model.offers[offer].kind, &member.text, member.span)? {
                    (Slot::Var(var), ty) => Ok(Expr::leaf(Op::Host(self.model.offers[offer].kind, var), ty, span)),
                    _ => fail(Diagnostic::new(member.span, "only a host's variables can be read")),
                }
            }
            ("host", _) => fail(Diagnostic::new(span, "only an offer's `do` script has a `host`")),
            ("my", Some(kind)) => {
                let slot = self.slot(Subject::Agent(kind), &member.text);
                let (slot, ty) = slot.map_or_else(|| self.settable(kind, &member.text, member.span), Ok)?;
                Ok(Expr::leaf(Op::My(slot), ty, span))
            }
            ("my", None) => fail(Diagnostic::new(span, "`my.` cannot be used here, because no one agent is asking")),
            (other, _) if self.kind_named(other, span).is_ok() => {
                let error = Diagnostic::new(span, "one agent cannot reach into another's variables");
                fail(
                    error.hint(format!(
                        "select by them, as in `{other} where {} > 0`, or `send` a message",
                        member.text
                    )),
                )
            }
            (other, _) => self.unknown(owner.span, "owner", other, ["world", "my"]),
        }
    }
}
