//! `run --checkpoint`: when to save.

use scentfield::output::{Logs, PendingFile};
use scentfield::script::unit_seconds;
use scentfield::{Error, Result, Sim};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub enum Every {
    Ticks(u32),
    /// By the wall clock.
    Time(Duration),
}

pub fn parse_every(text: &str) -> Result<Every, String> {
    let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let every = match unit_seconds(unit) {
        Some(seconds) => count.trim().parse().ok().and_then(|count: f64| {
            Duration::try_from_secs_f64(count * seconds).ok().filter(|time| !time.is_zero()).map(Every::Time)
        }),
        None => text.parse().ok().filter(|ticks| *ticks > 0).map(Every::Ticks),
    };
    every.ok_or("expected a number of ticks such as 5000, or a time on the wall clock such as 10min".into())
}

pub struct Saver {
    pub path: PathBuf,
    every: Option<Every>,
    last: Instant,
    /// The time spent saving.
    pub spent: Duration,
}

impl Saver {
    /// Fails now if the file could not be written later.
    pub fn new(path: &Path, every: Option<Every>, world: Option<&str>) -> Result<Self> {
        if path
            .canonicalize()
            .is_ok_and(|path| world.and_then(|world| Path::new(world).canonicalize().ok()) == Some(path))
        {
            return Err(Error::Input(format!("the checkpoint `{}` would replace the world file", path.display())));
        }
        PendingFile::create(path)?;
        Ok(Self { path: path.into(), every, last: Instant::now(), spent: Duration::ZERO })
    }

    /// The first tick after `tick` at which a save is due.
    pub fn next_tick(&self, tick: u32) -> u32 {
        match self.every {
            Some(Every::Ticks(ticks)) => (tick / ticks + 1).saturating_mul(ticks),
            _ => u32::MAX,
        }
    }

    /// Starts the wall clock's interval again.
    pub fn wind(&mut self) {
        self.last = Instant::now();
    }

    pub fn is_overdue(&self) -> bool {
        matches!(self.every, Some(Every::Time(time)) if self.last.elapsed() >= time)
    }

    pub fn save(&mut self, sim: &mut Sim, logs: Option<&mut Logs>) -> Result<()> {
        let started = Instant::now();
        sim.save_with_logs(&self.path, logs)?;
        self.spent += started.elapsed();
        Ok(())
    }
}
