//! Turns ticks into jobs: which list of passes to run next, and what to tell it.

use super::calendar::{Calendar, Event};
use super::clock::Now;
use crate::error::{Error, Result};
use crate::model::{Micros, Model, micros};
use std::collections::VecDeque;

/// Part of a world's results: changing it changes hashes.
const RENUMBER_EVERY: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Entry(Event),
    Rules,
    Arrivals(usize),
    Tick,
    Renumber,
    Tidy,
    Sample,
}

#[derive(Clone, Copy)]
pub struct Task {
    pub work: Work,
    pub now: Now,
    pub time: Micros,
    /// The pass to start at, which is not the first after a halt.
    pub step: u32,
    pub ends_tick: bool,
}

pub struct Agenda {
    calendar: Calendar,
    /// Entries run so far in the tick being planned. None between ticks.
    entries: Option<u64>,
    /// Planned, and not yet submitted.
    waiting: VecDeque<Task>,
    /// How often to tidy changes speed, and never results.
    pub tidy_every: u32,
    last_tidy: u32,
}

impl Agenda {
    pub fn new(model: &Model) -> Self {
        Self::after(model, 0, 0, 0)
    }

    /// See [`Calendar::after`].
    pub fn after(model: &Model, tick: u32, time: Micros, ahead: Micros) -> Self {
        Self {
            calendar: Calendar::after(model, tick, time, ahead),
            entries: None,
            waiting: VecDeque::new(),
            tidy_every: super::TIDY_EVERY,
            // On the usual beat, so that a slider that is always moving does not put it off for ever.
            last_tidy: tick - tick % super::TIDY_EVERY,
        }
    }

    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    /// Whether all of `tick` has been handed out, and nothing of the next.
    pub fn is_at_end_of(&self, tick: u32) -> bool {
        self.planned() == tick && self.entries.is_none() && self.waiting.is_empty()
    }

    /// Puts tasks that a halt cut off back at the front.
    pub fn put_back(&mut self, tasks: impl DoubleEndedIterator<Item = Task>) {
        tasks.rev().for_each(|task| self.waiting.push_front(task));
    }

    /// The last tick that has been begun.
    pub fn planned(&self) -> u32 {
        self.calendar.tick()
    }

    /// The next task, up to the end of tick `pause`. The `last` tick of a run is sampled, whichever it is.
    pub fn next(&mut self, model: &Model, pause: u32, last: u32) -> Result<Option<Task>> {
        if self.waiting.is_empty() && (self.entries.is_some() || self.calendar.tick() < pause) {
            self.plan(model, last)?;
        }
        Ok(self.waiting.pop_front())
    }

    /// Plans one entry or else the rest of the tick, so that a long skip needs no long list.
    fn plan(&mut self, model: &Model, last: u32) -> Result<()> {
        let calendar = &mut self.calendar;
        let entries = self.entries.get_or_insert_with(|| {
            calendar.begin_tick();
            0
        });
        let (tick, time, now) = (calendar.tick(), calendar.time(model), Now::new(model, calendar));
        let task = |work, now| Task { work, now, time, step: 0, ends_tick: false };
        if let Some(event) = calendar.next_event(model) {
            *entries += 1;
            self.waiting.push_back(task(Work::Entry(event), now.for_entry(*entries)));
            return calendar.skip_for(event, model).map_err(|fault| Error::Script(model.sources.errors(&[fault])));
        }
        self.entries = None;
        let now = now.with_due(calendar.take_due_periods(model));
        self.waiting.extend((!model.rules.is_empty()).then(|| task(Work::Rules, now)));
        let since_midnight = time - model.clock.moment(model.clock.start.start_of_day());
        for (index, arrivals) in model.arrivals.iter().enumerate() {
            let now = now.for_arrivals(index, arrivals.expected(since_midnight, micros(model.clock.dt)));
            self.waiting.extend((now.counter > 0 || !arrivals.always_fits).then(|| task(Work::Arrivals(index), now)));
        }
        let tidies = tick >= self.last_tidy + self.tidy_every;
        self.last_tidy = if tidies { tick } else { self.last_tidy };
        let steps = [
            (Work::Tick, true),
            (Work::Renumber, tick % RENUMBER_EVERY == 0),
            (Work::Tidy, tidies),
            (Work::Sample, tick % model.sample == 0 || tick == last),
        ];
        self.waiting.extend(steps.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(work, _)| task(work, now)));
        self.waiting.back_mut().into_iter().for_each(|last| last.ends_tick = true);
        Ok(())
    }
}
