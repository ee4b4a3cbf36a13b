//! Changing a running world: parameters, the clock, and cells.

use crate::checkpoints::{elsewhere, outcome, pause_at, restore};
use crate::support::*;
use scentfield::{Edit, Sim};
use std::time::Duration;

fn now(sim: &mut Sim, name: &str) -> f64 {
    sim.metric(name).unwrap().as_f64().unwrap()
}

fn value(sim: &mut Sim, field: &str, [x, y]: [u32; 2]) -> f32 {
    sim.field(field).unwrap()[(y * sim.model().size()[0] + x) as usize]
}

fn edit(sim: &mut Sim, cells: &[[u32; 2]], edit: Edit) {
    sim.edit(cells, edit).unwrap_or_else(|error| panic!("{error}"));
}

fn agent(sim: &Sim, kind: &str) -> Edit {
    Edit::Agent(sim.model().kind(kind).unwrap())
}

fn column(x: u32, rows: std::ops::Range<u32>) -> Vec<[u32; 2]> {
    rows.map(|y| [x, y]).collect()
}

/// Runs `sim` to its end, and shows that it would have gone the same way from a checkpoint.
fn finish_as_if_resumed(sim: &mut Sim) {
    let file = tempfile::NamedTempFile::new().unwrap();
    sim.save(file.path()).unwrap();
    assert_eq!(outcome(&mut restore(sim.gpu(), file.path(), &[])), outcome(sim));
}

const DIALS: &str = "
[world]
size = [9, 9]
ticks = 30
vars = { total = 0.0 }
[params]
gain = 1.0
twice = 'gain * 2'
leak = 0.0
heat = 10
reach = 1
crowd = 3
flow = 0
chosen = 0
start = 1
[fields.warmth]
type = 'diffusion'
spread = 'leak'
sources = { 'stove where id == chosen' = 'heat * 2' }
[kinds.stove]
positions = [[1, 1], [4, 1]]
vars = { near = 'start' }
[kinds.eye]
positions = [[1, 2]]
vars = { seen = 0 }
rules = [{ success = 'seen = count_near(stove, reach)' }]
[kinds.rock]
count = 'crowd'
where = 'y > 6'
[kinds.guest]
solid = false
[[arrivals]]
kind = 'guest'
rate = 'flow/s'
[[rules]]
success = 'world.total += twice'
[metrics]
total = 'world.total'
seen = 'sum(eye, seen)'
rocks = 'count(rock)'
guests = 'count(guest)'
";

