//! The passes that run errands: hosts open, visitors plan, lines are served, and visitors step.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::control::Figure;
use super::expr::View;
use super::index::Schedule;
use super::store::{Array, Plane};
use super::{Compiler, Over, Pass};
use crate::model::{Approach, KindId, OfferId, Spot};

impl<'m> Compiler<'m> {
    pub fn run_errands(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let visitors: Vec<KindId> = model.pooled_kinds().filter(|kind| model.kinds[*kind].runs_errands).collect();
        if visitors.is_empty() {
            return;
        }
        self.open_hosts(schedule);
        let mut passes: Vec<Pass> = visitors.iter().map(|kind| self.plan_errands(*kind)).collect();
        let mut b = self.kernel("serve lines");
        b.offers();
        emit!(b, "if item == 0u {{ set_control(EVENTS, 0u); set_control(STRANDED + (~now.tick & 1u), 0u); }}");
        emit!(b, "serve_line(item);");
        b.walk_lists();
        passes.push(b.over_items(Over::Each(Array::Lines)));
        for &kind in &visitors {
            let mut b = self.errand_kernel(kind, "step");
            emit!(b, "load_state();");
            emit!(b, "if !is_pending {{ return; }}");
            emit!(b, "load_agent();");
            emit!(b, "finish_errand();");
            passes.push(b.over_agents(Visit::ALL, &[]));
        }
        self.add(schedule, passes);
        schedule.stale.extend(visitors);
    }

    fn errand_kernel<'c>(&'c mut self, kind: KindId, job: &str) -> Builder<'c, 'm> {
        let mut b = self.agent_kernel(kind, &format!("errands, {job}"));
        b.errands();
        b.walk_lists();
        b.define("const ROUND: u32 = 0xfffeu;");
        b.reach = 2;
        b
    }

    fn plan_errands(&mut self, kind: KindId) -> Pass {
        let mut b = self.errand_kernel(kind, "plan");
        emit!(b, "errand = get_own_errand(slot);");
        emit!(b, "if errand == 0u {{ return; }}");
        b.load_living();
        emit!(b, "plan_errand();");
        b.over_agents(Visit::ALL, &[])
    }

    /// Each host takes back what was freed, says whether it is open, and draws people if it is free.
    pub fn open_hosts(&mut self, schedule: &mut Schedule) {
        let model = self.model;
        let offers_of = |kind: KindId| {
            model.offers.iter().enumerate().filter(move |(_, offer)| offer.kind == kind && !offer.name.is_empty())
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
                }
                b.line("}");
                b.define(&format!("var<private> usage{id}: vec2<u32>;"));
                emit!(b, "usage{id} += usage;");
                let [busy, open] =
                    [Figure::BusyTime, Figure::OpenTime].map(|figure| b.compiler.control.figure(id, figure));
                b.epilogue +=
                    &format!("    count_wide({busy}u, usage{id}.x);\n    count_wide({open}u, usage{id}.y);\n");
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
    /// Notes loops over a line's hosts and over those who joined or left it.
    fn walk_lists(&mut self) {
        self.long_walk = self.model.errands.first().map(|errand| errand.span);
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
            8 + u32::from(offer.name.is_empty())
        );
        emit!(self, "let spot = beside(here, offset_of(direction));");
        emit!(self, "if !is_obstacle(cell_at(spot)) && !cuts_corner(here, offset_of(direction)) {{ {line} }}");
        self.line("}");
    }
}
