//! Writes one kernel, and notes what it touches.

use super::agent::CHOOSY_STRIP;
use super::control::{self, Control, Counter, Halt};
use super::library::Library;
use super::store::{Access, Array, Column, Dial, Plane, Store, snake};
use super::{Compiler, Kernel, Over, Pass};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{DialId, Flow, Gate, Kind, KindId, Model};
use std::collections::{BTreeMap, BTreeSet};

/// Old Mesa allows an invocation 65,535 loop turns in all. See `loops_ran_to_their_end`.
pub const MOST_TURNS: u64 = 60_000;

/// Appends a line of WGSL to the function being written.
macro_rules! emit {
    ($builder:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $builder.line(&line)
    }};
}
pub(super) use emit;

pub struct Builder<'c, 'm> {
    pub compiler: &'c mut Compiler<'m>,
    pub model: &'m Model,
    /// The kind whose agents the kernel visits.
    pub me: Option<KindId>,
    /// The flow whose locals the kernel can mention, and which copy of a loop is being written.
    pub flow: Option<&'m Flow>,
    pub copy: u32,
    /// WGSL that must hold for the kernel to do anything.
    pub guard: &'static str,
    /// WGSL for whether the agent or item `other` has any work here, where most have none.
    pub filter: Option<String>,
    /// Whether to skip whole strips that lie outside a band. See `is_clear_of_band`.
    pub has_extents: bool,
    /// The columns of its own agent that the kernel reads or writes, and those that it writes.
    pub touched: BTreeSet<Column>,
    pub written: BTreeSet<Column>,
    /// Lines to run for each agent before it can change anything.
    pub prologue: String,
    /// Lines to run once an invocation has visited all its items.
    pub epilogue: String,
    pub reach: u32,
    /// Loop turns for one item.
    pub turns: u64,
    /// Where a loop walks a list of unknown length.
    pub long_walk: Option<Span>,
    /// Like `long_walk`, for lists that are short enough not to shorten the strip.
    pub watched: Option<Span>,
    /// The last call that searched a neighbourhood.
    pub last_search: Option<Span>,
    name: String,
    library: Library,
    stores: BTreeSet<Store>,
    body: String,
    depth: usize,
    temporaries: u32,
}

pub fn constants(model: &Model) -> Library {
    let grid = &model.grid;
    let mut text = format!("const SIZE: vec2<i32> = vec2({}, {});\n", grid.width, grid.height);
    let flags = [
        ("WRAP", grid.wrap),
        ("DIAGONALS", grid.diagonals),
        ("HAS_WALLS", model.terrain.has_walls()),
        ("HAS_FRICTION", grid.friction.is_some()),
    ];
    text.extend(flags.map(|(name, value)| format!("const {name}: bool = {value};\n")));
    macro_rules! words {
        ($($name:ident),*) => { [$(format!("const {}: u32 = {:#x}u;\n", stringify!($name), control::$name)),*] };
    }
    text.extend(words![HALT, HALT_JOB, HALT_STEP, HALT_DETAIL, AGENT_STEPS, HASH, SERIALS, MATCHING, FREE, PLACING]);
    text.extend(words![UNPLACED, WORLD_PC, WORLD_OK, EVENTS, STRANDED, STRANDED_STEPS, TOTAL_WORDS]);
    text.extend(words![WALL, MOBILE, FIXED, LIFE_SHIFT, DEAD, ALIVE, DYING]);
    text.extend(Halt::ALL.map(|halt| format!("const {}: u32 = {}u;\n", snake(&halt).to_uppercase(), halt as u32)));
    // The engine's own call sites lie far above the scripts', and each has room to add a round or a block.
    let sites = ["PRIORITY", "FRICTION", "CHOICE", "VICTIM", "JUMP", "DEMAND", "PLACE", "HEADING", "MESSAGE", "ERRAND"];
    text.extend(
        sites.iter().zip(16_u32..).map(|(name, high)| format!("const SITE_{name}: u32 = {:#x}u;\n", high << 24)),
    );
    let has_cells =
        !model.errands.is_empty() || model.terrain.has_walls() || model.kinds.iter().any(Kind::can_be_solid);
    text += &format!(
        "fn stored_cell(p: vec2<i32>) -> u32 {{ return {}; }}\n",
        if has_cells { "get_cells(p)" } else { "0u" }
    );
    let friction = grid.friction.map_or("0.0".into(), |dial| format!("float_of(get_setting{dial}())"));
    text += &format!("fn friction() -> f32 {{ return {friction}; }}\n");
    let mut library = Library::default();
    library.add(&text);
    library
}

