//! Wolf-sheep as loops over two lists and a grid, on one thread.
//!
//! Whoever comes first in its list wins a contest, so the lists are kept in random order.

use crate::Model;
use crate::rules::{self, Animal, Fate, REGROWTH, SHEEP, WOLF};
use rand::Rng;
use rand::rngs::SmallRng;

struct Cell {
    grass: u16,
    /// The sheep here that have been neither eaten nor given their turn. It is 0 between ticks.
    sheep: u16,
}

pub struct Meadow {
    side: u16,
    cells: Vec<Cell>,
    sheep: Vec<Animal>,
    wolves: Vec<Animal>,
    dice: SmallRng,
}

impl Meadow {
    pub fn new(side: u16) -> Self {
        let mut dice = rules::dice();
        let cells = (0..usize::from(side).pow(2)).map(|_| Cell { grass: rules::first_grass(&mut dice), sheep: 0 });
        let cells = cells.collect();
        Self { side, cells, sheep: SHEEP.scatter(side, &mut dice), wolves: WOLF.scatter(side, &mut dice), dice }
    }
}

/// Gives each of `herd` its turn, drops the dead, and puts the newborn at random places.
fn turn(herd: &mut Vec<Animal>, dice: &mut SmallRng, mut act: impl FnMut(&mut Animal, &mut SmallRng) -> Fate) {
    let mut born = Vec::new();
    herd.retain_mut(|animal| {
        let fate = act(animal, dice);
        born.extend((fate == Fate::Splits).then_some(*animal));
        fate != Fate::Dies
    });
    for child in born {
        let last = herd.len();
        herd.push(child);
        herd.swap(last, dice.random_range(0..=last));
    }
}

impl Model for Meadow {
    fn step(&mut self) -> usize {
        let Self { side, cells, sheep, wolves, dice } = self;
        let (side, agents) = (*side, sheep.len() + wolves.len());
        let place = |animal: &Animal| usize::from(animal.y) * usize::from(side) + usize::from(animal.x);
        cells.iter_mut().for_each(|cell| cell.grass = REGROWTH.min(cell.grass + 1));
        for sheep in sheep.iter_mut() {
            sheep.wander(side, dice);
            cells[place(sheep)].sheep += 1;
        }
        turn(wolves, dice, |wolf, dice| {
            wolf.wander(side, dice);
            let cell = &mut cells[place(wolf)];
            let has_eaten = cell.sheep > 0;
            cell.sheep -= u16::from(has_eaten);
            wolf.live(&WOLF, has_eaten, dice)
        });
        turn(sheep, dice, |sheep, dice| {
            let cell = &mut cells[place(sheep)];
            if cell.sheep == 0 {
                return Fate::Dies;
            }
            cell.sheep -= 1;
            let has_eaten = cell.grass == REGROWTH;
            cell.grass = if has_eaten { 0 } else { cell.grass };
            sheep.live(&SHEEP, has_eaten, dice)
        });
        agents
    }

    fn metrics(&self) -> Vec<(&'static str, f64)> {
        let grass = self.cells.iter().filter(|cell| cell.grass == REGROWTH).count();
        vec![("sheep", self.sheep.len() as f64), ("wolves", self.wolves.len() as f64), ("grass", grass as f64)]
    }
}
