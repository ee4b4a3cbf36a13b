//! Passes that the CPU runs between ticks, to work out again what follows from a world's state.

use super::agent::Visit;
use super::brushes::Brushes;
use super::fields::needs_stamping_each_tick;
use super::{Compiler, Pass, Step};
use crate::model::{FieldId, KindId};

/// A field, and the pass that writes its masks.
pub type FieldStamp = (FieldId, Pass);

pub struct Upkeep<Passes = Vec<Pass>> {
    /// For agents that have just been loaded: the roll of the living, and the hosts' seats.
    pub register: Vec<Pass>,
    /// The counts and masks that no tick brings up to date, because no script can change them.
    pub standing: Refresh<Passes>,
    /// None until the world is edited.
    pub brushes: Option<Brushes<Passes>>,
}

/// Brings counts of agents up to date, and then fields' masks, in order.
pub struct Refresh<Passes = Vec<Pass>> {
    pub publish: Passes,
    pub stamps: Vec<FieldStamp>,
}

impl Upkeep<Vec<Step>> {
    pub(super) fn map(self, resolve: impl Fn(Vec<Step>) -> Vec<Pass>) -> Upkeep {
        let brushes = self.brushes.map(|brushes| brushes.map(&resolve));
        Upkeep { register: self.register, standing: self.standing.map(resolve), brushes }
    }
}

impl Refresh<Vec<Step>> {
    pub(super) fn map(self, resolve: impl Fn(Vec<Step>) -> Vec<Pass>) -> Refresh {
        Refresh { publish: resolve(self.publish), stamps: self.stamps }
    }
}

impl Compiler<'_> {
    pub(super) fn upkeep(&mut self) -> Upkeep<Vec<Step>> {
        let model = self.model;
        let mut register = self.mark_seats();
        for kind in model.pooled_kinds().filter(|_| model.has_references()) {
            let mut b = self.agent_kernel(kind, "enrol");
            b.load_living();
            b.enrol("serial()", Some(kind));
            register.push(b.over_agents(Visit::EVERYWHERE, &[]));
        }
        let fields = model.field_order.iter().copied().filter(|field| !needs_stamping_each_tick(model, *field));
        let standing = Refresh {
            publish: republish(model.pooled_kinds().filter(|kind| !model.changes(*kind))),
            stamps: fields.filter_map(|field| Some((field, self.stamp(field)?))).collect(),
        };
        Upkeep { register, standing, brushes: model.edits.has_brushes.then(|| self.brushes()) }
    }
}

pub(super) fn republish(kinds: impl Iterator<Item = KindId>) -> Vec<Step> {
    kinds.flat_map(|kind| [Step::Retract(kind), Step::Publish(kind)]).collect()
}
