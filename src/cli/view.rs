//! `scentfield view`.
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

use super::run::RunArgs;
use super::{GpuArgs, print};
use runner::{INSPECTING, Source};
use scentfield::Result;
use std::path::Path;
use window::Options;

#[derive(clap::Args)]
#[command(after_help = "Keys: Space play, N step, Backspace restart, `,` and `.` speed, F fit, L follow, \
    S screenshot, R record, Ctrl+S save, H hide the panels, Ctrl+Q quit")]
pub struct View {
    #[command(flatten)]
    args: RunArgs,
    /// Start paused
    #[arg(long)]
    paused: bool,
    /// Ticks a second, or `max`
    #[arg(long, value_parser = parse_speed)]
    speed: Option<f64>,
    /// The window's size
    #[arg(long, value_name = "WxH", default_value = "1360x860", value_parser = super::render::parse_size)]
    size: [u32; 2],
}

fn parse_speed(text: &str) -> Result<f64, &'static str> {
    let speed = if text == "max" { Some(f64::INFINITY) } else { text.parse().ok() };
    speed.filter(|speed| *speed >= 0.01).ok_or("expected ticks a second, from 0.01 up, or `max`")
}

impl View {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let Self { mut args, paused, speed, size } = self;
        args.settings.push(INSPECTING.into());
        let first = args.prepare()?;
        args.resume = None;
        let name = Path::new(&first.model().recipe.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let options = Options { name, size, is_paused: paused, speed };
        let mut sim = window::show(Source { args, first: Some(first) }, options, |adapters| gpu.open_two(adapters))?;
        print(&format!("tick {}\nhash {:016x}", sim.tick(), sim.hash()?))
    }
}
