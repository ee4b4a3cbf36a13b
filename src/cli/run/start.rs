//! The arguments that say which world to run, afresh or from a checkpoint.

use crate::cli::{WorldArgs, say};
use scentfield::{Checkpoint, Error, Gpu, Model, Result, Sim};
use std::path::PathBuf;

/// What every command that runs a world takes.
#[derive(clap::Args)]
pub struct RunArgs {
    /// A .toml or .json file, or the name of a built-in world. A checkpoint brings its own
    #[arg(required_unless_present = "resume")]
    pub world: Option<String>,
    /// Change a parameter or a dotted key, as in `world.size=[512,512]`
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// Run until this tick, instead of the world's own `ticks`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    pub ticks: Option<u32>,
    /// Use this seed, instead of the world's own
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Go on from this checkpoint. Parameters, ticks and looks may differ from when it was saved
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
}

/// A world that has been checked, and needs only an adapter.
pub enum Prepared {
    Fresh(Box<Model>),
    Saved(Box<Checkpoint>),
}

impl RunArgs {
    /// Reports all the bad input that can be found with no adapter.
    pub fn prepare(&self) -> Result<Prepared> {
        let mut prepared = match &self.resume {
            Some(path) => Prepared::Saved(Checkpoint::open(path, self.world.as_deref(), &self.settings)?.into()),
            None => {
                let world =
                    WorldArgs { world: self.world.clone().unwrap_or_default(), settings: self.settings.clone() };
                Prepared::Fresh(world.load()?.into())
            }
        };
        let (tick, model) = (prepared.tick(), prepared.model_mut());
        if let Some(last) = self.ticks.filter(|last| *last < tick) {
            return Err(Error::Input(format!(
                "`--ticks {last}` means until tick {last}, and the checkpoint is at tick {tick}"
            )));
        }
        if let Some(seed) = self.seed.filter(|seed| self.resume.is_some() && *seed != model.seed) {
            say(&format!("note: the checkpoint has seed {}; after tick {tick} this run has seed {seed}", model.seed));
        }
        (model.ticks, model.seed) = (self.ticks.unwrap_or(model.ticks), self.seed.unwrap_or(model.seed));
        for (param, (name, value)) in model.parameters().enumerate() {
            if model.first_values.get(name).is_some_and(|first| first.value() != value) && model.decides_start(param) {
                say(&format!("warning: what `{name}` decided at tick 0 stays as it was; only a new run changes that"));
            }
        }
        Ok(prepared)
    }
}

impl Prepared {
    pub fn model(&self) -> &Model {
        match self {
            Self::Fresh(model) => model,
            Self::Saved(checkpoint) => &checkpoint.model,
        }
    }

    pub fn model_mut(&mut self) -> &mut Model {
        match self {
            Self::Fresh(model) => model,
            Self::Saved(checkpoint) => &mut checkpoint.model,
        }
    }

    /// The tick that it will start from.
    pub fn tick(&self) -> u32 {
        match self {
            Self::Fresh(_) => 0,
            Self::Saved(checkpoint) => checkpoint.tick(),
        }
    }

    pub fn start(self, gpu: &Gpu) -> Result<Sim> {
        match self {
            Self::Fresh(model) => Sim::new(gpu, *model),
            Self::Saved(checkpoint) => checkpoint.resume(gpu),
        }
    }
}
