//! The library as another program sees it: only what the crate's root offers.

use crate::support::{command, finish, gpu};
use scentfield::{Edit, Gpu, NO_SETTINGS, Sim, Value, wgpu};

const POND: &str = "
world = { size = [6, 4], sample = 10, ticks = 30, stop = 'age > 24' }
fields.depth = { type = 'layer', init = 'x + 10 * y' }
kinds.frog = { positions = [[4, 1]], vars = { mood = ['calm', 'cross'], days = 0 }, rules = [{ success = 'days += 1' }] }
metrics.age = 'max(frog, days)'";

#[test]
fn things_are_read_by_name() -> scentfield::Result<()> {
    let mut sim = Sim::new(&gpu(), scentfield::load_text(POND, NO_SETTINGS)?)?;
    sim.step(3)?;
    assert_eq!((sim.tick(), sim.metric("age")?, sim.field("depth")?[6 * 2 + 5]), (3, Value::Int(3), 25.0));
    let frog = &sim.agents("frog")?[0];
    assert_eq!(
        (frog.x, frog.y, &frog.vars[sim.model().variable("frog", "mood")?]),
        (4, 1, &Value::Name("calm".into()))
    );
    let errors = [
        (sim.metric("ages").err(), "unknown metric `ages`; did you mean `age`?"),
        (sim.field("water").err(), "unknown field `water`; the choices are `depth`"),
        (sim.field(1).err(), "there is no field number 1"),
        (sim.agents("frogs").err(), "unknown kind `frogs`; did you mean `frog`?"),
        (sim.model().variable("frog", "day").err(), "unknown variable `day`; did you mean `days`?"),
    ];
    for (error, expected) in errors {
        assert_eq!(error.unwrap().to_string(), format!("error: {expected}"));
    }
    Ok(())
}

#[test]
fn stepping_and_measuring_do_not_bring_a_stop_forward() -> scentfield::Result<()> {
    let mut sim = Sim::new(&gpu(), scentfield::load_text(POND, NO_SETTINGS)?)?;
    for tick in 1..=35 {
        sim.step(1)?;
        assert_eq!((sim.metric("age")?, sim.is_stopped()), (Value::Int(tick.min(30)), tick >= 30));
    }
    Ok(())
}

#[test]
fn a_device_with_webgpus_default_limits_gives_the_commands_hash() -> scentfield::Result<()> {
    let adapter = scentfield::gpu::adapters().remove(0);
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor::default())).unwrap();
    assert_eq!(device.limits().max_storage_buffers_per_shader_stage, 8);
    let (shared, file) = (Gpu::sharing(device.clone(), queue.clone()), tempfile::NamedTempFile::new().unwrap());
    let own = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    for world in ["tests/checkpoints/bakery.toml", "town"] {
        let mut sim = Sim::new(&shared, scentfield::load(world, &["world.ticks=40"])?)?;
        for frame in 0..20 {
            queue.write_buffer(&own, 0, &[frame; 4]);
            sim.step(1)?;
        }
        sim.save(file.path())?;
        let mut sim = Sim::restore(&shared, file.path(), NO_SETTINGS)?;
        sim.run()?;
        let run = finish(&mut command(".".as_ref(), &format!("run {world} --ticks 40")));
        assert!(run.out.ends_with(&format!("hash {:016x}\n", sim.hash()?)), "{world}: {}{}", run.out, run.err);
        sim.edit(&[[5, 5]], Edit::Wall)?;
        sim.step(1)?;
    }
    // The caller's own work went through beside it, and outlives it.
    own.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(own.get_mapped_range(..).unwrap()[..], [19; 4]);
    Ok(())
}
