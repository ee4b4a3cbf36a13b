//! Reads a world file into a tree that remembers where each value was written.

pub mod builtin;
mod bytes;
pub mod compare;
mod json;
pub mod keys;
pub mod map;
pub mod picture;
pub mod plan;
pub mod raster;
pub mod rates;
mod recipe;
pub mod roles;
mod schema;
mod syntax;
mod table;
mod text;
mod toml;
mod tree;

pub use bytes::{CHECKPOINT_SIGNATURE, as_text};
pub use recipe::{Recipe, key_of};
pub use schema::schema;
pub use text::Text;
pub use tree::{Entry, Node, Value};

use crate::diagnostic::{Diagnostic, Sources, Span, closest};
use crate::error::{Error, Result};
use std::path::Path;

/// A world file as written, with any `--set` applied, not yet checked.
pub struct Document {
    pub root: Node,
    pub sources: Sources,
    pub recipe: Recipe,
}

impl Document {
    /// Opens a file or, if there is none of that name, a built-in config.
    pub fn open(world: &str) -> Result<Self> {
        let path = Path::new(world);
        if let Some(builtin) = builtin::find(world).filter(|_| !path.is_file()) {
            return Self::parse(builtin.file, builtin.text, Path::new(""));
        }
        let text = bytes::read_world(path).map_err(|cause| {
            let mut files = ["toml", "json"].iter().map(|ending| format!("{world}.{ending}"));
            let file = files.find(|file| Path::new(file).is_file());
            let hint = match file.as_deref().or_else(|| closest(world, builtin::names())) {
                Some(near) => format!("; did you mean `{near}`?"),
                None if path.exists() => String::new(),
                None => format!("\nthe built-in worlds are {}", builtin::names().collect::<Vec<_>>().join(", ")),
            };
            Error::Input(format!("cannot read `{world}`: {cause}{hint}"))
        })?;
        Self::parse(world, &text, path.parent().unwrap_or(Path::new("")))
    }

    /// Parses JSON if `name` ends in `.json`, and TOML otherwise.
    pub fn parse(name: &str, text: &str, folder: &Path) -> Result<Self> {
        let mut sources = Sources::default();
        let source = sources.add(name, text);
        let is_json = name.to_lowercase().ends_with(".json");
        let root = if is_json { json::parse(source, text) } else { toml::parse(source, text) };
        let root = root.map_err(|errors| Error::World(sources.errors(&errors)))?;
        let recipe = Recipe { name: name.into(), text: text.into(), folder: folder.into(), ..Recipe::default() };
        Ok(Self { root, sources, recipe })
    }

    pub fn from_recipe(recipe: Recipe) -> Result<Self> {
        let mut document = Self::parse(&recipe.name, &recipe.text, &recipe.folder)?;
        document.recipe.files = recipe.files;
        recipe.settings.iter().try_for_each(|setting| document.set(setting))?;
        Ok(document)
    }

    /// Applies `NAME=VALUE`, where NAME is a parameter or a dotted key.
    pub fn set(&mut self, setting: &str) -> Result<()> {
        let source = self.sources.add("--set", setting);
        self.recipe.settings.push(setting.into());
        self.apply(source, setting).map_err(|error| Error::World(self.sources.errors(&[error])))
    }

    fn apply(&mut self, source: usize, setting: &str) -> Result<(), Diagnostic> {
        let Some((name, value)) = setting.split_once('=') else {
            return Err(Diagnostic::new(Span::new(source, 0..setting.len()), "expected NAME=VALUE"));
        };
        let name_span = Span::new(source, 0..name.len());
        let mut value = toml::parse_setting(source, name.len() + 1, value)?;
        let mut path = key_of(setting);
        if path.len() > syntax::DEEPEST {
            return Err(syntax::too_deep(name_span));
        }
        // A misspelt parameter would otherwise be added and never read.
        if let ["params", param] = path[..] {
            let known = self.root.get("params").map(Node::keys).unwrap_or_default();
            if !known.contains(&param) {
                let error = Diagnostic::unknown(name_span, "parameter", param, known);
                let hint =
                    error.hint.clone().unwrap_or("other keys take a dotted name, as in `world.ticks=100`".into());
                return Err(error.hint(hint));
            }
            // A parameter with a range keeps it, and stays a float if it was one.
            if let (Some(old), None) = (self.root.at(&["params", param, "value"]), value.get("value")) {
                if let (Value::Float(_), Value::Int(whole)) = (&old.value, &value.value) {
                    value.value = Value::Float(*whole as f64);
                }
                path.push("value");
            }
        }
        if let [table @ ("kinds" | "fields"), member, _, ..] = path[..] {
            let known = self.root.get(table).map(Node::keys).unwrap_or_default();
            if !known.contains(&member) {
                return Err(Diagnostic::unknown(name_span, table.trim_end_matches('s'), member, known));
            }
        }
        // These keys exclude each other, so setting one replaces the rest.
        if let ["kinds", kind, "count" | "density" | "positions"] = path[..] {
            for key in ["count", "density", "positions"] {
                self.root.remove(&["kinds", kind, key]);
            }
        }
        if let ["world", "size" | "map" | "map_file"] = path[..] {
            for key in ["size", "map", "map_file"] {
                self.root.remove(&["world", key]);
            }
        }
        self.root.insert(&path, name_span, value)
    }
}
