//! What `run` reports, and the folder that `--out` writes.
//!
//! Only schedule entries have names that are free text. Every other name is an identifier, which needs no quoting.

use super::{Logs, PendingFile};
use crate::error::Result;
use crate::sim::{Agent, Report, Sim, Totals, Value};
use npyz::WriterBuilder;
use serde::Serialize;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Serialize)]
pub struct Summary {
    pub ticks: u32,
    /// The date and time of the last tick.
    pub clock: String,
    pub hash: String,
    pub metrics: serde_json::Map<String, serde_json::Value>,
    pub version: &'static str,
    /// The world file as it was named, and [`Model::fingerprint`](crate::Model::fingerprint).
    pub world: String,
    pub world_hash: String,
    pub overrides: Vec<String>,
    pub seed: u64,
    pub adapter: String,
    pub driver: String,
    /// The tick of the checkpoint that the run went on from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_at: Option<u32>,
    /// Whether `stop` ended the run.
    pub stopped: bool,
    pub setup_seconds: f64,
    pub seconds: f64,
    pub cell_updates: u64,
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(flatten)]
    pub report: Report,
}

impl Summary {
    pub fn new(sim: &mut Sim, setup: Duration, stepping: Duration) -> Result<Self> {
        let names = sim.model().metrics.iter().map(|metric| metric.name.clone());
        Ok(Self {
            ticks: sim.tick(),
            clock: sim.model().clock.show(sim.time()),
            metrics: names.zip(sim.metrics().values.iter().map(to_json)).collect(),
            hash: format!("{:016x}", sim.hash()?),
            version: env!("CARGO_PKG_VERSION"),
            world: sim.model().recipe.name.clone(),
            world_hash: sim.model().fingerprint(),
            overrides: sim.model().settings().to_vec(),
            adapter: sim.gpu().info.name.clone(),
            driver: format!("{} {}", sim.gpu().info.driver, sim.gpu().info.driver_info).trim().into(),
            resumed_at: None,
            seed: sim.model().seed,
            stopped: sim.is_stopped(),
            setup_seconds: setup.as_secs_f64(),
            seconds: stepping.as_secs_f64(),
            totals: sim.totals(),
            report: sim.report()?,
            cell_updates: sim.cell_updates(),
        })
    }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Name(name) => name.as_str().into(),
        // Through its text, so that an f32 keeps its short form. JSON has no infinity, which becomes null.
        other => other.to_string().parse().unwrap_or_default(),
    }
}

pub(super) fn write_row(
    out: &mut dyn Write,
    start: impl Display,
    cells: impl IntoIterator<Item = impl Display>,
) -> std::io::Result<()> {
    write!(out, "{start}")?;
    cells.into_iter().try_for_each(|cell| write!(out, ",{cell}"))?;
    writeln!(out)
}

/// A CSV cell that a spreadsheet shows as text, and never runs as a formula.
pub(crate) fn as_text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// A folder being filled. Nothing in it is replaced until everything has been written.
pub struct Results {
    folder: PathBuf,
}

impl Results {
    /// Fails now if the folder could not be written later.
    pub fn create(folder: &Path) -> Result<Self> {
        PendingFile::create(folder.join("metrics.csv")).map(|_| Self { folder: folder.to_owned() })
    }

    /// Each log as a file, with this `ending`.
    fn copy(&self, mut logs: Logs, ending: &str) -> Result<Vec<PendingFile>> {
        let mut files = Vec::new();
        logs.read(|name, mut rows| {
            let mut file = PendingFile::create(self.folder.join(name).with_extension(ending))?;
            file.write_with(|out| std::io::copy(&mut rows, out)).map(|_| files.push(file))
        })?;
        Ok(files)
    }

    /// For a run that did not finish: keeps what was logged under names of its own, and gives that of the metrics.
    pub fn keep_partial(self, logs: Logs) -> Result<PathBuf> {
        PendingFile::commit_all(self.copy(logs, "partial.csv")?)?;
        Ok(self.folder.join("metrics.partial.csv"))
    }

    pub fn finish(self, logs: Logs, sim: &mut Sim, summary: &Summary) -> Result<()> {
        let mut files = self.copy(logs, "csv")?;
        for (id, kind) in sim.model().kinds.iter().enumerate() {
            let mut file = PendingFile::create(self.folder.join("agents").join(format!("{}.csv", kind.name)))?;
            let shown = || kind.vars.iter().filter(|var| !var.is_hidden);
            file.write_with(|out| write_row(out, "id,x,y", shown().map(|var| &var.name)))?;
            sim.each_agent(id, |Agent { id, x, y, vars, .. }| {
                file.write_with(|out| write_row(out, format_args!("{id},{x},{y}"), &vars[..shown().count()]))
            })?;
            files.push(file);
        }
        let shape = [sim.model().grid.height.into(), sim.model().grid.width.into()];
        let shown: Vec<usize> =
            (0..sim.model().fields.len()).filter(|field| !sim.model().fields[*field].is_hidden).collect();
        for field in shown {
            let mut file = PendingFile::create(
                self.folder.join("fields").join(format!("{}.npy", sim.model().fields[field].name)),
            )?;
            let values = sim.field(field)?;
            file.write_with(|writer| {
                let mut npy = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(writer).begin_nd()?;
                npy.extend(values)?;
                npy.finish()
            })?;
            files.push(file);
        }
        let mut file = PendingFile::create(self.folder.join("run.json"))?;
        file.write_with(|writer| {
            serde_json::to_writer_pretty(&mut *writer, summary).map_err(Into::into).and_then(|()| writeln!(writer))
        })?;
        files.push(file);
        PendingFile::commit_all(files)
    }
}
