//! What a frame costs as a world grows, and what export adds to its parts. Run with `cargo bench --bench drawing`.

use scentfield::draw::{Camera, Canvas, Caption, Framing, Layers, Lens};
use scentfield::output::ENCODING;
use scentfield::{Gpu, Result, Sim};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

/// The least of a few timings, in seconds.
fn best(times: u32, mut work: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    (0..times).try_fold(f64::MAX, |best, nth| {
        let started = Instant::now();
        work(nth).map(|()| best.min(started.elapsed().as_secs_f64()))
    })
}

/// A 1080p frame with its readback: of an unchanged world as the camera pans, and of one that must be surveyed again.
fn frames(gpu: &Gpu, world: &str, side: u32) -> Result<[f64; 2]> {
    let mut sim = Sim::new(gpu, scentfield::load(world, &[format!("world.size=[{side},{side}]")])?)?;
    sim.run_until(2, |_| Ok(()))?;
    let region = [0.0, 0.0, side.into(), side.into()];
    let mut canvas =
        Canvas::new(gpu, sim.model(), Framing { size: Some([1920, 1080]), region, ..Framing::of(sim.model()) })?;
    let (camera, layers, mut lens) = (canvas.camera(), Layers::of(sim.model()), Lens::default());
    let (area, mut scene) = (camera.area(&sim.model().grid, canvas.view(), canvas.most_bins()), Arc::default());
    let changed = best(5, |_| {
        scene = Arc::new(sim.survey(&mut lens, area, &layers)?);
        canvas.frame(scene.clone(), camera, 1.0, &Caption::default()).map(drop)
    })?;
    let unchanged = best(20, |nth| {
        let panned = Camera { centre: camera.centre + f64::from(nth) / camera.scale, ..camera };
        canvas.frame(scene.clone(), panned, 1.0, &Caption::default()).map(drop)
    })?;
    Ok([unchanged, changed])
}

fn time(program: &str, folder: &Path, arguments: &str) -> Result<f64> {
    best(1, |_| {
        let status = Command::new(program)
            .args(arguments.split_whitespace())
            .current_dir(folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        assert!(status.is_ok_and(|status| status.success()), "{program} {arguments} failed");
        Ok(())
    })
}

fn export(world: &str, film: &str) -> Result<()> {
    let folder = tempfile::tempdir().map_err(scentfield::Error::writing("a temporary folder".as_ref()))?;
    let (folder, scentfield) = (folder.path(), env!("CARGO_BIN_EXE_scentfield"));
    let film = format!("render {world} {film} --size 1920x1080 -o");
    time(scentfield, folder, &format!("{film} frames/"))?;
    time("ffmpeg", folder, "-i frames/frame-%06d.png -f rawvideo -pix_fmt rgb0 raw")?;
    let encode = format!("-f rawvideo -pix_fmt rgb0 -framerate 30 -s 1920x1080 -i raw {ENCODING} apart.mp4");
    let mut least = [f64::MAX; 3];
    for _ in 0..2 {
        let times = [
            time(scentfield, folder, &format!("run {world}"))?,
            time("ffmpeg", folder, &encode)?,
            time(scentfield, folder, &format!("{film} a.mp4"))?,
        ];
        least = [0, 1, 2].map(|which| least[which].min(times[which]));
    }
    let [simulation, encoder, export] = least;
    println!(
        "{world}: simulation {simulation:.2} s, encoder {encoder:.2} s, export {export:.2} s: {:.2} times the two apart",
        export / (simulation + encoder)
    );
    Ok(())
}

fn main() -> Result<()> {
    let gpu = Gpu::open(None)?;
    println!("{}", gpu.info.name);
    for world in ["swarm", "ants", "heat"] {
        let (small, large) = (frames(&gpu, world, 1024)?, frames(&gpu, world, 8192)?);
        for (what, (small, large)) in ["unchanged", "after a tick"].iter().zip(small.iter().zip(large)) {
            println!(
                "{world}, {what}: {:.1} ms at 1024², {:.1} ms at 8192²: {:.2} times",
                1e3 * small,
                1e3 * large,
                large / small
            );
        }
    }
    export("ants --ticks 1000", "--every 10")?;
    export("swarm --ticks 60", "--region all")?;
    export("heat --ticks 100", "")?;
    export("cafe --ticks 3000", "--every 30")
}
