//! Takes one flock from tick 0 to the end of its last run.

use super::family::arrange;
use super::host::{Account, Course, Host};
use super::jobs::{Batch, List, Share};
use super::{Runs, Watcher};
use crate::codegen::control::Halt;
use crate::codegen::{self, Program};
use crate::error::Result;
use crate::layout::{Layout, Replicas};
use crate::sim::engine::{Engine, Fusion, Job, MOST_JOBS, PassList};
use crate::sim::halts::Halted;
use crate::sim::stepping::BATCH_TIME;
use crate::sim::{Sim, TIDY_EVERY};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

struct Flock {
    program: Program,
    engine: Engine,
    /// Bound when they are first needed.
    lists: BTreeMap<List, PassList>,
    fusion: Fusion,
    /// By berth.
    members: Vec<Option<(Account, Course)>>,
}

pub fn fly(host: &mut Host, runs: Runs, watcher: &mut dyn Watcher) -> Result<()> {
    // With no room for a flock, the runs take turns.
    let mut flock = (runs.len() > 1).then(|| Flock::new(&host.sim, runs.len() as u32).ok()).flatten();
    for (berth, (ticket, model)) in runs.into_iter().enumerate() {
        let started = Instant::now();
        if let Err(error) = host.start(model) {
            watcher.end(ticket, Err(error))?;
            continue;
        }
        watcher.progress(ticket, &host.sim.opening())?;
        let account = Account { ticket, setup: started.elapsed(), stepping: Duration::ZERO };
        match &mut flock {
            Some(flock) => flock.take_or_finish(host, berth, account, watcher)?,
            None => host.finish(account, watcher)?,
        }
    }
    let Some(mut flock) = flock else { return Ok(()) };
    let mut length = 2;
    while flock.members.iter().any(Option::is_some) {
        length = flock.run_batch(host, length, watcher)?;
    }
    Ok(())
}

fn has_overrun(control: &[u32]) -> bool {
    Halted::read(control).is_some_and(|halted| halted.reason == Halt::Overrun)
}

/// The host's layout, for the flock's kernels.
fn layout_like(host: &Sim, program: &Program, replicas: Option<Replicas>) -> Layout {
    let (limits, capacities) = (host.layout().limits, host.layout().arrays.capacities.clone());
    Layout { replicas, ..Layout::new(&host.model, program, limits, capacities) }
}

impl Flock {
    fn new(host: &Sim, count: u32) -> Result<Self> {
        let (shape, replicas) = arrange(host, count);
        let program = codegen::compile(&host.model, shape)?;
        let engine =
            Engine::new(host.gpu().clone(), &host.model, &program, layout_like(host, &program, Some(replicas)))?;
        Ok(Self {
            program,
            engine,
            lists: BTreeMap::new(),
            fusion: Fusion::default(),
            members: (0..replicas.count).map(|_| None).collect(),
        })
    }

    /// Grows every berth's pools to the size of the host's. False if there is no room for that.
    fn keep_up_with(&mut self, host: &Sim) -> bool {
        let engine = &mut self.engine;
        if engine.layout.arrays.capacities == host.layout().arrays.capacities {
            return true;
        }
        let layout = layout_like(host, &self.program, engine.layout.replicas);
        let count = layout.replica_count();
        let fits = layout.room_for_replicas() >= count
            && engine.gpu.available_memory().is_none_or(|free| layout.arrays.bytes() * u64::from(count) < free / 2);
        let has_grown = fits && engine.buffers.grow(&engine.gpu, &host.model, &engine.layout, &layout).is_ok();
        if has_grown {
            (engine.layout, self.lists, self.fusion) = (layout, BTreeMap::new(), Fusion::default());
        }
        has_grown
    }

    /// Moves the host's run into `berth`. One that is over, or has outgrown the flock, ends in the host instead.
    fn take_or_finish(
        &mut self,
        host: &mut Host,
        berth: usize,
        account: Account,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        if host.is_over() || !self.keep_up_with(&host.sim) {
            return host.finish(account, watcher);
        }
        let (gpu, berth_of_run) = (&self.engine.gpu, self.engine.berth(berth as u32));
        berth_of_run.write_dials(gpu, &host.sim.model);
        gpu.submit(|encoder| host.sim.engine.berth(0).copy(encoder, berth_of_run));
        let mut course = Course::new(host.sim.model.clone());
        host.trade(&mut course);
        self.members[berth] = Some((account, course));
        Ok(())
    }

