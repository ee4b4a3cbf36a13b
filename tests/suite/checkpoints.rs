//! A saved world goes on just as it would have, and a file that cannot be trusted is refused.

use crate::support::*;
use scentfield::{Checkpoint, Error, Gpu, Model, Sim};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

const BAKERY: &str = "tests/checkpoints/bakery.toml";
const FORMAT_1: &str = "tests/checkpoints/format-1.ckpt";

/// Runs part of the way, as an interrupted run does.
pub fn pause_at(sim: &mut Sim, tick: u32) {
    sim.run_toward(sim.model().ticks, tick, |_| Ok(ControlFlow::Continue(()))).unwrap();
}

pub fn restore(gpu: &Gpu, path: &Path, settings: &[&str]) -> Sim {
    Sim::restore(gpu, path, settings).unwrap_or_else(|error| panic!("{error}"))
}

/// Runs to the end, and gives all that was and can be seen.
pub fn outcome(sim: &mut Sim) -> String {
    let mut seen = Vec::new();
    let first = (sim.tick(), sim.hash().unwrap(), sim.time(), sim.report().unwrap());
    sim.run_until(sim.model().ticks, |progress| {
        seen.extend(progress.events.iter().map(|event| (event.tick, format!("{event:?}"))));
        seen.extend(progress.samples.iter().map(|sample| (sample.tick, format!("{sample:?}"))));
        Ok(())
    })
    .unwrap();
    seen.sort();
    let last = (sim.tick(), sim.hash().unwrap(), sim.time(), sim.is_stopped(), sim.totals(), sim.report().unwrap());
    format!("{first:?}\n{seen:?}\n{last:?}")
}

/// The other kernel shape, with bindings so small that the world is cut into bands and pieces.
pub fn elsewhere(binding: u64) -> Gpu {
    let mut gpu = reshaped();
    gpu.limits.binding = binding;
    gpu
}

fn refusal(path: &Path, world: Option<&str>, settings: &[&str]) -> String {
    let error = Checkpoint::open(path, world, settings).err().expect("it should be refused");
    assert_eq!(error.exit_status(), 2, "{error}");
    error.to_string()
}

fn resumes(name: &str, settings: &[&str], binding: u64) {
    let (folder, gpu, model) = (tempfile::tempdir().unwrap(), gpu(), open(name, settings));
    let (path, half) = (folder.path().join("half"), model.ticks / 2);
    let unbroken = run_on(&gpu, model.clone()).hash().unwrap();
    let mut sim = start(&gpu, model);
    pause_at(&mut sim, half);
    assert!(sim.tick() == half && !sim.is_stopped(), "{name} stopped at tick {}", sim.tick());
    sim.save(&path).unwrap();
    let expected = outcome(&mut sim);
    assert_eq!(sim.hash().unwrap(), unbroken, "saving changed {name}");
    assert_eq!(outcome(&mut restore(&gpu, &path, &[])), expected, "{name}");
    assert_eq!(outcome(&mut restore(&elsewhere(binding), &path, &[])), expected, "{name}, laid out differently");
}

