//! A sweep as one HTML page that needs no other file. Users' text enters it only through `escape` and the charts.

mod chart;
mod factor;
mod figures;

use super::plan::Plan;
use super::stats::Estimate;
use super::tables::Findings;
use std::fmt::Write as _;

/// A page shows at most this many rows of each table.
const MOST_ROWS: usize = 500;
const MOST_FAILURES: usize = 20;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

pub fn html(plan: &Plan, findings: &Findings) -> std::io::Result<String> {
    let file = std::path::Path::new(&plan.request.world).file_name().unwrap_or_default();
    let (world, style) = (escape(&file.to_string_lossy()), include_str!("style.css"));
    let (facts, failures) = (facts(plan, findings), failures(plan, findings));
    let (figures, table) = (figures::all(plan, findings)?, table(plan, findings));
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Sweep of {world}</title>\n<style>\n{style}</style>\n\
         <h1>Sweep of {world}</h1>\n{facts}{failures}{figures}{table}</html>\n"
    ))
}

/// What a reader needs to repeat the sweep.
fn facts(plan: &Plan, findings: &Findings) -> String {
    let request = &plan.request;
    let design = match request.latin {
        Some(points) => format!("Latin hypercube of {}", counted(points as usize, "point")),
        None if request.vary.is_empty() => "Replicates of one setting".into(),
        None => "Full factorial".into(),
    };
    let size = [(plan.settings.len(), "setting"), (request.seeds as usize, "seed"), (plan.run_count(), "run")];
    let [settings, seeds, runs] = size.map(|(count, thing)| counted(count, thing));
    let span = |low: u64, high: u64| if low == high { low.to_string() } else { format!("{low} to {high}") };
    let ticks = || plan.settings.iter().map(|setting| u64::from(setting.ticks));
    let stop = if plan.base.stop.is_some() { ", or until the world stops" } else { "" };
    let last_seed = plan.first_seed.wrapping_add(u64::from(request.seeds) - 1);
    let lines = |lines: Vec<String>| lines.join("<br>");
    let rows = [
        ("Design", format!("{design}: {settings} × {seeds} = {runs}")),
        ("Varied", lines(request.vary.iter().map(|vary| code(vary.written())).collect())),
        ("Fixed", lines(request.fixed.iter().map(|setting| code(setting)).collect())),
        ("Seeds", span(plan.first_seed, last_seed) + if plan.settings.len() > 1 { ", for every setting" } else { "" }),
        ("Ticks", span(ticks().min().unwrap_or(0), ticks().max().unwrap_or(0)) + stop),
        ("World's hash", code(&plan.base.fingerprint())),
        ("Software", format!("Scentfield {}", env!("CARGO_PKG_VERSION"))),
        ("Adapter", lines(findings.adapters.iter().map(|adapter| escape(adapter)).collect())),
    ];
    let row = |(term, text): &(&str, String)| format!("<dt>{term}</dt><dd>{text}</dd>\n");
    format!("<dl>\n{}</dl>\n", rows.iter().filter(|(_, text)| !text.is_empty()).map(row).collect::<String>())
}

fn failures(plan: &Plan, findings: &Findings) -> String {
    let count = findings.failures.len();
    if count == 0 {
        return String::new();
    }
    let mut text = format!("<h2 class=\"failed\">{} failed</h2>\n", counted(count, "run"));
    text += "<p>They are marked in results.csv, and left out of every figure below.</p>\n";
    for (run, error) in findings.failures.iter().take(MOST_FAILURES) {
        let run = code(&plan.describe(*run));
        _ = writeln!(text, "<details><summary>{run}</summary><pre>{}</pre></details>", escape(error));
    }
    text + &if count > MOST_FAILURES { format!("<p>And {} more.</p>\n", count - MOST_FAILURES) } else { String::new() }
}

/// Enough decimals for two digits of a typical interval in a column, or else for four of its largest mean.
fn decimals(estimates: &[Option<Estimate>]) -> usize {
    let estimates = || estimates.iter().flatten();
    let largest = estimates().map(|estimate| estimate.mean.abs()).fold(0.0, f64::max);
    let margins = estimates().filter_map(|estimate| Some(estimate.spread?.margin)).filter(|margin| *margin > 0.0);
    let places = |value: f64, digits: f64| (digits - 1.0 - value.log10().floor()).clamp(0.0, 50.0) as usize;
    let mut margins: Vec<f64> = margins.collect();
    margins.sort_by(f64::total_cmp);
    match margins.get(margins.len() / 4) {
        Some(margin) => places(*margin, 2.0).min(places(largest, 5.0)),
        None if estimates().all(|estimate| estimate.mean.fract() == 0.0) => 0,
        None => places(largest, 4.0),
    }
}

fn table(plan: &Plan, findings: &Findings) -> String {
    let shown = &findings.finals[..findings.finals.len().min(MOST_ROWS)];
    let column = |metric: usize| {
        let estimates: Vec<Option<Estimate>> = shown.iter().map(|finals| Estimate::of(&finals[metric])).collect();
        let places = decimals(&estimates);
        let cell = |estimate: Option<Estimate>| {
            let Some(Estimate { count, mean, spread }) = estimate else { return "<td>–</td><td></td>".into() };
            let mut rest = spread.map_or(String::new(), |spread| format!("± {:.places$}", spread.margin));
            rest.extend((count < plan.request.seeds as usize).then(|| format!(" (n = {count})")));
            format!("<td>{mean:.places$}</td><td class=\"margin\">{rest}</td>")
        };
        estimates.into_iter().map(cell).collect::<Vec<String>>()
    };
    let columns: Vec<Vec<String>> = (0..plan.metrics.len()).map(column).collect();
    let mut text = String::from("<h2>Summary</h2>\n<table>\n<caption><b>Table 1.</b> Final metrics");
    if plan.request.seeds > 1 {
        let seeds = plan.request.seeds;
        _ = write!(text, ": the mean of {seeds} runs ± half the width of its 95% confidence interval (Student's t)");
    }
    if shown.len() < plan.settings.len() {
        _ = write!(text, ". These are the first {MOST_ROWS} settings; summary.csv has them all");
    }
    text += ".</caption>\n<thead><tr>";
    text.extend(plan.names().map(|name| format!("<th class=\"varied\">{}</th>", escape(name))));
    text.extend(plan.metrics.iter().map(|name| format!("<th colspan=\"2\">{}</th>", escape(name))));
    text += "</tr></thead>\n";
    for (row, setting) in plan.settings.iter().take(shown.len()).enumerate() {
        text += "<tr>";
        text.extend(setting.values.iter().map(|value| format!("<td class=\"varied\">{}</td>", escape(value))));
        text.extend(columns.iter().map(|column| column[row].as_str()));
        text += "</tr>\n";
    }
    text + "</table>\n"
}