#[test]
fn keys_follow_their_parameters() {
    let mut sim = start(&gpu(), model(DIALS, &[]));
    let still: Vec<_> =
        (0..9).filter(|param| !sim.model().is_live(*param)).map(|param| &sim.model().params[param]).collect();
    assert_eq!(still, ["crowd", "start"]);
    pause_at(&mut sim, 5);
    assert_eq!(["total", "seen", "guests"].map(|name| now(&mut sim, name)), [10.0, 1.0, 0.0]);
    assert_eq!([[1, 1], [2, 1], [4, 1]].map(|cell| value(&mut sim, "warmth", cell)), [20.0, 0.0, 0.0]);
    for (name, value) in
        [("gain", 2.5), ("leak", 1.0), ("heat", 16.0), ("reach", 3.0), ("crowd", 9.0), ("flow", 50.0), ("chosen", 1.0)]
    {
        sim.set_parameter(name, value).unwrap();
    }
    pause_at(&mut sim, 6);
    assert_eq!(["total", "seen", "rocks"].map(|name| now(&mut sim, name)), [15.0, 2.0, 3.0]);
    assert_eq!([[1, 1], [5, 1], [4, 1]].map(|cell| value(&mut sim, "warmth", cell)), [0.0, 8.0, 32.0]);
    assert!(now(&mut sim, "guests") > 20.0);

    let refusals =
        [("leak", 2.0, "from 0 to 1"), ("reach", 1.5, "whole"), ("gian", 1.0, "`gain`"), ("gain", f64::NAN, "NaN")];
    let before = sim.model().fingerprint();
    for (name, value, expected) in refusals {
        let message = sim.set_parameter(name, value).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(sim.model().fingerprint(), before);
    sim.set_parameter("heat", 0.25).unwrap();
    assert_eq!(value(&mut sim, "warmth", [4, 1]), 0.5);
    finish_as_if_resumed(&mut sim);
    assert_eq!(now(&mut start(&gpu(), sim.model().with_settings(&["gain=3"]).unwrap()), "rocks"), 9.0);
}

#[test]
fn advancing_the_clock_is_a_skip() {
    let world = "
world = { size = [3, 3], ticks = 20, vars = { rent = 0, bells = 0, meals = 0, woken = 0 } }
kinds.sleeper = { count = 1, needs = [{ do = 'wait(2h); world.woken += 1' }] }
rules = [{ every = '1h', success = 'world.meals += 1' }]
schedule = [SKIP{ every = '1h', do = 'world.rent += 1' }, { every = '1h', drop_after = '1min', do = 'world.bells += 1' }]
metrics = { rent = 'world.rent', bells = 'world.bells', meals = 'world.meals', woken = 'world.woken' }";
    let mut skipped = run(model(&world.replace("SKIP", "{ at = '6s', skip = '5h' }, "), &[]));
    let mut sim = start(&gpu(), model(&world.replace("SKIP", ""), &[]));
    pause_at(&mut sim, 5);
    [2, 3].into_iter().for_each(|hours| sim.advance_clock(Duration::from_hours(hours)).unwrap());
    assert_eq!(sim.time(), (5 * 3600 + 5) * 1_000_000);
    assert!(sim.advance_clock(Duration::MAX).unwrap_err().to_string().contains("2 billion ticks"));
    finish_as_if_resumed(&mut sim);
    assert_eq!(["rent", "bells", "meals", "woken"].map(|name| now(&mut sim, name)), [5.0, 1.0, 1.0, 1.0]);
    assert_eq!((sim.hash().unwrap(), sim.time()), (skipped.hash().unwrap(), skipped.time()));
}

const FIELDS: &str = "
edges = 'wrap'
ticks = 9
[fields]
smell = { type = 'scent', sources = { food = 100 } }
warmth = { type = 'diffusion', init = 'x', sources = { food = 5 } }
way = { type = 'distance', sources = ['food'] }
age = { type = 'layer', init = 1, update = 'age + sum_around(1)' }
[kinds.food]
positions = [[2, 20]]
[metrics]
food = 'count(food)'
";

#[test]
fn painted_walls_act_like_those_of_a_map() {
    let is_wall = |x, y| x == 6 && y > 2 || y == 47 && x < 9;
    let walls: Vec<_> =
        (0..48).flat_map(|y| (0..40).map(move |x| [x, y])).filter(|[x, y]| is_wall(*x as usize, *y as usize)).collect();
    let fields = |sim: &mut Sim| [0, 1, 2, 3].map(|field| sim.field(field).unwrap());
    let expected = fields(&mut run(model(&walled([40, 48], is_wall, FIELDS), &[])));
    for gpu in [gpu(), elsewhere(16384)] {
        let mut sim = start(&gpu, model(&walled([40, 48], |_, _| false, FIELDS), &["kinds.food.positions=[[6,30]]"]));
        walls.chunks(20).for_each(|stroke| edit(&mut sim, stroke, Edit::Wall));
        assert_eq!((now(&mut sim, "food"), value(&mut sim, "way", [0, 0])), (0.0, f32::INFINITY));
        edit(&mut sim, &[[2, 20], [2, 20], [6, 20]], Edit::Agent(0));
        assert_eq!((now(&mut sim, "food"), value(&mut sim, "way", [2, 25])), (1.0, 5.0));
        finish_as_if_resumed(&mut sim);
        assert!(fields(&mut sim) == expected);
        edit(&mut sim, &walls, Edit::Erase);
        assert_eq!(value(&mut sim, "way", [7, 20]), 5.0);
    }
}

#[test]
fn fields_take_paint_except_at_walls_and_sources() {
    let mut sim = start(&gpu(), model(&walled([9, 24], |x, _| x == 6, FIELDS), &[]));
    pause_at(&mut sim, 3);
    let cells = [[4, 4], [6, 4], [2, 20]];
    for (field, name, expected) in
        [(0, "smell", [7.5, 0.0, 100.0]), (1, "warmth", [7.5, 0.0, 5.0]), (3, "age", [7.5, 0.0, 7.5])]
    {
        edit(&mut sim, &cells, Edit::Field(field, 7.5));
        assert_eq!(cells.map(|cell| value(&mut sim, name, cell)), expected);
    }
    let before = sim.hash().unwrap();
    let refusals = [
        ([1, 1], Edit::Field(2, 1.0), "a distance follows"),
        ([1, 1], Edit::Field(0, -1.0), "cannot be negative"),
        ([1, 1], Edit::Field(1, f32::NAN), "not finite"),
        ([1, 1], Edit::Field(9, 1.0), "no field number 9"),
        ([1, 1], Edit::Agent(9), "no kind number 9"),
        ([9, 1], Edit::Wall, "cannot edit [9, 1]: the world is 9 by 24"),
    ];
    for (cell, edit, expected) in refusals {
        let message = sim.edit(&[[0, 0], cell], edit).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(sim.hash().unwrap(), before);
    finish_as_if_resumed(&mut sim);
    assert_eq!(value(&mut sim, "age", [4, 4]), 7.5 + 6.0 * 8.0);
}

#[test]
fn painted_agents_run_init_and_can_be_erased() {
    let world = "
world = { size = [40, 40], ticks = 40, vars = { born = 0 } }
[kinds.bug]
positions = [[0, 0]]
vars = { home = 0, luck = 0 }
init = 'home = x + 100 * y; luck = randint(0, 999); world.born += 1'
needs = [{ do = 'wander()' }]
[kinds.mote]
solid = false
[metrics]
born = 'world.born'
bugs = 'count(bug)'
motes = 'sum(cells, count_near(mote, here))'";
    let block: Vec<[u32; 2]> = (0..30).flat_map(|x| column(x, 10..40)).collect();
    let hashes = [gpu(), elsewhere(4096)].map(|gpu| {
        let mut sim = start(&gpu, model(world, &[]));
        pause_at(&mut sim, 3);
        for kind in ["bug", "mote", "bug", "mote"].map(|kind| agent(&sim, kind)) {
            edit(&mut sim, &block, kind);
        }
        assert_eq!(["born", "bugs", "motes"].map(|name| now(&mut sim, name)), [901.0, 901.0, 900.0]);
        let bugs = sim.agents(0).unwrap();
        assert!(bugs.iter().map(|bug| bug.id).eq(0..901));
        assert!(bugs[1..].iter().all(|bug| bug.vars[0].as_f64() == Some((bug.x + 100 * bug.y).into())));
        edit(&mut sim, &block[..30], Edit::Erase);
        edit(&mut sim, &block[30..60], Edit::Wall);
        finish_as_if_resumed(&mut sim);
        assert_eq!(["bugs", "motes"].map(|name| now(&mut sim, name)), [841.0, 840.0]);
        let cells: std::collections::BTreeSet<_> = sim.agents(0).unwrap().iter().map(|bug| [bug.x, bug.y]).collect();
        assert!(cells.len() == 841 && block[30..60].iter().all(|wall| !cells.contains(wall)));
        sim.hash().unwrap()
    });
    assert_eq!(hashes[0], hashes[1]);
}

const CLINIC: &str = r#"
[world]
map = """
#################
#.....#D......#D#
#..p..#.......#.#
#.....#.......#.#
#################
"""
ticks = 300
vars = { seen = 0 }
[legend]
D = { kind = "doctor", heading = 180 }
p = "patient"
[kinds.doctor]
offers.see = { spot = "front", line = "own", do = "wait(30s); world.seen += 1" }
[kinds.patient]
needs = [{ do = "if use(doctor.see) { die() }" }]
[metrics]
seen = "world.seen"
waiting = "waiting(doctor.see)"
served = "using(doctor.see)"
"#;

#[test]
fn routes_and_lines_follow_edits() {
    let mut sim = start(&gpu(), model(CLINIC, &[]));
    let (patient, before) = (agent(&sim, "patient"), sim.hash().unwrap());
    let refusals = [
        ([7, 1], Edit::Erase, "cannot remove the `doctor` at [7, 1]"),
        ([7, 1], Edit::Wall, "cannot remove the `doctor` at [7, 1]"),
        ([9, 2], agent(&sim, "doctor"), "cannot add a `doctor`"),
        ([14, 2], Edit::Erase, "would join the room of the `doctor` at [15, 1]"),
    ];
    for (cell, edit, expected) in refusals {
        let message = sim.edit(&[[3, 2], cell], edit).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(sim.hash().unwrap(), before);

    // The first patient's room has no doctor until its wall opens.
    pause_at(&mut sim, 10);
    edit(&mut sim, &[[6, 3]], Edit::Erase);
    edit(&mut sim, &column(11, 1..4), Edit::Wall);
    edit(&mut sim, &column(13, 1..4), patient);
    pause_at(&mut sim, 60);
    assert_eq!((now(&mut sim, "seen"), sim.report().unwrap().no_path), (1.0, 3));
    edit(&mut sim, &[[11, 3]], Edit::Erase);
    pause_at(&mut sim, 80);
    assert_eq!(["served", "waiting"].map(|name| now(&mut sim, name)), [1.0, 2.0]);

    // The one being seen goes, and one who waits.
    let mut cells: Vec<_> = sim.agents(1).unwrap().iter().map(|patient| [patient.x, patient.y]).collect();
    cells.sort_by_key(|cell| *cell != [7, 2]);
    edit(&mut sim, &cells[..2], Edit::Erase);
    finish_as_if_resumed(&mut sim);
    assert_eq!(["seen", "served", "waiting"].map(|name| now(&mut sim, name)), [2.0, 0.0, 0.0]);
    assert_eq!(sim.report().unwrap().offers["doctor.see"].gave_up, 1);
}

#[test]
fn broadcasts_stop_at_the_walls_as_they_are_now() {
    let world = "
world = { size = [40, 40], ticks = 30 }
kinds.crier = { positions = [[0, 0]], rules = [{ success = 'broadcast(ear, news)' }] }
kinds.ear = { positions = [[2, 0], [8, 0]], vars = { heard = 0 }, on.news = 'heard += 1' }
metrics = { near = 'max(ear, heard)', far = 'min(ear, heard)' }";
    let mut sim = start(&gpu(), model(world, &[]));
    pause_at(&mut sim, 5);
    edit(&mut sim, &column(5, 0..40), Edit::Wall);
    pause_at(&mut sim, 15);
    // More rooms than the first edit allowed for.
    let chequers: Vec<_> = (10..40).flat_map(|x| column(x, 0..40)).filter(|[x, y]| (x + y) % 2 == 0).collect();
    edit(&mut sim, &chequers, Edit::Wall);
    pause_at(&mut sim, 20);
    assert_eq!(["near", "far"].map(|name| now(&mut sim, name)), [19.0, 5.0]);
    edit(&mut sim, &[[5, 39]], Edit::Erase);
    finish_as_if_resumed(&mut sim);
    assert_eq!(["near", "far"].map(|name| now(&mut sim, name)), [29.0, 14.0]);
}
