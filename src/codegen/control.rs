//! The control buffer: the few words through which kernels and the CPU talk. Also the codes they share.

use crate::model::{FieldId, Flow, KindId, Model};

pub const HALT: u32 = 0;
pub const HALT_JOB: u32 = 1;
pub const HALT_STEP: u32 = 2;
pub const HALT_DETAIL: u32 = 3;
/// Two words: agents with behaviour, summed over ticks.
pub const AGENT_STEPS: u32 = 4;
/// Two words.
pub const HASH: u32 = 6;
/// Serial numbers given out since the last renumbering.
pub const SERIALS: u32 = 8;
/// While placing a kind: the floor cells that pass its `where`, the free ones among them, and how many to place.
pub const MATCHING: u32 = 9;
pub const FREE: u32 = 10;
pub const PLACING: u32 = 11;
/// Two words: agents that world scripts asked for and found no room for.
pub const UNPLACED: u32 = 12;
/// Where the running world script is, and whether its last `spawn` placed everyone.
pub const WORLD_PC: u32 = 14;
pub const WORLD_OK: u32 = 15;
/// Nodes in use in the lists of who joined or left a line.
pub const EVENTS: u32 = 16;
/// Agents with no path: two words for even and odd ticks, and two for their sum over all ticks.
pub const STRANDED: u32 = 17;
pub const STRANDED_STEPS: u32 = 19;
const HEADER: u32 = 21;

/// What is counted for each offer.
#[derive(Clone, Copy, Debug)]
pub enum Figure {
    GaveUp,
    TurnedAway,
    Waiting,
    Serving,
    /// Places that are open or held.
    Open,
    Longest,
    /// These three only once a report is asked for.
    Served,
    MeanWait,
    LongWait,
    /// Two words each: places held and places open, summed over ticks.
    BusyTime,
    OpenTime = Self::BusyTime as isize + 2,
}
const FIGURES: u32 = Figure::OpenTime as u32 + 2;

impl Figure {
    /// Those that `errand.wgsl` names.
    pub const ALL: [Self; 6] =
        [Self::Open, Self::GaveUp, Self::TurnedAway, Self::Waiting, Self::Serving, Self::Longest];
}

/// Why the passes halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A pool is full.
    Grow = 1,
    /// The sources or obstacles of a distance field changed.
    Search,
    Stop,
    Fault,
    /// The driver cut short the loops of fused passes, so nothing that they did can be trusted.
    Overrun,
}

impl Halt {
    pub const ALL: [Self; 5] = [Self::Grow, Self::Search, Self::Stop, Self::Fault, Self::Overrun];
}

/// A kind's counters.
#[derive(Clone, Copy)]
pub enum Counter {
    Alive,
    /// Slots in use, including those of the dead.
    Used,
    /// The first slot of the newest agents.
    Fresh,
    /// Births granted in this round.
    Wanted,
    /// Births given a slot in this round.
    Borne,
    /// Added to an id to make a serial number, in a world without births.
    FirstSerial,
    /// The last tick in which a world script spawned some, and the first of their slots.
    RestingTick,
    RestingFrom,
    NextId,
    NextIdHigh,
}
const COUNTERS: u32 = Counter::NextIdHigh as u32 + 1;

/// A changed flag, then three list lengths.
const SEARCH_WORDS: u32 = 4;
/// See `sum.wgsl`.
pub const TOTAL_WORDS: u32 = 25;
/// A metric's low word, high word, and whether it is null.
pub const METRIC_WORDS: u32 = 3;
/// The most sampled ticks in one submission.
pub const SAMPLE_ROWS: u32 = 256;

/// The most jobs in one submission while tracing.
pub const TRACED_JOBS: u32 = 128;

/// See `series.wgsl`.
pub const SERIES_BINS: u32 = 64 + 64 * 64 + 64 * 64 * 64;

/// Cell codes. See `grid.wgsl`.
pub const WALL: u32 = u32::MAX;
pub const MOBILE: u32 = 0xffff_0000;
pub const FIXED: u32 = 0xffff_8000;

pub fn cell_code(model: &Model, kind: KindId) -> u32 {
    kind as u32 + if model.kinds[kind].is_fixed() { FIXED } else { MOBILE }
}

