//! What `errand.wgsl` and `walk.wgsl` need to know about one world's offers, and what scripts do with them.

use super::agent::{from_word, has_births, to_word};
use super::builder::{Builder, counter, emit};
use super::control::{Counter, Figure, SERIES_BINS, cell_code};
use super::expr::{About, View};
use super::store::{Array, Column, Plane, snake};
use crate::model::{Approach, Expr, Goal, KindId, Model, Note, Offer, OfferId, Spot};

/// An errand's state, in the visitor's record.
pub const ERRAND_COLUMNS: [Column; 9] = [
    Column::Errand,
    Column::Phase,
    Column::Place,
    Column::Rank,
    Column::Since,
    Column::Patience,
    Column::Held,
    Column::Stuck,
    Column::Waited,
];

const TABLES: [(Array, &[Column]); 5] = {
    use Column::*;
    [
        (
            Array::Hosts,
            &[Position, Spot, Facing, Layer, Line, Zone, Room, Busy, Freed, First, Count, WasFree, Id, Entry],
        ),
        (Array::Zones, &[First, Count, Free, Waiting, Serving]),
        (
            Array::Lines,
            &[Offer, First, Count, Lane, Places, Length, Holes, Joiners, LastHoles, LastJoiners, Stayed, Called],
        ),
        (Array::Lanes, &[Position]),
        (Array::Events, &[Next, Key]),
    ]
};

/// Places in a line that no tiles lay out. Later arrivals keep their turn and wait nearby.
pub const DEFAULT_PLACES: u64 = 24;
/// A step's length, in the units of a speed's budget.
const STEP: u32 = 1 << 16;

/// Where each offer's hosts, lines and lanes start in their arrays, and then how long those are.
pub fn offer_starts(model: &Model) -> Vec<[u64; 3]> {
    let mut starts = vec![[0; 3]];
    for offer in &model.offers {
        let hosts = model.starting_count(offer.kind);
        let lines = match offer.approach {
            _ if offer.is_destination() => 0,
            Approach::Shared => model.region_count(),
            _ => hosts,
        };
        let places = offer.line_on.map_or(lines.min(hosts) * DEFAULT_PLACES, |tiles| model.starting_count(tiles));
        let sizes = [hosts, lines, if offer.queues && offer.spot != Spot::Anywhere { places } else { 0 }];
        starts.push(std::array::from_fn(|part| u64::saturating_add(starts[starts.len() - 1][part], sizes[part])));
    }
    starts
}

/// Words between the layers of a field of routes.
pub fn layer_pitch(model: &Model) -> u32 {
    model.grid.width.next_multiple_of(64)
}

/// A function from a number to the WGSL value that goes with it.
fn lookup(signature: &str, cases: impl Iterator<Item = (usize, String)>, otherwise: &str) -> String {
    let cases: String = cases.map(|(key, value)| format!("    if key == {key}u {{ return {value}; }}\n")).collect();
    format!("fn {signature} {{\n{cases}    return {otherwise};\n}}\n")
}

impl Builder<'_, '_> {
    /// Makes the tables of hosts and lines available.
    pub fn offers(&mut self) {
        let (model, control) = (self.model, self.compiler.control.clone());
        for (array, columns) in TABLES {
            columns.iter().for_each(|column| _ = self.column(array, *column));
        }
        self.series();
        let rules = ["NEAREST", "OWN", "QUEUES", "ANYWHERE", "BESIDE", "DESTINATION"];
        let mut text: String =
            rules.iter().enumerate().map(|(bit, name)| format!("const {name}: u32 = {}u;\n", 1 << bit)).collect();
        text.extend(
            Figure::ALL.map(|figure| format!("const {}: u32 = {}u;\n", snake(&figure).to_uppercase(), figure as u32)),
        );
        let (first, next) = (control.figure(0, Figure::GaveUp), control.figure(1, Figure::GaveUp));
        // A plain `goto` has no offer, and its figures go to a spare set after the last.
        text += &format!(
            "fn figure(offer: u32, which: u32) -> u32 {{ return {first}u + min(offer, {}u) * {}u + which; }}\n",
            model.offers.len(),
            next - first
        );
        text += &format!(
            "const REGIONS: u32 = {}u;\nconst DT: f32 = {:e}f;\n",
            model.region_count(),
            model.clock.dt as f32
        );
        let flags = |offer: &Offer| {
            let flags = [
                offer.approach == Approach::Nearest,
                offer.approach == Approach::Own,
                offer.queues,
                offer.spot == Spot::Anywhere,
                offer.spot == Spot::Beside,
                offer.is_destination(),
            ];
            flags.iter().enumerate().map(|(bit, flag)| u32::from(*flag) << bit).sum::<u32>()
        };
        let each = |value: &dyn Fn(usize, &Offer) -> u64| -> Vec<_> {
            model.offers.iter().enumerate().map(|(id, offer)| (id, format!("{}u", value(id, offer) as u32))).collect()
        };
        let starts = offer_starts(model);
        text += &lookup("rules_of(key: u32) -> u32", each(&|_, offer| flags(offer).into()).into_iter(), "0u");
        text += &lookup("first_host(key: u32) -> u32", each(&|id, _| starts[id][0]).into_iter(), "0u");
        text += &lookup("waits_of(key: u32) -> u32", each(&|_, offer| offer.waits as u64).into_iter(), "0u");
        self.define(&text);
    }

