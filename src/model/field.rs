//! Fields.

use super::{DialId, Expr, OfferId, SelectorId};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub span: Span,
    pub physics: Physics,
    pub start: Start,
    pub sources: Vec<Source>,

    /// Made for `goto` or `use`, and so left out of pictures and exports.
    pub is_hidden: bool,
}

#[derive(Clone, Debug)]
pub enum Physics {
    Scent {
        substeps: u32,
        blocked_by: Vec<SelectorId>,
    },
    Diffusion {
        substeps: u32,
        spread: DialId,
        decay: DialId,
    },
    Distance,
    /// A distance field for each host in a region, side by side. Hosts in different regions share a layer.
    Routes {
        offer: OfferId,
        layers: u32,
    },
    /// The distance to the nearest free host. Hosts fill and empty all the time, so between searches
    /// it is only relaxed, by a few sweeps a tick.
    Lure {
        offer: OfferId,
    },
    Layer {
        update: Option<Expr>,
    },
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
    /// A field that starts at zero, with no sources.
    pub fn new(name: String, span: Span, physics: Physics) -> Self {
        Self { name, span, physics, start: Start::Zero, sources: Vec::new(), is_hidden: false }
    }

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
            Physics::Distance | Physics::Routes { .. } => 0,
            Physics::Lure { .. } => 4,
        }
    }

    /// Whether it holds walks, which are searched afresh when obstacles change.
    pub fn is_searched(&self) -> bool {
        matches!(self.physics, Physics::Distance | Physics::Routes { .. } | Physics::Lure { .. })
    }

    pub fn layers(&self) -> u32 {
        if let Physics::Routes { layers, .. } = self.physics { layers } else { 1 }
    }
}
