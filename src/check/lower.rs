//! Lowers checked scripts to a [`Flow`], cutting them at every contested call.

use crate::model::{Block, Exit, Expr, Flow, Op, Operator, Stmt, Ty};
use std::collections::BTreeSet;

pub struct Need {
    pub when: Option<Expr>,
    pub script: Vec<Stmt>,
}

pub fn lower(locals: Vec<Ty>, needs: Vec<Need>, init: Vec<Stmt>) -> Flow {
    let mut lowering = Lowering { flow: Flow { locals, ..Flow::default() } };
    if !needs.is_empty() {
        lowering.needs(needs);
    }
    if !init.is_empty() {
        let entry = lowering.open();
        lowering.script(init);
        lowering.flow.birth = Some(lowering.flow.round_from(BTreeSet::from([entry])));
    }
    lowering.flow
}

/// Statements go into the last block.
struct Lowering {
    flow: Flow,
}

fn is_claim(op: &Op) -> bool {
    matches!(op, Op::Claim(_))
}

impl Lowering {
    fn open(&mut self) -> usize {
        self.flow.blocks.push(Block::default());
        self.current()
    }

    fn current(&self) -> usize {
        self.flow.blocks.len() - 1
    }

    fn push(&mut self, stmt: Stmt) {
        let current = self.current();
        self.flow.blocks[current].stmts.push(stmt);
    }

    fn needs(&mut self, needs: Vec<Need>) {
        let entry = self.open();
        for Need { when, script } in needs {
            let Some(when) = when else {
                self.script(script);
                break;
            };
            let test = self.current();
            let then = self.open();
            self.script(script);
            self.flow.blocks[test].exit = Exit::Branch(when, then, self.open());
        }
        let mut entries = BTreeSet::from([entry]);
        while !entries.is_empty() {
            let round = self.flow.round_from(entries);
            entries = self.flow.claims_in(&round).map(|(block, _)| block + 1).collect();
            self.flow.rounds.push(round);
        }
    }

    fn script(&mut self, script: Vec<Stmt>) {
        script.into_iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: Stmt) {
        if !stmt.any_op(&is_claim) {
            return self.push(stmt);
        }
        let lowered = match stmt {
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(condition);
                if then.iter().chain(&otherwise).any(|stmt| stmt.any_op(&is_claim)) {
                    return self.branch(condition, then, otherwise);
                }
                Stmt::If(condition, then, otherwise)
            }
            Stmt::Set(slot, value) => Stmt::Set(slot, self.value(value)),
            Stmt::SetLocal(local, value) => Stmt::SetLocal(local, self.value(value)),
            Stmt::Turn(value) => Stmt::Turn(self.value(value)),
            Stmt::Deposit(field, value) => Stmt::Deposit(field, self.value(value)),
            Stmt::AddToWorld(var, value) => Stmt::AddToWorld(var, self.value(value)),
            Stmt::Discard(value) => Stmt::Discard(self.value(value)),
            Stmt::Die => Stmt::Die,
        };
        self.push(lowered);
    }

    fn branch(&mut self, condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
        let test = self.current();
        let [(then_start, then_end), (else_start, else_end)] = [then, otherwise].map(|script| {
            let start = self.open();
            self.script(script);
            (start, self.current())
        });
        let join = self.open();
        self.flow.blocks[test].exit = Exit::Branch(condition, then_start, else_start);
        self.flow.blocks[then_end].exit = Exit::Goto(join);
        self.flow.blocks[else_end].exit = Exit::Goto(join);
    }

    fn local(&mut self, ty: Ty) -> usize {
        self.flow.locals.push(ty);
        self.flow.locals.len() - 1
    }

    /// Works out `value` now, so that a later claim cannot change it.
    fn keep(&mut self, value: Expr) -> Expr {
        let (local, ty, span) = (self.local(value.ty), value.ty, value.span);
        self.push(Stmt::SetLocal(local, value));
        Expr::leaf(Op::Local(local), ty, span)
    }

    /// Makes the claims in `expr`, in order, and gives what is left to compute.
    fn value(&mut self, expr: Expr) -> Expr {
        let Some(last) = expr.args.iter().rposition(|arg| arg.any(&is_claim)) else {
            let Op::Claim(claim) = expr.op else { return expr };
            let current = self.current();
            self.flow.blocks[current].exit = Exit::Claim(*claim, expr.span);
            self.open();
            return self.keep(Expr::leaf(Op::Outcome, Ty::Bool, expr.span));
        };
        let Expr { op, mut args, ty, span } = expr;
        if last > 0 && matches!(op, Op::If | Op::Binary(Operator::And | Operator::Or)) {
            match op {
                Op::Binary(Operator::And) => args.push(Expr::int(0, Ty::Bool, span)),
                Op::Binary(Operator::Or) => args.insert(1, Expr::int(1, Ty::Bool, span)),
                _ => {}
            }
            let condition = self.value(args.remove(0));
            let result = self.local(ty);
            let mut branch = || vec![Stmt::SetLocal(result, args.remove(0))];
            let (then, otherwise) = (branch(), branch());
            self.branch(condition, then, otherwise);
            return Expr::leaf(Op::Local(result), ty, span);
        }
        let lower = |(index, arg)| {
            let arg = self.value(arg);
            if index < last { self.keep(arg) } else { arg }
        };
        Expr::new(op, args.into_iter().enumerate().map(lower).collect(), ty, span)
    }
}
