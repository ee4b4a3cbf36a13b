//! Decides which charts suit a sweep's design.

use super::chart::{Axis, Curve, Panel, SYMBOLS, Style};
use super::{code, escape};
use crate::sweep::plan::Plan;
use crate::sweep::stats::Estimate;
use crate::sweep::tables::Findings;
use crate::sweep::vary::Quantity;
use plotters::style::RGBColor;
use std::collections::HashMap;
use std::fmt::Write as _;

/// Okabe and Ito's colours, which those who are colour-blind can tell apart.
const COLORS: [u32; 7] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333];
const MOST_CURVES: usize = 12;
/// The most marks in one panel, to keep the page light.
const MOST_MARKS: usize = 2000;

/// The values of one varied name, and where each lies on an axis.
struct Factor {
    axis: Axis,
    is_numeric: bool,
    levels: Vec<(f64, String)>,
    /// By setting.
    level: Vec<usize>,
}

impl Factor {
    fn new<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Self {
        let (mut texts, mut known) = (Vec::new(), HashMap::new());
        let mut number = |text| *known.entry(text).or_insert_with(|| (texts.len(), texts.push(text)).0);
        let level = values.map(&mut number).collect();
        let numbers = texts.iter().map(|text| Quantity::parse(text)).collect::<Option<Vec<_>>>();
        let numbers = numbers.filter(|numbers| numbers.iter().all(|number| number.unit == numbers[0].unit));
        let place = |nth: usize| numbers.as_ref().map_or(nth as f64, |numbers| numbers[nth].value);
        let levels: Vec<(f64, String)> =
            texts.iter().enumerate().map(|(nth, text)| (place(nth), (*text).into())).collect();
        let mut factor =
            Self { axis: Axis { title: name.into(), marks: Vec::new() }, is_numeric: numbers.is_some(), levels, level };
        // Values are written on the axis where they have room. Names that have none are cut short, or skipped.
        let room = (36.0 * factor.gap() / (factor.width() + factor.gap())) as usize;
        if !factor.is_numeric || texts.iter().all(|text| text.len() < room) {
            let cut = |(x, text): &(f64, String)| (*x, shortened(text, room.max(6) - 1));
            factor.axis.marks = factor.levels.iter().step_by(6_usize.div_ceil(room.max(1))).map(cut).collect();
            factor.axis.marks = if factor.is_numeric { factor.levels.clone() } else { factor.axis.marks };
        } else if let Some(unit) = numbers.map(|numbers| numbers[0].unit.clone()).filter(|unit| !unit.is_empty()) {
            factor.axis.title = format!("{name} ({unit})");
        }
        factor
    }

    fn places(&self) -> Vec<f64> {
        let mut places: Vec<f64> = self.levels.iter().map(|level| level.0).collect();
        places.sort_by(f64::total_cmp);
        places
    }

    /// The least distance between two values.
    fn gap(&self) -> f64 {
        self.places().windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::min).unwrap_or(1.0)
    }

    fn width(&self) -> f64 {
        self.places().windows(2).map(|pair| pair[1] - pair[0]).sum()
    }
}

/// Keeps the end, which is where paths differ.
fn shortened(text: &str, most: usize) -> String {
    match text.chars().count().saturating_sub(most) {
        0 => text.into(),
        extra => std::iter::once('…').chain(text.chars().skip(extra + 1)).collect(),
    }
}

fn color(nth: usize, count: usize) -> RGBColor {
    if count <= COLORS.len() {
        let [_, red, green, blue] = COLORS[nth].to_be_bytes();
        return RGBColor(red, green, blue);
    }
    let shade = colorous::VIRIDIS.eval_continuous(0.88 * nth as f64 / count as f64);
    RGBColor(shade.r, shade.g, shade.b)
}

fn legend(title: &str, labels: &[String], has_symbols: bool) -> String {
    let entry = |(nth, label): (usize, &String)| {
        let RGBColor(red, green, blue) = color(nth, labels.len());
        let symbol = if has_symbols { SYMBOLS[nth % SYMBOLS.len()] } else { '━' };
        format!("<span><b style=\"color:rgb({red},{green},{blue})\">{symbol}</b>{}</span>", escape(label))
    };
    let entries: String = labels.iter().enumerate().map(entry).collect();
    format!("<p class=\"legend\"><span>{}:</span>{entries}</p>\n", escape(title))
}

