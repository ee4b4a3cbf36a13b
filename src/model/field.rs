//! Fields.

use super::{Color, DialId, Expr, SelectorId};
use crate::diagnostic::Span;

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
