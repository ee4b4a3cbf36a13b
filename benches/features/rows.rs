//! The features, each with its input and its work.

use crate::support::weekly_rules;
use crate::work::Work::{self, *};
use crate::worlds::{self, World, offices, open, rooms};

pub struct Row {
    pub name: &'static str,
    /// The input at scale 1.
    pub grows: &'static str,
    pub work: Work,
    pub world: fn(u32) -> World,
}

const fn row(name: &'static str, grows: &'static str, work: Work, world: fn(u32) -> World) -> Row {
    Row { name, grows, work, world }
}

const CROWD: &str = "20,000 agents on 100,000 cells";
const HERD: &str = "80,000 agents on 400,000 cells";
const FIELD: &str = "400,000 cells";
const OFFICES: &str = "1,100 agents in 100 offices";
const STEPS: Work = Ticks(8);

/// Goats on a fifth of the cells, who all run `script`. `rest` goes on from inside their kind.
fn goats(area: u32, script: &str, rest: &str) -> World {
    let kind = format!("[kinds.goat]\ndensity = 0.2\nvars = {{ fed = 0.0, age = 0 }}\nneeds = [{{ do = '{script}' }}]");
    open(area, &format!("sample = 1000\nvars.hay = 1e9\n{kind}\n{rest}"))
}

const GRASS: &str = "[fields.grass]\ntype = 'layer'\ninit = 'uniform(0, 9)'";

fn pasture(area: u32) -> World {
    goats(area, "fed += grass; wander()", &format!("init = 'fed = uniform(0, 5); age = id % 9'\n{GRASS}"))
}

fn field(scale: u32, keys: &str, wells: &str) -> World {
    rooms(4 * scale, &format!("sample = 1000\n[fields.it]\n{keys}\n[kinds.well]\ndensity = 0.0002\n{wells}"))
}

fn measured(scale: u32, metrics: &str) -> World {
    let kind = "[kinds.goat]\ndensity = 0.2\nvars.fed = 0.0\ninit = 'fed = uniform(0, 9)'";
    open(scale, &format!("{GRASS}\n{kind}\n{metrics}"))
}

fn paddock(_: u32) -> World {
    let goat = "[kinds.goat]\ncount = 300\nneeds = [{ when = 'chance(pace)', do = 'wander()' }]";
    let world = "params.pace = 0.5\n[world]\nsize = [60, 38]\nticks = 50";
    World::of(format!("{world}\n{GRASS}\n{goat}\n[metrics]\neast = 'mean(goat, x)'"))
}

