//! The commands, run as a user runs them.

use crate::support::*;
use serde_json::{Value, json};

const WORLD: &str = r#"
[world]
size = [6, 4]
ticks = 7
sample = 3

[params]
gain = 2

[fields.ink]
type = "layer"
init = "x + 10 * y"
update = "ink"

[kinds.rock]
positions = [[5, 3], [0, 1]]
color = "blue"

[kinds.clerk]
positions = [[2, 1]]
color = "red"
vars = { coins = 0, share = 0.1, busy = true, mood = ["calm", "cross"] }
needs = [{ do = "coins += gain" }]

[metrics]
coins = "sum(clerk, coins)"
rich = "mean(clerk where coins > 10, coins)"
"#;

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("w.toml"), WORLD).unwrap();
    folder
}

#[test]
fn run_prints_json_and_writes_a_folder() {
    let folder = folder();
    let run = finish(&mut command(folder.path(), "run w.toml --json --out deep/out --set gain=3 --seed 9"));
    assert_eq!(run.status, 0, "{}", run.err);
    assert_eq!(run.err.lines().count(), usize::from(gpu().is_software()), "{}", run.err);
    let summary: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(summary["metrics"], json!({ "coins": 21, "rich": 21.0 }));
    assert_eq!(
        [&summary["ticks"], &summary["seed"], &summary["agent_steps"], &summary["cell_updates"]],
        [7, 9, 7, 7 * 24]
    );
    assert!(
        summary["hash"].is_string()
            && summary["adapter"].is_string()
            && summary["seconds"].is_f64()
            && summary["setup_seconds"].is_f64()
    );

    let out = folder.path().join("deep/out");
    let read = |name: &str| std::fs::read_to_string(out.join(name)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&read("run.json")).unwrap(), summary);
    assert_eq!(read("metrics.csv"), "tick,coins,rich\n0,0,\n3,9,\n6,18,18.0\n7,21,21.0\n");
    assert_eq!(read("agents/clerk.csv"), "id,x,y,coins,share,busy,mood\n0,2,1,21,0.1,true,calm\n");
    assert_eq!(read("agents/rock.csv"), "id,x,y\n0,0,1\n1,5,3\n");
    let npy = npyz::NpyFile::new(std::fs::File::open(out.join("fields/ink.npy")).unwrap()).unwrap();
    assert_eq!(npy.shape(), [4, 6]);
    assert_eq!(npy.into_vec::<f32>().unwrap()[5..8], [5.0, 10.0, 11.0]);
}

#[test]
fn no_tick_runs_after_a_stop() {
    let folder = folder();
    for (stop, ticks) in [("coins>=8", 6), ("coins==0", 0), ("rich<100", 6)] {
        let run =
            finish(&mut command(folder.path(), &format!("run w.toml --json --ticks 500 --set world.stop={stop}")));
        let summary: Value = serde_json::from_str(&run.out).unwrap();
        assert_eq!(
            [&summary["ticks"], &summary["metrics"]["coins"], &summary["agent_steps"]],
            [ticks, 2 * ticks, ticks],
            "{stop}"
        );
    }
}

#[test]
fn a_failed_run_leaves_earlier_results_whole() {
    let folder = folder();
    assert_eq!(finish(&mut command(folder.path(), "run w.toml --out out")).status, 0);
    let read = |name: &str| std::fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    let before = read("metrics.csv");
    let run = finish(&mut command(folder.path(), "run w.toml --out out --set kinds.clerk.needs.0.do=share=1/(5-tick)"));
    assert!(run.status == 1 && run.err.contains("at tick 5: division by zero"), "{}", run.err);
    assert_eq!(read("metrics.csv"), before);
    assert_eq!(read("metrics.partial.csv"), "tick,coins,rich\n0,0,\n3,0,\n");
}

