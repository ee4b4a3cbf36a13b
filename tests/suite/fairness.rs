//! No direction, corner or early-born agent is favoured.

use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scentfield::Model;
use std::collections::BTreeMap;

/// Fails if the counts are further from even than chance allows once in a million.
fn assert_even<K: Ord + std::fmt::Debug>(outcomes: impl IntoIterator<Item = K>, choices: usize) {
    let mut counts: BTreeMap<K, f64> = BTreeMap::new();
    outcomes.into_iter().for_each(|outcome| *counts.entry(outcome).or_default() += 1.0);
    assert_eq!(counts.len(), choices, "{counts:?}");
    let expected = counts.values().sum::<f64>() / choices as f64;
    let chi_squared: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    // Wilson and Hilferty's approximation, at 4.75 standard deviations.
    let freedom = choices as f64 - 1.0;
    let limit = freedom * (1.0 - 2.0 / (9.0 * freedom) + 4.75 * (2.0 / (9.0 * freedom)).sqrt()).powi(3);
    assert!(chi_squared < limit, "χ² is {chi_squared} for {counts:?}");
}

/// Runs 10,000 copies of a 5 by 5 scene for a tick, and gives where in its scene each agent of `kind` ends up.
fn scenes(seed: u64, moves: u32, kinds: &str, kind: usize) -> Vec<(u32, u32)> {
    let world = format!("[world]\nsize = [500, 500]\nedges = 'wrap'\nticks = 1\nmoves = {moves}\n{kinds}");
    let agents = run(Model { seed, ..model(&world, &[]) }).agents(kind).unwrap();
    agents.iter().map(|agent| (agent.x % 5, agent.y % 5)).collect()
}

const CENTRE: &str = "density = 1\nwhere = 'x % 5 == 2 and y % 5 == 2'";
const RING: &str = "density = 1\nwhere = 'max(abs(x % 5 - 2), abs(y % 5 - 2)) == 1'";

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn lone_agents_go_every_way_alike(seed: u64) {
        let cases = [
            (8, "wander()", 8),
            (4, "wander()", 4),
            (8, "forward()", 8),
            (8, "move(0)", 9),
            (8, "move(dist, within = 2, where = dx * dy == 0)", 4),
            (4, "heading = 45; forward()", 2),
            (4, "face(a, 5); forward()", 4),
        ];
        for (moves, script, choices) in cases {
            assert_even(scenes(seed, moves, &format!("[kinds.a]\n{CENTRE}\nneeds = [{{ do = '{script}' }}]"), 0), choices);
        }
        assert_even(scenes(seed, 8, &format!("[kinds.a]\n{CENTRE}\nneeds = [{{ do = 'spawn(b, beside)' }}]\n[kinds.b]"), 1), 8);
    }

    #[test]
    fn a_contested_cell_goes_to_every_side_alike(seed: u64) {
        // The winner dies, so the gaps in the rings show where winners came from.
        let script = "if move(0, where = (x + dx) % 5 == 2 and (y + dy) % 5 == 2) { die() }";
        let mut left: BTreeMap<(u32, u32), usize> = BTreeMap::new();
        for cell in scenes(seed, 8, &format!("[kinds.a]\n{RING}\nneeds = [{{ do = '{script}' }}]"), 0) {
            *left.entry(cell).or_default() += 1;
        }
        prop_assert_eq!(left.values().sum::<usize>(), 70_000);
        assert_even(left.into_iter().flat_map(|(cell, count)| std::iter::repeat_n(cell, 10_000 - count)), 8);
    }

    #[test]
    fn placement_and_jumps_reach_every_cell_alike(seed: u64) {
        assert_even(scenes(seed, 8, "[kinds.a]\ncount = 10000", 0), 25);
        assert_even(scenes(seed, 8, "[kinds.a]\nsolid = false\ncount = 10000", 0), 25);
        assert_even(scenes(seed, 8, &format!("[kinds.a]\n{CENTRE}\nneeds = [{{ do = 'jump()' }}]"), 0), 24);
    }
}

#[test]
fn the_early_born_win_no_more_often() {
    let claims = ["consume(world.stock, 1)", "consume(grain, 1)", "remove(crumb, here)", "spawn(rock, here)"];
    for claim in claims {
        let world = format!(
            "[world]\nsize = [1, 1]\nticks = 1500\nsample = 1500\nvars = {{ stock = 1 }}\n[fields.grain]\ntype = 'layer'\nupdate = '1'\n\
             [kinds.rival]\nsolid = false\ncount = 5\nvars = {{ wins = 0 }}\nneeds = [{{ do = '''\n\
             if {claim} {{ wins += 1; world.stock += world.stock == 0; remove(rock, here) or count_near(crumb, here) > 0 or spawn(crumb) }}''' }}]\n\
             [kinds.crumb]\nsolid = false\ncount = 1\n[kinds.rock]"
        );
        let rivals = run(model(&world, &[])).agents(0).unwrap();
        let wins: Vec<u64> = rivals
            .iter()
            .flat_map(|rival| std::iter::repeat_n(rival.id, rival.vars[0].as_f64().unwrap() as usize))
            .collect();
        assert_eq!(wins.len(), 1500, "{claim}");
        assert_even(wins, 5);
    }
}

#[test]
fn ten_units_go_to_ten_of_a_thousand_and_all_have_the_same_chance() {
    let world = "[world]\nsize = [50, 50]\nticks = 3000\nvars = { stock = 0 }\n[[rules]]\noutputs = { stock = 10 }\n\
                 [kinds.fan]\ncount = 1000\nvars = { wins = 0 }\nrules = [{ inputs = { world.stock = 1 }, outputs = { wins = 1 } }]\n\
                 [metrics]\nwins = 'sum(fan, wins)'";
    let mut sim = start(&gpu(), model(world, &[]));
    assert!(history(&mut sim)[0].windows(2).all(|pair| pair[1] - pair[0] == 10.0));
    let fans = sim.agents(0).unwrap();
    let wins = || fans.iter().flat_map(|fan| std::iter::repeat_n(fan.id, fan.vars[0].as_f64().unwrap() as usize));
    assert_even(wins(), 1000);
    assert_even(wins().map(|id| id / 100), 10);
}
