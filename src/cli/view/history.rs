//! The metrics so far, thinned out as a run gets long, so that plots stay quick and memory flat.

use scentfield::sim::Sample;

const MOST_POINTS: usize = 1000;

#[derive(Default)]
pub struct History {
    samples: Vec<Sample>,
    /// The least ticks between two that are kept. The latest is kept regardless, until the next comes.
    spacing: u32,
}

impl History {
    pub fn add(&mut self, sample: Sample) {
        if let [.., earlier, latest] = &self.samples[..]
            && latest.tick - earlier.tick < self.spacing
        {
            self.samples.pop();
        }
        self.samples.pop_if(|latest| latest.tick >= sample.tick);
        self.samples.push(sample);
        if self.samples.len() > MOST_POINTS {
            let ticks = self.samples[MOST_POINTS].tick - self.samples[0].tick;
            self.spacing = 2 * ticks / MOST_POINTS as u32;
            self.samples = std::mem::take(&mut self.samples).into_iter().step_by(2).collect();
        }
    }

    /// Ticks and values.
    pub fn points(&self, metric: usize) -> Vec<[f64; 2]> {
        let point = |sample: &Sample| Some([sample.tick.into(), sample.values.get(metric)?.as_f64()?]);
        self.samples.iter().filter_map(point).filter(|[_, value]| value.is_finite()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_ends_and_an_even_spread() {
        let mut history = History::default();
        (0..=200_000).for_each(|tick| history.add(Sample { tick, values: vec![scentfield::sim::Value::Int(1)] }));
        let points = history.points(0);
        assert!((MOST_POINTS / 2..=MOST_POINTS).contains(&points.len()));
        assert_eq!([points[0][0], points[points.len() - 1][0]], [0.0, 200_000.0]);
        assert!(points.windows(2).all(|pair| pair[1][0] - pair[0][0] < 600.0));
    }
}
