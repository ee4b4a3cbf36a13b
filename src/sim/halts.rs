//! What the CPU does when the passes halt: grow the pools, search a distance field, stop, or report a fault.

use super::Sim;
use super::clock::Now;
use super::engine::{Job, MOST_JOBS};
use crate::codegen::control::{Control, Counter, HALT, HALT_DETAIL, HALT_JOB, HALT_STEP, Halt, SERIALS};
use crate::error::{Error, Result};
use crate::layout::{Capacities, Layout};
use crate::model::FieldId;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Halted {
    pub reason: Halt,
    pub job: u32,
    pub step: u32,
    detail: u32,
}

impl Halted {
    pub fn read(control: &[u32]) -> Option<Self> {
        let word = |at: u32| control[at as usize];
        let reason = Halt::ALL.into_iter().find(|reason| *reason as u32 == word(HALT))?;
        Some(Self { reason, job: word(HALT_JOB), step: word(HALT_STEP), detail: word(HALT_DETAIL) })
    }
}

/// A 64-bit counter in the control buffer.
pub fn wide(control: &[u32], at: u32) -> u64 {
    u64::from(control[at as usize]) | u64::from(control[at as usize + 1]) << 32
}

impl Sim {
    /// Deals with a halt, and lets passes run again.
    pub(super) fn handle(&mut self, halted: Halted, now: Now, control: &[u32]) -> Result<()> {
        self.engine.write_control(HALT, &[0; 4]);
        match halted.reason {
            Halt::Grow => self.grow_for_births(control).map_err(|error| self.during(error)),
            Halt::Search => self.search(halted.detail as usize, now),
            Halt::Overrun => {
                self.lists.tick.fusion.undo(&self.engine, &[0]);
                Ok(())
            }
            Halt::Stop => {
                self.is_stopped = true;
                Ok(())
            }
            Halt::Fault => {
                (self.is_stopped, self.live.has_failed) = (true, true);
                let mut fault = self.program.faults[halted.detail as usize - 1].clone();
                fault.message = format!("at tick {}: {}", now.tick, fault.message);
                Err(Error::Script(self.model.sources.errors(&[fault])))
            }
        }
    }

    /// Says in which tick a failure of the GPU or of memory came.
    pub(super) fn during(&self, error: Error) -> Error {
        match error {
            Error::Gpu(cause) | Error::Input(cause) => Error::Gpu(format!("after tick {}: {cause}", self.tick)),
            other => other,
        }
    }

    /// Deals with any halt that the control buffer shows, and passes the buffer on.
    pub(super) fn finish(&mut self, now: Now, control: Result<Vec<u32>>) -> Result<Vec<u32>> {
        let control = control?;
        Halted::read(&control).map_or(Ok(()), |halted| self.handle(halted, now, &control)).map(|()| control)
    }

    fn grow_for_births(&mut self, control: &[u32]) -> Result<()> {
        let counter = |kind, counter| u64::from(control[Control::counter(kind, counter) as usize]);
        let make_room = |capacity: &mut u64, needed: u64| {
            if needed > *capacity {
                *capacity = Capacities::with_headroom(needed);
            }
        };
        let mut capacities = self.layout().arrays.capacities.clone();
        let mut serials = u64::from(control[SERIALS as usize]);
        for kind in self.model.pooled_kinds() {
            make_room(&mut capacities.pools[kind], counter(kind, Counter::Used) + counter(kind, Counter::Wanted));
            serials += counter(kind, Counter::Wanted);
        }
        make_room(&mut capacities.serials, serials);
        // In a flock, they may have grown for another replica.
        if capacities == self.layout().arrays.capacities {
            return Ok(());
        }

        let engine = &mut self.engine;
        let layout = Layout::new(&self.model, &self.program, engine.layout.limits, capacities);
        // The planes stay where they are, but the old arrays are freed only once they have been copied.
        layout.require_fit(&self.model, engine.gpu.available_memory().map(|free| free + layout.planes.bytes()))?;
        engine
            .buffers
            .grow(&engine.gpu, &self.model, &engine.layout, &layout)
            .map_err(|error| layout.explain(error))?;
        engine.layout = layout;
        self.bind_lists()
    }

    /// Works out a distance field afresh.
    pub(super) fn search(&mut self, field: FieldId, now: Now) -> Result<()> {
        // Clears the changed flag and the three list lengths.
        self.engine.write_control(self.program.control.changed(field), &[0; 4]);
        let first = self.search_turns.get(&field).copied().unwrap_or(0);
        let (mut turn, mut turns) = (first, 8);
        loop {
            let started = Instant::now();
            let passes = &self.lists.searches[&field];
            let relax = passes.starting_at(self.program.searches[&field].len() as u32 - 1);
            let restart = &passes.dispatches[..passes.dispatches.len() - relax.len()];
            let job = |turn| (if turn == first { restart } else { relax }, now.with_counter(turn));
            let jobs: Vec<Job> = (turn..turn + turns).map(job).collect();
            let control = self.finish(now, self.engine.run(&jobs))?;
            turn += turns;
            if control[(self.program.control.search(field) + turn % 3) as usize] == 0 {
                self.search_turns.insert(field, turn);
                return Ok(());
            }
            if started.elapsed() < Duration::from_millis(25) {
                turns = ((turn - first) / 2).clamp(turns, MOST_JOBS);
            }
        }
    }
}
