//! Checks on the Moving AI benchmarks and two real floor plans, which are not part of the project.
//! `SCENTFIELD_SHARED` names a folder that has them in `data/maps/` and `data/plans/`, and `worlds/rooms.toml`.

use scentfield::draw::{Canvas, Framing};
use scentfield::{Gpu, Sim};
use std::path::{Path, PathBuf};

fn shared() -> PathBuf {
    std::env::var_os("SCENTFIELD_SHARED").expect("SCENTFIELD_SHARED must name the folder of outside data").into()
}

#[test]
fn everyone_leaves_the_rooms() {
    let model = scentfield::load(shared().join("worlds/rooms.toml").to_str().unwrap(), &[""; 0]).unwrap();
    assert!(model.warnings.is_empty());
    let mut sim = Sim::new(&Gpu::open(None).unwrap(), model).unwrap();
    sim.run_until(20_000, |_| Ok(())).unwrap();
    println!("everyone was out after {} ticks", sim.tick());
    assert!(sim.is_stopped() && (700..=1200).contains(&sim.tick()));
}

/// A source visits each scenario's goal in turn, one a tick, and a metric reads the distance at its start.
fn check_scenarios(map: &str, scenarios: &str) {
    let (maps, folder) = (shared().join("data/maps"), tempfile::tempdir().unwrap());
    let text = std::fs::read_to_string(maps.join(scenarios)).unwrap();
    let cases: Vec<Vec<f64>> = text
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().skip(2).map(|word| word.parse().unwrap()).collect())
        .collect();
    let (width, height) = (cases[0][0] as usize, cases[0][1] as usize);
    assert!(cases.len() > 100);
    let gpu = Gpu::open(None).unwrap();
    let (mut worst, mut waiting) = (0.0_f64, cases.iter().collect::<Vec<_>>());
    // A layer holds the tick at which each cell is a goal or a start, so scenarios that share a cell take turns.
    while !waiting.is_empty() {
        let (mut starts, mut goals, mut lengths) = (vec![0; width * height], vec![0; width * height], Vec::new());
        waiting.retain(|case| {
            let (start, goal) =
                (case[3] as usize * width + case[2] as usize, case[5] as usize * width + case[4] as usize);
            let must_wait = starts[start] != 0 || goals[goal] != 0;
            if !must_wait {
                lengths.push(case[6]);
                (starts[start], goals[goal]) = (lengths.len(), lengths.len());
            }
            must_wait
        });
        write_grid(&folder.path().join("starts.csv"), &starts, width);
        write_grid(&folder.path().join("goals.csv"), &goals, width);
        let world = format!(
            "[world]\nmap_file = {:?}\n[fields.start]\ntype = 'layer'\nfile = 'starts.csv'\n[fields.goal]\ntype = 'layer'\nfile = 'goals.csv'\n\
             [fields.way]\ntype = 'distance'\nsources = ['flag where turn == next']\n\
             [kinds.flag]\nsolid = false\ndensity = 1\nwhere = 'goal > 0'\nvars = {{ turn = 0.0, next = 1 }}\ninit = 'turn = goal'\nneeds = [{{ do = 'next += 1' }}]\n\
             [metrics]\nlength = 'sum(cells where start == tick and tick > 0, way)'",
            std::path::absolute(maps.join(map)).unwrap()
        );
        std::fs::write(folder.path().join("w.toml"), world).unwrap();
        let mut sim =
            Sim::new(&gpu, scentfield::load(folder.path().join("w.toml").to_str().unwrap(), &[""; 0]).unwrap())
                .unwrap();
        let mut found = Vec::new();
        sim.run_until(lengths.len() as u32, |progress| {
            found.extend(progress.samples.iter().map(|sample| sample.values[0].as_f64().unwrap()));
            Ok(())
        })
        .unwrap();
        assert_eq!(found.len(), lengths.len());
        for (got, want) in found.into_iter().zip(lengths) {
            assert!((got - want).abs() <= f64::max(0.02, want * 1e-4), "{map}: {got} is not {want}");
            worst = worst.max((got - want).abs());
        }
    }
    println!("{map}: {} scenarios, worst error {worst:.4}", cases.len());
}

fn write_grid(path: &Path, values: &[usize], width: usize) {
    let line = |row: &[usize]| row.iter().map(usize::to_string).collect::<Vec<_>>().join(",") + "\n";
    std::fs::write(path, values.chunks(width).map(line).collect::<String>()).unwrap();
}

#[test]
fn small_rooms() {
    check_scenarios("room-32-32-4.map", "room-32-32-4-even-1.scen");
}

#[test]
fn berlin() {
    check_scenarios("Berlin_0_256.map", "Berlin_0_256.map.scen");
}

#[test]
fn large_rooms() {
    check_scenarios("8room_000.map", "8room_000.map.scen");
}

/// Has `people` walk from the cells that pass `start` to `goal`, and gives the ticks that it took and the share of wall.
fn walk_through(name: &str, plan: &str, start: &str, goal: [u32; 2], people: u32) -> (u32, f64) {
    let world = format!(
        "[world]\nmap_file = {:?}\ncell_size = 0.25\ndt = '0.2s'\nticks = 3000\nstop = 'inside == 0'\n[plan]\n{plan}\n\
         [kinds.goal]\nsolid = false\ncolor = 'lime'\npositions = [{goal:?}]\n[fields.way]\ntype = 'distance'\nsources = ['goal']\n\
         [kinds.person]\ncount = {people}\nwhere = 'way < 1e9 and {start}'\nspeed = '1.2m/s'\nheatmap = true\nneeds = [{{ do = 'goto(goal); die()' }}]\n\
         [metrics]\ninside = 'count(person)'",
        std::path::absolute(shared().join("data/plans").join(name)).unwrap()
    );
    let model = scentfield::load_text(&world, &[""; 0]).unwrap_or_else(|error| panic!("{error}"));
    let walls = 1.0 - model.floor_cells() as f64 / model.grid.cells() as f64;
    let mut sim = Sim::new(&Gpu::open(None).unwrap(), model).unwrap_or_else(|error| panic!("{error}"));
    sim.run_until(3000, |_| Ok(())).unwrap();
    assert!(sim.is_stopped() && sim.report().unwrap().no_path_steps == 0);
    // For people to look at.
    let mut canvas = Canvas::new(sim.gpu(), sim.model(), Framing::of(sim.model())).unwrap();
    canvas.picture(&mut sim).unwrap().save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"))).unwrap();
    println!("{name}: {people} people arrived in {} ticks; {walls:.3} of the cells are wall", sim.tick());
    (sim.tick(), walls)
}

#[test]
fn a_crowd_walks_from_the_hotels_restaurant_to_its_shop() {
    let plan = "scale = 5\nthinnest = 3\ncrop = [20, 105, 600, 645]";
    let (ticks, walls) = walk_through("hotel_L1.png", plan, "x > 24 and x < 58 and y > 6 and y < 45", [15, 112], 150);
    assert!(ticks > 100 && (0.04..0.15).contains(&walls));
}

#[test]
fn a_crowd_walks_through_the_bookstore() {
    let (ticks, walls) = walk_through("bookstore.pgm", "pixel_size = 0.05\nthreshold = 0.9", "y < 25", [64, 61], 150);
    assert!(ticks > 50 && (0.5..0.7).contains(&walls));
}
