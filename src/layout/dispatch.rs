//! Cuts one pass into dispatches: one for each band of rows and each piece of a pool.

use super::{Layout, Side};
use crate::codegen::store::{Array, Store, snake};
use crate::codegen::{Kernel, Over};
use crate::error::{Error, Result};
use std::ops::Range;

const MOST_GROUPS: u32 = 65_535;

/// What a kernel binds to one of its storage slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Control,
    Output,
    Table(usize, Side),
    /// One of the arrays' buffers.
    Buffer(usize),
    /// The buffer that holds the agents of the dispatch.
    Piece,
}

impl Binding {
    pub(super) fn other_side(self) -> Self {
        match self {
            Self::Table(table, Side::Current) => Self::Table(table, Side::Next),
            Self::Table(table, Side::Next) => Self::Table(table, Side::Current),
            other => other,
        }
    }

    pub(super) fn name(self) -> String {
        format!("bound_{}", snake(&self))
    }
}

/// See `Window` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Window {
    pub step: u32,
    pub is_last_sweep: u32,
    pub base_row: u32,
    pub band_start: u32,
    pub band_end: u32,
    pub start: u32,
    pub end: u32,
    pub two: u32,
}

pub struct Dispatch {
    pub window: Window,
    /// The stored rows to bind.
    pub rows: Range<u32>,
    /// The buffer that [`Binding::Piece`] stands for.
    pub piece: usize,
    pub groups: [u32; 2],
}

impl Layout {
    /// The most rows that the kernel can bind at once, if that is not all of them.
    pub(super) fn rows_in_window(&self, kernel: &Kernel) -> Option<u32> {
        let stride = |store: &Store| match store {
            Store::Plane(plane) => Some(self.planes.tables[self.planes.places[plane].table].stride),
            _ => None,
        };
        let rows = self.limits.binding / 4 / kernel.uses.keys().filter_map(stride).max()?;
        (rows < self.planes.height.into()).then_some(rows as u32)
    }

    /// Each band's own stored rows, and those that it binds.
    fn bands(&self, kernel: &Kernel) -> Result<Vec<(Range<u32>, Range<u32>)>> {
        let height = self.planes.height;
        let Some(rows) = self.rows_in_window(kernel) else { return Ok(vec![(0..height, 0..height)]) };
        let margin = if self.planes.is_folded { 2 * kernel.reach } else { kernel.reach };
        let Some(most) = rows.checked_sub(2 * margin).filter(|most| *most > 0) else {
            let cause = format!(
                "the pass `{}` looks across {} rows, and only {rows} fit in one binding",
                kernel.name,
                2 * margin + 1
            );
            return Err(Error::Input(format!("this world is too wide for the adapter: {cause}")));
        };
        let own = height.div_ceil(height.div_ceil(most));
        let band = |start: u32| {
            (start..height.min(start + own), start.saturating_sub(margin)..height.min(start + own + margin))
        };
        Ok((0..height).step_by(own as usize).map(band).collect())
    }

    /// `pixels` is the number of items for a kernel over [`Over::Pixels`].
    pub fn dispatches(&self, kernel: &Kernel, pixels: u32) -> Result<Vec<Dispatch>> {
        let mut dispatches = Vec::new();
        for (band, rows) in self.bands(kernel)? {
            let mut add = |items: Range<u32>, piece: usize, groups: [u32; 2]| {
                let window = Window {
                    base_row: rows.start,
                    band_start: band.start,
                    band_end: band.end,
                    start: items.start,
                    end: items.end,
                    two: 2,
                    ..Window::default()
                };
                if !items.is_empty() {
                    dispatches.push(Dispatch { window, rows: rows.clone(), piece, groups });
                }
            };
            let mut add_items = |items: Range<u64>, piece: usize| {
                let groups = (items.end - items.start).div_ceil(kernel.group_size.into()).max(1) as u32;
                let lines = groups.div_ceil(MOST_GROUPS);
                add(items.start as u32..items.end as u32, piece, [groups.div_ceil(lines), lines]);
            };
            match kernel.over {
                Over::Items(count) => add_items(0..count.into(), 0),
                Over::Each(array) => add_items(0..self.arrays.records[&array].length, 0),
                Over::Pixels => add_items(0..pixels.into(), 0),
                // A level with one entry has nothing before it.
                Over::Blocks(array) => {
                    add_items(0..Some(self.arrays.records[&array].length).filter(|length| *length > 1).unwrap_or(0), 0)
                }
                Over::Agents(kind) => {
                    let pool = &self.arrays.records[&Array::Agents(kind)];
                    pool.pieces().zip(pool.buffers.clone()).for_each(|(slots, buffer)| add_items(slots, buffer));
                }
                Over::Rows { columns, rows: per_group } => {
                    let runs = if self.rows_in_window(kernel).is_some() {
                        self.planes.world_rows(band.clone())
                    } else {
                        vec![band.clone()]
                    };
                    for run in runs {
                        add(
                            run.clone(),
                            0,
                            [columns.div_ceil(kernel.group_size), (run.end - run.start).div_ceil(per_group)],
                        );
                    }
                }
            }
        }
        Ok(dispatches)
    }
}
