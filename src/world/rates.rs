//! A CSV of `time,rate`: arrivals an hour, from each time of day on.

use super::Text;
use super::table::Table;
use crate::diagnostic::Diagnostic;
use jiff::civil::Time;

/// `9:00`, `09:00:00` or `9:00 PM`.
pub fn time_of_day(text: &str) -> Option<Time> {
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
    formats.into_iter().find_map(|format| Time::strptime(format, text.trim()).ok())
}

/// Microseconds after midnight, and arrivals a second from then on. `seconds_in` knows the units of time.
pub fn parse(text: &Text, seconds_in: fn(&str) -> Option<f64>) -> Result<Vec<(i128, f64)>, Diagnostic> {
    let at = |line: usize, message: String| {
        Diagnostic::new(text.content.lines().nth(line - 1).map_or(text.span(0..0), |line| text.span_of(line)), message)
    };
    let table = Table::parse(text.content).map_err(|cause| at(1, cause))?;
    let column = |cells: &[String], name: &str| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    let header = table
        .rows
        .iter()
        .enumerate()
        .find_map(|(row, (_, cells))| Some((row + 1, column(cells, "time")?, column(cells, "rate")?)));
    if let (None, Some((line, cells))) = (header, table.rows.first())
        && let Some(name) = ["time", "rate"].into_iter().find(|name| column(cells, name).is_none())
        && column(cells, "time").or(column(cells, "rate")).is_some()
    {
        return Err(at(*line, format!("the header has no `{name}` column")));
    }
    let (first, time_column, rate_column) = header.unwrap_or((0, 0, 1));
    let mut rates: Vec<(i128, f64, usize)> = Vec::new();
    for (line, cells) in &table.rows[first..] {
        let [time, rate] = [time_column, rate_column].map(|column| cells.get(column).map_or("", String::as_str));
        let bad_time = || {
            let cause = match time {
                "" => "this row has no time".into(),
                _ => format!("`{time}` is not a time of day such as 9:00"),
            };
            at(*line, cause).hint("the columns are `time` and `rate`, and times run from 0:00 to 23:59")
        };
        let moment = time_of_day(time).ok_or_else(bad_time)?.duration_since(Time::midnight()).as_micros();
        let (count, unit) = rate.split_once('/').unwrap_or((rate, "h"));
        let per_second =
            table.number(count.trim()).zip(seconds_in(unit.trim())).map(|(count, seconds)| count / seconds);
        let bad_rate = || match table.number(count.trim()) {
            _ if rate.is_empty() => at(*line, "this row has no rate".into()).hint("write 0 for no arrivals"),
            None => at(*line, table.why_no_number(count.trim())).hint("a rate reads 120 or 120/h"),
            Some(_) => at(*line, format!("`{rate}` is not a rate such as 120 or 120/h")),
        };
        rates.push((moment, per_second.filter(|rate| rate.is_finite() && *rate >= 0.0).ok_or_else(bad_rate)?, *line));
        // An unquoted decimal comma makes one cell too many.
        if cells.len() > table.rows[first.saturating_sub(1)].1.len().max(2) {
            return Err(at(*line, "this row has more cells than the first".into()));
        }
    }
    rates.sort_by_key(|(moment, ..)| *moment);
    match rates.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(at(pair[1].2, "an earlier row has this time too".into())),
        None if rates.is_empty() => Err(at(1, "this file has no rows of `time,rate`".into())),
        None => Ok(rates.into_iter().map(|(moment, rate, _)| (moment, rate)).collect()),
    }
}
