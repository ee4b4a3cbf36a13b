//! Speeds, crowds, doors and floor plans.

use crate::support::*;
use image::{DynamicImage, GrayImage, Luma};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scentfield::Model;

fn corridor(settings: &[&str]) -> [f64; 2] {
    let sim = run(open("tests/crowds/corridor.toml", settings));
    [metric(&sim, "seconds"), metric(&sim, "metres")]
}

#[test]
fn forty_metres_take_their_time_in_any_direction() {
    let [imo, rimea, slanted] = [&[][..], &["pace=1.33"], &["pace=1.33", "slant=1"]].map(corridor);
    println!("{imo:?} {rimea:?} {slanted:?}");
    assert!(imo[1] == 40.0 && (imo[0] - 40.0).abs() <= 0.5 && (26.0..=34.0).contains(&rimea[0]));
    assert!(((slanted[1] / slanted[0]) / (rimea[1] / rimea[0]) - 1.0).abs() < 0.03);
}

fn mean_over_seeds(world: &str, settings: &[&str], name: &str) -> f64 {
    let model = open(world, settings);
    (0..5).map(|seed| metric(&run(Model { seed, ..model.clone() }), name)).sum::<f64>() / 5.0
}

#[test]
fn a_one_metre_exit_lets_through_a_realistic_flow() {
    let flow = mean_over_seeds("tests/crowds/door.toml", &[], "people_a_second");
    println!("{flow} people a second");
    assert!((1.0..=1.33).contains(&flow));
}

#[test]
fn closing_half_the_exits_about_doubles_the_time() {
    let [four, two] = ["exits=4", "exits=2"].map(|exits| mean_over_seeds("evacuation", &[exits], "seconds"));
    println!("{four} s and {two} s");
    assert!((1.5..=2.5).contains(&(two / four)));
}

const TWO_ROOMS: &str = r#"
[world]
ticks = 3000
stop = "inside == 0"
vars = { open = true }
map = """
###########################
#W......###########......E#
#.......###########.......#
#.......D.........D.......#
#.......###########.......#
#.......###########.......#
###########################
"""
[legend]
W = "west"
E = "east"
D = "door"
[kinds]
west.solid = false
east.solid = false
door.solid = "not world.open"
[kinds.eastward]
count = 25
where = "x < 8"
vars = { pace = 1.0 }
init = "pace = uniform(0.4, 1)"
speed = "pace"
needs = [{ do = "goto(east); die()" }]
[kinds.westward]
count = 25
where = "x > 18"
needs = [{ do = "goto(west); die()" }]
[metrics]
inside = "count(eastward) + count(westward)"
"#;

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn opposite_crowds_clear_a_corridor_one_cell_wide(seed: u64, diagonals: bool) {
        let sim = run(Model { seed, ..model(TWO_ROOMS, &[if diagonals { "world.moves=8" } else { "world.moves=4" }]) });
        prop_assert!(sim.is_stopped() && sim.tick() < 600, "{} are left at tick {}", metric(&sim, "inside"), sim.tick());
    }

    #[test]
    fn behind_shut_doors_people_wait_are_reported_and_then_leave(seed: u64) {
        let settings = ["world.vars.open=false", "schedule=[{ at = '100s', do = 'world.open = true' }]"];
        let mut sim = start(&gpu(), Model { seed, ..model(TWO_ROOMS, &settings) });
        advance(&mut sim, 99);
        let report = sim.report().unwrap();
        prop_assert_eq!((metric(&sim, "inside"), report.no_path, report.no_path_steps), (50.0, 50, 50 * 99));
        advance(&mut sim, 700);
        prop_assert_eq!((metric(&sim, "inside"), sim.report().unwrap().no_path), (0.0, 0));
    }
}

#[test]
fn walkers_get_round_people_who_will_not_move() {
    let world = "[world]\nsize = [30, 21]\nticks = 1500\nstop = 'left == 0'\n[kinds.goal]\nsolid = false\npositions = [[28, 10]]\n\
                 [kinds.statue]\ndensity = 1\nwhere = 'x == 15 and abs(y - 10) <= 4'\nneeds = [{ when = 'tick < 0', do = 'wander()' }]\n\
                 [kinds.walker]\ncount = 10\nwhere = 'x < 5'\nneeds = [{ do = 'goto(goal); die()' }]\n[metrics]\nleft = 'count(walker)'";
    assert!(run(model(world, &[])).is_stopped());
}

