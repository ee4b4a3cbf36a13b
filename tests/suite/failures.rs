//! A full disk, a closed pipe, an unwritable folder and a lost device each give one message, and spoil no earlier result.

use crate::support::*;
use scentfield::draw::{Layers, Route, Script};
use scentfield::output::{Film, Logs, Results, Summary};
use scentfield::sweep::{self, Plan, Request, Store};
use scentfield::{Error, Gpu, Result};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Noise, so that no format can pack it small.
const WORLD: &str = "[world]\nsize = [96, 96]\nticks = 3\n[fields.ink]\ntype = 'layer'\ninit = 'uniform(0, 1)'\n\
                     [metrics]\nink = 'sum(cells, ink)'";

const FILMS: [&str; 4] = ["a.png", "a.gif", "a.mp4", "frames/"];

/// Each command that writes files, up to the path that it writes.
fn writers() -> Vec<(&'static str, &'static str)> {
    let others = [
        ("run w.toml --out", "out"),
        ("run w.toml --checkpoint", "a.ckpt"),
        ("sweep w.toml --out", "sweep"),
        ("bench --sizes 8 --agents 4 --out", "bench"),
    ];
    others.into_iter().chain(FILMS.map(|film| ("render w.toml --size 192x192 -o", film))).collect()
}

/// The world, and an earlier result of each sort but a sweep's.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let earlier = "a.png a.gif a.mp4 a.ckpt frames/frame-000000.png frames/frame-000001.png out/metrics.csv \
                   out/run.json out/fields/ink.npy bench/bench.json bench/bench.svg";
    for path in earlier.split_whitespace().map(|name| folder.path().join(name)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "earlier").unwrap();
    }
    std::fs::write(folder.path().join("w.toml"), WORLD).unwrap();
    folder
}

/// Every file under `folder`, hidden ones too.
fn contents(folder: &Path) -> BTreeMap<PathBuf, blake3::Hash> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = |path: PathBuf| BTreeMap::from([(path.clone(), blake3::hash(&std::fs::read(path).unwrap()))]);
    paths.flat_map(|path| if path.is_dir() { contents(&path) } else { file(path) }).collect()
}

#[track_caller]
fn require_one_message(run: &Finished, start: &str) {
    let errors: Vec<&str> = run.err.lines().filter(|line| line.starts_with("error")).collect();
    assert!(run.status == 1 && matches!(errors[..], [error] if error.starts_with(start)), "{start}: {}", run.err);
    assert!(!run.err.contains(".scentfield-") && !run.err.contains("panicked"), "{}", run.err);
}

/// A limit on the size of files stands in for it. Small files still fit, so each command fails part of the way through.
#[test]
fn a_full_disk() {
    let folder = folder();
    assert_eq!(finish(&mut command(folder.path(), "sweep w.toml --out sweep")).status, 0);
    std::fs::write(folder.path().join("sweep/summary.csv"), "earlier").unwrap();
    let before = contents(folder.path());
    let cases = writers().into_iter().map(|(start, path)| ("-f 6", start, path));
    for (ulimit, start, path) in cases.chain([("-f 0", "sweep w.toml --seeds 2 --out", "sweep")]) {
        let run = finish(&mut limited(ulimit, folder.path(), &format!("{start} {path}")));
        require_one_message(&run, &format!("error: cannot write {path}"));
        assert_eq!(contents(folder.path()), before, "{start} {path}");
    }
}

/// Not even root can make a file in /proc, or below a file.
#[test]
fn an_unwritable_folder() {
    let folder = folder();
    for (start, path) in writers() {
        for parent in ["/proc", "w.toml"] {
            let run = finish(&mut command(folder.path(), &format!("{start} {parent}/{path}")));
            require_one_message(&run, &format!("error: cannot write {parent}/{path}"));
        }
    }
}

#[test]
fn a_closed_pipe() {
    let folder = folder();
    let closed = || std::io::pipe().unwrap().1;
    for arguments in ["check w.toml --wgsl", "run w.toml --json --out out", "bench --profile w.toml"] {
        let run = finish(command(folder.path(), arguments).stdout(closed()));
        require_one_message(&run, "error: cannot write standard output: Broken pipe");
    }
    assert!(std::fs::read_to_string(folder.path().join("out/run.json")).unwrap().contains("\"hash\""));
    // These print only messages, so they finish with nobody listening.
    for (arguments, file) in [("sweep w.toml --out sweep", "sweep/results.csv"), ("render w.toml -o a.gif", "a.gif")] {
        assert_eq!(finish(command(folder.path(), arguments).stdout(closed()).stderr(closed())).status, 0);
        assert!(folder.path().join(file).metadata().unwrap().len() > 40);
    }
}

