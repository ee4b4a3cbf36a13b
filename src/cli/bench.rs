//! `scentfield bench`.

use super::{GpuArgs, WorldArgs, abbreviate, print, say};
use indicatif::ProgressBar;
use scentfield::Result;
use scentfield::bench::{self, Report, SWARM, Yardsticks};
use scentfield::output::PendingFile;
use scentfield::sim::{Profile, Sim, TIDY_EVERY};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Bench {
    /// The sides of the square fields to time
    #[arg(long, value_delimiter = ',', default_value = "256,1024,4096", value_parser = clap::value_parser!(u32).range(1..=65_535))]
    sizes: Vec<u32>,
    /// The numbers of `swarm` agents to time
    #[arg(long, value_delimiter = ',', default_value = "16384,131072,1048576", value_parser = clap::value_parser!(u64).range(1..1 << 30))]
    agents: Vec<u64>,
    /// The folder for bench.json and the chart bench.svg
    #[arg(long, value_name = "DIR", default_value = "bench-results")]
    out: PathBuf,
    /// Print JSON instead of the table
    #[arg(long)]
    json: bool,
    /// Time only the yardsticks: the copy, an empty dispatch, and the plain kernel at each size
    #[arg(long, conflicts_with_all = ["agents", "out", "profile"])]
    yardsticks: bool,
    /// Instead, run one world and give the GPU's time by pass. The default world is `swarm`
    #[arg(long, value_name = "WORLD", num_args = 0..=1, default_missing_value = "swarm", conflicts_with_all = ["sizes", "agents", "out"])]
    profile: Option<String>,
    /// Change a parameter or a dotted key of the profiled world
    #[arg(long = "set", value_name = "NAME=VALUE", requires = "profile")]
    settings: Vec<String>,
    /// How many ticks to profile. The default is 48, which includes one sorting of the agents
    #[arg(long, requires = "profile", value_parser = clap::value_parser!(u32).range(1..))]
    ticks: Option<u32>,
    /// Run this many ticks before profiling, such as those before a shop opens
    #[arg(long, value_name = "TICKS", requires = "profile")]
    after: Option<u32>,
}

impl Bench {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        match self.profile.clone() {
            Some(world) => self.profile(world, gpu),
            None if self.yardsticks => self.yardsticks(gpu),
            None => self.compare(gpu),
        }
    }

    fn yardsticks(self, gpu: &GpuArgs) -> Result<()> {
        let found = Yardsticks::measure(&gpu.open()?, &self.sizes)?;
        let mut text = heading(&found.adapter, found.copy_gb_per_second, found.empty_dispatch_seconds);
        for plain in &found.plain {
            text += &format!("\nplain kernel on {}²: {} cells/s", plain.size, abbreviate(plain.cells_per_second));
        }
        print(&if self.json { serde_json::json!(found).to_string() } else { text })
    }

    fn profile(self, world: String, gpu: &GpuArgs) -> Result<()> {
        let model = WorldArgs { world, settings: self.settings }.load()?;
        let mut sim = Sim::new(&gpu.open()?, model)?;
        sim.step(self.after.unwrap_or(0))?;
        let profile = sim.profile(self.ticks.unwrap_or(TIDY_EVERY))?;
        print(&if self.json { serde_json::json!(profile).to_string() } else { profile_table(&profile) })
    }

    fn compare(self, gpu: &GpuArgs) -> Result<()> {
        let gpu = gpu.open()?;
        let mut files =
            [PendingFile::create(self.out.join("bench.json"))?, PendingFile::create(self.out.join("bench.svg"))?];
        let spinner = ProgressBar::new_spinner();
        let report = bench::run(&gpu, &self.sizes, &self.agents, |case| spinner.set_message(format!("timing {case}")));
        spinner.finish_and_clear();
        let report = report?;
        let json = serde_json::json!(report);
        for (file, text) in files.iter_mut().zip([Ok(format!("{json:#}\n")), bench::chart(&report)]) {
            file.write_with(|writer| writer.write_all(text?.as_bytes()))?;
        }
        PendingFile::commit_all(files)?;
        report.skipped.iter().for_each(|case| say(&format!("skipped {case}")));
        say(&format!("wrote bench.json and bench.svg to {}", self.out.display()));
        print(&if self.json { json.to_string() } else { table(&report) })
    }
}

fn heading(adapter: &str, copy_gb_per_second: f64, dispatch_seconds: f64) -> String {
    format!(
        "{adapter}, copy bandwidth {copy_gb_per_second:.1} GB/s, an empty dispatch {:.1} µs",
        1e6 * dispatch_seconds
    )
}

fn table(report: &Report) -> String {
    let line = |[work, size, agents, cells, steps, gb, share, ratio]: [&str; 8]| {
        format!("\n{work:<22} {size:>7} {agents:>10} {cells:>8} {steps:>14} {gb:>7} {share:>8}  {ratio}")
    };
    let adapter = format!("{} ({})", report.adapter, report.driver);
    let mut text = heading(&adapter, report.copy_gb_per_second, report.empty_dispatch_seconds) + "\n";
    text +=
        &line(["work", "size", "agents", "cells/s", "agent-steps/s", "GB/s", "of copy", "against the plain kernel"]);
    for row in &report.rows {
        let for_agents = |text: String| if row.work == SWARM { text } else { "-".into() };
        let ratio = match row.bytes_per_agent {
            Some(bytes) => format!("a step costs {:.1} cells; {bytes:.0} bytes an agent", 1.0 / row.ratio_to_plain),
            None => format!("{:.2}×", row.ratio_to_plain),
        };
        text += &line([
            row.work,
            &format!("{}²", row.size),
            &for_agents(row.agents.to_string()),
            &abbreviate(row.cells_per_second),
            &for_agents(abbreviate(row.agent_steps_per_second)),
            &format!("{:.1}", row.gb_per_second),
            &format!("{:.0}%", 100.0 * row.share_of_copy),
            &ratio,
        ]);
    }
    text
}

fn profile_table(profile: &Profile) -> String {
    let Profile { adapter, timing, ticks, ms_per_tick, calls_per_tick, passes } = profile;
    let mut text = format!("{adapter}: {ticks} ticks, timed by {timing}\n");
    text += &format!("{:>10} {:>7} {:>11} {:>10}  pass", "ms a tick", "share", "calls a tick", "µs a call");
    let mut line = |ms: f64, share: f64, calls: f64, name: &str| {
        let each = if calls > 0.0 { 1e3 * ms / calls } else { 0.0 };
        text += &format!("\n{ms:>10.3} {:>6.1}% {calls:>12.2} {each:>10.1}  {name}", 100.0 * share);
    };
    passes.iter().for_each(|pass| line(pass.ms_per_tick, pass.share, pass.calls_per_tick, &pass.name));
    line(*ms_per_tick, 1.0, *calls_per_tick, "in all");
    text
}
