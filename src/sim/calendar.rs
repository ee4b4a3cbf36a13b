//! The clock, and the queue of schedule entries in the order in which they fall due.

use crate::diagnostic::Diagnostic;
use crate::model::{Entry, Micros, Model, Repeat, micros};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Entries that skip each other into being due would otherwise never let a tick end.
const MOST_SKIPS_IN_A_TICK: u32 = 100_000;

/// One occurrence of a schedule entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub entry: usize,
    pub tick: u32,
    pub due: Micros,
    /// The clock when its turn came.
    pub time: Micros,
    pub is_dropped: bool,
}

pub struct Calendar {
    tick: u32,
    skipped: Micros,
    skips_in_tick: u32,
    /// The clock when the rules' periods were last looked at.
    rules_time: Micros,
    /// Entries at the same instant go in file order.
    queue: BinaryHeap<Reverse<(Micros, usize)>>,
}

impl Calendar {
    pub fn new(model: &Model) -> Self {
        Self::after(model, 0, 0, 0)
    }

    /// The calendar at the end of `tick`, in which the clock showed `time`, and then set `ahead`.
    /// A tick leaves nothing due, so the queue follows from the clock.
    pub fn after(model: &Model, tick: u32, time: Micros, ahead: Micros) -> Self {
        let next = |entry: &Entry| match entry.repeat {
            _ if tick == 0 || entry.first > time => Some(entry.first),
            Repeat::Every(period) => Some(time + period - (time - entry.first) % period),
            // A pattern matches whole seconds.
            _ => entry
                .repeat
                .after(time - Micros::from(model.clock.date(time)?.subsec_nanosecond() / 1000), &model.clock),
        };
        let queue = model.schedule.iter().enumerate().filter_map(|(index, entry)| Some(Reverse((next(entry)?, index))));
        let skipped = time + ahead - micros(f64::from(tick) * model.clock.dt);
        Self { tick, skipped, skips_in_tick: 0, rules_time: time, queue: queue.collect() }
    }

    pub fn is_out_of_beats(&self, model: &Model) -> bool {
        self.beat(model) == i32::MAX
    }

    pub fn tick(&self) -> u32 {
        self.tick
    }

    pub fn time(&self, model: &Model) -> Micros {
        micros(f64::from(self.tick) * model.clock.dt) + self.skipped
    }

    /// The ticks that there would have been by now if nothing had been skipped. Waits count in these.
    pub fn beat(&self, model: &Model) -> i32 {
        let skipped = ((self.skipped as f64 + 0.5) / 1e6 / model.clock.dt) as i32;
        skipped.saturating_add_unsigned(self.tick)
    }

    pub fn begin_tick(&mut self) {
        (self.tick, self.skips_in_tick) = (self.tick + 1, 0);
    }

    /// The earliest entry that is due. A recurring one is put back for its next time, even if it is dropped.
    pub fn next_event(&mut self, model: &Model) -> Option<Event> {
        let time = self.time(model);
        let Reverse((due, index)) = *self.queue.peek().filter(|Reverse((due, _))| *due <= time)?;
        let entry = &model.schedule[index];
        self.queue.pop();
        self.queue.extend(entry.repeat.after(due, &model.clock).map(|next| Reverse((next, index))));
        Some(Event {
            entry: index,
            tick: self.tick,
            due,
            time,
            is_dropped: entry.drop_after.is_some_and(|limit| time - due > limit),
        })
    }

    /// Jumps the clock, if the event ran and its entry says to.
    pub fn skip_for(&mut self, event: Event, model: &Model) -> Result<(), Diagnostic> {
        let entry = &model.schedule[event.entry];
        if event.is_dropped || entry.skip == 0 {
            return Ok(());
        }
        (self.skipped, self.skips_in_tick) = (self.skipped + entry.skip, self.skips_in_tick + 1);
        let fault = |cause: &str| Diagnostic::new(entry.span, format!("at tick {}: {cause}", self.tick));
        if self.skips_in_tick > MOST_SKIPS_IN_A_TICK {
            return Err(
                fault("each skip makes another due, so the tick never ends").hint("give the entry a `drop_after`")
            );
        }
        if self.is_out_of_beats(model) {
            return Err(
                fault("this skips the clock more than 2 billion ticks past its start").hint("use a longer `dt`")
            );
        }
        Ok(())
    }

