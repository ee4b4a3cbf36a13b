//! The command line: its arguments, and what the commands share.

mod bench;
mod check;
mod doctor;
mod interrupt;
mod new;
mod render;
mod run;
mod sweep;
mod trace;
#[cfg(feature = "viewer")]
mod view;

use clap::{Args, CommandFactory, Parser, Subcommand};
use scentfield::codegen::Shape;
use scentfield::world::builtin;
use scentfield::{Error, Gpu, Model, Result};
use std::io::Write;
use std::process::ExitCode;

/// Runs grid worlds of agents and fields on a GPU.
#[derive(Parser)]
#[command(version, after_help = after_help())]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    gpu: GpuArgs,
}

/// None of these changes a result on one adapter.
#[derive(Args)]
#[command(next_help_heading = "Adapter options")]
struct GpuArgs {
    /// Use the adapter whose name contains this, instead of the best one
    #[arg(long, global = true, env = "SCENTFIELD_ADAPTER", value_name = "NAME")]
    adapter: Option<String>,
    /// Fail rather than run on a software adapter
    #[arg(long, global = true)]
    require_gpu: bool,
    /// Shape the kernels for this sort of adapter, instead of the one in use
    #[arg(long, global = true, value_name = "SORT")]
    kernel_shape: Option<KernelShape>,
    /// Work on every tile of a field, even those at rest
    #[arg(long, global = true)]
    dense: bool,
    /// Bind at most this many bytes at once, which cuts a world into more bands and pieces
    #[arg(long, global = true, value_name = "BYTES", value_parser = clap::value_parser!(u64).range(4096..))]
    max_binding: Option<u64>,
    /// Submit at most this many ticks at once
    #[arg(long, global = true, value_name = "TICKS", value_parser = clap::value_parser!(u32).range(1..))]
    max_batch: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KernelShape {
    Software,
    Hardware,
}

impl GpuArgs {
    fn open(&self) -> Result<Gpu> {
        self.choose(&scentfield::gpu::adapters())
    }

    /// Two devices on one adapter, so that painting never queues behind a tick.
    fn open_two(&self, adapters: &[wgpu::Adapter]) -> Result<[Gpu; 2]> {
        let gpu = self.choose(adapters)?;
        let same = adapters.iter().find(|adapter| adapter.get_info() == gpu.info);
        let easel = same.map_or_else(|| Gpu::choose(adapters, None), Gpu::on)?;
        Ok([gpu, easel])
    }

    fn choose(&self, adapters: &[wgpu::Adapter]) -> Result<Gpu> {
        let mut gpu = Gpu::choose(adapters, self.adapter.as_deref())?;
        if gpu.is_software() && self.require_gpu {
            return Err(Error::Gpu(format!("a GPU is required, and {} is a software adapter", gpu.info.name)));
        }
        if gpu.is_software() {
            say(&format!("note: no GPU in use; running on the CPU through the software adapter {}", gpu.info.name));
        }
        gpu.shape = match self.kernel_shape {
            Some(KernelShape::Software) => Shape::SOFTWARE,
            Some(KernelShape::Hardware) => Shape::HARDWARE,
            None => gpu.shape,
        };
        gpu.shape.skips_quiet = !self.dense;
        gpu.limits.binding = gpu.limits.binding.min(self.max_binding.unwrap_or(u64::MAX) / 256 * 256);
        gpu.batch_limit = self.max_batch.unwrap_or(gpu.batch_limit);
        Ok(gpu)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented starter world, or a copy of a built-in one
    New(new::New),
    /// Report a world's mistakes and the memory it needs, without running it
    Check(check::Check),
    /// Run a world and report its metrics
    Run(run::Run),
    /// Watch a world in a window, and change it as it runs
    #[cfg(feature = "viewer")]
    View(view::View),
    /// Run a world and write a picture, frames, a GIF or a video
    Render(render::Render),
    /// Run a world many times, over settings and seeds, and report the results
    Sweep(sweep::Sweep),
    /// Time fields and agents at several sizes, against a plain kernel and the memory bus
    Bench(bench::Bench),
    /// List the adapters, and check that the best one runs a world correctly
    Doctor,
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of world files, for editors
    Schema,
}

const EXAMPLES: &str = "Examples:
  scentfield view forage
  scentfield new mine
  scentfield render mine.toml -o mine.mp4 --glide 3
  scentfield run swarm --set 'world.size=[512,512]' --ticks 60 --json
  scentfield sweep shoe-store --vary buy_chance=0.2,0.4 --seeds 10 --ticks 3600 --out shoes";

fn after_help() -> String {
    let names: Vec<&str> = builtin::names().collect();
    let rows: Vec<String> = names.chunks(8).map(|row| row.join(", ")).collect();
    format!("Built-in worlds:\n  {}\n\n{EXAMPLES}", rows.join(",\n  "))
}

#[derive(Args)]
struct WorldArgs {
    /// A .toml or .json file, or the name of a built-in world
    world: String,
    /// Change a parameter or a dotted key, as in `world.size=[512,512]`
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
}

impl WorldArgs {
    fn load(&self) -> Result<Model> {
        let model = scentfield::load(&self.world, &self.settings)?;
        if !model.warnings.is_empty() {
            say(&model.sources.warnings(&model.warnings));
        }
        Ok(model)
    }
}

pub fn main() -> ExitCode {
    let Cli { command, gpu } = Cli::parse();
    interrupt::survive_file_size_limit();
    scentfield::gpu::hush_lost_device_panics();
    let result = match command {
        Command::New(new) => new.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "scentfield", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Command::Schema => print(&format!("{:#}", scentfield::world::schema())),
        Command::Check(check) => check.run(),
        Command::Run(run) => run.run(&gpu),
        #[cfg(feature = "viewer")]
        Command::View(view) => view.run(&gpu),
        Command::Render(render) => render.run(&gpu),
        Command::Sweep(sweep) => sweep.run(&gpu),
        Command::Bench(bench) => bench.run(&gpu),
        Command::Doctor => doctor::run(&gpu),
    };
    result.map_or_else(
        |error| {
            say(&error.to_string());
            if let Error::Gpu(_) = error {
                // A failed driver's threads may still be running, and its exit handlers would crash them.
                signal_hook::low_level::exit(error.exit_status().into());
            }
            error.exit_status().into()
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Prints a message. If standard error is closed there is nobody to tell.
fn say(message: &str) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Prints a result.
fn print(text: &str) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").map_err(Error::writing("standard output".as_ref()))
}

/// `1234567.0` becomes `1.23 M`.
fn abbreviate(value: f64) -> String {
    let (scale, suffix) = [(1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")]
        .into_iter()
        .find(|(scale, _)| value >= *scale)
        .unwrap_or((1.0, ""));
    let scaled = value / scale;
    format!(
        "{scaled:.*}{suffix}",
        if scaled >= 100.0 {
            0
        } else if scaled >= 10.0 {
            1
        } else {
            2
        }
    )
}
