//! Kinds of agent.

use super::{Claim, Expr, FieldId, Flow, Gate, MessageId, Slot, Var};
use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Debug, Default)]
pub struct Kind {
    pub name: String,
    pub span: Span,
    /// Always solid.
    pub solid: bool,
    /// For a kind that is solid only some of the time.
    pub solidity: Option<Solidity>,
    /// Has no state of its own, so it is only a code in the cell grid.
    pub is_tile: bool,
    pub placement: Option<Placement>,

    pub vars: Vec<Var>,
    /// For each way an agent can come to be, the slots that it sets and that `init` must leave alone.
    pub origins: Vec<Vec<Slot>>,
    pub flow: Flow,
    pub handlers: Vec<Handler>,
    /// Others use its offers or walk to one of it, so each keeps its slot.
    pub is_host: bool,
    /// It has `goto` or `use` in its scripts.
    pub runs_errands: bool,
    /// One of those makes it walk.
    pub walks: bool,
    pub pace: Option<Pace>,
    pub heatmap: Option<FieldId>,
    /// When it has anything to do.
    pub gate: Gate,
}

#[derive(Clone, Debug)]
pub enum Placement {
    Positions(Vec<[u32; 2]>),
    Random { amount: Amount, condition: Option<Expr>, span: Span },
}

#[derive(Clone, Copy, Debug)]
pub enum Amount {
    Count(u64),
    Density(f64),
}

#[derive(Clone, Debug)]
pub struct Solidity {
    pub condition: Expr,
    /// The lasting local that says whether the agent holds its cell now.
    pub holds: usize,
}

/// A kind's `speed`.
#[derive(Clone, Debug)]
pub struct Pace {
    /// Cells a tick.
    pub speed: Expr,
    /// The lasting local that holds how far the agent may still go. It may move while that is above 0.
    pub budget: usize,
}

/// The lasting locals in which a message waits for its handler.
#[derive(Clone, Debug)]
pub struct Handler {
    pub message: MessageId,
    pub received: usize,
    /// None if the handler does not ask who sent it.
    pub sender: Option<usize>,
}

impl Placement {
    /// How many agents may be left out. Densities that add up to 1 can each round up, and the last gives way.
    pub fn slack(&self) -> u64 {
        matches!(self, Self::Random { amount: Amount::Density(_), .. }).into()
    }
}

impl Amount {
    /// How many agents that makes when `cells` cells qualify.
    pub fn of(self, cells: u64) -> u64 {
        match self {
            Self::Count(count) => count,
            Self::Density(share) => (share * cells as f64).round() as u64,
        }
    }
}

impl Kind {
    /// None of its scripts moves it.
    pub fn is_fixed(&self) -> bool {
        !self.flow.claims().any(Claim::moves) && !self.walks
    }

    pub fn can_be_solid(&self) -> bool {
        self.solid || self.solidity.is_some()
    }

    /// Whether each is placed in a cell of its own.
    pub fn keeps_apart(&self) -> bool {
        self.can_be_solid() || self.is_host
    }

    pub fn positions(&self) -> &[[u32; 2]] {
        if let Some(Placement::Positions(positions)) = &self.placement { positions } else { &[] }
    }

    pub fn acts(&self) -> bool {
        !self.flow.rounds.is_empty()
    }

    pub fn no_room(&self, span: Span, wanted: u64, free: u64) -> Diagnostic {
        Diagnostic::new(span, format!("there is no room for {wanted} of `{}`: only {free} cells are free", self.name))
    }
}
