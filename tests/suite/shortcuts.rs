//! The shortcuts that only large worlds take change no result.

use crate::support::*;
use scentfield::{Edit, Gpu, Sim};

fn dense() -> Gpu {
    let mut gpu = gpu();
    gpu.shape.skips_quiet = false;
    gpu
}

/// Fields that are mostly at rest, and every way to disturb them.
const RESTING: &str = r#"
[params]
glow = 5.0
[fields.heat]
type = "diffusion"
spread = 0.0002
substeps = 3
init = "if x < 3 and y < 3 { 1 } else { 0 }"
sources = { "lamp where lit" = "glow" }
[fields.trail]
type = "diffusion"
spread = 0.3
decay = 0.9999
substeps = 9
[fields.flat]
type = "diffusion"
spread = 0.001
init = "if x > 150 { 7 } else { 0 }"
[fields.smell]
type = "scent"
sources = { "lamp where lit" = 3, "lamp where not lit" = 2 }
[kinds.lamp]
positions = [[200, 100]]
vars = { lit = false }
rules = [{ every = "25s", success = "lit = not lit" }]
[kinds.hopper]
count = 2
needs = [{ do = "wait(13s); jump(); deposit(trail, 1); consume(flat, 1)" }]
[kinds.flea]
count = 2
solid = false
needs = [{ do = "wait(17s); jump(); deposit(heat, 1)" }]
"#;

#[test]
fn skipping_quiet_tiles_changes_nothing() {
    let walls = walled(
        [290, 260],
        |x, y| (x == 193 || x == 207) && (93..=107).contains(&y) || (y == 93 || y == 107) && (193..=207).contains(&x),
        "edges = 'wrap'",
    );
    for (start_of_file, skipping) in [("[world]\nsize = [290, 260]".to_owned(), gpu()), (walls, cramped(1 << 19))] {
        let world = model(&(start_of_file + RESTING), &[]);
        let mut sims = [skipping, dense()].map(|gpu| start(&gpu, world.clone()));
        let mut both = |change: &dyn Fn(&mut Sim), until| {
            let [skipped, full] = sims.each_mut().map(|sim| {
                change(sim);
                advance(sim, until);
                sim.hash().unwrap()
            });
            assert_eq!(skipped, full, "at tick {until}");
        };
        (1..=8).for_each(|tens| both(&|_| {}, 10 * tens + tens % 2));
        both(&|sim| sim.set_parameter("glow", 9.0).unwrap(), 90);
        both(&|sim| sim.edit(&[[289, 259]], Edit::Field(2, 50.0)).unwrap(), 99);
        let folder = tempfile::tempdir().unwrap();
        let resume = |sim: &mut Sim| {
            sim.save(&folder.path().join("c")).unwrap();
            *sim = Sim::restore(sim.gpu(), &folder.path().join("c"), &[""; 0]).unwrap();
        };
        both(&resume, 110);
    }
}

#[test]
fn a_large_field_gives_the_same_bits_in_the_widest_kernel() {
    let settings = [
        "world.size=[2050,2050]",
        "fields.heat.substeps=16",
        "world.ticks=3",
        "fields.heat.init=(x+y<99)*uniform(0,9)",
    ];
    let mut plain = reshaped();
    plain.shape.skips_quiet = false;
    let [wide, narrow] = [gpu(), plain].map(|gpu| run_on(&gpu, open("heat", &settings)).hash().unwrap());
    assert_eq!(wide, narrow);
}

#[test]
fn bands_skip_only_the_strips_of_agents_that_are_elsewhere() {
    let settings = ["world.size=[2900,2900]", "kinds.bug.density=0.02", "world.ticks=6"];
    let [banded, whole] = [cramped(8 << 20), gpu()].map(|gpu| run_on(&gpu, open("swarm", &settings)).hash().unwrap());
    assert_eq!(banded, whole);
}
