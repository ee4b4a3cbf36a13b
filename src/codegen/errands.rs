//! The passes that run errands: hosts open, visitors plan, lines are served, and visitors step.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::control::Figure;
use super::expr::View;
use super::index::Schedule;
use super::store::{Array, Plane};
use super::{Compiler, Over, Pass};
use crate::model::{Approach, KindId, Offer, OfferId, Spot};

impl<'m> Compiler<'m> {
    pub fn run_errands(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let visitors: Vec<KindId> = model.pooled_kinds().filter(|kind| model.kinds[*kind].runs_errands).collect();
        if visitors.is_empty() {
            return;
        }
        self.open_hosts(schedule);
        let queues = |kind: &&KindId| !model.kinds[**kind].flow.services.is_empty();
        // Two kernels, because lanes that take different branches are slow on every adapter.
        let mut passes: Vec<Pass> = visitors
            .iter()
            .filter(queues)
            .map(|kind| self.plan_errands(*kind, "wait", "get_own_phase(other) == IN_LINE"))
            .collect();
        let walks = "(get_own_errand(other) != 0u) & (get_own_phase(other) != IN_LINE)";
        passes.extend(visitors.iter().map(|kind| self.plan_errands(*kind, "walk", walks)));
        let mut b = self.kernel("serve lines");
        b.offers();
        emit!(b, "serve_line(item);");
        b.filter = Some("(get_lines_length(other) | get_lines_joiners(other)) != 0u".into());
        // One invocation seldom has more than one long line.
        b.turns = model.offers.iter().map(|offer| offer.most_in_a_region.into()).chain([1]).max().unwrap_or(1).min(200);
        b.watch_loops();
        passes.extend([b.over_items(Over::Each(Array::Lines)), self.tally_offers()]);
        for &kind in visitors.iter().filter(queues) {
            let mut b = self.errand_kernel(kind, "close up lines");
            b.filter = Some("get_own_phase(other) - JOINING <= IN_LINE - JOINING".into());
            emit!(b, "load_agent();");
            emit!(b, "close_up();");
            b.long_walk = b.watched;
            passes.push(b.over_agents(Visit::EVERYWHERE, &[]));
        }
        for &kind in &visitors {
            let mut b = self.errand_kernel(kind, "step");
            b.filter = Some("is_pending_at(other)".into());
            b.load_living();
            emit!(b, "finish_errand();");
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
        self.add(schedule, passes);
        schedule.stale.extend(visitors);
    }

    fn errand_kernel<'c>(&'c mut self, kind: KindId, job: &str) -> Builder<'c, 'm> {
        let mut b = self.agent_kernel(kind, &format!("errands, {job}"));
        b.errands();
        let choices = |offer: &Offer| if offer.approach == Approach::Nearest { 0 } else { offer.most_in_a_region };
        b.turns = 24 + u64::from(b.model.offers.iter().map(choices).max().unwrap_or(0));
        b.watch_loops();
        b.define("const ROUND: u32 = 0xfffeu;");
        b.reach = 2;
        b
    }

    fn plan_errands(&mut self, kind: KindId, job: &str, filter: &str) -> Pass {
        let mut b = self.errand_kernel(kind, job);
        emit!(b, "errand = get_own_errand(slot);");
        b.filter = Some(filter.into());
        b.load_living();
        emit!(b, "plan_{job}();");
        b.over_agents(Visit::ALL, &[])
    }

    /// Adds this tick to each offer's utilisation, and clears what the next will count afresh.
    fn tally_offers(&mut self) -> Pass {
        let (offers, control) = (self.model.offers.len(), self.control.clone());
        let mut b = self.kernel("tally offers");
        emit!(b, "set_control(EVENTS, 0u);");
        emit!(b, "set_control(STRANDED + (~now.tick & 1u), 0u);");
        for offer in 0..offers {
            for (sum, now) in [(Figure::BusyTime, Figure::Serving), (Figure::OpenTime, Figure::Open)] {
                emit!(b, "count_wide({}u, get_control({}u));", control.figure(offer, sum), control.figure(offer, now));
            }
        }
        b.over_items(Over::Items(1))
    }

