//! `scentfield sweep`.

use super::interrupt::Interrupt;
use super::{GpuArgs, WorldArgs, say};
use indicatif::{ProgressBar, ProgressStyle};
use scentfield::sweep::{self, News, Outcome, Place, Plan, Request, Run, Shard, Store, Vary};
use scentfield::{Error, Result};
use std::path::PathBuf;
use std::time::Instant;

/// A message names at most this many runs, and gives this many errors in full.
const MOST_LISTED: usize = 20;
const MOST_EXPLAINED: usize = 3;

#[derive(clap::Args)]
pub struct Sweep {
    #[command(flatten)]
    world: WorldArgs,
    /// Values for a parameter or a dotted key: `a,b,c`, `1..5` or `0..1:0.25`. Every combination is run
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<String>,
    /// Run a Latin hypercube of this many settings, instead of every combination
    #[arg(long, value_name = "N")]
    latin: Option<u32>,
    /// Run each setting with this many seeds, the same for every setting
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,
    /// Count the seeds up from this one, instead of the world's own
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Run until this tick, instead of the world's own `ticks`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    ticks: Option<u32>,
    /// Keep the results in this folder. Runs that it holds already are not run again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also write series.csv, with the metrics of every sampled tick
    #[arg(long)]
    series: bool,
    /// Do only the I-th of N shares. Under srun, mpirun or a Slurm job array, the share is found by itself
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run nothing: write the tables and the report, or list the runs that are missing
    #[arg(long, conflicts_with = "shard")]
    merge: bool,
    /// Have at most this many runs on the GPU at once. It changes no result
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    at_once: Option<u32>,
}

impl Sweep {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let place = Place::find(self.shard, &|name| std::env::var(name).ok())?;
        let plan = Plan::new(Request {
            world: self.world.world.clone(),
            fixed: self.world.settings.clone(),
            vary: self.vary.iter().map(|text| Vary::parse(text)).collect::<Result<_>>()?,
            latin: self.latin,
            seeds: self.seeds,
            first_seed: self.seed,
            ticks: self.ticks,
            series: self.series,
        })?;
        plan.warnings.iter().filter(|_| place.shard.index == 0).for_each(|warnings| say(warnings));
        let store = Store::open(&self.out, &plan)?;
        let own: Vec<Run> = (0..).zip(plan.runs()).filter(|(nth, _)| place.shard.has(*nth)).map(|it| it.1).collect();
        if !self.merge {
            self.run_missing(gpu, &store, place, &own)?;
        }

        let missing = store.missing();
        if missing.is_empty() {
            let failures = sweep::merge(&store)?;
            say(&format!("the results of {} runs are in {}", plan.run_count(), self.out.display()));
            return require_success(&plan, &failures);
        }
        let gap = format!("{} of {} runs are missing:{}", missing.len(), plan.run_count(), list(&plan, &missing));
        if self.merge || place.shard == Shard::WHOLE {
            return Err(Error::Unfinished(gap));
        }
        say(&format!("shard {} is done, and the last to finish will merge the results. {gap}", place.shard));
        // `mpirun` would kill the ranks that are still at work, so failures are left for the last one to report.
        let failure = |run: &Run| match store.read(*run)?.outcome {
            Outcome::Failed { error, .. } if !place.has_peers => Some((*run, error)),
            _ => None,
        };
        require_success(&plan, &own.iter().filter_map(failure).collect::<Vec<_>>())
    }

    fn run_missing(&self, gpu: &GpuArgs, store: &Store, place: Place, own: &[Run]) -> Result<()> {
        let to_do: Vec<Run> = own.iter().copied().filter(|run| store.is_to_do(*run)).collect();
        let who = if place.shard == Shard::WHOLE { String::new() } else { format!("shard {}: ", place.shard) };
        say(&format!("{who}{} runs to do, and {} done before", to_do.len(), own.len() - to_do.len()));
        if to_do.is_empty() {
            return Ok(());
        }
        let (started, interrupt) = (Instant::now(), Interrupt::catch());
        let gpu = gpu.choose(&sweep::allotted_adapters(&scentfield::gpu::adapters(), place.local_rank)?)?;
        let style = ProgressStyle::with_template("{bar:40} {percent}%, {eta} left");
        let bar = ProgressBar::new(1000 * to_do.len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
        let mut failed = 0;
        let result = sweep::run(&gpu, store, &to_do, self.at_once, &mut |news| {
            match news {
                News::Progress(runs) => bar.set_position((1000.0 * runs) as u64),
                News::Failed(run, _) => {
                    failed += 1;
                    if failed <= MOST_LISTED {
                        bar.suspend(|| say(&format!("warning: the run with {} failed", store.plan.describe(run))));
                    }
                }
            }
            match interrupt.has_come() {
                true => Err(Error::Unfinished("interrupted; the same command will do the runs that are left".into())),
                false => Ok(()),
            }
        });
        bar.finish_and_clear();
        let seconds = started.elapsed().as_secs_f64();
        result.map(|()| say(&format!("{who}{} runs in {seconds:.1} s on {}", to_do.len(), gpu.info.name)))
    }
}

fn list(plan: &Plan, runs: &[Run]) -> String {
    let lines = runs.iter().take(MOST_LISTED).map(|run| format!("\n  {}", plan.describe(*run)));
    lines.chain((runs.len() > MOST_LISTED).then(|| format!("\n  and {} more", runs.len() - MOST_LISTED))).collect()
}

fn require_success(plan: &Plan, failures: &[(Run, String)]) -> Result<()> {
    for (run, error) in failures.iter().take(MOST_EXPLAINED) {
        say(&format!("with {}:\n{error}\n", plan.describe(*run)));
    }
    match &failures.iter().map(|(run, _)| *run).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        runs => {
            Err(Error::Unfinished(format!("{} of {} runs failed:{}", runs.len(), plan.run_count(), list(plan, runs))))
        }
    }
}
