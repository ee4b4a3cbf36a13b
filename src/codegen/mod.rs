//! Compiles a [`Model`] to WGSL kernels and to the lists of passes that run them.
//!
//! Kernels name what they touch (see [`store`]) but not where it lies, so nothing here depends on
//! an adapter's limits or on how far the pools have grown.

mod act;
mod agent;
mod births;
mod brushes;
mod builder;
mod choose;
mod contest;
pub mod control;
pub mod draw;
mod errands;
mod expr;
mod fields;
mod index;
mod inspect;
mod library;
mod messages;
mod metrics;
mod nearby;
mod offers;
mod plan;
mod quiet;
mod removal;
mod rounds;
mod script;
mod search;
mod setup;
mod solidity;
mod stencil;
pub mod store;
mod tally;
mod tidy;
mod upkeep;
mod world;

pub use agent::CHOOSY_STRIP;
pub use brushes::Brushes;
pub use fields::{UNSET, mask_words};
pub use offers::{DEFAULT_PLACES, layer_pitch, offer_starts};
pub use quiet::quiet_tiles;
pub use script::NEED_BITS;
pub use search::search_tiles;
pub use setup::Stage;
pub use tally::SCAN_BLOCK;
pub use tidy::patches;
pub use upkeep::{FieldStamp, Upkeep};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::model::{FieldId, Gate, KindId, Model, WorldScript};
use control::Control;
use library::Library;
use std::collections::{BTreeMap, BTreeSet};
use store::{Access, Array, Store};

/// How to cut work into invocations. It changes speed, and never results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Invocations in a workgroup.
    pub lanes: u32,
    /// Agents or cells that one invocation visits.
    pub strip: u32,
    /// The most columns that one invocation of a stencil covers: a power of two from 4 to 64.
    pub columns: u32,
    /// The most sweeps in one pass of a stencil: from 2 to 16.
    pub sweeps: u32,
    /// The rows that a stencil takes in each turn of its loop. Carrying rows round a loop is dear in software.
    pub rows: u32,
    /// Whether stencils skip the tiles of a large field that are at rest.
    pub skips_quiet: bool,
}

impl Shape {
    /// Loads and invocations are dear on a software adapter, and arithmetic is cheap.
    pub const SOFTWARE: Self = Self { lanes: 16, strip: 32, columns: 64, sweeps: 16, rows: 4, skips_quiet: true };
    /// Many light invocations, with a stencil's rows held in registers.
    pub const HARDWARE: Self = Self { lanes: 128, strip: 1, columns: 4, sweeps: 4, rows: 1, skips_quiet: true };
}

pub struct Program {
    pub kernels: Vec<Kernel>,
    pub control: Control,
    /// What each fault number, less 1, stands for.
    pub faults: Vec<Diagnostic>,
    pub setup: Vec<Stage>,
    /// These three come before `tick`: what each schedule entry does, the world's rules, and each stream of arrivals.
    pub entries: Vec<Vec<Pass>>,
    pub rules: Vec<Pass>,
    pub arrivals: Vec<Vec<Pass>>,
    pub tick: Vec<Pass>,
    /// Takes the metrics and tests `stop`.
    pub sample: Vec<Pass>,
    /// Drops the dead and sorts agents by place. It never changes results, so it can run after any tick.
    pub tidy: Vec<Pass>,
    /// Makes serial numbers dense again. That changes who wins contests, so it runs on fixed ticks.
    pub renumber: Vec<Pass>,
    pub hash: Vec<Pass>,
    pub report: Vec<Pass>,
    pub upkeep: Upkeep,
    pub drawings: BTreeMap<draw::Drawing, Vec<Pass>>,
    /// For each field, a pass that writes rows of f32 to the output.
    pub export: Vec<Pass>,
    /// The passes that bring a distance field up to date: all of them once, and then the last until nothing changes.
    pub searches: BTreeMap<FieldId, Vec<Pass>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub kernel: usize,
    /// Fields that advance have two copies, which trade places every tick. This pass reads the older.
    pub reads_old: bool,
    pub is_last_sweep: bool,
    pub gate: Gate,
}

