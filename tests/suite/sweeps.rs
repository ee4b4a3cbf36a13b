//! Sweeps through the command line.

mod flocks;

use crate::support::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// `spread = 0` fails at tick 5.
const POND: &str = r#"
params = { pace = 0.5, spread = 2 }
world = { size = [9, 7], ticks = 30 }
fields.silt = { type = "layer", init = "x" }
schedule = [{ name = '=1+1, "late"', every = "20s" }]
[kinds.frog]
count = 6
vars = { hops = 0, mood = ["calm", "cross"], is_wet = true }
needs = [{ do = "if chance(pace) { wander(); hops += 1 }; if tick == 5 { hops += 6 div spread }" }]
[metrics]
hops = "sum(frog, hops)"
east = "mean(frog, x)"
lost = "mean(frog where hops < 0, x)"
is_busy = "hops > 100"
"#;

struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.write("pond.toml", POND);
        bench
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn sweep(&self, arguments: &str) -> Command {
        command(self.path(), &format!("sweep pond.toml {arguments}"))
    }

    /// Gives what the sweep said.
    fn expect(&self, status: i32, arguments: &str) -> String {
        let done = finish(&mut self.sweep(arguments));
        assert_eq!(done.status, status, "{arguments}: {}", done.err);
        done.err
    }

    fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path().join(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn tables(&self, folder: &str) -> [String; 3] {
        ["results", "summary", "series"].map(|table| self.read(&format!("{folder}/{table}.csv")))
    }

    fn stored(&self, folder: &str) -> usize {
        let files = self.path().join(folder).join("runs").read_dir().into_iter().flatten().flatten();
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "json")).count()
    }
}

#[test]
fn a_row_replays_with_run() {
    let bench = Bench::new();
    bench.expect(0, "--vary pace=0.25..0.75:0.25 --vary kinds.frog.count=3,6 --seeds 4 --seed 10 --series --out a");
    let (rows, series) = (bench.rows("a/results.csv"), bench.read("a/series.csv"));
    let seeds: Vec<&str> = rows.iter().map(|row| row["seed"].as_str()).collect();
    assert_eq!(seeds, ["10", "11", "12", "13"].repeat(6));
    assert_eq!(rows.iter().map(|row| &row["hash"]).collect::<BTreeSet<_>>().len(), 24);
    for row in rows.iter().step_by(7) {
        let [pace, count, seed] = ["pace", "kinds.frog.count", "seed"].map(|column| &row[column]);
        let replay = format!("run pond.toml --set pace={pace} --set kinds.frog.count={count} --seed {seed} --out one");
        assert!(finish(&mut command(bench.path(), &replay)).out.contains(&format!("hash {}", row["hash"])));
        let own = series.lines().filter_map(|line| line.strip_prefix(&format!("{pace},{count},{seed},")));
        assert_eq!(own.collect::<Vec<_>>(), bench.read("one/metrics.csv").lines().skip(1).collect::<Vec<_>>());
    }
}

#[test]
fn a_sweep_killed_at_random_moments_ends_the_same() {
    let (bench, design) = (Bench::new(), "--vary pace=0.2,0.5,0.8 --seeds 16 --at-once 8 --ticks 200 --series");
    bench.expect(0, &format!("{design} --out whole"));
    let mut kept = Vec::new();
    for attempt in 0..6 {
        let mut child = bench.sweep(&format!("{design} --out broken")).stderr(Stdio::null()).spawn().unwrap();
        // The first is killed as it starts. The rest have stored a result, and are storing more or between flocks.
        let before = bench.stored("broken");
        while attempt > 0 && bench.stored("broken") == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_secs_f64(0.03 * noise(1, attempt, 0)));
        child.kill().unwrap();
        child.wait().unwrap();
        kept.push(bench.stored("broken"));
    }
    assert!(kept.iter().any(|count| (1..48).contains(count)), "{kept:?}");
    let said = bench.expect(0, &format!("{design} --out broken"));
    assert!(said.contains(&format!("{} runs to do, and {} done before", 48 - kept[5], kept[5])), "{said}");
    assert_eq!(bench.tables("broken"), bench.tables("whole"));
}

