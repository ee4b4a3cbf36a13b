//! One panel of a figure, as SVG.

use crate::sweep::stats::Estimate;
use plotters::coord::Shift;
use plotters::prelude::*;

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const FONT: (&str, u32) = ("sans-serif", 15);
const INK: RGBColor = RGBColor(40, 40, 40);

pub struct Panel {
    pub x: Axis,
    pub y_title: String,
    pub style: Style,
    pub curves: Vec<Curve>,
}

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    /// The places to mark, and their labels. With none, round numbers are marked.
    pub marks: Vec<(f64, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Means with error bars, joined by lines or not.
    Joined,
    Apart,
    /// A line in a band.
    Band,
}

pub struct Curve {
    pub color: RGBColor,
    /// The shape of its markers, which tells curves apart in print. See [`SYMBOLS`].
    pub symbol: usize,
    pub means: Vec<(f64, Estimate)>,
    /// Single runs.
    pub dots: Vec<(f64, f64)>,
}

pub const SYMBOLS: [char; 3] = ['●', '■', '▲'];

/// The range of `values` with some room at each end.
fn padded(values: impl Iterator<Item = f64>, share: f64) -> std::ops::Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 0.0) };
    let room = if high - low > 1e-9 * high.abs() { share * (high - low) } else { (0.1 * low.abs()).max(1.0) };
    low - room..high + room
}

/// A round number on an axis, without the error of binary fractions.
fn label(value: f64, span: f64) -> String {
    let places = (3.0 - span.log10()).clamp(0.0, 60.0) as usize;
    match format!("{value:.places$}").parse().unwrap_or(value) + 0.0 {
        round if round == 0.0 || (1e-4..1e6).contains(&round.abs()) => round.to_string(),
        round => format!("{round:e}"),
    }
}

impl Panel {
    pub fn svg(&self, size: (u32, u32)) -> std::io::Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area()).map_err(std::io::Error::other)?;
        Ok(svg)
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>) -> Drawn {
        let means = || self.curves.iter().flat_map(|curve| &curve.means);
        let dots = || self.curves.iter().flat_map(|curve| &curve.dots);
        let marks: Vec<f64> = self.x.marks.iter().map(|mark| mark.0).collect();
        let room = if self.style == Style::Band { 0.0 } else { (0.5 / marks.len() as f64).clamp(0.05, 0.3) };
        let across =
            padded(means().map(|mean| mean.0).chain(marks.clone()), if marks.is_empty() { room / 6.0 } else { room });
        let ends = means().flat_map(|(_, estimate)| estimate.interval().unwrap_or([estimate.mean; 2]));
        let up = padded(ends.chain(dots().map(|dot| dot.1)), 0.06);
        let spans = [&across, &up].map(|range| range.end - range.start);
        let round = plotters::coord::types::RangedCoordf64::from(across.clone()).key_points(6);
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .margin_right(18)
            .x_label_area_size(40)
            .y_label_area_size(62)
            .build_cartesian_2d(
            Marked { range: across, marks: if marks.is_empty() { round } else { marks } },
            up,
        )?;
        let x_label = |value: &f64| match self.x.marks.iter().find(|mark| mark.0 == *value) {
            Some((_, text)) => text.clone(),
            None => label(*value, spans[0]),
        };
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(232, 232, 232))
            .axis_style(INK)
            .label_style(FONT.into_font().color(&INK))
            .y_labels(9)
            .x_label_formatter(&x_label)
            .y_label_formatter(&|value| label(*value, spans[1]))
            .x_desc(&self.x.title)
            .y_desc(&self.y_title)
            .draw()?;
        for Curve { color, dots, means, .. } in &self.curves {
            chart.draw_series(dots.iter().map(|dot| Circle::new(*dot, 2, color.mix(0.22).filled())))?;
            let edge = |side: usize| means.iter().filter_map(move |(x, it)| Some((*x, it.interval()?[side])));
            let band: Vec<(f64, f64)> = edge(0).chain(edge(1).rev()).collect();
            chart.draw_series((self.style == Style::Band).then(|| Polygon::new(band, color.mix(0.15))))?;
        }
        for Curve { color, symbol, means, .. } in &self.curves {
            let points = || means.iter().map(|(x, estimate)| (*x, estimate.mean));
            if self.style != Style::Apart {
                chart.draw_series(LineSeries::new(points(), color.stroke_width(1)))?;
            }
            if self.style == Style::Band {
                continue;
            }
            let bars = means.iter().filter_map(|(x, estimate)| Some(estimate.interval()?.map(|end| (*x, end))));
            chart.draw_series(bars.map(|bar| PathElement::new(bar, color.stroke_width(1))))?;
            let (fill, at) = (color.filled(), EmptyElement::at);
            match symbol % SYMBOLS.len() {
                0 => chart.draw_series(points().map(|point| Circle::new(point, 3, fill))),
                1 => chart.draw_series(points().map(|point| at(point) + Rectangle::new([(-3, -3), (3, 3)], fill))),
                _ => chart.draw_series(points().map(|point| TriangleMarker::new(point, 4, fill))),
            }?;
        }
        area.present()
    }
}

/// A linear axis that is marked at given places.
struct Marked {
    range: std::ops::Range<f64>,
    marks: Vec<f64>,
}

impl Ranged for Marked {
    type FormatOption = plotters::coord::ranged1d::DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        plotters::coord::types::RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: plotters::coord::ranged1d::KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.marks.clone()
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.range.clone()
    }
}
