//! Times every feature through the library and the command, on an input and on one ten times as large.
//!
//! `cargo bench --bench features -- WORD...` times the rows whose names contain one of the words.
//! The library's time is the feature's alone. The command's is the whole process's, with set-up.

#[path = "features/rows.rs"]
mod rows;
#[expect(dead_code, reason = "no benchmark needs all of it")]
mod support;
#[path = "features/work.rs"]
mod work;
#[path = "features/worlds.rs"]
mod worlds;

use rows::Row;
use scentfield::Gpu;
use std::time::Instant;
use work::{Result, Trial};

const SCALES: [u32; 2] = [1, 10];
/// The most that ten times the size may cost.
const STEEPEST: f64 = 12.0;

/// Seconds at each scale.
type Times = [f64; 2];

fn time(gpu: &Gpu, row: &Row) -> Result<[Option<Times>; 2]> {
    let [small, large] = SCALES.map(|scale| -> Result<_> {
        let trial = Trial::new(gpu, &(row.world)(scale), row.work, scale)?;
        // The library goes first, which leaves the kernels in the driver's cache for the command.
        Ok((trial.through_library()?, trial.through_command()?))
    });
    let (small, large) = (small?, large?);
    Ok([small.0.zip(large.0).map(Into::into), Some([small.1, large.1])])
}

fn is_steep([small, large]: Times) -> bool {
    large > STEEPEST * small
}

fn cells(times: Option<Times>) -> String {
    let Some([small, large]) = times else { return format!("{:>10}{:>10}{:>7}  ", "-", "-", "-") };
    let mark = if is_steep([small, large]) { '!' } else { ' ' };
    format!("{:>10.1}{:>10.1}{:>7.1} {mark}", 1e3 * small, 1e3 * large, large / small)
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if let Some(word) = words.iter().find(|word| !rows::ALL.iter().any(|row| row.name.contains(*word))) {
        let names: Vec<&str> = rows::ALL.iter().map(|row| row.name).collect();
        return Err(format!("no row's name contains `{word}`; there is {}", names.join(", ")).into());
    }
    let (gpu, started, mut steep) = (Gpu::open(None)?, Instant::now(), Vec::new());
    let titles = format!("{:>10}{:>10}{:>7}  ", "ms", "ms at 10×", "ratio");
    println!(
        "{}\n\n{:<20}{:>27}{:>29}\n{:<20}{titles}{titles} what grows",
        gpu.info.name, "", "library", "command", ""
    );
    for row in rows::ALL.iter().filter(|row| words.is_empty() || words.iter().any(|word| row.name.contains(word))) {
        let times = time(&gpu, row).map_err(|error| format!("{}: {error}", row.name))?;
        println!("{:<20}{}{} {}", row.name, cells(times[0]), cells(times[1]), row.grows);
        steep.extend(times.into_iter().flatten().any(is_steep).then_some(row.name));
    }
    let steep = if steep.is_empty() { "none".into() } else { steep.join(", ") };
    println!("\nRatios over {STEEPEST}, marked with !: {steep}. It took {:.0} s.", started.elapsed().as_secs_f64());
    Ok(())
}