impl<'m> Compiler<'m> {
    pub fn kernel<'c>(&'c mut self, name: impl Into<String>) -> Builder<'c, 'm> {
        let mut stores =
            BTreeSet::from([Store::Control, Store::Output, Store::Plane(Plane::Cells), Store::Plane(Plane::Queue)]);
        let queue = [Column::Next, Column::Priority, Column::What, Column::Amount];
        stores.extend(queue.map(|column| Store::Any(Array::Queue, column)));
        stores.extend(self.model.grid.friction.map(|dial| Store::Dial(Dial::Setting(dial))));
        Builder {
            model: self.model,
            me: None,
            flow: None,
            copy: 0,
            guard: "true",
            filter: None,
            has_extents: false,
            touched: BTreeSet::new(),
            written: BTreeSet::new(),
            prologue: String::new(),
            epilogue: String::new(),
            reach: 0,
            turns: 1,
            long_walk: None,
            watched: None,
            last_search: None,
            name: name.into(),
            library: self.constants.clone(),
            stores,
            body: String::new(),
            depth: 1,
            temporaries: 0,
            compiler: self,
        }
    }
}

impl Builder<'_, '_> {
    pub fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.body.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
        self.depth += usize::from(line.ends_with('{'));
    }

    /// Puts `line` before those emitted so far.
    pub fn open_with(&mut self, line: &str) {
        self.body.insert_str(0, &format!("    {line}\n"));
    }

    /// The lines that `write` emits, kept apart from the function being written.
    pub fn capture(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = (std::mem::take(&mut self.body), std::mem::replace(&mut self.depth, 1));
        write(self);
        self.depth = outer.1;
        std::mem::replace(&mut self.body, outer.0)
    }

    /// Ends the function being written.
    pub fn function(&mut self, signature: &str) {
        let body = std::mem::take(&mut self.body);
        self.define(&format!("fn {signature} {{\n{body}}}"));
    }

    /// Adds top-level items. Those that the kernel never mentions are left out of it.
    pub fn define(&mut self, items: &str) {
        self.library.add(items);
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.temporaries += 1;
        format!("{stem}_{}", self.temporaries)
    }

    pub fn bind(&mut self, value: impl AsRef<str>) -> String {
        let name = self.fresh("t");
        emit!(self, "let {name} = {};", value.as_ref());
        name
    }

    pub fn variable(&mut self, stem: &str, first: impl AsRef<str>) -> String {
        let name = self.fresh(stem);
        emit!(self, "var {name} = {};", first.as_ref());
        name
    }

    /// The name to put after `get_`, `set_` and so on.
    pub fn store(&mut self, store: Store) -> String {
        self.stores.insert(store);
        store.name()
    }

    pub fn plane(&mut self, plane: Plane) -> String {
        self.store(Store::Plane(plane))
    }

    pub fn column(&mut self, array: Array, column: Column) -> String {
        self.store(Store::Any(array, column))
    }

    pub fn dial(&mut self, dial: Dial) -> String {
        format!("get_{}()", self.store(Store::Dial(dial)))
    }

    pub fn setting(&mut self, dial: DialId) -> String {
        format!("float_of({})", self.dial(Dial::Setting(dial)))
    }

    /// A script's random site, told apart from its twins in the copies of a loop.
    pub fn site(&self, site: u32) -> String {
        format!("{:#x}u", if self.copy == 0 { site } else { site + ((64 + self.copy) << 24) })
    }

    /// The number by which the kernel reports that `cause` happened at `span`.
    pub fn fault(&mut self, span: Span, cause: &str) -> String {
        let (fault, faults) = (Diagnostic::new(span, cause), &mut self.compiler.faults);
        let index = faults.iter().rposition(|known| *known == fault).unwrap_or_else(|| {
            faults.push(fault);
            faults.len() - 1
        });
        format!("{}u", index + 1)
    }

    pub fn expect(&mut self, condition: &str, span: Span, cause: &str) {
        let site = self.fault(span, cause);
        emit!(self, "expect({condition}, {site});");
    }

    /// Notes loop turns for each item, and refuses a script that would need too many.
    pub fn spend(&mut self, turns: u64, span: Span) {
        let before = self.turns;
        self.last_search = Some(span);
        self.turns = before.saturating_add(turns);
        if before <= MOST_TURNS && self.turns > MOST_TURNS {
            let error = Diagnostic::new(
                span,
                format!("this makes one agent or cell look at more than {MOST_TURNS} cells in a round"),
            );
            self.compiler.errors.push(error.hint("use a smaller radius, or sense a field instead"));
        }
    }

    /// Ends a kernel whose lines so far handle one `item`.
    pub fn over_items(mut self, over: Over) -> Pass {
        self.function("each(item: u32)");
        self.define("const HAS_BAND: bool = false;\nfn row_of(other: u32) -> u32 { return 0u; }");
        let strip = if over == Over::Items(1) { 1 } else { self.compiler.shape.strip };
        self.finish(over, strip, "over_items(group.y * groups.x + group.x, lane);")
    }

    /// Ends a kernel whose lines so far handle the cell `here`.
    pub fn over_cells(self) -> Pass {
        let (width, strip) = (self.model.grid.width, self.compiler.shape.strip);
        self.over_columns(width, strip)
    }

    /// Like [`Self::over_cells`], where a column may stand for several cells.
    pub fn over_columns(mut self, columns: u32, strip: u32) -> Pass {
        self.open_with("here = column; take_dice(0u, vec2(pack_cell(here), 0u));");
        self.function("each(column: vec2<i32>)");
        self.define(&format!("const COLUMNS: u32 = {columns}u;"));
        self.finish(Over::Rows { columns, rows: 1 }, strip, "over_cells(group.xy, lane);")
    }

    /// Ends a kernel whose invocations each run `start`, and visit up to `strip` items.
    pub fn finish(mut self, over: Over, strip: u32, start: &str) -> Pass {
        // Skipping evens out between lanes only over a long strip.
        let strip = if (self.filter.is_some() || self.has_extents) && strip > 1 { CHOOSY_STRIP } else { strip };
        let filter = self.filter.take();
        self.define(&format!("const IS_CHOOSY: bool = {};", filter.is_some()));
        self.define(&format!("fn is_wanted(other: u32) -> bool {{ return {}; }}", filter.as_deref().unwrap_or("true")));
        let mut strip = strip.min((MOST_TURNS / 2 / (self.turns + 2)).max(1) as u32);
        strip = if self.long_walk.is_some() { strip.min(8) } else { strip };
        if let Some(span) = self.long_walk.or(self.watched) {
            let site = self.fault(
                span,
                "this looks at more agents or cells than the driver allows: Mesa before 23 cuts long loops short",
            );
            self.epilogue += &format!("    expect(loops_ran_to_their_end(), {site});\n");
        }
        if !self.has_extents || strip != CHOOSY_STRIP {
            self.define("fn is_clear_of_band(first: u32) -> bool { return false; }\nfn keep_extent(first: u32, rows: vec2<u32>) {}");
        }
        let lanes = if over == Over::Items(1) { 1 } else { self.compiler.shape.lanes };
        self.define(&format!("fn finish() {{\n{}    report_fault();\n}}", self.epilogue));
        self.define(&format!("const STRIP: u32 = {strip}u;"));
        let start = format!("if !halted() && {} {{ {start} }}", self.guard);
        self.seal(over, lanes, lanes * strip, &start)
    }

    /// Ends a kernel whose invocations each run `start` as it is.
    pub fn seal(mut self, over: Over, lanes: u32, group_size: u32, start: &str) -> Pass {
        self.define(&format!("const LANES: u32 = {lanes}u;\nconst REACH: i32 = {};", self.reach.max(1)));
        let (wgsl, words) = self.library.gather(&format!(
            "fn invoke(group: vec3<u32>, groups: vec3<u32>, lane: u32) {{\n    {start}\n}}\n\
             // The linker uses LANES, Now, Window and row_in_window\n"
        ));
        let mut uses: BTreeMap<Store, BTreeSet<Access>> = BTreeMap::new();
        for store in self.stores {
            let is_used = |access: &Access| words.contains(&format!("{}_{}", access.name(), store.name()));
            Access::ALL
                .into_iter()
                .filter(is_used)
                .for_each(|access| _ = uses.entry(store).or_default().insert(access));
        }
        let kernels = &mut self.compiler.kernels;
        let kernel = kernels.iter().position(|known| known.wgsl == wgsl && known.over == over).unwrap_or_else(|| {
            kernels.push(Kernel { name: self.name, wgsl, uses, over, group_size, reach: self.reach });
            kernels.len() - 1
        });
        Pass { kernel, reads_old: false, is_last_sweep: false, gate: Gate::ALWAYS }
    }
}

/// The place of one of a kind's counters, in WGSL.
pub fn counter(kind: KindId, counter: Counter) -> String {
    format!("{}u", Control::counter(kind, counter))
}
