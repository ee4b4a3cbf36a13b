//! `scentfield doctor`.

use super::{GpuArgs, print};
use scentfield::layout::format_bytes;
use scentfield::sim::Value;
use scentfield::{Error, Result, Sim};

/// A world whose metrics are all true if the adapter works.
const TRIAL: &str = r#"
[world]
size = [64, 48]
ticks = 20
[fields.heat]
type = "diffusion"
init = "2"
[fields.way]
type = "distance"
sources = ["post"]
[kinds.post]
solid = false
positions = [[0, 0]]
[kinds.walker]
count = 500
needs = [{ do = "deposit(heat, 1); wander()" }]
[metrics]
heat_is_kept = "abs(sum(cells, heat) - 2 * 64 * 48 - 500 * tick) < 0.1"
distances_are_right = "max(cells, abs(way - max(x, y) - (sqrt(2) - 1) * min(x, y))) < 0.001"
solids_keep_apart = "sum(cells, count_near(walker, here)) == 500"
"#;

pub fn run(args: &GpuArgs) -> Result<()> {
    print(&format!("scentfield {}", env!("CARGO_PKG_VERSION")))?;
    for info in scentfield::gpu::adapters().iter().map(wgpu::Adapter::get_info) {
        print(&format!(
            "adapter: {} ({:?}, {:?}, {} {})",
            info.name, info.device_type, info.backend, info.driver, info.driver_info
        ))?;
    }
    let gpu = args.open()?;
    print(&format!("using: {}", gpu.info.name))?;
    let (binding, buffer) = (format_bytes(gpu.limits.binding), format_bytes(gpu.limits.buffer));
    print(&format!("limits: {binding} a binding, {} bindings a kernel, {buffer} a buffer", gpu.limits.bindings))?;
    if let Some(bytes) = gpu.available_memory() {
        print(&format!("memory: {} available", format_bytes(bytes)))?;
    }
    let mut sim = Sim::new(&gpu, scentfield::load_text(TRIAL, &[""; 0])?)?;
    sim.run_until(sim.model().ticks, |_| Ok(()))?;
    match sim.model().metrics.iter().zip(&sim.metrics().values).find(|(_, value)| **value != Value::Bool(true)) {
        Some((metric, _)) => Err(Error::Gpu(format!("the trial world failed `{}`; try a newer driver", metric.name))),
        None => print("trial world: ok"),
    }
}
