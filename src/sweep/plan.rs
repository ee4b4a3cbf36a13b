//! Lists a sweep's runs, and checks every setting before any of them starts.

use super::vary::{MOST_SETTINGS, Vary};
use crate::error::{Error, Result};
use crate::model::{Model, Number};
use rand_distr::{Distribution, Open01};
use std::collections::BTreeSet;

const MOST_RUNS: usize = 10_000_000;

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub world: String,
    /// `NAME=VALUE` for all runs.
    pub fixed: Vec<String>,
    pub vary: Vec<Vary>,
    /// The points of a Latin hypercube. With none, every combination is run.
    pub latin: Option<u32>,
    /// Replicates of each setting. Their seeds count up from `first_seed`, or from the world's own.
    pub seeds: u32,
    pub first_seed: Option<u64>,
    pub ticks: Option<u32>,
    /// Whether to keep the metrics of every sampled tick.
    pub series: bool,
}

pub struct Plan {
    pub request: Request,
    /// The world with nothing varied.
    pub base: Model,
    pub settings: Vec<Setting>,
    pub first_seed: u64,
    pub metrics: Vec<String>,
    /// Those of the first setting that has any.
    pub warnings: Option<String>,
}

pub struct Setting {
    /// One for each varied name.
    pub values: Vec<String>,
    pub ticks: u32,
    fingerprint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub setting: usize,
    pub seed: u64,
}

impl Request {
    fn overrides(&self, values: &[String]) -> Vec<String> {
        let varied = self.vary.iter().zip(values).map(|(vary, value)| format!("{}={value}", vary.name));
        self.fixed.iter().cloned().chain(varied).collect()
    }

    fn load(&self, values: &[String]) -> Result<Model> {
        let mut model = crate::load(&self.world, &self.overrides(values))?;
        model.ticks = self.ticks.unwrap_or(model.ticks);
        Ok(model)
    }

    /// A name that something else overrides would label its rows with values that were never used.
    fn require_distinct_names(&self) -> Result<()> {
        let key = |name: &str| name.trim().trim_start_matches("params.").to_owned();
        let fixed: BTreeSet<String> = self.fixed.iter().filter_map(|set| Some(key(set.split_once('=')?.0))).collect();
        let mut seen = BTreeSet::new();
        for Vary { name, .. } in &self.vary {
            let cause = match name.as_str() {
                "world.seed" => "use `--seeds N`, and `--seed S` for the first of them",
                "world.ticks" if self.ticks.is_some() => "`--ticks` sets it too",
                _ if fixed.contains(&key(name)) => "`--set` sets it too",
                _ if !seen.insert(key(name)) => "it is varied already",
                _ => continue,
            };
            return Err(Error::Input(format!("cannot vary `{name}`: {cause}")));
        }
        Ok(())
    }

    /// Every combination, with the last name changing fastest.
    fn grid(&self) -> Result<Vec<Vec<String>>> {
        self.vary.iter().try_fold(vec![Vec::new()], |points, vary| {
            let levels = vary.levels()?;
            if points.len().saturating_mul(levels.len()) > MOST_SETTINGS {
                return Err(Error::Input(format!("this is more than {MOST_SETTINGS} settings; try `--latin N`")));
            }
            let extend =
                |point: Vec<String>| levels.iter().map(move |level| [&point[..], std::slice::from_ref(level)].concat());
            Ok(points.into_iter().flat_map(extend).collect())
        })
    }

