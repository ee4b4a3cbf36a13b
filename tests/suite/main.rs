//! The test suite, as one program so that it links once. It needs an adapter, and fails without one.

mod builtins;
mod calendar;
mod checkpoints;
mod command_line;
mod diffusion;
mod distance;
mod drawing;
mod editing;
mod errors;
#[cfg(target_os = "linux")]
mod failures;
mod fairness;
mod files;
mod films;
mod generated;
mod invariants;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod lines;
mod manual;
mod models;
mod mutations;
mod profile;
mod replay;
mod scent;
mod shaders;
mod shortcuts;
mod stores;
mod support;
mod sweeps;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod viewer;
mod walking;
