//! A running world: its buffers, and the loop that feeds ticks to the GPU.

mod agenda;
mod buffers;
mod calendar;
mod clock;
mod edit;
mod engine;
mod flock;
mod furnish;
mod halts;
mod inspect;
mod live;
mod picture;
mod profile;
mod read;
mod report;
mod rooms;
mod scale;
mod setup;
pub(crate) mod state;
mod stepping;

pub use calendar::Event;
pub use edit::Edit;
pub use flock::*;
pub use inspect::Inspection;
pub use picture::{Area, FieldLayer, Layers, Lens, Scene};
pub use profile::{PassTime, Profile, Timing};
pub use read::{Agent, Sample, Value};
pub use report::{ArrivalsReport, OfferReport, Report};
pub use scale::Scale;
pub use stepping::{Line, Progress, TIDY_EVERY};

use crate::codegen::{self, Pass, Program};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::layout::{Capacities, Layout};
use crate::model::{Edits, FieldId, Micros, Model};
use agenda::Agenda;
use calendar::Calendar;
use clock::Now;
use engine::{Engine, PassList};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// A world on a GPU, between two ticks.
///
/// Every call returns once the GPU has done what it asked. After an error from running, the world can still be read,
/// but can no longer be changed or saved.
pub struct Sim {
    model: Model,
    program: Program,
    engine: Engine,
    lists: Lists,
    agenda: Agenda,
    /// The last tick that is complete, what its kernels were told, and its clock.
    tick: u32,
    now: Now,
    time: Micros,
    is_stopped: bool,
    /// What the traced agent did in its `init`, before the first tick.
    prologue: Vec<Line>,
    /// The metrics of the last sampled tick.
    latest: Sample,
    totals: Totals,
    pace: stepping::Pace,
    /// The turns that each distance search has taken. See `distance.wgsl`.
    search_turns: BTreeMap<FieldId, u32>,
    live: live::Live,
}

/// Counts over all the ticks so far.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Totals {
    /// Agents with behaviour, summed over ticks.
    pub agent_steps: u64,
    /// Occurrences of schedule entries that were later than their `drop_after`.
    pub dropped_entries: u64,
    /// Agents that a world script's `spawn` found no room for.
    pub unplaced: u64,
}

/// The lists of passes that run again and again, bound to the current buffers.
#[derive(Default)]
struct Lists {
    entries: Vec<PassList>,
    rules: PassList,
    arrivals: Vec<PassList>,
    tick: PassList,
    sample: PassList,
    tidy: PassList,
    renumber: PassList,
    /// For each distance field, its restart and then its relaxation.
    searches: BTreeMap<FieldId, PassList>,
}

impl Sim {
    /// Compiles `model` and sets it up at tick 0.
    pub fn new(gpu: &Gpu, model: Model) -> Result<Self> {
        let model = model.with_edits(Edits::default());
        let capacities = Capacities::at_start(&model);
        let mut sim = Self::empty(gpu, model, capacities)?;
        sim.set_up()?;
        Ok(sim)
    }

    /// Compiles `model`, and gives it buffers that hold nothing yet.
    fn empty(gpu: &Gpu, model: Model, capacities: Capacities) -> Result<Self> {
        let program = codegen::compile(&model, gpu.shape)?;
        let layout = Layout::new(&model, &program, gpu.limits, capacities);
        layout.require_fit(&model, gpu.available_memory())?;
        layout.require_bindings(&program)?;
        Ok(Self {
            engine: Engine::new(gpu.clone(), &model, &program, layout)?,
            lists: Lists::default(),
            tick: 0,
            is_stopped: false,
            latest: Sample::default(),
            totals: Totals::default(),
            agenda: Agenda::new(&model),
            now: Now::new(&model, &Calendar::new(&model)),
            time: 0,
            prologue: Vec::new(),
            pace: stepping::Pace::default(),
            search_turns: BTreeMap::new(),
            live: live::Live::default(),
            model,
            program,
        })
    }

    /// Runs `ticks` more ticks, even past the world's own `ticks`, unless its `stop` holds first.
    /// However a run is cut into steps, it goes the same way.
    ///
    /// ```
    /// # use scentfield::{Gpu, Sim, Value};
    /// let world = "world.size = [4, 4]\nmetrics.minutes = 'time / 1min'";
    /// let mut sim = Sim::new(&Gpu::open(None)?, scentfield::load_text(world, &["world.dt=30s"])?)?;
    /// sim.step(3)?;
    /// sim.advance_clock(std::time::Duration::from_secs(3600))?;
    /// sim.step(1)?;
    /// assert_eq!((sim.tick(), sim.metric("minutes")?), (4, Value::Float(62.0)));
    /// # Ok::<(), scentfield::Error>(())
    /// ```
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        self.require_whole("go on")?;
        let until = self.tick.checked_add(ticks).filter(|until| i32::try_from(*until).is_ok());
        let until = until.ok_or_else(|| Error::Input(format!("a run can have at most {} ticks", i32::MAX)))?;
        self.run_toward(u32::MAX, until, |_| Ok(ControlFlow::Continue(())))
    }

    /// Runs until the world's own `ticks`, or until its `stop` holds.
    pub fn run(&mut self) -> Result<()> {
        self.require_whole("go on")?;
        self.run_until(self.model.ticks, |_| Ok(()))
    }

    /// The world that is running, with its parameters as they are now.
    pub fn model(&self) -> &Model {
        &self.model
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The device that it runs on.
    pub fn gpu(&self) -> &Gpu {
        &self.engine.gpu
    }

    #[doc(hidden)]
    pub fn layout(&self) -> &Layout {
        &self.engine.layout
    }

    /// The last tick that is complete. Tick 0 is the state before the first.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// Whether the world's `stop` condition has held.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// The metrics of the last sampled tick. [`Self::measure`] brings them up to date.
    pub fn metrics(&self) -> &Sample {
        &self.latest
    }

    /// Counts over all the ticks so far.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// The clock, in microseconds since tick 0.
    pub fn time(&self) -> Micros {
        self.time + self.advanced_by()
    }

    /// What setting up brought: the metrics of this tick if it is a sampled one, and the start of any trace.
    /// Ask before running.
    #[doc(hidden)]
    pub fn opening(&self) -> Progress {
        let samples = self.is_sampled().then(|| self.latest.clone()).into_iter().collect();
        Progress { tick: self.tick, samples, story: self.prologue.clone(), ..Progress::default() }
    }

    /// Whether a run to the world's last tick takes the metrics of this one, and tests `stop`.
    fn is_sampled(&self) -> bool {
        self.tick.is_multiple_of(self.model.sample) || self.tick == self.model.ticks
    }

    /// Field cells times sweeps, summed over the ticks so far.
    pub fn cell_updates(&self) -> u64 {
        self.model.cell_updates().saturating_mul(self.tick.into())
    }

    fn bind_lists(&mut self) -> Result<()> {
        let program = &self.program;
        let mut bind = |passes: &[Pass]| self.engine.bind(program, passes, None);
        let searches = program.searches.iter().map(|(field, search)| Ok((*field, bind(search)?)));
        self.lists = Lists {
            searches: searches.collect::<Result<_>>()?,
            entries: program.entries.iter().map(|passes| bind(passes)).collect::<Result<_>>()?,
            rules: bind(&program.rules)?,
            arrivals: program.arrivals.iter().map(|passes| bind(passes)).collect::<Result<_>>()?,
            tick: bind(&program.tick)?,
            sample: bind(&program.sample)?,
            tidy: bind(&program.tidy)?,
            renumber: bind(&program.renumber)?,
        };
        Ok(())
    }
}
