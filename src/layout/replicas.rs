//! Copies of one small world that lie end to end in every buffer, so that one dispatch serves them all.
//!
//! Kernels are written as if there were one. The third dimension of a dispatch counts replicas, and the accessors add
//! where the replica starts. Each has its own `Now` and control block, which ends with its dials.

use super::link::dial_at;
use super::{ALIGNMENT, Layout};
use crate::codegen::store::Store;

/// This many of `Now` fill the smallest uniform binding that an adapter may have.
const MOST_REPLICAS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replicas {
    /// A multiple of `abreast`.
    pub count: u32,
    /// The replicas in one workgroup. If there are several, each kernel must have a single lane.
    pub abreast: u32,
}

impl Replicas {
    /// The declarations, the size of a workgroup, and the body of `main`.
    pub(super) fn entry_point(self) -> (String, String, String) {
        let frame = format!(
            "@group(0) @binding(0) var<uniform> nows: array<Now, {MOST_REPLICAS}>;\n\
             var<private> now: Now;\nvar<private> replica: u32;\n\
             fn sits_out() -> bool {{ return now.takes_part == 0u; }}\n"
        );
        let (lanes, replica, lane) = match self.abreast {
            1 => ("LANES".into(), "group.z".into(), "lane"),
            abreast => (abreast.to_string(), format!("group.z * {abreast}u + lane"), "0u"),
        };
        (frame, lanes, format!("replica = {replica}; now = nows[replica]; invoke(group, groups, {lane});"))
    }
}

impl Layout {
    pub fn replica_count(&self) -> u32 {
        self.replicas.map_or(1, |replicas| replicas.count)
    }

    /// The words from one replica's control block to the next.
    pub fn control_stride(&self) -> u64 {
        let words = u64::from(self.control_words);
        self.replicas.map_or(words, |_| (words + self.dials.len() as u64).next_multiple_of(ALIGNMENT))
    }

    /// The words that one replica's arrays take. Those of a world that can have replicas share a buffer.
    pub(super) fn arena_words(&self) -> u64 {
        self.arrays.buffer_words().first().copied().unwrap_or(0)
    }

    /// How many replicas fit with each buffer in one binding.
    pub fn room_for_replicas(&self) -> u32 {
        let control = u64::from(self.control_words) + self.dials.len() as u64 + ALIGNMENT;
        let largest = self.planes.largest_buffer().unwrap_or(0).max(4 * self.arena_words()).max(4 * control);
        let room = if self.arrays.buffer_words().len() > 1 { 0 } else { self.limits.binding / largest };
        room.min(MOST_REPLICAS.into()) as u32
    }

    /// WGSL to put before the place of one of a store's words.
    pub(super) fn replica_start(&self, store: Store) -> String {
        let stride = match store {
            _ if self.replicas.is_none() => return String::new(),
            Store::Output | Store::Dial(_) => return String::new(),
            Store::Control => format!("{}u", self.control_stride()),
            Store::Plane(plane) => {
                format!("{}u", self.planes.buffer_bytes(&self.planes.tables[self.planes.places[&plane].table]) / 4)
            }
            // A dial, so that pools can grow without recompiling.
            Store::Own(..) | Store::Any(..) => dial_at(self.dials.len()),
        };
        format!("replica * {stride} + ")
    }
}
