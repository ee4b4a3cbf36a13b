//! Scentfield compiles a grid world, described in one text file, to compute shaders and runs it.
//!
//! Imports point one way: `world` → `script` → `check` (to a `model`) → `codegen` → `layout` → `sim` → `output`.

pub mod bench;
pub mod check;
mod checkpoint;
pub mod codegen;
pub mod diagnostic;
pub mod draw;
pub mod error;
pub mod gpu;
pub mod layout;
pub mod model;
pub mod output;
pub mod script;
pub mod sim;
pub mod sweep;
pub mod world;

pub use checkpoint::Checkpoint;
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use model::Model;
pub use sim::{Edit, OfferReport, Progress, Report, Sim, Value};

/// Reads and checks a world file or a built-in config, with `NAME=VALUE` settings applied.
pub fn load(world: &str, settings: &[impl AsRef<str>]) -> Result<Model> {
    checked(world::Document::open(world)?, settings)
}

/// Like [`load`], for TOML that is already in memory.
pub fn load_text(toml: &str, settings: &[impl AsRef<str>]) -> Result<Model> {
    checked(world::Document::parse("world.toml", toml, std::path::Path::new(""))?, settings)
}

fn checked(mut document: world::Document, settings: &[impl AsRef<str>]) -> Result<Model> {
    settings.iter().try_for_each(|setting| document.set(setting.as_ref()))?;
    check::check(document)
}
