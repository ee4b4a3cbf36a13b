//! Typed statements.

use super::{Expr, FieldId, KindId, Op, Slot};

/// A phrase shares a word with the tick in which it was said.
pub const PHRASE_BITS: u32 = 10;

#[derive(Clone, Debug)]
pub enum Stmt {
    Set(Slot, Expr),
    SetLocal(usize, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Turn(Expr),
    Deposit(FieldId, Expr),
    AddToWorld(usize, Expr),
    /// Only in a world script.
    SetWorld(usize, Expr),
    /// For a host with one visitor at a time, and for one with more.
    SetHost(KindId, usize, Expr),
    AddToHost(KindId, usize, Expr),
    Record(usize, Expr),
    /// Starts an errand, which the agent runs after the tick's rounds.
    SetOut {
        errand: usize,
        reference: Option<Expr>,
        patience: Option<Expr>,
    },
    /// Ends any errand, and gives up any seat or place in line.
    Leave,
    /// On one of the model's `channels`.
    Broadcast(usize),
    /// Stops the run with this message unless the condition holds.
    Require(Expr, &'static str),
    /// An index into the model's `notes`. It does nothing unless this agent is being traced.
    Note(usize),
    /// An agent's `say`: a note, and one of the phrases that pictures show.
    Say {
        note: usize,
        phrase: usize,
    },
    /// These two only before lowering. Each wait of a kind has its own number, from 1.
    Wait(i32, Expr),
    While(Expr, Vec<Stmt>),
    Die,
    /// A call whose result is not used.
    Discard(Expr),
}

impl Stmt {
    /// Whether this statement, or one nested in it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.nested().any(|stmt| stmt.any(test))
    }

    fn nested(&self) -> impl Iterator<Item = &Stmt> {
        let lists: [&[Stmt]; 2] = match self {
            Self::If(_, then, otherwise) => [then, otherwise],
            Self::While(_, body) => [body, &[]],
            _ => [&[], &[]],
        };
        lists.into_iter().flatten()
    }

    /// Calls `visit` on this statement and on each one nested in it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.nested().for_each(|stmt| stmt.visit(visit));
    }

    /// The statement's own expressions, without those of nested statements.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        match self {
            Self::Set(_, expr)
            | Self::SetLocal(_, expr)
            | Self::If(expr, ..)
            | Self::Turn(expr)
            | Self::Deposit(_, expr)
            | Self::AddToWorld(_, expr)
            | Self::SetWorld(_, expr)
            | Self::Require(expr, _)
            | Self::Wait(_, expr)
            | Self::While(expr, _)
            | Self::SetHost(.., expr)
            | Self::AddToHost(.., expr)
            | Self::Record(_, expr)
            | Self::Discard(expr) => [Some(expr), None],
            Self::SetOut { reference, patience, .. } => [reference.as_ref(), patience.as_ref()],
            Self::Broadcast(_) | Self::Note(_) | Self::Say { .. } | Self::Leave | Self::Die => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn any_op(&self, test: &impl Fn(&Op) -> bool) -> bool {
        self.any(&|stmt| stmt.exprs().any(|expr| expr.any(test)))
    }
}
