//! Means and their confidence intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub count: usize,
    pub mean: f64,
    /// The sample's standard deviation, and half the width of Student's 95% interval. One value has neither.
    pub spread: Option<Spread>,
}

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub deviation: f64,
    pub margin: f64,
}

impl Estimate {
    /// None if there are no `values`.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len();
        let spread = StudentsT::new(0.0, 1.0, count as f64 - 1.0).ok().map(|student| {
            let deviation = values.std_dev();
            Spread { deviation, margin: student.inverse_cdf(0.975) * deviation / (count as f64).sqrt() }
        });
        (count > 0).then(|| Self { count, mean: values.mean(), spread })
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        self.spread.map(|spread| [self.mean - spread.margin, self.mean + spread.margin])
    }
}

/// A metric's text as a number. A bool counts as 0 or 1. Nulls, names and infinities have no mean.
pub fn number(cell: &str) -> Option<f64> {
    cell.parse::<bool>().map(f64::from).or_else(|_| cell.parse()).ok().filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        // Tables give 2.7764 for four degrees of freedom.
        let [low, high] = Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap().interval().unwrap();
        let margin = 2.7764 * (2.5_f64 / 5.0).sqrt();
        assert!((low - (3.0 - margin)).abs() < 1e-4 && (high - (3.0 + margin)).abs() < 1e-4);
        assert!(Estimate::of(&[1.0]).unwrap().interval().is_none() && Estimate::of(&[]).is_none());
    }
}
