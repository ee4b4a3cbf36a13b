//! The classic models give their known results.

use crate::support::*;
use scentfield::Model;

fn life(rows: &[&str], size: usize) -> scentfield::Sim {
    let map: String = (0..size).map(|y| format!("{:.<size$}\\n", rows.get(y).unwrap_or(&""))).collect();
    start(&gpu(), open("life", &[&format!("world.map=\"{map}\""), "legend.O={ alive = 1 }", "density=0"]))
}

#[test]
fn a_glider_goes_round_a_torus() {
    let mut sim = life(&[".O.", "..O", "OOO"], 12);
    let first = sim.field(0).unwrap();
    for laps in 1..=12 {
        advance(&mut sim, 4 * laps);
        let back = |at: usize| (at + 12 - laps as usize) % 12;
        let expected: Vec<f32> = (0..144).map(|cell| first[back(cell / 12) * 12 + back(cell % 12)]).collect();
        assert_eq!(sim.field(0).unwrap(), expected);
    }
}

#[test]
fn diehard_vanishes_after_130_generations() {
    let mut sim = life(&["......O", "OO", ".O...OOO"], 64);
    advance(&mut sim, 129);
    assert_eq!(metric(&sim, "alive"), 2.0);
    advance(&mut sim, 130);
    assert_eq!(metric(&sim, "alive"), 0.0);
}

#[test]
fn fire_crosses_the_forest_near_the_percolation_threshold() {
    const RUNS: u64 = 24;
    let share = |density: f64| {
        let model = open("forest-fire", &["world.size=[96,96]", "world.sample=25", &format!("density={density}")]);
        (0..RUNS).map(|seed| metric(&run(Model { seed, ..model.clone() }), "crossed")).sum::<f64>() / RUNS as f64
    };
    let shares = [0.55, 0.593, 0.635].map(share);
    println!("crossings at 0.55, 0.593 and 0.635: {shares:?}");
    // At the threshold a square is crossed half of the time, whatever its size.
    assert!(shares[0] < 0.1 && (0.2..=0.8).contains(&shares[1]) && shares[2] > 0.9);
}

#[test]
fn a_well_mixed_epidemic_has_the_final_size_of_the_sir_equation() {
    for r0 in [1.5, 3.0] {
        let sim = run(open("epidemic", &[&format!("r0={r0}"), "world.sample=20"]));
        // z = 1 - exp(-r0 z)
        let expected = (0..200).fold(1.0_f64, |size, _| 1.0 - (-r0 * size).exp());
        let size = metric(&sim, "recovered") / 45_000.0;
        println!("r0 {r0}: {size:.3} fell ill, and the equation gives {expected:.3}");
        assert!(sim.is_stopped() && (size - expected).abs() < 0.025);
    }
}

#[test]
fn schellings_groups_separate() {
    let mut sim = start(&gpu(), open("schelling", &[]));
    assert_eq!(sim.agents(0).unwrap().iter().filter(|person| person.vars[0].as_f64() == Some(0.0)).count(), 16_000);
    let [content, alike] = &history(&mut sim)[..] else { panic!() };
    assert!((alike[0] - 0.5).abs() < 0.01 && alike[60] > 0.8 && content[60] > 0.99);
}

#[test]
fn wolves_and_sheep_live_together() {
    let [sheep, wolves, _] = &history(&mut start(&gpu(), open("wolf-sheep", &[])))[..] else { panic!() };
    assert_eq!([sheep[0], wolves[0]], [1000.0, 500.0]);
    assert!(sheep.iter().chain(wolves).all(|count| (100.0..20_000.0).contains(count)));
}

#[test]
fn sugarscape_favours_the_thrifty() {
    let [citizens, vision, metabolism, _] = &history(&mut start(&gpu(), open("sugarscape", &[])))[..] else { panic!() };
    assert!(citizens[200] < 0.8 * citizens[0] && citizens[200] > 0.95 * citizens[150]);
    assert!(metabolism[200] < metabolism[0] - 0.5 && vision[200] > vision[0]);
}

#[test]
fn ants_settle_on_one_branch_of_a_double_bridge_and_mostly_the_shorter() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "sweep tests/models/double-bridge.toml --vary ratio=1.0,2.0 --seeds 200 --out";
    let sweep = finish(command(".".as_ref(), arguments).arg(folder.path()));
    assert_eq!(sweep.status, 0, "{}", sweep.err);
    let rows = csv::Reader::from_path(folder.path().join("results.csv")).unwrap().into_records();
    let shares: Vec<f64> = rows.map(|row| row.unwrap()[3].parse().unwrap()).collect();
    let (equal, unequal) = shares.split_at(200);
    let part = |runs: &[f64], test: fn(f64) -> bool| runs.iter().filter(|share| test(**share)).count() as f64 / 200.0;
    let (settled, upper) = (part(equal, |share| !(0.2..=0.8).contains(&share)), part(equal, |share| share > 0.5));
    let short = part(unequal, |share| share > 0.5);
    println!("equal branches: {settled} settle, {upper} on the upper; one twice as long: {short} on the short");
    // A share of 200 runs has a standard error of about 0.035.
    assert!(settled > 0.5 && (upper - 0.5).abs() < 0.1 && (short - 0.75).abs() < 0.1);
}
