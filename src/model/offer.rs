//! Smart objects, the errands that take agents to them, and arrivals.

use super::{Expr, FieldId, KindId, Micros, WorldScript};
use crate::diagnostic::Span;

pub type OfferId = usize;

#[derive(Clone, Debug)]
pub struct Offer {
    pub kind: KindId,
    /// Empty for the place that `goto` a reference leads to, which serves nobody.
    pub name: String,
    pub span: Span,
    pub spot: Spot,
    pub capacity: u32,
    pub when: Option<Expr>,
    pub approach: Approach,
    /// Whether visitors wait when no host is free.
    pub queues: bool,
    pub line_on: Option<KindId>,
    /// The field that leads to it. None if nobody walks to it.
    pub guide: Option<FieldId>,
    /// The most hosts that one region has.
    pub most_in_a_region: u32,
    /// The series of its visitors' waits.
    pub waits: usize,
}

impl Offer {
    /// Whether this is only a place that `goto` leads to.
    pub fn is_destination(&self) -> bool {
        self.name.is_empty()
    }

    /// Two hosts can share a spot in front of or beside them, so one that fills cannot just clear it.
    /// Such spots lapse in the lure after each tick instead, and free hosts set them again.
    pub fn has_lapsing_lure(&self) -> bool {
        self.approach == Approach::Nearest && self.spot != Spot::On
    }
}

/// Where a visitor stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    On,
    Front,
    Beside,
    Anywhere,
}

/// How a visitor comes to one host among many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approach {
    /// It follows a field that leads to whichever is nearest and free, and takes that on arriving.
    Nearest,
    /// It picks a host, and goes to that one's line.
    Own,
    /// It goes to its region's one line, whose head takes any host that is free.
    Shared,
}

/// One `goto` or `use` in a kind's scripts.
#[derive(Clone, Debug)]
pub struct Errand {
    pub visitor: KindId,
    pub goal: Goal,
    /// A reference says which host.
    pub is_personal: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The nearest source of a distance field.
    Field(FieldId),
    Offer(OfferId),
}

#[derive(Clone, Debug)]
pub struct Arrivals {
    pub kind: KindId,
    /// Arrivals a second from each time of day on, in order. The last holds past midnight.
    pub rates: Vec<(Micros, f64)>,
    /// The world variables that count all who have come, and those still waiting outside.
    pub arrived: usize,
    pub outside: usize,
    /// Lets in as many as there is room for.
    pub script: WorldScript,
    /// Nobody ever has to wait outside, so there is nothing to do on a tick when nobody comes.
    pub always_fits: bool,
}

pub const DAY: Micros = 86_400_000_000;

impl Arrivals {
    /// How many are expected in the `length` that ends `end` after a midnight.
    pub fn expected(&self, end: Micros, length: Micros) -> f64 {
        let within_day = |until: Micros| {
            let last = self.rates.last().map(|(_, rate)| (0, *rate));
            let ends = self.rates.iter().map(|(from, _)| *from).chain([DAY]);
            let steps = last.into_iter().chain(self.rates.iter().copied()).zip(ends);
            steps.map(|((from, rate), to)| rate * (to.min(until) - from).max(0) as f64 / 1e6).sum::<f64>()
        };
        let (start, end) = ((end - length).rem_euclid(DAY), (end - length).rem_euclid(DAY) + length);
        ((end / DAY) as f64 * within_day(DAY) + within_day(end % DAY) - within_day(start)).max(0.0)
    }
}