macro_rules! builtins {
    ($($test:ident $name:literal $settings:tt $binding:literal;)*) => {
        mod resume {
            $(#[test] fn $test() { super::resumes($name, &$settings, $binding) })*
        }

        #[test]
        fn every_builtin_is_resumed() {
            assert_eq!(scentfield::world::builtin::names().collect::<Vec<_>>(), [$($name),*]);
        }
    };
}
builtins! {
    ants "ants" ["world.size=[60,90]", "world.ticks=70"] 16384;
    cafe "cafe" ["world.ticks=1202"] 32768;
    epidemic "epidemic" ["world.size=[100,100]", "world.ticks=42"] 32768;
    evacuation "evacuation" ["world.ticks=70"] 32768;
    food_court "food-court" ["across=2", "down=2", "world.ticks=302"] 131072;
    forage "forage" ["world.size=[70,99]", "world.ticks=110"] 32768;
    forest_fire "forest-fire" ["world.size=[64,96]", "world.ticks=22"] 16384;
    ghosts "ghosts" ["world.ticks=14"] 16384;
    heat "heat" ["world.size=[100,150]", "world.ticks=14"] 32768;
    library "library" ["world.ticks=1202"] 65536;
    life "life" ["world.size=[64,96]", "world.ticks=30"] 16384;
    mall "mall" ["world.repeat=[3,4]", "world.ticks=202"] 32768;
    maze "maze" ["world.ticks=60"] 16384;
    schelling "schelling" ["world.size=[60,90]", "world.ticks=6"] 16384;
    shoe_store "shoe-store" ["world.ticks=1002"] 16384;
    small_town "small-town" ["world.ticks=300"] 16384;
    sugarscape "sugarscape" ["world.ticks=70"] 32768;
    swarm "swarm" ["world.size=[300,301]", "world.ticks=22"] 131072;
    town "town" ["world.ticks=402"] 65536;
    wolf_sheep "wolf-sheep" ["world.ticks=70"] 32768;
}

/// Goes on from a checkpoint every few ticks, so that no passing state is missed.
#[test]
fn any_tick_will_do() {
    let (folder, gpu) = (tempfile::tempdir().unwrap(), gpu());
    let path = folder.path().join("link");
    for (world, step) in [(BAKERY, 13), ("doors", 5), ("errands", 17), ("messages", 3), ("turnover", 11), ("waits", 7)]
    {
        let model = open(&if world == BAKERY { world.into() } else { format!("tests/worlds/{world}.toml") }, &[]);
        let (mut unbroken, mut sim) = (start(&gpu, model.clone()), start(&gpu, model.clone()));
        for tick in (0..model.ticks).step_by(step).take(8) {
            [&mut unbroken, &mut sim].into_iter().for_each(|sim| pause_at(sim, tick));
            sim.save(&path).unwrap();
            sim = restore(&gpu, &path, &[]);
            assert_eq!(sim.hash().unwrap(), unbroken.hash().unwrap(), "{world} at tick {tick}");
        }
        assert_eq!(outcome(&mut sim), outcome(&mut unbroken), "{world}");
    }
}

/// Never make this file again, and never change these figures to suit a new compiler: convert the state on loading.
#[test]
fn format_1_opens_and_goes_on_as_it_did() {
    let mut sim = restore(&gpu(), FORMAT_1.as_ref(), &[]);
    let shown = |sim: &mut Sim| format!("{:?}", sim.measure().unwrap().values);
    assert_eq!((sim.tick(), sim.time()), (75, 1_170_000_000));
    assert_eq!(shown(&mut sim), "[Int(13), Int(4), Int(4), Int(26), Int(5), Int(373), Int(59), Int(11), Float(3.0)]");
    assert_eq!(sim.hash().unwrap(), 0xf35c_a5e6_c266_9138);
    advance(&mut sim, 160);
    assert_eq!(shown(&mut sim), "[Int(13), Int(3), Int(3), Int(69), Int(8), Int(1236), Int(144), Int(30), Float(3.0)]");
    assert_eq!(sim.hash().unwrap(), 0x3cc2_5f4b_27e5_df27);
    let report = &sim.report().unwrap().offers["till.pay"];
    assert_eq!((report.served, report.gave_up, report.longest_line), (30, 20, 5));
    assert_eq!(sim.hash().unwrap(), run(open(BAKERY, &[])).hash().unwrap());
}

#[test]
fn a_truncated_or_altered_file_is_refused() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), std::fs::read(FORMAT_1).unwrap());
    let path = folder.path().join("bad.ckpt");
    let refused = |bytes: &[u8]| std::fs::write(&path, bytes).map(|()| refusal(&path, None, &[])).unwrap();
    for length in 1..whole.len() {
        assert!(refused(&whole[..length]).contains("bad.ckpt`: it is truncated"), "{length} bytes");
    }
    for at in 0..whole.len() {
        let mut altered = whole.clone();
        altered[at] ^= 1 << (at % 8);
        assert!(refused(&altered).contains("damaged"), "byte {at}");
    }
    assert!(refused(&[&whole[..], b"\n"].concat()).contains("damaged"));
    assert!(refused(b"").contains("it is empty"));
    assert!(refused(b"[world]\nsize = [4, 4]").contains("not a Scentfield checkpoint"));

    let mut later = whole[..whole.len() - 32].to_vec();
    later[12] = 2;
    later.extend(blake3::hash(&later).as_bytes());
    assert!(refused(&later).contains("it has format 2, and this release reads up to format 1"));
    assert!(refusal(&folder.path().join("missing"), None, &[]).contains("missing"));
}

