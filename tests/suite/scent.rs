//! `scent`: its arithmetic, its range, and the warning when a map outruns it.

use crate::support::*;
use std::collections::VecDeque;

const SCENT: &str =
    "[fields.air]\ntype = 'scent'\nsources = { exit = 1000 }\n[kinds.exit]\nsolid = false\npositions = [[1, 1]]\n";

#[test]
fn agrees_with_an_f64_oracle() {
    for (size @ [width, height], edges) in [([67, 23], "wall"), ([67, 23], "wrap"), ([3, 40], "wall")] {
        let is_wall = |x, y| (x, y) != (1, 1) && noise(4, x, y) < 0.15;
        let edges_setting = format!("world.edges={edges}");
        let mut sim =
            run(model(&walled(size, is_wall, SCENT), &["world.ticks=6", "fields.air.substeps=5", &edges_setting]));
        let mut values = vec![0.0; width * height];
        for sweep in 0..=30 {
            let at = |x: usize, y: usize| match edges {
                "wrap" => values[y % height * width + x % width],
                _ if x / width == 1 && y / height == 1 => values[y % height * width + x % width],
                _ => 0.0,
            };
            let next = |cell: usize| match (cell % width + width, cell / width + height) {
                _ if cell == width + 1 => 1000.0,
                _ if sweep == 0 || is_wall(cell % width, cell / width) => 0.0,
                (x, y) => (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)) / 4.0,
            };
            values = (0..width * height).map(next).collect();
        }
        // Each of the 30 sweeps rounds down by at most about 2^-16.
        for (got, want) in sim.field(0).unwrap().into_iter().map(f64::from).zip(values) {
            assert!(got <= want && got >= want * (1.0 - 40.0 / 65536.0), "{got} is not {want} with {edges} edges");
        }
    }
}

/// A 512² maze with corridors one cell wide and no loops, grown mostly from its newest cell.
fn maze() -> Vec<bool> {
    let mut open = vec![false; 512 * 512];
    open[513] = true;
    let mut growing = vec![(1_usize, 1_usize)];
    for turn in 0.. {
        let Some(last) = growing.len().checked_sub(1) else { break };
        let pick = if noise(5, turn, 0) < 0.012 { (noise(6, turn, 0) * last as f64) as usize } else { last };
        let (x, y) = growing[pick];
        let around = [(x + 2, y), (x.wrapping_sub(2), y), (x, y + 2), (x, y.wrapping_sub(2))];
        let fresh: Vec<_> = around.into_iter().filter(|(x, y)| *x < 511 && *y < 511 && !open[y * 512 + x]).collect();
        match fresh.get((noise(7, turn, 0) * fresh.len() as f64) as usize) {
            Some(&(u, v)) => {
                (open[v * 512 + u], open[(y + v) / 2 * 512 + (x + u) / 2]) = (true, true);
                growing.push((u, v));
            }
            None => _ = growing.remove(pick),
        }
    }
    open
}

fn longest_path(open: &[bool]) -> u32 {
    let (mut unseen, mut waiting, mut longest) = (open.to_vec(), VecDeque::from([(513, 0)]), 0);
    while let Some((cell, steps)) = waiting.pop_front() {
        if std::mem::take(&mut unseen[cell]) {
            longest = steps;
            waiting.extend([cell - 1, cell + 1, cell - 512, cell + 512].map(|next| (next, steps + 1)));
        }
    }
    longest
}

#[test]
fn a_climber_arrives_from_every_cell_of_a_long_maze() {
    let open = maze();
    let longest = longest_path(&open);
    assert!(longest >= 5000, "the longest path is {longest}");
    // One climber a cell. They set out once the scent has had twice the sweeps that it needs to get everywhere.
    let rest = format!(
        "ticks = {}\nsample = 100\nstop = 'left == 0'\n{SCENT}[kinds.climber]\nsolid = false\ndensity = 1\nvars = {{ steps = 0 }}\n\
         needs = [{{ when = 'x == 1 and y == 1', do = 'die()' }}, {{ when = 'tick > {longest}', do = 'steps += climb(air)' }}]\n\
         [metrics]\nleft = 'count(climber)'\nslowest = 'max(climber, tick - {longest} - steps)'",
        2 * longest + 1
    );
    let model = model(&walled([512, 512], |x, y| !open[y * 512 + x], &rest), &["fields.air.substeps=2"]);
    assert!(model.warnings.is_empty());
    let mut sim = start(&gpu(), model);
    assert_eq!(metric(&sim, "left"), open.iter().filter(|open| **open).count() as f64);
    advance(&mut sim, 2 * longest);
    assert_eq!(metric(&sim, "slowest"), 0.0, "someone stood still");
    advance(&mut sim, 2 * longest + 1);
    assert_eq!(metric(&sim, "left"), 0.0);
    println!("the longest path is {longest} cells");
}

fn serpentine(side: usize) -> String {
    walled([side, side], |x, y| y % 2 == 0 && x != if y % 4 == 0 { 0 } else { side - 1 }, SCENT)
}

#[test]
fn check_and_run_warn_when_paths_outrun_a_scent() {
    let folder = tempfile::tempdir().unwrap();
    // These wind for about 32,800 and 36,500 cells.
    std::fs::write(folder.path().join("short.toml"), serpentine(256)).unwrap();
    std::fs::write(folder.path().join("long.toml"), serpentine(270)).unwrap();
    assert!(!finish(&mut command(folder.path(), "check short.toml")).err.contains("warning"));
    for arguments in ["check long.toml", "run long.toml --ticks 1", "check long.toml --set kinds.exit.count=1"] {
        let run = finish(&mut command(folder.path(), arguments));
        assert_eq!(run.status, 0);
        assert!(run.err.contains("outrun the scent `air`") && run.err.contains("type = \"distance\""), "{}", run.err);
    }
}

#[test]
fn log_keeps_the_range_that_an_f32_loses() {
    let metrics = "[metrics]\nfar = 'sum(cells where x == 501, log2(air))'\nplain = 'sum(cells where x == 501, air)'";
    let world = walled([600, 3], |_, y| y != 1, &format!("ticks = 200\n{SCENT}{metrics}"));
    let sim = run(model(&world, &["fields.air.substeps=8"]));
    // In a corridor each cell holds 2 - √3 of the one before.
    let expected = 1000_f64.log2() + 500.0 * (2.0 - 3_f64.sqrt()).log2();
    assert!((metric(&sim, "far") - expected).abs() < 0.1);
    assert_eq!(metric(&sim, "plain"), 0.0);
}
