//! A kind's blocks as one WGSL function that runs an agent from its program counter to its next claim.

use super::builder::{Builder, emit};
use super::expr::View;
use super::store::Column;
use crate::model::{Exit, Note, Round, Slot, Stmt, Ty};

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
                    Exit::Claim(claim, span) => b.ask(claim, index, *span),
                }
                b.line("}");
            }
        });
        self.define(&format!("fn script() {{\n{body}}}"));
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
                Stmt::Note(note) => self.note(*note),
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
