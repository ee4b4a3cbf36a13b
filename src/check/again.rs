//! Checking a world again with other settings: for a restart, or to go on from a later tick.

use super::{Checker, check, check_from};
use crate::diagnostic::Span;
use crate::error::Result;
use crate::model::{Model, Number};
use crate::world::roles::{Role, role};
use crate::world::{Document, Node, Value, key_of};

impl Model {
    /// The same world checked again with more `NAME=VALUE` settings, to start it afresh.
    ///
    /// It reads no file twice. It keeps earlier settings, parameters changed while running, and a `seed` or `ticks`
    /// put into this model, unless `settings` say otherwise. It does not keep edits.
    pub fn with_settings(&self, settings: &[impl AsRef<str>]) -> Result<Model> {
        let mut recipe = self.recipe.clone();
        settings.iter().for_each(|setting| recipe.add_setting(setting.as_ref()));
        let mut model = check(Document::from_recipe(recipe)?)?;
        let sets = |key| settings.iter().any(|setting| key_of(setting.as_ref()) == ["world", key]);
        if model.written.seed == self.written.seed && !sets("seed") {
            model.seed = self.seed;
        }
        if model.written.ticks == self.written.ticks && !sets("ticks") {
            model.ticks = self.ticks;
        }
        Ok(model)
    }

    /// This model once it has started, with `setting` applied to all but what tick 0 has decided.
    pub(crate) fn continued_with(&self, setting: &str) -> Result<Model> {
        let mut recipe = self.recipe.clone();
        recipe.add_setting(setting);
        let model = check_from(Document::from_recipe(recipe)?, self.starting_values())?;
        let ticks = if model.written.ticks == self.written.ticks { self.ticks } else { model.ticks };
        Ok(Model { ticks, seed: self.seed, trace: self.trace, ..model }.with_edits(self.edits.clone()))
    }
}

impl Checker {
    /// Notes where each text lies that could mention a parameter, and what its key is for.
    pub(super) fn find_roles(&mut self, node: &Node, path: &[&str]) {
        match &node.value {
            Value::Text(_) => _ = self.roles.insert(node.span, role(path)),
            Value::List(items) => (0..)
                .zip(items)
                .for_each(|(at, item): (u32, _)| self.find_roles(item, &[path, &[&at.to_string()]].concat())),
            Value::Table(entries) => {
                entries.iter().for_each(|entry| self.find_roles(&entry.node, &[path, &[&entry.key]].concat()))
            }
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => {}
        }
    }

    /// A parameter that began as a float stays one, so that `rate=1` changes the type of nothing that reads it.
    pub(super) fn keep_floats(&mut self) {
        let model = &mut self.model;
        for (name, value) in model.params.iter().zip(&mut model.dials) {
            if let Some(Number::Float(_)) = model.first_values.get(name) {
                *value = Number::Float(value.value());
            }
        }
    }

    /// The value of the parameter that is read at `span`, in an expression that is worked out once.
    pub(super) fn parameter(&self, param: usize, span: Span) -> f64 {
        let holder = self.roles.range(..=Span { end: usize::MAX, ..span }).next_back();
        let holder = holder.filter(|(text, _)| text.source == span.source && span.end <= text.end);
        let role = holder.map_or(Role::Code, |(_, role)| role.clone());
        let first = self.model.first_values.get(&self.model.params[param]).filter(|_| role == Role::Start);
        self.readers.borrow_mut().insert((param, role));
        first.unwrap_or(&self.model.dials[param]).value()
    }
}
