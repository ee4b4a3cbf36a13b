//! Reads a world back: its metrics, hash, fields and agents.

use super::Sim;
use super::engine::Output;
use super::halts::wide;
use crate::codegen::control::{
    Control, Counter, DEAD, HASH, LIFE_SHIFT, METRIC_WORDS, cell_code, heading_in, unpack_cell,
};
use crate::codegen::store::{Array, Column, Plane};
use crate::error::Result;
use crate::layout::Records;
use crate::model::{KindId, Model, NameOrId, Ty, Var, find_name};
use std::collections::HashMap;

/// A metric, or an agent's variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The mean, least or greatest of nothing, or a reference to `nobody`.
    Null,
    Bool(bool),
    Int(i64),
    Float(f32),
    /// A member of a list of names.
    Name(String),
}

impl Value {
    pub(super) fn decode(model: &Model, ty: Ty, word: u32) -> Self {
        match ty {
            Ty::Bool => Self::Bool(word != 0),
            Ty::Int | Ty::Agent(_) | Ty::Color => Self::Int(word.cast_signed().into()),
            Ty::Float => Self::Float(f32::from_bits(word)),
            Ty::Enum(names) => model.enums[names].get(word as usize).cloned().map_or(Self::Null, Self::Name),
        }
    }

    /// None for a null or a name.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some((*value).into()),
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some((*value).into()),
            Self::Null | Self::Name(_) => None,
        }
    }
}

/// A null is empty.
impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(value) => write!(formatter, "{value}"),
            Self::Int(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
            Self::Name(name) => write!(formatter, "{name}"),
        }
    }
}

/// The metrics of one tick, in the model's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub tick: u32,
    pub values: Vec<Value>,
}

/// A copy of one agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub id: u64,
    pub x: u32,
    pub y: u32,
    /// Degrees clockwise from north.
    pub heading: f32,
    /// In file order: see [`Model::variable`]. A reference gives the id of its subject.
    pub vars: Vec<Value>,
}

/// A copy of one kind's records.
struct Pool<'a> {
    records: &'a Records,
    pieces: Vec<Vec<u32>>,
    used: u32,
    first_serial: u32,
}

impl Pool<'_> {
    fn word(&self, slot: u32, column: Column) -> u32 {
        self.pieces[(u64::from(slot) / self.records.piece) as usize][self.records.word(slot.into(), column)]
    }

    fn word_if_kept(&self, slot: u32, column: Column) -> Option<u32> {
        self.records.columns.contains(&column).then(|| self.word(slot, column))
    }

    /// The id and slot of each living agent, in order of id.
    fn living(&self) -> Vec<(u64, u32)> {
        let id = |slot| {
            u64::from(self.word(slot, Column::Id))
                | u64::from(self.word_if_kept(slot, Column::IdHigh).unwrap_or(0)) << 32
        };
        let is_alive = |slot: &u32| self.word(*slot, Column::State) >> LIFE_SHIFT & 3 != DEAD;
        let mut living: Vec<(u64, u32)> = (0..self.used).filter(is_alive).map(|slot| (id(slot), slot)).collect();
        living.sort_unstable();
        living
    }

    fn ids_by_reference(self) -> HashMap<u32, u64> {
        let serial =
            |id: u64, slot| self.word_if_kept(slot, Column::Serial).unwrap_or_else(|| self.first_serial + id as u32);
        self.living().into_iter().map(|(id, slot)| (serial(id, slot) + 1, id)).collect()
    }
}

impl Sim {
    pub(super) fn sample(&self, control: &[u32], row: u32, tick: u32) -> Sample {
        let value = |(index, metric): (u32, &crate::model::Metric)| {
            let at = self.program.control.sample(row) + index * METRIC_WORDS;
            match metric.value.ty {
                _ if control[at as usize + 2] != 0 => Value::Null,
                Ty::Int => Value::Int(wide(control, at).cast_signed()),
                ty => Value::decode(&self.model, ty, control[at as usize]),
            }
        };
        Sample { tick, values: (0..).zip(&self.model.metrics).map(value).collect() }
    }

    /// Takes the metrics of the current tick and tests `stop`. Gives the control buffer.
    pub(super) fn take_sample(&mut self) -> Result<Vec<u32>> {
        let now = self.now.with_counter(0);
        let control = self.finish(now, self.engine.run(&[(&self.lists.sample.dispatches, now)]))?;
        (self.latest, self.live.is_changed) = (self.sample(&control, 0, self.tick), false);
        Ok(control)
    }

    /// For a restored world. It may have stopped only because its last tick was sampled, or under other parameters.
    pub(crate) fn reconsider_stop(&mut self) -> Result<()> {
        let had_stopped = std::mem::take(&mut self.is_stopped);
        if self.is_sampled() && (had_stopped || self.latest.tick != self.tick) {
            self.take_sample()?;
        }
        Ok(())
    }

