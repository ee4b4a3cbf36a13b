//! Schelling's model on krABMaga. Its grid of numbers is used, since its grid of objects allocates for every look.

use crate::Model;
use crate::rules::{self, RADIUS, WANTED};
use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::dense_number_grid_2d::DenseNumberGrid2D;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::location::Int2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use rand::Rng;
use rand::rngs::SmallRng;
use std::any::Any;

pub struct Run {
    town: Town,
    schedule: Schedule,
}

struct Town {
    side: i32,
    /// Read as the last tick left it, and written afresh.
    groups: DenseNumberGrid2D<u8>,
    /// The cells that were free when the tick began and that nobody has taken.
    free: Vec<Int2D>,
    content: usize,
    dice: SmallRng,
}

#[derive(Clone)]
struct Person {
    home: Int2D,
    group: u8,
}

impl Agent for Person {
    fn step(&mut self, state: &mut dyn State) {
        let town: &mut Town = state.as_any_mut().downcast_mut().expect("people are scheduled only in a town");
        let near = |at: i32| (at - RADIUS as i32).max(0)..(at + RADIUS as i32 + 1).min(town.side);
        let mut own = 0;
        for x in near(self.home.x) {
            for y in near(self.home.y) {
                own += u8::from(town.groups.get_value(&Int2D { x, y }) == Some(self.group));
            }
        }
        // The square includes oneself.
        if own > WANTED {
            town.content += 1;
        } else if !town.free.is_empty() {
            self.home = town.free.swap_remove(town.dice.random_range(0..town.free.len()));
        }
        town.groups.set_value_location(self.group, &self.home);
    }
}

impl State for Town {
    fn init(&mut self, schedule: &mut Schedule) {
        for (nth, group) in (0..).zip(rules::settle(self.side as usize, &mut self.dice)).filter(|(_, group)| *group > 0)
        {
            let home = Int2D { x: nth / self.side, y: nth % self.side };
            self.groups.set_value_location(group, &home);
            schedule.schedule_repeating(Box::new(Person { home, group }), 0.0, 0);
        }
    }

    fn before_step(&mut self, _: &mut Schedule) {
        (self.free, self.content) = (self.groups.get_empty_bags(), 0);
    }

    fn update(&mut self, _: u64) {
        self.groups.lazy_update();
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

impl Town {
    fn empty(side: i32) -> Self {
        Self { side, groups: DenseNumberGrid2D::new(side, side), free: Vec::new(), content: 0, dice: rules::dice() }
    }
}

impl Run {
    pub fn new(side: u16) -> Self {
        let (mut town, mut schedule) = (Town::empty(side.into()), Schedule::new());
        town.init(&mut schedule);
        Self { town, schedule }
    }
}

impl Model for Run {
    fn step(&mut self) -> usize {
        self.schedule.step(&mut self.town);
        self.schedule.events.len()
    }

    fn metrics(&self) -> Vec<(&'static str, f64)> {
        let Town { side, groups, content, .. } = &self.town;
        let group_at = |x, y| {
            let is_inside = (0..*side).contains(&x) && (0..*side).contains(&y);
            is_inside.then(|| groups.get_value(&Int2D { x, y })).flatten().unwrap_or(0)
        };
        vec![("content", *content as f64 / self.schedule.events.len() as f64), ("alike", rules::alike(*side, group_at))]
    }
}
