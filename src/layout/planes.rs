//! Planes, interleaved row by row in tables.

use super::{ALIGNMENT, Limits};
use crate::codegen::store::{Plane, Store};
use crate::codegen::{layer_pitch, mask_words};
use crate::model::Model;
use std::collections::{BTreeMap, BTreeSet};

/// One buffer of rows, or two that trade places every tick.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Words in a row.
    pub stride: u64,
    pub is_double: bool,
}

/// Which buffer of a double table a kernel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Current,
    Next,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub table: usize,
    pub side: Side,
    /// Where the plane starts in each row, and how many words it takes there.
    pub offset: u64,
    pub words: u64,
}

pub struct Planes {
    pub tables: Vec<Table>,
    pub places: BTreeMap<Plane, Place>,
    pub height: u32,
    /// See `stored_row` in `grid.wgsl`.
    pub is_folded: bool,
}

impl Planes {
    pub fn new(model: &Model, stores: &BTreeSet<Store>, limits: Limits) -> Self {
        let height = model.grid.height;
        let mut planes = Self { tables: Vec::new(), places: BTreeMap::new(), height, is_folded: false };
        let words_within = |bytes: u64| bytes / 4 / u64::from(height);
        // Small tables need no bands, but each takes a binding, and a kernel has few.
        let most_tables = (limits.bindings.saturating_sub(4) as usize / 3).max(1);
        for store in stores {
            let Store::Plane(plane) = *store else { continue };
            let words = match plane {
                Plane::Next(_) => continue,
                Plane::Held(_) | Plane::Closed(_) => u64::from(mask_words(&model.grid)),
                Plane::Field(field) => u64::from(layer_pitch(model)) * u64::from(model.fields[field].layers()),
                _ => u64::from(model.grid.width),
            };
            let words = words.next_multiple_of(ALIGNMENT);
            let is_double = matches!(plane, Plane::Field(field) if model.fields[field].sweeps() > 0);
            let alike = || planes.tables.iter().enumerate().filter(|(_, table)| table.is_double == is_double);
            let bytes = if alike().count() < most_tables { limits.binding } else { limits.buffer };
            let shared = alike()
                .min_by_key(|(_, table)| table.stride)
                .filter(|(_, table)| table.stride + words <= words_within(bytes));
            let table = shared.map_or(planes.tables.len(), |(index, _)| index);
            if table == planes.tables.len() {
                planes.tables.push(Table { stride: 0, is_double });
            }
            let place = Place { table, side: Side::Current, offset: planes.tables[table].stride, words };
            planes.tables[table].stride += words;
            planes.places.insert(plane, place);
            if let (Plane::Field(field), true) = (plane, is_double) {
                planes.places.insert(Plane::Next(field), Place { side: Side::Next, ..place });
            }
        }
        planes.is_folded = model.grid.wrap && planes.largest_buffer().is_some_and(|bytes| bytes > limits.binding);
        planes
    }

    pub fn buffer_bytes(&self, table: &Table) -> u64 {
        (4 * table.stride).saturating_mul(self.height.into())
    }

    pub fn largest_buffer(&self) -> Option<u64> {
        self.tables.iter().map(|table| self.buffer_bytes(table)).max()
    }

    pub fn bytes(&self) -> u64 {
        let both_sides = |table: &Table| self.buffer_bytes(table).saturating_mul(1 + u64::from(table.is_double));
        self.tables.iter().map(both_sides).fold(0, u64::saturating_add)
    }

    pub fn agent_bytes(&self) -> u64 {
        let is_field =
            |plane: &Plane| matches!(plane, Plane::Field(_) | Plane::Next(_) | Plane::Held(_) | Plane::Closed(_));
        self.places
            .iter()
            .filter(|(plane, _)| !is_field(plane))
            .map(|(_, place)| 4 * place.words * u64::from(self.height))
            .sum()
    }

    pub fn stored_row(&self, y: u32) -> u32 {
        match self.is_folded {
            true if 2 * y < self.height => 2 * y,
            true => 2 * (self.height - y) - 1,
            false => y,
        }
    }

    /// The runs of world rows that are stored in `rows`.
    pub fn world_rows(&self, rows: std::ops::Range<u32>) -> Vec<std::ops::Range<u32>> {
        if !self.is_folded {
            return vec![rows];
        }
        let halves =
            [rows.start.div_ceil(2)..rows.end.div_ceil(2), self.height - rows.end / 2..self.height - rows.start / 2];
        halves.into_iter().filter(|half| !half.is_empty()).collect()
    }
}
