//! What the benchmarks share.

use cpu_time::ThreadTime;
use scentfield::{Result, Sim};
use std::time::Instant;

/// What some ticks took.
pub struct Lap {
    pub seconds: f64,
    /// Of the thread that drives the GPU.
    pub cpu_seconds: f64,
    pub ticks: u32,
    pub agent_steps: u64,
}

pub fn lap(sim: &mut Sim, ticks: u32) -> Result<Lap> {
    let (started, cpu, first, steps) = (Instant::now(), ThreadTime::now(), sim.tick(), sim.totals().agent_steps);
    sim.step(ticks)?;
    Ok(Lap {
        seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: cpu.elapsed().as_secs_f64(),
        ticks: sim.tick() - first,
        agent_steps: sim.totals().agent_steps - steps,
    })
}

/// Rules that are due once a week, each of which turns one good into the next.
pub fn weekly_rules(count: u32) -> String {
    let rule = |index| {
        let next = (index + 1) % count;
        format!(
            "{{ every = '7 days', checks = ['chance(0.9)'], inputs = {{ good{index} = 1 }}, outputs = {{ good{next} = 1 }} }}"
        )
    };
    let (goods, rules): (Vec<_>, Vec<_>) = (0..count).map(|index| (format!("good{index} = 5"), rule(index))).unzip();
    format!("vars = {{ {} }}\nrules = [{}]", goods.join(", "), rules.join(", "))
}
