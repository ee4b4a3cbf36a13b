//! Runs many ticks of a tiny world in one dispatch, where it would otherwise spend its time on the dispatches.
//!
//! Old Mesa ends all of an invocation's loops after 65,535 turns, and how many a tick takes depends on its agents.
//! So the world is copied before each batch. If a fused kernel runs out of turns, the batch is undone and run again
//! with fewer jobs to a dispatch, and at last with no fusing.

use super::{Bound, Engine, Job};
use crate::codegen::control::HALT;
use crate::codegen::{self, Pass, Program, Shape};
use crate::error::Result;
use crate::layout::{FUSED_NOWS, Layout};
use crate::model::{Gate, Model, micros};
use crate::sim::agenda::{Task, Work};
use crate::sim::buffers::{Berth, Buffers};
use crate::sim::clock::Now;

/// Longer dispatches would save little more.
const MOST_JOBS: u32 = 64;
/// In bytes of WGSL. A driver takes seconds to compile this much, and minutes for three times as much.
const LONGEST_KERNEL: usize = 600_000;

/// In a larger world, work that several threads could share outweighs the dispatches.
pub fn is_tiny(model: &Model, layout: &Layout) -> bool {
    model.grid.cells() <= 2048 && layout.arrays.capacities.pools.iter().sum::<u64>() <= 2048
}

/// It holds bound buffers, and so must be dropped when those are replaced.
#[derive(Default)]
pub enum Fusion {
    #[default]
    Untried,
    Unfit,
    On(Box<Fused>),
}

pub struct Fused {
    /// In order of preference.
    medleys: Vec<Medley>,
    /// The most jobs in one dispatch.
    span: u32,
    /// The world as it was before the latest batch.
    backup: Buffers,
}

/// A fused kernel, and the round of jobs that it does over and over.
struct Medley {
    works: Vec<Work>,
    /// The periods whose passes were left out.
    rare: u128,
    bound: Vec<Bound>,
}

impl Medley {
    /// How many of `tasks`, from the first on, it can run.
    fn span(&self, tasks: &[Task], most: u32) -> usize {
        let fits =
            |(task, work): (&Task, &Work)| task.work == *work && task.step == 0 && task.now.due() & self.rare == 0;
        let rounds = tasks.chunks_exact(self.works.len()).take(most as usize / self.works.len());
        self.works.len() * rounds.take_while(|round| round.iter().zip(&self.works).all(fits)).count()
    }
}

type Round<'a> = Vec<(Work, &'a [Pass])>;

/// The rounds that are worth a kernel, each with the periods to leave out of it.
fn rounds<'a>(model: &Model, program: &'a Program) -> Vec<(Round<'a>, u128)> {
    let mut tick: Round = Vec::new();
    tick.extend((!model.rules.is_empty()).then_some((Work::Rules, &program.rules[..])));
    let regular = model.arrivals.iter().enumerate().filter(|(_, arrivals)| !arrivals.always_fits);
    tick.extend(regular.map(|(index, _)| (Work::Arrivals(index), &program.arrivals[index][..])));
    tick.push((Work::Tick, &program.tick));
    tick.extend((model.sample == 1).then_some((Work::Sample, &program.sample[..])));
    // A software adapter pays even for a pass that is shut, so the usual tick goes without those that are seldom open.
    let periods = model.periods.iter().enumerate();
    let usual: u128 = periods.map(|(bit, period)| u128::from(*period <= micros(model.clock.dt)) << bit).sum();
    let gates = tick.iter().flat_map(|(_, passes)| *passes).map(|pass| pass.gate);
    let rare = gates.filter(|gate| !gate.is_open(usual)).fold(0, |rare, gate| rare | gate.0);

    let mut apart: Round = vec![(Work::Renumber, &program.renumber), (Work::Tidy, &program.tidy)];
    apart.extend(program.arrivals.iter().enumerate().map(|(index, passes)| (Work::Arrivals(index), &passes[..])));
    apart.extend([(Work::Rules, &program.rules[..]), (Work::Tick, &program.tick)]);
    let is_worth_it = |list: &(Work, &[Pass])| list.1.len() > 2 && (rare != 0 || tick.iter().all(|it| it.0 != list.0));
    let apart: Vec<_> = apart.into_iter().filter(is_worth_it).map(|list| (vec![list], 0)).collect();
    std::iter::once((tick, rare)).chain(apart).collect()
}