#[test]
fn check_says_what_cannot_be_reached() {
    let folder = tempfile::tempdir().unwrap();
    let world = "[world]\nmap = '''\n.....#.\nE.c..#c\n'''\n[legend]\nE = 'door'\nc = 'chair'\n[[arrivals]]\nkind = 'guest'\nfrom = 'door'\nrate = '1/h'\n\
                 [kinds.door]\nsolid = false\n[kinds.chair.offers.sit]\n[kinds.guest]\nneeds = [{ do = 'use(chair.sit)' }]";
    std::fs::write(folder.path().join("w.toml"), world).unwrap();
    let check = finish(&mut command(folder.path(), "check w.toml"));
    assert!(check.status == 0 && check.err.contains("no `guest` can reach the `chair` at [6, 1]\n"), "{}", check.err);
}

/// Two rooms of 100 by 60 pixels in all, parted by a grey wall one pixel thick with a door 11 pixels wide.
fn plan() -> GrayImage {
    GrayImage::from_fn(100, 60, |x, y| {
        Luma([match (x, y) {
            (0..3 | 97.., _) | (_, 0..3 | 57..) => 0,
            (51, 28..39) => 255,
            (51, _) => 110,
            (50 | 52, _) => 200,
            _ => 255,
        }])
    })
}

#[test]
fn floor_plans_keep_thin_walls_and_doors_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let grey = DynamicImage::from(plan());
    let transparent =
        image::RgbaImage::from_fn(100, 60, |x, y| image::Rgba([0, 0, 0, 255 - grey.as_luma8().unwrap()[(x, y)][0]]));
    grey.save(folder.path().join("grey.png")).unwrap();
    grey.save(folder.path().join("grey.pgm")).unwrap();
    grey.to_rgb16().save(folder.path().join("deep.png")).unwrap();
    transparent.save(folder.path().join("transparent.png")).unwrap();
    // Written out, because the image library has no encoder for these two.
    std::fs::write(folder.path().join("palette.png"), include_bytes!("../plans/palette.png")).unwrap();
    std::fs::write(folder.path().join("one-bit.png"), include_bytes!("../plans/one-bit.png")).unwrap();
    let rows = |file: &str, rest: &str| {
        std::fs::write(folder.path().join("w.toml"), format!("[world]\ncell_size = 0.5\nmap_file = '{file}'\n{rest}"))
            .unwrap();
        let terrain = open(folder.path().join("w.toml").to_str().unwrap(), &[]).terrain;
        let row = |y| (0..terrain.width).map(|x| if terrain.at(x, y).wall { '#' } else { '.' }).collect::<String>();
        (0..terrain.height).map(row).collect::<Vec<_>>().join(" ")
    };
    let expected = ".....#.... .....#.... .....#.... .......... .....#.... .....#....";
    for file in ["grey.png", "grey.pgm", "deep.png", "transparent.png", "palette.png", "one-bit.png"] {
        assert_eq!(rows(file, "[plan]\npixel_size = 0.05"), expected, "{file}");
    }
    assert_eq!(rows("grey.png", "[plan]\nscale = 10\n[legend]\n'#606060' = 'wall'\nwhite = 'floor'"), expected);
    assert!(!rows("grey.png", "[plan]\nscale = 10\nthreshold = 0.3").contains('#'));
    assert!(!rows("grey.png", "[plan]\nscale = 10\nthinnest = 2").contains('#'));
    let edits = "[plan]\nscale = 10\ncrop = [40, 10, 30, 30]\ndraw = [{ rect = [1, 0, 1, 1], with = 'floor' }, { rect = [0, 2, 2, 1], with = 'wall' }]";
    assert_eq!(rows("grey.png", edits), "... .#. ##.");
}

#[test]
fn the_less_common_errands_work_and_replay() {
    let [whole, banded] = [gpu(), cramped(65536)].map(|gpu| {
        let mut sim = run_on(&gpu, open("tests/crowds/visits.toml", &[]));
        assert!(!sim.metrics().values.contains(&scentfield::sim::Value::Bool(false)), "{:?}", sim.metrics());
        (sim.hash().unwrap(), sim.layout().planes.is_folded)
    });
    assert_eq!((whole.1, banded), (false, (whole.0, true)));
}
