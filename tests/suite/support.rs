//! What the tests share.

use scentfield::codegen::Shape;
use scentfield::draw::{Canvas, Footer, Framing};
use scentfield::{Gpu, Model, Sim};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

static ADAPTER: LazyLock<wgpu::Adapter> =
    LazyLock::new(|| scentfield::gpu::adapters().into_iter().next().expect("no adapter; run scripts/setup"));

/// A device of its own, because tests that shared one would take turns on its queue.
pub fn gpu() -> Gpu {
    Gpu::on(&ADAPTER).unwrap_or_else(|error| panic!("{error}"))
}

/// A device with WebGPU's default limits. Its errors panic.
pub fn portable() -> Gpu {
    let (device, queue) = pollster::block_on(ADAPTER.request_device(&wgpu::DeviceDescriptor::default())).unwrap();
    Gpu::sharing(device, queue)
}

/// The adapter with bindings of at most `bytes`, which cuts even small worlds into bands and pieces.
pub fn cramped(bytes: u64) -> Gpu {
    let mut gpu = gpu();
    gpu.limits.binding = bytes;
    gpu
}

/// The adapter with the kernel shape that it would not choose itself.
pub fn reshaped() -> Gpu {
    let mut gpu = gpu();
    gpu.shape = if gpu.shape == Shape::SOFTWARE { Shape::HARDWARE } else { Shape::SOFTWARE };
    gpu
}

pub fn model(toml: &str, settings: &[&str]) -> Model {
    scentfield::load_text(toml, settings).unwrap_or_else(|error| panic!("{error}"))
}

pub fn open(world: &str, settings: &[&str]) -> Model {
    scentfield::load(world, settings).unwrap_or_else(|error| panic!("{error}"))
}

pub fn start(gpu: &Gpu, model: Model) -> Sim {
    Sim::new(gpu, model).unwrap_or_else(|error| panic!("{error}"))
}

pub fn advance(sim: &mut Sim, until: u32) {
    sim.run_until(until, |_| Ok(())).unwrap_or_else(|error| panic!("{error}"));
}

pub fn run_on(gpu: &Gpu, model: Model) -> Sim {
    let ticks = model.ticks;
    let mut sim = start(gpu, model);
    advance(&mut sim, ticks);
    sim
}

pub fn run(model: Model) -> Sim {
    run_on(&gpu(), model)
}

pub fn metric(sim: &Sim, name: &str) -> f64 {
    let index = sim.model().metrics.iter().position(|metric| metric.name == name).unwrap();
    sim.metrics().values[index].as_f64().unwrap()
}

/// A world whose map has a wall wherever `is_wall` says, and then `rest`.
pub fn walled([width, height]: [usize; 2], is_wall: impl Fn(usize, usize) -> bool, rest: &str) -> String {
    let row = |y| (0..width).map(|x| if is_wall(x, y) { '#' } else { '.' }).chain(['\n']).collect::<String>();
    format!("[world]\nmap = \"\"\"\n{}\"\"\"\n{rest}", (0..height).map(row).collect::<String>())
}

/// A repeatable number from 0 to 1.
pub fn noise(seed: u64, x: usize, y: usize) -> f64 {
    let mut bits = (seed << 40 ^ (x as u64) << 20 ^ y as u64).wrapping_add(1);
    for _ in 0..3 {
        bits = (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

pub fn test_worlds() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/worlds");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut worlds: Vec<PathBuf> = paths.filter(|path| path.extension().unwrap() == "toml").collect();
    worlds.sort();
    assert!(!worlds.is_empty());
    worlds
}

/// The command, run in `folder` with the words of `arguments`.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scentfield"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn finish(command: &mut Command) -> Finished {
    let Output { status, stdout, stderr } = command.output().unwrap();
    Finished {
        status: status.code().unwrap(),
        out: String::from_utf8(stdout).unwrap(),
        err: String::from_utf8(stderr).unwrap(),
    }
}

/// Runs to the end, and gives every sampled value of each metric.
pub fn history(sim: &mut Sim) -> Vec<Vec<f64>> {
    let mut samples = vec![sim.metrics().clone()];
    sim.run_until(sim.model().ticks, |progress| {
        samples.extend_from_slice(&progress.samples);
        Ok(())
    })
    .unwrap();
    (0..sim.model().metrics.len())
        .map(|metric| samples.iter().map(|sample| sample.values[metric].as_f64().unwrap()).collect())
        .collect()
}

/// How many pixels are close to `color`, and their centre.
pub fn blob(picture: &image::RgbaImage, color: [u8; 3]) -> (usize, [f64; 2]) {
    let is_close = |pixel: &image::Rgba<u8>| (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) <= 24);
    let found: Vec<[u32; 2]> =
        picture.enumerate_pixels().filter(|(.., pixel)| is_close(pixel)).map(|(x, y, _)| [x, y]).collect();
    (
        found.len(),
        [0, 1].map(|axis| found.iter().map(|place| f64::from(place[axis]) + 0.5).sum::<f64>() / found.len() as f64),
    )
}

#[track_caller]
pub fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    assert!((found[0] - expected[0]).hypot(found[1] - expected[1]) < 2.0, "{found:?} is not near {expected:?}");
}

/// Asks until there is an answer. The limit is only there to end a test that would hang.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = std::time::Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed().as_secs() < 120, "it never came to pass that {what}");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

/// What ffprobe finds in a film: its codec, width, height, pixel format, frame rate and frames.
pub fn probe(path: &Path) -> String {
    let entries = "stream=codec_name,width,height,pix_fmt,r_frame_rate,nb_read_frames";
    let probed = finish(
        Command::new("ffprobe")
            .args(["-v", "error", "-count_frames", "-of", "csv=p=0", "-show_entries", entries])
            .arg(path),
    );
    assert_eq!((probed.status, &probed.err[..]), (0, ""));
    probed.out.trim().into()
}

pub fn canvas(gpu: &Gpu, model: &Model, size: [u32; 2]) -> Canvas {
    Canvas::new(gpu, model, Framing { size: Some(size), footer: Footer::default(), ..Framing::of(model) }).unwrap()
}

pub fn picture(sim: &mut Sim, size: [u32; 2]) -> image::RgbaImage {
    canvas(sim.gpu(), sim.model(), size).picture(sim).unwrap()
}

/// Like [`command`], under a shell's `ulimit` with these options.
#[cfg(target_os = "linux")]
pub fn limited(ulimit: &str, folder: &Path, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {ulimit} && exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_scentfield")]);
    shell.current_dir(folder).args(arguments.split_whitespace());
    shell
}
