//! Merges a complete store into `results.csv`, `summary.csv`, `series.csv` and the report.

use super::plan::{Plan, Run};
use super::report;
use super::stats::{Estimate, number};
use super::store::{Outcome, REPORT, RESULTS, SERIES, SUMMARY, Store};
use super::vary::Quantity;
use crate::error::{Error, Result};
use crate::output::{PendingFile, as_text};
use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;

/// The report draws the time series of at most this many settings, at about this many ticks.
const DRAWN_SETTINGS: usize = 40;
const DRAWN_TICKS: u32 = 120;

/// What the report shows.
#[derive(Default)]
pub struct Findings {
    /// The final values that are numbers, by setting and metric.
    pub finals: Vec<Vec<Vec<f64>>>,
    /// For some of the settings, by metric: the estimate at some of the ticks.
    pub courses: BTreeMap<usize, Vec<Vec<(u32, Estimate)>>>,
    pub failures: Vec<(Run, String)>,
    pub adapters: BTreeSet<String>,
}

/// The columns that the tables have of their own.
const OWN_COLUMNS: [&str; 11] =
    ["seed", "hash", "ticks", "status", "tick", "metric", "runs", "mean", "sd", "ci95_low", "ci95_high"];

/// Quotes a user's text if a spreadsheet or a CSV reader could take it for anything else.
fn cell(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_./".contains(letter);
    let is_number = Quantity::parse(text).is_some_and(|quantity| quantity.unit.is_empty()) || text == "-inf";
    if is_number || text.chars().all(is_plain) { text.into() } else { as_text(text) }
}

/// The varied names and the metrics' names. One that is taken gets its table's name in front, as in `params.seed`.
fn columns(plan: &Plan) -> [Vec<String>; 2] {
    let column = |table: &str, name: &str, is_taken: bool| match is_taken {
        true => cell(&format!("{table}.{name}")),
        false => cell(name),
    };
    let is_taken = |name: &str| OWN_COLUMNS[..5].contains(&name) || plan.names().any(|varied| varied == name);
    [
        plan.names().map(|name| column("params", name, OWN_COLUMNS.contains(&name))).collect(),
        plan.metrics.iter().map(|name| column("metrics", name, is_taken(name))).collect(),
    ]
}

struct Table(PendingFile);

impl Table {
    fn row(&mut self, parts: &[&[String]]) -> Result<()> {
        self.0.write_with(|writer| writeln!(writer, "{}", parts.concat().join(",")))
    }
}

/// Writes every table and the report, and gives the runs that failed with their errors.
pub fn merge(store: &Store) -> Result<Vec<(Run, String)>> {
    let plan = store.plan;
    let create = |name| PendingFile::create(store.folder.join(name)).map(Table);
    let own = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>();
    let (mut results, mut summary) = (create(RESULTS)?, create(SUMMARY)?);
    let mut series = plan.request.series.then(|| create(SERIES)).transpose()?;
    let [names, metrics] = columns(plan);
    results.row(&[&names, &own(&["seed", "hash"]), &metrics, &own(&["ticks", "status"])])?;
    summary.row(&[&names, &own(&OWN_COLUMNS[5..])])?;
    series.iter_mut().try_for_each(|series| series.row(&[&names, &own(&["seed", "tick"]), &metrics]))?;

    let mut findings = Findings::default();
    for (index, setting) in plan.settings.iter().enumerate() {
        let values: Vec<String> = setting.values.iter().map(|value| cell(value)).collect();
        let mut finals = vec![Vec::new(); metrics.len()];
        let mut course = Course::new(setting.ticks, index % plan.settings.len().div_ceil(DRAWN_SETTINGS) == 0);
        for run in plan.runs_of(index) {
            let start = [&values[..], &[run.seed.to_string()]].concat();
            let lost = || Error::Unfinished(format!("the result of {} has gone", plan.describe(run)));
            match store.read(run).ok_or_else(lost)?.outcome {
                Outcome::Ok { hash, ticks, metrics, run: details } => {
                    let cells: Vec<String> = metrics.iter().map(|value| cell(value)).collect();
                    results.row(&[&start, &[hash], &cells, &[ticks.to_string(), "ok".into()]])?;
                    finals.iter_mut().zip(&metrics).for_each(|(finals, value)| finals.extend(number(value)));
                    let adapter: Vec<&str> =
                        ["adapter", "driver"].iter().flat_map(|key| details[key].as_str()).collect();
                    findings.adapters.insert(adapter.join(", "));
                    series.iter_mut().try_for_each(|series| course.copy(store, run, &start.join(","), series))?;
                }
                Outcome::Failed { error, .. } => {
                    results.row(&[&start, &vec![String::new(); metrics.len() + 2], &["failed".into()]])?;
                    findings.failures.push((run, error));
                }
            }
        }
        for (metric, finals) in plan.metrics.iter().zip(&finals) {
            summary.row(&[&values, &[cell(metric), finals.len().to_string()], &figures(Estimate::of(finals))])?;
        }
        findings.finals.push(finals);
        findings.courses.extend((!course.values.is_empty()).then(|| (index, course.estimates(metrics.len()))));
    }

    let (mut page, html) = (create(REPORT)?, report::html(plan, &findings));
    page.0.write_with(|writer| writer.write_all(html?.as_bytes()))?;
    // `results.csv` comes last, so that whoever waits for it finds the rest.
    PendingFile::commit_all(series.into_iter().chain([summary, page, results]).map(|table| table.0))?;
    store.remove_leftovers();
    Ok(findings.failures)
}