/// A cell's coordinates share one word.
pub fn pack_cell([x, y]: [u32; 2]) -> u32 {
    x | y << 16
}

pub fn unpack_cell(word: u32) -> [u32; 2] {
    [word & 0xffff, word >> 16]
}

/// The degrees in an agent's state word.
pub fn heading_in(state: u32) -> f32 {
    (state & 0xffff) as f32 / 128.0
}

/// The life in an agent's state word. See `agent.wgsl`.
pub const LIFE_SHIFT: u32 = 27;
pub const DEAD: u32 = 0;
pub const ALIVE: u32 = 1;
pub const DYING: u32 = 2;
/// More of that word: the heading, the program counter between ticks, and a flag.
pub const HEADING: u32 = 0xffff;
pub const AT_REST: u32 = 0x7ff << 16;
pub const HAS_MOVED: u32 = 1 << 29;

/// Beside a host's count of places freed. See `errand.wgsl`.
pub const WAS_TAKEN: u32 = 1 << 31;

/// Where things are in the control buffer, in words.
#[derive(Clone, Debug)]
pub struct Control {
    searches: u32,
    world_vars: u32,
    aggregates: u32,
    series: u32,
    series_count: u32,
    figures: u32,
    world_locals: u32,
    story: u32,

    samples: u32,
    row: u32,
}

impl Control {
    pub fn new(model: &Model) -> Self {
        let searches = HEADER + COUNTERS * model.kinds.len() as u32;
        let world_vars = searches + SEARCH_WORDS * model.fields.len() as u32;
        let aggregates = world_vars + TOTAL_WORDS * model.world_vars.len() as u32;
        let series = aggregates + TOTAL_WORDS * model.aggregates.len() as u32;
        let figures = series + TOTAL_WORDS * model.series.len() as u32;
        let world_locals = figures + FIGURES * (model.offers.len() as u32 + 1);
        let story =
            world_locals + model.world_scripts().map(|script| script.flow.locals.len()).max().unwrap_or(0) as u32;

        let lines_per_job = model.trace.map_or(0, |_| model.flows().map(Flow::most_notes).sum::<u32>() + 4);
        let samples = story + 1 + 2 * lines_per_job * TRACED_JOBS;
        let row = METRIC_WORDS * model.metrics.len() as u32;
        Self {
            searches,
            world_vars,
            aggregates,
            series,
            series_count: model.series.len() as u32,
            figures,
            world_locals,
            story,
            samples,
            row,
        }
    }

    pub fn counter(kind: KindId, counter: Counter) -> u32 {
        HEADER + COUNTERS * kind as u32 + counter as u32
    }

    pub fn changed(&self, field: FieldId) -> u32 {
        self.searches + SEARCH_WORDS * field as u32
    }

    pub fn search(&self, field: FieldId) -> u32 {
        self.changed(field) + 1
    }

    /// The total of this round's `+=`.
    pub fn world_change(&self, var: usize) -> u32 {
        self.world_vars + TOTAL_WORDS * var as u32
    }

    pub fn world_value(&self, var: usize) -> u32 {
        self.world_change(var) + 1
    }

    pub fn aggregate(&self, aggregate: usize) -> u32 {
        self.aggregates + TOTAL_WORDS * aggregate as u32
    }

    pub fn series(&self) -> u32 {
        self.series
    }

    pub fn figure(&self, offer: usize, figure: Figure) -> u32 {
        self.figures + FIGURES * offer as u32 + figure as u32
    }

    pub fn world_local(&self, local: usize) -> u32 {
        self.world_locals + local as u32
    }

    /// The trace. See `tell` in `message.wgsl`.
    pub fn story(&self) -> u32 {
        self.story
    }

    pub fn sample(&self, row: u32) -> u32 {
        self.samples + self.row * row
    }

    /// The series' histograms come last, because the CPU never reads them.
    pub fn histograms(&self) -> u32 {
        self.sample(SAMPLE_ROWS)
    }

    pub fn words(&self) -> u32 {
        self.histograms() + SERIES_BINS * self.series_count
    }
}