#[test]
fn a_changed_model_is_refused_with_what_differs() {
    let (folder, path) = (tempfile::tempdir().unwrap(), Path::new(FORMAT_1));
    let [text, map] = [BAKERY, "tests/checkpoints/bakery.map"].map(|file| std::fs::read_to_string(file).unwrap());
    let world = |text: &str, map: &str| {
        std::fs::write(folder.path().join("bakery.map"), map).unwrap();
        std::fs::write(folder.path().join("w.toml"), text).unwrap();
        folder.path().join("w.toml").display().to_string()
    };
    let changes = [
        ("count = 3", "count = 4", "`kinds.mouse.count` was 3 and is now 4"),
        (
            "loaves * 20s",
            "loaves * 9s",
            "pay.do` differs from its line 2 on: `wait(loaves * 20s)` is now `wait(loaves * 9s)`",
        ),
        ("skip = \"7min\"", "", "`schedule.1.skip` has been removed"),
        ("[kinds.crumb]", "[kinds.crumb]\n[kinds.cat]", "`kinds.cat` has been added"),
        ("sold = 0, bells = 0", "bells = 0, sold = 0", "`world.vars` is in another order"),
        ("seed = 11", "seed = 12", "`world.seed` was 11 and is now 12"),
    ];
    for (old, new, expected) in changes {
        let message = refusal(path, Some(&world(&text.replace(old, new), &map)), &[]);
        assert!(message.contains(expected) && message.lines().count() == 3, "{message}");
    }
    let message = refusal(path, Some(&world(&text, &map.replace("#c", "#."))), &["world.moves=4"]);
    assert!(
        message.contains("`bakery.map`, whose contents have changed") && message.contains("`world.moves`"),
        "{message}"
    );
    assert!(refusal(path, None, &["apetite=2"]).contains("did you mean `appetite`"));

    let restyled = text
        .replace("appetite = 3", "appetite = { value = 5, min = 1, max = 8 } # more")
        .replace("ticks = 160", "ticks = 90")
        .replace("count = 3", "color = 'red'\nshape = 'bug'\ncount = 3")
        .replace("type = \"layer\"", "type = \"layer\"\ncolors = 'magma'\nrange = [0, 9]");
    let model =
        Checkpoint::open(path, Some(&world(&(restyled + "[view]\nspeed = 5"), &map)), &["waft=7"]).unwrap().model;
    assert_eq!(model.parameters().collect::<Vec<_>>(), [("appetite", 5.0), ("waft", 7.0)]);
    assert_eq!(model.ticks, 90);
}

const SHOP: &str = "
[world]
size = ['side', 8]
ticks = 40
vars = { total = 0 }
[params]
side = 8
desks = 1
seats = 1
gain = 1
[kinds.desk]
count = 'desks'
offers.help = { spot = 'anywhere', line = 'shared', capacity = 'seats', do = 'wait(1h)' }
[kinds.client]
count = 6
needs = [{ do = 'use(desk.help)' }]
[[rules]]
success = 'world.total += gain'
[metrics]
total = 'world.total'
served = 'using(desk.help)'
desks_now = 'count(desk)'
";

#[test]
fn parameters_branch_from_a_warm_up() {
    let (folder, gpu) = (tempfile::tempdir().unwrap(), gpu());
    let path = folder.path().join("warm");
    let mut sim = start(&gpu, model(SHOP, &[]));
    pause_at(&mut sim, 10);
    sim.save(&path).unwrap();
    let mut branch = restore(&gpu, &path, &["gain=3", "seats=4", "desks=5", "side=20"]);
    pause_at(&mut branch, 20);
    branch.save(&path).unwrap();
    for mut sim in [branch, restore(&gpu, &path, &[])] {
        advance(&mut sim, 40);
        assert_eq!(["total", "served", "desks_now"].map(|name| metric(&sim, name)), [100.0, 4.0, 1.0]);
        assert_eq!(sim.model().size(), [8, 8]);
        assert_eq!(sim.model().with_settings(&[""; 0]).unwrap().size(), [20, 8]);
    }
}

#[test]
fn only_a_stop_that_the_unbroken_run_would_make_lasts() {
    let (folder, gpu) = (tempfile::tempdir().unwrap(), gpu());
    let path = folder.path().join("stop");
    let world = "params.most = 12\nmetrics.t = 'tick'\n[world]\nsize = [2, 2]\nsample = 10\nstop = 't > most'";
    for (saved_at, settings, end) in [(15, &[][..], 20), (90, &[], 20), (90, &["most=45"], 50)] {
        let mut sim = run_on(&gpu, Model { ticks: saved_at, ..model(world, &[]) });
        assert!(sim.is_stopped());
        sim.save(&path).unwrap();
        let mut sim = restore(&gpu, &path, settings);
        advance(&mut sim, 100);
        assert_eq!((sim.tick(), sim.is_stopped()), (end, true));
    }
}