#[test]
fn ranks_and_shards_equal_one_process() {
    let (bench, design) = (Bench::new(), "--latin 5 --vary pace=0..1 --vary spread=1..5 --seeds 3 --series");
    bench.expect(0, &format!("{design} --out one"));
    let fifth = |row: &BTreeMap<String, String>| (5.0 * row["pace"].parse::<f64>().unwrap()) as u32;
    let rows = bench.rows("one/results.csv");
    assert_eq!(rows.iter().map(fifth).collect::<BTreeSet<_>>(), (0..5).collect());
    assert_eq!(rows.iter().map(|row| row["spread"].parse().unwrap()).collect::<BTreeSet<u32>>(), (1..=5).collect());

    let sweep = bench.sweep(&format!("{design} --out mpi"));
    let mut mpirun = Command::new("mpirun");
    mpirun.current_dir(bench.path()).args(["--allow-run-as-root", "--oversubscribe", "-n", "2"]);
    let done = finish(mpirun.arg(sweep.get_program()).args(sweep.get_args()));
    assert_eq!(done.status, 0, "{}", done.err);
    assert!(
        done.err.contains("shard 0/2: 8 runs to do") && done.err.contains("shard 1/2: 7 runs to do"),
        "{}",
        done.err
    );
    assert_eq!(bench.tables("mpi"), bench.tables("one"));

    assert!(bench.expect(0, &format!("{design} --out hand --shard 1/2")).contains("8 of 15 runs are missing"));
    let first = format!("pace={} spread={} seed=0", rows[0]["pace"], rows[0]["spread"]);
    assert!(bench.expect(1, &format!("{design} --out hand --merge")).contains(&first));
    assert!(!bench.path().join("hand/results.csv").exists());
    bench.expect(0, &format!("{design} --out hand --shard 2/2"));
    assert_eq!(bench.tables("hand"), bench.tables("one"));
}

#[test]
fn failed_runs_are_marked_and_the_rest_go_on() {
    let bench = Bench::new();
    for to_do in [8, 0] {
        let said = bench.expect(1, "--vary spread=0,2 --seeds 4 --out a");
        assert!(said.contains(&format!("{to_do} runs to do")) && said.contains("4 of 8 runs failed"), "{said}");
        assert!(said.contains("at tick 5") && said.contains("pond.toml:9"), "{said}");
    }
    let marks = bench.rows("a/results.csv").into_iter().map(|row| (row["status"].clone(), row["hash"].len()));
    assert!(marks.eq([("failed", 0), ("ok", 16)].into_iter().flat_map(|(it, digits)| vec![(it.into(), digits); 4])));
    assert!(bench.read("a/report.html").contains("4 runs failed"));
}

