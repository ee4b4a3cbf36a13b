//! `scentfield render`.

use super::run::{RunArgs, run_to_end};
use super::{GpuArgs, say};
use scentfield::output::{PendingFile, fit, write_png};
use scentfield::{Error, Result, Sim};
use std::path::PathBuf;

const LONGEST_SIDE: u32 = 16_384;

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    args: RunArgs,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or(format!("expected a size such as 1920x1080, with each side from 1 to {LONGEST_SIDE}"))
}

impl Render {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        if !self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
            return Err(Error::Input(format!(
                "cannot render to `{}`: the file must end in .png",
                self.output.display()
            )));
        }
        let model = self.args.load()?;
        let file = PendingFile::create(&self.output)?;
        let picture = fit(&model.grid, self.size);
        let mut sim = Sim::new(&gpu.open()?, model)?;
        run_to_end(&mut sim, |_| Ok(()))?;
        write_png(file, picture.size, &sim.draw(picture)?)?;
        say(&format!("wrote tick {} to {}", sim.tick(), self.output.display()));
        Ok(())
    }
}
