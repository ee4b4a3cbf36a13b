//! A kind's blocks as one WGSL function that runs an agent from its program counter to its next claim.

use super::builder::{Builder, emit};
use super::expr::View;
use super::store::Column;
use crate::model::{Exit, KindId, Model, Note, Round, Slot, Stmt, Ty};

/// The bits of [`Column::Chosen`] that hold the need. A kind has fewer needs than blocks.
pub const NEED_BITS: u32 = 11;

/// The columns that an agent keeps for the viewer alone. They are no part of its state.
pub fn inspected_columns(model: &Model, kind: KindId) -> &'static [Column] {
    if model.looks.view.inspects && !model.kinds[kind].flow.needs.is_empty() {
        &[Column::Chosen, Column::Claimed]
    } else {
        &[]
    }
}

impl Builder<'_, '_> {
    /// Defines `script()`.
    pub fn script(&mut self, round: &Round) {
        let blocks = self.flow.map_or(&[][..], |flow| &flow.blocks);
        let body = self.capture(|b| {
            for &index in &round.blocks {
                emit!(b, "if pc == {index}u {{");
                b.copy = blocks[index].copy;
                b.statements(&blocks[index].stmts);
                match &blocks[index].exit {
                    Exit::End => emit!(b, "pc = DONE;"),
                    Exit::Goto(next) => emit!(b, "pc = {next}u;"),
                    Exit::Branch(condition, then, otherwise) => {
                        let condition = b.expr(condition, &b.own_view());
                        emit!(b, "pc = select({otherwise}u, {then}u, {condition});");
                    }
                    // The program counter stays on the block until the claim is settled.
                    Exit::Claim(claim, span) => {
                        b.remember(Column::Claimed, &format!("{}u", index + 1));
                        b.ask(claim, index, *span);
                    }
                }
                b.line("}");
            }
        });
        self.define(&format!("fn script() {{\n{body}}}"));
    }

    fn remember(&mut self, column: Column, word: &str) {
        if self.me.is_some_and(|kind| inspected_columns(self.model, kind).contains(&column)) {
            emit!(self, "set_{}(slot, {word});", self.own(column));
        }
    }

    pub fn own_view(&self) -> View {
        if self.me.is_some() { View::me() } else { View::world() }
    }

    fn statements(&mut self, stmts: &[Stmt]) {
        let view = &self.own_view();
        for stmt in stmts {
            match stmt {
                Stmt::Set(Slot::Var(var), value) => {
                    let value = self.kept_value(value, view);
                    self.assign(Column::Var(*var), &value);
                }
                Stmt::Set(_, degrees) => emit!(self, "heading = {};", self.turn_units(degrees, view)),
                Stmt::SetLocal(local, value) => {
                    let value = self.expr(value, view);
                    self.assign(Column::Local(*local), &value);
                }
                Stmt::If(condition, then, otherwise) => {
                    emit!(self, "if {} {{", self.expr(condition, view));
                    self.statements(then);
                    self.line("} else {");
                    self.statements(otherwise);
                    self.line("}");
                }
                Stmt::Turn(degrees) => emit!(self, "turn_by({});", self.turn_units(degrees, view)),
                Stmt::Deposit(field, amount) => {
                    let (value, so_far) = (self.expr(amount, view), self.private(Column::Deposit(*field)));
                    self.assign(Column::Deposit(*field), &format!("{so_far} + {value}"));
                    self.expect(&format!("is_finite({so_far})"), amount.span, "this deposit is not a finite number");
                }
                Stmt::AddToWorld(var, amount) => {
                    let value = self.kept_value(amount, view);
                    self.add_to_world(*var, &value);
                }
                Stmt::SetWorld(var, value) => {
                    let value = self.kept_value(value, view);
                    self.set_world_var(*var, &value);
                }
                Stmt::SetHost(kind, var, value) => self.set_host(*kind, *var, value),
                Stmt::AddToHost(kind, var, amount) => self.add_to_host(*kind, *var, amount),
                Stmt::Record(series, value) => {
                    self.series();
                    emit!(self, "record({series}u, {});", self.kept_value(value, view));
                }
                Stmt::SetOut { errand, reference, patience } => {
                    self.set_out(*errand, reference.as_ref(), patience.as_ref())
                }
                Stmt::Leave => emit!(self, "is_leaving = true; next_errand = 0u;"),
                Stmt::Broadcast(channel) => self.broadcast(*channel),
                Stmt::Require(condition, cause) => {
                    let holds = self.expr(condition, view);
                    self.expect(&holds, condition.span, cause);
                }
                Stmt::Note(note) => {
                    self.note(*note);
                    if let Some(need) = self.flow.and_then(|flow| flow.needs.iter().position(|need| need.note == *note))
                    {
                        self.remember(Column::Chosen, &format!("(now.tick << {NEED_BITS}u) | {}u", need + 1));
                        self.remember(Column::Claimed, "0u");
                    }
                }
                Stmt::Say { note, phrase } => {
                    self.note(*note);
                    self.say(*phrase);
                }
                Stmt::Wait(..) | Stmt::While(..) => unreachable!("lowering turns these into blocks"),
                Stmt::Die => {
                    self.note(Note::DIES);
                    return emit!(self, "life = DYING; pc = DONE; return;");
                }
                Stmt::Discard(call) => _ = self.expr(call, view),
            }
        }
    }

    /// The change shows when the round closes.
    pub fn add_to_world(&mut self, var: usize, amount: &str) {
        self.add_to_total(self.compiler.control.world_change(var), amount, self.model.world_vars[var].ty);
    }

    /// Adds to the exact total at `at` in the control buffer.
    pub fn add_to_total(&mut self, at: u32, amount: &str, ty: Ty) {
        let flush = format!("    flush(partial{at}, {at}u);\n");
        if !self.epilogue.contains(&flush) {
            self.epilogue += &flush;
            self.define(&format!("var<private> partial{at}: Partial;"));
        }
        self.turns += 4;
        let add = if ty == Ty::Float { "sum_float" } else { "sum_int" };
        emit!(self, "partial{at} = {add}(partial{at}, {at}u, {amount});");
    }
}
