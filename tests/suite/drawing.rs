//! What pictures show, and that looking changes nothing.

use crate::support::*;
use image::RgbaImage;
use scentfield::Sim;
use scentfield::draw::{Area, Camera, Caption, Layers, Lens, Route};

fn whole(sim: &Sim, shift: u32, is_near: bool) -> Area {
    Area { corner: [0, 0], bins: sim.model().size().map(|side| side.div_ceil(1 << shift)), shift, is_near }
}

const WALKER: &str = r##"
[world]
size = [12, 6]
[kinds.crate]
color = "blue"
[kinds.walker]
positions = [[1, 3]]
init = "heading = 90"
vars = { laden = false }
carries = { crate = "laden" }
poses = { plain = { color = "red", shape = "square" }, fancy = { color = "lime", sprite = "#.\n#." } }
needs = [{ do = 'forward(); laden = tick == 2; if tick == 3 { pose(fancy); say("Look!") }' }]
"##;

#[test]
fn agents_have_a_pose_a_load_and_speech() {
    let mut sim = start(&gpu(), model(WALKER, &[]));
    let mut at = |tick| {
        advance(&mut sim, tick);
        picture(&mut sim, [480, 240])
    };
    let first = at(1);
    assert_near(blob(&first, [255, 0, 0]).1, [100.0, 140.0]);
    assert_eq!([[0, 0, 255], PAPER].map(|color| blob(&first, color).0), [0, 0]);
    // The load is held ahead.
    assert_near(blob(&at(2), [0, 0, 255]).1, [157.0, 140.0]);
    let speaking = at(3);
    assert_near(blob(&speaking, [0, 255, 0]).1, [170.0, 140.0]);
    let (paper, [x, y]) = blob(&speaking, PAPER);
    assert!(paper > 400 && (x - 180.0).abs() < 3.0 && y < 120.0, "{paper} at {x}, {y}");
    assert!(blob(&at(7), PAPER).0 > 400);
    assert_eq!(blob(&at(8), PAPER).0, 0);
}

const PAPER: [u8; 3] = [248, 249, 252];

#[test]
fn a_sprite_comes_from_a_file_and_an_arrow_points_ahead() {
    let folder = tempfile::tempdir().unwrap();
    let sprite = RgbaImage::from_fn(4, 4, |_, y| [0, 255, 255, if y < 2 { 255 } else { 0 }].into());
    sprite.save(folder.path().join("cow.png")).unwrap();
    let world = "[world]\nsize = [2, 1]\n[kinds.cow]\npositions = [[0, 0]]\nsprite = 'cow.png'\n\
                 [kinds.dart]\npositions = [[1, 0]]\ncolor = 'red'\ninit = 'heading = 90'\nneeds = [{ do = 'forward()' }]";
    std::fs::write(folder.path().join("w.toml"), world).unwrap();
    let drawn = picture(&mut start(&gpu(), open(folder.path().join("w.toml").to_str().unwrap(), &[])), [200, 100]);
    assert_near(blob(&drawn, [0, 255, 255]).1, [50.0, 25.0]);
    let red_in = |x| (0..100).filter(|y| drawn[(x, *y)].0 == [255, 0, 0, 255]).count();
    assert!(red_in(135) > 2 * red_in(185) && red_in(185) > 0);
}

#[test]
fn agents_glide_between_ticks() {
    let mut sim = start(&gpu(), model(WALKER, &[]));
    let mut canvas = canvas(sim.gpu(), sim.model(), [480, 240]);
    let mut frame = |sim: &mut Sim, progress| {
        let scene = sim.survey(&mut Lens::default(), whole(sim, 0, true), &Layers::of(sim.model())).unwrap();
        blob(&canvas.frame(scene.into(), canvas.camera(), progress, &Caption::default()).unwrap(), [255, 0, 0]).1
    };
    assert_near(frame(&mut sim, 0.0), [60.0, 140.0]);
    advance(&mut sim, 1);
    for (progress, x) in [(0.0, 60.0), (0.25, 70.0), (1.0, 100.0)] {
        assert_near(frame(&mut sim, progress), [x, 140.0]);
    }
}

#[test]
fn fields_follow_their_scale_and_range() {
    let world = "[world]\nsize = [5, 1]\n[fields.f]\ntype = 'layer'\ninit = '10 ^ x'\ncolors = ['#10121b', '#10da1b']";
    let greens = |settings: &[&str]| {
        let drawn = picture(&mut start(&gpu(), model(world, settings)), [50, 10]);
        [0, 1, 2, 3, 4].map(|x| i32::from(drawn[(10 * x + 5, 5)][1]) - 0x12)
    };
    let cases: [(&[&str], _); 3] = [
        (&[], [0, 0, 2, 20, 200]),
        (&["fields.f.range=[0,200]"], [1, 10, 100, 200, 200]),
        (&["fields.f.scale=log", "fields.f.range=[1,10000]"], [0, 50, 100, 150, 200]),
    ];
    for (settings, expected) in cases {
        let found = greens(settings);
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1),
            "{settings:?}: {found:?}"
        );
    }
}

