//! `run --trace`: one agent's story.

use super::{print, say};
use scentfield::diagnostic::Diagnostic;
use scentfield::model::Traced;
use scentfield::sim::Line;
use scentfield::{Error, Model, Result};

/// Who `KIND:ID`, or `world`, is.
pub fn find(model: &Model, whom: &str) -> Result<Traced> {
    let refuse = |cause: String| Error::Input(format!("cannot trace `{whom}`: {cause}"));
    if whom == "world" {
        return Ok(Traced::World);
    }
    let parts = whom.split_once(':').and_then(|(name, id)| Some((name, id.parse().ok()?)));
    let (name, id) = parts.ok_or_else(|| refuse("expected KIND:ID, as in `ant:0`, or `world`".into()))?;
    let Some(kind) = model.kinds.iter().position(|kind| kind.name == name) else {
        let error =
            Diagnostic::unknown(Default::default(), "kind", name, model.kinds.iter().map(|kind| kind.name.as_str()));
        return Err(refuse(error.hint.map_or(error.message.clone(), |hint| format!("{}; {hint}", error.message))));
    };
    match model.starting_count(kind) {
        _ if model.kinds[kind].is_tile => Err(refuse(format!("`{name}` has no variables or behaviour"))),
        count if id >= count && !model.is_spawned(kind) => {
            Err(refuse(format!("there are {count} of `{name}`, and ids start at 0")))
        }
        _ => Ok(Traced::Agent(kind, id)),
    }
}

pub struct Teller {
    /// Standard output is taken by JSON.
    as_messages: bool,
    last_choice: Option<usize>,
    has_told: bool,
}

impl Teller {
    pub fn new(as_messages: bool) -> Self {
        Self { as_messages, last_choice: None, has_told: false }
    }

    pub fn is_silent(&self) -> bool {
        !self.has_told
    }

    pub fn tell(&mut self, model: &Model, story: &[Line]) -> Result<()> {
        let is_news =
            |line: &&Line| !model.notes[line.note].is_choice || self.last_choice.replace(line.note) != Some(line.note);
        let show = |line: &Line| {
            format!("{}  tick {:<5} {}", model.clock.show(line.time), line.tick, model.notes[line.note].text)
        };
        let text = story.iter().filter(is_news).map(show).collect::<Vec<_>>().join("\n");
        self.has_told |= !text.is_empty();
        match text.is_empty() {
            true => {}
            false if self.as_messages => say(&text),
            false => print(&text)?,
        }
        Ok(())
    }
}
