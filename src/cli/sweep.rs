//! `scentfield sweep`.

use super::GpuArgs;
use scentfield::{Error, Result};

#[derive(clap::Args)]
pub struct Sweep {}

impl Sweep {
    pub fn run(self, _gpu: &GpuArgs) -> Result<()> {
        Err(Error::Input("sweeps are not built yet".into()))
    }
}
