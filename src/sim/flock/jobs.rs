//! Merges the agendas of a flock's runs into jobs that several do together.
//!
//! The run that is furthest behind chooses each job, and all whose next task has the same dispatches take part.
//! So runs keep in step where they can, and one that a halt has held back catches up.

use super::host::Course;
use crate::codegen::control::SAMPLE_ROWS;
use crate::codegen::{Pass, Program};
use crate::error::Error;
use crate::sim::agenda::{Task, Work};
use crate::sim::clock::Now;
use crate::sim::engine::MOST_JOBS;

/// The lists of passes, in the order that they have in a tick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    /// A schedule entry that came too late to run.
    Dropped,
    Entry(usize),
    Rules,
    Arrivals(usize),
    Tick,
    Renumber,
    Tidy,
    Sample,
}

impl List {
    pub fn of(task: &Task) -> Self {
        match task.work {
            Work::Entry(event) if event.is_dropped => Self::Dropped,
            Work::Entry(event) => Self::Entry(event.entry),
            Work::Rules => Self::Rules,
            Work::Arrivals(index) => Self::Arrivals(index),
            Work::Tick => Self::Tick,
            Work::Renumber => Self::Renumber,
            Work::Tidy => Self::Tidy,
            Work::Sample => Self::Sample,
        }
    }

    pub fn passes(self, program: &Program) -> &[Pass] {
        match self {
            Self::Dropped => &[],
            Self::Entry(index) => &program.entries[index],
            Self::Rules => &program.rules,
            Self::Arrivals(index) => &program.arrivals[index],
            Self::Tick => &program.tick,
            Self::Renumber => &program.renumber,
            Self::Tidy => &program.tidy,
            Self::Sample => &program.sample,
        }
    }
}

/// One run's part in a batch.
#[derive(Default)]
pub struct Share {
    pub tasks: Vec<Task>,
    /// Its calendar can go no further.
    pub error: Option<Error>,
    next: Option<Task>,
    rows: u32,
}

impl Share {
    fn look_ahead(&mut self, course: &mut Course) {
        let next = course.agenda.next(&course.model, course.model.ticks, course.model.ticks);
        self.next = next.map_err(|error| self.error = Some(error)).ok().flatten();
    }

    /// Takes on the next task. The run counts its jobs and its rows of metrics as if it were alone.
    fn take(&mut self, task: Task) -> Now {
        let now = if task.work == Work::Sample { task.now.with_counter(self.rows) } else { task.now };
        self.rows += u32::from(task.work == Work::Sample);
        self.tasks.push(task);
        now.in_job(self.tasks.len() as u32 - 1)
    }
}

#[derive(Default)]
pub struct Batch {
    /// For each job, the task of the run that chose it.
    pub jobs: Vec<Task>,
    /// By job and berth.
    pub nows: Vec<Now>,
    /// By berth.
    pub shares: Vec<Share>,
    /// The most rows of metrics that any run takes.
    pub rows: u32,
}

impl Batch {
    /// Plans up to `length` jobs, or up to `ticks` ticks, for the run in each berth.
    pub fn plan(mut courses: Vec<Option<&mut Course>>, length: u32, ticks: u32) -> Self {
        let mut batch = Self { shares: courses.iter().map(|_| Share::default()).collect(), ..Self::default() };
        for (share, course) in batch.shares.iter_mut().zip(&mut courses) {
            course.iter_mut().for_each(|course| share.look_ahead(course));
        }
        // Which buffers a pass binds depends on whether the tick is odd.
        let dispatches = |task: &Task| (List::of(task), task.step, task.now.due(), task.now.tick % 2);
        let mut ended = 0;
        while batch.jobs.len() < length.min(MOST_JOBS) as usize && batch.rows < SAMPLE_ROWS && ended < ticks {
            let waiting = batch.shares.iter().filter_map(|share| share.next.as_ref());
            let Some(&first) = waiting.min_by_key(|task| (task.now.tick, List::of(task), task.step)) else { break };
            batch.jobs.push(first);
            ended += u32::from(first.ends_tick);
            for (share, course) in batch.shares.iter_mut().zip(&mut courses) {
                let task = share.next.take_if(|task| dispatches(task) == dispatches(&first));
                batch.nows.push(task.map_or(bytemuck::Zeroable::zeroed(), |task| share.take(task)));
                course.iter_mut().filter(|_| task.is_some()).for_each(|course| share.look_ahead(course));
                batch.rows = batch.rows.max(share.rows);
            }
        }
        for (share, course) in batch.shares.iter_mut().zip(courses) {
            course.into_iter().for_each(|course| course.agenda.put_back(share.next.take().into_iter()));
        }
        batch
    }
}
