//! Which runs can share a flock, how many, and how their kernels are shaped.

use crate::codegen::{self, Program, Shape};
use crate::gpu::Gpu;
use crate::layout::{Capacities, Layout, Replicas};
use crate::model::Model;
use crate::sim::Sim;
use crate::sim::engine::is_tiny;

/// A flock takes at most this much memory, unless its size is given.
const MOST_BYTES: u64 = 512 << 20;
/// The lanes that a software adapter runs in step.
const VECTOR: u32 = 8;

/// Models of one family have the same kernels, passes and layout. They differ in dials, and in what the CPU works out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Family {
    /// None for models that do not compile.
    digest: Option<blake3::Hash>,
    pub flock_size: u32,
}

impl Family {
    pub fn of(gpu: &Gpu, model: &Model, at_once: Option<u32>) -> Self {
        let Ok(program) = codegen::compile(model, gpu.shape) else { return Self { digest: None, flock_size: 1 } };
        let layout = Layout::new(model, &program, gpu.limits, Capacities::at_start(model));
        let mut hasher = blake3::Hasher::new();
        for kernel in &program.kernels {
            hasher.update(kernel.wgsl.as_bytes()).update(format!("{:?}", kernel.over).as_bytes());
        }
        let Program { setup, entries, rules, arrivals, tick, sample, tidy, renumber, searches, .. } = &program;
        let passes = (setup, entries, rules, arrivals, tick, sample, tidy, renumber, searches);
        let (arrays, planes) = (&layout.arrays, &layout.planes);
        let places = (&program.control, &arrays.capacities, &arrays.records, &planes.places, planes.height);
        hasher.update(format!("{passes:?} {places:?} {:?}", program.faults).as_bytes());
        Self { digest: Some(hasher.finalize()), flock_size: flock_size(gpu, model, &layout, at_once) }
    }
}

/// Enough replicas to keep the adapter busy. More would only put more at stake if the process were killed.
pub fn flock_size(gpu: &Gpu, model: &Model, layout: &Layout, at_once: Option<u32>) -> u32 {
    let items = layout.arrays.capacities.pools.iter().fold(model.grid.cells(), |sum, pool| sum.saturating_add(*pool));
    let busy = if gpu.is_software() { 1 << 19 } else { 1 << 24 } / items.max(1);
    let wanted = at_once.map_or(busy.min(MOST_BYTES / layout.bytes()), u64::from);
    let affordable = gpu.available_memory().map_or(u64::MAX, |free| free / 4 / layout.bytes());
    let size = wanted.min(affordable).min(layout.room_for_replicas().into()) as u32;
    match size {
        // A trace is told by job, and so needs the jobs to itself.
        _ if model.trace.is_some() => 1,
        VECTOR.. => size / VECTOR * VECTOR,
        _ => size.max(1),
    }
}

/// A software adapter pays for a whole vector of lanes even if only one has work, and a small world has few agents.
/// So there a lane is a replica, which visits its agents and cells alone. Hardware gives each replica its workgroups.
pub fn arrange(host: &Sim, count: u32) -> (Shape, Replicas) {
    let shape = host.gpu().shape;
    if shape.strip > 1 && (count >= VECTOR || is_tiny(host.model(), host.layout())) {
        (Shape { lanes: 1, strip: 256, ..shape }, Replicas { count: count.next_multiple_of(VECTOR), abreast: VECTOR })
    } else {
        (shape, Replicas { count, abreast: 1 })
    }
}
