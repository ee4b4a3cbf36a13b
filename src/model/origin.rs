//! Where a model came from, and how it may change while it runs.

use super::{Expr, KindId, Model, Number, Op, Physics};
use crate::world::roles::Role;
use std::collections::{BTreeMap, BTreeSet};

/// The world file's own values of the keys that a caller may replace in a model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Written {
    pub seed: u64,
    pub ticks: u32,
}

/// The edits that a running world has been made ready for. One that is never edited pays for none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edits {
    pub has_brushes: bool,
    /// Walls may differ from the map's.
    pub walls: bool,
    /// How many walled-off rooms broadcasts can then tell apart.
    pub rooms: u64,
    /// Kinds whose agents may be painted in.
    pub kinds: BTreeSet<KindId>,
}

impl Model {
    /// A hash, in hex, of the world file, its side files and its settings. Where the files lie makes no difference,
    /// and nor does a `seed` or `ticks` put into the model afterwards.
    pub fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        self.recipe.digest(&mut hasher);
        for (name, now) in self.parameters() {
            if let Some(first) = self.first_values.get(name).filter(|first| first.value() != now) {
                hasher.update(name.as_bytes()).update(&first.value().to_le_bytes());
            }
        }
        hasher.finalize().to_hex()[..32].into()
    }

    /// The `NAME=VALUE` settings in force, with any parameters that were changed while running.
    pub fn settings(&self) -> &[String] {
        &self.recipe.settings
    }

    /// Each parameter's name and value, in file order.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, f64)> {
        self.params.iter().zip(&self.dials).map(|(name, value)| (name.as_str(), value.value()))
    }

    /// The world's width and height, in cells.
    pub fn size(&self) -> [u32; 2] {
        [self.grid.width, self.grid.height]
    }

    /// Whether changing the `param`th of [`Self::parameters`] affects a running world.
    /// One that only decides tick 0, such as a `count`, needs a restart.
    pub fn is_live(&self, param: usize) -> bool {
        let is_read = |expr: &Expr| expr.any(&|op| *op == Op::Param(param));
        self.running_exprs().into_iter().any(is_read)
            || self.roles_of(param).any(|role| match role {
                Role::Start => false,
                Role::Parameter(name) => {
                    self.params.iter().position(|known| known == name).is_some_and(|it| self.is_live(it))
                }
                Role::Newborn(name) => self.kind(name.as_str()).is_ok_and(|kind| self.is_spawned(kind)),
                Role::Look | Role::Dial | Role::Code => true,
            })
    }

    /// Whether the `param`th of [`Self::parameters`] has a part in tick 0, which only a restart can change.
    pub fn decides_start(&self, param: usize) -> bool {
        self.has_role(param, &|role| *role == Role::Start)
    }

    /// Whether a key whose role passes `test` reads `param`, itself or through other parameters.
    fn has_role(&self, param: usize, test: &dyn Fn(&Role) -> bool) -> bool {
        self.roles_of(param).any(|role| match role {
            Role::Parameter(name) => {
                self.params.iter().position(|known| known == name).is_some_and(|it| self.has_role(it, test))
            }
            _ => test(role),
        })
    }

    pub(crate) fn with_edits(mut self, edits: Edits) -> Self {
        self.terrain.is_edited = edits.walls;
        Self { edits, ..self }
    }

    /// What the keys are for that read `param` when the world is checked.
    pub(crate) fn roles_of(&self, param: usize) -> impl Iterator<Item = &Role> {
        self.readers.iter().filter(move |(read, _)| *read == param).map(|(_, role)| role)
    }

    /// Whether the value of `param` may be written into a kernel.
    pub(crate) fn is_compiled_in(&self, param: usize) -> bool {
        self.has_role(param, &|role| !matches!(role, Role::Start | Role::Dial))
    }

    /// What each parameter was at tick 0.
    pub(crate) fn starting_values(&self) -> BTreeMap<String, Number> {
        let first = |(name, now): (&String, &Number)| (name.clone(), *self.first_values.get(name).unwrap_or(now));
        self.params.iter().zip(&self.dials).map(first).collect()
    }

    /// Every expression that can be evaluated after tick 0.
    fn running_exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self.stop.iter().chain(self.metrics.iter().map(|metric| &metric.value)).collect();
        for flow in self.flows() {
            exprs.extend(flow.rounds.iter().chain(&flow.late_rounds).flat_map(|round| flow.exprs(round)));
        }
        for (id, kind) in self.kinds.iter().enumerate() {
            exprs.extend(kind.flow.birth.iter().filter(|_| self.is_spawned(id)).flat_map(|init| kind.flow.exprs(init)));
            exprs.extend(kind.solidity.iter().map(|solidity| &solidity.condition));
            let look = &self.looks.kinds[id];
            exprs.extend(look.loads.iter().map(|load| &load.when).chain([&look.color]));
            exprs.extend(kind.pace.iter().map(|pace| &pace.speed));
        }
        for field in &self.fields {
            if let Physics::Layer { update } = &field.physics {
                exprs.extend(update);
            }
        }
        exprs.extend(self.selectors.iter().flat_map(|selector| &selector.condition));
        exprs.extend(self.offers.iter().flat_map(|offer| &offer.when));
        exprs.extend(self.aggregates.iter().flat_map(|total| total.condition.iter().chain(&total.value)));
        exprs
    }
}
