//! The built-in worlds do what they say.

use crate::support::*;
use scentfield::Model;
use std::collections::BTreeSet;

#[test]
fn heat_is_kept_and_never_peaks() {
    let [total, hottest] = &history(&mut start(&gpu(), open("heat", &["world.sample=1"])))[..] else { panic!() };
    assert_eq!(total.len(), 101);
    assert!(total.iter().all(|sum| (sum / total[0] - 1.0).abs() < 1e-5));
    assert!(hottest.windows(2).all(|pair| pair[1] <= pair[0]) && hottest[100] < 60.0);
}

#[test]
fn swarm_keeps_a_million_bugs_apart_in_64_bytes_each() {
    let mut sim = start(&gpu(), open("swarm", &[]));
    assert_eq!(history(&mut sim)[0], [1_048_576.0; 3]);
    assert_eq!(sim.agents(0).unwrap().iter().map(|bug| (bug.x, bug.y)).collect::<BTreeSet<_>>().len(), 1_048_576);
    assert_eq!(sim.totals().agent_steps, 120 * 1_048_576);
    assert!(sim.layout().agent_bytes() <= 64 * 1_048_576);
    // Each tick loses 5% and gains one for every bug.
    let expected = 1_048_576.0 * (20.0 - 18.0 * 0.95_f64.powi(120));
    assert!((metric(&sim, "trail_total") / expected - 1.0).abs() < 1e-4);
}

#[test]
fn ants_gather_food_into_heaps() {
    let mut sim = start(&gpu(), open("ants", &[]));
    let [food, clustering] = &history(&mut sim)[..] else { panic!() };
    assert!(food.iter().all(|total| *total == 5243.0));
    assert!(clustering[0] < 0.75 && clustering[20] > 2.0 && clustering[200] > 3.2, "{clustering:?}");

    // A heap is 20 or more pieces, each within two cells of another.
    let mut loose: BTreeSet<(u32, u32)> = sim.agents(1).unwrap().iter().map(|food| (food.x, food.y)).collect();
    let mut heaps = 0;
    while let Some(first) = loose.pop_first() {
        let (mut waiting, mut size) = (vec![first], 0);
        while let Some((x, y)) = waiting.pop() {
            size += 1;
            waiting.extend(
                (0..25)
                    .map(|near| ((x + 254 + near % 5) % 256, (y + 254 + near / 5) % 256))
                    .filter(|cell| loose.remove(cell)),
            );
        }
        heaps += usize::from(size >= 20);
    }
    println!("clustering {} {} {}, {heaps} heaps", clustering[0], clustering[20], clustering[200]);
    assert!((20..=40).contains(&heaps), "{heaps} heaps");
}

#[test]
fn everyone_escapes_the_maze() {
    let sim = run(open("maze", &[]));
    assert!(sim.is_stopped() && metric(&sim, "inside") == 0.0);
}

#[test]
fn forage_trails_form_and_pay_at_any_size() {
    for (size, ticks) in [("[96,64]", 200), ("[256,256]", 600), ("[700,400]", 600)] {
        let (size, ticks) = (format!("world.size={size}"), format!("world.ticks={ticks}"));
        let [with, without] =
            ["marking=1.0", "marking=0.0"].map(|marking| run(open("forage", &[&size, &ticks, marking])));
        let [delivered, unaided] = [&with, &without].map(|sim| metric(sim, "delivered"));
        assert!(delivered > 1.5 * unaided, "{size}: {delivered} loads with trails, {unaided} without");
        assert!(metric(&with, "on_trail") > 4.0 * metric(&with, "trail_cover"), "{size}: {:?}", with.metrics());
    }
}

#[test]
fn ghosts_surround_the_runner_only_if_they_block_its_scent() {
    for seed in 0..3 {
        let trapped = |blockers| metric(&run(Model { seed, ticks: 150, ..open("ghosts", &[blockers]) }), "trapped");
        assert_eq!(trapped("fields.prey_scent.blocked_by=['ghost']"), 1.0);
        assert_eq!(trapped("fields.prey_scent.blocked_by=[]"), 0.0);
    }
}
