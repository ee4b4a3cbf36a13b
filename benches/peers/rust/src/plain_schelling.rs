//! Schelling's model as a loop over a grid of bytes, on one thread.

use crate::Model;
use crate::rules::{self, RADIUS, WANTED};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

pub struct Town {
    side: usize,
    /// Groups, with an empty border [`RADIUS`] wide so that no look needs a test.
    cells: Vec<u8>,
    /// The cells of the people, and the rest.
    people: Vec<u32>,
    free: Vec<u32>,
    /// Indices into `people`.
    restless: Vec<usize>,
    dice: SmallRng,
}

impl Town {
    pub fn new(side: u16) -> Self {
        let (side, mut dice) = (usize::from(side), rules::dice());
        let pitch = side + 2 * RADIUS;
        let (mut cells, mut people, mut free) = (vec![0; pitch * pitch], Vec::new(), Vec::new());
        for (nth, group) in rules::settle(side, &mut dice).into_iter().enumerate() {
            let cell = (nth / side + RADIUS) * pitch + nth % side + RADIUS;
            cells[cell] = group;
            if group == 0 { &mut free } else { &mut people }.push(cell as u32);
        }
        Self { side, cells, people, free, restless: Vec::new(), dice }
    }

    fn pitch(&self) -> usize {
        self.side + 2 * RADIUS
    }

    fn is_content(&self, cell: usize) -> bool {
        let (group, corner) = (self.cells[cell], cell - RADIUS * self.pitch() - RADIUS);
        let in_row = |row: usize| -> u8 {
            let cells = &self.cells[corner + row * self.pitch()..][..=2 * RADIUS];
            cells.iter().map(|other| u8::from(*other == group)).sum()
        };
        // The square includes oneself.
        (0..=2 * RADIUS).map(in_row).sum::<u8>() > WANTED
    }
}

impl Model for Town {
    fn step(&mut self) -> usize {
        let mut restless = std::mem::take(&mut self.restless);
        restless.clear();
        restless.extend((0..self.people.len()).filter(|person| !self.is_content(self.people[*person] as usize)));
        if restless.len() > self.free.len() {
            restless.shuffle(&mut self.dice);
        }
        // Each takes a different cell that was free when the tick began, and its own takes that one's place in the list.
        let (homes, _) = self.free.partial_shuffle(&mut self.dice, restless.len());
        for (person, home) in restless.iter().zip(homes) {
            self.cells.swap(self.people[*person] as usize, *home as usize);
            std::mem::swap(&mut self.people[*person], home);
        }
        self.restless = restless;
        self.people.len()
    }

    fn metrics(&self) -> Vec<(&'static str, f64)> {
        let group_at = |x: i32, y: i32| {
            let [x, y] = [x, y].map(|at| (at + RADIUS as i32) as usize);
            self.cells[y * self.pitch() + x]
        };
        let content = 1.0 - self.restless.len() as f64 / self.people.len() as f64;
        vec![("content", content), ("alike", rules::alike(self.side as i32, group_at))]
    }
}
