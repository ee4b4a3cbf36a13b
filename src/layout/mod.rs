//! Decides where planes and arrays lie in buffers, within an adapter's limits.
//!
//! Planes share buffers row by row, so a run of rows is a run of bytes. A kernel that cannot bind a whole
//! buffer runs once for each band of rows, through windows that overlap by as far as it looks.
//! Nothing is copied between bands. An array larger than a binding is cut into pieces instead.

mod arrays;
mod dispatch;
mod fuse;
mod link;
mod planes;
mod replicas;

pub use arrays::{Arrays, Capacities, Records};
pub use dispatch::{Binding, Dispatch, Window};
pub use fuse::FUSED_NOWS;
pub use link::Linked;
pub use planes::{Planes, Side, Table};
pub use replicas::Replicas;

use crate::codegen::Program;
use crate::codegen::store::{Array, Dial, Store};
use crate::error::{Error, Result};
use crate::model::Model;
use std::collections::BTreeSet;

/// A cell's coordinates share one word.
pub const LONGEST_SIDE: u32 = 65_535;
/// Priorities have 30 bits.
pub const MOST_AGENTS: u64 = 1 << 30;
/// Bindings start at multiples of 256 bytes.
const ALIGNMENT: u64 = 64;

/// What an adapter allows. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub binding: u64,
    pub buffer: u64,
    /// Storage buffers in one kernel.
    pub bindings: u32,
}

impl Limits {
    /// A typical desktop GPU, for sizing a world with no adapter at hand.
    pub const TYPICAL: Self = Self { binding: (1 << 31) - 256, buffer: 1 << 34, bindings: 16 };
}

pub struct Layout {
    pub limits: Limits,
    pub planes: Planes,
    pub arrays: Arrays,
    /// The words of the uniform buffer, in order.
    pub dials: Vec<Dial>,
    /// None for a world that has its buffers to itself.
    pub replicas: Option<Replicas>,
    pub control_words: u32,
}

impl Layout {
    pub fn new(model: &Model, program: &Program, limits: Limits, capacities: Capacities) -> Self {
        let stores: BTreeSet<Store> = program.kernels.iter().flat_map(|kernel| kernel.uses.keys().copied()).collect();
        let arrays = Arrays::new(model, &stores, limits, capacities);
        let asked = stores.iter().filter_map(|store| if let Store::Dial(dial) = store { Some(*dial) } else { None });
        let places = arrays.records.keys().flat_map(|array| [Dial::Offset(*array), Dial::Length(*array)]);
        let dials = asked.chain(places).collect::<BTreeSet<Dial>>().into_iter().collect();
        Self {
            limits,
            planes: Planes::new(model, &stores, limits),
            arrays,
            dials,
            replicas: None,
            control_words: program.control.words(),
        }
    }

    pub fn dial_values(&self, model: &Model) -> Vec<u32> {
        let value = |dial: &Dial| match *dial {
            Dial::Setting(dial) => model.dials[dial].bits(),
            Dial::Length(array) => self.arrays.records[&array].length as u32,
            Dial::Offset(array) => self.arrays.records[&array].offset as u32,
            Dial::QueueStart(kind) => self.arrays.queue_starts[&kind] as u32,
            Dial::SerialCapacity => self.arrays.capacities.serials as u32,
        };
        let mut values: Vec<u32> = self.dials.iter().map(value).collect();
        values.extend(self.replicas.map(|_| self.arena_words() as u32));
        values.resize(4 * self.dial_vectors(), 0);
        values
    }

    fn dial_vectors(&self) -> usize {
        (self.dials.len() + usize::from(self.replicas.is_some())).div_ceil(4).max(1)
    }

    /// All the GPU memory that the world takes, in bytes.
    pub fn bytes(&self) -> u64 {
        self.planes.bytes().saturating_add(self.arrays.bytes()).saturating_add(4 * u64::from(self.control_words))
    }

    /// The bytes that are there for agents' sake: everything but the fields.
    pub fn agent_bytes(&self) -> u64 {
        let is_for_fields = |array: &Array| matches!(array, Array::Tiles(_) | Array::Stirred(_));
        let arrays = self.arrays.records.iter().filter(|(array, _)| !is_for_fields(array));
        self.planes.agent_bytes() + arrays.map(|(_, records)| 4 * records.words()).sum::<u64>()
    }

    /// Refuses a world that passes a limit, or needs more than the `available` bytes.
    pub fn require_fit(&self, model: &Model, available: Option<u64>) -> Result<()> {
        let (width, height) = (model.grid.width, model.grid.height);
        let agents: u64 = self.arrays.capacities.pools.iter().fold(0, |sum, pool| sum.saturating_add(*pool));
        let cause = if let Some(available) = available.filter(|available| self.bytes() > *available) {
            format!("only {} is available", format_bytes(available))
        } else if width.max(height) > LONGEST_SIDE {
            format!("a side can be at most {LONGEST_SIDE} cells")
        } else if agents > 2 * MOST_AGENTS || self.arrays.capacities.serials > MOST_AGENTS {
            format!("it can have at most {MOST_AGENTS} agents")
        } else if let Some(largest) = self.planes.largest_buffer().filter(|largest| *largest > self.limits.buffer) {
            let limit = format_bytes(self.limits.buffer);
            format!("one of its fields takes {}, where this adapter's largest buffer is {limit}", format_bytes(largest))
        } else {
            return Ok(());
        };
        let need = format_bytes(self.bytes());
        Err(Error::Input(format!(
            "this world of {width} by {height} cells is too large: it needs {need} of memory, and {cause}"
        )))
    }

    /// Refuses a world whose kernels cannot bind what they need.
    pub fn require_bindings(&self, program: &Program) -> Result<()> {
        program.kernels.iter().try_for_each(|kernel| self.dispatches(kernel, 0).and(self.link(kernel).map(drop)))
    }

    /// Adds what the world needs to an allocation's `error`.
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::Gpu(cause) => {
                Error::Input(format!("this world needs {} of memory, and {cause}", format_bytes(self.bytes())))
            }
            other => other,
        }
    }
}

pub fn format_bytes(bytes: u64) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.max(1).ilog2() / 10 {
        0 => format!("{bytes} bytes"),
        power => format!("{:.1} {}", bytes as f64 / 1024_f64.powi(power as i32), units[power as usize]),
    }
}
