//! The parts of a world that walls cut off from each other, which a `broadcast` does not leave.
//!
//! The map is labelled once, and its copies are joined along their edges, so `repeat` costs little.

use super::{Grid, Terrain};

#[derive(Clone, Debug)]
pub struct Regions {
    /// A label for each cell of the map before `repeat`.
    labels: Vec<u32>,
    in_one_copy: u32,
}

/// Disjoint sets.
struct Sets(Vec<u32>);

impl Sets {
    fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|mut member| {
            while self.0[member] as usize != member {
                self.0[member] = self.0[self.0[member] as usize];
                member = self.0[member] as usize;
            }
            member
        });
        self.0[a.max(b)] = a.min(b) as u32;
    }

    /// Numbers the sets of the members that `counts` from 0, and gives each member's number and how many there are.
    fn number(mut self, counts: impl Fn(usize) -> bool) -> (Vec<u32>, u32) {
        let mut count = 0;
        // A parent comes before its children, so it has its number already.
        for member in 0..self.0.len() {
            let parent = self.0[member] as usize;
            self.0[member] = if parent == member { count } else { self.0[parent] };
            count += u32::from(parent == member && counts(member));
        }
        (self.0, count)
    }
}

impl Regions {
    pub fn new(terrain: &Terrain) -> Self {
        let width = terrain.width as usize;
        let is_floor = |cell: usize| !terrain.symbols[usize::from(terrain.cells[cell])].wall;
        let mut sets = Sets::new(terrain.cells.len());
        for cell in (0..terrain.cells.len()).filter(|cell| is_floor(*cell)) {
            let earlier = [(cell % width > 0).then(|| cell - 1), cell.checked_sub(width)];
            earlier.into_iter().flatten().filter(|other| is_floor(*other)).for_each(|other| sets.join(cell, other));
        }
        let (labels, in_one_copy) = sets.number(is_floor);
        Self { labels, in_one_copy }
    }

    /// At least the number of regions in the whole world.
    pub fn most(&self, terrain: &Terrain, grid: &Grid) -> u64 {
        u64::from(self.in_one_copy) * u64::from(grid.width / terrain.width) * u64::from(grid.height / terrain.height)
    }

    /// The region of each floor cell of the whole world.
    pub fn spread<'a>(&'a self, terrain: &'a Terrain, grid: &'a Grid) -> impl Fn(u32, u32) -> u32 + 'a {
        let part = move |x: u32, y: u32| {
            let copy = (y / terrain.height * (grid.width / terrain.width) + x / terrain.width) as usize;
            (!terrain.at(x, y).wall)
                .then(|| copy * self.in_one_copy as usize + self.labels[terrain.index(x, y)] as usize)
        };
        let seams = |side: u32, step: u32| {
            (0..side).step_by(step as usize).skip(usize::from(!grid.wrap)).map(move |at| (at, (at + side - 1) % side))
        };
        let across = seams(grid.width, terrain.width)
            .flat_map(|(x, left)| (0..grid.height).map(move |y| part(x, y).zip(part(left, y))));
        let down = seams(grid.height, terrain.height)
            .flat_map(|(y, up)| (0..grid.width).map(move |x| part(x, y).zip(part(x, up))));
        let mut sets = Sets::new(self.most(terrain, grid) as usize);
        across.chain(down).flatten().for_each(|(a, b)| sets.join(a, b));
        let (regions, _) = sets.number(|_| true);
        move |x, y| part(x, y).map_or(0, |part| regions[part])
    }
}
