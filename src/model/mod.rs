//! A checked world: every name resolved and every expression typed. Later stages trust it.

mod expr;
mod flow;
mod terrain;

pub use expr::*;
pub use flow::{Block, Exit, Flow, Round};
pub use terrain::{Symbol, Terrain};

use crate::diagnostic::{Diagnostic, Sources, Span};

pub type KindId = usize;
pub type FieldId = usize;
pub type SelectorId = usize;
/// An index into [`Model::dials`].
pub type DialId = usize;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub grid: Grid,
    pub terrain: Terrain,
    pub clock: Clock,
    pub seed: u64,
    /// Where a run ends unless told otherwise.
    pub ticks: u32,
    /// Ticks between metrics.
    pub sample: u32,
    pub stop: Option<Expr>,
    /// Numbers that kernels read from a buffer, so that changing one recompiles nothing:
    /// the parameters, in order, then keys such as `spread`.
    pub dials: Vec<Number>,
    pub params: Vec<String>,
    pub world_vars: Vec<Var>,
    /// The names in each [`Ty::Enum`].
    pub enums: Vec<Vec<String>>,
    pub fields: Vec<Field>,
    /// The fields, each after those that its `init` reads.
    pub field_order: Vec<FieldId>,
    pub kinds: Vec<Kind>,
    pub selectors: Vec<Selector>,
    pub aggregates: Vec<Aggregate>,
    pub metrics: Vec<Metric>,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    pub wrap: bool,
    /// Eight directions, or four.
    pub diagonals: bool,
    pub friction: Option<DialId>,
}

impl Grid {
    pub fn cells(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub start: jiff::civil::DateTime,
    /// Seconds a tick.
    pub dt: f64,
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
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub span: Span,
    pub physics: Physics,
    pub start: Start,
    pub sources: Vec<Source>,
    pub colors: Option<Vec<Color>>,
}

#[derive(Clone, Debug)]
pub enum Physics {
    Scent { substeps: u32, blocked_by: Vec<SelectorId> },
    Diffusion { substeps: u32, spread: DialId, decay: DialId },
    Distance,
    Layer { update: Option<Expr> },
}

/// A field's values at tick 0.
#[derive(Clone, Debug)]
pub enum Start {
    Zero,
    Expr(Expr),
    /// One value for each cell of the map before `repeat`.
    Values(Vec<f32>),
}

#[derive(Clone, Debug)]
pub struct Source {
    pub selector: SelectorId,
    /// None for a distance field.
    pub strength: Option<DialId>,
}

impl Field {
    /// Its sources, and the agents that block it.
    pub fn selectors(&self) -> impl Iterator<Item = SelectorId> + '_ {
        let blockers = if let Physics::Scent { blocked_by, .. } = &self.physics { &blocked_by[..] } else { &[] };
        self.sources.iter().map(|source| source.selector).chain(blockers.iter().copied())
    }

    /// Sweeps over every cell in one tick.
    pub fn sweeps(&self) -> u32 {
        match &self.physics {
            Physics::Scent { substeps, .. } | Physics::Diffusion { substeps, .. } => *substeps,
            Physics::Layer { update } => update.is_some().into(),
            Physics::Distance => 0,
        }
    }
}

/// Red, green and blue in sRGB.
pub type Color = [u8; 3];

#[derive(Clone, Debug, Default)]
pub struct Kind {
    pub name: String,
    pub span: Span,
    pub solid: bool,
    /// Has no state of its own, so it is only a code in the cell grid.
    pub is_tile: bool,
    pub placement: Option<Placement>,
    pub color: Option<Expr>,
    pub vars: Vec<Var>,
    /// For each way an agent can come to be, the slots that it sets and that `init` must leave alone.
    pub origins: Vec<Vec<Slot>>,
    pub flow: Flow,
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
        !self.flow.claims().any(Claim::moves)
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

impl Model {
    /// The kinds whose agents have records.
    pub fn pooled_kinds(&self) -> impl Iterator<Item = KindId> + '_ {
        (0..self.kinds.len()).filter(|kind| !self.kinds[*kind].is_tile)
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.kinds.iter().flat_map(|kind| kind.flow.claims())
    }

    pub fn is_spawned(&self, kind: KindId) -> bool {
        self.claims().any(|claim| claim.child() == Some(kind))
    }

    pub fn is_removed(&self, kind: KindId) -> bool {
        self.claims().any(|claim| self.victim(claim) == Some(kind))
    }

    pub fn victim(&self, claim: &Claim) -> Option<KindId> {
        match claim {
            Claim::Remove { selector, .. } => Some(self.selectors[*selector].kind),
            _ => None,
        }
    }

    /// Whether agents of this kind can appear or vanish after tick 0.
    pub fn has_turnover(&self, kind: KindId) -> bool {
        self.is_spawned(kind) || self.is_removed(kind) || self.kinds[kind].flow.dies()
    }

    /// Whether anything about this kind's agents can change after tick 0.
    pub fn changes(&self, kind: KindId) -> bool {
        self.kinds[kind].acts() || self.has_turnover(kind)
    }

    /// Whether `round` changes state of `kind` that a selector's condition could read.
    pub fn is_watched(&self, kind: KindId, round: &Round) -> bool {
        let conditions =
            || self.selectors.iter().filter(|selector| selector.kind == kind).flat_map(|selector| &selector.condition);
        self.kinds[kind].flow.any_in(round, |stmt| match stmt {
            Stmt::Set(slot @ Slot::Var(_), _) => {
                conditions().any(|condition| condition.any(&|op| *op == Op::Read(*slot)))
            }
            Stmt::Set(..) | Stmt::Turn(_) => conditions().next().is_some(),
            _ => false,
        })
    }

    /// Whether any operation in `expr`, or in the conditions of its selectors, passes `test`.
    pub fn mentions(&self, expr: &Expr, test: &dyn Fn(&Op) -> bool) -> bool {
        expr.any(&|op| match op {
            _ if test(op) => true,
            Op::CountNear(selector, _) | Op::Face { selector, .. } => {
                self.selectors[*selector].condition.as_ref().is_some_and(|condition| self.mentions(condition, test))
            }
            _ => false,
        })
    }

    /// Agents on the map and in `positions`.
    pub fn listed_count(&self, kind: KindId) -> u64 {
        self.kinds[kind].positions().len() as u64 + self.terrain.count(&self.grid, |symbol| symbol.kind == Some(kind))
    }

    /// Agents at tick 0. An upper bound where a density has a `where`.
    pub fn starting_count(&self, kind: KindId) -> u64 {
        let random = match &self.kinds[kind].placement {
            Some(Placement::Random { amount, .. }) => amount.of(self.floor_cells()),
            _ => 0,
        };
        self.listed_count(kind) + random
    }

    pub fn floor_cells(&self) -> u64 {
        self.grid.cells() - self.terrain.count(&self.grid, |symbol| symbol.wall)
    }

    /// Field cells times sweeps, in one tick.
    pub fn cell_updates(&self) -> u64 {
        self.fields.iter().map(|field| u64::from(field.sweeps()) * self.grid.cells()).sum()
    }
}
