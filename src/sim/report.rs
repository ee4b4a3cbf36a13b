//! How each offer and each stream of arrivals has fared.

use super::Sim;
use super::halts::wide;
use crate::codegen::control::{Figure, STRANDED, STRANDED_STEPS};
use crate::error::Result;
use serde::Serialize;
use std::collections::BTreeMap;

/// How offers and arrivals have fared so far.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// By `KIND.OFFER`.
    pub offers: BTreeMap<String, OfferReport>,
    /// By kind.
    pub arrivals: BTreeMap<String, ArrivalsReport>,
    /// Agents who have no path to where they are going, and the same summed over all ticks.
    pub no_path: u32,
    pub no_path_steps: u64,
}

/// One offer, over all its hosts.
#[derive(Clone, Debug, Serialize)]
pub struct OfferReport {
    /// Those whose service has begun.
    pub served: u32,
    /// Those who ran out of patience, or were interrupted or died while in line.
    pub gave_up: u32,
    /// Those who found every host closed or, with no line, busy.
    pub turned_away: u32,
    pub waiting: u32,
    /// Seconds in line, among the served.
    pub mean_wait: Option<f32>,
    pub p95_wait: Option<f32>,
    pub longest_line: u32,
    /// The share of the open capacity that was held.
    pub utilisation: Option<f64>,
}

/// All who have come, and those of them who are still waiting for room.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ArrivalsReport {
    pub arrived: u64,
    pub outside: u64,
}

impl Sim {
    /// How offers and arrivals have fared so far.
    pub fn report(&mut self) -> Result<Report> {
        let control = self.run_once(&self.program.report.clone())?;
        let (model, places) = (&self.model, &self.program.control);
        let no_path = control[(STRANDED + self.tick % 2) as usize];
        let mut report = Report { no_path, no_path_steps: wide(&control, STRANDED_STEPS), ..Report::default() };
        for offer in (0..model.offers.len()).filter(|offer| !model.offers[*offer].is_destination()) {
            let figure = |figure| control[places.figure(offer, figure) as usize];
            let wait = |which| (figure(Figure::Served) > 0).then(|| f32::from_bits(figure(which)));
            let [busy, open] =
                [Figure::BusyTime, Figure::OpenTime].map(|which| wide(&control, places.figure(offer, which)) as f64);
            let figures = OfferReport {
                served: figure(Figure::Served),
                gave_up: figure(Figure::GaveUp),
                turned_away: figure(Figure::TurnedAway),
                waiting: figure(Figure::Waiting),
                mean_wait: wait(Figure::MeanWait),
                p95_wait: wait(Figure::LongWait),
                longest_line: figure(Figure::Longest),
                utilisation: (open > 0.0).then(|| busy / open),
            };
            report.offers.insert(model.offer_name(offer), figures);
        }
        for arrivals in &model.arrivals {
            let counts = report.arrivals.entry(model.kinds[arrivals.kind].name.clone()).or_default();
            counts.arrived += u64::from(control[places.world_value(arrivals.arrived) as usize]);
            counts.outside += u64::from(control[places.world_value(arrivals.outside) as usize]);
        }
        Ok(report)
    }
}