struct Figures<'a> {
    plan: &'a Plan,
    findings: &'a Findings,
    html: String,
    count: u32,
}

pub fn all(plan: &Plan, findings: &Findings) -> std::io::Result<String> {
    let mut figures = Figures { plan, findings, html: String::new(), count: 0 };
    let factor = |(nth, name)| Factor::new(name, plan.settings.iter().map(|it| it.values[nth as usize].as_str()));
    let mut factors: Vec<Factor> = (0_u32..).zip(plan.names()).map(factor).filter(|it| it.levels.len() > 1).collect();
    let has_values = |metric: &usize| findings.finals.iter().any(|finals| !finals[*metric].is_empty());
    let metrics: Vec<usize> = (0..plan.metrics.len()).filter(has_values).collect();
    if metrics.is_empty() {
        return Ok(String::new());
    }
    figures.html += "<h2>Final metrics</h2>\n";
    let is_grid = plan.request.latin.is_none();
    if is_grid && factors.len() == 2 {
        factors.sort_by_key(|factor| std::cmp::Reverse(factor.levels.len()));
    }
    match &factors[..] {
        [] => figures.against(&metrics, &Factor::new("", std::iter::once("all runs")), None)?,
        [only] if is_grid => figures.against(&metrics, only, None)?,
        [x, by] if is_grid && by.levels.len() <= MOST_CURVES => figures.against(&metrics, x, Some(by))?,
        _ => metrics.iter().try_for_each(|metric| figures.scatter(*metric, &factors))?,
    }
    figures.courses(&metrics).map(|()| figures.html)
}

