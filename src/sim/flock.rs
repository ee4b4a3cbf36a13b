//! Runs many models to their ends.

use super::{Progress, Sim};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::model::Model;
use std::time::{Duration, Instant};

/// Hears how each run goes, by the ticket that it was added with. An error from either method ends all the runs.
pub trait Watcher {
    fn progress(&mut self, ticket: usize, progress: &Progress) -> Result<()>;
    fn end(&mut self, ticket: usize, ended: Result<Ended>) -> Result<()>;
}

/// A run at its last tick, and the time that it took.
pub struct Ended<'a> {
    pub sim: &'a mut Sim,
    pub setup: Duration,
    pub stepping: Duration,
}

pub struct Flocks(Gpu);

impl Flocks {
    pub fn new(gpu: &Gpu, _at_once: Option<u32>) -> Self {
        Self(gpu.clone())
    }

    pub fn add(
        &mut self,
        model: &Model,
        seeds: impl Iterator<Item = (usize, u64)>,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        for (ticket, seed) in seeds {
            let started = Instant::now();
            match Sim::new(&self.0, Model { seed, ..model.clone() }) {
                Ok(mut sim) => {
                    let (setup, mut heard) = (started.elapsed(), watcher.progress(ticket, &sim.opening()));
                    let ran = sim.run_toward(model.ticks, model.ticks, |progress| {
                        if heard.is_ok() {
                            heard = watcher.progress(ticket, progress);
                        }
                        Ok(if heard.is_ok() {
                            std::ops::ControlFlow::Continue(())
                        } else {
                            std::ops::ControlFlow::Break(())
                        })
                    });
                    heard?;
                    watcher.end(
                        ticket,
                        ran.map(|()| Ended { sim: &mut sim, setup, stepping: started.elapsed() - setup }),
                    )?;
                }
                Err(error) => watcher.end(ticket, Err(error))?,
            }
        }
        Ok(())
    }

    pub fn finish(self, _watcher: &mut dyn Watcher) -> Result<()> {
        Ok(())
    }
}
