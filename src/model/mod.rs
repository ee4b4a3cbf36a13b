//! A checked world: every name resolved and every expression typed. Later stages trust it.

mod claim;
mod expr;
mod field;
mod flow;
mod kind;
pub mod looks;
mod lookup;
mod offer;
mod origin;
mod queries;
mod regions;
mod schedule;
mod stmt;
mod terrain;

pub use claim::{Claim, Move, Resource, Spawn, Staying};
pub use expr::*;
pub use field::{Field, Physics, Source, Start};
pub use flow::{Block, Exit, Flow, NeedTitle, Pause, Round};
pub use kind::{Amount, Handler, Kind, Pace, Placement, Solidity};
pub use lookup::NameOrId;
pub(crate) use lookup::find_name;
pub use offer::{Approach, Arrivals, DAY, Errand, Goal, Offer, OfferId, Spot};
pub use origin::{Edits, Written};
pub use regions::Regions;
pub use schedule::{Clock, Entry, Gate, Micros, Repeat, WorldScript, micros};
pub use stmt::{PHRASE_BITS, Stmt};
pub use terrain::{Symbol, Terrain};

use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::world::Recipe;
use crate::world::roles::Role;
use std::collections::{BTreeMap, BTreeSet};

/// A kind, by its place in the world file.
pub type KindId = usize;
/// A field, by its place in the world file.
pub type FieldId = usize;
pub type SelectorId = usize;
pub type MessageId = usize;
/// An index into [`Model::dials`].
pub type DialId = usize;

/// A world that has been checked and can be run. [`load`](crate::load) makes one.
///
/// Its `seed` and `ticks` may be replaced before it runs. For anything else, see [`Self::with_settings`].
#[derive(Clone, Debug, Default)]
pub struct Model {
    #[doc(hidden)]
    pub grid: Grid,
    #[doc(hidden)]
    pub terrain: Terrain,
    #[doc(hidden)]
    pub clock: Clock,
    /// The same world and seed always give the same run.
    pub seed: u64,
    /// Where a run ends unless told otherwise.
    pub ticks: u32,
    /// Ticks between metrics.
    #[doc(hidden)]
    pub sample: u32,
    #[doc(hidden)]
    pub stop: Option<Expr>,
    /// Numbers that kernels read from a buffer, so that changing one recompiles nothing:
    /// the parameters, in order, then keys such as `spread`.
    #[doc(hidden)]
    pub dials: Vec<Number>,
    #[doc(hidden)]
    pub params: Vec<String>,
    #[doc(hidden)]
    pub world_vars: Vec<Var>,
    /// The names in each [`Ty::Enum`].
    #[doc(hidden)]
    pub enums: Vec<Vec<String>>,
    #[doc(hidden)]
    pub fields: Vec<Field>,
    /// The fields, each after those that its `init` reads.
    #[doc(hidden)]
    pub field_order: Vec<FieldId>,
    #[doc(hidden)]
    pub kinds: Vec<Kind>,
    #[doc(hidden)]
    pub selectors: Vec<Selector>,
    #[doc(hidden)]
    pub offers: Vec<Offer>,
    #[doc(hidden)]
    pub errands: Vec<Errand>,
    #[doc(hidden)]
    pub arrivals: Vec<Arrivals>,
    /// The names of what `record` collects. An offer's waits have none.
    #[doc(hidden)]
    pub series: Vec<String>,
    #[doc(hidden)]
    pub messages: Vec<String>,
    /// Each different `broadcast`.
    #[doc(hidden)]
    pub channels: Vec<Channel>,
    /// None if there are no walls, or neither offers nor agents that broadcast.
    #[doc(hidden)]
    pub regions: Option<Regions>,
    /// The different values of `every` in rules.
    #[doc(hidden)]
    pub periods: Vec<Micros>,
    #[doc(hidden)]
    pub rules: Vec<WorldScript>,
    #[doc(hidden)]
    pub schedule: Vec<Entry>,
    /// What each [`Stmt::Note`] tells a trace.
    #[doc(hidden)]
    pub notes: Vec<Note>,
    #[doc(hidden)]
    pub trace: Option<Traced>,
    #[doc(hidden)]
    pub aggregates: Vec<Aggregate>,
    #[doc(hidden)]
    pub metrics: Vec<Metric>,
    #[doc(hidden)]
    pub looks: looks::Looks,
    #[doc(hidden)]
    pub sources: Sources,
    #[doc(hidden)]
    pub warnings: Vec<Diagnostic>,
    #[doc(hidden)]
    pub recipe: Recipe,
    #[doc(hidden)]
    pub written: Written,
    /// What the parameters were at tick 0. Empty until one may have changed.
    #[doc(hidden)]
    pub first_values: BTreeMap<String, Number>,
    /// Each parameter that a key read while being checked, and what that key is for.
    #[doc(hidden)]
    pub readers: BTreeSet<(usize, Role)>,
    #[doc(hidden)]
    pub edits: Edits,
}

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    pub wrap: bool,
    /// Eight directions, or four.
    pub diagonals: bool,
    pub friction: Option<DialId>,
    /// In metres.
    pub cell_size: f64,
}

impl Grid {
    /// The cell at a small offset, unless that is outside the world.
    pub fn step(&self, [x, y]: [u32; 2], [dx, dy]: [i32; 2]) -> Option<[u32; 2]> {
        let along = |at: u32, by: i32, side: u32| match i64::from(at) + i64::from(by) {
            next if self.wrap || (0..i64::from(side)).contains(&next) => Some(next.rem_euclid(side.into()) as u32),
            _ => None,
        };
        Some([along(x, dx, self.width)?, along(y, dy, self.height)?])
    }

    /// The legal step nearest to a heading in degrees.
    pub fn ahead(&self, heading: f64) -> [i32; 2] {
        let notch = if self.diagonals { 45.0 } else { 90.0 };
        let (sine, cosine) = ((heading / notch).round() * notch).to_radians().sin_cos();
        [sine.round() as i32, -cosine.round() as i32]
    }

    pub fn cells(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

/// A constant. Bools and enum members are whole numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i32),
    Float(f64),
}

impl Number {
    pub fn value(self) -> f64 {
        match self {
            Self::Int(value) => value.into(),
            Self::Float(value) => value,
        }
    }

    /// The word that holds it on the GPU.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(value) => value.cast_unsigned(),
            Self::Float(value) => (value as f32).to_bits(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Var {
    pub name: String,
    pub ty: Ty,
    pub first: Number,
    /// Kept by the engine, as `pose` is, and so left out of exports.
    pub is_hidden: bool,
    pub span: Span,
}

/// Red, green and blue in sRGB.
pub type Color = [u8; 3];

/// `KIND` or `KIND where COND`.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub kind: KindId,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub fold: Fold,
    /// None stands for `cells`.
    pub kind: Option<KindId>,
    pub condition: Option<Expr>,
    /// None for a count.
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    Mean,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub selector: SelectorId,
    pub message: MessageId,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub text: String,
    /// It says what the agent is about, such as which need it chose, and is worth telling only when that changes.
    pub is_choice: bool,
}

impl Note {
    /// The first notes of every model.
    pub const DIES: usize = 0;
    pub const IS_REMOVED: usize = 1;
    pub const JOINS_LINE: usize = 2;
    pub const HAS_NO_PATH: usize = 3;
}

/// Whose story to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traced {
    World,
    Agent(KindId, u64),
}
