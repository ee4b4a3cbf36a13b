//! Names for everything that kernels read and write. Where each lies in memory is left to `layout`.

use crate::model::{DialId, FieldId, KindId, SelectorId};

/// A word for each cell, or a bit for each cell in a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plane {
    /// Walls, solids and bids.
    Cells,
    Field(FieldId),
    /// Where a field's next values go.
    Next(FieldId),
    /// Mask: cells that keep their value, and a distance's sources.
    Held(FieldId),
    /// Mask: cells that the field cannot enter.
    Closed(FieldId),
    DepositLow(FieldId),
    DepositHigh(FieldId),
    /// How many agents of a selection each cell holds.
    Census(SelectorId),
    /// The head of each cell's list of one kind's agents.
    First(KindId),
    /// One variable of the solid in each cell. It means nothing where there is none of that kind.
    Trait(KindId, usize),
    /// The id, plus 1, of the host of one kind in each cell.
    Seat(KindId),
    /// What the walker in a cell wants, and who wants that cell. See `walk.wgsl`.
    Wish,
    Push,
    /// The number of each cell's walled-off region.
    Region,
    /// The same for broadcasts, once walls have been edited. See `sim::rooms`.
    Room,
    /// The head of each cell's queue of claims.
    Queue,
    /// The last thing said in each cell. Only pictures read it.
    Speech,
}

/// A list of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Array {
    Agents(KindId),
    /// Agents as the last round left them, for others to read.
    Listed(KindId),
    /// Agents on their way to new slots.
    Spare(KindId),
    Queue,
    /// By serial number: the messages sent in this tick.
    Mail,
    /// By region: the broadcasts of this tick.
    Calls,
    /// By serial number: the kind, plus 1, of each living agent.
    Roll,
    /// Every offer's hosts, by region; each offer in each region; its lines; and the cells that they stand on.
    Hosts,
    Zones,
    Lines,
    Lanes,
    /// Those who have joined or left a line in this tick.
    Events,

    /// One of the three levels of a prefix sum.
    Tally(Tally, u32),
    /// The work lists of a distance search.
    Tiles(FieldId),
    /// When each tile of a field last changed. See `quiet.wgsl`.
    Stirred(FieldId),
    /// The first and last row of each strip of agents, during one pass.
    Extents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tally {
    /// A bitmap over serial numbers.
    Ranks,
    /// A bitmap of the cells that an agent could be put in.
    Open,
    /// Agents in each patch of the world, for sorting.
    Patches,
    /// The amounts asked of a world variable, in order of priority.
    Demand(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Column {
    Position,
    State,
    Id,
    IdHigh,
    /// A small number that no other agent of any kind has. Contests are settled by it.
    Serial,
    Var(usize),
    Local(usize),
    // An errand. See `errand.wgsl`.
    Errand,
    Phase,
    Place,
    Rank,
    Since,
    Patience,
    Held,
    Stuck,
    Waited,
    // The tables of offers. See `errand.wgsl` and `sim::furnish`.
    Spot,
    Facing,
    Layer,
    Line,
    Zone,
    Room,
    Busy,
    Freed,
    First,
    Count,
    WasFree,
    Entry,
    Free,
    Waiting,
    Serving,
    Offer,
    Lane,
    Places,
    Length,
    Holes,
    Joiners,
    LastHoles,
    LastJoiners,
    Stayed,
    Called,
    Key,
    /// Only for inspecting: the need last chosen with the low bits of its tick, and the block of its last claim, plus 1.
    Chosen,
    Claimed,
    // The rest matter only within a tick.
    /// What visitors have added to one of a host's variables.
    Change(usize),
    Goal,
    Amount,
    /// A value for a child.
    Gift(usize),
    Deposit(FieldId),
    /// A message, or a channel.
    Message(usize),
    /// The cell in which the agent was last counted, plus 1.
    Mark,
    Next,
    Threat,
    Strike,
    Doomed,
    Priority,
    What,
    Input,
    Kept,
    Prefix,
    Stamp,
    Even,
    Odd,
}

/// A word in the uniform buffer, which changes without recompiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dial {
    Setting(DialId),
    Length(Array),
    /// Where an array starts in its buffer.
    Offset(Array),
    /// Where a kind's nodes start in [`Array::Queue`].
    QueueStart(KindId),
    SerialCapacity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Store {
    Control,
    /// A buffer that the caller supplies.
    Output,
    Dial(Dial),
    Plane(Plane),
    /// A column of the agent being visited, so only its piece of the pool need be bound.
    Own(KindId, Column),
    /// A column of any record.
    Any(Array, Column),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Get,
    /// Four cells of a plane at once, from a column that is a multiple of 4.
    GetFour,
    Set,
    SetFour,
    Swap,
    Add,
    Max,
    Or,
}

impl Access {
    pub const ALL: [Self; 8] =
        [Self::Get, Self::GetFour, Self::Set, Self::SetFour, Self::Swap, Self::Add, Self::Max, Self::Or];

    pub fn name(self) -> String {
        snake(&self)
    }
}

impl Tally {
    pub fn name(self) -> String {
        match self {
            Self::Demand(var) => format!("demand{var}_level"),
            _ => snake(&self),
        }
    }
}

impl Array {
    fn name(self) -> String {
        match self {
            Self::Tally(tally, level) => format!("{}{level}", tally.name()),
            _ => snake(&self),
        }
    }
}

impl Store {
    /// What follows `get_` or `set_` in WGSL.
    pub fn name(self) -> String {
        match self {
            Self::Control | Self::Output => snake(&self),
            Self::Dial(Dial::Length(array)) => format!("length_{}", array.name()),
            Self::Dial(Dial::Offset(array)) => format!("offset_{}", array.name()),
            Self::Dial(dial) => snake(&dial),
            Self::Plane(plane) => snake(&plane),
            Self::Own(_, column) => format!("own_{}", snake(&column)),
            Self::Any(array, column) => format!("{}_{}", array.name(), snake(&column)),
        }
    }
}

/// `DepositLow(3)` becomes `deposit_low3`.
pub fn snake(value: &impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{value:?}").chars().filter(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
