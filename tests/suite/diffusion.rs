//! `diffusion` against an f64 oracle.

use crate::support::*;
use scentfield::Gpu;

#[derive(Clone, Copy, Debug)]
struct Case {
    size: [usize; 2],
    wrap: bool,
    /// The share of cells that are walls.
    walls: f64,
    substeps: u32,
}

const SPREAD: f64 = 0.9;
const DECAY: f64 = 0.1;
const TICKS: u32 = 3;

impl Case {
    /// A cell's twin in the top left quarter, so that worlds are symmetric about both axes.
    fn fold(&self, x: usize, y: usize) -> (usize, usize) {
        (x.min(self.size[0] - 1 - x), y.min(self.size[1] - 1 - y))
    }

    fn is_wall(&self, x: usize, y: usize) -> bool {
        let (x, y) = self.fold(x, y);
        noise(1, x, y) < self.walls
    }

    fn world(&self, init: &str) -> String {
        let edges = if self.wrap { "wrap" } else { "wall" };
        let field = format!(
            "type = 'diffusion'\nspread = {SPREAD}\ndecay = {DECAY}\nsubsteps = {}\ninit = '{init}'",
            self.substeps
        );
        walled(self.size, |x, y| self.is_wall(x, y), &format!("edges = '{edges}'\n[fields.heat]\n{field}"))
    }

    fn oracle(&self, start: &[f32]) -> Vec<f64> {
        let [width, height] = self.size;
        let mut values: Vec<f64> = start.iter().map(|value| f64::from(*value)).collect();
        let along = |at: usize, by: isize, side: usize| match at.checked_add_signed(by).filter(|next| *next < side) {
            None if self.wrap => Some((at + side).wrapping_add_signed(by) % side),
            next => next,
        };
        for sweep in 1..=TICKS * self.substeps {
            let keep = if sweep % self.substeps == 0 { 1.0 - DECAY } else { 1.0 };
            let next = |at: usize| {
                let (x, y) = (at % width, at / width);
                let around = [(1, 0), (-1, 0), (0, 1), (0, -1)]
                    .into_iter()
                    .filter_map(|(dx, dy)| along(x, dx, width).zip(along(y, dy, height)));
                let flow: f64 = around
                    .filter(|(x, y)| !self.is_wall(*x, *y))
                    .map(|(x, y)| values[y * width + x] - values[at])
                    .sum();
                if self.is_wall(x, y) { 0.0 } else { keep * (values[at] + SPREAD / 4.0 * flow) }
            };
            values = (0..values.len()).map(next).collect();
        }
        values
    }

    fn check(&self, gpu: &Gpu) {
        let mut sim = start(gpu, model(&self.world("uniform(0, 100)"), &[]));
        let expected = self.oracle(&sim.field(0).unwrap());
        advance(&mut sim, TICKS);
        let error = sim
            .field(0)
            .unwrap()
            .iter()
            .zip(expected)
            .map(|(got, want)| (f64::from(*got) - want).abs())
            .fold(0.0, f64::max);
        assert!(error < 1e-4, "{self:?} is off by {error}");

        let mirrored = "(min(x, width - 1 - x) * 37 + min(y, height - 1 - y) * 101) % 89 / 7";
        let mut sim = start(gpu, model(&self.world(mirrored), &[]));
        advance(&mut sim, TICKS);
        let values = sim.field(0).unwrap();
        for (at, value) in values.iter().enumerate() {
            let (x, y) = self.fold(at % self.size[0], at / self.size[0]);
            assert_eq!(*value, values[y * self.size[0] + x], "{self:?} is lopsided at cell {at}");
        }
    }
}

#[test]
fn odd_sizes_and_edges() {
    for (size, substeps) in [([1, 1], 2), ([1, 57], 3), ([57, 1], 1), ([2, 3], 8), ([1001, 37], 3)] {
        for wrap in [false, true] {
            Case { size, wrap, walls: 0.0, substeps }.check(&gpu());
        }
    }
}

#[test]
fn walls() {
    Case { size: [1001, 37], wrap: false, walls: 0.3, substeps: 2 }.check(&gpu());
    Case { size: [45, 131], wrap: true, walls: 0.3, substeps: 10 }.check(&gpu());
    Case { size: [1, 57], wrap: true, walls: 0.2, substeps: 1 }.check(&gpu());
}

#[test]
fn band_seams() {
    Case { size: [1001, 37], wrap: true, walls: 0.0, substeps: 3 }.check(&cramped(65536));
    Case { size: [45, 131], wrap: false, walls: 0.3, substeps: 10 }.check(&cramped(4096));
    Case { size: [45, 130], wrap: true, walls: 0.3, substeps: 3 }.check(&cramped(4096));
}

#[test]
fn the_other_kernel_shape() {
    Case { size: [1001, 37], wrap: true, walls: 0.3, substeps: 9 }.check(&reshaped());
}

#[test]
fn a_square_is_symmetric_about_its_diagonal() {
    let world =
        "[world]\nsize = [75, 75]\nticks = 5\n[fields.heat]\ntype = 'diffusion'\nsubsteps = 4\ninit = 'x * y % 17 / 3'";
    let values = run(model(world, &[])).field(0).unwrap();
    assert!((0..75 * 75).all(|at| values[at] == values[at % 75 * 75 + at / 75]));
}

#[test]
fn sources_hold_their_value() {
    let world = "[world]\nsize = [9, 1]\nticks = 60\n[fields.heat]\ntype = 'diffusion'\nspread = 1\nsubsteps = 8\n\
                 sources = { stove = 80, ice = 0 }\n[kinds.stove]\npositions = [[0, 0]]\n[kinds.ice]\npositions = [[8, 0]]";
    let values = run(model(world, &[])).field(0).unwrap();
    assert!(
        values.iter().zip((0..9_u8).rev()).all(|(value, step)| (value - 10.0 * f32::from(step)).abs() < 1e-3),
        "{values:?}"
    );
}

/// Larger than one binding on lavapipe, with no limit lowered. Heat crosses every seam and both edges.
#[test]
fn a_field_of_8192_squared() {
    let world = "[world]\nsize = [8192, 8192]\nedges = 'wrap'\nticks = 1\n[fields.heat]\ntype = 'diffusion'\nspread = 1\n\
                 init = '4 * (y % 2)'\n[metrics]\nlow = 'min(cells, heat)'\nhigh = 'max(cells, heat)'";
    let sim = run(model(world, &[]));
    assert_eq!([metric(&sim, "low"), metric(&sim, "high")], [2.0, 2.0]);
}
