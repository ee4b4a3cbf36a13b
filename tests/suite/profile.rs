//! What `bench --profile` names and counts, and what `bench --yardsticks` gives. How long anything takes is not tested.

use crate::support::{command, finish, gpu, model, start};
use scentfield::Gpu;
use scentfield::sim::{Profile, Timing};

const FARM: &str = r#"
[world]
size = [32, 32]
dt = "1h"
sample = 1000

[fields.smell]
type = "diffusion"
init = "uniform(0, 1)"

[kinds.barn]
count = 3
vars = { hay = 0 }
rules = [{ name = "make hay", every = "4h", outputs = { hay = 1 } }]

[kinds.cow]
count = 40
vars = { heard = 0 }
on.moo = "heard += 1"

[[kinds.cow.needs]]
name = "call\nout"
when = "chance(0.2)"
do = "broadcast(cow, moo)"

[[kinds.cow.needs]]
name = "roam"
do = "if wander() { deposit(smell, 1) }"
"#;

/// A device that was opened without timestamp queries.
fn plain_device() -> Gpu {
    let adapter = scentfield::gpu::adapters().remove(0);
    let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::sharing(device, queue)
}

fn calls(profile: &Profile, name: &str) -> f64 {
    let pass = profile.passes.iter().find(|pass| pass.name == name);
    pass.unwrap_or_else(|| panic!("no `{name}` in {profile:#?}")).calls_per_tick
}

#[test]
fn a_profile_names_and_counts_the_passes_and_changes_nothing() {
    let mut unwatched = start(&gpu(), model(FARM, &[]));
    unwatched.step(24).unwrap();
    let has_timestamps = scentfield::gpu::adapters()[0].features().contains(wgpu::Features::TIMESTAMP_QUERY);
    let best = if has_timestamps { Timing::Timestamps } else { Timing::Submissions };
    for (gpu, timing) in [(gpu(), best), (plain_device(), Timing::Submissions)] {
        let mut sim = start(&gpu, model(FARM, &[]));
        let profile = sim.profile(20).unwrap();
        assert_eq!((profile.timing, profile.ticks), (timing, 20));
        assert_eq!(calls(&profile, "smell: 1 sweep"), 1.0);
        assert_eq!(calls(&profile, "barn: round 1, act (make hay)"), 0.25);
        assert_eq!(calls(&profile, "cow: round 1, act (on moo; call out; roam)"), 1.0);
        assert_eq!(calls(&profile, "cow: round 2, act (roam)"), 1.0);
        assert!(profile.passes.is_sorted_by(|a, b| a.ms_per_tick >= b.ms_per_tick));
        assert!((profile.passes.iter().map(|pass| pass.share).sum::<f64>() - 1.0).abs() < 1e-9);
        sim.step(4).unwrap();
        assert_eq!(sim.hash().unwrap(), unwatched.hash().unwrap());
    }
}

#[test]
fn the_command_prints_a_profile_as_a_table_or_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let bench = |arguments: &str| finish(&mut command(folder.path(), &format!("bench {arguments}")));
    let table = bench("--profile --set world.size=[64,64] --ticks 3");
    assert_eq!(table.status, 0, "{}", table.err);
    assert!(
        table.out.contains("3 ticks") && table.out.contains("bug: round 1, act (follow the trail)"),
        "{}",
        table.out
    );

    let printed =
        bench("--profile heat --set world.size=[64,64] --set fields.heat.substeps=1 --after 49 --ticks 2 --json");
    let json: serde_json::Value = serde_json::from_str(&printed.out).unwrap();
    let passes = json["passes"].as_array().unwrap();
    let calls = |name: &str| passes.iter().find(|pass| pass["name"] == name).unwrap()["calls_per_tick"].as_f64();
    // Of ticks 50 and 51, only the first is sampled.
    assert_eq!((calls("heat: 1 sweep"), calls("metrics and stop")), (Some(1.0), Some(0.5)));

    let stopped = bench("--profile heat --set world.size=[8,8] --set world.stop=total>0");
    assert!(stopped.status == 2 && stopped.err.contains("no ticks to profile"), "{}", stopped.err);
    assert_eq!(bench("--ticks 3").status, 2);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_yardsticks_can_be_timed_alone() {
    let folder = tempfile::tempdir().unwrap();
    let printed = finish(&mut command(folder.path(), "bench --yardsticks --sizes 64 --max-binding 1048576 --json"));
    let json: serde_json::Value = serde_json::from_str(&printed.out).unwrap();
    assert_eq!((json["plain"].as_array().unwrap().len(), json["plain"][0]["size"].as_u64()), (1, Some(64)));
    for figure in [&json["copy_gb_per_second"], &json["empty_dispatch_seconds"], &json["plain"][0]["cells_per_second"]]
    {
        assert!(figure.as_f64().unwrap() > 0.0, "{json}");
    }
}
