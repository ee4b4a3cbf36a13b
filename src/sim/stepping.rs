//! Feeds ticks to the GPU in batches, writing the next while the last one runs.

use super::clock::Now;
use super::engine::{Job, MOST_NOWS};
use super::halts::{Halted, wide};
use super::{Sample, Sim};
use crate::codegen::control::{AGENT_STEPS, Control, Counter, SAMPLE_ROWS};
use crate::error::Result;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Long enough to hide the cost of a submission, and far from the 2 s at which Windows resets a device.
const BATCH_TIME: Duration = Duration::from_millis(50);
/// Part of a world's results: changing it changes hashes.
const RENUMBER_EVERY: u32 = 16;
/// Agents drift too little in this many ticks to spoil their order.
pub const TIDY_EVERY: u32 = 48;

/// What a batch of ticks brought.
pub struct Progress<'a> {
    pub tick: u32,
    pub samples: &'a [Sample],
}

/// How work is being cut up. None of it affects results.
pub struct Pace {
    batch: u32,
    tidy_every: u32,
    last_tidy: u32,
    /// A tick, and how many agents had ever been born by then.
    births: (u32, u64),
}

impl Default for Pace {
    fn default() -> Self {
        Self { batch: 1, tidy_every: TIDY_EVERY, last_tidy: 0, births: (0, 0) }
    }
}

/// The next pass to run.
#[derive(Clone, Copy)]
struct Cursor {
    tick: u32,
    step: u32,
}

struct Batch {
    last: u32,
    ticks: u32,
    /// It finishes a tick that halted, so its time says nothing about how long ticks take.
    resumes: bool,
    sampled: Vec<u32>,
    staging: wgpu::Buffer,
    submission: wgpu::SubmissionIndex,
}

impl Sim {
    /// Runs until tick `until`, or until the world stops. The last tick is always sampled.
    pub fn run_until(&mut self, until: u32, mut report: impl FnMut(Progress) -> Result<()>) -> Result<()> {
        let mut next = Cursor { tick: self.tick + 1, step: 0 };
        let mut flying: VecDeque<Batch> = VecDeque::new();
        let mut started = Instant::now();
        while self.tick < until && !self.is_stopped {
            // Whatever is queued behind a halt is wasted, so run ahead only when halts are rare.
            while next.tick <= until && flying.len() < self.pace.batch.min(2) as usize {
                flying.push_back(self.submit_batch(&mut next, until)?);
            }
            let Some(batch) = flying.pop_front() else { break };
            let control =
                self.engine.gpu.collect(&batch.staging, batch.submission).map_err(|error| self.during(error))?;
            let halted = Halted::read(&control);
            self.tick = halted.map_or(batch.last, Halted::last_whole_tick);
            self.agent_steps = wide(&control, AGENT_STEPS);
            let rows = (0..).zip(batch.sampled).filter(|(_, tick)| *tick <= self.tick);
            let samples: Vec<Sample> = rows.map(|(row, tick)| self.sample(&control, row, tick)).collect();
            self.latest = samples.last().unwrap_or(&self.latest).clone();
            report(Progress { tick: self.tick, samples: &samples })?;
            self.adapt_tidying(&control);
            if let Some(halted) = halted {
                flying.clear();
                self.handle(halted, &control)?;
                next = Cursor { tick: halted.tick, step: halted.step };
                self.pace.batch = (self.pace.batch / 4).max(1);
                self.pace.last_tidy = self.pace.last_tidy.min(self.tick.saturating_sub(self.pace.tidy_every / 2));
            } else if !batch.resumes {
                let fitting = f64::from(batch.ticks) * BATCH_TIME.as_secs_f64() / started.elapsed().as_secs_f64();
                self.pace.batch = (fitting as u32).clamp(1, (2 * self.pace.batch).min(MOST_NOWS));
            }
            started = Instant::now();
        }
        Ok(())
    }

    fn submit_batch(&mut self, next: &mut Cursor, until: u32) -> Result<Batch> {
        let (lists, pace) = (&self.lists, &mut self.pace);
        let mut jobs: Vec<Job> = Vec::new();
        let (mut sampled, mut ticks, resumes) = (Vec::new(), 0, next.step > 0);
        while next.tick <= until
            && ticks < pace.batch.min(self.engine.gpu.batch_limit).max(1)
            && sampled.len() < SAMPLE_ROWS as usize
        {
            let Cursor { tick, step } = std::mem::replace(next, Cursor { tick: next.tick + 1, step: 0 });
            let now = Now::at(&self.model, tick).with_counter(sampled.len() as u32);
            jobs.push((lists.tick.starting_at(step), now));
            if tick % RENUMBER_EVERY == 0 {
                jobs.push((&lists.renumber.dispatches, now));
            }
            if tick >= pace.last_tidy + pace.tidy_every {
                pace.last_tidy = tick;
                jobs.push((&lists.tidy.dispatches, now));
            }
            if tick % self.model.sample == 0 || tick == until {
                sampled.push(tick);
                jobs.push((&lists.sample.dispatches, now));
            }
            ticks += 1;
        }
        let staging = self.engine.gpu.staging(4 * u64::from(self.program.control.sample(sampled.len() as u32)))?;
        Ok(Batch {
            last: next.tick - 1,
            ticks,
            resumes,
            sampled,
            submission: self.engine.submit(&jobs, &staging),
            staging,
        })
    }

    /// The newborn are appended and the dead leave holes, so the faster the turnover, the sooner a pool needs tidying.
    fn adapt_tidying(&mut self, control: &[u32]) {
        let kinds = || self.model.pooled_kinds().filter(|kind| self.model.is_spawned(*kind));
        let born: u64 = kinds().map(|kind| wide(control, Control::counter(kind, Counter::NextId))).sum();
        let alive: u64 = kinds().map(|kind| u64::from(control[Control::counter(kind, Counter::Alive) as usize])).sum();
        let (since, born_before) = self.pace.births;
        if self.tick > since {
            let ticks_to_add_half = (alive / 2 + 1024) * u64::from(self.tick - since) / (born - born_before).max(1);
            self.pace.tidy_every = ticks_to_add_half.clamp(1, TIDY_EVERY.into()) as u32;
            self.pace.births = (self.tick, born);
        }
    }
}
