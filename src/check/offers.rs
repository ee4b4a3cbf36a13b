//! `[kinds.NAME.offers]`, and the calls that send agents on errands: `goto` and `use`.

use super::calls::selection;
use super::lower::Trip;
use super::names::{Effects, Scope, Subject};
use super::values::{choice, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Approach, Errand, Expr, Field, Goal, KindId, Offer, OfferId, Op, Physics, Source, Spot, Stmt, Ty};
use crate::script::ast::{self, Call, Form};
use crate::world::{Node, keys};

const SPOTS: [(&str, Spot); 4] =
    [("on", Spot::On), ("front", Spot::Front), ("beside", Spot::Beside), ("anywhere", Spot::Anywhere)];

impl Checker {
    pub(super) fn declare_offers(&mut self, kind: KindId, parent: &Node) {
        for entry in self.members(parent, "offers") {
            let node = &entry.node;
            self.keys(node, keys::OFFER);
            let spot = self.key(node, "spot", |_, node| choice(node, "spot", &SPOTS)).unwrap_or(Spot::Beside);
            let lines = [("none", None), ("own", Some(Approach::Own)), ("shared", Some(Approach::Shared))];
            let line = self.key(node, "line", |_, node| choice(node, "sort of line", &lines)).flatten();
            let capacity =
                self.key(node, "capacity", |checker, node| checker.whole(node, 1..=1_000_000)).unwrap_or(1) as u32;
            let line_on = self.key(node, "line_on", |checker, node| match line {
                Some(_) if spot != Spot::Anywhere => checker.kind_named(text(node)?, node.span),
                _ => fail(Diagnostic::new(node.span, "`line_on` needs a `line` that people walk to")),
            });
            let approach = line.unwrap_or(if spot == Spot::Anywhere { Approach::Shared } else { Approach::Nearest });
            let offer = self.new_offer(kind, &entry.key, entry.key_span, spot);
            self.model.offers.push(Offer { capacity, approach, queues: line.is_some(), line_on, ..offer });
            self.offer_nodes.push(node.clone());
            match parent.get("solid") {
                None => self.model.kinds[kind].solid &= spot != Spot::On,
                Some(solid) if spot == Spot::On && self.model.kinds[kind].solid => {
                    self.errors.push(Diagnostic::new(solid.span, "visitors stand on this kind, so it cannot be solid"));
                }
                Some(_) => {}
            }
        }
    }

    fn new_offer(&mut self, kind: KindId, name: &str, span: Span, spot: Spot) -> Offer {
        self.model.kinds[kind].is_host = true;
        self.model.series.push(String::new());
        let waits = self.model.series.len() - 1;
        let (when, line_on, guide) = (None, None, None);
        Offer {
            kind,
            name: name.into(),
            span,
            spot,
            capacity: 1,
            when,
            approach: Approach::Own,
            queues: false,
            line_on,
            guide,
            most_in_a_region: 0,
            waits,
        }
    }

    /// What can be settled only when every script is known.
    pub(super) fn finish_offers(&mut self) {
        for (id, node) in std::mem::take(&mut self.offer_nodes).iter().enumerate() {
            let scope = Scope::agent(self.model.offers[id].kind, Effects::None);
            self.model.offers[id].when =
                self.key(node, "when", |checker, node| checker.expr_key(node, &scope, Ty::Bool));
            if self.model.errands.iter().all(|errand| errand.goal != Goal::Offer(id)) {
                self.model.warnings.push(Diagnostic::new(self.model.offers[id].span, "nobody uses this offer"));
            }
        }
        for id in 0..self.model.offers.len() {
            let Offer { kind, span, spot, approach, line_on, .. } = self.model.offers[id];
            for kind in std::iter::once(kind)
                .chain(line_on)
                .filter(|kind| !self.model.kinds[*kind].is_fixed() || self.model.has_turnover(*kind))
            {
                let error = Diagnostic::new(
                    span,
                    format!("this needs each `{}` to stay in one place from start to end", self.model.kinds[kind].name),
                );
                self.errors
                    .push(error.hint("it cannot move, be spawned, be removed or die; an offer closes with `when`"));
            }
            if !self.errors.is_empty() {
                continue;
            }
            let most = self.model.most_in_a_region(kind);
            self.model.offers[id].most_in_a_region = most;
            if spot != Spot::Anywhere {
                let name = format!("way to {}", self.model.offer_name(id));
                let physics = match approach {
                    Approach::Nearest => Physics::Lure { offer: id },
                    _ => Physics::Routes { offer: id, layers: most.max(1) },
                };
                self.model.offers[id].guide = Some(self.hidden_field(name, span, physics, Vec::new()));
            }
        }
    }

