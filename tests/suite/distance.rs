//! `distance` against Dijkstra's algorithm.

use crate::support::*;
use scentfield::{Gpu, Sim};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Walks from the agents of kind 0, round walls and the agents of kind 1.
fn oracle(sim: &Sim) -> Vec<f64> {
    let (grid, terrain) = (&sim.model().grid, &sim.model().terrain);
    let (width, height) = (i64::from(grid.width), i64::from(grid.height));
    let cells =
        |kind| sim.agents(kind).unwrap().into_iter().map(|agent| i64::from(agent.y) * width + i64::from(agent.x));
    let rocks: Vec<i64> = cells(1).collect();
    let open = |x: i64, y: i64| {
        let (x, y) = if grid.wrap { (x.rem_euclid(width), y.rem_euclid(height)) } else { (x, y) };
        let is_floor = (0..width).contains(&x) && (0..height).contains(&y) && !terrain.at(x as u32, y as u32).wall;
        Some(y * width + x).filter(|cell| is_floor && !rocks.contains(cell))
    };
    let mut best = vec![f64::INFINITY; grid.cells() as usize];
    // The bits of floats that are not negative sort as the floats do.
    let mut waiting: BinaryHeap<_> = cells(0).map(|cell| Reverse((0, cell))).collect();
    while let Some(Reverse((bits, cell))) = waiting.pop() {
        if best[cell as usize].is_finite() {
            continue;
        }
        best[cell as usize] = f64::from_bits(bits);
        let (x, y) = (cell % width, cell / width);
        for (dx, dy) in (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy))) {
            let is_legal = dx * dy == 0 || grid.diagonals && open(x + dx, y).is_some() && open(x, y + dy).is_some();
            if let Some(next) = open(x + dx, y + dy).filter(|_| is_legal) {
                waiting.push(Reverse(((f64::from_bits(bits) + (dx as f64).hypot(dy as f64)).to_bits(), next)));
            }
        }
    }
    best
}

fn assert_matches(field: &[f32], expected: &[f64]) {
    for (cell, (got, want)) in field.iter().zip(expected).enumerate() {
        assert!(f64::from(*got) == *want || (f64::from(*got) - want).abs() < 1e-3, "cell {cell} is {got}, not {want}");
    }
}

const KINDS: &str = "[fields.way]\ntype = 'distance'\nsources = ['goal']\n[kinds.goal]\nsolid = false\ncount = 3\n[kinds.rock]\ncount = 40\n";

fn check(gpu: &Gpu, size: [usize; 2], settings: &[&str]) {
    let mut sim = start(gpu, model(&walled(size, |x, y| noise(2, x, y) < 0.33, KINDS), settings));
    let expected = oracle(&sim);
    assert!(expected.iter().any(|walk| walk.is_finite() && *walk > 20.0));
    assert_matches(&sim.field(0).unwrap(), &expected);
}

#[test]
fn exact_from_tick_zero() {
    check(&gpu(), [203, 101], &[]);
    check(&gpu(), [203, 101], &["world.edges=wrap"]);
    check(&gpu(), [203, 101], &["world.moves=4"]);
    check(&reshaped(), [203, 101], &["world.seed=5"]);
}

#[test]
fn across_bands() {
    check(&cramped(32768), [61, 203], &[]);
    check(&cramped(32768), [61, 203], &["world.edges=wrap"]);
}

#[test]
fn follows_obstacles_that_come_and_go() {
    let builder = "[kinds.mason]\nsolid = false\ncount = 30\nneeds = [{ do = 'remove(rock, beside) or spawn(rock, ahead); wander()' }]";
    let mut sim =
        start(&gpu(), model(&walled([40, 30], |x, y| noise(3, x, y) < 0.1, &format!("{KINDS}{builder}")), &[]));
    let mut changes = 0;
    for tick in 1..=12 {
        let (before, expected) = (sim.field(0).unwrap(), oracle(&sim));
        advance(&mut sim, tick);
        assert_matches(&sim.field(0).unwrap(), &expected);
        changes += usize::from(before != sim.field(0).unwrap());
    }
    assert!(changes > 8);
}

#[test]
fn is_infinite_once_the_last_source_goes() {
    let world = "[world]\nsize = [20, 9]\nticks = 2\n[fields.way]\ntype = 'distance'\nsources = ['goal']\n\
                 [kinds.goal]\ncount = 1\nneeds = [{ do = 'die()' }]";
    assert!(run(model(world, &[])).field(0).unwrap().iter().all(|walk| *walk == f32::INFINITY));
}