pub struct Kernel {
    pub name: String,
    /// Lacks its bindings and accessors, which `layout` adds.
    pub wgsl: String,
    pub uses: BTreeMap<Store, BTreeSet<Access>>,
    pub over: Over,
    /// Agents, items or columns that one workgroup covers.
    pub group_size: u32,
    /// The farthest that it looks from the row it works on.
    pub reach: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Agents(KindId),
    /// Every row of the world, `rows` to a workgroup.
    Rows {
        columns: u32,
        rows: u32,
    },
    Items(u32),
    /// Every record of an array.
    Each(Array),
    /// A prefix sum over an array.
    Blocks(Array),
    /// As many items as the caller says.
    Pixels,
}

pub fn compile(model: &Model, shape: Shape) -> Result<Program> {
    let mut compiler = Compiler::new(model, shape);
    let program = compiler.program();
    if compiler.errors.is_empty() { Ok(program) } else { Err(Error::World(model.sources.errors(&compiler.errors))) }
}

/// A pass, or one that can only be written when every other kernel has said what it reads.
#[derive(Clone, Copy)]
enum Step {
    Run(Pass),
    /// Takes a kind's agents out of its per-cell counts and lists.
    Retract(KindId),
    Publish(KindId),
}

struct Compiler<'m> {
    model: &'m Model,
    shape: Shape,
    control: Control,
    /// The world's constants.
    constants: Library,
    kernels: Vec<Kernel>,
    faults: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
    /// Counts the `spawn` calls of world scripts, so that each draws its own cells.
    world_spawns: u32,
}

impl<'m> Compiler<'m> {
    fn new(model: &'m Model, shape: Shape) -> Self {
        let (control, constants) = (Control::new(model), builder::constants(model));
        Self {
            model,
            shape,
            control,
            constants,
            kernels: Vec::new(),
            faults: Vec::new(),
            errors: Vec::new(),
            world_spawns: 0,
        }
    }

    fn program(&mut self) -> Program {
        let model = self.model;
        let mut tick = self.schedule();

        self.harden(&mut tick, true);
        self.advance_fields(&mut tick);
        self.rounds(&mut tick, false);
        self.run_errands(&mut tick);
        self.rounds(&mut tick, true);
        self.deliver(&mut tick);
        let mut scripts = |scripts: &[&'m WorldScript]| {
            let mut schedule = self.schedule();
            scripts.iter().for_each(|script| self.world_script(script, &mut schedule));
            schedule.steps
        };
        let rules = scripts(&model.rules.iter().collect::<Vec<_>>());
        let entries: Vec<Vec<Step>> = model.schedule.iter().map(|entry| scripts(&[&entry.script])).collect();
        let arrivals: Vec<Vec<Step>> = model.arrivals.iter().map(|arrivals| scripts(&[&arrivals.script])).collect();
        let lists = [tick.steps, self.sample(), self.tidy(), self.renumber(), self.hash()];
        let drawings = self.drawings();
        let setup = self.setup();
        let upkeep = self.upkeep();
        let indexes = self.indexes();
        let [tick, sample, tidy, renumber, hash] = lists.map(|steps| indexes.resolve(steps));
        Program {
            setup: setup.into_iter().map(|stage| stage.map(|steps| indexes.resolve(steps))).collect(),
            entries: entries.into_iter().map(|steps| indexes.resolve(steps)).collect(),
            rules: indexes.resolve(rules),
            arrivals: arrivals.into_iter().map(|steps| indexes.resolve(steps)).collect(),
            drawings: drawings.into_iter().map(|(drawing, steps)| (drawing, indexes.resolve(steps))).collect(),
            upkeep: upkeep.map(|steps| indexes.resolve(steps)),
            report: self.report_offers(),
            export: (0..self.model.fields.len()).map(|field| self.export(field)).collect(),
            searches: self.searches(),
            kernels: std::mem::take(&mut self.kernels),
            faults: std::mem::take(&mut self.faults),
            control: self.control.clone(),
            tick,
            sample,
            tidy,
            renumber,
            hash,
        }
    }
}