impl Figures<'_> {
    fn add(&mut self, panels: &[Panel], legend: &str, caption: &str) -> std::io::Result<()> {
        let across = if [1, 2, 4].contains(&panels.len()) { 2 } else { 3 };
        let size = if across == 2 { (460, 270) } else { (330, 240) };
        let panels = panels.iter().map(|panel| panel.svg(size)).collect::<Result<String, _>>()?;
        self.count += 1;
        _ = writeln!(
            self.html,
            "<figure>\n<div class=\"panels\" style=\"--across:{across}\">\n{panels}</div>\n{legend}\
             <figcaption><b>Figure {}.</b> {caption}</figcaption>\n</figure>",
            self.count
        );
        Ok(())
    }

    /// What the marks stand for.
    fn marks(&self, interval: &str) -> String {
        match self.plan.request.seeds {
            1 => "There is one run of each setting.".into(),
            seeds => format!("Means of {seeds} runs, with 95% confidence intervals as {interval}."),
        }
    }

    /// The final values of some `settings`, moved sideways by `shift`.
    fn curve(&self, metric: usize, x: &Factor, settings: impl Iterator<Item = usize>, shift: f64) -> Curve {
        let mean = |setting: usize| {
            Some((x.levels[x.level[setting]].0 + shift, Estimate::of(&self.findings.finals[setting][metric])?))
        };
        let mut means: Vec<(f64, Estimate)> = settings.filter_map(mean).collect();
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        Curve { color: color(0, 1), symbol: 0, means, dots: Vec::new() }
    }

    /// A panel for each metric, with a curve for each value of a second name.
    fn against(&mut self, metrics: &[usize], x: &Factor, by: Option<&Factor>) -> std::io::Result<()> {
        let (settings, seeds) = (0..self.plan.settings.len(), self.plan.request.seeds);
        let count = by.map_or(1, |by| by.levels.len());
        let has_dots = by.is_none() && seeds > 1 && self.plan.run_count() <= MOST_MARKS;
        // Curves and dots are set a little apart, so that none hides another.
        let room = (0.5 * x.gap()).min(if x.levels.len() > 1 { 0.08 * x.width() } else { 1.0 });
        let curve = |metric: usize, nth: usize| {
            let own = settings.clone().filter(|setting| by.is_none_or(|by| by.level[*setting] == nth));
            let shift = if seeds > 1 { room * ((nth as f64 + 0.5) / count as f64 - 0.5) } else { 0.0 };
            let dots = |setting: usize| {
                let values = &self.findings.finals[setting][metric];
                let aside = move |nth: usize| room * ((nth as f64 + 0.5) / values.len() as f64 - 0.5);
                values.iter().enumerate().map(move |(nth, y)| (x.levels[x.level[setting]].0 + aside(nth), *y))
            };
            let dots = own.clone().filter(|_| has_dots).flat_map(dots).collect();
            Curve { color: color(nth, count), symbol: nth, dots, ..self.curve(metric, x, own, shift) }
        };
        let panel = |metric: &usize| Panel {
            x: x.axis.clone(),
            y_title: self.plan.metrics[*metric].clone(),
            style: if x.is_numeric { Style::Joined } else { Style::Apart },
            curves: (0..count).map(|nth| curve(*metric, nth)).collect(),
        };
        let panels: Vec<Panel> = metrics.iter().map(panel).collect();
        let mut caption = String::from("Final metrics");
        caption.extend((x.levels.len() > 1).then(|| format!(" against {}", code(&x.axis.title))));
        caption.extend(by.map(|by| format!(", for each {}", code(&by.axis.title))));
        caption += &format!(". {}{}", self.marks("bars"), if has_dots { " Pale dots are single runs." } else { "" });
        let labels = |by: &Factor| by.levels.iter().map(|level| level.1.clone()).collect::<Vec<_>>();
        self.add(&panels, &by.map_or(String::new(), |by| legend(&by.axis.title, &labels(by), true)), &caption)
    }

    /// One metric, with a panel for each name.
    fn scatter(&mut self, metric: usize, factors: &[Factor]) -> std::io::Result<()> {
        let (count, name) = (self.plan.settings.len(), &self.plan.metrics[metric]);
        // An odd multiplier picks evenly from a grid, where a fixed stride could meet only one value of a name.
        let shown = (0..count).filter(|nth| (*nth as u64 * 2_654_435_761 % count as u64) < MOST_MARKS as u64);
        let panel = |x: &Factor| Panel {
            x: x.axis.clone(),
            y_title: name.clone(),
            style: Style::Apart,
            curves: vec![self.curve(metric, x, shown.clone(), 0.0)],
        };
        let panels: Vec<Panel> = factors.iter().map(panel).collect();
        let which = if count > MOST_MARKS { format!("{MOST_MARKS} of the") } else { "all".into() };
        let (name, marks) = (code(name), self.marks("bars"));
        self.add(&panels, "", &format!("Final {name} against each varied name, for {which} {count} settings. {marks}"))
    }

    fn courses(&mut self, metrics: &[usize]) -> std::io::Result<()> {
        let (plan, courses) = (self.plan, &self.findings.courses);
        if courses.is_empty() {
            return Ok(());
        }
        let is_few = courses.len() <= MOST_CURVES;
        let curve = |(nth, means): (usize, &Vec<(u32, Estimate)>)| {
            let shown = |(tick, it): &(u32, Estimate)| {
                ((*tick).into(), Estimate { spread: it.spread.filter(|_| is_few), ..*it })
            };
            let color = if is_few { color(nth, courses.len()) } else { RGBColor(90, 150, 195) };
            Curve { color, symbol: 0, means: means.iter().map(shown).collect(), dots: Vec::new() }
        };
        let panel = |metric: &usize| Panel {
            x: Axis { title: "tick".into(), marks: Vec::new() },
            y_title: plan.metrics[*metric].clone(),
            style: Style::Band,
            curves: courses.values().map(|course| &course[*metric]).enumerate().map(curve).collect(),
        };
        let labels: Vec<String> = courses.keys().map(|setting| plan.settings[*setting].values.join(", ")).collect();
        let title = plan.names().collect::<Vec<_>>().join(", ");
        let legend = if is_few && labels.len() > 1 { legend(&title, &labels, false) } else { String::new() };
        let mut caption = match is_few {
            true => format!("Metrics over time. {}", self.marks("bands")),
            false => {
                format!("Metrics over time: the means of {} of the {} settings.", labels.len(), plan.settings.len())
            }
        };
        caption.extend(plan.base.stop.is_some().then_some(" A line ends where the first of its runs stopped."));
        self.html += "<h2>Time series</h2>\n";
        self.add(&metrics.iter().map(panel).collect::<Vec<_>>(), &legend, &caption)
    }
}