pub const ALL: &[Row] = &[
    row("load-map", "1,000,000 cells", Load, |n| rooms(10 * n, "")),
    row("load-plan", "1,000,000 pixels", Load, |n| worlds::floor_plan(10 * n)),
    row("load-field", "200,000 values in CSV", Load, |n| worlds::field_file(2 * n)),
    row("load-toml", "20,000 positions", Load, |n| worlds::listed(4 * n)),
    row("load-json", "20,000 positions", Load, |n| worlds::listed_in_json(4 * n)),
    row("load-kinds", "20 kinds", Load, |n| worlds::food_chain(20 * n)),
    row("load-schedule", "200 entries", Load, |n| worlds::timetable(200 * n)),
    row("load-offers", "1,000 offices", Load, |n| offices(10 * n, "own")),
    row("compile-kinds", "20 kinds", Compile, |n| worlds::food_chain(20 * n)),
    row("compile-rules", "20 rules", Compile, |n| {
        open(1, &format!("[kinds.mill]\ncount = 9\n{}", weekly_rules(20 * n)))
    }),
    row("compile-offers", "1,000 offices", Compile, |n| offices(10 * n, "own")),
    row("compile-cold", "1 kind", ColdStart, worlds::food_chain),
    row("place-density", HERD, SetUp, |n| goats(4 * n, "wander()", "")),
    row("place-shared", HERD, SetUp, |n| {
        open(4 * n, "[kinds.fly]\nsolid = false\ncount = 'width * height div 5'\nneeds = [{ do = 'wander()' }]")
    }),
    row("place-where", "tiles on 400,000 cells", SetUp, |n| {
        rooms(4 * n, &format!("{GRASS}\n[kinds.bush]\ndensity = 0.4\nwhere = 'grass > 4'"))
    }),
    row("place-listed", "20,000 positions", SetUp, |n| worlds::listed(4 * n)),
    row("place-offers", "400 offices", SetUp, |n| offices(4 * n, "own")),
    row("field-diffusion", FIELD, STEPS, |n| {
        field(n, "type = 'diffusion'\nsubsteps = 3\ndecay = 0.01\ninit = 'uniform(0, 9)'\nsources.well = 50", "")
    }),
    row("field-scent", FIELD, STEPS, |n| {
        field(n, "type = 'scent'\nsubsteps = 3\ninit = 'uniform(0, 9)'\nsources.well = 50", "")
    }),
    row("field-layer", FIELD, STEPS, |n| {
        field(n, "type = 'layer'\ninit = 'uniform(0, 9)'\nupdate = '(it + sum_around(it)) / 9'", "")
    }),
    row("field-distance", "400,000 cells, searched on each tick", Ticks(2), |n| {
        field(n, "type = 'distance'\nsources = ['well']", "needs = [{ do = 'wander()' }]")
    }),
    row("call-move", CROWD, STEPS, |n| goats(n, "move(grass - dist / 9, within = 2)", GRASS)),
    row("call-climb", CROWD, STEPS, |n| goats(n, "if tick % 2 == 0 { climb(grass) } else { descend(grass) }", GRASS)),
    row("call-wander", CROWD, STEPS, |n| goats(n, "wander()", "")),
    row("call-forward", CROWD, STEPS, |n| goats(n, "if not forward() { turn(90) }", "")),
    row("call-jump", CROWD, STEPS, |n| goats(n, "jump()", "")),
    row("call-remove", CROWD, STEPS, |n| {
        goats(n, "if chance(0.2) { remove(weed, beside) }", "[kinds.weed]\ndensity = 0.5\nsolid = false\nvars.age = 0")
    }),
    row("call-spawn", CROWD, STEPS, |n| goats(n, "if chance(0.1) { spawn(goat, age = 1) }", "")),
    row("call-split", CROWD, STEPS, |n| goats(n, "if chance(0.2) { die() }; if chance(0.25) { split() }", "")),
    row("call-consume-field", CROWD, STEPS, |n| goats(n, "consume(grass, 0.5)", &format!("solid = false\n{GRASS}"))),
    row("call-consume-world", CROWD, STEPS, |n| goats(n, "if consume(world.hay, 1) { fed += 1 }", "")),
    row("sense-near", CROWD, STEPS, |n| goats(n, "age = count_near(goat where age != my.age, 2) + id % 2", "")),
    row("messages", CROWD, STEPS, |n| goats(n, "if chance(0.05) { send(goat, bleat) }", "on.bleat = 'age += 1'")),
    row("lines-own", OFFICES, Ticks(40), |n| offices(n, "own")),
    row("lines-shared", OFFICES, Ticks(40), |n| offices(n, "shared")),
    row("lines-none", OFFICES, Ticks(40), |n| offices(n, "none")),
    row("arrivals", "500 a tick", Ticks(20), |n| {
        let guest = "[kinds.guest]\nneeds = [{ do = 'wait(5s); die()' }]";
        open(n, &format!("[[arrivals]]\nkind = 'guest'\nrate = '{}/s'\n{guest}", 500 * n))
    }),
    row("rules", CROWD, STEPS, |n| open(n, &format!("dt = '7d'\n[kinds.mill]\ndensity = 0.2\n{}", weekly_rules(6)))),
    row("schedule", "3 entries", Ticks(200), |n| worlds::timetable(3 * n)),
    row("metrics-sums", CROWD, STEPS, |n| {
        measured(n, "[metrics]\na = 'mean(goat, fed)'\nb = 'max(goat where fed < 5, fed)'\nc = 'sum(cells, grass)'")
    }),
    row("metrics-series", CROWD, STEPS, |n| {
        measured(n, "needs = [{ do = 'record(meals, fed * tick)' }]\n[metrics]\na = 'percentile(meals, 90)'")
    }),
    row("render-picture", HERD, Picture, |n| pasture(4 * n)),
    row("render-frames", "6 frames", Film("frames/"), paddock),
    row("render-gif", "6 frames", Film("film.gif"), paddock),
    row("render-mp4", "6 frames", Film("film.mp4"), paddock),
    row("output", HERD, Output, |n| pasture(4 * n)),
    row("checkpoint-save", HERD, Save, |n| pasture(4 * n)),
    row("checkpoint-restore", HERD, Restore, |n| pasture(4 * n)),
    row("sweep", "24 runs", Sweep, paddock),
];