    /// A bit for each of the rules' periods that has come round since this was last called, however often.
    pub fn take_due_periods(&mut self, model: &Model) -> u128 {
        let time = self.time(model);
        let before = std::mem::replace(&mut self.rules_time, time);
        model.periods.iter().enumerate().map(|(bit, period)| u128::from(time / period > before / period) << bit).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name and due time of each event in `ticks` ticks, with a `-` before those that are dropped.
    fn events(start: &str, dt: &str, ticks: u32, entries: &str) -> Result<Vec<String>, Diagnostic> {
        let toml = format!("schedule = [{entries}]\n[world]\nsize = [1, 1]\nstart = {start}\ndt = '{dt}'");
        let model = crate::load_text(&toml, &[""; 0]).unwrap_or_else(|error| panic!("{error}"));
        let (mut calendar, mut seen) = (Calendar::new(&model), Vec::new());
        for _ in 0..ticks {
            calendar.begin_tick();
            while let Some(event) = calendar.next_event(&model) {
                let (sign, name) = (if event.is_dropped { "-" } else { "" }, &model.schedule[event.entry].script.name);
                seen.push(format!("{sign}{name} {}", &model.clock.show(event.due)[..16]));
                calendar.skip_for(event, &model)?;
            }
            let rebuilt = Calendar::after(&model, calendar.tick, calendar.time(&model), 0);
            assert_eq!(rebuilt.queue.into_sorted_vec(), calendar.queue.clone().into_sorted_vec());
            assert_eq!(rebuilt.skipped, calendar.skipped);
        }
        Ok(seen)
    }

    #[test]
    fn month_ends() {
        let seen = events(
            "2027-01-15",
            "1d",
            120,
            "{ name = 'last', cron = '0 0 L * *' }, { name = '31st', cron = '0 6 31 * *' }",
        );
        let expected = [
            "last 2027-01-31T00:00",
            "31st 2027-01-31T06:00",
            "last 2027-02-28T00:00",
            "last 2027-03-31T00:00",
            "31st 2027-03-31T06:00",
            "last 2027-04-30T00:00",
        ];
        assert_eq!(seen.unwrap(), expected);
    }

    #[test]
    fn the_29th_of_february() {
        let leap = "{ name = 'leap', cron = '0 12 29 2 *' }";
        assert_eq!(events("2027-01-01", "1d", 2200, leap).unwrap(), ["leap 2028-02-29T12:00", "leap 2032-02-29T12:00"]);
        // 2100 is no leap year.
        assert_eq!(events("2097-01-01", "7d", 400, leap).unwrap(), ["leap 2104-02-29T12:00"]);
        let daily = events("2028-02-27", "1d", 3, "{ name = 'day', every = '1d' }").unwrap();
        assert_eq!(daily, ["day 2028-02-28T00:00", "day 2028-02-29T00:00", "day 2028-03-01T00:00"]);
    }

    #[test]
    fn a_coarse_tick_goes_in_time_order_and_then_in_file_order() {
        let entries = "{ name = 'c', at = '9:00' }, { name = 'a', cron = '0 9 * * *' }, { name = 'early', at = '1h' }, \
                       { name = 'b', at = 2027-01-04T09:00:00 }";
        let expected = ["early 2027-01-04T01:00", "c 2027-01-04T09:00", "a 2027-01-04T09:00", "b 2027-01-04T09:00"];
        assert_eq!(events("2027-01-04", "1d", 1, entries).unwrap(), expected);
    }

    #[test]
    fn a_skip_over_many_occurrences() {
        let entries = "{ name = 'away', at = '1min', skip = '1000h' }, { name = 'rent', every = '1h' }, \
                       { name = 'bell', every = '1h', drop_after = '61min' }";
        let seen = events("2027-01-01", "1min", 60, entries).unwrap();
        let count = |start: &str| seen.iter().filter(|event| event.starts_with(start)).count();
        // The bells of hours 999 and 1,000 are just in time, and hour 1,001 comes on the last tick.
        assert_eq!([count("rent"), count("-bell"), count("bell")], [1001, 998, 3]);
        assert!(seen.is_sorted_by_key(|event| event[event.len() - 16..].to_owned()));
    }

    #[test]
    fn ticks_between_whole_seconds() {
        let seen = events("2027-01-01T08:59:58", "0.7s", 100, "{ name = 'minute', cron = '* * * * *' }");
        assert_eq!(seen.unwrap(), ["minute 2027-01-01T09:00", "minute 2027-01-01T09:01"]);
    }

    #[test]
    fn skips_that_feed_each_other_are_a_fault() {
        let error = events("2027-01-01", "1h", 30, "{ every = '2h', skip = '1h' }, { every = '2h', skip = '90min' }")
            .unwrap_err();
        assert!(error.message.contains("never ends"));
    }
}
