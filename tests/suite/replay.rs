//! The self-checking worlds, and the promise that nothing but the world and its seed decides the hash.

use crate::support::*;
use scentfield::Model;
use scentfield::sim::Value;

fn check_world(name: &str) {
    let path = test_worlds().into_iter().find(|path| path.file_stem().unwrap() == name).unwrap();
    let model = open(path.to_str().unwrap(), &[]);
    let mut sim = run(model.clone());
    let metrics: Vec<_> = model.metrics.iter().map(|metric| &metric.name).zip(&sim.metrics().values).collect();
    assert!(metrics.iter().any(|(_, value)| **value == Value::Bool(true)));
    assert!(metrics.iter().all(|(_, value)| **value != Value::Bool(false)), "at tick {}: {metrics:?}", sim.tick());
    assert_eq!(sim.tick(), model.ticks);

    let expected = (sim.hash().unwrap(), sim.metrics().clone());
    if let Some(pinned) = include_str!("../worlds/hashes.txt").lines().find_map(|line| line.strip_prefix(name)) {
        assert_eq!(format!("{:016x}", expected.0), pinned.trim());
    }
    let mut one_by_one = gpu();
    one_by_one.batch_limit = 1;
    let variants = [
        ("one tick a batch", one_by_one, model.clone()),
        ("small bindings", cramped(16384), model.clone()),
        ("the other kernel shape", reshaped(), model.clone()),
        ("rare samples", gpu(), Model { sample: 1000, ..model }),
    ];
    for (variant, gpu, model) in variants {
        let mut sim = run_on(&gpu, model);
        assert_eq!((sim.hash().unwrap(), sim.metrics().clone()), expected, "with {variant}");
    }
}

macro_rules! worlds {
    ($($name:ident),*) => {
        $(#[test] fn $name() { check_world(stringify!($name)) })*

        #[test]
        fn every_test_world_is_listed() {
            let found: Vec<_> = test_worlds().iter().map(|path| path.file_stem().unwrap().to_owned()).collect();
            assert_eq!(found, [$(stringify!($name)),*]);
        }
    };
}
worlds!(
    arithmetic, crowd, doors, errands, fields, messages, randomness, rules, senses, sharing, turnover, waits, workshops
);

#[test]
fn small_bindings_really_cut_the_world() {
    let sim = start(&cramped(16384), open("swarm", &["world.size=[64,200]"]));
    assert!(sim.layout().planes.is_folded);
    assert!(sim.layout().arrays.records.values().any(|records| records.buffers.len() > 2));
}

#[test]
fn swarm_and_ants_replay_under_every_split() {
    for (world, size) in
        [("swarm", "world.size=[120,201]"), ("ants", "world.size=[90,133]"), ("forage", "world.size=[70,99]")]
    {
        let hash = |gpu| run_on(&gpu, open(world, &[size, "world.ticks=110"])).hash().unwrap();
        let expected = hash(gpu());
        assert_eq!([hash(gpu()), hash(cramped(32768)), hash(reshaped())], [expected; 3], "{world}");
    }
}

#[test]
fn looking_at_a_world_does_not_change_it() {
    let model = open("tests/worlds/turnover.toml", &[]);
    let mut watched = start(&gpu(), model.clone());
    for tick in [1, 7, 16, 17, 50, model.ticks] {
        advance(&mut watched, tick);
        watched.hash().unwrap();
        watched.agents(1).unwrap();
    }
    assert_eq!(watched.hash().unwrap(), run(model).hash().unwrap());
}

#[test]
fn seeds_differ() {
    let hash = |seed| run(Model { seed, ..open("ants", &["world.size=[64,64]", "world.ticks=20"]) }).hash().unwrap();
    let hashes: std::collections::BTreeSet<u64> = [0, 1, 2, 1 << 32, u64::MAX].into_iter().map(hash).collect();
    assert_eq!(hashes.len(), 5);
}

#[test]
fn thread_counts_agree() {
    for world in ["tests/worlds/turnover.toml", "tests/worlds/crowd.toml", "swarm --set world.size=[300,300]"] {
        let hash = |threads: &str| {
            let run = finish(command(".".as_ref(), &format!("run {world}")).env("LP_NUM_THREADS", threads));
            assert_eq!(run.status, 0, "{}", run.err);
            run.out.lines().last().unwrap().to_owned()
        };
        assert_eq!([hash("2"), hash("7")], [hash("1"), hash("1")], "{world}");
    }
}
