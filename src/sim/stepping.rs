//! Feeds jobs to the GPU in batches, writing the next while the last one runs.

use super::agenda::{Task, Work};
use super::calendar::Event;
use super::clock::Now;
use super::engine::{Job, MOST_JOBS};
use super::halts::{Halted, wide};
use super::{Sample, Sim};
use crate::codegen::control::{AGENT_STEPS, Control, Counter, Halt, SAMPLE_ROWS, TRACED_JOBS, UNPLACED};
use crate::error::Result;
use crate::gpu::Submission;
use crate::model::Micros;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Long enough to hide the cost of a submission, and far from the 2 s at which Windows resets a device.
pub const BATCH_TIME: Duration = Duration::from_millis(50);
/// Agents drift too little in this many ticks to spoil their order.
pub const TIDY_EVERY: u32 = 48;

/// What a batch of ticks brought.
#[derive(Default)]
pub struct Progress {
    /// The last tick that is complete.
    pub tick: u32,
    pub samples: Vec<Sample>,
    pub events: Vec<Event>,
    pub story: Vec<Line>,
}

/// Something that the traced agent did.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub tick: u32,
    pub time: Micros,
    /// An index into the model's `notes`.
    pub note: usize,
}

/// How work is being cut up. None of it affects results.
#[derive(Default)]
pub struct Pace {
    /// The weight at which a batch ends. Ticks with nothing due weigh little, so many more of them fit.
    weight: u64,
    /// A tick, and how many agents had ever been born by then.
    births: (u32, u64),
}

struct Batch {
    tasks: Vec<Task>,

    weight: u64,
    staging: wgpu::Buffer,
    submission: Submission,
}

impl Sim {
    /// Runs until tick `until`, or until the world stops. The last tick is always sampled.
    pub fn run_until(&mut self, until: u32, mut report: impl FnMut(&Progress) -> Result<()>) -> Result<()> {
        self.run_toward(until, until, |progress| report(progress).map(ControlFlow::Continue))
    }

    /// Runs part of the way to a run's `last` tick: until tick `pause`, or until soon after `report` breaks.
    /// It always returns between ticks, and a pause takes no sample, so the run goes on as if there had been none.
    pub fn run_toward(
        &mut self,
        last: u32,
        pause: u32,
        mut report: impl FnMut(&Progress) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut pause = pause.min(last);
        let mut flying: VecDeque<Batch> = VecDeque::new();
        // Whatever is queued behind a halt is wasted, so run ahead only once a batch has gone through without one.
        let (mut depth, mut started) = (1, Instant::now());
        while self.tick < pause && !self.is_stopped {
            if flying.is_empty() {
                self.prepare_for(pause)?;
            }
            // Only the latest batch of fused passes can be undone.
            while flying.len() < self.fused_jobs().map_or(depth, |_| 1)
                && let Some(batch) = self.submit_batch(pause, last)?
            {
                flying.push_back(batch);
            }
            let Some(mut batch) = flying.pop_front() else { break };
            let control =
                self.engine.gpu.collect(&batch.staging, batch.submission).map_err(|error| self.during(error))?;
            let (halted, is_whole) = (Halted::read(&control), batch.tasks[0].step == 0);
            if halted.is_some() {
                batch.tasks.extend(flying.drain(..).flat_map(|batch| batch.tasks));
            }
            let (progress, now) = self.take_batch(batch.tasks, &control);
            if report(&progress)?.is_break() {
                pause = self.agenda.planned();
            }
            if let Some(halted) = halted {
                self.handle(halted, now, &control)?;
                (depth, self.pace.weight) = (1, self.pace.weight / 4);
            } else if is_whole {
                let fitting = batch.weight as f64 * BATCH_TIME.as_secs_f64() / started.elapsed().as_secs_f64();
                (depth, self.pace.weight) = (2, (fitting as u64).min(2 * self.pace.weight.max(batch.weight)));
            }
            started = Instant::now();
        }
        Ok(())
    }

    /// Compiles any kernels that pay only over a run as long as that to tick `until`. Running does so by itself;
    /// ask first to keep the wait out of a timing.
    pub fn prepare_for(&mut self, until: u32) -> Result<()> {
        self.lists.tick.fusion.consider(&self.engine, &self.model, self.tick, until)
    }

    /// How many jobs can share a dispatch, if this is a tiny world whose passes have been fused.
    pub fn fused_jobs(&self) -> Option<u32> {
        self.lists.tick.fusion.span()
    }