    fn hidden_field(&mut self, name: String, span: Span, physics: Physics, sources: Vec<Source>) -> usize {
        self.add_field(Field { sources, is_hidden: true, ..Field::new(name, span, physics) })
    }

    /// The value of `written`, if it is a reference and not the name of a kind.
    pub(super) fn reference(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Option<Expr>> {
        Ok(match &written.form {
            Form::Where(..) => None,
            Form::Name(name) if name != "sender" && name != "host" => {
                let reference =
                    self.name(name, written.span, scope, None).ok().filter(|value| matches!(value.ty, Ty::Agent(_)));
                if reference.is_some() && self.model.kinds.iter().any(|kind| kind.name == *name) {
                    let warning = Diagnostic::new(
                        written.span,
                        format!("`{name}` is both a variable and a kind, and here it is the variable"),
                    );
                    self.model.warnings.push(warning.hint("rename the variable"));
                }
                reference
            }
            _ => Some(self.expr(written, scope, None)?),
        })
    }

    /// The offer in `KIND.OFFER`, or in `REFERENCE.OFFER` together with the reference.
    pub(super) fn offer_named(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<(OfferId, Option<Expr>)> {
        let Form::Member(owner, name) = &written.form else {
            return fail(Diagnostic::new(written.span, "expected a kind and one of its offers, as in `till.pay`"));
        };
        let reference = self.reference(&ast::Expr { form: Form::Name(owner.text.clone()), span: owner.span }, scope)?;
        let kind = reference.as_ref().map_or_else(|| self.kind_named(&owner.text, owner.span), kind_of)?;
        let offers =
            || self.model.offers.iter().enumerate().filter(|(_, offer)| offer.kind == kind && !offer.is_destination());
        match offers().find(|(_, offer)| offer.name == name.text) {
            Some((id, _)) => Ok((id, reference)),
            None => self.unknown(name.span, "offer", &name.text, offers().map(|(_, offer)| offer.name.as_str())),
        }
    }

    pub(super) fn errand(&mut self, call: &Call, span: Span, scope: &Scope) -> Checked<Expr> {
        let Subject::Agent(visitor) = scope.subject else { return Err(None) };
        let (target, is_use) = (&call.arguments[0], call.function.text == "use");
        let patience =
            call.named.first().map(|(_, patience)| self.expr_as(patience, &scope.reading(), Ty::Float)).transpose()?;
        let (goal, reference) =
            if is_use { self.use_goal(target, scope)? } else { self.goto_goal(target, &scope.reading())? };
        let (errand, what) = (self.model.errands.len(), self.written(target.span));
        self.model.errands.push(Errand { visitor, goal, is_personal: reference.is_some(), span });
        self.waits += 2;
        let wait = self.waits - 1;
        let setting_out = vec![self.note(format!("sets out for {what}")), Stmt::SetOut { errand, reference, patience }];
        let mut trip = Trip { setting_out, wait, service: None, giving_up: self.note(format!("gives up on {what}")) };
        if let (Goal::Offer(offer), true) = (goal, is_use) {
            let (mut service, scope) = (
                vec![self.note(format!("is served at {what}"))],
                Scope { host: Some(offer), locals: Vec::new(), ..scope.clone() },
            );
            service.extend(
                self.key(&self.offer_nodes[offer].clone(), "do", |checker, node| checker.script(node, scope))
                    .unwrap_or_default(),
            );
            trip.service = Some(service);
        }
        self.trips.insert(errand, trip);
        Ok(Expr::leaf(Op::Errand(errand), Ty::Bool, span))
    }

    fn use_goal(&mut self, target: &ast::Expr, scope: &Scope) -> Checked<(Goal, Option<Expr>)> {
        if scope.host.is_some() {
            let error = Diagnostic::new(target.span, "an offer's script cannot use another offer");
            return fail(error.hint("put the second `use` after the first, in the need"));
        }
        let (id, reference) = self.offer_named(target, &scope.reading())?;
        let offer = &mut self.model.offers[id];
        if reference.is_some() && offer.approach == Approach::Shared && offer.queues {
            return fail(Diagnostic::new(
                target.span,
                "the head of a shared line takes any host, so one cannot be chosen",
            ));
        }
        if reference.is_some() {
            offer.approach = Approach::Own;
        }
        Ok((Goal::Offer(id), reference))
    }

    fn goto_goal(&mut self, target: &ast::Expr, scope: &Scope) -> Checked<(Goal, Option<Expr>)> {
        if let Some(reference) = self.reference(target, scope)? {
            let kind = kind_of(&reference)?;
            let known = self.model.offers.iter().position(|offer| offer.kind == kind && offer.is_destination());
            let offer = known.unwrap_or_else(|| {
                let offer = self.new_offer(kind, "", target.span, Spot::Beside);
                self.model.offers.push(offer);
                self.model.offers.len() - 1
            });
            return Ok((Goal::Offer(offer), Some(reference)));
        }
        // All who go there share one field, so the selection cannot be about any one of them.
        let (selector, name) =
            (self.selector(target, &Scope::cell())?, format!("way to {}", selection(target)?.0.text));
        let leads_there = |field: &Field| matches!((&field.physics, &field.sources[..]), (Physics::Distance, [source]) if source.selector == selector);
        let known = self.model.fields.iter().position(leads_there);
        let field = known.unwrap_or_else(|| {
            self.hidden_field(name, target.span, Physics::Distance, vec![Source { selector, strength: None }])
        });
        Ok((Goal::Field(field), None))
    }

    /// `host.NAME = value`, or with an operator.
    pub(super) fn set_host(
        &mut self,
        current: Expr,
        operator: Option<ast::Operator>,
        value: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Stmt> {
        let (Op::Host(kind, var), span) = (&current.op, current.span) else { return Err(None) };
        let (kind, var) = (*kind, *var);
        let seats: u32 = self
            .model
            .offers
            .iter()
            .filter(|offer| offer.kind == kind && !offer.is_destination())
            .map(|offer| offer.capacity)
            .sum();
        match (operator, current.ty) {
            _ if seats == 1 => Ok(Stmt::SetHost(kind, var, self.new_value(current, operator, value, scope)?)),
            (Some(ast::Operator::Add), Ty::Int) => Ok(Stmt::AddToHost(kind, var, self.expr_as(value, scope, Ty::Int)?)),
            (Some(ast::Operator::Subtract), Ty::Int) => {
                Ok(Stmt::AddToHost(kind, var, super::expr::negate(self.expr_as(value, scope, Ty::Int)?, span)))
            }
            _ => {
                let error = Diagnostic::new(
                    span,
                    "this host can have several visitors at once, so they can only add whole numbers to it",
                );
                fail(error.hint("use `+=` or `-=` on an integer, or `send(host, MESSAGE)`"))
            }
        }
    }
}

fn kind_of(reference: &Expr) -> Checked<KindId> {
    match reference.ty {
        Ty::Agent(Some(kind)) => Ok(kind),
        Ty::Agent(None) => fail(
            Diagnostic::new(reference.span, "this could be of any kind")
                .hint("keep it in a variable of one kind first"),
        ),
        _ => fail(Diagnostic::new(reference.span, "expected a kind, or a reference to an agent")),
    }
}
