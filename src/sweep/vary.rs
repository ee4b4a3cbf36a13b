//! What follows `--vary`: a name, and a list or a range of values for it.

use crate::error::{Error, Result};
use std::collections::BTreeSet;

/// More settings than this is a slip of the keyboard.
pub const MOST_SETTINGS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Vary {
    pub name: String,
    values: Values,
    written: String,
}

#[derive(Clone, Debug)]
enum Values {
    List(Vec<String>),
    /// A range with no step.
    Between(Quantity, Quantity),
}

/// A number as it was written, such as `2.50min`.
#[derive(Clone, Debug)]
pub struct Quantity {
    pub value: f64,
    pub unit: String,
    /// Digits after the point. None for a whole number written without one.
    decimals: Option<usize>,
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "");
        let number = |end: usize| Some((text.get(..end)?.parse().ok().filter(|value: &f64| value.is_finite())?, end));
        let (value, end) = (1..=text.len().min(64)).rev().find_map(number)?;
        let (digits, unit) = text.split_at(end);
        let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
        let decimals = fraction.saturating_sub(exponent.parse().ok()?).clamp(1, 50) as usize;
        unit.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '/').then(|| Self {
            value,
            unit: unit.into(),
            decimals: digits.contains(['.', 'e', 'E']).then_some(decimals),
        })
    }
}

/// Rounding hides the error of binary fractions, and a float keeps its point so that a parameter keeps its type.
fn show(value: f64, decimals: Option<usize>, unit: &str) -> String {
    let rounded = format!("{value:.*}", decimals.unwrap_or(0)).parse().unwrap_or(value) + 0.0;
    format!("{rounded}{}{unit}", if decimals.is_some() && rounded.fract() == 0.0 { ".0" } else { "" })
}

/// Cuts at the commas that are outside brackets and quotes.
fn split(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0, None);
    let is_cut = |letter: char| {
        match (letter, quote) {
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            ('"' | '\'', _) => quote = Some(letter),
            ('[' | '{' | '(', _) => depth += 1,
            (']' | '}' | ')', _) => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    };
    text.split(is_cut).map(str::trim).collect()
}

/// The ends of `a..b` or `a..b:step`, and any step. None for other text, such as a path.
fn range(text: &str) -> Option<(Quantity, Quantity, Option<&str>)> {
    let (low, rest) = text.split_once("..")?;
    let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step)));
    Some((Quantity::parse(low)?, Quantity::parse(high)?, step))
}

fn steps(low: &Quantity, high: &Quantity, step: Option<&str>) -> Result<Vec<String>, String> {
    if step.is_none() && low.decimals.or(high.decimals).is_some() {
        return Err("a range of fractions needs a step, as in `0..1:0.25`, or else `--latin N`".into());
    }
    let step = Quantity::parse(step.unwrap_or("1"))
        .filter(|step| step.value > 0.0 && (step.unit.is_empty() || step.unit == low.unit))
        .ok_or("a step is a number above 0, in the unit of the ends")?;
    let last = ((high.value - low.value) / step.value + 1e-9).floor();
    if last >= MOST_SETTINGS as f64 {
        return Err(format!("this is more than {MOST_SETTINGS} values"));
    }
    let decimals = low.decimals.max(high.decimals).max(step.decimals);
    Ok((0..=last as u32).map(|nth| show(low.value + f64::from(nth) * step.value, decimals, &low.unit)).collect())
}

impl Vary {
    /// Reads `NAME=a,b,c`, in which any value may be a range: `1..5` or `0..1:0.25`, with both ends included.
    pub fn parse(written: &str) -> Result<Self> {
        let refuse = |cause: String| Error::Input(format!("--vary {written}: {cause}"));
        let (name, values) =
            written.split_once('=').ok_or_else(|| refuse("expected NAME=a,b,c or NAME=a..b".into()))?;
        let values = Self::values(&split(values)).map_err(refuse)?;
        Ok(Self { name: name.trim().into(), values, written: written.into() })
    }

    fn values(items: &[&str]) -> Result<Values, String> {
        let mut list = Vec::new();
        for item in items {
            match range(item) {
                None if item.is_empty() => return Err("a value is missing".into()),
                None => list.push((*item).to_owned()),
                Some((low, high, _)) if low.unit != high.unit => return Err("both ends need the same unit".into()),
                Some((low, high, _)) if low.value > high.value => return Err("the lower end comes first".into()),
                Some((low, high, None)) if items.len() == 1 => return Ok(Values::Between(low, high)),
                Some((low, high, step)) => list.extend(steps(&low, &high, step)?),
            }
        }
        let mut seen = BTreeSet::new();
        match list.iter().find(|value| !seen.insert(*value)) {
            Some(twice) => Err(format!("`{twice}` is there twice; for more runs of a setting, use `--seeds N`")),
            None => Ok(Values::List(list)),
        }
    }

    pub fn written(&self) -> &str {
        &self.written
    }

    /// Every value, for a grid.
    pub fn levels(&self) -> Result<Vec<String>> {
        match &self.values {
            Values::List(list) => Ok(list.clone()),
            Values::Between(low, high) => {
                steps(low, high, None).map_err(|cause| Error::Input(format!("--vary {}: {cause}", self.written)))
            }
        }
    }

    /// The value a `share` of the way along, from 0 up to 1. Whole ends give whole numbers, unless it `is_float`.
    pub fn at(&self, share: f64, is_float: bool) -> String {
        match &self.values {
            Values::List(list) => list[((share * list.len() as f64) as usize).min(list.len() - 1)].clone(),
            Values::Between(low, high) if is_float || low.decimals.or(high.decimals).is_some() => {
                let width = high.value - low.value;
                show(low.value + share * width, Some((6.0 - width.log10()).clamp(1.0, 50.0) as usize), &low.unit)
            }
            Values::Between(low, high) => {
                show((low.value + share * (high.value - low.value + 1.0)).floor().min(high.value), None, &low.unit)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(text: &str) -> Result<String> {
        Ok(Vary::parse(text)?.levels()?.join(" "))
    }

    #[test]
    fn lists_and_ranges() {
        for (text, expected) in [
            ("a=1, 2,x", "1 2 x"),
            ("a=-1..2", "-1 0 1 2"),
            ("a=0..0.3:0.1", "0.0 0.1 0.2 0.3"),
            ("a=-0.1..0.1:0.1", "-0.1 0.0 0.1"),
            ("a=1e-3..2e-3:5e-4", "0.001 0.0015 0.002"),
            ("a=1..3,10..35:10", "1 2 3 10 20 30"),
            ("a=60/h..120/h:30/h", "60/h 90/h 120/h"),
            ("a=[8,8],[9,9]", "[8,8] [9,9]"),
            ("a='x,y',min(1, 2),../map.txt", "'x,y' min(1, 2) ../map.txt"),
        ] {
            assert_eq!(levels(text).unwrap(), expected);
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("a", "expected NAME="),
            ("a=1,,2", "missing"),
            ("a=1..3,2", "`2` is there twice"),
            ("a=3..1", "lower end"),
            ("a=0..0.5", "needs a step"),
            ("a=0..1:0", "above 0"),
            ("a=1s..2min", "same unit"),
            ("a=0..1:1e-9", "more than"),
        ] {
            let error = levels(text).unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains(text), "{error}");
        }
    }
}
