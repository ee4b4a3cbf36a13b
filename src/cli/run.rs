//! `scentfield run`.

mod describe;
mod saver;
mod start;

pub use start::{Prepared, RunArgs};

use super::interrupt::Interrupt;
use super::{GpuArgs, print, say, trace};
use indicatif::{ProgressBar, ProgressStyle};
use saver::{Every, Saver, parse_every};
use scentfield::output::{Logs, Results, Summary, folder_of};
use scentfield::{Error, Progress, Result, Sim};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    args: RunArgs,
    /// Write metrics.csv, run.json, and the final agents and fields to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Tell the story of one agent, as in `salesperson:0`, or of the `world`
    #[arg(long, value_name = "KIND:ID")]
    trace: Option<String>,
    /// Save the world to this file at the end, and on Ctrl-C or SIGTERM
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Also save it every so many ticks, as in 5000, or so often by the wall clock, as in 10min
    #[arg(long, value_name = "TICKS|TIME", requires = "checkpoint", value_parser = parse_every)]
    checkpoint_every: Option<Every>,
}

/// Where what happens in a run goes.
struct Keeper {
    teller: trace::Teller,
    logs: Option<Logs>,
    saver: Option<Saver>,
    /// None for a run that has nothing to put in order.
    interrupt: Option<Interrupt>,
}

impl Run {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let started = Instant::now();
        let mut prepared = self.args.prepare()?;
        prepared.model_mut().trace =
            self.trace.as_deref().map(|whom| trace::find(prepared.model(), whom)).transpose()?;
        let interrupt = self.out.as_ref().or(self.checkpoint.as_ref()).map(|_| Interrupt::catch());
        let results = self.out.as_deref().map(Results::create).transpose()?;
        let saver =
            self.checkpoint.as_deref().map(|path| Saver::new(path, self.checkpoint_every, self.args.world.as_deref()));
        let (saver, logs) = (saver.transpose()?, self.logs(&mut prepared)?);
        let mut keeper = Keeper { teller: trace::Teller::new(self.json), logs, saver, interrupt };
        let mut sim = prepared.start(&gpu.open()?)?;
        sim.prepare_for(sim.model().ticks)?;
        let (setup, first, before) = (started.elapsed(), sim.tick(), [sim.totals().agent_steps, sim.cell_updates()]);
        if self.args.resume.is_some() && is_over(&sim) && self.args.ticks.is_none() {
            let why = if sim.is_stopped() { "its `stop` holds" } else { "give `--ticks` to go further" };
            say(&format!("note: the checkpoint is at tick {first}, where the run ends: {why}"));
        }
        if let Err(error) = keeper.run(&mut sim) {
            if let Some(Ok(path)) = results.zip(keeper.logs).map(|(results, logs)| results.keep_partial(logs)) {
                say(&format!("note: the metrics so far are in {}", path.display()));
            }
            return Err(error);
        }
        let stepping = started.elapsed() - setup - keeper.saver.map_or(Duration::ZERO, |saver| saver.spent);
        if let Some(whom) = self.trace.filter(|_| keeper.teller.is_silent()) {
            say(&format!("note: `{whom}` did nothing in this run, or was never born"));
        }
        let summary =
            Summary { resumed_at: self.args.resume.map(|_| first), ..Summary::new(&mut sim, setup, stepping)? };
        if let stranded @ 1.. = summary.report.no_path {
            say(&format!("warning: {stranded} agents are waiting because they have no path to where they are going"));
        }
        results.zip(keeper.logs).map_or(Ok(()), |(results, logs)| results.finish(logs, &mut sim, &summary))?;
        print(&if self.json {
            serde_json::json!(summary).to_string()
        } else {
            describe::describe(&sim, &summary, before)
        })
    }

    /// A checkpoint carries the rows so far, so that a resumed run's tables start at tick 0 wherever they go.
    fn logs(&self, prepared: &mut Prepared) -> Result<Option<Logs>> {
        let Some(folder) = self.out.as_deref().or(self.checkpoint.as_deref().map(folder_of)) else { return Ok(None) };
        let (mut logs, tick) = (Logs::new(folder, prepared.model())?, prepared.tick());
        if let Prepared::Saved(checkpoint) = prepared
            && !logs.inherit(tick, |name| checkpoint.take_log(name))?
            && let Some(out) = self.out.as_deref().filter(|_| tick > 0)
        {
            say(&match logs.inherit(tick, |name| std::fs::File::open(out.join(name)).ok())? {
                true => format!(
                    "note: the checkpoint has no rows of metrics, so those before tick {tick} in {} are kept",
                    out.display()
                ),
                false => format!("note: the checkpoint has no rows of metrics, so they start at tick {tick}"),
            });
        }
        Ok(Some(logs))
    }
}

fn is_over(sim: &Sim) -> bool {
    sim.is_stopped() || sim.tick() >= sim.model().ticks
}

impl Keeper {
    /// Runs to the world's last tick behind a progress bar, which shows only on a terminal.
    fn run(&mut self, sim: &mut Sim) -> Result<()> {
        let style = ProgressStyle::with_template("{bar:40} tick {pos}/{len}, {eta} left")
            .unwrap_or(ProgressStyle::default_bar());
        let bar = ProgressBar::new(sim.model().ticks.into()).with_style(style).with_position(sim.tick().into());
        bar.reset_eta();
        let result = self.run_behind(sim, &bar);
        bar.finish_and_clear();
        if let unplaced @ 1.. = sim.totals().unplaced {
            say(&format!("warning: there was no room for {unplaced} of the agents that world scripts spawned"));
        }
        result
    }

    fn run_behind(&mut self, sim: &mut Sim, bar: &ProgressBar) -> Result<()> {
        let Self { teller, logs, saver, interrupt } = self;
        let model = sim.model().clone();
        let mut keep = |progress: &Progress, logs: &mut Option<Logs>| {
            bar.set_position(progress.tick.into());
            if !progress.story.is_empty() {
                bar.suspend(|| teller.tell(&model, &progress.story))?;
            }
            logs.as_mut().map_or(Ok(()), |logs| logs.add(&model, progress))
        };
        let is_interrupted = || interrupt.as_ref().is_some_and(Interrupt::has_come);
        keep(&sim.opening(), logs)?;
        loop {
            saver.iter_mut().for_each(Saver::wind);
            let pause = saver.as_ref().map_or(u32::MAX, |saver| saver.next_tick(sim.tick()));
            sim.run_toward(model.ticks, pause, |progress| {
                keep(progress, logs)?;
                let must_pause = is_interrupted() || saver.as_ref().is_some_and(Saver::is_overdue);
                Ok(if must_pause { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            saver.iter_mut().try_for_each(|saver| saver.save(sim, logs.as_mut()))?;
            if is_over(sim) {
                return Ok(());
            } else if is_interrupted() {
                let advice = saver.as_ref().map(|saver| format!("; go on with `--resume {}`", saver.path.display()));
                return Err(Error::Unfinished(format!(
                    "interrupted at tick {}{}",
                    sim.tick(),
                    advice.unwrap_or_default()
                )));
            }
        }
    }
}