#[test]
fn from_afar_crowds_show_their_density_and_do_not_shimmer() {
    let world = "[world]\nsize = [512, 256]\n[kinds.thin]\ndensity = 0.05\nwhere = 'x < 256'\ncolor = 'white'\n\
                 needs = [{ do = 'wander()' }]\n\
                 [kinds.thick]\ndensity = 0.4\nwhere = 'x >= 256'\ncolor = 'white'\nneeds = [{ do = 'wander()' }]";
    let mut sim = start(&gpu(), model(world, &[]));
    let before = picture(&mut sim, [64, 32]);
    advance(&mut sim, 1);
    let after = picture(&mut sim, [64, 32]);
    let mean =
        |xs: std::ops::Range<u32>| xs.clone().map(|x| f64::from(after[(x, 16)][0])).sum::<f64>() / xs.len() as f64;
    assert!(mean(2..30) > 35.0 && mean(34..62) > 2.5 * mean(2..30), "{} and {}", mean(2..30), mean(34..62));
    // Everyone has moved. One sample a pixel would change by about 70 levels.
    let change =
        before.iter().zip(after.iter()).step_by(4).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / 2048.0;
    assert!(change < 2.0, "{change}");
}

#[test]
fn no_thin_wall_slips_between_samples() {
    let world = walled([256, 256], |x, y| x % 48 == y / 16 % 16, "");
    let mut sim = start(&gpu(), model(&world, &[]));
    let scene = sim.survey(&mut Lens::default(), whole(&sim, 4, false), &Layers::of(sim.model())).unwrap();
    assert!(scene.colors.iter().enumerate().all(|(bin, color)| (*color == scene.colors[1]) == (bin % 16 % 3 != 0)));
}

#[test]
fn looking_changes_no_result_and_bands_change_no_picture() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds/turnover.toml");
    for (world, ticks) in [(path, 20), ("shoe-store", 160), ("forage", 20)] {
        let settings = ["world.sample=7", if world == "forage" { "world.size=[96,80]" } else { "world.seed=0" }];
        let mut unseen = start(&gpu(), open(world, &settings));
        advance(&mut unseen, ticks);
        let mut seen = [gpu(), cramped(32_768)]
            .map(|gpu| (start(&gpu, open(world, &[settings[0], settings[1], "view.inspect=true"])), Lens::default()));
        for tick in (0..=ticks).step_by(ticks as usize / 10) {
            let [first, second] = seen.each_mut().map(|(sim, lens)| {
                sim.run_toward(ticks, tick, |_| Ok(std::ops::ControlFlow::Continue(()))).unwrap();
                assert_eq!(sim.current_metrics().unwrap().tick, tick);
                [(0, true), (0, false), (3, false)].map(|(shift, is_near)| {
                    let scene = sim.survey(lens, whole(sim, shift, is_near), &Layers::of(sim.model())).unwrap();
                    (scene.colors, bytemuck::cast_slice::<_, u32>(&scene.figures).to_vec())
                })
            });
            assert!(first == second, "{world} at tick {tick}");
        }
        for (sim, _) in &mut seen {
            assert_eq!((sim.hash().unwrap(), sim.metrics()), (unseen.hash().unwrap(), unseen.metrics()), "{world}");
        }
    }
}

#[test]
fn metrics_between_samples_neither_stop_nor_fail_a_run() {
    let world = "[world]\nsize = [4, 4]\nsample = 10\nticks = 20\nstop = 'odd'\n[kinds.a]\ncount = 3\nvars = { v = 1 }\n\
                 [metrics]\nodd = 'tick % 2 == 1'\nall = 'sum(a, v)'\nrisky = 'sum(a, v div (tick - 4))'";
    let mut sim = start(&gpu(), model(world, &[]));
    for (tick, odd) in [(3, Some(1.0)), (4, None), (20, Some(0.0))] {
        sim.run_toward(20, tick, |_| Ok(std::ops::ControlFlow::Continue(()))).unwrap();
        assert_eq!(sim.current_metrics().unwrap().values[0].as_f64(), odd);
    }
    assert_eq!((sim.tick(), metric(&sim, "all")), (20, 3.0));
    let mut sim = start(&gpu(), model(world, &[]));
    sim.run_toward(20, 4, |_| Ok(std::ops::ControlFlow::Continue(()))).unwrap();
    sim.current_metrics().unwrap();
    advance(&mut sim, 10);
    assert_eq!(metric(&sim, "all"), 3.0);
}

