//! Runs one model on one peer, and prints its rate and its metrics as JSON.
//!
//!     peers plain|krabmaga schelling|wolf-sheep SIDE TICKS

mod krabmaga_schelling;
mod krabmaga_wolf_sheep;
mod plain_schelling;
mod plain_wolf_sheep;
mod rules;

use std::process::ExitCode;
use std::time::Instant;

trait Model {
    /// Runs one tick, and gives the number of agents that began it.
    fn step(&mut self) -> usize;
    /// Named as in the world file.
    fn metrics(&self) -> Vec<(&'static str, f64)>;
}

fn start(peer: &str, model: &str, side: u16) -> Option<Box<dyn Model>> {
    Some(match (peer, model) {
        ("plain", "schelling") => Box::new(plain_schelling::Town::new(side)),
        ("plain", "wolf-sheep") => Box::new(plain_wolf_sheep::Meadow::new(side)),
        ("krabmaga", "schelling") => Box::new(krabmaga_schelling::Run::new(side)),
        ("krabmaga", "wolf-sheep") => Box::new(krabmaga_wolf_sheep::Run::new(side)),
        _ => return None,
    })
}

fn run(arguments: &[String]) -> Option<String> {
    let [peer, model, side, ticks] = arguments else { return None };
    let side = side.parse().ok().filter(|side| (8..=30_000).contains(side))?;
    let ticks = ticks.parse::<u32>().ok().filter(|ticks| *ticks > 0)?;
    let mut model = start(peer, model, side)?;
    let started = Instant::now();
    let steps: usize = (0..ticks).map(|_| model.step()).sum();
    let rate = steps as f64 / started.elapsed().as_secs_f64();
    let checks: String = model.metrics().iter().map(|(name, value)| format!(r#", "{name}": {value}"#)).collect();
    Some(format!(r#"{{"rate": {rate}, "checks": {{"agent_steps": {steps}{checks}}}}}"#))
}

fn main() -> ExitCode {
    let Some(result) = run(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: peers plain|krabmaga schelling|wolf-sheep SIDE TICKS, with a side from 8 to 30000");
        return ExitCode::from(2);
    };
    println!("{result}");
    ExitCode::SUCCESS
}
