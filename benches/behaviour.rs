//! What rules cost when they are not due, and what a tick costs the CPU. Run with `cargo bench`.

#[expect(dead_code, reason = "no benchmark needs all of it")]
mod support;

use scentfield::{Gpu, Result, Sim};

const HOURS_IN_A_WEEK: u32 = 168;

fn buildings() -> String {
    format!("[world]\nsize = [2000, 2000]\ndt = '1h'\n[kinds.building]\ncount = 1000000\n{}", support::weekly_rules(10))
}

/// Milliseconds a tick on the clock, and on the thread that drives the GPU.
fn time(sim: &mut Sim, ticks: u32) -> Result<[f64; 2]> {
    let lap = support::lap(sim, ticks)?;
    Ok([lap.seconds, lap.cpu_seconds].map(|seconds| 1e3 * seconds / f64::from(lap.ticks)))
}

fn main() -> Result<()> {
    let gpu = Gpu::open(None)?;
    println!("{}", gpu.info.name);

    let mut sim = Sim::new(&gpu, scentfield::load_text(&buildings(), &[""; 0])?)?;
    let (mut quiet, mut due) = (f64::MAX, f64::MAX);
    for _ in 0..5 {
        quiet = quiet.min(time(&mut sim, HOURS_IN_A_WEEK - 1)?[0]);
        due = due.min(time(&mut sim, 1)?[0]);
    }
    println!(
        "a million buildings with ten weekly rules: {quiet:.4} ms a tick with none due, {due:.2} ms with all: {:.4} of it",
        quiet / due
    );

    let mall = |side: u32| Sim::new(&gpu, scentfield::load("mall", &[format!("world.repeat=[{side},{side}]")])?);
    let mut neighbour = mall(100)?;
    for mut sim in [mall(1)?, mall(100)?] {
        time(&mut sim, 100)?;
        let [clock, alone] = time(&mut sim, 200)?;
        // A software adapter shares the CPU's caches, so a large world leaves them cold for the code that drives it.
        // Running the same large world before each tick gives both sizes the same start.
        let mut cold = 0.0;
        for _ in 0..100 {
            time(&mut neighbour, 1)?;
            cold += time(&mut sim, 1)?[1] / 100.0;
        }
        let stores = sim.model().grid.cells() / sim.model().terrain.cells.len() as u64;
        println!(
            "{stores:>5} stores: {clock:.2} ms a tick, of which CPU {alone:.3} ms by itself, {cold:.3} ms with cold caches"
        );
    }
    Ok(())
}