    fn submit_batch(&mut self, pause: u32, last: u32) -> Result<Option<Batch>> {
        let most_jobs = if self.model.trace.is_some() { TRACED_JOBS } else { MOST_JOBS };
        let (mut tasks, mut jobs): (Vec<Task>, Vec<Job>) = (Vec::new(), Vec::new());
        let (mut rows, mut ticks, mut weight) = (0, 0, 0);
        while let Some(task) = self.agenda.next(&self.model, pause, last)? {
            let passes = match task.work {
                Work::Entry(event) if event.is_dropped => &[],
                Work::Entry(event) => self.lists.entries[event.entry].starting_at(task.step),
                Work::Rules => self.lists.rules.starting_at(task.step),
                Work::Arrivals(index) => self.lists.arrivals[index].starting_at(task.step),
                Work::Tick => self.lists.tick.starting_at(task.step),
                Work::Renumber => &self.lists.renumber.dispatches,
                Work::Tidy => &self.lists.tidy.dispatches,
                Work::Sample => &self.lists.sample.dispatches[..],
            };
            jobs.push((passes, if task.work == Work::Sample { task.now.with_counter(rows) } else { task.now }));
            tasks.push(task);
            weight += 1 + passes.iter().map(|bound| bound.weight(&task.now)).sum::<u64>();
            rows += u32::from(task.work == Work::Sample);
            ticks += u32::from(task.ends_tick);
            let may_end = task.ends_tick || matches!(task.work, Work::Entry(_));
            let has_enough = weight >= self.pace.weight || ticks >= self.engine.gpu.batch_limit;
            if may_end && has_enough || rows == SAMPLE_ROWS || jobs.len() == most_jobs as usize {
                break;
            }
        }
        if tasks.is_empty() {
            return Ok(None);
        }
        self.lists.tick.fusion.apply(&self.engine, &tasks, &mut jobs);
        self.engine.write_control(self.program.control.story(), &[0]);
        let staging = self.engine.gpu.staging(4 * u64::from(self.program.control.sample(rows)))?;
        Ok(Some(Batch { tasks, weight, submission: self.engine.submit(&jobs, &staging), staging }))
    }

    /// Takes in what `tasks` did, and puts back those that a halt cut off. Also gives the `Now` that it ended at.
    pub(super) fn take_batch(&mut self, mut tasks: Vec<Task>, control: &[u32]) -> (Progress, Now) {
        let Some(halted) = Halted::read(control) else {
            return (self.take_progress(&tasks, tasks.len(), control), self.now);
        };
        if halted.reason == Halt::Overrun {
            self.agenda.put_back(tasks.into_iter());
            return (Progress { tick: self.tick, ..Progress::default() }, self.now);
        }
        let (job, finished) = (halted.job as usize, halted.job as usize + usize::from(halted.reason == Halt::Stop));
        let taken = (self.take_progress(&tasks, finished, control), tasks[job].now);
        tasks[job].step = halted.step;
        self.agenda.put_back(tasks.drain(finished..));
        taken
    }

    /// Takes in what the first `finished` of a batch's `tasks` did.
    fn take_progress(&mut self, tasks: &[Task], finished: usize, control: &[u32]) -> Progress {
        let mut progress = Progress { story: self.story(control, tasks), ..Progress::default() };
        for task in &tasks[..finished] {
            match task.work {
                Work::Entry(event) => progress.events.push(event),
                Work::Sample => {
                    progress.samples.push(self.sample(control, progress.samples.len() as u32, task.now.tick))
                }
                Work::Rules | Work::Arrivals(_) | Work::Tick | Work::Renumber | Work::Tidy => {}
            }
            if task.ends_tick {
                (self.tick, self.now, self.time) = (task.now.tick, task.now, task.time);
            }
        }
        self.latest = progress.samples.last().unwrap_or(&self.latest).clone();
        self.totals.dropped_entries += progress.events.iter().filter(|event| event.is_dropped).count() as u64;
        (self.totals.agent_steps, self.totals.unplaced) = (wide(control, AGENT_STEPS), wide(control, UNPLACED));
        self.adapt_tidying(control);
        Progress { tick: self.tick, ..progress }
    }

    fn story(&self, control: &[u32], tasks: &[Task]) -> Vec<Line> {
        let line = |(job, note): (usize, usize)| Line { tick: tasks[job].now.tick, time: tasks[job].time, note };
        self.notes(control).map(line).collect()
    }

    /// The job and the note of each line in the trace.
    pub(super) fn notes<'a>(&self, control: &'a [u32]) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let story = &control[self.program.control.story() as usize..];
        story[1..].chunks(2).take(story[0] as usize).map(|line| (line[0] as usize, line[1] as usize))
    }

    /// The newborn are appended and the dead leave holes, so the faster the turnover, the sooner a pool needs tidying.
    fn adapt_tidying(&mut self, control: &[u32]) {
        let kinds = || self.model.pooled_kinds().filter(|kind| self.model.is_spawned(*kind));
        let born: u64 = kinds().map(|kind| wide(control, Control::counter(kind, Counter::NextId))).sum();
        let alive: u64 = kinds().map(|kind| u64::from(control[Control::counter(kind, Counter::Alive) as usize])).sum();
        let (since, born_before) = self.pace.births;
        if self.tick > since {
            let ticks_to_add_half = (alive / 2 + 1024) * u64::from(self.tick - since) / (born - born_before).max(1);
            self.agenda.tidy_every = ticks_to_add_half.clamp(1, TIDY_EVERY.into()) as u32;
            self.pace.births = (self.tick, born);
        }
    }
}
