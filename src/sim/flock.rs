//! Runs many models to their ends. Those that compile to the same kernels share them, and small ones share dispatches.
//!
//! One ordinary [`Sim`], the host, does all that is rare: it sets each run up, deals with its halts and is read at its
//! end. In between, a run's state waits in a berth of the flock's buffers, where ticks are run for all at once.
//! So a run passes through the same code and the same kernels as it would alone, and has the same hash.

mod family;
mod flight;
mod host;
mod jobs;

use super::{Progress, Sim};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::model::{Edits, Model};
use family::Family;
use host::Host;
use std::time::Duration;

/// Runs wait for others of their family, of which at most this many are kept in mind.
const MOST_WAITING_FAMILIES: usize = 16;

/// Hears how each run goes, by the ticket that it was added with. An error from either method ends all the runs.
pub trait Watcher {
    fn progress(&mut self, ticket: usize, progress: &Progress) -> Result<()>;
    fn end(&mut self, ticket: usize, ended: Result<Ended>) -> Result<()>;
}

/// A run at its last tick, and its share of the time.
pub struct Ended<'a> {
    pub sim: &'a mut Sim,
    pub setup: Duration,
    pub stepping: Duration,
}

/// Runs, each with its ticket.
type Runs = Vec<(usize, Model)>;

/// Gathers runs into flocks, and runs each flock when it is full. Memory does not grow with the number of runs.
pub struct Flocks {
    gpu: Gpu,
    at_once: Option<u32>,
    waiting: Vec<(Family, Runs)>,
    host: Option<(Family, Host)>,
}

impl Flocks {
    /// With no `at_once`, a flock's size depends on its world's.
    pub fn new(gpu: &Gpu, at_once: Option<u32>) -> Self {
        Self { gpu: gpu.clone(), at_once, waiting: Vec::new(), host: None }
    }

    /// Adds a run of `model` for each ticket and seed.
    pub fn add(
        &mut self,
        model: &Model,
        mut seeds: impl Iterator<Item = (usize, u64)>,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        let family = Family::of(&self.gpu, model, self.at_once);
        seeds.try_for_each(|(ticket, seed)| {
            let index = self.waiting.iter().position(|(other, _)| *other == family).unwrap_or_else(|| {
                self.waiting.push((family, Vec::new()));
                self.waiting.len() - 1
            });
            self.waiting[index].1.push((ticket, Model { seed, ..model.clone() }.with_edits(Edits::default())));
            match self.waiting[index].1.len() >= family.flock_size as usize {
                true => self.run(index, watcher),
                false if self.waiting.len() > MOST_WAITING_FAMILIES => self.run(0, watcher),
                false => Ok(()),
            }
        })
    }

    /// Runs those that are still waiting.
    pub fn finish(mut self, watcher: &mut dyn Watcher) -> Result<()> {
        (0..self.waiting.len()).try_for_each(|_| self.run(0, watcher))
    }

    fn run(&mut self, index: usize, watcher: &mut dyn Watcher) -> Result<()> {
        let (family, mut runs) = self.waiting.remove(index);
        // The old host goes before the new one comes, in case there is room for only one.
        self.host.take_if(|(other, _)| *other != family);
        while !runs.is_empty() {
            let Some((_, host)) = &mut self.host else {
                match Host::new(&self.gpu, runs[0].1.clone()) {
                    Ok(host) => self.host = Some((family, host)),
                    Err(error) => watcher.end(runs.remove(0).0, Err(error))?,
                }
                continue;
            };
            // Pools may have grown since the family was sized.
            let count = family::flock_size(&self.gpu, host.sim.model(), host.sim.layout(), self.at_once) as usize;
            flight::fly(host, runs.drain(..count.min(runs.len())).collect(), watcher)?;
        }
        Ok(())
    }
}
