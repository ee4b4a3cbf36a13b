//! `[params]`, and the keys of `[world]` other than its map.

use super::values::{ANY_FLOAT, choice, in_range, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::Diagnostic;
use crate::model::{Clock, Number};
use crate::script::has_duration;
use crate::world::{Node, Value, keys};
use jiff::civil::DateTime;

const DEFAULT_TICKS: u32 = 1000;

impl Checker {
    pub(super) fn params(&mut self, root: &Node) {
        for entry in self.members(root, "params") {
            let result = self.param(&entry.node);
            let Some(value) = self.report(result) else {
                self.broken.insert(entry.key.clone());
                continue;
            };
            self.model.params.push(entry.key.clone());
            self.model.dials.push(value);
            let slider = self.slider(&entry.node, value);
            self.model.looks.sliders.push(slider);
        }
    }

    fn param(&mut self, node: &Node) -> Checked<Number> {
        match node.value {
            Value::Int(value) if let Ok(value) = i32::try_from(value) => Ok(Number::Int(value)),
            Value::Int(value) => Ok(Number::Float(value as f64)),
            Value::Float(value) => in_range(value, ANY_FLOAT, node.span).map(Number::Float),
            Value::Text(_) => {
                let value = self.numeric(&self.parse(node)?, &super::names::Scope::constant())?;
                self.evaluate(&value)
            }
            Value::Table(_) => {
                self.keys(node, keys::PARAM);
                let missing = Diagnostic::new(node.span, "this parameter has no `value`");
                self.param(node.get("value").ok_or(missing.hint("write it as `{ value = 3, min = 1, max = 8 }`"))?)
            }
            _ => fail(node.expected("a number")),
        }
    }

    pub(super) fn settings(&mut self, world: &Node) {
        self.keys(world, keys::WORLD);
        let edges = |_: &mut Self, node: &Node| choice(node, "sort of edge", &[("wall", false), ("wrap", true)]);
        self.model.grid.wrap = self.key(world, "edges", edges).unwrap_or(false);
        self.model.grid.diagonals = self.key(world, "moves", Self::diagonals).unwrap_or(true);
        let friction = self.key(world, "friction", |checker, node| checker.number(node, 0.0..=1.0));
        self.model.grid.friction = friction.map(|chance| self.dial(chance));
        self.model.grid.cell_size = self.key(world, "cell_size", Self::metres).unwrap_or(1.0);
        self.model.clock.dt = self.key(world, "dt", Self::duration).unwrap_or(1.0);
        self.model.clock.start = self.key(world, "start", |_, node| date_time(node)).unwrap_or(Clock::USUAL_START);
        self.model.seed = self.key(world, "seed", Self::seed).unwrap_or(0);
        let ticks = |least| move |checker: &mut Self, node: &Node| checker.ticks(node, least);
        self.model.ticks = self.key(world, "ticks", ticks(0)).unwrap_or(DEFAULT_TICKS);
        self.model.sample = self.key(world, "sample", ticks(1)).unwrap_or(1);
        self.model.world_vars = self.vars(world);
    }

    /// A number of ticks. A duration is seconds, so one that is not divided by `dt` would give the wrong number.
    pub(super) fn ticks(&mut self, node: &Node, least: u64) -> Checked<u32> {
        if let Value::Text(written) = &node.value
            && self.model.clock.dt != 1.0
            && has_duration(written)
            && !["/", "div("].iter().any(|division| written.contains(division))
        {
            let ticks = if written.contains(['+', '-']) { format!("({written})") } else { written.clone() };
            let error = Diagnostic::new(node.span, "this counts ticks, but is a duration");
            return fail(error.hint(format!("write `{ticks} / dt`")));
        }
        Ok(self.whole(node, least..=i32::MAX as u64)? as u32)
    }

    /// A length, with or without its `m`.
    pub(super) fn metres(&mut self, node: &Node) -> Checked<f64> {
        let with_unit = text(node).ok().and_then(|text| text.trim().strip_suffix('m')?.trim().parse().ok());
        with_unit.map_or_else(|| self.number(node, 1e-6..=1e6), |metres| in_range(metres, 1e-6..=1e6, node.span))
    }

    fn diagonals(&mut self, node: &Node) -> Checked<bool> {
        match self.number(node, ANY_FLOAT)? {
            8.0 => Ok(true),
            4.0 => Ok(false),
            _ => fail(Diagnostic::new(node.span, "`moves` is 8 or 4")),
        }
    }

    fn seed(&mut self, node: &Node) -> Checked<u64> {
        match node.value {
            // Read directly, because a float would drop the low digits of a long seed.
            Value::Int(seed) if seed >= 0 => Ok(seed.cast_unsigned()),
            _ => self.whole(node, 0..=1 << 53),
        }
    }
}

pub fn date_time(node: &Node) -> Checked<DateTime> {
    text(node)?.parse().map_err(|cause| {
        let error = Diagnostic::new(node.span, format!("this is not a date and time: {cause}"));
        Some(error.hint("write it as `2027-01-04T09:00:00`, with no time zone"))
    })
}
