//! Scentfield compiles a grid world, described in one text file, to compute shaders and runs it.
//!
//! [`load`] checks a world into a [`Model`], and a [`Sim`] runs that on a [`Gpu`]. The commands are built on the same calls.
//!
//! ```
//! use scentfield::{Edit, Gpu, NO_SETTINGS, Sim};
//!
//! let gpu = Gpu::open(None)?;
//! let mut sim = Sim::new(&gpu, scentfield::load("forage", &["world.size=[64,48]"])?)?;
//! sim.step(20)?;
//! sim.set_parameter("marking", 0.5)?;
//! sim.edit(&[[3, 3], [4, 3]], Edit::Wall)?;
//! println!("{} loads, {} ants", sim.metric("delivered")?, sim.agents("ant")?.len());
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("forage.ckpt");
//! sim.save(&path)?;
//! let mut twin = Sim::restore(&gpu, &path, NO_SETTINGS)?;
//! sim.step(20)?;
//! twin.step(20)?;
//! assert_eq!(twin.hash()?, sim.hash()?);
//! # Ok::<(), scentfield::Error>(())
//! ```
//!
//! A program that has a [`wgpu::Device`] already passes it to [`Gpu::sharing`].

// The hidden modules are public only for the command, the tests and the benchmarks, and may change in any release.
// Imports point one way: world → script → check (to a model) → codegen → layout → sim → output → checkpoint.
#[doc(hidden)]
pub mod bench;
mod check;
mod checkpoint;
#[doc(hidden)]
pub mod codegen;
#[doc(hidden)]
pub mod diagnostic;
pub mod draw;
mod error;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod script;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod sweep;
#[doc(hidden)]
pub mod world;

#[doc(hidden)]
pub use check::check;
pub use checkpoint::Checkpoint;
pub use error::{Error, Result};
#[doc(inline)]
pub use gpu::Gpu;
#[doc(inline)]
pub use model::{FieldId, KindId, Micros, Model, NameOrId};
#[doc(inline)]
pub use sim::{Agent, ArrivalsReport, Edit, Event, OfferReport, Progress, Report, Sample, Sim, Totals, Value};
/// The release of wgpu whose devices [`Gpu::sharing`] takes.
pub use wgpu;

/// For the calls that take settings, when there are none.
pub const NO_SETTINGS: &[&str] = &[];

/// Reads and checks a world file or a built-in config, with `NAME=VALUE` settings applied. It needs no adapter.
///
/// ```
/// let model = scentfield::load("life", &["world.size=[32,16]"])?;
/// assert_eq!(model.size(), [32, 16]);
/// assert!(scentfield::load("life", &["world.sise=[32,16]"]).unwrap_err().to_string().contains("did you mean `size`"));
/// # Ok::<(), scentfield::Error>(())
/// ```
pub fn load(world: &str, settings: &[impl AsRef<str>]) -> Result<Model> {
    checked(world::Document::open(world)?, settings)
}

/// Like [`load`], for TOML that is already in memory. Its side files are looked for from the current folder.
///
/// ```
/// let model = scentfield::load_text("world.size = [8, 8]\nparams.pace = 2", &["pace=3"])?;
/// assert_eq!(model.parameters().collect::<Vec<_>>(), [("pace", 3.0)]);
/// # Ok::<(), scentfield::Error>(())
/// ```
pub fn load_text(toml: &str, settings: &[impl AsRef<str>]) -> Result<Model> {
    checked(world::Document::parse("world.toml", toml, std::path::Path::new(""))?, settings)
}

fn checked(mut document: world::Document, settings: &[impl AsRef<str>]) -> Result<Model> {
    settings.iter().try_for_each(|setting| document.set(setting.as_ref()))?;
    check::check(document)
}
