//! Expressions and scripts as written.

use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Name(String),
    /// `world.gold`, `my.group`
    Member(Name, Name),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Call),
    /// `KIND where COND`
    Where(Name, Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub function: Name,
    pub arguments: Vec<Expr>,
    pub named: Vec<(Name, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

impl Operator {
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Let(Name, Expr),
    /// `target = value`, or with an operator `target += value`
    Assign(Expr, Option<Operator>, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    Expr(Expr),
}
