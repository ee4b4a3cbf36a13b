//! Each sort of work, as calls to the library and as a command.

use crate::support::lap;
use crate::worlds::World;
use scentfield::draw::{Canvas, Framing};
use scentfield::output::{Film, Logs, Results, Summary};
use scentfield::sweep::{self, Plan, Request, Store, Vary};
use scentfield::{Gpu, Model, NO_SETTINGS, Sim};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FRAME: [u32; 2] = [640, 400];
/// These two at scale 1.
const FRAMES: u32 = 6;
const SEEDS: u32 = 8;
const VARIED: &str = "pace=0.2,0.5,0.8";

#[derive(Clone, Copy)]
pub enum Work {
    /// Reading and checking.
    Load,
    /// Writing the kernels.
    Compile,
    /// Starting with no kernel in the driver's cache. That is set for a whole process, so only the command can.
    ColdStart,
    /// Everything up to tick 0, with the kernels compiled.
    SetUp,
    Ticks(u32),
    Picture,
    /// A frame a tick, to this path, for as many ticks as the scale says.
    Film(&'static str),
    /// Writing every agent and field.
    Output,
    Save,
    Restore,
    /// With as many seeds as the scale says.
    Sweep,
}

/// One row's work at one scale, in a folder of its own.
pub struct Trial<'g> {
    gpu: &'g Gpu,
    folder: TempDir,
    file: &'static str,
    work: Work,
    scale: u32,
}

fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    work().map(|_| started.elapsed().as_secs_f64())
}

/// The less of two timings, so that whatever happens only once is left out.
fn best(mut time: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(time()?.min(time()?))
}

impl<'g> Trial<'g> {
    pub fn new(gpu: &'g Gpu, world: &World, work: Work, scale: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        world.files.iter().try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes))?;
        Ok(Self { gpu, folder, file: world.files[0].0, work, scale })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn load(&self) -> Result<Model> {
        Ok(scentfield::load(&self.path(self.file).to_string_lossy(), NO_SETTINGS)?)
    }

    fn start(&self) -> Result<Sim> {
        Ok(Sim::new(self.gpu, self.load()?)?)
    }

    fn canvas(&self, sim: &Sim) -> Result<Canvas> {
        Ok(Canvas::new(self.gpu, sim.model(), Framing { size: Some(FRAME), ..Framing::of(sim.model()) })?)
    }

    pub fn through_library(&self) -> Result<Option<f64>> {
        let time = match self.work {
            Work::Load => best(|| seconds(|| self.load())),
            Work::Compile => {
                let model = self.load()?;
                best(|| seconds(|| Ok(scentfield::codegen::compile(&model, self.gpu.shape)?)))
            }
            Work::ColdStart => return Ok(None),
            Work::SetUp => best(|| self.load().and_then(|model| seconds(|| Ok(Sim::new(self.gpu, model)?)))),
            Work::Ticks(ticks) => best(|| Ok(lap(&mut self.start()?, ticks)?.seconds)),
            Work::Picture => {
                let mut sim = self.start()?;
                let mut canvas = self.canvas(&sim)?;
                best(|| seconds(|| Ok(canvas.picture(&mut sim)?)))
            }
            Work::Film(name) => self.film(name),
            Work::Output => {
                let mut sim = self.start()?;
                best(|| seconds(|| self.output(&mut sim)))
            }
            Work::Save => {
                let mut sim = self.start()?;
                best(|| seconds(|| Ok(sim.save(&self.path("saved"))?)))
            }
            Work::Restore => {
                self.start()?.save(&self.path("saved"))?;
                best(|| seconds(|| Ok(Sim::restore(self.gpu, &self.path("saved"), NO_SETTINGS)?)))
            }
            Work::Sweep => best(|| seconds(|| self.sweep())),
        };
        time.map(Some)
    }

    fn film(&self, name: &str) -> Result<f64> {
        let mut sim = self.start()?;
        let mut canvas = self.canvas(&sim)?;
        canvas.picture(&mut sim)?;
        seconds(|| {
            let mut film = Film::create(&self.path(&format!("library-{name}")), 30.0)?;
            for _ in 0..FRAMES * self.scale {
                film.add(canvas.picture(&mut sim)?)?;
                sim.step(1)?;
            }
            Ok(film.finish()?)
        })
    }

    fn output(&self, sim: &mut Sim) -> Result<()> {
        let folder = self.path("library");
        let (results, logs) = (Results::create(&folder)?, Logs::new(&folder, sim.model())?);
        let summary = Summary::new(sim, Duration::ZERO, Duration::ZERO)?;
        Ok(results.finish(logs, sim, &summary)?)
    }

    fn sweep(&self) -> Result<()> {
        let (world, vary) = (self.path(self.file).to_string_lossy().into(), vec![Vary::parse(VARIED)?]);
        let plan = Plan::new(Request { world, vary, seeds: SEEDS * self.scale, ..Request::default() })?;
        let folder = tempfile::tempdir()?;
        let store = Store::open(folder.path(), &plan)?;
        sweep::run(self.gpu, &store, &plan.runs().collect::<Vec<_>>(), None, &mut |_| Ok(()))?;
        if sweep::merge(&store)?.is_empty() { Ok(()) } else { Err("some runs failed".into()) }
    }

    pub fn through_command(&self) -> Result<f64> {
        let (file, [width, height]) = (self.file, FRAME);
        let render =
            |ticks: u32, name: &str| format!("render {file} --ticks {ticks} --size {width}x{height} -o {name}");
        let arguments = match self.work {
            Work::Load => format!("check {file}"),
            Work::Compile => format!("check {file} --wgsl"),
            Work::ColdStart | Work::SetUp => format!("run {file} --ticks 0"),
            Work::Ticks(ticks) => format!("run {file} --ticks {ticks}"),
            Work::Picture => render(0, "picture.png"),
            Work::Film(name) => render(FRAMES * self.scale - 1, name),
            Work::Output => format!("run {file} --ticks 0 --out results"),
            Work::Save => format!("run {file} --ticks 0 --checkpoint saved"),
            Work::Restore => "run --resume saved --ticks 0".into(),
            Work::Sweep => format!("sweep {file} --vary {VARIED} --seeds {} --out swept", SEEDS * self.scale),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_scentfield"));
        command.current_dir(&self.folder).args(arguments.split(' ')).stdout(Stdio::null());
        if matches!(self.work, Work::ColdStart) {
            // Mesa's switch, and NVIDIA's.
            command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        }
        let mut time = || {
            seconds(|| match command.output()? {
                output if output.status.success() => Ok(()),
                output => Err(format!("`{arguments}` failed: {}", String::from_utf8_lossy(&output.stderr)).into()),
            })
        };
        // Only the command takes the state hash, so its first run may still compile kernels. A sweep would not run twice.
        if matches!(self.work, Work::ColdStart | Work::Sweep | Work::Film(_)) { time() } else { best(time) }
    }
}
