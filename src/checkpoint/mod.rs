//! One file that holds a world and all its state. `docs/checkpoints.md` gives the format.

mod envelope;
mod world;

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::model::Model;
use crate::output::{Logs, spool};
use crate::sim::Sim;
use crate::sim::state::{Header, Reader};
use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::path::Path;
use tempfile::SpooledTempFile;

/// A checkpoint that has been checked, and is ready to be loaded. Opening one needs no adapter.
///
/// [`Sim::restore`] does both steps at once.
pub struct Checkpoint {
    /// The world that will go on. Its `seed` may be replaced, to branch, and so may its `ticks`.
    pub model: Model,
    logs: BTreeMap<String, SpooledTempFile>,
    header: Header,
    input: Reader,
}

impl Checkpoint {
    /// Opens a checkpoint, with `NAME=VALUE` settings on top of those that it was saved with.
    ///
    /// If a `world` is named, as for [`load`](crate::load), it takes the place of the saved one. Either way only
    /// parameters, `ticks` and looks may differ, and the error lists anything else that does.
    pub fn open(path: &Path, world: Option<&str>, settings: &[impl AsRef<str>]) -> Result<Self> {
        let mut input = envelope::open(path)?;
        let mut model = world::read(&mut input, world, settings)?;
        let (mut logs, folder) = (BTreeMap::new(), std::env::temp_dir());
        for name in input.json::<Vec<String>>("logs")? {
            let (length, mut log) = (input.begin(&format!("log {name}"))?, spool(&folder));
            let copied = std::io::copy(&mut input.stream.by_ref().take(length), &mut log);
            copied.and_then(|_| log.rewind()).map_err(Error::writing(&folder))?;
            logs.insert(name, log);
        }
        let header: Header = input.json("state")?;
        if let Some(cause) = header.misfit(&model) {
            return Err(input.refuse(cause));
        }
        // A run that was told to end early has done so.
        if model.ticks <= header.tick {
            model.ticks = model.written.ticks.max(header.tick);
        }
        Ok(Self { model, logs, header, input })
    }

    /// The tick at which it was saved.
    pub fn tick(&self) -> u32 {
        self.header.tick
    }

    /// The rows of `metrics.csv` or `calendar.csv` so far, if `run` saved it.
    #[doc(hidden)]
    pub fn take_log(&mut self, name: &str) -> Option<impl Read + use<>> {
        self.logs.remove(name)
    }

    /// Compiles the world and gives it the saved state.
    pub fn resume(mut self, gpu: &Gpu) -> Result<Sim> {
        let mut sim = Sim::from_state(gpu, self.model, &self.header, &mut self.input)?;
        sim.reconsider_stop().map(|()| sim)
    }
}

impl Sim {
    /// Writes the world and all its state to one file, which replaces any earlier one only when it is complete.
    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.save_with_logs(path, None)
    }

    /// Like [`Self::save`], with the rows that a run has logged so far.
    #[doc(hidden)]
    pub fn save_with_logs(&mut self, path: &Path, mut logs: Option<&mut Logs>) -> Result<()> {
        envelope::write(path, |out| {
            world::write(out, self.model())?;
            out.json("logs", &logs.as_mut().map_or(Vec::new(), |logs| logs.names()))?;
            if let Some(logs) = logs {
                logs.read(|name, mut rows| {
                    out.begin(&format!("log {name}"), rows.limit())?;
                    std::io::copy(&mut rows, out.stream).map(drop).map_err(Error::writing(path))
                })?;
            }
            self.write_state(out)
        })
    }

    /// Goes on from a file that [`Self::save`] wrote, on any adapter, just as the saved world would have.
    ///
    /// `settings` are `NAME=VALUE`s that may change parameters, `world.ticks` and looks. A damaged file, or a setting
    /// that changes the model, is an error.
    pub fn restore(gpu: &Gpu, path: &Path, settings: &[impl AsRef<str>]) -> Result<Sim> {
        Checkpoint::open(path, None, settings)?.resume(gpu)
    }
}
