//! Random well-typed worlds pass `check` and naga, run, draw, and keep the invariants.
//!
//! `SCENTFIELD_SEEDS=FIRST..END` tries other worlds.

mod writer;

use crate::shaders::{PORTABLE, modules};
use crate::support::*;
use scentfield::codegen::Shape;
use scentfield::{Error, Result, Sim};
use std::collections::BTreeSet;
use std::ops::Range;
use writer::{FOOD, KINDS, STOCK, World};

fn for_each_world(usual: Range<u64>, mut test: impl FnMut(&World)) {
    let seeds = std::env::var("SCENTFIELD_SEEDS").map_or(usual, |seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    for seed in seeds {
        let world = writer::world(seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&world)));
        assert!(outcome.is_ok(), "seed {seed} made this world:\n{}", world.text);
    }
}

#[test]
fn they_become_valid_shaders() {
    for_each_world(100..112, |world| assert!(!modules(&model(&world.text, &[]), Shape::HARDWARE, PORTABLE).is_empty()));
}

#[test]
fn they_run_and_keep_the_invariants() {
    let mut ends = [0; 2];
    for_each_world(0..3, |world| match audit(world) {
        Ok(()) => ends[0] += 1,
        Err(Error::Script(fault)) => {
            println!("{fault}");
            ends[1] += 1;
        }
        Err(error) => panic!("{error}"),
    });
    println!("{} ran to the end, and {} met a script's fault", ends[0], ends[1]);
    assert!(ends[0] > ends[1]);
}

fn audit(world: &World) -> Result<()> {
    let (mut gpu, model) = (gpu(), model(&world.text, &[]));
    let mut sim = Sim::new(&gpu, model.clone())?;
    let at_start = metric(&sim, "heads");
    for tick in [0, 1, 2, 5, 17, 40] {
        sim.run_until(tick, |_| Ok(()))?;
        let heads = count_heads(&sim)?;
        let metric = |name| metric(&sim, name);
        assert_eq!([heads, heads], [metric("heads"), at_start + metric("change")], "heads at tick {tick}");
        assert_eq!([metric("stock"), metric("food")], [STOCK, FOOD * metric("floor")], "goods at tick {tick}");
        assert!(metric("stock_left") >= 0.0 && metric("least_food") >= 0.0, "overspent at tick {tick}");
        assert!(metric("seated") <= 2.0 * world.capacity as f64, "too many are served at tick {tick}");
    }
    let drawn = picture(&mut sim, [256, 192]);
    assert!(drawn.pixels().any(|pixel| *pixel != drawn[(0, 0)]));

    gpu.batch_limit = 1;
    let mut again = Sim::new(&gpu, model)?;
    again.step(sim.tick())?;
    assert_eq!(again.hash()?, sim.hash()?);
    Ok(())
}

/// From the exports, and not the engine's own counters.
fn count_heads(sim: &Sim) -> Result<f64> {
    let (mut heads, mut taken, tick) = (0, BTreeSet::new(), sim.tick());
    let [width, height] = sim.model().size();
    for kind in KINDS {
        let agents = sim.agents(kind)?;
        assert!(agents.windows(2).all(|pair| pair[0].id < pair[1].id), "ids of {kind} repeat at tick {tick}");
        for [x, y] in agents.iter().map(|agent| [agent.x, agent.y]) {
            assert!(x < width && y < height && !sim.model().terrain.at(x, y).wall, "[{x}, {y}] is no floor");
            assert!(kind == "ghost" || taken.insert([x, y]), "two solids share [{x}, {y}] at tick {tick}");
        }
        heads += agents.len();
    }
    Ok(heads as f64)
}