#[test]
fn a_failed_world_does_not_replace_its_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("last");
    let world = "world = { size = [2, 2], vars = { n = 0 } }\nrules = [{ success = 'world.n = 1 div (5 - tick)' }]";
    let mut sim = start(&gpu(), model(world, &[]));
    pause_at(&mut sim, 4);
    sim.save(&path).unwrap();
    assert!(matches!(sim.run_until(9, |_| Ok(())), Err(Error::Script(_))));
    assert!(sim.save(&path).unwrap_err().to_string().contains("failed after tick 4"));
    assert_eq!(Checkpoint::open(&path, None, &[""; 0]).unwrap().tick(), 4);
    assert_eq!(files_in(folder.path()), ["last"]);
}

#[test]
fn the_fingerprint_covers_text_side_files_and_settings() {
    let folder = bakery_folder();
    let print = |settings: &[&str]| open(folder.path().join("bakery.toml").to_str().unwrap(), settings).fingerprint();
    let plain = open(BAKERY, &[]).fingerprint();
    assert_eq!(print(&[]), plain);
    assert_eq!(Checkpoint::open(FORMAT_1.as_ref(), None, &[""; 0]).unwrap().model.fingerprint(), plain);
    let mut prints = vec![plain, print(&["waft=1"]), print(&["waft=2"])];
    for file in ["bakery.map", "bakery.toml"].map(|name| folder.path().join(name)) {
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + "\n").unwrap();
        prints.push(print(&[]));
    }
    assert_eq!(prints.iter().collect::<std::collections::BTreeSet<_>>().len(), 5);
}

fn bakery_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["bakery.toml", "bakery.map"] {
        std::fs::copy(Path::new(BAKERY).with_file_name(name), folder.path().join(name)).unwrap();
    }
    folder
}

fn files_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn succeed(folder: &Path, arguments: &str) -> Finished {
    let run = finish(&mut command(folder, arguments));
    assert_eq!(run.status, 0, "{arguments}: {}", run.err);
    run
}

#[test]
fn a_resumed_run_writes_the_files_of_an_unbroken_one() {
    let folder = bakery_folder();
    let (here, read) = (folder.path(), |file: &str| std::fs::read(folder.path().join(file)).unwrap());
    succeed(here, "run bakery.toml --set appetite=4 --seed 5 --out whole");
    succeed(here, "run bakery.toml --set appetite=4 --seed 5 --ticks 45 --checkpoint c --checkpoint-every 20");
    succeed(here, "run bakery.toml --resume c --ticks 70 --checkpoint c --out parts");
    ["bakery.toml", "bakery.map"].iter().for_each(|name| std::fs::remove_file(here.join(name)).unwrap());
    assert!(succeed(here, "run --resume c --out parts").out.starts_with("ticks 70 to 160 in"));
    for file in ["metrics.csv", "calendar.csv", "agents/customer.csv", "agents/baker.csv", "fields/smell.npy"] {
        assert!(read(&format!("whole/{file}")) == read(&format!("parts/{file}")), "{file}");
    }
    let [whole, parts]: [serde_json::Value; 2] =
        ["whole/run.json", "parts/run.json"].map(|file| serde_json::from_slice(&read(file)).unwrap());
    for key in ["hash", "world_hash", "seed", "overrides", "version", "adapter", "driver", "agent_steps", "offers"] {
        assert!(!whole[key].is_null() && whole[key] != "" && whole[key] == parts[key], "{key}");
    }
    assert_eq!(
        (&whole["overrides"][0], &whole["seed"], &parts["resumed_at"]),
        (&"appetite=4".into(), &5.into(), &70.into())
    );

    // One that the library saved has no rows, so those in the folder are kept.
    let mut sim = restore(&gpu(), &here.join("c"), &[]);
    pause_at(&mut sim, 100);
    sim.save(&here.join("plain")).unwrap();
    succeed(here, "run --resume plain --out parts");
    assert!(read("whole/metrics.csv") == read("parts/metrics.csv"));

    let reseeded = succeed(here, "run --resume c --seed 6");
    assert!(reseeded.err.contains("has seed 5") && !reseeded.out.contains(whole["hash"].as_str().unwrap()));
    let bad = [
        ("run --resume c --ticks 69", "the checkpoint is at tick 70"),
        ("run life --resume c", "the model has changed"),
        ("run life --checkpoint-every 5", "--checkpoint"),
        ("run life --checkpoint c --checkpoint-every soon", "a number of ticks"),
        ("run", "WORLD"),
    ];
    for (arguments, expected) in bad {
        let run = finish(&mut command(here, arguments));
        assert!(
            run.status == 2 && run.err.contains(expected) && !run.err.contains("adapter"),
            "{arguments}: {}",
            run.err
        );
    }
}