#[test]
fn a_folder_takes_more_runs_of_its_own_world_only() {
    let bench = Bench::new();
    bench.expect(0, "--vary pace=0.1 --seeds 2 --out a");
    assert!(bench.expect(0, "--vary pace=0.1,0.9 --seeds 3 --out a").contains("4 runs to do, and 2 done before"));
    let (results, damaged) = (bench.read("a/results.csv"), bench.path().join("a/runs").read_dir().unwrap().next());
    std::fs::write(damaged.unwrap().unwrap().path(), "{").unwrap();
    assert!(bench.expect(0, "--vary pace=0.1,0.9 --seeds 3 --out a").contains("1 runs to do"));
    assert!(bench.expect(2, "--set spread=3 --out a").contains("other `--set`s"));
    bench.write("pond.toml", &POND.replace("hops += 1", "hops += 2"));
    assert!(bench.expect(2, "--vary pace=0.1,0.9 --seeds 3 --out a").contains("was edited"));
    bench.write("a/sweep.json", r#"{ "format": 2 }"#);
    assert!(bench.expect(2, "--out a").contains("format 2"));
    std::fs::remove_file(bench.path().join("a/sweep.json")).unwrap();
    assert!(bench.expect(2, "--out a").contains("that no sweep wrote"));
    assert_eq!(bench.read("a/results.csv"), results);
}

#[test]
fn mistakes_are_refused_before_any_run() {
    let bench = Bench::new();
    for (arguments, cause) in [
        ("--vary pase=1,2", "did you mean `pace`"),
        ("--vary kinds.frog.cuont=1,2", "did you mean `count`"),
        ("--vary kinds.frog.count=1,2,-3", "kinds.frog.count=-3"),
        ("--vary pace=1,2 --set params.pace=3", "`--set` sets it too"),
        ("--vary pace=1 --vary pace=2", "varied already"),
        ("--vary world.seed=1,2", "--seeds"),
        ("--vary pace=0..9999 --vary spread=0..9999", "--latin"),
        ("--latin 4", "needs a `--vary`"),
        ("--seeds 0", "--seeds"),
        ("--shard 3/2", "I/N"),
    ] {
        let said = bench.expect(2, &format!("{arguments} --out a"));
        assert!(said.contains(cause), "{said}");
    }
    assert!(!bench.path().join("a").exists());
}

#[test]
fn a_process_that_was_allotted_no_gpu_fails_if_one_is_required() {
    let bench = Bench::new();
    let done = finish(bench.sweep("--require-gpu --out a").env("CUDA_VISIBLE_DEVICES", ""));
    assert_eq!((done.status, bench.stored("a")), (1, 0));
    assert!(done.err.contains("a GPU is required") || done.err.contains("allots this process no GPU"), "{}", done.err);
}

const READ_EVERYTHING: &str = r#"
import glob, numpy, pandas
tables = {path: pandas.read_csv(path) for path in glob.glob("**/*.csv", recursive=True)}
for path in glob.glob("**/*.json", recursive=True):
    assert len(pandas.read_json(path, typ="series")) > 2, path
assert all(isinstance(table.index, pandas.RangeIndex) and len(table) > 0 for table in tables.values())
results, summary, series = (tables[f"a/{name}.csv"] for name in ["results", "summary", "series"])
assert list(results) == ["pace", "schedule.0.name", "seed", "hash", "hops", "east", "lost", "is_busy", "ticks", "status"]
assert [results[name].dtype.kind for name in ["pace", "seed", "hops", "east", "lost", "is_busy"]] == list("fiiffb")
assert sorted(set(results["schedule.0.name"])) == ["'=2+2", "<script>a</script>", 'f("a,b")']
assert len(series) == 31 * len(results) and results.lost.isna().all() and results.pace.min() == -0.5
groups = results.groupby(["pace", "schedule.0.name"], sort=False).east
east = summary[summary.metric == "east"]
assert numpy.allclose(east["mean"], groups.mean()) and numpy.allclose(east.sd, groups.std())
assert numpy.allclose(east.ci95_high, groups.mean() + 4.302653 * groups.sem())
assert tables["one/agents/frog.csv"].hops.sum() == tables["one/metrics.csv"].hops.iloc[-1]
assert tables["one/calendar.csv"]["name"][0] == '\'=1+1, "late"'
assert (numpy.load("one/fields/silt.npy") == numpy.tile(numpy.arange(9), (7, 1))).all()
assert numpy.genfromtxt("one/metrics.csv", delimiter=",", names=True)["tick"][-1] == 30
"#;

#[test]
fn pandas_and_numpy_read_every_output_and_text_stays_text() {
    let bench = Bench::new();
    bench.expect(
        0,
        r#"--vary pace=-0.5,0.5 --vary schedule.0.name==2+2,<script>a</script>,f("a,b") --seeds 3 --series --out a"#,
    );
    assert_eq!(finish(&mut command(bench.path(), "run pond.toml --out one")).status, 0);
    // Debian's python3-pandas is for the system's Python, which need not be the first on the path.
    let python = if Path::new("/usr/bin/python3").exists() { "/usr/bin/python3" } else { "python3" };
    let done = finish(Command::new(python).current_dir(bench.path()).args(["-c", READ_EVERYTHING]));
    assert_eq!(done.status, 0, "{}", done.err);
    let page = bench.read("a/report.html");
    assert!(page.contains("&lt;script&gt;a&lt;/script&gt;") && page.contains("<svg"));
    assert!(["<script", "</script", "src=", "href="].iter().all(|text| !page.contains(text)));
}
