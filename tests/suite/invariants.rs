//! Seeded property tests, checked on the exported agents and not through the engine's own counters.

use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::BTreeSet;

/// `a` and `b` are solid and `c` is not. Nobody removes a `b`, so its tallies are never lost with it.
const ACTIONS: [&str; 10] = [
    "wander()",
    "turn(45 * randint(0, 7)); forward()",
    "jump()",
    "move(randint(0, 5), within = 2)",
    "move(-count_near(a), where = dist > 0)",
    "if spawn(a, beside) { world.born += 1 }",
    "if spawn(c, ahead) { world.born += 1 }",
    "if spawn(rock, beside) { world.born += 1 }",
    "if remove(rock, beside) { world.gone += 1 }",
    "if chance(0.3) and spawn(b, beside) { world.born += 1 }",
];

fn script() -> impl Strategy<Value = String> {
    proptest::collection::vec(proptest::sample::select(&ACTIONS[..]), 1..=2).prop_map(|actions| actions.join("; "))
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 8, ..Config::default() })]

    #[test]
    fn solids_keep_apart_and_the_books_balance(
        size in [3_usize..40, 3_usize..40],
        walls in 0.0..0.3,
        (wrap, diagonals, is_cramped) in any::<(bool, bool, bool)>(),
        seed in 0_u64..1 << 20,
        scripts in [script(), script(), script()],
    ) {
        let [a, b, c] = &scripts;
        let rest = format!(
            "edges = '{}'\nmoves = {}\nseed = {seed}\nvars = {{ born = 0, gone = 0 }}\n\
             [kinds.a]\ndensity = 0.2\nneeds = [{{ do = '{a}' }}]\n\
             [kinds.b]\ndensity = 0.2\nneeds = [{{ do = 'if chance(0.1) {{ world.gone += 1; die() }}; \
                 if remove(a, beside) or remove(c, beside) {{ world.gone += 1 }}; {b}' }}]\n\
             [kinds.rock]\ndensity = 0.1\n\
             [kinds.c]\nsolid = false\ncount = 20\nneeds = [{{ when = 'id < 40', do = '{c}' }}]\n\
             [metrics]\nchange = 'world.born - world.gone'\nheads = 'count(a) + count(b) + count(rock) + count(c)'",
            if wrap { "wrap" } else { "wall" },
            if diagonals { 8 } else { 4 },
        );
        let is_wall = |x, y| noise(seed, x, y) < walls;
        let mut sim = start(&if is_cramped { cramped(16384) } else { gpu() }, model(&walled(size, is_wall, &rest), &[]));
        let at_start = metric(&sim, "heads");
        for tick in [0, 1, 2, 5, 17, 50] {
            advance(&mut sim, tick);
            let agents: Vec<_> = (0..4).map(|kind| sim.agents(kind).unwrap()).collect();
            let mut cells = BTreeSet::new();
            for (kind, agents) in agents.iter().enumerate() {
                prop_assert!(agents.windows(2).all(|pair| pair[0].id < pair[1].id), "ids repeat");
                for (x, y) in agents.iter().map(|agent| (agent.x as usize, agent.y as usize)) {
                    prop_assert!(x < size[0] && y < size[1] && !is_wall(x, y), "[{x}, {y}] is no floor");
                    prop_assert!(kind == 3 || cells.insert((x, y)), "two solids share [{x}, {y}] at tick {tick}");
                }
            }
            let heads = agents.iter().map(Vec::len).sum::<usize>() as f64;
            prop_assert_eq!(heads, metric(&sim, "heads"));
            prop_assert_eq!(heads, at_start + metric(&sim, "change"));
        }
    }
}

#[test]
fn pools_grow_without_losing_anyone() {
    let world = "[world]\nsize = [8, 8]\nticks = 17\n[kinds.cell]\nsolid = false\ncount = 1\nvars = { age = 0 }\n\
                 needs = [{ do = 'age += 1; split()' }]";
    for gpu in [gpu(), cramped(1 << 20)] {
        let sim = run_on(&gpu, model(world, &[]));
        let agents = sim.agents(0).unwrap();
        assert!(agents.iter().map(|agent| agent.id).eq(0..1 << 17));
        assert!(agents.iter().all(|agent| agent.vars[0].as_f64() == Some(17.0)));
        assert_eq!(sim.totals().agent_steps, (1 << 17) - 1);
    }
}

#[test]
fn jumpers_fill_a_nearly_full_world() {
    let world = "[world]\nsize = [50, 20]\nticks = 1\n[kinds.flea]\ncount = 'fleas'\nvars = { landed = false }\n\
                 needs = [{ do = 'landed = jump()' }]\n[params]\nfleas = 0\n[metrics]\nlanded = 'count(flea where landed)'";
    for (fleas, landed) in [(400, 400.0), (500, 500.0), (990, 10.0), (1000, 0.0)] {
        assert_eq!(metric(&run(model(world, &[&format!("fleas={fleas}")])), "landed"), landed);
    }
}

#[test]
fn a_long_move_does_not_pass_through_a_wall() {
    let rest = "ticks = 30\n[kinds.hare]\ncount = 20\nwhere = 'x < 6'\nneeds = [{ do = 'move(dx + uniform(0, 3), within = 4)' }]";
    let sim = run(model(&walled([20, 20], |x, y| x == 8 + y % 2, rest), &[]));
    assert!(sim.agents(0).unwrap().iter().all(|hare| hare.x < 8 + hare.y % 2));
}

/// Mesa before 23 cannot walk a queue this long, and must then say so rather than serve the wrong number.
#[test]
fn a_huge_crowd_in_one_cell_is_served_or_reported() {
    let world = "[world]\nsize = [1, 1]\n[fields.grain]\ntype = 'layer'\ninit = '1e6'\n[kinds.hen]\nsolid = false\ncount = 20000\n\
                 needs = [{ do = 'consume(grain, 1)' }]\n[metrics]\nleft = 'sum(cells, grain)'";
    let mut sim = start(&gpu(), model(world, &[]));
    match sim.run_until(1, |_| Ok(())) {
        Ok(()) => assert_eq!(metric(&sim, "left"), 980_000.0),
        Err(error) => assert!(error.to_string().contains("cuts long loops short"), "{error}"),
    }
}
