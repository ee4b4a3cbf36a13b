//! `scentfield run`.

use super::{GpuArgs, WorldArgs, abbreviate, print, say, trace};
use indicatif::{ProgressBar, ProgressStyle};
use scentfield::output::{Results, Summary};
use scentfield::sim::{OfferReport, Progress, Report, Value};
use scentfield::{Model, Result, Sim};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

/// What every command that runs a world takes.
#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    world: WorldArgs,
    /// Run until this tick, instead of the world's own `ticks`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    pub ticks: Option<u32>,
    /// Use this seed, instead of the world's own
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
}

impl RunArgs {
    pub fn load(&self) -> Result<Model> {
        let model = self.world.load()?;
        Ok(Model { ticks: self.ticks.unwrap_or(model.ticks), seed: self.seed.unwrap_or(model.seed), ..model })
    }
}

/// Runs to the world's last tick behind a progress bar, which shows only on a terminal.
pub fn run_to_end(sim: &mut Sim, mut keep: impl FnMut(&Progress) -> Result<()>) -> Result<()> {
    let style =
        ProgressStyle::with_template("{bar:40} tick {pos}/{len}, {eta} left").unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(sim.model().ticks.into()).with_style(style);
    let result = sim.run_until(sim.model().ticks, |progress| {
        bar.set_position(progress.tick.into());
        if progress.story.is_empty() { keep(progress) } else { bar.suspend(|| keep(progress)) }
    });
    bar.finish_and_clear();
    if let unplaced @ 1.. = sim.totals().unplaced {
        say(&format!("warning: there was no room for {unplaced} of the agents that world scripts spawned"));
    }
    result
}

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
}

impl Run {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let started = Instant::now();
        let mut model = self.args.load()?;
        model.trace = self.trace.as_deref().map(|whom| trace::find(&model, whom)).transpose()?;
        let mut results = self.out.as_deref().map(|folder| Results::create(folder, &model)).transpose()?;
        let mut sim = Sim::new(&gpu.open()?, model)?;
        let (model, mut teller) = (sim.model().clone(), trace::Teller::new(self.json));
        let mut keep = |progress: &Progress| {
            teller.tell(&model, &progress.story)?;
            results.as_mut().map_or(Ok(()), |results| results.add(&model, progress))
        };
        keep(&sim.opening())?;
        let setup = started.elapsed();
        if let Err(error) = run_to_end(&mut sim, keep) {
            if let Some(Ok(path)) = results.map(Results::keep_partial) {
                say(&format!("note: the metrics up to the failure are in {}", path.display()));
            }
            return Err(error);
        }
        if let Some(whom) = self.trace.filter(|_| teller.is_silent()) {
            say(&format!("note: `{whom}` did nothing in this run, or was never born"));
        }
        let summary = Summary::new(&mut sim, setup, started.elapsed() - setup)?;
        if let stranded @ 1.. = summary.report.no_path {
            say(&format!("warning: {stranded} agents are waiting because they have no path to where they are going"));
        }
        results.map_or(Ok(()), |results| results.finish(&mut sim, &summary))?;
        print(&if self.json { serde_json::json!(summary).to_string() } else { describe(&sim, &summary) })
    }
}

fn describe(sim: &Sim, summary: &Summary) -> String {
    let mut text = format!("{} ticks in {:.2} s", summary.ticks, summary.seconds);
    for (count, what) in [(summary.totals.agent_steps, "agent-steps"), (summary.cell_updates, "cell updates")] {
        if count > 0 {
            text += &format!(", {} {what}/s", abbreviate(count as f64 / summary.seconds));
        }
    }
    text += if summary.stopped { " (ended by `stop`)\n" } else { "\n" };
    for (metric, value) in sim.model().metrics.iter().zip(&sim.metrics().values) {
        text +=
            &format!("{} = {}\n", metric.name, if *value == Value::Null { "null".into() } else { value.to_string() });
    }
    let Report { offers, arrivals, no_path, no_path_steps } = &summary.report;
    for (kind, counts) in arrivals {
        text += &format!("{kind}: {} arrived, of whom {} are waiting outside\n", counts.arrived, counts.outside);
    }
    text += &offer_table(offers);
    if *no_path_steps > 0 {
        text += &format!("{no_path} agents have no path now; agents had none for {no_path_steps} steps in all\n");
    }
    if summary.totals.dropped_entries > 0 {
        text += &format!("{} schedule entries were too late, and dropped\n", summary.totals.dropped_entries);
    }
    text + "hash " + &summary.hash
}

fn offer_table(offers: &BTreeMap<String, OfferReport>) -> String {
    let Some(width) = offers.keys().map(|name| name.chars().count().max(5)).max() else { return String::new() };
    let titles =
        ["served", "gave up", "turned away", "waiting", "mean wait", "95% wait", "longest line", "utilisation"];
    let line = |name: &str, cells: [String; 8]| {
        let cells: String =
            cells.iter().zip(titles).map(|(cell, title)| format!("  {cell:>0$}", title.len().max(7))).collect();
        format!("{name:<width$}{cells}\n")
    };
    let row = |(name, offer): (&String, &OfferReport)| {
        let [mean, long] =
            [offer.mean_wait, offer.p95_wait].map(|wait| wait.map_or("-".into(), |wait| format!("{wait:.1} s")));
        let [served, gave_up, turned_away, waiting, longest] =
            [offer.served, offer.gave_up, offer.turned_away, offer.waiting, offer.longest_line]
                .map(|count| count.to_string());
        let utilisation = offer.utilisation.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
        line(name, [served, gave_up, turned_away, waiting, mean, long, longest, utilisation])
    };
    line("offer", titles.map(String::from)) + &offers.iter().map(row).collect::<String>()
}
