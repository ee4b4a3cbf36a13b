//! Warms a world up once, and then tries several values of a parameter from that same moment.
//!
//!     cargo run --release --example branch

use scentfield::{Gpu, Sim};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::open(None)?;
    let mut sim = Sim::new(&gpu, scentfield::load("forage", &["world.size=[96,64]"])?)?;
    sim.step(100)?;
    let folder = tempfile::tempdir()?;
    let warm = folder.path().join("warm.ckpt");
    sim.save(&warm)?;
    println!("{} loads delivered by tick {}", sim.metric("delivered")?, sim.tick());

    for marking in [0.0, 0.5, 1.0] {
        let mut branch = Sim::restore(&gpu, &warm, &[format!("marking={marking}")])?;
        branch.step(300)?;
        println!("with marking = {marking}: {} by tick {}", branch.metric("delivered")?, branch.tick());
    }
    Ok(())
}