    /// Each host takes back what was freed, says whether it is open, and draws people if it is free.
    pub fn open_hosts(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let offers_of = |kind: KindId| {
            model.offers.iter().enumerate().filter(move |(_, offer)| offer.kind == kind && !offer.is_destination())
        };
        let mut passes = Vec::new();
        for kind in model.pooled_kinds().filter(|kind| offers_of(*kind).next().is_some()) {
            let mut b = self.agent_kernel(kind, "open offers");
            b.offers();
            b.load_living();
            for (id, offer) in offers_of(kind) {
                emit!(b, "offer = {id}u;");
                let (is_open, host) = (
                    b.passes(offer.when.as_ref(), &View::me()),
                    b.bind(format!("get_hosts_entry(first_host({id}u) + slot)")),
                );
                emit!(b, "if open_host({host}, select(0u, {}u, {is_open})) {{", offer.capacity);
                if let Some(lure) = offer.guide.filter(|_| offer.approach == Approach::Nearest) {
                    let plane = b.plane(Plane::Field(lure));
                    b.each_spot(id, &host, &format!("set_{plane}(spot, 0u);"));
                    if !offer.has_lapsing_lure() {
                        b.line("} else {");
                        emit!(b, "if get_{plane}(here) == 0u {{ set_{plane}(here, 1u); }}");
                    }
                }
                b.line("}");
            }
            // A host that is always open has nothing to do until it is taken or freed, unless it must keep up its lure.
            if let [(id, offer @ Offer { when: None, .. })] = offers_of(kind).collect::<Vec<_>>()[..] {
                let is_luring = if offer.has_lapsing_lure() { "get_hosts_was_free(host)" } else { "0u" };
                b.define(&format!(
                    "fn is_restless(host: u32) -> bool {{ return ({is_luring} | get_hosts_freed(host)) != 0u; }}"
                ));
                b.filter = Some(format!("now.tick == 0u || is_restless(get_hosts_entry(first_host({id}u) + other))"));
            }
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
        self.add(schedule, passes);
    }

    /// Lets visitors find a host from the cell that it is in.
    pub fn mark_seats(&mut self) -> Vec<Pass> {
        let model = self.model;
        let is_sought =
            |kind: &KindId| model.offers.iter().any(|offer| offer.kind == *kind && offer.approach == Approach::Nearest);
        let mark = |kind| {
            let mut b = self.agent_kernel(kind, "mark seats");
            b.load_living();
            emit!(b, "set_{}(here, slot + 1u);", b.plane(Plane::Seat(kind)));
            b.over_agents(Visit::ALL, &[])
        };
        model.pooled_kinds().filter(is_sought).map(mark).collect()
    }

    /// Works out each offer's mean and 95th-percentile wait.
    pub fn report_offers(&mut self) -> Vec<Pass> {
        let (model, control) = (self.model, self.control.clone());
        if model.offers.is_empty() {
            return Vec::new();
        }
        let mut b = self.kernel("report offers");
        b.series();
        for (id, waits) in model.offers.iter().map(|offer| offer.waits).enumerate() {
            let figures = [
                (Figure::Served, "series_count", ""),
                (Figure::MeanWait, "series_mean", ""),
                (Figure::LongWait, "percentile", ", 95.0"),
            ];
            for (figure, function, more) in figures {
                emit!(b, "set_control({}u, bitcast<u32>({function}({waits}u{more})));", control.figure(id, figure));
            }
        }
        vec![b.over_items(Over::Items(1))]
    }
}

impl Builder<'_, '_> {
    /// Has the kernel report it if the driver cuts short its loops over hosts or lists.
    fn watch_loops(&mut self) {
        self.watched = self.model.errands.first().map(|errand| errand.span);
    }

    /// Runs `line` with `spot` set to each cell in which a visitor of `host` can stand.
    pub fn each_spot(&mut self, offer: OfferId, host: &str, line: &str) {
        let offer = &self.model.offers[offer];
        self.reach = self.reach.max(2);
        if offer.spot != Spot::Beside {
            emit!(self, "let spot = unpack_cell(get_hosts_spot({host}));");
            return emit!(self, "if !is_obstacle(stored_cell(spot)) {{ {line} }}");
        }
        self.turns += 10;
        // To go to an agent is to stand on it or next to it, but a visitor beside a host does not stand on it.
        emit!(
            self,
            "for (var direction = 0u; direction < {}u; direction += select(2u, 1u, DIAGONALS)) {{",
            8 + u32::from(offer.is_destination())
        );
        emit!(self, "let spot = beside(here, offset_of(direction));");
        emit!(self, "if !is_obstacle(cell_at(spot)) && !cuts_corner(here, offset_of(direction)) {{ {line} }}");
        self.line("}");
    }
}
