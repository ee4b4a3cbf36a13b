//! The live viewer.
//!
//! The world runs on a thread and a device of its own (`runner`), so the window never waits for a tick. The two
//! talk only through the messages in `link`.

mod app;
mod capture;
mod controls;
mod history;
mod link;
mod pace;
mod panels;
mod runner;
mod scene;
mod watch;
mod window;

pub use runner::{INSPECTING, Source};
pub use window::{Options, show};
