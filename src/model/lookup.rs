//! Finds kinds, fields and variables by the names that a caller gives.

use super::{FieldId, KindId, Model};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};

/// A kind or a field, by its name or by its number in the model.
#[derive(Clone, Copy, Debug)]
pub enum NameOrId<'a> {
    Name(&'a str),
    Id(usize),
}

impl<'a> From<&'a str> for NameOrId<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl<'a> From<&'a String> for NameOrId<'a> {
    fn from(name: &'a String) -> Self {
        Self::Name(name)
    }
}

impl From<usize> for NameOrId<'_> {
    fn from(id: usize) -> Self {
        Self::Id(id)
    }
}

/// The index of `name` among the `known`, or an error that suggests another.
pub(crate) fn find_name<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    known.clone().position(|other| other == name).ok_or_else(|| {
        let Diagnostic { message, hint, .. } = Diagnostic::unknown(Default::default(), what, name, known);
        Error::Input(hint.into_iter().fold(message, |message, hint| format!("{message}; {hint}")))
    })
}

fn existing(what: &str, id: usize, count: usize) -> Result<usize> {
    if id < count { Ok(id) } else { Err(Error::Input(format!("there is no {what} number {id}"))) }
}

impl Model {
    /// The number of a kind.
    pub fn kind<'a>(&self, kind: impl Into<NameOrId<'a>>) -> Result<KindId> {
        match kind.into() {
            NameOrId::Name(name) => find_name("kind", name, self.kinds.iter().map(|kind| kind.name.as_str())),
            NameOrId::Id(id) => existing("kind", id, self.kinds.len()),
        }
    }

    /// The number of a field.
    pub fn field<'a>(&self, field: impl Into<NameOrId<'a>>) -> Result<FieldId> {
        let shown: Vec<FieldId> = (0..self.fields.len()).filter(|id| !self.fields[*id].is_hidden).collect();
        match field.into() {
            NameOrId::Name(name) => {
                Ok(shown[find_name("field", name, shown.iter().map(|id| self.fields[*id].name.as_str()))?])
            }
            NameOrId::Id(id) => existing("field", id, self.fields.len()),
        }
    }

    /// Where a kind's variable is in each [`Agent::vars`](crate::Agent::vars).
    pub fn variable<'a>(&self, kind: impl Into<NameOrId<'a>>, name: &str) -> Result<usize> {
        find_name("variable", name, self.kinds[self.kind(kind)?].vars.iter().map(|var| var.name.as_str()))
    }

    /// The names of the metrics, in the order of each [`Sample`](crate::Sample).
    pub fn metric_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.metrics.iter().map(|metric| metric.name.as_str())
    }
}