#[cfg(unix)]
mod signals {
    use super::*;
    use std::io::BufRead;
    use std::process::{Child, Command, Stdio};

    const ENDLESS: &str = "run life --set world.size=[32,32] --ticks 2000000000";

    /// Ends the process if the test does not.
    struct Running(Child);

    impl Drop for Running {
        fn drop(&mut self) {
            _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    impl Running {
        fn start(folder: &Path, arguments: &str) -> Self {
            Self(command(folder, arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
        }

        fn until(&mut self, has_happened: impl Fn() -> bool) {
            while !has_happened() {
                assert!(self.0.try_wait().unwrap().is_none(), "it ended by itself");
                std::thread::sleep(Duration::from_millis(1));
            }
        }

        fn signal(&self, name: &str) {
            let kill = format!("kill -{name} {}", self.0.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        }
    }

    #[test]
    fn an_interrupted_run_saves_and_leaves_no_litter() {
        let world = "world.size = [4, 4]\nmetrics.t = 'tick'\nschedule = [{ at = '3s', do = 'say(\"going\")' }]";
        for (signal, more) in [("INT", "--checkpoint out/c"), ("TERM", "--checkpoint out/c"), ("INT", "")] {
            let folder = tempfile::tempdir().unwrap();
            let (here, out) = (folder.path(), folder.path().join("out"));
            std::fs::write(here.join("w.toml"), world).unwrap();
            let mut run =
                Running::start(here, &format!("run w.toml --ticks 2000000000 --trace world --out out {more}"));
            let mut story = std::io::BufReader::new(run.0.stdout.take().unwrap()).lines();
            story.next().unwrap().unwrap();
            run.signal(signal);
            assert_eq!(run.0.wait().unwrap().code(), Some(1));
            assert_eq!(
                files_in(&out),
                ["c", "calendar.partial.csv", "metrics.partial.csv"][usize::from(more.is_empty())..]
            );
            if !more.is_empty() {
                let saved = Checkpoint::open(&out.join("c"), None, &[""; 0]).unwrap();
                assert!(saved.tick() >= 3 && saved.model.ticks == 2_000_000_000);
                let last = saved.tick() + 5;
                succeed(here, &format!("run --resume out/c --ticks {last} --out out"));
                let rows: String = (0..=last).map(|tick| format!("{tick},{tick}\n")).collect();
                assert!(std::fs::read_to_string(out.join("metrics.csv")).unwrap() == format!("tick,t\n{rows}"));
            }
        }
    }

    #[test]
    fn the_wall_clock_saves_too() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("c");
        let mut run = Running::start(folder.path(), &format!("{ENDLESS} --checkpoint c --checkpoint-every 0.05s"));
        run.until(|| Checkpoint::open(&path, None, &[""; 0]).is_ok());
        let first = Checkpoint::open(&path, None, &[""; 0]).unwrap().tick();
        run.until(|| Checkpoint::open(&path, None, &[""; 0]).unwrap().tick() > first);
    }

    #[test]
    fn kill_9_during_a_save_leaves_the_last_checkpoint_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (here, world) = (folder.path(), "heat --set world.size=[700,700]");
        let is_saving = || files_in(here).len() == 2 && here.join("c").exists();
        // A save can end between the look and the kill, and then that kill proves nothing.
        while !is_saving() {
            let mut run =
                Running::start(here, &format!("run {world} --ticks 2000000000 --checkpoint c --checkpoint-every 1"));
            run.until(is_saving);
        }
        let last = Checkpoint::open(&here.join("c"), None, &[""; 0]).unwrap().tick() + 3;
        let hash = |arguments: String| succeed(here, &arguments).out.lines().last().unwrap().to_owned();
        assert_eq!(
            hash(format!("run --resume c --checkpoint c --ticks {last}")),
            hash(format!("run {world} --ticks {last}"))
        );
        assert_eq!(files_in(here), ["c"]);
    }
}