impl Fused {
    fn new(engine: &Engine, model: &Model) -> Result<Option<Self>> {
        let layout = &engine.layout;
        let has_room = engine.nows_bound >= u64::from(FUSED_NOWS) * size_of::<Now>() as u64;
        let Some(lanes) = layout.fused_lanes().filter(|_| has_room && is_tiny(model, layout)) else { return Ok(None) };
        let program = codegen::compile(model, Shape { lanes, strip: 256, ..engine.gpu.shape })?;
        let link = |(round, rare): (Round, u128)| {
            let is_kept = |(_, pass): &(u32, Pass)| pass.gate == Gate::ALWAYS || pass.gate.0 & !rare != 0;
            let numbered = |(_, passes): &(Work, &[Pass])| (0..).zip(passes.iter().copied()).filter(is_kept).collect();
            let lists: Vec<Vec<(u32, Pass)>> = round.iter().map(numbered).collect();
            // The driver inlines a kernel once for each pass.
            let length: usize = lists.iter().flatten().map(|(_, pass)| program.kernels[pass.kernel].wgsl.len()).sum();
            let linked = (length <= LONGEST_KERNEL).then(|| layout.fuse(&program, &lists))??;
            Some((round.iter().map(|(work, _)| *work).collect(), rare, linked))
        };
        let Some(kernels) = rounds(model, &program).into_iter().map(link).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let bind = |(works, rare, linked)| Ok(Medley { works, rare, bound: engine.bind_fused(&linked)? });
        let medleys: Vec<Medley> = kernels.into_iter().map(bind).collect::<Result<_>>()?;
        // Some drivers compile a kernel when it is first dispatched. Nobody takes part in these jobs.
        let (nobody, copies) = (bytemuck::Zeroable::zeroed(), layout.replica_count() as usize);
        for medley in &medleys {
            let (nows, staging) = (vec![nobody; medley.works.len() * copies], engine.gpu.staging(4 * copies as u64)?);
            engine.gpu.wait(engine.submit_for_replicas(&[(&medley.bound, nobody)], &nows, &staging))?;
        }
        // Even idle loops can run out of turns, and no backup may start with that halt.
        (0..copies as u32).for_each(|replica| {
            engine.gpu.write(&engine.buffers.control, engine.berth(replica).control() + u64::from(HALT), &[0]);
        });
        let span = MOST_JOBS.min(FUSED_NOWS / engine.nows_in_job());
        // With no memory for a backup, the world runs as it is.
        Ok(Buffers::new(&engine.gpu, model, layout).ok().map(|backup| Self { medleys, span, backup }))
    }
}

impl Fusion {
    /// Fuses passes if that will pay in a run that is at `tick`, and is to go on `until` a later one.
    pub fn consider(&mut self, engine: &Engine, model: &Model, tick: u32, until: u32) -> Result<()> {
        // A world that may stop at any time must have shown that it lasts. A profile needs its passes apart.
        let ahead = until.saturating_sub(tick).min(if model.stop.is_some() { tick } else { u32::MAX });
        if matches!(self, Self::Untried) && ahead >= engine.gpu.fuse_from && engine.stopwatch.is_none() {
            *self = Fused::new(engine, model)?.map_or(Self::Unfit, |fused| Self::On(Box::new(fused)));
        }
        Ok(())
    }

    /// How many jobs can share a dispatch, if passes are being fused.
    pub fn span(&self) -> Option<u32> {
        if let Self::On(fused) = self { Some(fused.span) } else { None }
    }

    /// Backs the world up, and has the first of each run of `jobs` do the work of all.
    pub fn apply<'a>(&'a self, engine: &Engine, tasks: &[Task], jobs: &mut [Job<'a>]) {
        let Self::On(fused) = self else { return };
        engine.gpu.submit(|encoder| engine.buffers.copy(encoder, &fused.backup));
        let mut first = 0;
        while first < tasks.len() {
            let mut spans = fused.medleys.iter().map(|medley| (medley, medley.span(&tasks[first..], fused.span)));
            let found = spans.find(|(_, span)| *span > 0);
            if let Some((medley, span)) = found {
                jobs[first..first + span].iter_mut().for_each(|job| job.0 = &[]);
                (jobs[first].0, jobs[first].1.span) = (&medley.bound, span as u32);
            }
            first += found.map_or(1, |(_, span)| span);
        }
    }

    /// Takes `replicas`, which ran out of turns, back to before the latest batch.
    pub fn undo(&mut self, engine: &Engine, replicas: &[u32]) {
        let (Self::On(fused), [_, ..]) = (&mut *self, replicas) else { return };
        engine.gpu.submit(|encoder| {
            for berth in replicas.iter().map(|replica| engine.berth(*replica)) {
                Berth { buffers: &fused.backup, ..berth }.copy(encoder, berth);
            }
        });
        fused.span /= 2;
        if fused.span == 0 {
            *self = Self::Unfit;
        }
    }
}
