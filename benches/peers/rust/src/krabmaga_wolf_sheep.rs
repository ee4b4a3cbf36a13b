//! Wolf-sheep on krABMaga, with counts of sheep in its grids of numbers, which are faster than its grids of objects.
//!
//! An agent gets one call a tick, and sheep must move before the wolves hunt but graze after. So wolves go first, and
//! a sheep ends its turn with the next tick's move. Contests go to whoever the scheduler calls first.

use crate::Model;
use crate::rules::{self, Animal, Fate, REGROWTH, SHEEP, WOLF};
use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::dense_number_grid_2d::DenseNumberGrid2D;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::fields::grid_option::GridOption;
use krabmaga::engine::location::Int2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use rand::rngs::SmallRng;
use std::any::Any;

pub struct Run {
    meadow: Meadow,
    schedule: Schedule,
}

struct Meadow {
    side: u16,
    grass: DenseNumberGrid2D<u16>,
    /// Read for this tick, and written for the next.
    flock: DenseNumberGrid2D<u16>,
    /// The sheep that wolves have caught in this tick, and that have yet to be told.
    caught: DenseNumberGrid2D<u16>,
    born: Vec<Beast>,
    dice: SmallRng,
}

#[derive(Clone)]
struct Beast {
    animal: Animal,
    is_wolf: bool,
    is_dead: bool,
}

fn place(animal: &Animal) -> Int2D {
    Int2D { x: animal.x.into(), y: animal.y.into() }
}

impl Meadow {
    fn empty(side: u16) -> Self {
        let [grass, flock, caught] = [(); 3].map(|()| DenseNumberGrid2D::new(side.into(), side.into()));
        Self { side, grass, flock, caught, born: Vec::new(), dice: rules::dice() }
    }

    fn hunt(&mut self, wolf: &mut Animal) -> Fate {
        wolf.wander(self.side, &mut self.dice);
        let here = place(wolf);
        let caught = self.caught.get_value_unbuffered(&here).unwrap_or(0);
        let has_eaten = self.flock.get_value(&here).unwrap_or(0) > caught;
        if has_eaten {
            self.caught.set_value_location(caught + 1, &here);
        }
        wolf.live(&WOLF, has_eaten, &mut self.dice)
    }

    fn graze(&mut self, sheep: &mut Animal) -> Fate {
        let here = place(sheep);
        if let Some(caught @ 1..) = self.caught.get_value_unbuffered(&here) {
            self.caught.set_value_location(caught - 1, &here);
            return Fate::Dies;
        }
        let has_eaten = self.grass.get_value_unbuffered(&here) == Some(REGROWTH);
        if has_eaten {
            self.grass.set_value_location(0, &here);
        }
        sheep.live(&SHEEP, has_eaten, &mut self.dice)
    }

    fn prepare(&mut self, beast: &mut Beast) {
        if !beast.is_wolf {
            beast.animal.wander(self.side, &mut self.dice);
            let there = place(&beast.animal);
            self.flock.set_value_location(self.flock.get_value_unbuffered(&there).unwrap_or(0) + 1, &there);
        }
    }

    fn admit_newborn(&mut self, schedule: &mut Schedule, time: f32) {
        for mut beast in std::mem::take(&mut self.born) {
            self.prepare(&mut beast);
            let ordering = i32::from(!beast.is_wolf);
            schedule.schedule_repeating(Box::new(beast), time, ordering);
        }
    }
}

impl Agent for Beast {
    fn step(&mut self, state: &mut dyn State) {
        let meadow: &mut Meadow = state.as_any_mut().downcast_mut().expect("beasts are scheduled only in a meadow");
        let fate = if self.is_wolf { meadow.hunt(&mut self.animal) } else { meadow.graze(&mut self.animal) };
        meadow.born.extend((fate == Fate::Splits).then(|| self.clone()));
        self.is_dead = fate == Fate::Dies;
        if !self.is_dead {
            meadow.prepare(self);
        }
    }

    fn is_stopped(&mut self, _: &mut dyn State) -> bool {
        self.is_dead
    }
}

impl State for Meadow {
    fn init(&mut self, schedule: &mut Schedule) {
        for x in 0..self.side.into() {
            for y in 0..self.side.into() {
                self.grass.set_value_location(rules::first_grass(&mut self.dice), &Int2D { x, y });
            }
        }
        for (species, is_wolf) in [(WOLF, true), (SHEEP, false)] {
            let animals = species.scatter(self.side, &mut self.dice);
            self.born.extend(animals.into_iter().map(|animal| Beast { animal, is_wolf, is_dead: false }));
        }
        self.admit_newborn(schedule, 0.0);
    }

    fn before_step(&mut self, _: &mut Schedule) {
        self.grass.apply_to_all_values(|grass| REGROWTH.min(grass + 1), GridOption::WRITE);
    }

    fn after_step(&mut self, schedule: &mut Schedule) {
        self.admit_newborn(schedule, schedule.time + 1.0);
    }

    fn update(&mut self, _: u64) {
        self.grass.lazy_update();
        self.flock.lazy_update();
    }

    fn reset(&mut self) {
        *self = Self::empty(self.side);
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_state_mut(&mut self) -> &mut dyn State {
        self
    }

    fn as_state(&self) -> &dyn State {
        self
    }
}

impl Run {
    pub fn new(side: u16) -> Self {
        let (mut meadow, mut schedule) = (Meadow::empty(side), Schedule::new());
        meadow.init(&mut schedule);
        Self { meadow, schedule }
    }
}

impl Model for Run {
    fn step(&mut self) -> usize {
        let agents = self.schedule.events.len();
        self.schedule.step(&mut self.meadow);
        agents
    }

    fn metrics(&self) -> Vec<(&'static str, f64)> {
        let Meadow { side, grass, flock, .. } = &self.meadow;
        let cells = || (0..i32::from(*side)).flat_map(|x| (0..i32::from(*side)).map(move |y| Int2D { x, y }));
        let sheep: f64 = cells().filter_map(|cell| flock.get_value(&cell)).map(f64::from).sum();
        let ripe = cells().filter(|cell| grass.get_value(cell) == Some(REGROWTH)).count();
        vec![("sheep", sheep), ("wolves", self.schedule.events.len() as f64 - sheep), ("grass", ripe as f64)]
    }
}
