//! A sweep of `shoe-store` against single runs, and its memory over 2,000 runs. Run with `cargo bench`.
//!
//! Runs are an hour of the store's day long, unless a number of ticks is given, as in `-- 28800`.

use scentfield::Gpu;
use scentfield::sweep::{self, News, Plan, Request, Run, Store, Vary};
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

fn speed(folder: &Path, ticks: u32) -> Result<()> {
    // Fills the driver's cache of kernels for both sides.
    time(folder, "sweep shoe-store --ticks 50 --seeds 8 --out warm")?;
    time(folder, "run shoe-store --ticks 50")?;
    let (swept, _) = time(folder, &format!("sweep shoe-store --ticks {ticks} --seeds {REPLICATES} --out timed"))?;
    let (rows, mut best) = (std::fs::read_to_string(folder.join("timed/results.csv"))?, f64::MAX);
    for seed in (0..TIMED_RUNS).map(|nth| nth * (REPLICATES - 1) / (TIMED_RUNS - 1)) {
        let (seconds, text) = time(folder, &format!("run shoe-store --ticks {ticks} --seed {seed}"))?;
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

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    speed(folder.path(), std::env::args().find_map(|word| word.parse().ok()).unwrap_or(3600))?;
    memory(folder.path())
}
