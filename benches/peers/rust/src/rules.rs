//! What `configs/schelling.toml` and `configs/wolf-sheep.toml` say, for both peers.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

/// A person is content with this many of its own group within this radius.
pub const WANTED: u8 = 8;
pub const RADIUS: usize = 2;
const DENSITY: f64 = 0.8;

/// Grass can be eaten when it has grown for this many ticks.
pub const REGROWTH: u16 = 10;

pub const SHEEP: Species = Species { cells_each: 10.0, most_energy: 10, gain: 5.0, fertility: 0.4 };
pub const WOLF: Species = Species { cells_each: 20.0, most_energy: 26, gain: 13.0, fertility: 0.2 };

const AROUND: [[i32; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

pub fn dice() -> SmallRng {
    SmallRng::seed_from_u64(1)
}

/// Each cell's group, 1 or 2, or 0 where nobody lives.
pub fn settle(side: usize, dice: &mut SmallRng) -> Vec<u8> {
    let people = (DENSITY * (side * side) as f64).round() as usize;
    let mut cells: Vec<u8> = (0..side * side).map(|nth| if nth < people { 1 + (nth % 2) as u8 } else { 0 }).collect();
    cells.shuffle(dice);
    cells
}

/// The share of pairs of neighbours that are of one group. `group_at` gives 0 outside the grid too.
pub fn alike(side: i32, group_at: impl Fn(i32, i32) -> u8) -> f64 {
    let (mut same, mut all) = (0_u64, 0_u64);
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))).filter(|(x, y)| group_at(*x, *y) != 0) {
        for other in AROUND.map(|[dx, dy]| group_at(x + dx, y + dy)) {
            same += u64::from(other == group_at(x, y));
            all += u64::from(other != 0);
        }
    }
    same as f64 / all as f64
}

pub fn first_grass(dice: &mut SmallRng) -> u16 {
    if dice.random_bool(0.5) { REGROWTH } else { dice.random_range(0..REGROWTH) }
}

pub struct Species {
    cells_each: f64,
    most_energy: u8,
    gain: f32,
    fertility: f32,
}

#[derive(Clone, Copy)]
pub struct Animal {
    pub x: u16,
    pub y: u16,
    energy: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Dies,
    Lives,
    /// It lives, and so does a copy of it.
    Splits,
}

impl Species {
    pub fn scatter(&self, side: u16, dice: &mut SmallRng) -> Vec<Animal> {
        let animal = |_| Animal {
            x: dice.random_range(0..side),
            y: dice.random_range(0..side),
            energy: dice.random_range(1..=self.most_energy).into(),
        };
        (0..(f64::from(side).powi(2) / self.cells_each).round() as usize).map(animal).collect()
    }
}

impl Animal {
    pub fn wander(&mut self, side: u16, dice: &mut SmallRng) {
        let wrap = |at: u16, step: i32| match i32::from(at) + step {
            -1 => side - 1,
            at if at == i32::from(side) => 0,
            at => at as u16,
        };
        let [dx, dy] = AROUND[dice.random::<u32>() as usize % 8];
        (self.x, self.y) = (wrap(self.x, dx), wrap(self.y, dy));
    }

    /// The rest of its tick, once it is known whether it has eaten.
    pub fn live(&mut self, species: &Species, has_eaten: bool, dice: &mut SmallRng) -> Fate {
        self.energy += if has_eaten { species.gain - 1.0 } else { -1.0 };
        if self.energy <= 0.0 {
            Fate::Dies
        } else if dice.random::<f32>() < species.fertility {
            self.energy /= 2.0;
            Fate::Splits
        } else {
            Fate::Lives
        }
    }
}
