//! Kernels that visit every agent of a kind: loading an agent's record, and storing what changed.

use super::builder::{Builder, counter, emit};
use super::control::Counter;
use super::store::{Array, Column, Store, snake};
use super::{Compiler, Over, Pass};
use crate::model::{KindId, Model, Ty};

/// Which agents a kernel visits and, when the world is cut into bands, in which band.
#[derive(Clone, Copy)]
pub struct Visit {
    /// Only those born last.
    pub only_fresh: bool,
    /// The column that holds the cell to work at. With none, an agent is visited in every band.
    pub at: Option<Column>,
    /// Sums keep long strips even on hardware, to add to their totals less often.
    pub sums: bool,
}

impl Visit {
    pub const ALL: Self = Self { only_fresh: false, at: Some(Column::Position), sums: false };
    pub const EVERYWHERE: Self = Self { at: None, ..Self::ALL };
}

pub const SUMMING_STRIP: u32 = 64;
/// The longest strip, which is that of a kernel that skips most of its items.
pub const CHOOSY_STRIP: u32 = 128;
/// With fewer cells, a world has few bands if any.
const LEAST_BANDED: u64 = 1 << 23;

pub fn wgsl_type(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "bool",
        Ty::Float => "f32",
        Ty::Int | Ty::Enum(_) | Ty::Agent(_) | Ty::Color => "i32",
    }
}

pub fn from_word(word: &str, ty: Ty) -> String {
    match ty {
        Ty::Bool => format!("({word} != 0u)"),
        _ => format!("bitcast<{}>({word})", wgsl_type(ty)),
    }
}

pub fn to_word(value: &str, ty: Ty) -> String {
    match ty {
        Ty::Bool => format!("u32({value})"),
        _ => format!("bitcast<u32>({value})"),
    }
}

/// Serial numbers are stored only where births make ids sparse.
pub fn has_births(model: &Model) -> bool {
    let children = model.claims().filter_map(|claim| claim.child());
    model.edits.kinds.iter().copied().chain(children).any(|kind| !model.kinds[kind].is_tile)
}

/// The columns that last from tick to tick.
pub fn lasting_columns(model: &Model, kind: KindId) -> Vec<Column> {
    let mut columns = vec![Column::Position, Column::State, Column::Id];
    columns.extend(model.is_spawned(kind).then_some(Column::IdHigh));
    columns.extend(has_births(model).then_some(Column::Serial));
    columns.extend((0..model.kinds[kind].vars.len()).map(Column::Var));
    columns.extend(model.kinds[kind].flow.lasting.iter().copied().map(Column::Local));
    columns.extend(super::offers::ERRAND_COLUMNS.into_iter().filter(|_| model.kinds[kind].runs_errands));
    columns
}

impl<'m> Compiler<'m> {
    pub fn agent_kernel<'c>(&'c mut self, kind: KindId, job: &str) -> Builder<'c, 'm> {
        let model = self.model;
        let mut b = self.kernel(format!("{}: {job}", model.kinds[kind].name));
        (b.me, b.flow) = (Some(kind), Some(&model.kinds[kind].flow));
        for column in lasting_columns(model, kind).into_iter().chain([Column::Goal, Column::Amount, Column::Mark]) {
            b.own(column);
        }
        let serial = match has_births(model) {
            true => "get_own_serial(slot)".into(),
            false => format!("get_control({}) + id.x", counter(kind, Counter::FirstSerial)),
        };
        b.define("var<private> own_serial: u32;\nfn serial() -> u32 { return own_serial; }");
        let high = if model.is_spawned(kind) { "get_own_id_high(slot)" } else { "0u" };
        emit!(b, "here = unpack_cell(get_own_position(slot));");
        emit!(b, "id = vec2(get_own_id(slot), {high});");
        emit!(b, "own_serial = {serial};");
        emit!(b, "take_dice({}u, id);", kind + 1);
        emit!(b, "load_columns();");
        b.function("load_agent()");
        b
    }
}

impl Builder<'_, '_> {
    pub fn kind(&self) -> KindId {
        self.me.expect("the checker allows this only where there is an agent")
    }

