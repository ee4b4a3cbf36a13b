//! Contested calls.

use super::{Expr, FieldId, KindId, Place, SelectorId, Slot};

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
