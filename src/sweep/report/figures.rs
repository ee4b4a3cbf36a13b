//! Decides which charts suit a sweep's design.

use super::chart::{Axis, Curve, Panel, SYMBOLS, Style};
use super::factor::Factor;
use super::{code, escape};
use crate::sweep::plan::Plan;
use crate::sweep::stats::Estimate;
use crate::sweep::tables::Findings;
use plotters::style::RGBColor;
use std::fmt::Write as _;

/// Okabe and Ito's colours, which those who are colour-blind can tell apart.
const COLORS: [u32; 7] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333];
const MOST_CURVES: usize = 12;
/// The most marks in one panel, to keep the page light.
const MOST_MARKS: usize = 2000;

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
    figures.html.extend((!findings.courses.is_empty()).then_some("<h2>Time series</h2>\n"));
    match &factors[..] {
        _ if findings.courses.is_empty() => {}
        [x, by] if is_grid && x.levels.len() <= MOST_CURVES && findings.courses.len() == plan.settings.len() => {
            for (nth, (_, value)) in by.levels.iter().enumerate() {
                let settings: Vec<usize> = (0..plan.settings.len()).filter(|it| by.level[*it] == nth).collect();
                let case = format!(", for {}", code(&format!("{}={value}", by.name)));
                figures.courses(&metrics, &settings, std::slice::from_ref(x), &case)?;
            }
        }
        _ => figures.courses(&metrics, &findings.courses.keys().copied().collect::<Vec<_>>(), &factors, "")?,
    }
    Ok(figures.html)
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

    /// The mean final values of some settings, each at its place along the axis.
    fn curve(&self, metric: usize, settings: impl Iterator<Item = (usize, f64)>) -> Curve {
        let mean = |(setting, x): (usize, f64)| Some((x, Estimate::of(&self.findings.finals[setting][metric])?));
        let mut means: Vec<(f64, Estimate)> = settings.filter_map(mean).collect();
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        Curve { color: color(0, 1), symbol: 0, means, dots: Vec::new() }
    }

    /// A panel for each metric, with a curve for each value of a second name.
    fn against(&mut self, metrics: &[usize], x: &Factor, by: Option<&Factor>) -> std::io::Result<()> {
        let count = by.map_or(1, |by| by.levels.len());
        let has_dots = by.is_none() && self.plan.request.seeds > 1 && self.plan.run_count() <= MOST_MARKS;
        let curve = |metric: usize, nth: usize| {
            let own = (0..self.plan.settings.len()).filter(|setting| by.is_none_or(|by| by.level[*setting] == nth));
            let dots = |setting: usize| {
                let values = &self.findings.finals[setting][metric];
                values.iter().enumerate().map(move |(nth, y)| (x.place(setting, nth, values.len()), *y))
            };
            let dots = own.clone().filter(|_| has_dots).flat_map(dots).collect();
            let means = self.curve(metric, own.map(|setting| (setting, x.place(setting, nth, count))));
            Curve { color: color(nth, count), symbol: nth, dots, ..means }
        };
        let panel = |metric: &usize| Panel {
            x: x.axis.clone(),
            y_title: self.plan.metrics[*metric].clone(),
            style: if x.is_numeric { Style::Joined } else { Style::Apart },
            curves: (0..count).map(|nth| curve(*metric, nth)).collect(),
        };
        let panels: Vec<Panel> = metrics.iter().map(panel).collect();
        let mut caption = String::from("Final metrics");
        caption.extend((x.levels.len() > 1).then(|| format!(" against {}", code(&x.name))));
        caption.extend(by.map(|by| format!(", for each {}", code(&by.name))));
        caption += &format!(". {}{}", self.marks("bars"), if has_dots { " Pale dots are single runs." } else { "" });
        self.add(&panels, &by.map_or(String::new(), |by| legend(&by.name, &by.labels(), true)), &caption)
    }

    /// One metric, with a panel for each name.
    fn scatter(&mut self, metric: usize, factors: &[Factor]) -> std::io::Result<()> {
        let (count, name) = (self.plan.settings.len(), &self.plan.metrics[metric]);
        // A large prime shuffles a grid, in which a fixed stride could meet only one value of a name.
        let shuffled = |setting: usize| (setting as u64 * 2_654_435_761 % count as u64) as usize;
        let shown = (0..count).filter(|setting| shuffled(*setting) < MOST_MARKS);
        let panel = |x: &Factor| {
            let places = shown.clone().map(|it| (it, x.place(it, shuffled(it), count.min(MOST_MARKS))));
            Panel {
                x: x.axis.clone(),
                y_title: name.clone(),
                style: Style::Apart,
                curves: vec![self.curve(metric, places)],
            }
        };
        let panels: Vec<Panel> = factors.iter().map(panel).collect();
        let which = if count > MOST_MARKS { format!("{MOST_MARKS} of the") } else { "all".into() };
        let (name, marks) = (code(name), self.marks("bars"));
        self.add(&panels, "", &format!("Final {name} against each varied name, for {which} {count} settings. {marks}"))
    }

    /// The time series of some `settings`, which differ in `factors` and have `case` in common.
    fn courses(
        &mut self,
        metrics: &[usize],
        settings: &[usize],
        factors: &[Factor],
        case: &str,
    ) -> std::io::Result<()> {
        let (plan, is_few) = (self.plan, settings.len() <= MOST_CURVES);
        let curve = |metric: usize, nth: usize| {
            let course = self.findings.courses.get(&settings[nth]).into_iter().flat_map(|course| &course[metric]);
            let means =
                course.map(|(tick, it)| ((*tick).into(), Estimate { spread: it.spread.filter(|_| is_few), ..*it }));
            let color = if is_few { color(nth, settings.len()) } else { RGBColor(90, 150, 195) };
            Curve { color, symbol: 0, means: means.collect(), dots: Vec::new() }
        };
        let panel = |metric: &usize| Panel {
            x: Axis { title: "tick".into(), marks: Vec::new() },
            y_title: plan.metrics[*metric].clone(),
            style: Style::Band,
            curves: (0..settings.len()).map(|nth| curve(*metric, nth)).collect(),
        };
        let panels: Vec<Panel> = metrics.iter().map(panel).collect();
        let joined = |part: &dyn Fn(&Factor) -> String| factors.iter().map(part).collect::<Vec<_>>().join(", ");
        let labels: Vec<String> = settings.iter().map(|it| joined(&|x| x.levels[x.level[*it]].1.clone())).collect();
        let legend = (is_few && labels.len() > 1).then(|| legend(&joined(&|x| x.name.clone()), &labels, false));
        let mut caption = match settings.len() {
            _ if is_few => format!("Metrics over time{case}. {}", self.marks("bands")),
            all if all == plan.settings.len() => "Metrics over time. Each line is the mean of one setting.".into(),
            some => format!("Metrics over time, for {some} of the settings. Each line is the mean of one."),
        };
        caption.extend(plan.base.stop.is_some().then_some(" A line ends where the first of its runs stopped."));
        self.add(&panels, &legend.unwrap_or_default(), &caption)
    }
}
