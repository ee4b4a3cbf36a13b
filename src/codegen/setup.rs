//! Making tick 0: fields' starting values, placing agents, and their `init` scripts.

use super::agent::Visit;
use super::births::Newborn;
use super::builder::{Builder, counter, emit};
use super::control::{Counter, cell_code};
use super::expr::{View, literal};
use super::fields::is_uploaded;
use super::index::Schedule;
use super::store::Tally;
use super::{Compiler, Over, Pass, Step};
use crate::model::{Amount, Expr, FieldId, KindId, Model, Op, Physics, Placement, Slot, Ty};

/// One thing for the CPU to do while setting up. Walls, tiles and listed positions are uploaded first.
#[derive(Clone, Debug)]
pub enum Stage<Passes = Vec<Pass>> {
    Run(Passes),
    /// Upload the values that a field's file and the map give it.
    Upload(FieldId),
    /// Bring a distance field up to date, if it has changed.
    Search(FieldId),
    /// Read how many cells are open to a kind, and make room for as many as are to be placed.
    Count(KindId),
    /// Fill the tables of hosts and lines.
    Furnish,
    /// Point every kind's `Fresh` at its first agent.
    Wake,
}

impl<Passes> Stage<Passes> {
    pub(super) fn map<T>(self, convert: impl FnOnce(Passes) -> T) -> Stage<T> {
        match self {
            Self::Run(passes) => Stage::Run(convert(passes)),
            Self::Upload(field) => Stage::Upload(field),
            Self::Search(field) => Stage::Search(field),
            Self::Count(kind) => Stage::Count(kind),
            Self::Wake => Stage::Wake,
            Self::Furnish => Stage::Furnish,
        }
    }
}

/// The WGSL function that says whether a cell's word leaves no room for `kind`.
pub fn fullness_test(model: &Model, kind: KindId) -> &'static str {
    if model.kinds[kind].can_be_solid() { "is_taken" } else { "is_obstacle" }
}

struct Setup {
    stages: Vec<Stage<Vec<Step>>>,
    schedule: Schedule,
}

impl Setup {
    fn then(&mut self, stage: Stage<Vec<Step>>) {
        self.stages.extend([Stage::Run(std::mem::take(&mut self.schedule.steps)), stage]);
    }
}

impl Compiler<'_> {
    pub(super) fn setup(&mut self) -> Vec<Stage<Vec<Step>>> {
        let model = self.model;
        let mut setup = Setup {
            stages: Vec::new(),
            schedule: Schedule { steps: Vec::new(), stale: model.pooled_kinds().collect() },
        };
        for kind in model.pooled_kinds().filter(|kind| model.listed_count(*kind) > 0) {
            let pass = self.enlist(kind);
            self.add(&mut setup.schedule, [pass]);
        }
        self.harden(&mut setup.schedule, false);
        for kind in 0..model.kinds.len() {
            let Some(Placement::Random { amount, condition, .. }) = &model.kinds[kind].placement else { continue };
            let reads_field = |op: &Op| matches!(op, Op::Field(_) | Op::LogScent(..));
            if condition.as_ref().is_some_and(|condition| model.mentions(condition, &reads_field)) {
                self.start_fields(&mut setup);
            }
            let name = format!("{}: find cells", model.kinds[kind].name);
            let passes = self.open_cells(&name, |b| b.is_open_to(kind, condition.as_ref(), true));
            self.add(&mut setup.schedule, passes);
            setup.then(Stage::Count(kind));
            let passes = self.place(kind, *amount);
            self.add(&mut setup.schedule, passes);
            setup.schedule.stale.insert(kind);
            if model.kinds[kind].solidity.is_some() {
                self.harden(&mut setup.schedule, false);
            }
        }
        self.start_fields(&mut setup);
        setup.then(Stage::Wake);
        self.first_breaths(model.pooled_kinds(), &mut setup.schedule);
        self.harden(&mut setup.schedule, false);
        self.deliver_from_init(&mut setup.schedule);
        if !model.offers.is_empty() {
            setup.then(Stage::Furnish);
            let passes = self.mark_seats();
            self.add(&mut setup.schedule, passes);
            self.open_hosts(&mut setup.schedule);
        }
        model.field_order.iter().for_each(|field| self.apply_sources(*field, &mut setup));
        for kind in model.pooled_kinds() {
            // A host's slot is its id.
            let steps = if model.changes(kind) && !model.kinds[kind].is_host {
                self.sort(kind)
            } else {
                vec![Step::Retract(kind), Step::Publish(kind)]
            };
            setup.schedule.steps.extend(steps);
        }
        setup.stages.push(Stage::Run(setup.schedule.steps));
        setup.stages
    }

    /// Gives fields their starting values, as far as the agents placed so far decide them.
    fn start_fields(&mut self, setup: &mut Setup) {
        for &field in &self.model.field_order {
            if is_uploaded(self.model, field) {
                setup.then(Stage::Upload(field));
            }
            let pass = self.start_field(field);
            self.add(&mut setup.schedule, pass);
            if matches!(self.model.fields[field].physics, Physics::Distance) && !self.model.fields[field].is_hidden {
                self.apply_sources(field, setup);
            }
        }
    }

    fn apply_sources(&mut self, field: FieldId, setup: &mut Setup) {
        let pass = self.stamp(field);
        self.add(&mut setup.schedule, pass);
        if self.model.fields[field].is_searched() {
            setup.then(Stage::Search(field));
        }
    }

    /// Completes the records of agents from the map and `positions`. The CPU gave each its cell and map symbol.
    fn enlist(&mut self, kind: KindId) -> Pass {
        let model = self.model;
        let mut b = self.agent_kernel(kind, "place from the map");
        emit!(b, "here = unpack_cell(get_own_position(slot));");
        emit!(b, "let symbol = get_own_goal(slot);");
        let mut agent = b.settler(kind, "slot");
        for (index, symbol) in model.terrain.symbols.iter().enumerate().filter(|(_, symbol)| symbol.kind == Some(kind))
        {
            let mut choose =
                |otherwise: &str, word: String| b.bind(format!("select({otherwise}, {word}, symbol == {index}u)"));
            agent.origin = agent.origin.map(|origin| choose(&origin, format!("{}u", symbol.origin)));
            for (slot, value) in &symbol.slots {
                let word = match slot {
                    Slot::Var(var) => choose(&agent.vars[*var], format!("{:#x}u", value.bits())),
                    _ => choose(&agent.heading, format!("heading_from({})", literal(*value, Ty::Float))),
                };
                agent.set(*slot, word);
            }
        }
        b.write_newborn(&agent);
        b.occupy(kind);
        b.over_agents(Visit::ALL, &[])
    }

    /// Agent n takes the nth cell of a random order of the open ones. Those that share cells draw one each.
    fn place(&mut self, kind: KindId, amount: Amount) -> Vec<Pass> {
        let site = format!("SITE_PLACE + {kind}u");
        if self.model.kinds[kind].is_tile {
            return vec![self.place_tiles(kind, amount.of(self.model.floor_cells()), &site)];
        }
        let mut b = self.agent_kernel(kind, "place");
        emit!(b, "let item = slot - get_control({});", counter(kind, Counter::Fresh));
        let agent = b.settler(kind, "slot");
        b.choose_open_cell(kind, amount, &site);
        b.write_newborn(&agent);
        let mut passes = vec![b.over_agents(Visit { only_fresh: true, ..Visit::EVERYWHERE }, &[])];
        // A pass that touches the grid runs once for each band, so the search for a cell is kept out of it.
        if self.model.kinds[kind].solid {
            let mut b = self.agent_kernel(kind, "take the cell");
            emit!(b, "here = unpack_cell(get_own_position(slot));");
            b.occupy(kind);
            passes.push(b.over_agents(Visit { only_fresh: true, ..Visit::EVERYWHERE }, &[]));
        }
        passes
    }

    /// Places PLACING tiles, which is at most `most`.
    pub fn place_tiles(&mut self, kind: KindId, most: u64, site: &str) -> Pass {
        let mut b = self.kernel(format!("{}: place", self.model.kinds[kind].name));
        b.guard = "(group.y * groups.x + group.x) * LANES * STRIP < get_control(PLACING)";
        emit!(b, "if item >= get_control(PLACING) {{ return; }}");
        b.choose_open_cell(kind, Amount::Count(most), site);
        b.occupy(kind);
        b.over_items(Over::Items(most.min(u32::MAX.into()) as u32))
    }

    fn deliver_from_init(&mut self, schedule: &mut Schedule) {
        if self.model.kinds.iter().any(|kind| kind.flow.birth.is_some()) {
            self.deliver(schedule);
        }
    }
}