    /// Cuts each name's range into `count` equal parts, and takes one value from each part in a random order.
    fn hypercube(&self, count: usize, base: &Model, seed: u64) -> Result<Vec<Vec<String>>> {
        if self.vary.is_empty() || !(1..=MOST_SETTINGS).contains(&count) {
            return Err(Error::Input(format!("`--latin` takes 1 to {MOST_SETTINGS} points, and needs a `--vary`")));
        }
        let mut points = vec![Vec::new(); count];
        for (stream, vary) in (0..).zip(&self.vary) {
            let mut random = rand_pcg::Pcg64::new(seed.into(), stream);
            let mut draw = || -> f64 { Open01.sample(&mut random) };
            let mut parts: Vec<usize> = (0..count).collect();
            parts.sort_by_cached_key(|_| draw().to_bits());
            let param = base.params.iter().position(|param| param == vary.name.trim_start_matches("params."));
            let is_float = param.is_some_and(|param| matches!(base.dials[param], Number::Float(_)));
            for (point, part) in points.iter_mut().zip(parts) {
                point.push(vary.at((part as f64 + draw()) / count as f64, is_float));
            }
        }
        // Among few values a point can come up twice, and its runs would be the same.
        let mut seen = BTreeSet::new();
        points.retain(|point| seen.insert(point.clone()));
        Ok(points)
    }
}

impl Plan {
    pub fn new(request: Request) -> Result<Self> {
        request.require_distinct_names()?;
        let base = request.load(&[])?;
        let first_seed = request.first_seed.unwrap_or(base.seed);
        let points = match request.latin {
            Some(count) => request.hypercube(count as usize, &base, first_seed)?,
            None => request.grid()?,
        };
        if !(1..=MOST_RUNS).contains(&points.len().saturating_mul(request.seeds as usize)) {
            return Err(Error::Input(format!("a sweep has from 1 to {MOST_RUNS} runs")));
        }
        let (mut settings, mut metrics, mut warnings) = (Vec::new(), None, None);
        for values in points {
            let model = request.load(&values)?;
            let names: Vec<String> = model.metrics.iter().map(|metric| metric.name.clone()).collect();
            if *metrics.get_or_insert_with(|| names.clone()) != names {
                return Err(Error::Input("every setting of a sweep must have the same metrics".into()));
            }
            warnings =
                warnings.or_else(|| (!model.warnings.is_empty()).then(|| model.sources.warnings(&model.warnings)));
            settings.push(Setting { values, ticks: model.ticks, fingerprint: model.fingerprint() });
        }
        Ok(Self { request, base, settings, first_seed, metrics: metrics.unwrap_or_default(), warnings })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.request.vary.iter().map(|vary| vary.name.as_str())
    }

    /// Every setting has the same seeds, so that runs can be compared in pairs.
    pub fn runs_of(&self, setting: usize) -> impl Iterator<Item = Run> {
        (0..self.request.seeds).map(move |nth| Run { setting, seed: self.first_seed.wrapping_add(nth.into()) })
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        (0..self.settings.len()).flat_map(|setting| self.runs_of(setting))
    }

    pub fn run_count(&self) -> usize {
        self.settings.len() * self.request.seeds as usize
    }

    /// Reads the world again, because a sweep may have more settings than memory has room for.
    pub fn model(&self, setting: usize) -> Result<Model> {
        let model = self.request.load(&self.settings[setting].values)?;
        if model.fingerprint() != self.settings[setting].fingerprint {
            return Err(Error::Unfinished(format!("`{}` was edited while the sweep ran", self.request.world)));
        }
        Ok(model)
    }

    /// A name made from everything that decides the run's result.
    pub fn key(&self, run: Run) -> String {
        let Setting { fingerprint, ticks, .. } = &self.settings[run.setting];
        format!("{}-{}", &blake3::hash(format!("{fingerprint} {ticks}").as_bytes()).to_hex()[..24], run.seed)
    }

    /// The `--set`s that replay a setting.
    pub fn overrides(&self, setting: usize) -> Vec<String> {
        self.request.overrides(&self.settings[setting].values)
    }

    /// As in `tills=3 seed=7`.
    pub fn describe(&self, run: Run) -> String {
        let varied = self.overrides(run.setting).into_iter().skip(self.request.fixed.len());
        varied.chain([format!("seed={}", run.seed)]).collect::<Vec<_>>().join(" ")
    }
}
