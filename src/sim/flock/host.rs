//! The one [`Sim`] that a family's runs take turns in.

use super::{Ended, Watcher};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::model::{FieldId, Micros, Model};
use crate::sim::agenda::Agenda;
use crate::sim::calendar::Calendar;
use crate::sim::clock::Now;
use crate::sim::live::Live;
use crate::sim::stepping::Pace;
use crate::sim::{Sample, Sim, Totals};
use std::collections::BTreeMap;
use std::mem::swap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// What the CPU keeps of a run while it is out of the host.
pub struct Course {
    pub model: Model,
    pub agenda: Agenda,
    pub tick: u32,
    now: Now,
    time: Micros,
    is_stopped: bool,
    latest: Sample,
    totals: Totals,
    pace: Pace,
    search_turns: BTreeMap<FieldId, u32>,
    live: Live,
}

impl Course {
    pub fn new(model: Model) -> Self {
        Self {
            agenda: Agenda::new(&model),
            tick: 0,
            now: Now::new(&model, &Calendar::new(&model)),
            time: 0,
            is_stopped: false,
            latest: Sample::default(),
            totals: Totals::default(),
            pace: Pace::default(),
            search_turns: BTreeMap::new(),
            live: Live::default(),
            model,
        }
    }
}

/// Whose a run is, and the time spent on it.
#[derive(Clone, Copy)]
pub struct Account {
    pub ticket: usize,
    pub setup: Duration,
    pub stepping: Duration,
}

pub struct Host {
    pub sim: Sim,
    /// It is still at tick 0 of the run that it was made with.
    is_fresh: bool,
}

impl Host {
    pub fn new(gpu: &Gpu, model: Model) -> Result<Self> {
        Ok(Self { sim: Sim::new(gpu, model)?, is_fresh: true })
    }

    /// Swaps the run that the host has in mind for `course`. The buffers are left as they are.
    pub fn trade(&mut self, course: &mut Course) {
        // Every field is named, so that a new one cannot be forgotten here.
        let Sim {
            model,
            agenda,
            tick,
            now,
            time,
            is_stopped,
            latest,
            totals,
            pace,
            search_turns,
            live,
            program: _,
            engine: _,
            lists: _,
            prologue: _,
        } = &mut self.sim;
        swap(model, &mut course.model);
        swap(agenda, &mut course.agenda);
        swap(tick, &mut course.tick);
        swap(now, &mut course.now);
        swap(time, &mut course.time);
        swap(is_stopped, &mut course.is_stopped);
        swap(latest, &mut course.latest);
        swap(totals, &mut course.totals);
        swap(pace, &mut course.pace);
        swap(search_turns, &mut course.search_turns);
        swap(live, &mut course.live);
    }

    /// Sets `model` up at tick 0. The first must be the one that the host was made with, which is set up already.
    pub fn start(&mut self, model: Model) -> Result<()> {
        if std::mem::take(&mut self.is_fresh) {
            return Ok(());
        }
        self.trade(&mut Course::new(model));
        let engine = &self.sim.engine;
        engine.gpu.submit(|encoder| engine.buffers.clear(encoder));
        engine.berth(0).write_dials(&engine.gpu, &self.sim.model);
        self.sim.set_up()
    }

    pub fn is_over(&self) -> bool {
        self.sim.is_stopped || self.sim.tick >= self.sim.model.ticks
    }

    /// Runs whatever is left of the host's run with no others, and hands it to the `watcher`.
    pub fn finish(&mut self, Account { ticket, setup, stepping }: Account, watcher: &mut dyn Watcher) -> Result<()> {
        let (started, last, mut heard) = (Instant::now(), self.sim.model.ticks, Ok(()));
        let ran = self.sim.run_toward(last, last, |progress| {
            if heard.is_ok() {
                heard = watcher.progress(ticket, progress);
            }
            Ok(if heard.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        heard?;
        watcher.end(ticket, ran.map(|()| Ended { sim: &mut self.sim, setup, stepping: stepping + started.elapsed() }))
    }
}