fn figures(estimate: Option<Estimate>) -> [String; 4] {
    let (spread, interval) = (estimate.and_then(|it| it.spread), estimate.and_then(|it| it.interval()));
    [estimate.map(|it| it.mean), spread.map(|it| it.deviation), interval.map(|it| it[0]), interval.map(|it| it[1])]
        .map(|figure| figure.map_or(String::new(), |figure| format!("{figure:?}")))
}

/// The time series of one setting's runs, thinned for drawing.
struct Course {
    /// The least ticks between the samples to keep. None keeps none.
    gap: Option<u32>,
    last: u32,
    /// By tick and metric.
    values: BTreeMap<(u32, usize), Vec<f64>>,
    /// The runs that were sampled at each tick.
    runs: BTreeMap<u32, usize>,
}

impl Course {
    fn new(ticks: u32, is_drawn: bool) -> Self {
        let gap = is_drawn.then_some(ticks.div_ceil(DRAWN_TICKS));
        Self { gap, last: ticks, values: BTreeMap::new(), runs: BTreeMap::new() }
    }

    /// Appends a run's rows to `series`, each after `start`.
    fn copy(&mut self, store: &Store, run: Run, start: &str, series: &mut Table) -> Result<()> {
        let path = store.series_path(run);
        let unreadable = |cause| Error::Unfinished(format!("cannot read {}: {cause}", path.display()));
        let mut next = 0;
        for line in std::io::BufReader::new(std::fs::File::open(&path).map_err(unreadable)?).lines().skip(1) {
            let line = line.map_err(unreadable)?;
            series.0.write_with(|writer| writeln!(writer, "{start},{line}"))?;
            let mut cells = line.split(',');
            let tick =
                cells.next().and_then(|tick| tick.parse::<u32>().ok()).filter(|tick| *tick >= self.last.min(next));
            let (Some(tick), Some(gap)) = (tick, self.gap) else { continue };
            next = tick.saturating_add(gap);
            *self.runs.entry(tick).or_default() += 1;
            for (metric, value) in cells.enumerate().filter_map(|(metric, cell)| Some((metric, number(cell)?))) {
                self.values.entry((tick, metric)).or_default().push(value);
            }
        }
        Ok(())
    }

    /// Only up to where the first run stopped, because a mean of the runs that lasted longer would be biased.
    fn estimates(&self, metrics: usize) -> Vec<Vec<(u32, Estimate)>> {
        let all = self.runs.values().max();
        let of_metric = |metric| {
            let kept = self.values.iter().filter(|((tick, other), _)| *other == metric && self.runs.get(tick) == all);
            kept.filter_map(|((tick, _), values)| Some((*tick, Estimate::of(values)?))).collect()
        };
        (0..metrics).map(of_metric).collect()
    }
}
