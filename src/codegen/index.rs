//! Per-cell counts and lists of agents, through which others see them as the last round left them.
//!
//! They are brought up to date only just before a pass that reads them, and only if they may be stale.

use super::agent::Visit;
use super::builder::emit;
use super::expr::View;
use super::store::{Array, Column, Plane, Store};
use super::{Compiler, Pass, Step};
use crate::model::{Gate, KindId};
use std::collections::{BTreeMap, BTreeSet};

/// A list of passes being written.
pub struct Schedule {
    pub steps: Vec<Step>,
    /// Kinds that may have changed since they were last published.
    pub stale: BTreeSet<KindId>,
}

impl Schedule {
    /// Puts `gate` on the passes from the step `first` on that have none yet.
    pub fn gate_from(&mut self, first: usize, gate: Gate) {
        for step in &mut self.steps[first..] {
            if let Step::Run(Pass { gate: unset @ Gate::ALWAYS, .. }) = step {
                *unset = gate;
            }
        }
    }
}

/// For each kind that others look at, the passes that retract and publish it.
pub struct Indexes {
    passes: BTreeMap<KindId, [Option<Pass>; 2]>,
    /// For each kernel, the kinds that it looks at.
    watched: Vec<BTreeSet<KindId>>,
}

impl Indexes {
    pub fn resolve(&self, steps: Vec<Step>) -> Vec<Pass> {
        // An index is kept up only on the ticks when something in the list reads it.
        let upkeep = |kind: KindId, which: usize| {
            let readers = steps.iter().filter_map(|step| match step {
                Step::Run(pass) if self.watched[pass.kernel].contains(&kind) => Some(pass.gate),
                _ => None,
            });
            Some(Pass { gate: Gate::any_of(readers), ..self.passes.get(&kind)?[which]? })
        };
        let resolve = |step: &Step| match *step {
            Step::Run(pass) => Some(pass),
            Step::Retract(kind) => upkeep(kind, 0),
            Step::Publish(kind) => upkeep(kind, 1),
        };
        steps.iter().filter_map(resolve).collect()
    }
}

fn is_retracted(store: &Store) -> bool {
    matches!(store, Store::Plane(Plane::Census(_) | Plane::First(_)))
}

impl Compiler<'_> {
    /// An empty list, for running at any time after setup.
    pub fn schedule(&self) -> Schedule {
        Schedule {
            steps: Vec::new(),
            stale: self.model.pooled_kinds().filter(|kind| self.model.changes(*kind)).collect(),
        }
    }

    /// The kind whose index `store` is part of.
    fn indexed_kind(&self, store: Store) -> Option<KindId> {
        match store {
            Store::Plane(Plane::Census(selector)) => Some(self.model.selectors[selector].kind),
            Store::Plane(Plane::First(kind) | Plane::Trait(kind, _)) | Store::Any(Array::Listed(kind), _) => Some(kind),
            _ => None,
        }
    }

    /// Appends passes that must all see the same state of the other agents.
    pub fn add(&self, schedule: &mut Schedule, passes: impl IntoIterator<Item = Pass>) {
        let passes: Vec<Pass> = passes.into_iter().collect();
        let stores = passes.iter().flat_map(|pass| self.kernels[pass.kernel].uses.keys());
        for kind in stores.filter_map(|store| self.indexed_kind(*store)) {
            if schedule.stale.remove(&kind) {
                schedule.steps.extend([Step::Retract(kind), Step::Publish(kind)]);
            }
        }
        schedule.steps.extend(passes.into_iter().map(Step::Run));
    }

    /// Call this when every kernel that looks at other agents has been written.
    pub fn indexes(&mut self) -> Indexes {
        let mut stores: BTreeMap<KindId, BTreeSet<Store>> = BTreeMap::new();
        for store in self.kernels.iter().flat_map(|kernel| kernel.uses.keys()) {
            self.indexed_kind(*store).map(|kind| stores.entry(kind).or_default().insert(*store));
        }
        let watched =
            |kernel: &super::Kernel| kernel.uses.keys().filter_map(|store| self.indexed_kind(*store)).collect();
        let watched = self.kernels.iter().map(watched).collect();
        let passes = stores
            .into_iter()
            .map(|(kind, stores)| (kind, [self.retract(kind, &stores), Some(self.publish(kind, &stores))]));
        Indexes { passes: passes.collect(), watched }
    }

    /// Each agent clears the cell where it was counted, which costs nothing for the empty ones.
    fn retract(&mut self, kind: KindId, stores: &BTreeSet<Store>) -> Option<Pass> {
        stores.iter().find(|store| is_retracted(store))?;
        let mut b = self.agent_kernel(kind, "retract");
        emit!(b, "let mark = get_own_mark(slot);");
        emit!(b, "if mark == 0u {{ return; }}");
        for store in stores.iter().filter(|store| is_retracted(store)) {
            emit!(b, "set_{}(unpack_cell(mark - 1u), 0u);", b.store(*store));
        }
        emit!(b, "set_own_mark(slot, 0u);");
        Some(b.over_agents(Visit { at: Some(Column::Mark), ..Visit::ALL }, &[]))
    }

    fn publish(&mut self, kind: KindId, stores: &BTreeSet<Store>) -> Pass {
        let model = self.model;
        let is_solid = model.kinds[kind].solid;
        let mut b = self.agent_kernel(kind, "publish");
        b.load_living();
        if stores.iter().any(is_retracted) {
            emit!(b, "set_own_mark(slot, pack_cell(here) + 1u);");
        }
        for store in stores {
            let name = b.store(*store);
            match *store {
                Store::Plane(Plane::Census(selector)) => {
                    let passes = b.passes(model.selectors[selector].condition.as_ref(), &View::me());
                    emit!(b, "if {passes} {{ {}_{name}(here, 1u); }}", if is_solid { "set" } else { "add" });
                }
                Store::Plane(Plane::Trait(_, var)) => {
                    emit!(b, "set_{name}(here, get_{}(slot));", b.own(Column::Var(var)))
                }
                Store::Plane(_) if is_solid => emit!(b, "set_{name}(here, slot + 1u);"),
                Store::Plane(_) => {
                    emit!(
                        b,
                        "set_{}(slot, swap_{name}(here, slot + 1u));",
                        b.column(Array::Listed(kind), Column::Next)
                    );
                }
                Store::Any(_, Column::Next) => {}
                Store::Any(_, Column::Serial) => emit!(b, "set_{name}(slot, serial());"),
                Store::Any(_, Column::Threat | Column::Strike | Column::Doomed) => emit!(b, "set_{name}(slot, 0u);"),
                Store::Any(_, column) => emit!(b, "set_{name}(slot, get_{}(slot));", b.own(column)),
                _ => {}
            }
        }
        b.over_agents(Visit::ALL, &[])
    }
}
