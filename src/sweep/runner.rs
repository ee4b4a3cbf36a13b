//! Runs some of a plan's runs, and stores each as it ends.

use super::plan::Run;
use super::store::{Outcome, Store, UNFINISHED};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::output::Summary;
use crate::sim::{Ended, Flocks, Progress, Watcher};
use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::Write as _;
use tempfile::TempPath;

/// What [`run`] tells its caller, who can end the sweep by returning an error.
pub enum News<'a> {
    /// How many runs' worth of ticks are done.
    Progress(f64),
    Failed(Run, &'a Error),
}

/// Does `runs`, at most `at_once` at a time. A run that fails is stored as such, and the rest go on.
pub fn run(
    gpu: &Gpu,
    store: &Store,
    runs: &[Run],
    at_once: Option<u32>,
    tell: &mut dyn FnMut(News) -> Result<()>,
) -> Result<()> {
    let mut keeper = Keeper { gpu, store, runs, tell, under_way: HashMap::new(), done: 0.0 };
    let (mut flocks, mut tickets) = (Flocks::new(gpu, at_once), 0..);
    for alike in runs.chunk_by(|a, b| a.setting == b.setting) {
        let seeds = alike.iter().zip(tickets.by_ref()).map(|(run, ticket)| (ticket, run.seed));
        flocks.add(&store.plan.model(alike[0].setting)?, seeds, &mut keeper)?;
    }
    flocks.finish(&mut keeper)
}

struct Keeper<'a> {
    gpu: &'a Gpu,
    store: &'a Store<'a>,
    runs: &'a [Run],
    tell: &'a mut dyn FnMut(News) -> Result<()>,
    under_way: HashMap<usize, UnderWay>,
    done: f64,
}

/// A run's series waits in a file that is opened only to add to it, because a process may have few open at once.
#[derive(Default)]
struct UnderWay {
    share_done: f64,
    rows: String,
    spool: Option<TempPath>,
}

impl UnderWay {
    fn spill(&mut self, store: &Store) -> std::io::Result<std::fs::File> {
        let spool = match self.spool.take() {
            Some(spool) => spool,
            None => {
                let header: String = store.plan.metrics.iter().map(|name| format!(",{name}")).collect();
                self.rows.insert_str(0, &format!("tick{header}\n"));
                let create = |name: &std::path::Path| std::fs::File::create_new(name);
                tempfile::Builder::new().prefix(UNFINISHED).make_in(store.runs(), create)?.into_temp_path()
            }
        };
        let mut file = std::fs::File::options().append(true).open(self.spool.insert(spool))?;
        file.write_all(std::mem::take(&mut self.rows).as_bytes()).map(|()| file)
    }

    fn keep_series(mut self, store: &Store, run: Run) -> std::io::Result<()> {
        self.spill(store)?.sync_all()?;
        self.spool.map_or(Ok(()), |spool| Ok(spool.persist(store.series_path(run))?))
    }
}

impl Watcher for Keeper<'_> {
    fn progress(&mut self, ticket: usize, progress: &Progress) -> Result<()> {
        let (run, under_way) = (self.runs[ticket], self.under_way.entry(ticket).or_default());
        for sample in progress.samples.iter().filter(|_| self.store.plan.request.series) {
            _ = write!(under_way.rows, "{}", sample.tick);
            sample.values.iter().for_each(|value| _ = write!(under_way.rows, ",{value}"));
            under_way.rows.push('\n');
        }
        if under_way.rows.len() > 1 << 15 {
            under_way.spill(self.store).map_err(Error::writing(&self.store.series_path(run)))?;
        }
        let share = f64::from(progress.tick) / f64::from(self.store.plan.settings[run.setting].ticks.max(1));
        self.done += share - std::mem::replace(&mut under_way.share_done, share);
        (self.tell)(News::Progress(self.done))
    }

    fn end(&mut self, ticket: usize, ended: Result<Ended>) -> Result<()> {
        let (run, under_way) = (self.runs[ticket], self.under_way.remove(&ticket).unwrap_or_default());
        self.done += 1.0 - under_way.share_done;
        match ended.and_then(outcome) {
            Ok(outcome) => {
                if self.store.plan.request.series {
                    under_way.keep_series(self.store, run).map_err(Error::writing(&self.store.series_path(run)))?;
                }
                self.store.write(run, outcome)?;
            }
            Err(error) => {
                // With the device gone, every other run would fail too, through no fault of its own.
                self.gpu.require_health()?;
                let is_retried = !matches!(error, Error::Script(_) | Error::World(_));
                self.store.write(run, Outcome::Failed { error: error.to_string(), is_retried })?;
                (self.tell)(News::Failed(run, &error))?;
            }
        }
        (self.tell)(News::Progress(self.done))
    }
}

fn outcome(Ended { sim, setup, stepping }: Ended) -> Result<Outcome> {
    let summary = Summary::new(sim, setup, stepping)?;
    let metrics = sim.metrics().values.iter().map(ToString::to_string).collect();
    Ok(Outcome::Ok { run: serde_json::json!(summary), hash: summary.hash, ticks: summary.ticks, metrics })
}
