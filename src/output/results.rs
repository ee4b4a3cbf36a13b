//! What `run` reports, and the folder that `--out` writes.
//!
//! Only schedule entries have names that are free text. Every other name is an identifier, which needs no quoting.

use super::PendingFile;
use crate::error::Result;
use crate::model::Model;
use crate::sim::{Progress, Report, Sim, Totals, Value};
use npyz::WriterBuilder;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Serialize)]
pub struct Summary {
    pub ticks: u32,
    /// The date and time of the last tick.
    pub clock: String,
    pub hash: String,
    pub metrics: serde_json::Map<String, serde_json::Value>,
    pub adapter: String,
    pub seed: u64,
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
            adapter: sim.gpu().info.name.clone(),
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

fn write_row(
    file: &mut PendingFile,
    cells: impl Iterator<Item = impl std::fmt::Display>,
    start: std::fmt::Arguments,
) -> Result<()> {
    file.write_with(|writer| {
        writer.write_fmt(start)?;
        cells.into_iter().try_for_each(|cell| write!(writer, ",{cell}"))?;
        writeln!(writer)
    })
}

/// A CSV cell that a spreadsheet shows as text, and never runs as a formula.
pub(crate) fn as_text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// A folder being filled. Nothing in it is replaced until everything has been written.
pub struct Results {
    folder: PathBuf,
    metrics: PendingFile,
    /// None for a world with no schedule.
    calendar: Option<PendingFile>,
}

impl Results {
    pub fn create(folder: &Path, model: &Model) -> Result<Self> {
        let mut metrics = PendingFile::create(folder.join("metrics.csv"))?;
        write_row(&mut metrics, model.metrics.iter().map(|metric| &metric.name), format_args!("tick"))?;
        let mut calendar =
            (!model.schedule.is_empty()).then(|| PendingFile::create(folder.join("calendar.csv"))).transpose()?;
        calendar
            .iter_mut()
            .try_for_each(|file| write_row(file, ["time", "name", "due", "outcome"].iter(), format_args!("tick")))?;
        Ok(Self { folder: folder.to_owned(), metrics, calendar })
    }

    pub fn add(&mut self, model: &Model, progress: &Progress) -> Result<()> {
        for sample in &progress.samples {
            write_row(&mut self.metrics, sample.values.iter(), format_args!("{}", sample.tick))?;
        }
        let Some(calendar) = &mut self.calendar else { return Ok(()) };
        progress.events.iter().try_for_each(|event| {
            let (name, outcome) =
                (as_text(&model.schedule[event.entry].script.name), if event.is_dropped { "dropped" } else { "ran" });
            let cells = [model.clock.show(event.time), name, model.clock.show(event.due), outcome.into()];
            write_row(calendar, cells.iter(), format_args!("{}", event.tick))
        })
    }

    /// For a run that failed: keeps what was logged so far under names of its own, and gives that of the metrics.
    pub fn keep_partial(self) -> Result<PathBuf> {
        let path = self.folder.join("metrics.partial.csv");
        self.calendar.map_or(Ok(()), |file| file.renamed(&self.folder.join("calendar.partial.csv")).commit())?;
        self.metrics.renamed(&path).commit().map(|()| path)
    }

    pub fn finish(self, sim: &mut Sim, summary: &Summary) -> Result<()> {
        let mut files: Vec<PendingFile> = std::iter::once(self.metrics).chain(self.calendar).collect();
        for (id, kind) in sim.model().kinds.iter().enumerate() {
            let mut file = PendingFile::create(self.folder.join("agents").join(format!("{}.csv", kind.name)))?;
            let shown = || kind.vars.iter().filter(|var| !var.is_hidden);
            write_row(&mut file, shown().map(|var| &var.name), format_args!("id,x,y"))?;
            sim.each_agent(id, |agent| {
                write_row(
                    &mut file,
                    agent.vars.iter().take(shown().count()),
                    format_args!("{},{},{}", agent.id, agent.x, agent.y),
                )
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
        files.iter_mut().try_for_each(PendingFile::flush)?;
        files.into_iter().try_for_each(PendingFile::commit)
    }
}
