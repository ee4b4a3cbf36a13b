//! The benchmark as an SVG chart.

use super::{Report, Row, SWARM};
use plotters::coord::Shift;
use plotters::prelude::*;

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const COLORS: [RGBColor; 4] =
    [RGBColor(130, 130, 130), RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];

pub fn chart(report: &Report) -> std::io::Result<String> {
    let mut svg = String::new();
    draw(report, &SVGBackend::with_string(&mut svg, (1100, 480)).into_drawing_area()).map_err(std::io::Error::other)?;
    Ok(svg)
}

fn draw(report: &Report, area: &DrawingArea<SVGBackend, Shift>) -> Drawn {
    area.fill(&WHITE)?;
    let (left, right) =
        area.titled(&format!("Scentfield on {}", report.adapter), ("sans-serif", 24))?.split_horizontally(600);
    let (agents, fields): (Vec<&Row>, Vec<&Row>) = report.rows.iter().partition(|row| row.work == SWARM);
    panel(&left, &fields, ["cells along a side", "G cell updates/s"], |row| {
        (row.size.into(), row.cells_per_second / 1e9)
    })?;
    panel(&right, &agents, ["agents", "M agent-steps/s"], |row| (row.agents as f64, row.agent_steps_per_second / 1e6))?;
    area.present()
}

/// A line for each sort of work, over a logarithmic x axis that is marked where there are points.
fn panel(
    area: &DrawingArea<SVGBackend, Shift>,
    rows: &[&Row],
    titles: [&str; 2],
    point: fn(&Row) -> (f64, f64),
) -> Drawn {
    let mut marks: Vec<f64> = rows.iter().map(|row| point(row).0).collect();
    marks.sort_by(f64::total_cmp);
    marks.dedup();
    let (Some(first), Some(last)) = (marks.first(), marks.last()) else { return Ok(()) };
    let top = rows.iter().map(|row| point(row).1).fold(0.0, f64::max);
    let across = (first / 1.3..last * 1.3).log_scale().with_key_points(marks.clone());
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(64)
        .build_cartesian_2d(across, 0.0..top * 1.45)?;
    let font = ("sans-serif", 16);
    let whole = |value: &f64| format!("{value:.0}");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_desc(titles[0])
        .y_desc(titles[1])
        .label_style(font)
        .x_label_formatter(&whole)
        .draw()?;
    let mut works: Vec<&str> = Vec::new();
    rows.iter().for_each(|row| works.extend((!works.contains(&row.work)).then_some(row.work)));
    for (work, color) in works.iter().rev().zip(COLORS.iter().rev()) {
        let points = rows.iter().filter(|row| row.work == *work).map(|row| point(row));
        let line = LineSeries::new(points, color.filled().stroke_width(2)).point_size(4);
        chart
            .draw_series(line)?
            .label(*work)
            .legend(|(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(3)));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(font)
        .background_style(WHITE)
        .draw()
}
