//! Arrays of records. Small ones share buffers; one larger than a binding has a buffer for each piece.

use super::{ALIGNMENT, Limits, MOST_AGENTS};
use crate::codegen::store::{Array, Column, Dial, Store, Tally};
use crate::codegen::{CHOOSY_STRIP, SCAN_BLOCK, offer_starts, patches, quiet_tiles, search_tiles};
use crate::model::{KindId, Model};
use std::collections::{BTreeMap, BTreeSet};

/// How many agents there is room for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capacities {
    /// By kind.
    pub pools: Vec<u64>,
    pub serials: u64,
}

impl Capacities {
    pub fn at_start(model: &Model) -> Self {
        let mut capacities = Self { pools: vec![0; model.kinds.len()], serials: 0 };
        let mut total: u64 = 0;
        for kind in model.pooled_kinds() {
            let count = model.starting_count(kind);
            capacities.pools[kind] = if model.is_spawned(kind) { Self::with_headroom(count) } else { count };
            total = total.saturating_add(count);
        }
        let has_births = model.pooled_kinds().any(|kind| model.is_spawned(kind));
        capacities.serials = if has_births { Self::with_headroom(total) } else { total };
        capacities
    }

    pub fn with_headroom(count: u64) -> u64 {
        count.saturating_mul(2).clamp(256, MOST_AGENTS).max(count)
    }
}

/// Where one array lies.
#[derive(Clone, Debug)]
pub struct Records {
    pub columns: Vec<Column>,
    /// Each column is stored for this many records, then the next. Long runs suit kernels that visit every record.
    pub run: u64,
    pub length: u64,
    /// Records in a piece: a power of two.
    pub piece: u64,
    /// The buffer of each piece, and where the first starts, in words.
    pub buffers: std::ops::Range<usize>,
    pub offset: u64,
}

impl Records {
    pub fn words(&self) -> u64 {
        self.words_for(self.length)
    }

    fn words_for(&self, records: u64) -> u64 {
        records.max(1).next_multiple_of(self.run).saturating_mul(self.columns.len() as u64)
    }

    /// The records in each piece.
    pub fn pieces(&self) -> impl Iterator<Item = std::ops::Range<u64>> + '_ {
        (0..self.buffers.len() as u64).map(|piece| piece * self.piece..((piece + 1) * self.piece).min(self.length))
    }

    pub fn piece_words(&self, piece: usize) -> u64 {
        self.words_for((self.length - piece as u64 * self.piece).min(self.piece))
    }

    /// Where a word lies within its piece, not counting `offset`.
    pub fn word(&self, record: u64, column: Column) -> usize {
        let (record, place) = (record % self.piece, self.columns.iter().take_while(|other| **other != column).count());
        (record / self.run * self.run * self.columns.len() as u64 + place as u64 * self.run + record % self.run)
            as usize
    }
}

pub struct Arrays {
    pub capacities: Capacities,
    pub records: BTreeMap<Array, Records>,
    pub queue_starts: BTreeMap<KindId, u64>,
    /// Buffers that arrays share, in words. Pieces come after them in the numbering.
    arenas: Vec<u64>,
}

