//! What happens by the clock: schedule entries and the world's own rules.

use super::Flow;
use crate::diagnostic::Span;

/// A length of time, or a moment counted from tick 0, in microseconds.
pub type Micros = i128;

pub fn micros(seconds: f64) -> Micros {
    (seconds * 1e6).round() as Micros
}

#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub start: jiff::civil::DateTime,
    /// Seconds a tick.
    pub dt: f64,
}

impl Clock {
    /// A Monday.
    pub const USUAL_START: jiff::civil::DateTime = jiff::civil::date(2001, 1, 1).at(0, 0, 0, 0);

    /// None beyond the year 9999.
    pub fn date(&self, moment: Micros) -> Option<jiff::civil::DateTime> {
        self.start.checked_add(jiff::SignedDuration::from_micros(moment.try_into().ok()?)).ok()
    }

    pub fn moment(&self, date: jiff::civil::DateTime) -> Micros {
        date.duration_since(self.start).as_micros()
    }

    /// The date and time for people to read, or else the seconds since the start.
    pub fn show(&self, moment: Micros) -> String {
        self.date(moment).map_or_else(|| format!("{}s", moment / 1_000_000), |date| date.to_string())
    }
}

/// Which of the model's `periods` must have come round for something to run. Empty means on every tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gate(pub u128);

impl Gate {
    pub const ALWAYS: Self = Self(0);

    /// Open whenever any of `gates` is.
    pub fn any_of(gates: impl IntoIterator<Item = Self>) -> Self {
        let either =
            |a: Self, b: Self| if a == Self::ALWAYS || b == Self::ALWAYS { Self::ALWAYS } else { Self(a.0 | b.0) };
        gates.into_iter().reduce(either).unwrap_or(Self::ALWAYS)
    }

    /// `due` has a bit for each period that has come round.
    pub fn is_open(self, due: u128) -> bool {
        self == Self::ALWAYS || self.0 & due != 0
    }
}

/// A script that runs once for the whole world.
#[derive(Clone, Debug)]
pub struct WorldScript {
    pub name: String,
    pub flow: Flow,
    pub gate: Gate,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub script: WorldScript,
    pub span: Span,
    pub first: Micros,
    pub repeat: Repeat,
    pub drop_after: Option<Micros>,
    pub skip: Micros,
}

#[derive(Clone, Debug)]
pub enum Repeat {
    Never,
    Every(Micros),
    Cron(Box<croner::Cron>),
}

impl Repeat {
    /// The occurrence that follows the one at `moment`.
    pub fn after(&self, moment: Micros, clock: &Clock) -> Option<Micros> {
        match self {
            Self::Never => None,
            Self::Every(period) => Some(moment + period),
            Self::Cron(cron) => Some(clock.moment(cron.find_next_occurrence(&clock.date(moment)?, false).ok()?)),
        }
    }
}
