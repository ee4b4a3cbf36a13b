//! The calendar and traces, through the command line. The queue itself is tested in `src/sim/calendar.rs`.

use crate::support::*;

const WORLD: &str = r#"
[world]
size = [3, 1]
dt = "1h"
start = 2028-02-28T20:00:00
ticks = 6
vars = { rolls = 0, sixes = 0 }

[kinds.baker]
positions = [[0, 0]]
vars = { flour = 1 }
on.wake = 'say("Morning, all"); send(cat, scram)'
needs = [{ name = "nap", when = "hour < 22", do = "wait(3h)" }, { name = "sweep", do = "turn(90)" }]

[[kinds.baker.rules]]
name = "bake"
every = "1h"
checks = ["hour >= 6 and hour < 9"]
inputs = { flour = 1 }

[kinds.cat]
positions = [[2, 0]]
on.scram = "die()"

[[schedule]]
name = '=cmd("night"), late'
cron = "0 22 * * *"
skip = "8h"

[[schedule]]
name = "chimes"
cron = "0 0 * * *"
drop_after = "1h"

[[schedule]]
name = "dawn"
at = "6:00"
do = 'say("Cock-a-doodle"); broadcast(baker, wake)'
"#;

fn run_world(options: &str) -> (tempfile::TempDir, Finished) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("w.toml"), WORLD).unwrap();
    let run = finish(&mut command(folder.path(), &format!("run w.toml {options}")));
    (folder, run)
}

#[test]
fn the_log_lists_what_ran_and_what_was_dropped() {
    let (folder, run) = run_world("--out out --json");
    let expected = r#"tick,time,name,due,outcome
2,2028-02-28T22:00:00,"'=cmd(""night""), late",2028-02-28T22:00:00,ran
2,2028-02-29T06:00:00,"chimes",2028-02-29T00:00:00,dropped
2,2028-02-29T06:00:00,"dawn",2028-02-29T06:00:00,ran
"#;
    assert_eq!(std::fs::read_to_string(folder.path().join("out/calendar.csv")).unwrap(), expected);
    let summary: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(summary["dropped_entries"], 1);
    assert_eq!(summary["clock"], "2028-02-29T10:00:00");
}

#[test]
fn a_trace_tells_one_agents_story_and_changes_nothing() {
    let (_, traced) = run_world("--trace baker:0 --ticks 4");
    let expected = r#"2028-02-28T21:00:00  tick 1     rule "bake" fails the check `hour >= 6 and hour < 9`
2028-02-28T21:00:00  tick 1     chooses the need "nap"
2028-02-29T06:00:00  tick 2     rule "bake" fires
2028-02-29T07:00:00  tick 3     receives wake
2028-02-29T07:00:00  tick 3     says "Morning, all"
2028-02-29T07:00:00  tick 3     finds no cat to send scram to
2028-02-29T07:00:00  tick 3     rule "bake" lacks flour
2028-02-29T08:00:00  tick 4     rule "bake" lacks flour
"#;
    assert!(traced.out.starts_with(expected), "{}", traced.out);
    assert_eq!(traced.out.lines().last(), run_world("--ticks 4").1.out.lines().last());

    let (_, world) = run_world("--trace world --json");
    assert!(world.err.contains("tick 2     says \"Cock-a-doodle\"") && world.out.starts_with('{'), "{}", world.err);
    for (whom, cause) in
        [("bakr:0", "did you mean `baker`?"), ("baker:1", "ids start at 0"), ("baker", "expected KIND:ID")]
    {
        let (_, run) = run_world(&format!("--trace {whom}"));
        assert!(run.status == 2 && run.err.contains(cause), "{}", run.err);
    }
}

/// More occurrences in one tick than fit in a submission, each with its own random numbers.
#[test]
fn a_skip_over_thousands_of_occurrences() {
    let world = "[world]\nsize = [1, 1]\nticks = 2\nvars = { rolls = 0, sixes = 0 }\n[kinds.moth]\nsolid = false\n\
                 [[schedule]]\nat = '1s'\nskip = '50min'\n\
                 [[schedule]]\nevery = '1s'\ndo = 'world.rolls += 1; world.sixes += randint(1, 6) == 6; spawn(moth)'\n\
                 [metrics]\nrolls = 'world.rolls'\nsixes = 'world.sixes'\nmoths = 'count(moth)'";
    let sim = run(model(world, &[]));
    assert_eq!([metric(&sim, "rolls"), metric(&sim, "moths")], [3002.0; 2]);
    assert!((metric(&sim, "sixes") - 500.0).abs() < 100.0);
}

#[test]
fn entries_after_a_stop_do_not_run() {
    let world = "[world]\nsize = [1, 1]\nticks = 5000\nstop = 'tick == 700'\n[[schedule]]\nevery = '1s'";
    let (mut sim, mut events) = (start(&gpu(), model(world, &[])), 0);
    sim.run_until(5000, |progress| {
        events += progress.events.len();
        Ok(())
    })
    .unwrap();
    assert_eq!((events, sim.time()), (700, 700_000_000));
}
