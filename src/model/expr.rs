//! Typed expressions and statements: the one form that every script, update and metric lowers to.

use super::{DialId, FieldId, KindId, MessageId, Number, OfferId, SelectorId};
use crate::diagnostic::Span;
pub use crate::script::ast::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Bool,
    Int,
    Float,
    /// An index into the model's `enums`.
    Enum(usize),
    /// A reference to an agent of one kind, or of any. It is a serial number plus 1, or 0 for `nobody`.
    Agent(Option<KindId>),
    Color,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    /// The operands. Both sides of an operator, and both branches of an `if`, have one type.
    pub args: Vec<Expr>,
    pub ty: Ty,
    pub span: Span,
}

/// Where an expression was written is no part of its meaning.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        (&self.op, &self.args, self.ty) == (&other.op, &other.args, other.ty)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Constant(Number),
    Param(DialId),
    WorldVar(usize),
    /// State of the agent or cell that the expression is about.
    Read(Slot),
    /// In a selector's condition, state of the agent that asks.
    My(Slot),
    Local(usize),
    Field(FieldId),
    /// One of the logarithms of a scent, over its whole range.
    LogScent(FieldId, Math),
    Clock(ClockPart),
    /// Whether one of the model's `periods` has come round in this tick.
    Due(usize),
    /// The beat at which a wait of this many seconds ends.
    WaitEnd,
    HeadCount(KindId),
    Myself,
    /// In an offer's script: the host, one of its variables, and the visitor's seconds in line.
    TheHost,
    Host(KindId, usize),
    Waited,
    /// Those in an offer's lines, or being served: in the asker's region or, with no asker, everywhere.
    Waiting(OfferId),
    Using(OfferId),
    /// A `goto` or a `use`. Only before lowering.
    Errand(usize),
    /// Whether the errand that just ended did what it set out to.
    Arrived,
    SeriesCount(usize),
    SeriesMean(usize),
    Percentile(usize),
    /// About the candidate cell of a `move`, a `sum_around` or a selector.
    Offset(OffsetPart),
    /// To the wider type `ty`.
    Widen,
    Negate,
    Not,
    Binary(Operator),
    If,
    Math(Math),
    /// The number tells this call apart from every other, so that each draws its own values.
    Random(Distribution, u32),
    CountNear(SelectorId, Area),
    Blocked,
    SumAround,
    Face {
        selector: SelectorId,
        radius: u32,
        site: u32,
    },
    /// To one of a selection or, with none, to the agent that the operand refers to. `note` is told if there
    /// was one, and the note after it if not.
    Send {
        selector: Option<SelectorId>,
        message: MessageId,
        site: u32,
        note: usize,
    },
    /// A world script's `consume`, which has nobody to compete with.
    Take(usize),
    /// Only before lowering to a [`super::Flow`].
    Claim(Box<Claim>),
    /// Whether the claim that just settled succeeded.
    Outcome,
    Aggregate(usize),
    Metric(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    X,
    Y,
    Id,
    Heading,
    Var(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockPart {
    Tick,
    /// The ticks that there would have been by now if nothing had been skipped.
    Beat,
    /// In an arrivals script, how many have come in this tick.
    Newcomers,
    Time,
    Hour,
    Minute,
    Weekday,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetPart {
    Dx,
    Dy,
    Dist,
    Angle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Abs,
    Sign,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
    Truncate,
    Sqrt,
    Exp,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Tanh,
    Hypot,
    Radians,
    Degrees,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Chance,
    Uniform,
    Randint,
    Normal,
    Lognormal,
    Exponential,
    Gumbel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Here,
    /// One step away, this many eighths of a turn clockwise from the heading.
    Toward(u32),
    Beside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Place(Place),
    Square(u32),
}

/// A contested call.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Move(Move),
    Forward,
    Jump,
    Remove {
        selector: SelectorId,
        place: Place,
    },
    Spawn(Spawn),
    /// A world script's `spawn`. The condition and values are evaluated at each cell.
    Populate {
        spawn: Spawn,
        count: Expr,
        condition: Option<Expr>,
        /// The world variable in which those who find no room wait.
        outside: Option<usize>,
    },
    Consume {
        resource: Resource,
        amount: Expr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub score: Expr,
    pub within: u32,
    pub condition: Option<Expr>,
    pub staying: Staying,
}

/// How the mover's own cell ranks among the candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staying {
    /// Like any other, as in `move`.
    Competes,
    /// Only a strictly better cell will do, as in `climb`.
    WinsTies,
    /// Any other will do, as in `wander`.
    LastResort,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    pub kind: KindId,
    pub place: Place,
    pub values: Vec<(Slot, Expr)>,
    /// An index into the child kind's `origins`, or None for `split`, which copies the parent.
    pub origin: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Layer(FieldId),
    WorldVar(usize),
}

impl Claim {
    pub fn moves(&self) -> bool {
        matches!(self, Self::Move(_) | Self::Forward | Self::Jump)
    }

    pub fn child(&self) -> Option<KindId> {
        match self {
            Self::Spawn(spawn) | Self::Populate { spawn, .. } => Some(spawn.kind),
            _ => None,
        }
    }

    pub fn resource(&self) -> Option<Resource> {
        match self {
            Self::Consume { resource, .. } => Some(*resource),
            _ => None,
        }
    }

    /// How far from the agent the claimed cell can be, unless it jumps.
    pub fn reach(&self) -> u32 {
        match self {
            Self::Move(choice) => choice.within,
            Self::Forward | Self::Remove { .. } | Self::Spawn(_) => 1,
            Self::Jump | Self::Consume { .. } | Self::Populate { .. } => 0,
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Move(choice) => std::iter::once(&choice.score).chain(&choice.condition).collect(),
            Self::Spawn(spawn) => spawn.values.iter().map(|(_, value)| value).collect(),
            Self::Consume { amount, .. } => vec![amount],
            Self::Populate { spawn, count, condition, .. } => {
                spawn.values.iter().map(|(_, value)| value).chain([count]).chain(condition).collect()
            }
            Self::Forward | Self::Jump | Self::Remove { .. } => Vec::new(),
        }
    }
}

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
    /// These two only before lowering. Each wait of a kind has its own number, from 1.
    Wait(i32, Expr),
    While(Expr, Vec<Stmt>),
    Die,
    /// A call whose result is not used.
    Discard(Expr),
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, ty: Ty, span: Span) -> Self {
        Self { op, args, ty, span }
    }

    pub fn leaf(op: Op, ty: Ty, span: Span) -> Self {
        Self::new(op, Vec::new(), ty, span)
    }

    pub fn int(value: i32, ty: Ty, span: Span) -> Self {
        Self::leaf(Op::Constant(Number::Int(value)), ty, span)
    }

    /// An operator that gives a bool.
    pub fn test(operator: Operator, left: Expr, right: Expr) -> Self {
        let span = left.span;
        Self::new(Op::Binary(operator), vec![left, right], Ty::Bool, span)
    }

    /// Whether any operation in the tree passes `test`. Selectors' conditions are not entered.
    pub fn any(&self, test: &impl Fn(&Op) -> bool) -> bool {
        test(&self.op) || self.args.iter().any(|arg| arg.any(test))
    }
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
            Self::Broadcast(_) | Self::Note(_) | Self::Leave | Self::Die => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn any_op(&self, test: &impl Fn(&Op) -> bool) -> bool {
        self.any(&|stmt| stmt.exprs().any(|expr| expr.any(test)))
    }
}
