//! A varied name as the axis of a chart.

use super::chart::Axis;
use crate::sweep::vary::Quantity;
use std::collections::HashMap;

/// The values of one varied name, and where each lies on an axis.
pub struct Factor {
    pub name: String,
    pub axis: Axis,
    pub is_numeric: bool,
    pub levels: Vec<(f64, String)>,
    /// By setting.
    pub level: Vec<usize>,
    /// How widely to spread marks that have the same value, so that none hides another.
    pub elbow_room: f64,
}

/// About this many letters fit along an axis.
const LETTERS: f64 = 36.0;

impl Factor {
    pub fn new<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Self {
        let (mut texts, mut known) = (Vec::new(), HashMap::new());
        let mut level_of = |text| {
            *known.entry(text).or_insert_with(|| {
                texts.push(text);
                texts.len() - 1
            })
        };
        let level = values.map(&mut level_of).collect();
        let numbers = texts.iter().map(|text| Quantity::parse(text)).collect::<Option<Vec<_>>>();
        let numbers = numbers.filter(|numbers| numbers.iter().all(|number| number.unit == numbers[0].unit));
        let place = |nth: usize| numbers.as_ref().map_or(nth as f64, |numbers| numbers[nth].value);
        let levels: Vec<(f64, String)> = (0..texts.len()).map(|nth| (place(nth), texts[nth].into())).collect();

        let mut places: Vec<f64> = levels.iter().map(|level| level.0).collect();
        places.sort_by(f64::total_cmp);
        let gaps = || places.windows(2).map(|pair| pair[1] - pair[0]);
        let gap = gaps().reduce(f64::min).unwrap_or(1.0);
        let length = gaps().sum::<f64>() + gap;
        // Values are written on the axis where they have room. Names that have none are cut short, or skipped.
        let room = (LETTERS * gap / length) as usize;
        let (title, marks) = match numbers.as_ref().map(|numbers| numbers[0].unit.as_str()) {
            None => {
                let cut = |(x, text): &(f64, String)| (*x, shortened(text, room.max(6) - 1));
                (name.into(), levels.iter().step_by((6.0 * length / LETTERS).ceil() as usize).map(cut).collect())
            }
            Some(_) if texts.iter().all(|text| text.len() < room) => (name.into(), levels.clone()),
            Some("") => (name.into(), Vec::new()),
            Some(unit) => (format!("{name} ({unit})"), Vec::new()),
        };
        let (is_numeric, elbow_room) =
            (numbers.is_some(), if levels.len() > 1 { (0.35 * gap).min(0.1 * length) } else { 1.0 });
        Self { name: name.into(), axis: Axis { title, marks }, is_numeric, levels, level, elbow_room }
    }

    /// Where the `nth` of `count` marks with a setting's value lies.
    pub fn place(&self, setting: usize, nth: usize, count: usize) -> f64 {
        self.levels[self.level[setting]].0 + self.elbow_room * ((nth as f64 + 0.5) / count as f64 - 0.5)
    }

    pub fn labels(&self) -> Vec<String> {
        self.levels.iter().map(|level| level.1.clone()).collect()
    }
}

/// Keeps the end, which is where paths differ.
fn shortened(text: &str, most: usize) -> String {
    match text.chars().count().saturating_sub(most) {
        0 => text.into(),
        extra => std::iter::once('…').chain(text.chars().skip(extra + 1)).collect(),
    }
}