    pub fn series(&mut self) {
        let (totals, histograms) = (self.compiler.control.series(), self.compiler.control.histograms());
        self.define(&format!("const SERIES: u32 = {totals}u;\nconst HISTOGRAMS: u32 = {histograms}u;\nconst SERIES_BINS: u32 = {SERIES_BINS}u;"));
    }

    /// Makes `errand.wgsl` available for the kernel's own kind.
    pub fn errands(&mut self) {
        self.offers();
        let (model, me) = (self.model, self.kind());
        let kind = &model.kinds[me];
        let errands = || {
            model
                .errands
                .iter()
                .enumerate()
                .filter(|(_, errand)| errand.visitor == me)
                .map(|(index, errand)| (index + 1, errand))
        };
        let offers = || {
            errands().filter_map(
                |(key, errand)| if let Goal::Offer(offer) = errand.goal { Some((key, offer)) } else { None },
            )
        };
        let mut text =
            format!("const WALKS: bool = {};\nconst MY_CODE: u32 = {:#x}u;\n", kind.walks, cell_code(model, me));
        text +=
            &lookup("offer_of(key: u32) -> u32", offers().map(|(key, offer)| (key, format!("{offer}u"))), "NO_OFFER");
        text += &lookup(
            "is_personal(key: u32) -> bool",
            errands().filter(|(_, errand)| errand.is_personal).map(|(key, _)| (key, "true".into())),
            "false",
        );
        text += &lookup(
            "service_of(key: u32) -> u32",
            kind.flow.services.iter().map(|(errand, block)| (errand + 1, format!("{block}u"))),
            "DONE",
        );

        // One load for each field, however many errands follow it.
        text += "fn walk_in(key: u32, layer: u32, cell: vec2<i32>) -> u32 {\n";
        for field in 0..model.fields.len() {
            let follows = |goal| match goal {
                Goal::Field(guide) => guide == field,
                Goal::Offer(offer) => model.offers[offer].guide == Some(field),
            };
            let keys: Vec<String> =
                errands().filter(|(_, errand)| follows(errand.goal)).map(|(key, _)| format!("key == {key}u")).collect();
            if !keys.is_empty() {
                let plane = self.plane(Plane::Field(field));
                text += &format!(
                    "    if {} {{ return get_{plane}(cell + vec2(i32(layer * {}u), 0)); }}\n",
                    keys.join(" || "),
                    layer_pitch(model)
                );
            }
        }
        text += "    return 0u;\n}\n";
        let nearest: std::collections::BTreeSet<OfferId> = offers()
            .map(|(_, offer)| offer)
            .filter(|offer| model.offers[*offer].approach == Approach::Nearest)
            .collect();
        let seats: Vec<_> = nearest
            .into_iter()
            .map(|offer| (offer, format!("get_{}(cell)", self.plane(Plane::Seat(model.offers[offer].kind)))))
            .collect();
        text += &lookup("seat_in(key: u32, cell: vec2<i32>) -> u32", seats.into_iter(), "0u");

        text += &format!("fn my_region() -> u32 {{ return {}; }}\n", self.region_at("here"));
        let alarm =
            kind.flow.alarm.map_or(String::new(), |alarm| format!("set_{}(slot, 0u);", self.own(Column::Local(alarm))));
        text += &format!("fn wake_script() {{ {alarm} }}\n");
        if kind.walks && kind.can_be_solid() {
            self.plane(Plane::Wish);
            self.plane(Plane::Push);
        } else {
            text += "fn get_wish(cell: vec2<i32>) -> u32 { return 0u; }\nfn set_wish(cell: vec2<i32>, word: u32) {}\n\
                     fn get_push(cell: vec2<i32>) -> u32 { return 0u; }\nfn max_push(cell: vec2<i32>, word: u32) {}\n";
        }
        let holds = kind.solidity.as_ref().map_or(kind.solid.to_string(), |solidity| {
            format!("get_{}(slot) != 0u", self.own(Column::Local(solidity.holds)))
        });
        text += &format!("fn holds_cell() -> bool {{ return {holds}; }}\n");
        text += &format!("fn note_joins_line() {{\n{}}}\n", self.capture(|b| b.note(Note::JOINS_LINE)));
        text += &format!("fn note_no_path() {{\n{}}}\n", self.capture(|b| b.note(Note::HAS_NO_PATH)));
        self.define(&text);
        self.define_spend();
    }

