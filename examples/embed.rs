//! A game's loop, with the simulation on the game's own device. The player builds a wall, drops food and sleeps.
//!
//!     cargo run --release --example embed

use scentfield::draw::{Camera, Layers, Lens, Painter, Shot, glam::DVec2};
use scentfield::{Edit, Gpu, NO_SETTINGS, Sim, wgpu};
use std::time::Duration;

const SCREEN: [u32; 2] = [800, 240];
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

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

    // A game would draw to its window's surface.
    let screen = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SCREEN[0], height: SCREEN[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let (mut painter, mut lens) = (Painter::new(&gpu, sim.model(), FORMAT)?, Lens::default());
    let size = DVec2::from(SCREEN.map(f64::from));
    let camera = Camera::fit([0.0, 0.0, 40.0, 12.0], size);
    let (area, layers) = (camera.area(&sim.model().grid, size, 8192), Layers::of(sim.model()));

    for frame in 0..120 {
        match frame {
            5 => sim.edit(&wall, Edit::Wall)?,
            10 => sim.edit(&(0..12).map(|y| [36, y]).collect::<Vec<_>>(), Edit::Agent(food))?,
            80 => sim.advance_clock(Duration::from_hours(8))?,
            _ => {}
        }
        sim.step(1)?;
        painter.load(sim.survey(&mut lens, area, &layers)?.into());
        let mut encoder = device.create_command_encoder(&Default::default());
        let view = &screen.create_view(&Default::default());
        let target =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
        let shot = Shot { camera, viewport: [0, 0, SCREEN[0], SCREEN[1]], progress: 1.0 };
        painter.paint(&mut encoder.begin_render_pass(&pass), &shot);
        queue.submit([encoder.finish()]);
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
