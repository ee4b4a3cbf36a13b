//! Small worlds: a sweep of `shoe-store` against single runs, its memory over 2,000 runs, and one run's tick against
//! an empty dispatch. Run with `cargo bench`. Words after `--` choose among `speed`, `memory` and `tick`,
//! or name more world files to time a tick of.

use scentfield::sweep::{self, News, Plan, Request, Run, Store, Vary};
use scentfield::{Gpu, Sim};
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const REPLICATES: u32 = 256;
const TIMED_RUNS: u32 = 3;

/// The command's seconds and standard output.
fn time(folder: &Path, arguments: &str) -> Result<(f64, String)> {
    let started = Instant::now();
    let output =
        Command::new(env!("CARGO_BIN_EXE_scentfield")).current_dir(folder).args(arguments.split(' ')).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok((started.elapsed().as_secs_f64(), String::from_utf8(output.stdout)?))
}

fn speed(folder: &Path) -> Result<()> {
    // Fills the driver's cache of kernels for both sides.
    let ticks = scentfield::load("shoe-store", &[""; 0])?.ticks;
    time(folder, "sweep shoe-store --seeds 2 --out warm")?;
    time(folder, "run shoe-store")?;
    let (swept, _) = time(folder, &format!("sweep shoe-store --seeds {REPLICATES} --out timed"))?;
    let (rows, mut best) = (std::fs::read_to_string(folder.join("timed/results.csv"))?, f64::MAX);
    for seed in (0..TIMED_RUNS).map(|nth| nth * (REPLICATES - 1) / (TIMED_RUNS - 1)) {
        let (seconds, text) = time(folder, &format!("run shoe-store --seed {seed}"))?;
        let hash = text.split_whitespace().last().unwrap_or_default();
        if !rows.contains(&format!("\n{seed},{hash},")) {
            return Err(format!("the sweep and `run` disagree on seed {seed}").into());
        }
        best = best.min(seconds);
    }
    let apart = best * f64::from(REPLICATES);
    println!("a sweep of {REPLICATES} replicates of shoe-store, {ticks} ticks each: {swept:.1} s");
    println!("{REPLICATES} runs, as {REPLICATES} times the fastest of {TIMED_RUNS}: {apart:.0} s");
    println!("the sweep takes 1/{:.1} of the time; the target is 1/10", apart / swept);
    Ok(())
}

fn resident_mebibytes() -> Option<u64> {
    let (mut system, me) = (sysinfo::System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[me]), false);
    Some(system.process(me)?.memory() >> 20)
}

fn memory(folder: &Path) -> Result<()> {
    let plan = Plan::new(Request {
        world: "shoe-store".into(),
        vary: vec![Vary::parse("buy_chance=0..1")?],
        latin: Some(200),
        seeds: 10,
        ticks: Some(60),
        series: true,
        ..Request::default()
    })?;
    let (gpu, store) = (Gpu::open(None)?, Store::open(&folder.join("many"), &plan)?);
    let (runs, mut marks) = (plan.runs().collect::<Vec<Run>>(), (1..=4).map(|quarter| 500 * quarter).peekable());
    sweep::run(&gpu, &store, &runs, None, &mut |news| {
        if let Some(mark) = marks.next_if(|mark| matches!(news, News::Progress(done) if done + 0.5 > f64::from(*mark)))
        {
            println!("memory after {mark} runs: {} MiB", resident_mebibytes().unwrap_or(0));
        }
        Ok(())
    })?;
    sweep::merge(&store)?;
    println!("memory after merging: {} MiB, on {}", resident_mebibytes().unwrap_or(0), gpu.info.name);
    Ok(())
}

/// Microseconds for a dispatch of one invocation that does nothing.
fn empty_dispatch(gpu: &Gpu) -> Result<f64> {
    let (pipeline, count) = (gpu.pipeline("empty", "@compute @workgroup_size(1) fn main() {}", None), 5000);
    let started = Instant::now();
    gpu.wait(gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        pass.set_pipeline(&pipeline);
        (0..count).for_each(|_| pass.dispatch_workgroups(1, 1, 1));
    }))?;
    Ok(1e6 * started.elapsed().as_secs_f64() / f64::from(count))
}

/// Each figure is the best of five, timed in turns.
fn tick(world: &str) -> Result<()> {
    let gpu = Gpu::open(None)?;
    let mut sim = Sim::new(&gpu, scentfield::load(world, &[""; 0])?)?;
    sim.prepare_for(u32::MAX)?;
    let (mut tick, mut empty) = (f64::MAX, f64::MAX);
    for _ in 0..5 {
        let started = Instant::now();
        sim.run_until(sim.tick() + 4800, |_| Ok(()))?;
        tick = tick.min(1e6 * started.elapsed().as_secs_f64() / 4800.0);
        empty = empty.min(empty_dispatch(&gpu)?);
    }
    println!("{world}: a tick takes {tick:.1} µs, or {:.1} empty dispatches of {empty:.1} µs", tick / empty);
    Ok(())
}

fn main() -> Result<()> {
    let (folder, words) = (tempfile::tempdir()?, std::env::args().skip(1).collect::<Vec<_>>());
    let is_chosen =
        |part: &str| words.iter().all(|word| word.starts_with('-')) || words.iter().any(|word| word == part);
    if is_chosen("speed") {
        speed(folder.path())?;
    }
    if is_chosen("memory") {
        memory(folder.path())?;
    }
    let files = words.iter().map(String::as_str).filter(|word| word.ends_with(".toml"));
    ["shoe-store", "tests/crowds/tills.toml"].into_iter().filter(|_| is_chosen("tick")).chain(files).try_for_each(tick)
}
