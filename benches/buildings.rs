//! What an agent-step in `food-court` costs, beside one in `swarm` and at ten times the size. Run with `cargo bench`.

#[expect(dead_code, reason = "no benchmark needs all of it")]
mod support;

use scentfield::sim::TIDY_EVERY;
use scentfield::{Gpu, Result, Sim};

/// Nanoseconds an agent-step, over enough ticks to include sorting.
fn time(sim: &mut Sim) -> Result<f64> {
    support::lap(sim, TIDY_EVERY).map(|lap| 1e9 * lap.seconds / lap.agent_steps as f64)
}

fn main() -> Result<()> {
    let gpu = Gpu::open(None)?;
    let worlds: [(&str, &[&str]); 3] =
        [("swarm", &[]), ("food-court", &[]), ("food-court", &["across=100", "down=100"])];
    let mut sims = Vec::new();
    for (world, settings) in worlds {
        let mut sim = Sim::new(&gpu, scentfield::load(world, settings)?)?;
        // At first everyone in the food court is walking to a seat or a line.
        sim.run_until(if world == "swarm" { 1 } else { 150 }, |_| Ok(()))?;
        sims.push(sim);
    }
    let mut best = [f64::MAX; 3];
    for _ in 0..2 {
        for (sim, best) in sims.iter_mut().zip(&mut best) {
            *best = best.min(time(sim)?);
        }
    }
    let [swarm, small, large] = best;
    println!("{}\nswarm: {swarm:.0} ns an agent-step", gpu.info.name);
    println!("food-court: {small:.0} ns, {:.2} times swarm's", small / swarm);
    println!("ten times the customers and seats: {large:.0} ns, {:.2} times as much", large / small);
    Ok(())
}
