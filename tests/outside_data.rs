//! Checks on the Moving AI benchmarks, which are not part of the project.
//! `SCENTFIELD_SHARED` names a folder that has them in `data/maps/`, and `worlds/rooms.toml`.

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
