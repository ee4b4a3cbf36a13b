//! `scentfield bench`.

use super::{GpuArgs, abbreviate, print, say};
use indicatif::ProgressBar;
use scentfield::Result;
use scentfield::bench::{self, Report, SWARM};
use scentfield::output::PendingFile;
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
}

impl Bench {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let gpu = gpu.open()?;
        let files =
            [PendingFile::create(self.out.join("bench.json"))?, PendingFile::create(self.out.join("bench.svg"))?];
        let spinner = ProgressBar::new_spinner();
        let report = bench::run(&gpu, &self.sizes, &self.agents, |case| spinner.set_message(format!("timing {case}")));
        spinner.finish_and_clear();
        let report = report?;
        let json = serde_json::json!(report);
        for (mut file, text) in files.into_iter().zip([Ok(format!("{json:#}\n")), bench::chart(&report)]) {
            file.write_with(|writer| writer.write_all(text?.as_bytes()))?;
            file.commit()?;
        }
        report.skipped.iter().for_each(|case| say(&format!("skipped {case}")));
        say(&format!("wrote bench.json and bench.svg to {}", self.out.display()));
        print(&if self.json { json.to_string() } else { table(&report) })
    }
}

fn table(report: &Report) -> String {
    let line = |[work, size, agents, cells, steps, gb, share, ratio]: [&str; 8]| {
        format!("\n{work:<22} {size:>7} {agents:>10} {cells:>8} {steps:>14} {gb:>7} {share:>8}  {ratio}")
    };
    let mut text =
        format!("{} ({}), copy bandwidth {:.1} GB/s\n", report.adapter, report.driver, report.copy_gb_per_second);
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
