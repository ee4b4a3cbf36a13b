//! A world's state between ticks, in terms of the world and not of buffers. `docs/checkpoints.md` gives the format.
//!
//! Only what cannot be worked out again is kept. Counts of agents per cell, the calendar's queue and most masks
//! follow from the rest, and everything else matters only within a tick.

mod header;
mod load;
mod save;
mod sections;
mod tables;

pub(crate) use header::Header;
pub(crate) use sections::{Reader, Writer};

use super::Sim;
use crate::codegen::store::Plane;
use crate::model::{FieldId, Model};

/// Records are stored in blocks of this many, column by column.
const BLOCK: u64 = 16_384;

/// What a cell holds. A solid agent is `FIRST_KIND` plus the number of its kind.
const FLOOR: u8 = 0;
const WALL: u8 = 1;
const FIRST_KIND: u8 = 2;

/// A series' histogram has three levels, of which only the last is kept. See `series.wgsl`.
const BINS: u32 = 64 * 64 * 64;

/// Some words of each row of a plane.
struct Raster {
    name: String,
    plane: Plane,
    runs: Vec<std::ops::Range<usize>>,
}

impl Raster {
    fn bytes(&self, model: &Model) -> u64 {
        4 * self.runs.iter().map(|run| run.len() as u64).sum::<u64>() * u64::from(model.grid.height)
    }
}

impl Sim {
    /// A field's values and, if it is searched, the sources and obstacles that it was last searched with.
    /// Those lag behind the agents, and say whether the next tick searches again.
    fn rasters(&self, id: FieldId) -> Vec<Raster> {
        let (field, width) = (&self.model.fields[id], self.model.grid.width as usize);
        let pitch = crate::codegen::layer_pitch(&self.model) as usize;
        // The two copies of a field that advances trade places every tick.
        let plane = if field.sweeps() > 0 && self.tick % 2 == 1 { Plane::Next(id) } else { Plane::Field(id) };
        let runs = (0..field.layers() as usize).map(|layer| layer * pitch..layer * pitch + width).collect();
        let values = Raster { name: format!("field {}", field.name), plane, runs };
        let masks = [("sources", Plane::Held(id)), ("obstacles", Plane::Closed(id))]
            .into_iter()
            .filter(|(_, plane)| field.is_searched() && self.layout().planes.places.contains_key(plane))
            .map(|(what, plane)| {
                let inside = 1..1 + width.div_ceil(32);
                Raster { name: format!("{what} of {}", field.name), plane, runs: Vec::from([inside]) }
            });
        std::iter::once(values).chain(masks).collect()
    }
}

fn series_name(model: &Model, series: usize) -> String {
    match model.offers.iter().position(|offer| offer.waits == series) {
        Some(offer) => format!("waits at {}", model.offer_name(offer)),
        None => format!("series {}", model.series[series]),
    }
}
