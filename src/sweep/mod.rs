//! Many runs of one world, over settings and seeds.
//!
//! A [`Plan`] lists the runs, a [`Store`] keeps one file for each, [`run`] fills in what is missing, and [`merge`]
//! writes the tables and the report. Processes that share a sweep share nothing but the store's folder.

mod allot;
mod plan;
mod report;
mod runner;
mod shard;
mod stats;
mod store;
mod tables;
mod vary;

pub use allot::allotted_adapters;
pub use plan::{Plan, Request, Run, Setting};
pub use runner::{News, run};
pub use shard::{Place, Shard};
pub use store::{Outcome, Record, Store};
pub use tables::merge;
pub use vary::Vary;