    /// Defines `spend(offset)`, which takes a move out of the agent's budget.
    pub fn define_spend(&mut self) {
        let budget = self.model.kinds[self.kind()].pace.as_ref().map(|pace| self.own(Column::Local(pace.budget)));
        let body = budget.map_or(String::new(), |budget| {
            format!("set_{budget}(slot, get_{budget}(slot) - u32(round(length_of(offset) * {STEP}.0)));")
        });
        self.define(&format!("fn spend(offset: vec2<i32>) {{ {body} }}"));
    }

    /// Starts a tick: the agent gains its speed, and may move only if it is no longer in debt.
    pub fn gain_speed(&mut self) {
        let Some(pace) = &self.model.kinds[self.kind()].pace else { return };
        let (speed, budget) = (self.expr(&pace.speed, &View::me()), self.private(Column::Local(pace.budget)));
        self.expect(
            &format!("{speed} >= 0.0 && {speed} <= 1.00001"),
            pace.speed.span,
            "this speed is negative, or more than a cell a tick; use a shorter `dt`",
        );
        let gain = self.bind(format!("i32(round({speed} * {STEP}.0))"));
        self.assign(Column::Local(pace.budget), &format!("min({budget} + {gain}, {gain})"));
        emit!(self, "has_moved = {budget} <= 0;");
    }

    pub fn region_at(&mut self, cell: &str) -> String {
        self.model.regions.as_ref().map_or("0u".into(), |_| format!("get_{}({cell})", self.plane(Plane::Region)))
    }

    /// Hosts are never born and never die, so their serial numbers stay in one run, in order of id.
    fn first_serial(&mut self, kind: KindId) -> String {
        match has_births(self.model) {
            true => format!("get_{}(0u)", self.column(Array::Agents(kind), Column::Serial)),
            false => format!("get_control({})", counter(kind, Counter::FirstSerial)),
        }
    }

    pub fn set_out(&mut self, errand: usize, reference: Option<&Expr>, patience: Option<&Expr>) {
        emit!(self, "next_errand = {}u; next_place = NO_HOST; next_patience = 0x7fffffff;", errand + 1);
        if let (Some(reference), Goal::Offer(offer)) = (reference, self.model.errands[errand].goal) {
            let (to, first) = (self.expr(reference, &View::me()), self.first_serial(self.model.offers[offer].kind));
            emit!(
                self,
                "if {to} != 0 {{ next_place = get_hosts_entry(first_host({offer}u) + u32({to} - 1) - {first}); }}"
            );
        }
        if let Some(patience) = patience {
            emit!(self, "next_patience = wait_end({}, DT) - now.beat;", self.expr(patience, &View::me()));
        }
    }

    /// The slot, which is also the id, of the host that the agent holds.
    fn host_slot(&mut self) -> String {
        self.offers();
        "get_hosts_id(max(get_own_held(slot), 1u) - 1u)".into()
    }

    pub fn host_reference(&mut self, kind: KindId) -> String {
        format!("i32({} + {}) + 1", self.first_serial(kind), self.host_slot())
    }

    pub fn host_var(&mut self, kind: KindId, var: usize) -> String {
        let word = format!("get_{}({})", self.column(Array::Agents(kind), Column::Var(var)), self.host_slot());
        from_word(&word, self.model.kinds[kind].vars[var].ty)
    }

    pub fn set_host(&mut self, kind: KindId, var: usize, value: &Expr) {
        let word = to_word(&self.kept_value(value, &View::me()), value.ty);
        emit!(self, "set_{}({}, {word});", self.column(Array::Agents(kind), Column::Var(var)), self.host_slot());
    }

    /// The change shows when the round closes.
    pub fn add_to_host(&mut self, kind: KindId, var: usize, amount: &Expr) {
        let value = self.expr(amount, &View::me());
        let before = format!(
            "i32(add_{}({}, u32({value})))",
            self.column(Array::Agents(kind), Column::Change(var)),
            self.host_slot()
        );
        emit!(self, "int_add({before}, {value}, {});", self.fault(amount.span, super::expr::OVERFLOW));
    }

    /// `waiting` or `using`.
    pub fn line_count(&mut self, offer: OfferId, figure: Figure, view: &View) -> String {
        if matches!(view.about, About::World) {
            return format!("i32(get_control({}u))", self.compiler.control.figure(offer, figure));
        }
        self.offers();
        format!("i32(get_zones_{}({offer}u * REGIONS + {}))", snake(&figure), self.region_at(&view.cell))
    }
}
