//! A run's result, for people to read.

use crate::cli::abbreviate;
use scentfield::output::Summary;
use scentfield::{OfferReport, Report, Sim, Value};
use std::collections::BTreeMap;

/// `before` is the agent-steps and cell updates that a checkpoint brought with it.
pub fn describe(sim: &Sim, summary: &Summary, before: [u64; 2]) -> String {
    let ticks = summary
        .resumed_at
        .map_or(format!("{} ticks", summary.ticks), |first| format!("ticks {first} to {}", summary.ticks));
    let mut text = format!("{ticks} in {:.2} s", summary.seconds);
    for (count, what) in
        [(summary.totals.agent_steps - before[0], "agent-steps"), (summary.cell_updates - before[1], "cell updates")]
    {
        if count > 0 {
            text += &format!(", {} {what}/s", abbreviate(count as f64 / summary.seconds));
        }
    }
    text += if summary.stopped { " (ended by `stop`)\n" } else { "\n" };
    for (metric, value) in sim.model().metrics.iter().zip(&sim.metrics().values) {
        text +=
            &format!("{} = {}\n", metric.name, if *value == Value::Null { "null".into() } else { value.to_string() });
    }
    let Report { offers, arrivals, no_path, no_path_steps } = &summary.report;
    for (kind, counts) in arrivals {
        text += &format!("{kind}: {} arrived, of whom {} are waiting outside\n", counts.arrived, counts.outside);
    }
    text += &offer_table(offers);
    if *no_path_steps > 0 {
        text += &format!("{no_path} agents have no path now; agents had none for {no_path_steps} steps in all\n");
    }
    if summary.totals.dropped_entries > 0 {
        text += &format!("{} schedule entries were too late, and dropped\n", summary.totals.dropped_entries);
    }
    text + "hash " + &summary.hash
}

fn offer_table(offers: &BTreeMap<String, OfferReport>) -> String {
    let Some(width) = offers.keys().map(|name| name.chars().count().max(5)).max() else { return String::new() };
    let titles =
        ["served", "gave up", "turned away", "waiting", "mean wait", "95% wait", "longest line", "utilisation"];
    let line = |name: &str, cells: [String; 8]| {
        let cells: String =
            cells.iter().zip(titles).map(|(cell, title)| format!("  {cell:>0$}", title.len().max(7))).collect();
        format!("{name:<width$}{cells}\n")
    };
    let row = |(name, offer): (&String, &OfferReport)| {
        let [mean, long] =
            [offer.mean_wait, offer.p95_wait].map(|wait| wait.map_or("-".into(), |wait| format!("{wait:.1} s")));
        let [served, gave_up, turned_away, waiting, longest] =
            [offer.served, offer.gave_up, offer.turned_away, offer.waiting, offer.longest_line]
                .map(|count| count.to_string());
        let utilisation = offer.utilisation.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
        line(name, [served, gave_up, turned_away, waiting, mean, long, longest, utilisation])
    };
    line("offer", titles.map(String::from)) + &offers.iter().map(row).collect::<String>()
}