#[test]
fn render_draws_things_where_they_are() {
    let folder = folder();
    for options in ["", "--max-binding 4096"] {
        assert_eq!(
            finish(&mut command(folder.path(), &format!("render w.toml -o w.png --size 61x41 {options}"))).status,
            0
        );
        let picture = image::open(folder.path().join("w.png")).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (61, 41));
        assert_eq!(
            [picture[(25, 15)].0, picture[(55, 35)].0, picture[(5, 15)].0],
            [[255, 0, 0], [0, 0, 255], [0, 0, 255]]
        );
        assert!(picture[(5, 35)][0] > picture[(15, 5)][0] + 100, "the field does not show");
    }
}

#[test]
fn bad_input_exits_with_2() {
    let folder = folder();
    std::fs::write(folder.path().join("binary.toml"), [0xff, 0xfe, 0, 1]).unwrap();
    let cases = [
        ("run atns", "did you mean `ants`?"),
        ("run .", "cannot read"),
        ("check binary.toml", "UTF-8"),
        ("run w.toml --set gian=1", "did you mean `gain`?"),
        ("run w.toml --ticks -1", "unexpected argument"),
        ("render w.toml -o w.bmp", "must end in .png"),
        ("render w.toml -o w.png --size 0x4", "expected a size"),
        ("run w.toml --adapter nonesuch", "no adapter's name contains"),
        ("check swarm --set world.size=[1000000,1000000]", "it needs 18.6 TiB"),
        ("run heat --set world.size=[1000000,1000000]", "it needs 7.3 TiB"),
        ("run heat --set world.size=[1000000000,1000000000]", "it needs 6.9 EiB"),
        ("run forage --set world.size=[60000,60000]", "GiB of memory"),
    ];
    for (arguments, cause) in cases {
        let run = finish(&mut command(folder.path(), arguments));
        assert!(run.status == 2 && run.err.contains(cause) && run.out.is_empty(), "{arguments}: {}", run.err);
    }
}

#[test]
fn an_unwritable_path_is_reported_before_the_run() {
    let run = finish(&mut command(folder().path(), "run w.toml --ticks 2000000000 --out w.toml/out"));
    assert!(run.status == 1 && run.err.contains("cannot write w.toml/out"), "{}", run.err);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_check_works_and_run_says_what_to_install() {
    let folder = folder();
    let without = |arguments| {
        finish(command(folder.path(), arguments).env("VK_ICD_FILENAMES", "none").env("VK_DRIVER_FILES", "none"))
    };
    assert!(without("check w.toml").out.contains("6 by 4 cells, 1 field, 2 kinds, 3 agents"));
    assert!(without("check w.toml --wgsl").out.contains("@compute"));
    for arguments in ["run w.toml", "doctor"] {
        let run = without(arguments);
        assert!(
            run.status == 1 && run.err.contains("apt-get install -y mesa-vulkan-drivers libvulkan1"),
            "{}",
            run.err
        );
    }
}

#[test]
fn doctor_runs_its_trial() {
    let run = finish(&mut command(".".as_ref(), "doctor"));
    assert!(
        run.status == 0 && run.out.contains(&gpu().info.name) && run.out.contains("trial world: ok"),
        "{}",
        run.err
    );
}

#[test]
fn bench_writes_a_table_json_and_a_chart() {
    let folder = folder();
    let run = finish(&mut command(folder.path(), "bench --sizes 32 --agents 100 --out b"));
    assert!(run.status == 0 && run.out.contains("agent-steps/s"), "{}", run.err);
    let report: Value =
        serde_json::from_str(&std::fs::read_to_string(folder.path().join("b/bench.json")).unwrap()).unwrap();
    let rows = report["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 5);
    assert!(rows.iter().all(|row| row["ratio_to_plain"].as_f64().unwrap() > 0.0 && run.out.contains(row["work"].as_str().unwrap())));
    assert!(std::fs::read_to_string(folder.path().join("b/bench.svg")).unwrap().contains("<polyline"));
}
