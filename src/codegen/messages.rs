//! Messages and references.
//!
//! A message is left under the receiver's serial number, and a broadcast under the sender's region. Where
//! several meet, `atomicMax` keeps a random sender. At the end of the tick each receiver moves what came
//! into its own record, so between ticks nothing is in flight anywhere else.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::expr::View;
use super::index::Schedule;
use super::store::{Array, Column, Plane};
use super::{Compiler, Over, Pass};
use crate::model::{Expr, Gate, KindId, MessageId, Op, Place, SelectorId, Stmt, Ty};

impl Compiler<'_> {
    pub fn deliver(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let mut passes: Vec<Pass> = model
            .pooled_kinds()
            .filter(|kind| !model.kinds[*kind].handlers.is_empty())
            .map(|kind| self.collect(kind))
            .collect();
        if !model.channels.is_empty() {
            passes.push(self.clear("clear broadcasts", Array::Calls, (0..model.channels.len()).map(Column::Message)));
        }
        // Only a timed rule may send anything, and then most ticks have nothing to deliver.
        let sends = |flow: &crate::model::Flow| {
            flow.any(|stmt| matches!(stmt, Stmt::Broadcast(_))) || flow.any_op(&|op| matches!(op, Op::Send { .. }))
        };
        let senders = model
            .kinds
            .iter()
            .filter(|kind| sends(&kind.flow))
            .map(|kind| if kind.flow.birth.is_some() { Gate::ALWAYS } else { kind.gate });
        let gate = Gate::any_of(
            senders.chain(model.world_scripts().filter(|script| sends(&script.flow)).map(|script| script.gate)),
        );
        self.add(schedule, passes.into_iter().map(|pass| Pass { gate, ..pass }));
    }

    fn collect(&mut self, kind: KindId) -> Pass {
        let model = self.model;
        let mut b = self.agent_kernel(kind, "collect messages");
        b.load_living();
        for handler in &model.kinds[kind].handlers {
            let sent = match model.is_sent(handler.message) {
                true => format!("get_{}(serial())", b.column(Array::Mail, Column::Message(handler.message))),
                false => "0u".into(),
            };
            let letter = b.variable("letter", sent);
            let is_mine = |(_, channel): &(usize, &crate::model::Channel)| {
                channel.message == handler.message && model.selectors[channel.selector].kind == kind
            };
            for (index, channel) in model.channels.iter().enumerate().filter(is_mine) {
                let (calls, region) = (b.column(Array::Calls, Column::Message(index)), b.region());
                let call = b.bind(format!("max(get_{calls}(0u), get_{calls}({region}))"));
                emit!(b, "if {call} != 0u {{");
                let view = View { offset: Some(("vec2(0)".into(), "0u".into())), ..View::me() };
                emit!(
                    b,
                    "if {} {{ {letter} = max({letter}, {call}); }}",
                    b.passes(model.selectors[channel.selector].condition.as_ref(), &view)
                );
                b.line("}");
            }
            emit!(b, "if {letter} != 0u {{");
            emit!(b, "set_{}(slot, 1u);", b.own(Column::Local(handler.received)));
            if let Some(sender) = handler.sender {
                emit!(b, "set_{}(slot, sender_of({letter}));", b.own(Column::Local(sender)));
            }
            if model.is_sent(handler.message) {
                emit!(b, "set_{}(serial(), 0u);", b.column(Array::Mail, Column::Message(handler.message)));
            }
            b.line("}");
        }
        b.over_agents(Visit::ALL, &[])
    }

    pub fn clear(&mut self, name: &str, array: Array, columns: impl Iterator<Item = Column>) -> Pass {
        let mut b = self.kernel(name);
        columns.for_each(|column| emit!(b, "set_{}(item, 0u);", b.column(array, column)));
        b.over_items(Over::Each(array))
    }
}

impl Builder<'_, '_> {
    /// The record of broadcasts for the agent's region. Record 0 is for the whole world.
    fn region(&mut self) -> String {
        match (self.me, &self.model.regions) {
            (Some(_), _) if self.model.edits.walls && self.model.has_local_broadcasts() => {
                format!("get_{}(here) + 1u", self.plane(Plane::Room))
            }
            (Some(_), Some(_)) => format!("{} + 1u", self.region_at("here")),
            _ => "0u".into(),
        }
    }

    pub fn broadcast(&mut self, channel: usize) {
        let letter = if self.me.is_some() { "my_letter()" } else { "UNSIGNED" };
        emit!(self, "max_{}({}, {letter});", self.column(Array::Calls, Column::Message(channel)), self.region());
    }

    /// Gives whether there was anyone to send to.
    pub fn send(
        &mut self,
        send: &Expr,
        selector: Option<SelectorId>,
        message: MessageId,
        site: u32,
        note: usize,
    ) -> String {
        let to = match selector {
            None => self.expr(&send.args[0], &View::me()),
            Some(selector) => {
                let (to, best) = (self.variable("to", "0"), self.variable("best", "0u"));
                let (serials, site) =
                    (self.column(Array::Listed(self.model.selectors[selector].kind), Column::Serial), self.site(site));
                self.each_in_place(&View::me(), Place::Beside, send.span, |b, view| {
                    b.each_listed(selector, view, send.span, |b, other| {
                        let key = b.bind(format!("shuffle(get_{serials}({other}), draw({site}, 0u)) + 1u"));
                        emit!(b, "if {key} > {best} {{ {best} = {key}; {to} = i32(get_{serials}({other})) + 1; }}");
                    });
                });
                to
            }
        };
        emit!(self, "if {to} != 0 {{");
        emit!(self, "max_{}(u32({to} - 1), my_letter());", self.column(Array::Mail, Column::Message(message)));
        self.note(note);
        self.line("} else {");
        self.note(note + 1);
        self.line("}");
        format!("{to} != 0")
    }

    /// The kind, plus 1, of the agent that `reference` refers to; or 0 for nobody and the dead.
    pub fn kind_of(&mut self, reference: &str) -> String {
        let roll = self.column(Array::Roll, Column::What);
        format!("select(get_{roll}(u32(max({reference}, 1) - 1)), 0u, {reference} == 0)")
    }

    /// `value`, unless it refers to the dead.
    pub fn unless_dead(&mut self, value: String, ty: Ty) -> String {
        if !matches!(ty, Ty::Agent(_)) {
            return value;
        }
        let reference = self.bind(value);
        format!("select({reference}, 0, {} == 0u)", self.kind_of(&reference))
    }

    /// Enters the agent with `serial` in the roll of the living, or with no kind strikes it off.
    pub fn enrol(&mut self, serial: &str, kind: Option<KindId>) {
        if self.model.has_references() {
            emit!(
                self,
                "set_{}({serial}, {}u);",
                self.column(Array::Roll, Column::What),
                kind.map_or(0, |kind| kind + 1)
            );
        }
    }

    /// Tells the trace, if it is about whoever runs this kernel.
    pub fn note(&mut self, note: usize) {
        use crate::model::Traced;
        let is_traced = match self.model.trace {
            Some(Traced::World) if self.me.is_none() => "true".into(),
            Some(Traced::Agent(kind, id)) if self.me == Some(kind) => {
                format!("all(id == vec2({}u, {}u))", id as u32, id >> 32)
            }
            _ => return,
        };
        emit!(self, "if {is_traced} {{ tell({}u, {note}u); }}", self.compiler.control.story());
    }
}