#[test]
fn the_inspector_says_what_an_agent_does_and_why_it_waits() {
    let world = r#"[world]
map = "S.a.b#c\n.....#."
[legend]
S = "stall"
a = "buyer"
b = "buyer"
c = "buyer"
[kinds.stall.offers.buy]
spot = "beside"
line = "own"
do = "wait(1min)"
[kinds.buyer]
vars = { friend = "buyer", mood = ["keen", "fed"] }
init = "friend = self"
[[kinds.buyer.needs]]
name = "rest"
when = "mood == fed"
do = "wander()"
[[kinds.buyer.needs]]
name = "shop"
do = """
if id == 2 { goto(stall) }
use(stall.buy)
mood = fed
"""
"#;
    let mut sim = start(&gpu(), model(world, &["view.inspect=true"]));
    let mut at = |tick, id| {
        advance(&mut sim, tick);
        sim.inspect(&mut Lens::default(), 1, id).unwrap()
    };
    assert_eq!(at(0, 0).unwrap().active, None);
    assert_eq!(at(1, 1).unwrap().status, "walks to stall.buy");
    let [served, next, cut_off] = [0, 1, 2].map(|id| at(20, id).unwrap());
    assert_eq!((served.active, served.line), (Some(1), Some((11, "do = \"wait(1min)\"".into()))));
    assert!(served.status.starts_with("waits 4") && served.status.ends_with("holds its place"), "{}", served.status);
    assert_eq!(next.vars, [("friend".into(), "buyer 1".into()), ("mood".into(), "keen".into())]);
    assert_eq!(
        (&next.status[..], next.line),
        ("waits at the head of the line for stall.buy", Some((23, "use(stall.buy)".into())))
    );
    assert_eq!((cut_off.cell, &cut_off.status[..]), ([6, 0], "waits, because it has no path to the nearest stall"));
    // Tick 96 ends with a sort, which moves every agent to another slot.
    let resting = at(96, 0).unwrap();
    assert_eq!((resting.needs[resting.active.unwrap()].as_str(), resting.line.unwrap().0), ("rest", 18));
    assert_eq!(at(96, 3), None);
}

#[test]
fn a_route_passes_through_its_keyframes_and_keeps_its_target_in_sight() {
    let (size, near) = (glam::DVec2::new(200.0, 100.0), [900.0, 40.0, 20.0, 10.0]);
    let route = Route::new([0.0, 0.0, 1000.0, 500.0], vec![(50, near), (10, [0.0, 0.0, 1000.0, 500.0])]);
    assert_eq!([route.camera(0.0, size), route.camera(10.0, size)], [Camera::fit([0.0, 0.0, 1000.0, 500.0], size); 2]);
    assert_eq!([route.camera(50.0, size), route.camera(99.0, size)], [Camera::fit(near, size); 2]);
    for tick in 10..50 {
        let [now, next] = [tick, tick + 1].map(|tick| route.camera(tick.into(), size));
        assert!(next.scale > now.scale && now.pixel_of(glam::DVec2::new(910.0, 45.0)).abs().cmplt(size / 2.0).all());
    }
}

#[test]
fn mistakes_in_looks_are_named() {
    let cases = [
        ("kinds.walker.shape=arow", "did you mean `arrow`?"),
        ("kinds.crate.sprite='## #'", "row 2 of this sprite is 1 wide"),
        ("kinds.crate.sprite=cow.gif", "`c` means nothing in a sprite"),
        ("kinds.crate.sprite=cow.png", "cannot use `cow.png`"),
        ("kinds.walker.carries.crat=true", "did you mean `crate`?"),
        ("view.hide=['waker']", "did you mean `walker`?"),
        ("view.region=[1,2,3]", "a list of 4 numbers"),
        ("fields={ f = { type = 'scent', range = [0, 1] } }", "log scale starts above 0"),
        ("params={ p = { value = 1, max = 2.5 } }", "its range is not whole"),
        ("params={ p = { value = 1, min = 3, max = 2 } }", "`min` must be below `max`"),
    ];
    for (setting, cause) in cases {
        let (world, settings) = match setting.split_once("={") {
            Some((table, rest)) => (format!("{table} = {{{rest}\n{WALKER}"), Vec::new()),
            None => (WALKER.into(), vec![setting]),
        };
        let error = scentfield::load_text(&world, &settings).unwrap_err().to_string();
        assert!(error.contains(cause), "{setting}: {error}");
    }
}
