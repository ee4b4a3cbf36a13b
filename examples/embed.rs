//! A game's loop, with the simulation on the game's own device. The player builds a wall, drops food and sleeps.
//!
//!     cargo run --release --example embed

use scentfield::{Edit, Gpu, NO_SETTINGS, Sim, wgpu};
use std::time::Duration;

const YARD: &str = r#"
[world]
size = [40, 12]
vars = { eaten = 0 }

[fields.smell]
type = "scent"
sources = { food = 1000 }
substeps = 8

[kinds.food]

[kinds.hen]
count = 6
where = "x < 8"
vars = { is_hungry = true }
rules = [{ every = "6h", success = "is_hungry = true" }]

[[kinds.hen.needs]]
when = "is_hungry"
do = "if remove(food, beside) { is_hungry = false; world.eaten += 1 } else { climb(smell) }"

[[kinds.hen.needs]]
do = "wander()"

[metrics]
eaten = "world.eaten"
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The game opens its device as it always has, here with WebGPU's default limits.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor::default()))?;

    let gpu = Gpu::sharing(device.clone(), queue.clone());
    let mut sim = Sim::new(&gpu, scentfield::load_text(YARD, NO_SETTINGS)?)?;
    let food = sim.model().kind("food")?;
    let wall: Vec<[u32; 2]> = (0..9).map(|y| [20, y]).collect();

    for frame in 0..120 {
        match frame {
            5 => sim.edit(&wall, Edit::Wall)?,
            10 => sim.edit(&(0..12).map(|y| [36, y]).collect::<Vec<_>>(), Edit::Agent(food))?,
            80 => sim.advance_clock(Duration::from_hours(8))?,
            _ => {}
        }
        sim.step(1)?;
        if frame % 40 == 39 {
            show(&mut sim, &wall)?;
        }
    }
    Ok(())
}

fn show(sim: &mut Sim, wall: &[[u32; 2]]) -> scentfield::Result<()> {
    let [width, height] = sim.model().size().map(|side| side as usize);
    let mut rows = vec![vec!['.'; width]; height];
    wall.iter().for_each(|[x, y]| rows[*y as usize][*x as usize] = '#');
    for (kind, letter) in [("food", '*'), ("hen", 'H')] {
        sim.agents(kind)?.iter().for_each(|agent| rows[agent.y as usize][agent.x as usize] = letter);
    }
    println!("tick {}: {} eaten", sim.tick(), sim.metric("eaten")?);
    rows.iter().for_each(|row| println!("{}", String::from_iter(row)));
    Ok(())
}
