//! Times ordinary worlds against a plain kernel and a plain copy, all in one run.

mod chart;
mod yardstick;

pub use chart::chart;
pub use yardstick::Yardsticks;

use crate::codegen::Over;
use crate::codegen::store::{Array, Plane, Store};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::sim::Sim;
use serde::Serialize;
use std::time::{Duration, Instant};
use yardstick::Yardstick;

/// Each figure is the best of this many timings, which take turns with the plain kernel's.
const TIMINGS: usize = 3;
const TIMING: Duration = Duration::from_millis(300);

const SCENT: &str = r#"
[world]
size = [64, 64]
[fields.scent]
type = "scent"
sources = { flower = 1000 }
substeps = 8
init = "uniform(0, 1000)"
[kinds.flower]
density = 0.001
[kinds.rock]
density = 0.05
"#;

#[derive(Serialize)]
pub struct Report {
    pub adapter: String,
    pub driver: String,
    /// Bytes read plus bytes written by the faster of a buffer copy and a copying kernel.
    pub copy_gb_per_second: f64,
    pub empty_dispatch_seconds: f64,
    pub rows: Vec<Row>,
    /// Cases that did not fit, and why.
    pub skipped: Vec<String>,
}

#[derive(Serialize)]
pub struct Row {
    pub work: &'static str,
    /// Cells along each side.
    pub size: u32,
    pub agents: u64,
    pub cells_per_second: f64,
    pub agent_steps_per_second: f64,
    /// The least traffic that the passes need: each field pass, and each agent, read once and written once.
    pub gb_per_second: f64,
    pub share_of_copy: f64,
    pub plain_cells_per_second: f64,
    /// Cell updates, or for `swarm` agent-steps, in the time of one plain cell update.
    pub ratio_to_plain: f64,
    /// All memory but the fields', over the agents.
    pub bytes_per_agent: Option<f64>,
}

pub const PLAIN: &str = "plain kernel";
pub const SWARM: &str = "swarm";

/// Times fields at each of `sizes` and `swarm` with each of `agents`. `show` is told what is starting.
pub fn run(gpu: &Gpu, sizes: &[u32], agents: &[u64], mut show: impl FnMut(&str)) -> Result<Report> {
    show("copy bandwidth");
    let mut report = Report {
        adapter: gpu.info.name.clone(),
        driver: format!("{} {}", gpu.info.driver, gpu.info.driver_info),
        copy_gb_per_second: yardstick::copy_bandwidth(gpu)? / 1e9,
        empty_dispatch_seconds: yardstick::empty_dispatch(gpu)?,
        rows: Vec::new(),
        skipped: Vec::new(),
    };
    let heat = crate::world::builtin::find("heat").map_or("", |builtin| builtin.text);
    let swarm = crate::world::builtin::find("swarm").map_or("", |builtin| builtin.text);
    let fields = [
        ("diffusion, 1 substep", heat, "fields.heat.substeps=1"),
        ("diffusion, 8 substeps", heat, "fields.heat.substeps=8"),
        ("scent, 8 substeps", SCENT, "fields.scent.substeps=8"),
    ];
    let mut cases: Vec<_> = sizes
        .iter()
        .flat_map(|size| fields.map(|(work, world, setting)| (work, world, *size, setting.to_owned())))
        .collect();
    // A quarter of the cells hold an agent.
    cases.extend(
        agents.iter().map(|count| {
            (SWARM, swarm, (4.0 * *count as f64).sqrt().ceil() as u32, format!("kinds.bug.count={count}"))
        }),
    );
    for (work, world, size, setting) in cases {
        show(&format!("{work} on {size}²"));
        let mut model = crate::load_text(world, &[format!("world.size=[{size},{size}]"), setting])?;
        (model.metrics, model.aggregates) = (Vec::new(), Vec::new());
        match Sim::new(gpu, model) {
            Ok(mut sim) => report.measure(work, &mut sim)?,
            Err(Error::Input(cause)) => report.skipped.push(format!("{work}: {cause}")),
            Err(error) => return Err(error),
        }
    }
    Ok(report)
}

/// Repeats a job in batches of a size that takes about [`TIMING`].
struct Timer {
    repeats: u32,
    best: f64,
}

impl Timer {
    fn new() -> Self {
        Self { repeats: 1, best: 0.0 }
    }

    /// Keeps the best rate so far, in repeats a second.
    fn time(&mut self, mut job: impl FnMut(u32) -> Result<()>) -> Result<()> {
        loop {
            let started = Instant::now();
            job(self.repeats)?;
            let seconds = started.elapsed().as_secs_f64();
            if seconds >= TIMING.as_secs_f64() / 2.0 {
                self.best = self.best.max(f64::from(self.repeats) / seconds);
                return Ok(());
            }
            self.repeats = (f64::from(self.repeats) * (TIMING.as_secs_f64() / seconds).min(16.0)).ceil() as u32;
        }
    }
}

impl Report {
    fn measure(&mut self, work: &'static str, sim: &mut Sim) -> Result<()> {
        let size = sim.model().grid.width;
        let plain = Yardstick::plain(sim.gpu(), size)?;
        let (mut ours, mut theirs) = (Timer::new(), Timer::new());
        // Agents need enough ticks to include sorting them.
        ours.repeats = if work == SWARM { crate::sim::TIDY_EVERY } else { 1 };
        for _ in 0..TIMINGS {
            theirs.time(|sweeps| plain.run(sweeps))?;
            ours.time(|ticks| sim.run_until(sim.tick() + ticks, |_| Ok(())))?;
        }
        let plain_rate = theirs.best * plain.items() as f64;
        let agents = sim.totals().agent_steps / u64::from(sim.tick());
        let cells_per_second = ours.best * sim.model().cell_updates() as f64;
        let agent_steps_per_second = ours.best * agents as f64;
        let row = |work, cells_per_second, bytes_per_second: f64| Row {
            work,
            size,
            agents: 0,
            cells_per_second,
            agent_steps_per_second: 0.0,
            gb_per_second: bytes_per_second / 1e9,
            share_of_copy: bytes_per_second / 1e9 / self.copy_gb_per_second,
            plain_cells_per_second: plain_rate,
            ratio_to_plain: cells_per_second / plain_rate,
            bytes_per_agent: None,
        };
        let (plain_row, mut own_row) =
            (row(PLAIN, plain_rate, 8.0 * plain_rate), row(work, cells_per_second, ours.best * traffic(sim, agents)));
        if work == SWARM {
            let bytes_per_agent = Some(sim.layout().agent_bytes() as f64 / agents as f64);
            own_row = Row {
                agents,
                agent_steps_per_second,
                ratio_to_plain: agent_steps_per_second / plain_rate,
                bytes_per_agent,
                ..own_row
            };
        } else if self.rows.last().is_none_or(|last| last.size != size) {
            self.rows.push(plain_row);
        }
        self.rows.push(own_row);
        Ok(())
    }
}

/// The least bytes that one tick moves.
fn traffic(sim: &Sim, agents: u64) -> f64 {
    let program = sim.program();
    let kernels = program.tick.iter().map(|pass| &program.kernels[pass.kernel]);
    let is_sweep = |kernel: &&crate::codegen::Kernel| {
        matches!(kernel.over, Over::Rows { .. })
            && kernel.uses.keys().any(|store| matches!(store, Store::Plane(Plane::Next(_))))
    };
    let record = sim.layout().arrays.records.get(&Array::Agents(0)).map_or(0, |records| records.columns.len());
    8.0 * (kernels.filter(is_sweep).count() as f64 * sim.model().grid.cells() as f64 + record as f64 * agents as f64)
}