impl Arrays {
    pub fn new(model: &Model, stores: &BTreeSet<Store>, limits: Limits, capacities: Capacities) -> Self {
        let mut arrays =
            Self { capacities, records: BTreeMap::new(), queue_starts: BTreeMap::new(), arenas: Vec::new() };
        let mut columns: BTreeMap<Array, BTreeSet<Column>> = BTreeMap::new();
        let mut queued = 0;
        for store in stores {
            match *store {
                Store::Own(kind, column) => _ = columns.entry(Array::Agents(kind)).or_default().insert(column),
                Store::Any(array, column) => _ = columns.entry(array).or_default().insert(column),
                Store::Dial(Dial::QueueStart(kind)) => {
                    arrays.queue_starts.insert(kind, queued);
                    queued = queued.saturating_add(arrays.capacities.pools[kind]);
                }
                _ => {}
            }
        }
        let binding = limits.binding / 4;
        for (array, columns) in columns {
            let length = if array == Array::Queue { queued } else { arrays.length(model, array) };
            let run =
                if matches!(array, Array::Agents(_) | Array::Tally(..) | Array::Hosts | Array::Lines) { 32 } else { 1 };
            let piece = 1 << (binding / columns.len() as u64).max(32).ilog2();
            let records =
                Records { columns: columns.into_iter().collect(), run, length, piece, buffers: 0..0, offset: 0 };
            arrays.records.insert(array, records);
        }
        for records in arrays.records.values_mut().filter(|records| records.length <= records.piece) {
            let words = records.words().next_multiple_of(ALIGNMENT);
            let arena = arrays.arenas.iter().position(|used| used + words <= binding).unwrap_or_else(|| {
                arrays.arenas.push(0);
                arrays.arenas.len() - 1
            });
            (records.buffers, records.offset) = (arena..arena + 1, arrays.arenas[arena]);
            arrays.arenas[arena] += words;
        }
        let mut next = arrays.arenas.len();
        for records in arrays.records.values_mut().filter(|records| records.length > records.piece) {
            records.buffers = next..next + records.length.div_ceil(records.piece) as usize;
            next = records.buffers.end;
        }
        arrays
    }

    fn length(&self, model: &Model, array: Array) -> u64 {
        let (grid, serials) = (&model.grid, self.capacities.serials);
        match array {
            Array::Agents(kind) | Array::Listed(kind) | Array::Spare(kind) => self.capacities.pools[kind],
            // With a last workgroup's worth to spare.
            Array::Extents => self.capacities.pools.iter().max().map_or(0, |most| most / u64::from(CHOOSY_STRIP)) + 256,
            Array::Stirred(_) => quiet_tiles(grid),
            Array::Tiles(field) => search_tiles(model, field),
            // One more of each, because kernels look at record 0 whether or not there are any.
            Array::Hosts => offer_starts(model)[model.offers.len()][0].saturating_add(1),
            Array::Lines => offer_starts(model)[model.offers.len()][1].saturating_add(1),
            Array::Lanes => offer_starts(model)[model.offers.len()][2].saturating_add(1),
            Array::Zones => model.offers.len() as u64 * model.region_count() + 1,
            // In a tick an agent can leave one line and join another, and its slot's last owner can have left one.
            Array::Events => (0..model.kinds.len())
                .filter(|kind| model.kinds[*kind].runs_errands)
                .fold(1, |sum, kind| self.capacities.pools[kind].saturating_mul(3).saturating_add(sum)),
            Array::Mail | Array::Roll => serials,
            Array::Calls => 1 + model.room_count(),
            Array::Tally(tally, level) => {
                let children = model.pooled_kinds().filter(|kind| model.is_spawned(*kind)).count().max(1);
                let entries = match tally {
                    Tally::Ranks => serials.saturating_mul(children as u64).div_ceil(32),
                    Tally::Open => u64::from(grid.width.div_ceil(32)) * u64::from(grid.height),
                    Tally::Patches => patches(grid),
                    Tally::Demand(_) => serials,
                };
                // One spare entry at the end, whose prefix is the total.
                entries.saturating_add(1).div_ceil(u64::from(SCAN_BLOCK).pow(level))
            }
            Array::Queue => 0,
        }
    }

    /// The words in each buffer.
    pub fn buffer_words(&self) -> Vec<u64> {
        let cut = self.records.values().filter(|records| records.length > records.piece);
        let pieces = cut.flat_map(|records| (0..records.buffers.len()).map(|piece| records.piece_words(piece)));
        self.arenas.iter().copied().chain(pieces).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.records.values().map(|records| records.words().saturating_mul(4)).fold(0, u64::saturating_add)
    }
}
