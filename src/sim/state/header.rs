//! The clock, the counters and the world's variables, by name, and a list of the tables that follow them.
//!
//! The names of these structs' fields are part of the format.

use super::tables::{Table, tables, type_name};
use crate::codegen::control::{
    AGENT_STEPS, Control, Counter, EVENTS, Figure, SERIALS, STRANDED, STRANDED_STEPS, UNPLACED,
};
use crate::codegen::store::Array;
use crate::layout::Capacities;
use crate::model::{Metric, Micros, Model, Ty, Var};
use crate::sim::halts::wide;
use crate::sim::{Sample, Sim, Totals, Value};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub tick: u32,
    /// The clock in that tick, and how far it has been advanced since.
    microseconds: Micros,
    advanced_by: Micros,
    stopped: bool,
    /// The last metrics that were taken, as text, which unlike JSON has infinities.
    metrics_tick: u32,
    metrics: Vec<String>,
    agent_steps: u64,
    dropped_entries: u64,
    unplaced: u64,
    no_path: u32,
    no_path_steps: u64,
    serials: u32,
    kinds: Vec<KindCounts>,
    /// Each one's name and type, and its word.
    variables: Vec<(String, u32)>,
    pub(super) offers: Vec<OfferCounts>,
    pub(super) tables: Vec<Contents>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KindCounts {
    name: String,
    alive: u32,
    next_id: u64,
    first_serial: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct OfferCounts {
    name: String,
    pub capacity: u32,
    gave_up: u32,
    turned_away: u32,
    waiting: u32,
    serving: u32,
    open: u32,
    longest_line: u32,
    busy_ticks: u64,
    open_ticks: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    name: String,
    pub rows: u64,
    pub columns: Vec<String>,
}

fn variable_name(var: &Var) -> String {
    format!("{}: {}", var.name, type_name(var.ty))
}

impl Header {
    pub fn read(sim: &Sim, control: &[u32]) -> Self {
        let (model, places) = (&sim.model, &sim.program.control);
        let word = |at: u32| control[at as usize];
        let kind = |id: usize| KindCounts {
            name: model.kinds[id].name.clone(),
            alive: word(Control::counter(id, Counter::Alive)),
            next_id: wide(control, Control::counter(id, Counter::NextId)),
            first_serial: word(Control::counter(id, Counter::FirstSerial)),
        };
        let offer = |id: usize| OfferCounts {
            name: model.offer_name(id),
            capacity: model.offers[id].capacity,
            gave_up: word(places.figure(id, Figure::GaveUp)),
            turned_away: word(places.figure(id, Figure::TurnedAway)),
            waiting: word(places.figure(id, Figure::Waiting)),
            serving: word(places.figure(id, Figure::Serving)),
            open: word(places.figure(id, Figure::Open)),
            longest_line: word(places.figure(id, Figure::Longest)),
            busy_ticks: wide(control, places.figure(id, Figure::BusyTime)),
            open_ticks: wide(control, places.figure(id, Figure::OpenTime)),
        };
        let contents = |Table { name, array, columns }| {
            let rows = match array {
                Array::Agents(kind) => word(Control::counter(kind, Counter::Alive)).into(),
                Array::Events => word(EVENTS).into(),
                _ => sim.layout().arrays.records.get(&array).map_or(0, |records| records.length),
            };
            Contents { name, rows, columns: columns.into_iter().map(|(name, _)| name).collect() }
        };
        let variable = |(id, var)| (variable_name(var), word(places.world_value(id)));
        Self {
            tick: sim.tick,
            microseconds: sim.time,
            advanced_by: sim.advanced_by(),
            stopped: sim.is_stopped,
            metrics_tick: sim.latest.tick,
            metrics: sim.latest.values.iter().map(Value::to_string).collect(),
            agent_steps: wide(control, AGENT_STEPS),
            dropped_entries: sim.totals.dropped_entries,
            unplaced: wide(control, UNPLACED),
            no_path: word(STRANDED + sim.tick % 2),
            no_path_steps: wide(control, STRANDED_STEPS),
            serials: word(SERIALS),
            kinds: (0..model.kinds.len()).map(kind).collect(),
            variables: model.world_vars.iter().enumerate().map(variable).collect(),
            offers: (0..model.offers.len()).map(offer).collect(),
            tables: tables(model).into_iter().map(contents).collect(),
        }
    }

    /// What this state has that `model` lacks, or the other way round.
    pub fn misfit(&self, model: &Model) -> Option<String> {
        let mut saved: Vec<String> = self.kinds.iter().map(|kind| format!("the kind `{}`", kind.name)).collect();
        let mut needed: Vec<String> = model.kinds.iter().map(|kind| format!("the kind `{}`", kind.name)).collect();
        saved.extend(self.variables.iter().map(|(name, _)| format!("`world.{name}`")));
        needed.extend(model.world_vars.iter().map(|var| format!("`world.{}`", variable_name(var))));
        saved.extend(self.offers.iter().map(|offer| format!("the offer `{}`", offer.name)));
        needed.extend((0..model.offers.len()).map(|offer| format!("the offer `{}`", model.offer_name(offer))));
        let columns = |table: &str, mut names: Vec<&String>| {
            names.sort();
            names.into_iter().map(|name| format!("`{name}` in `{table}`")).collect::<Vec<_>>()
        };
        saved.extend(self.tables.iter().flat_map(|table| columns(&table.name, table.columns.iter().collect())));
        for table in tables(model) {
            needed.extend(columns(&table.name, table.columns.iter().map(|(name, _)| name).collect()));
        }
        let at = (0..saved.len().max(needed.len())).find(|at| saved.get(*at) != needed.get(*at))?;
        let [saved, needed] = [&saved, &needed].map(|names| names.get(at).map_or("nothing more", String::as_str));
        Some(format!("the state has {saved}, where the world would now need {needed}"))
    }

    pub(super) fn capacities(&self, model: &Model) -> Capacities {
        let mut capacities = Capacities::at_start(model);
        // The list of leavers is as long as the pools make it.
        let leavers = self.tables.last().filter(|_| !self.offers.is_empty()).map_or(0, |table| table.rows);
        for kind in model.pooled_kinds().filter(|kind| model.is_spawned(*kind)) {
            let needed = u64::from(self.kinds[kind].alive) + leavers;
            capacities.pools[kind] = capacities.pools[kind].max(Capacities::with_headroom(needed));
            capacities.serials = capacities.serials.max(Capacities::with_headroom(self.serials.into()));
        }
        capacities
    }

    pub(super) fn write(&self, sim: &mut Sim) {
        let places = &sim.program.control;
        let set = |at: u32, word: u32| sim.engine.write_control(at, &[word]);
        let set_wide = |at: u32, count: u64| sim.engine.write_control(at, &[count as u32, (count >> 32) as u32]);
        set_wide(AGENT_STEPS, self.agent_steps);
        set_wide(UNPLACED, self.unplaced);
        set(STRANDED + self.tick % 2, self.no_path);
        set_wide(STRANDED_STEPS, self.no_path_steps);
        set(SERIALS, self.serials);
        for (id, kind) in self.kinds.iter().enumerate() {
            set(Control::counter(id, Counter::Alive), kind.alive);
            set(Control::counter(id, Counter::Used), if sim.model.kinds[id].is_tile { 0 } else { kind.alive });
            set(Control::counter(id, Counter::FirstSerial), kind.first_serial);
            set_wide(Control::counter(id, Counter::NextId), kind.next_id);
        }
        self.variables.iter().enumerate().for_each(|(id, (_, word))| set(places.world_value(id), *word));
        for (id, offer) in self.offers.iter().enumerate() {
            set(places.figure(id, Figure::GaveUp), offer.gave_up);
            set(places.figure(id, Figure::TurnedAway), offer.turned_away);
            set(places.figure(id, Figure::Waiting), offer.waiting);
            set(places.figure(id, Figure::Serving), offer.serving);
            set(places.figure(id, Figure::Open), offer.open);
            set(places.figure(id, Figure::Longest), offer.longest_line);
            set_wide(places.figure(id, Figure::BusyTime), offer.busy_ticks);
            set_wide(places.figure(id, Figure::OpenTime), offer.open_ticks);
        }
        let Self { agent_steps, dropped_entries, unplaced, .. } = *self;
        sim.totals = Totals { agent_steps, dropped_entries, unplaced };
        let text = |index: usize| self.metrics.get(index).map_or("", String::as_str);
        let values = sim.model.metrics.iter().enumerate().map(|(index, metric)| parse(metric, text(index))).collect();
        sim.latest = Sample { tick: self.metrics_tick, values };
        (sim.tick, sim.time, sim.is_stopped) = (self.tick, self.microseconds, self.stopped);
        sim.live.is_changed = true;
        sim.wind_clock(self.advanced_by);
    }
}

fn parse(metric: &Metric, text: &str) -> Value {
    let value = match metric.value.ty {
        Ty::Bool => text.parse().ok().map(Value::Bool),
        Ty::Float => text.parse().ok().map(Value::Float),
        Ty::Enum(_) => (!text.is_empty()).then(|| Value::Name(text.into())),
        Ty::Int | Ty::Agent(_) | Ty::Color => text.parse().ok().map(Value::Int),
    };
    value.unwrap_or(Value::Null)
}
