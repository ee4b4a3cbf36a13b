//! `[[schedule]]`.

use super::lower::Scripts;
use super::names::{Effects, Scope};
use super::settings::date_time;
use super::values::{ANY_FLOAT, in_range, tables, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::Diagnostic;
use crate::model::{DAY, Entry, Gate, Micros, Repeat, WorldScript, micros};
use crate::world::{Node, Value, keys, rates::time_of_day};

const MOST_ENTRIES: usize = 10_000;

impl Checker {
    pub(super) fn schedule(&mut self, root: &Node) {
        let items = root
            .get("schedule")
            .and_then(|node| self.report(tables(node, "schedule", MOST_ENTRIES)))
            .unwrap_or_default();
        for (index, item) in items.iter().enumerate() {
            let entry = self.entry(item, index);
            let entry = self.report(entry);
            self.model.schedule.extend(entry);
        }
    }

    fn entry(&mut self, node: &Node, index: usize) -> Checked<Entry> {
        self.keys(node, keys::ENTRY);
        let name = self.title(node, "entry", index);
        let opening = self.key(node, "do", |checker, node| checker.script(node, Scope::world(Effects::Contested)));
        let flow = self.flow(Scripts { opening: opening.unwrap_or_default(), ..Scripts::default() }, node.span);
        let drop_after = self.key(node, "drop_after", |checker, node| match checker.number(node, ANY_FLOAT) {
            Ok(0.0) => Ok(0.0),
            _ => checker.duration(node),
        });
        let skip = self.key(node, "skip", Self::duration).map_or(0, micros);
        let (first, repeat) = self.timing(node)?;
        if matches!(repeat, Repeat::Every(period) if period <= skip) && drop_after.is_none() {
            return fail(Diagnostic::new(
                node.span,
                "this entry skips at least its own period, so it would be due again for ever",
            ));
        }
        let script = WorldScript { name, flow, gate: Gate::ALWAYS };
        Ok(Entry { script, span: node.span, first, repeat, drop_after: drop_after.map(micros), skip })
    }

    fn timing(&mut self, node: &Node) -> Checked<(Micros, Repeat)> {
        match (node.get("at"), node.get("every"), node.get("cron")) {
            (Some(at), None, None) => Ok((self.moment(at)?, Repeat::Never)),
            (at, Some(every), None) => {
                let period = micros(self.duration(every)?);
                Ok((at.map_or(Ok(period), |at| self.moment(at))?, Repeat::Every(period)))
            }
            (None, None, Some(pattern)) => self.cron(pattern),
            (None, None, None) => fail(Diagnostic::new(node.span, "this entry needs `at`, `every` or `cron`")),
            (.., Some(cron)) => {
                fail(Diagnostic::new(cron.span, "`cron` says when by itself; leave out `at` and `every`"))
            }
        }
    }

    fn cron(&self, node: &Node) -> Checked<(Micros, Repeat)> {
        let clock = &self.model.clock;
        let hint = "the five parts are minute, hour, day, month and weekday, as in `0 9 * * SAT`";
        let bad = |cause: String| Diagnostic::new(node.span, format!("bad cron pattern: {cause}")).hint(hint);
        let cron: croner::Cron =
            text(node)?.parse().map_err(|cause: croner::errors::CronError| bad(cause.to_string()))?;
        let first = cron
            .find_next_occurrence(&clock.start, true)
            .map_err(|_| bad("no date from `start` on matches it".into()))?;
        Ok((clock.moment(first), Repeat::Cron(cron.into())))
    }

    /// A date and time, the first time of day from `start` on, or a duration after `start`.
    fn moment(&mut self, node: &Node) -> Checked<Micros> {
        let clock = self.model.clock.clone();
        let written = if let Value::Text(text) = &node.value { text.trim() } else { "" };
        if written.get(..4).is_some_and(|year| year.parse::<u16>().is_ok()) && written[4..].starts_with('-') {
            let moment = clock.moment(date_time(node)?);
            if moment < 0 {
                let warning =
                    Diagnostic::new(node.span, format!("this is before the world's `start`, {}", clock.start));
                self.model.warnings.push(warning.hint("it is overdue on the first tick"));
            }
            return Ok(moment);
        }
        if written.contains(':') {
            let time = time_of_day(written)
                .ok_or_else(|| Diagnostic::new(node.span, "this is not a time of day such as 9:00"))?;
            return Ok(clock.moment(clock.start.date().to_datetime(time)).rem_euclid(DAY));
        }
        match self.number(node, ANY_FLOAT) {
            Ok(seconds) => in_range(seconds, 0.0..=1e10, node.span),
            Err(_) => self.duration(node),
        }
        .map(micros)
    }
}
