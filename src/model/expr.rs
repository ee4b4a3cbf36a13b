//! Typed expressions: the one form that every script, update and metric lowers to.

use super::{Claim, DialId, FieldId, KindId, MessageId, Number, OfferId, SelectorId};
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