    /// Runs up to `length` jobs, and gives the length for the next batch.
    fn run_batch(&mut self, host: &mut Host, length: u32, watcher: &mut dyn Watcher) -> Result<u32> {
        // Runs that tidied on different ticks could not share those jobs.
        let tidy_every = self.members.iter().flatten().map(|(_, course)| course.agenda.tidy_every).min();
        self.members.iter_mut().flatten().for_each(|(_, it)| it.agenda.tidy_every = tidy_every.unwrap_or(TIDY_EVERY));
        let courses = self.members.iter_mut().map(|member| member.as_mut().map(|(_, course)| course)).collect();
        let batch = Batch::plan(courses, length, self.engine.gpu.batch_limit);
        if let Some((_, course)) = self.members.iter().flatten().max_by_key(|(_, course)| course.model.ticks) {
            self.fusion.consider(&self.engine, &course.model, course.tick, course.model.ticks)?;
        }
        for list in batch.jobs.iter().map(List::of) {
            if !self.lists.contains_key(&list) {
                self.lists.insert(list, self.engine.bind(&self.program, list.passes(&self.program), None)?);
            }
        }
        let started = Instant::now();
        let mut jobs: Vec<Job> =
            batch.jobs.iter().map(|task| (self.lists[&List::of(task)].starting_at(task.step), task.now)).collect();
        self.fusion.apply(&self.engine, &batch.jobs, &mut jobs);
        let (gpu, words) = (&self.engine.gpu, self.program.control.sample(batch.rows) as usize);
        let staging = gpu.staging(4 * (words * self.members.len()) as u64)?;
        let controls = gpu.collect(&staging, self.engine.submit_for_replicas(&jobs, &batch.nows, &staging))?;
        let (time, flying) = (started.elapsed(), self.members.iter().flatten().count() as u32);

        let overrun = (0..).zip(controls.chunks(words)).filter(|(_, control)| has_overrun(control));
        self.fusion.undo(&self.engine, &overrun.map(|(berth, _)| berth).collect::<Vec<_>>());
        let mut held_up = 0;
        for (berth, (share, control)) in batch.shares.into_iter().zip(controls.chunks(words)).enumerate() {
            self.members[berth].iter_mut().for_each(|(account, _)| account.stepping += time / flying);
            self.land(host, berth, share, control, watcher)?;
            held_up += u32::from(self.members[berth].is_some() && Halted::read(control).is_some());
        }
        // A batch costs the CPU something for each run, and nothing resets a software adapter that takes its time.
        let allowed = BATCH_TIME * if self.engine.gpu.is_software() { 5 } else { 1 };
        // What comes after a halt is wasted on that run, so batches are short where many halt.
        let fitting = batch.jobs.len() as f64 * allowed.as_secs_f64() / time.as_secs_f64();
        Ok(if 8 * held_up > flying { length / 2 } else { (fitting as u32).min(2 * length) }.clamp(2, MOST_JOBS))
    }

    /// Takes in one run's share of a batch. If the run has halted or is over, it goes to the host.
    fn land(
        &mut self,
        host: &mut Host,
        berth: usize,
        share: Share,
        control: &[u32],
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        let Some((account, course)) = &mut self.members[berth] else { return Ok(()) };
        let (account, halted) = (*account, Halted::read(control).filter(|_| !has_overrun(control)));
        host.trade(course);
        let (progress, now) = host.sim.take_batch(share.tasks, control);
        watcher.progress(account.ticket, &progress)?;
        if halted.is_none() && share.error.is_none() && !host.is_over() {
            host.trade(course);
            return Ok(());
        }
        self.members[berth] = None;
        let engine = &host.sim.engine;
        engine.berth(0).write_dials(&engine.gpu, &host.sim.model);
        engine.gpu.submit(|encoder| {
            engine.buffers.clear(encoder);
            self.engine.berth(berth as u32).copy(encoder, engine.berth(0));
        });
        let handled = halted.map_or(Ok(()), |halted| host.sim.handle(halted, now, control));
        match handled.and(share.error.filter(|_| !host.is_over()).map_or(Ok(()), Err)) {
            Ok(()) => self.take_or_finish(host, berth, account, watcher),
            Err(error) => watcher.end(account.ticket, Err(error)),
        }
    }
}
