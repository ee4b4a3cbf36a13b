//! `scentfield check`. It needs no adapter.

use super::{WorldArgs, print};
use scentfield::Result;
use scentfield::codegen::{Shape, compile};
use scentfield::layout::{Capacities, Layout, Limits, format_bytes};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    world: WorldArgs,
    /// Print the kernels, as they are for a hardware GPU
    #[arg(long)]
    wgsl: bool,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let model = self.world.load()?;
        let program = compile(&model, Shape::HARDWARE)?;
        let layout = Layout::new(&model, &program, Limits::TYPICAL, Capacities::at_start(&model));
        layout.require_fit(&model, None)?;
        if self.wgsl {
            return program
                .kernels
                .iter()
                .try_for_each(|kernel| print(&format!("// ---- {}\n{}", kernel.name, layout.link(kernel)?.wgsl)));
        }
        let agents: u64 = (0..model.kinds.len()).map(|kind| model.starting_count(kind)).sum();
        let count = |number: u64, what: &str| format!("{number} {what}{}", if number == 1 { "" } else { "s" });
        print(&format!(
            "{} is valid: {} by {} cells, {}, {}, {}. It needs {} of memory.",
            self.world.world,
            model.grid.width,
            model.grid.height,
            count(model.fields.iter().filter(|field| !field.is_hidden).count() as u64, "field"),
            count(model.kinds.len() as u64, "kind"),
            count(agents, "agent"),
            format_bytes(layout.bytes()),
        ))
    }
}
