//! Handlers, `send` and `broadcast`.

use super::calls::{selection, word};
use super::names::{Effects, Scope};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Channel, Expr, Handler, KindId, MessageId, Op, Stmt, Ty};
use crate::script::ast;
use crate::world::Node;

impl Checker {
    pub(super) fn declare_handlers(&mut self, kind: KindId, node: &Node) {
        for entry in self.members(node, "on") {
            let message = intern(&mut self.model.messages, entry.key.clone());
            self.handled.push((kind, message, entry.key_span));
        }
    }

    /// The statements that run each of a kind's handlers if its message has come.
    pub(super) fn handlers(&mut self, kind: KindId, node: &Node) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        for (_, message, span) in self.handled.clone().into_iter().filter(|(handler, ..)| *handler == kind) {
            let name = self.model.messages[message].clone();
            let (received, sender) = (self.lasting_local(Ty::Bool), self.local(Ty::Agent(None)));
            let scope = Scope { locals: vec![("sender".into(), sender)], ..Scope::agent(kind, Effects::Contested) };
            let selectors = self.model.selectors.len();
            let mut script =
                vec![Stmt::SetLocal(received, Expr::int(0, Ty::Bool, span)), self.note(format!("receives {name}"))];
            script.extend(
                node.get("on")
                    .and_then(|on| self.key(on, &name, |checker, node| checker.script(node, scope)))
                    .unwrap_or_default(),
            );
            let asks_who = self.reads_local(&script, selectors, sender);
            match asks_who {
                true => self.lasting.push(sender),
                // Otherwise the world would pay for references that nobody keeps.
                false => self.locals[sender] = Ty::Bool,
            }
            self.model.kinds[kind].handlers.push(Handler { message, received, sender: asks_who.then_some(sender) });
            stmts.push(Stmt::If(Expr::leaf(Op::Local(received), Ty::Bool, span), script, Vec::new()));
        }
        stmts
    }

    /// Whether `script`, or one of the selectors from `first_selector` on, reads `local`.
    fn reads_local(&self, script: &[Stmt], first_selector: usize, local: usize) -> bool {
        fn is_read(op: &Op, local: usize) -> bool {
            *op == Op::Local(local)
                || matches!(op, Op::Claim(claim) if claim.exprs().iter().any(|expr| expr.any(&|op| is_read(op, local))))
        }
        let mut conditions = self.model.selectors[first_selector..].iter().flat_map(|selector| &selector.condition);
        script.iter().any(|stmt| stmt.any_op(&|op| is_read(op, local)))
            || conditions.any(|condition| condition.any(&|op| is_read(op, local)))
    }

    /// A message that `kind` handles or, where the kind is not known, that some kind does.
    fn message(&self, written: &ast::Expr, kind: Option<KindId>) -> Checked<MessageId> {
        let name = word(written, "the name of a message")?;
        let handled = || {
            self.handled
                .iter()
                .filter(|(handler, ..)| kind.is_none_or(|kind| kind == *handler))
                .map(|(_, message, _)| *message)
        };
        if let Some(message) = handled().find(|message| self.model.messages[*message] == name.text) {
            return Ok(message);
        }
        let error = Diagnostic::unknown(
            name.span,
            "message",
            &name.text,
            handled().map(|message| self.model.messages[message].as_str()),
        );
        let receiver =
            kind.map_or("the kind that should get it".into(), |kind| format!("`{}`", self.model.kinds[kind].name));
        fail(if error.message.ends_with('?') {
            error
        } else {
            error.hint(format!("give {receiver} a handler, `on.{} = \"...\"`", name.text))
        })
    }

    pub(super) fn send(&mut self, to: &ast::Expr, message: &ast::Expr, span: Span, scope: &Scope) -> Checked<Expr> {
        let reference = self.reference(to, scope)?;
        let (selector, kind) = match &reference {
            None => {
                self.selector(to, scope).map(|selector| (Some(selector), Some(self.model.selectors[selector].kind)))?
            }
            Some(Expr { ty: Ty::Agent(kind), .. }) => (None, *kind),
            Some(other) => return fail(Diagnostic::new(other.span, "expected a kind, or a reference to an agent")),
        };
        let message = self.message(message, kind)?;
        let (name, whom) = (self.model.messages[message].clone(), self.written(to.span));
        let note = self.add_note(format!("sends {name} to {whom}"), false);
        self.add_note(format!("finds no {whom} to send {name} to"), false);
        Ok(Expr::new(
            Op::Send { selector, message, site: self.random_site(), note },
            reference.into_iter().collect(),
            Ty::Bool,
            span,
        ))
    }

    pub(super) fn broadcast(&mut self, to: &ast::Expr, message: &ast::Expr) -> Checked<Stmt> {
        let kind = selection(to)?.0.text;
        // Each receiver tests the condition on itself, so it cannot be about the sender or where the sender is.
        let selector = self.selector(to, &Scope::cell())?;
        let channel = Channel { selector, message: self.message(message, Some(self.model.selectors[selector].kind))? };
        let note = self.note(format!("broadcasts {} to every {kind}", self.model.messages[channel.message]));
        let index = intern(&mut self.model.channels, channel);
        Ok(Stmt::If(Expr::int(1, Ty::Bool, to.span), vec![note, Stmt::Broadcast(index)], Vec::new()))
    }

    /// The text at `span`, on one line.
    pub(super) fn written(&self, span: Span) -> String {
        let text = self.model.sources.text(span.source).get(span.start..span.end).unwrap_or_default();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn find_unsent_messages(&mut self) {
        let model = &self.model;
        let is_heard =
            |message| model.is_sent(message) || model.channels.iter().any(|channel| channel.message == message);
        let unsent = self.handled.iter().filter(|(_, message, _)| !is_heard(*message));
        let warnings: Vec<Diagnostic> = unsent
            .map(|(_, message, span)| {
                Diagnostic::new(*span, format!("nothing sends the message `{}`", model.messages[*message]))
            })
            .collect();
        self.model.warnings.extend(warnings);
    }
}