#[test]
fn a_link_is_written_through_and_a_pipe_is_not_replaced() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    std::os::unix::fs::symlink("a.ckpt", path("latest")).unwrap();
    assert_eq!(finish(&mut command(folder.path(), "run w.toml --checkpoint latest")).status, 0);
    assert!(path("latest").is_symlink() && std::fs::read(path("a.ckpt")).unwrap().starts_with(b"Scentfield"));
    assert!(std::process::Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    let run = finish(&mut command(folder.path(), "run w.toml --checkpoint pipe"));
    require_one_message(&run, "error: cannot write pipe: it is a pipe or a device");
}

/// Mesa loses a device that keeps it waiting for longer than it is told to allow, as other drivers do after a hang.
/// `render` is left out: the limit would also strike its second device as that closes, while Mesa is still using it.
#[test]
fn a_device_that_the_driver_loses() {
    let folder = folder();
    let before = contents(folder.path());
    for (start, path) in writers().into_iter().filter(|(_, path)| !FILMS.contains(path)) {
        let large = if start.starts_with("bench") { "" } else { "--set world.size=[2048,2048]" };
        let mut command = command(folder.path(), &format!("{start} {path} {large} --adapter llvmpipe"));
        let run = finish(command.env("MESA_VK_MAX_TIMEOUT", "1"));
        require_one_message(&run, "error: ");
        assert!(run.err.contains("the GPU was lost"), "{start} {path}: {}", run.err);
        assert!(before.iter().all(|(path, hash)| blake3::hash(&std::fs::read(path).unwrap()) == *hash), "{path}");
    }
}

#[track_caller]
fn require_loss<T>(result: Result<T>) {
    match result {
        Err(Error::Gpu(message)) => {
            assert!(message.contains("the GPU was lost") && !message.contains('\n'), "{message}")
        }
        Err(error) => panic!("{error}"),
        Ok(_) => panic!("it went on without a device"),
    }
}

#[test]
fn a_device_lost_in_a_run_or_a_benchmark() {
    let (folder, gpu) = (folder(), gpu());
    let (before, out) = (contents(folder.path()), folder.path().join("out"));
    let mut sim = run_on(&gpu, model(WORLD, &[]));
    let summary = Summary::new(&mut sim, Duration::ZERO, Duration::ZERO).unwrap();
    gpu.device.destroy();
    require_loss(Results::create(&out).unwrap().finish(Logs::new(&out, sim.model()).unwrap(), &mut sim, &summary));
    require_loss(sim.save(&folder.path().join("a.ckpt")));
    require_loss(sim.step(5));
    require_loss(scentfield::Sim::new(&gpu, model(WORLD, &[])));
    assert_eq!(contents(folder.path()), before);

    let gpu = crate::support::gpu();
    require_loss(scentfield::bench::run(&gpu, &[8], &[4], |_| gpu.device.destroy()));
}

#[test]
fn a_device_lost_in_a_film() {
    let folder = folder();
    let before = contents(folder.path());
    // The simulation has one device, and the painter another.
    for (name, lost) in FILMS.into_iter().flat_map(|name| [(name, 0), (name, 1)]) {
        let (gpus, model): ([Gpu; 2], _) = ([gpu(), gpu()], model(WORLD, &["world.ticks=9"]));
        let script = Script {
            layers: Layers::of(&model),
            route: Route::new([0.0, 0.0, 96.0, 96.0], Vec::new()),
            last: model.ticks,
            every: (name != "a.png").then_some(1),
            glide: 1,
            takes_metrics: false,
        };
        let (mut canvas, mut sim) = (canvas(&gpus[1], &model, [192, 192]), start(&gpus[0], model));
        let mut film = Film::create(&folder.path().join(name), 30.0).unwrap();
        require_loss(script.shoot(&mut sim, &mut canvas, &mut film, |tick| {
            if tick >= 5 {
                gpus[lost].device.destroy();
            }
            ControlFlow::Continue(())
        }));
        drop(film);
        assert_eq!(contents(folder.path()), before, "{name}");
    }
}

#[test]
fn a_device_lost_in_a_sweep() {
    let (folder, gpu) = (folder(), gpu());
    let world = folder.path().join("w.toml").to_str().unwrap().into();
    let (fixed, vary) = (Vec::new(), Vec::new());
    let request = Request { world, fixed, vary, latin: None, seeds: 6, first_seed: None, ticks: None, series: true };
    let plan = Plan::new(request).unwrap();
    let (store, runs) = (Store::open(&folder.path().join("sweep"), &plan).unwrap(), plan.runs().collect::<Vec<_>>());
    sweep::run(&gpu, &store, &runs[..2], None, &mut |_| Ok(())).unwrap();
    let before = contents(folder.path());
    require_loss(sweep::run(&gpu, &store, &runs[2..], None, &mut |_| {
        gpu.device.destroy();
        Ok(())
    }));
    assert_eq!(contents(folder.path()), before);
}