    /// The metrics of the world as it is now, in file order. They are taken afresh if this tick was not sampled, or
    /// if the world has been changed since. That does not test `stop`, so it does not end a run early.
    pub fn measure(&mut self) -> Result<&Sample> {
        if self.live.is_changed || self.latest.tick != self.tick {
            self.require_whole("be measured")?;
            let was_stopped = self.is_stopped;
            self.take_sample()?;
            self.is_stopped = was_stopped;
        }
        Ok(&self.latest)
    }

    /// One of [`Self::measure`]'s metrics, by name.
    pub fn metric(&mut self, name: &str) -> Result<Value> {
        let index = find_name("metric", name, self.model.metric_names())?;
        Ok(self.measure()?.values[index].clone())
    }

    /// A hash of every cell, field, agent and world variable.
    pub fn hash(&mut self) -> Result<u64> {
        self.engine.write_control(HASH, &[0, 0]);
        Ok(wide(&self.run_once(&self.program.hash.clone())?, HASH))
    }

    /// A field's values, row by row from the top left.
    pub fn field<'a>(&mut self, field: impl Into<NameOrId<'a>>) -> Result<Vec<f32>> {
        let field = self.model.field(field)?;
        let width = self.model.grid.width as usize;
        let mut values = vec![0.0; self.model.grid.cells() as usize];
        let buffer = self.gpu().storage("export", (4 * self.model.grid.cells()).min(self.layout().limits.binding))?;
        let list = self.engine.bind(
            &self.program,
            &[self.program.export[field]],
            Some(Output { buffer: &buffer, pixels: 0 }),
        )?;
        for bound in list.dispatches.chunks(1) {
            self.engine.run(&[(bound, self.now)])?;
            let rows = &mut values[bound[0].window.start as usize * width..bound[0].window.end as usize * width];
            rows.copy_from_slice(bytemuck::cast_slice(&self.gpu().read(&buffer, 0..rows.len() as u64)?));
        }
        Ok(values)
    }

    /// Calls `visit` on each living agent of `kind`, in order of id. Tiles are numbered in reading order.
    pub fn each_agent<'a>(
        &self,
        kind: impl Into<NameOrId<'a>>,
        mut visit: impl FnMut(Agent) -> Result<()>,
    ) -> Result<()> {
        let (model, engine, kind) = (&self.model, &self.engine, self.model.kind(kind)?);
        if model.kinds[kind].is_tile {
            let (code, mut ids) = (cell_code(model, kind), 0..);
            return engine.buffers.download(&engine.gpu, &engine.layout, Plane::Cells, |y, row| {
                let columns = (0..model.grid.width).filter(|x| row[*x as usize] == code);
                columns
                    .zip(ids.by_ref())
                    .try_for_each(|(x, id)| visit(Agent { id, x, y, heading: 0.0, vars: Vec::new() }))
            });
        }
        let vars = &model.kinds[kind].vars;
        let referred = |var: &Var| {
            if let Ty::Agent(Some(other)) = var.ty {
                self.pool(other).map(Pool::ids_by_reference)
            } else {
                Ok(HashMap::new())
            }
        };
        let referred: Vec<HashMap<u32, u64>> = vars.iter().map(referred).collect::<Result<_>>()?;
        let pool = self.pool(kind)?;
        pool.living().into_iter().try_for_each(|(id, slot)| {
            let value = |(index, var): (usize, &Var)| match (var.ty, pool.word(slot, Column::Var(index))) {
                (Ty::Agent(_), word) => {
                    referred[index].get(&word).map_or(Value::Null, |id| Value::Int(id.cast_signed()))
                }
                (ty, word) => Value::decode(model, ty, word),
            };
            let [x, y] = unpack_cell(pool.word(slot, Column::Position));
            visit(Agent {
                id,
                x,
                y,
                heading: heading_in(pool.word(slot, Column::State)),
                vars: vars.iter().enumerate().map(value).collect(),
            })
        })
    }

    fn pool(&self, kind: KindId) -> Result<Pool<'_>> {
        let engine = &self.engine;
        let records = &engine.layout.arrays.records[&Array::Agents(kind)];
        let read_piece = |(piece, buffer): (usize, usize)| {
            engine.gpu.read(&engine.buffers.arrays[buffer], records.offset..records.offset + records.piece_words(piece))
        };
        let pieces = records.buffers.clone().enumerate().map(read_piece).collect::<Result<_>>()?;
        let control = engine.run(&[])?;
        let [used, first_serial] =
            [Counter::Used, Counter::FirstSerial].map(|counter| control[Control::counter(kind, counter) as usize]);
        Ok(Pool { records, pieces, used, first_serial })
    }

    /// The living agents of a kind, in order of id.
    pub fn agents<'a>(&self, kind: impl Into<NameOrId<'a>>) -> Result<Vec<Agent>> {
        let mut agents = Vec::new();
        self.each_agent(kind, |agent| {
            agents.push(agent);
            Ok(())
        })?;
        Ok(agents)
    }
}
