//! A sweep's folder: `sweep.json`, and in `runs/` a file for each finished run.
//!
//! Every file takes its name in one step, and a run's name comes from all that decides its result. So processes
//! need no locks, and a kill at any moment loses only the runs that were under way.

use super::plan::{Plan, Run};
use crate::error::{Error, Result};
use crate::output::PendingFile;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const FORMAT: u32 = 1;
const MANIFEST: &str = "sweep.json";
pub const RESULTS: &str = "results.csv";
pub const SUMMARY: &str = "summary.csv";
pub const SERIES: &str = "series.csv";
pub const REPORT: &str = "report.html";
const MERGED: [&str; 4] = [RESULTS, SUMMARY, SERIES, REPORT];
/// How the names of unfinished files start.
pub const UNFINISHED: &str = ".scentfield-";

#[derive(PartialEq, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    version: String,
    world: String,
    world_hash: String,
    overrides: Vec<String>,
    vary: Vec<String>,
    latin: Option<u32>,
    first_seed: u64,
    seeds: u32,
    ticks: Option<u32>,
    series: bool,
}

/// What is kept of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub overrides: Vec<String>,
    pub seed: u64,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Ok {
        hash: String,
        ticks: u32,
        /// The final metrics as `metrics.csv` has them, because JSON has no infinity.
        metrics: Vec<String>,
        /// What `run` would write to `run.json`.
        run: serde_json::Value,
    },
    Failed {
        error: String,
        /// The machine was at fault and not the world, so the next attempt runs it again.
        is_retried: bool,
    },
}

pub struct Store<'p> {
    pub plan: &'p Plan,
    pub folder: PathBuf,
}

fn pending_json(path: PathBuf, value: &impl Serialize) -> Result<PendingFile> {
    let mut file = PendingFile::create(path)?;
    file.write_with(|writer| {
        serde_json::to_writer_pretty(&mut *writer, value).map_err(Into::into).and_then(|()| writeln!(writer))
    })?;
    Ok(file)
}

impl<'p> Store<'p> {
    /// Opens or starts the sweep in `folder`. Refuses one that holds anything but results of the same world.
    pub fn open(folder: &Path, plan: &'p Plan) -> Result<Self> {
        let (store, request) = (Self { plan, folder: folder.to_owned() }, &plan.request);
        let manifest = Manifest {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            world: request.world.clone(),
            world_hash: plan.base.fingerprint(),
            overrides: request.fixed.clone(),
            vary: request.vary.iter().map(|vary| vary.written().to_owned()).collect(),
            latin: request.latin,
            first_seed: plan.first_seed,
            seeds: request.seeds,
            ticks: request.ticks,
            series: request.series,
        };
        let found = store.earlier(&manifest).map_err(|cause| {
            Error::Input(format!("cannot use {}: {cause}. Give `--out` a new folder", folder.display()))
        })?;
        if found.as_ref() != Some(&manifest) {
            let mut file = pending_json(folder.join(MANIFEST), &manifest)?;
            file.flush()?;
            // The tables of another plan would pass for this one's. Its runs stay, and its command brings them back.
            MERGED.iter().filter(|_| found.is_some()).for_each(|name| _ = std::fs::remove_file(folder.join(name)));
            file.commit()?;
        }
        std::fs::create_dir_all(store.runs()).map_err(Error::writing(&store.runs()))?;
        Ok(store)
    }

    fn earlier(&self, wanted: &Manifest) -> Result<Option<Manifest>, String> {
        // In this order, because another rank may be starting and finishing the sweep meanwhile.
        let stray = MERGED.iter().find(|name| self.folder.join(name).exists());
        let path = self.folder.join(MANIFEST);
        if !path.exists() {
            return stray.map_or(Ok(None), |name| Err(format!("it has a {name} that no sweep wrote")));
        }
        let bytes = std::fs::read(path).map_err(|cause| format!("its {MANIFEST} cannot be read: {cause}"))?;
        let damaged = |cause| format!("its {MANIFEST} is damaged: {cause}");
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(format) = json["format"].as_u64().filter(|format| *format != u64::from(FORMAT)) {
            return Err(format!("it holds a sweep of format {format}, and this version reads format {FORMAT}"));
        }
        let found: Manifest = serde_json::from_value(json).map_err(damaged)?;
        let cause = if found.version != wanted.version {
            format!("from Scentfield {}", found.version)
        } else if found.world_hash == wanted.world_hash {
            return Ok(Some(found));
        } else if found.world != wanted.world {
            format!("of another world, `{}`", found.world)
        } else if found.overrides != wanted.overrides {
            format!("with other `--set`s: [{}]", found.overrides.join(", "))
        } else {
            format!("from before `{}` or a file that it reads was edited", found.world)
        };
        Err(format!("it holds results {cause}"))
    }

    pub fn runs(&self) -> PathBuf {
        self.folder.join("runs")
    }

    fn record_path(&self, run: Run) -> PathBuf {
        self.runs().join(self.plan.key(run) + ".json")
    }

    pub fn series_path(&self, run: Run) -> PathBuf {
        self.runs().join(self.plan.key(run) + ".csv")
    }

    /// None if the run is missing, or lacks the series that the plan wants. A damaged file counts as missing.
    pub fn read(&self, run: Run) -> Option<Record> {
        let record: Record = serde_json::from_slice(&std::fs::read(self.record_path(run)).ok()?).ok()?;
        let is_whole = match &record.outcome {
            Outcome::Ok { metrics, .. } => {
                metrics.len() == self.plan.metrics.len()
                    && (!self.plan.request.series || self.series_path(run).is_file())
            }
            Outcome::Failed { .. } => true,
        };
        (is_whole && record.seed == run.seed).then_some(record)
    }

    pub fn write(&self, run: Run, outcome: Outcome) -> Result<()> {
        let record = Record { overrides: self.plan.overrides(run.setting), seed: run.seed, outcome };
        pending_json(self.record_path(run), &record)?.commit()
    }

    pub fn is_to_do(&self, run: Run) -> bool {
        self.read(run).is_none_or(|record| matches!(record.outcome, Outcome::Failed { is_retried: true, .. }))
    }

    pub fn missing(&self) -> Vec<Run> {
        // Listing a folder makes a network file system forget that it has found a name absent.
        _ = std::fs::read_dir(self.runs()).map(Iterator::count);
        self.plan.runs().filter(|run| self.read(*run).is_none()).collect()
    }

    /// Deletes the half-written files of processes that were killed. A fresh one may still be in use.
    pub fn remove_leftovers(&self) {
        let entries = [self.folder.clone(), self.runs()].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(UNFINISHED)) {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > Duration::from_secs(3600)) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