    pub fn own(&mut self, column: Column) -> String {
        self.store(Store::Own(self.kind(), column))
    }

    pub fn column_type(&self, column: Column) -> Ty {
        match (column, self.flow) {
            (Column::Var(var), _) => self.model.kinds[self.kind()].vars[var].ty,
            (Column::Local(local), Some(flow)) => flow.locals[local],
            _ => Ty::Float,
        }
    }

    fn lasts(&self, column: Column) -> bool {
        lasting_columns(self.model, self.kind()).contains(&column)
    }

    /// The private variable that holds one of the agent's variables, locals or deposits.
    pub fn private(&mut self, column: Column) -> String {
        let name = snake(&column);
        if self.touched.insert(column) {
            self.define(&format!("var<private> {name}: {};", wgsl_type(self.column_type(column))));
        }
        name
    }

    pub fn assign(&mut self, column: Column, value: &str) {
        let name = self.private(column);
        self.written.insert(column);
        emit!(self, "{name} = {value};");
    }

    /// Stores the written columns that last between ticks, and those that pass `keep`.
    pub fn store_columns(&mut self, keep: impl Fn(Column) -> bool) {
        let kept: Vec<Column> =
            self.written.iter().copied().filter(|column| self.lasts(*column) || keep(*column)).collect();
        for column in kept {
            let (store, word) = (self.own(column), to_word(&snake(&column), self.column_type(column)));
            emit!(self, "set_{store}(slot, {word});");
        }
    }

    /// Opens the usual kernel: one that skips the dead and has the agent loaded.
    pub fn load_living(&mut self) {
        emit!(self, "load_state();");
        emit!(self, "if life == DEAD {{ return; }}");
        emit!(self, "load_agent();");
    }

    /// Ends a kernel whose lines so far handle the agent in `slot`. `saved` are the locals that earlier passes stored.
    pub fn over_agents(mut self, visit: Visit, saved: &[usize]) -> Pass {
        let kind = self.kind();
        self.open_with("slot = visited;");
        self.function("each(visited: u32)");
        self.define(&format!("const HAS_BAND: bool = {};", visit.at.is_some()));
        for column in self.touched.clone() {
            let (name, ty) = (snake(&column), self.column_type(column));
            let value = match column {
                Column::Local(local) if !saved.contains(&local) && !self.lasts(column) => {
                    format!("{}()", wgsl_type(ty))
                }
                Column::Deposit(_) => "0.0".into(),
                _ => from_word(&format!("get_{}(slot)", self.own(column)), ty),
            };
            emit!(self, "{name} = {value};");
        }
        let prologue = std::mem::take(&mut self.prologue);
        prologue.lines().for_each(|line| self.line(line.trim()));
        self.function("load_columns()");
        let first =
            if visit.only_fresh { format!("get_control({})", counter(kind, Counter::Fresh)) } else { "0u".into() };
        let cell = match visit.at {
            Some(Column::Mark) => "get_own_mark(other) - 1u".into(),
            Some(column) => format!("get_{}(other)", self.own(column)),
            None => "0u".into(),
        };
        self.define(&format!("fn first_slot() -> u32 {{ return {first}; }}"));
        self.define(&format!("fn end_slot() -> u32 {{ return get_control({}); }}", counter(kind, Counter::Used)));
        self.define(&format!("fn row_of(other: u32) -> u32 {{ return stored_row(unpack_cell({cell}).y); }}"));
        let strip = if visit.sums { SUMMING_STRIP } else { self.compiler.shape.strip };
        // Agents lie in order of place, so most strips of them have nobody in most bands.
        let may_be_banded = self.model.grid.cells() >= LEAST_BANDED && visit.at.is_some() && !visit.only_fresh;
        if may_be_banded && self.compiler.shape.strip > 1 {
            self.store(Store::Any(Array::Extents, Column::Position));
            self.has_extents = true;
        }
        self.finish(Over::Agents(kind), strip, "over_agents(group.y * groups.x + group.x, lane);")
    }
}
