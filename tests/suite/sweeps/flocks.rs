//! Runs that share dispatches, and passes that are fused, against plain single runs.

use crate::support::*;
use scentfield::codegen::Shape;
use scentfield::output::Summary;
use scentfield::sim::{Ended, Flocks, Progress, Sample, Watcher};
use scentfield::{Gpu, Model};
use std::time::Duration;

/// All that can be told of a run: its samples, and its summary or error.
type Story = (Vec<Sample>, String);

fn ending(ended: scentfield::Result<&mut scentfield::Sim>) -> String {
    let summary = ended.and_then(|sim| Summary::new(sim, Duration::ZERO, Duration::ZERO));
    summary.map_or_else(|error| error.to_string(), |summary| serde_json::json!(summary).to_string())
}

struct Stories(Vec<Story>);

impl Watcher for Stories {
    fn progress(&mut self, ticket: usize, progress: &Progress) -> scentfield::Result<()> {
        self.0[ticket].0.extend_from_slice(&progress.samples);
        Ok(())
    }

    fn end(&mut self, ticket: usize, ended: scentfield::Result<Ended>) -> scentfield::Result<()> {
        self.0[ticket].1 += &ending(ended.map(|ended| ended.sim));
        Ok(())
    }
}

fn together(gpu: &Gpu, models: &[Model], at_once: u32) -> Vec<Story> {
    let (mut flocks, mut stories) = (Flocks::new(gpu, Some(at_once)), Stories(vec![Story::default(); models.len()]));
    for (ticket, model) in models.iter().enumerate() {
        flocks.add(model, std::iter::once((ticket, model.seed)), &mut stories).unwrap();
    }
    flocks.finish(&mut stories).unwrap();
    stories.0
}

/// Each run grows its pools, searches its distance field, skips its clock, and stops or fails, at times of its own.
const FAIR: &str = r#"
params = { rate = 1.0, nap = 10, limit = 100000, share = 1 }
world = { size = [12, 8], ticks = 70, stop = "guests > limit", vars = { open = false, tips = 0 } }
fields.way = { type = "distance", sources = ["stall"] }
fields.smell = { type = "diffusion", spread = "1 / (1 + rate)", sources = { stall = 5 } }
arrivals = [{ kind = "guest", rate = "rate / 1s" }]
rules = [{ every = "nap", success = "world.open = chance(0.5); if tick > 30 { world.tips += 1 div share }" }]
schedule = [{ at = "12s", skip = "nap" }, { every = "4s", drop_after = "2s", do = "world.tips += 1" }]
kinds.gate = { count = 12, solid = "not world.open" }
kinds.stall = { count = 2, offers.buy = { spot = "anywhere", line = "shared", do = "record(waits, waited); wait(2s)" } }
kinds.guest = { solid = false, needs = [{ do = "if chance(0.1) { use(stall.buy); die() }; descend(way)" }] }
metrics = { guests = "count(guest)", slowest = "percentile(waits, 90)", scent = "sum(guest, smell)" }
"#;

#[test]
fn runs_in_a_flock_go_as_they_do_alone() {
    let settings =
        ["rate=0.3", "rate=30.0", "nap=3", "limit=10", "share=0", "world.ticks=0", "world.ticks=21", "rate=9.0"];
    let run = |(seed, setting)| Model { seed, ..model(FAIR, &[setting]) };
    let (gpu, models): (Gpu, Vec<Model>) = (gpu(), (0..11).zip(settings.into_iter().cycle()).map(run).collect());
    let alone = |model: &Model| {
        let mut sim = start(&gpu, model.clone());
        let mut samples = sim.opening().samples;
        let ran = sim.run_until(model.ticks, |progress| {
            samples.extend_from_slice(&progress.samples);
            Ok(())
        });
        (samples, ending(ran.map(|()| &mut sim)))
    };
    let expected: Vec<Story> = models.iter().map(alone).collect();
    assert!(expected[1].0.last().unwrap().values[0].as_f64().unwrap() > 1000.0, "the pools must grow");
    assert!(expected[3].1.contains(r#""stopped":true"#) && expected[4].1.contains("by zero"), "{expected:?}");
    for (how, gpu, at_once) in [("as lanes", gpu.clone(), 16), ("as workgroups", reshaped(), 4), ("in turn", gpu, 1)] {
        assert_eq!(together(&gpu, &models, at_once), expected, "{how}");
    }
}

fn fusing(from: u32) -> Gpu {
    let mut gpu = gpu();
    (gpu.shape, gpu.fuse_from) = (Shape::SOFTWARE, from);
    gpu
}

#[test]
fn fused_passes_change_no_result() {
    // With no `stop`, fusing starts at tick 0.
    let world = FAIR.replace(r#"stop = "guests > limit", "#, "");
    let settings = ["rate=0.3", "share=0", "rate=8.0", "world.ticks=21"];
    let models: Vec<Model> = (0..).zip(settings).map(|(seed, it)| Model { seed, ..model(&world, &[it]) }).collect();
    let (expected, gpu) = (together(&fusing(u32::MAX), &models, 1), fusing(1));
    assert!(run_on(&gpu, models[0].clone()).fused_jobs().is_some());
    assert_eq!([together(&gpu, &models, 1), together(&gpu, &models, 4)], [expected.clone(), expected]);
}

#[test]
fn a_world_whose_fused_kernel_would_take_minutes_to_compile_is_not_fused() {
    let needs = "{ when = 'chance(0.5)', do = 'wander(); wander(); wander(); wander()' }";
    let kinds: String = (0..12).map(|nth| format!("kinds.k{nth} = {{ count = 1, needs = [{needs}] }}\n")).collect();
    let sim = run_on(&fusing(1), model(&format!("world = {{ size = [8, 8], ticks = 2 }}\n{kinds}"), &[]));
    assert_eq!((sim.tick(), sim.fused_jobs()), (2, None));
}

/// Ticks look at more and more cells, until in old Mesa even one is too many for one dispatch.
#[test]
fn fused_passes_that_run_out_of_turns_are_undone() {
    let world = "world = { size = [40, 40], ticks = 40 }\nkinds.rock = { count = 200 }\n\
                 kinds.owl = { solid = false, vars = { seen = 0 }, needs = [{ do = 'seen += count_near(rock, 25)' }] }\n\
                 arrivals = [{ kind = 'owl', rate = '5 / 1s' }]\nmetrics = { seen = 'sum(owl, seen)' }";
    let models = [0, 1].map(|seed| Model { seed, ..model(world, &[]) });
    let (expected, gpu) = (together(&fusing(u32::MAX), &models, 1), fusing(1));
    if gpu.info.driver_info.starts_with("Mesa 22") {
        assert!(run_on(&gpu, models[0].clone()).fused_jobs().is_none_or(|jobs| jobs < 8));
    }
    assert_eq!([together(&gpu, &models, 1), together(&gpu, &models, 2)], [expected.clone(), expected]);
}

#[test]
fn a_run_that_outgrows_its_flock_ends_alone() {
    let world = "params = { rate = 1.0 }\nworld = { size = [4, 4], ticks = 40 }\nkinds.gnat = { solid = false }\n\
                 arrivals = [{ kind = 'gnat', rate = 'rate / 1s' }]\nmetrics = { east = 'sum(gnat, x)' }";
    let models = ["rate=1.0", "rate=200.0", "rate=2.0", "rate=20.0"].map(|setting| model(world, &[setting]));
    assert_eq!(together(&cramped(1 << 17), &models, 4), together(&gpu(), &models, 1));
}