impl Builder<'_, '_> {
    /// An agent placed before the first tick, whose id is its slot.
    fn settler(&mut self, kind: KindId, slot: &str) -> Newborn {
        self.define("const ROUND: u32 = 0u;");
        emit!(self, "id = vec2({slot}, 0u);");
        emit!(self, "take_dice({}u, id);", kind + 1);
        // The CPU gives each batch of agents the next run of serial numbers.
        let serial = format!("get_control({}) + {slot}", counter(kind, Counter::FirstSerial));
        Newborn::new(self.model, kind, slot, "pack_cell(here)", "id", &serial)
    }

    /// Sets `here` for the agent numbered `item`.
    pub fn choose_open_cell(&mut self, kind: KindId, amount: Amount, site: &str) {
        self.tally(Tally::Open);
        let total = self.bind("open_total()");
        let nth = self.bind(match amount {
            Amount::Count(_) if !self.model.kinds[kind].keeps_apart() => format!("below(draw({site}, 0u), {total})"),
            _ => format!("permute(item, {total}, shared_draw({site}))"),
        });
        // While every cell is open, the nth needs no search.
        emit!(self, "here = vec2<i32>(vec2({nth} % u32(SIZE.x), {nth} / u32(SIZE.x)));");
        emit!(self, "if {total} != {}u {{ here = open_cell({nth}); }}", self.model.grid.cells());
    }

    pub fn occupy(&mut self, kind: KindId) {
        if self.model.kinds[kind].solid {
            emit!(self, "if in_band(here.y) {{ set_cells(here, {:#x}u); }}", cell_code(self.model, kind));
        }
    }

    /// Whether `kind` may be placed at `here`. In setup, this also counts the cells for the CPU.
    pub fn is_open_to(&mut self, kind: KindId, condition: Option<&Expr>, is_setup: bool) -> String {
        self.define("var<private> tallied: vec2<u32>;");
        if is_setup {
            self.epilogue += "    add_control(MATCHING, tallied.x);\n    add_control(FREE, tallied.y);\n";
        }
        let is_full = fullness_test(self.model, kind);
        emit!(self, "let word = stored_cell(here);");
        emit!(self, "var matches = word != WALL;");
        emit!(self, "if matches {{");
        emit!(self, "matches = {};", self.passes(condition, &View::cell()));
        self.line("}");
        emit!(self, "let is_open = matches && !{is_full}(word);");
        emit!(self, "tallied += vec2(u32(matches), u32(is_open));");
        "is_open".into()
    }
}
