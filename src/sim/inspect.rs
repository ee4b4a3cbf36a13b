//! Looks at a world between ticks without changing it: at what one agent is doing, and at the metrics.

use super::halts::Halted;
use super::{Lens, Sample, Sim, Value};
use crate::codegen::NEED_BITS;
use crate::codegen::control::{HALT, Halt, heading_in, unpack_cell};
use crate::codegen::draw::Drawing;
use crate::codegen::store::{Array, Column};
use crate::diagnostic::Span;
use crate::error::Result;
use crate::model::{Exit, Goal, KindId, Pause, Ty};

/// The phases of an errand, and the bit of the state word that holds a claim's outcome. See the shaders.
const IN_LINE: u32 = 2;
const CALLED: u32 = 3;
const SUCCEEDED: u32 = 1 << 30;

/// One agent, for people to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    pub cell: [u32; 2],
    /// Degrees clockwise from north.
    pub heading: f32,
    pub vars: Vec<(String, String)>,
    /// Its kind's needs in order, and which it is acting on.
    pub needs: Vec<String>,
    pub active: Option<usize>,
    /// The number and text of the line in the world file that it is on.
    pub line: Option<(usize, String)>,
    /// Why it waits, or how its last contested call went.
    pub status: String,
}

/// A copy of one agent's words.
struct Record(Vec<(Column, u32)>);

impl Record {
    fn get(&self, column: Column) -> u32 {
        self.0.iter().find(|(kept, _)| *kept == column).map_or(0, |(_, word)| *word)
    }
}

impl Sim {
    /// The agent with these low bits of id, if it lives. The world must have `view.inspect` set.
    pub fn inspect(&mut self, lens: &mut Lens, kind: KindId, id: u32) -> Result<Option<Inspection>> {
        let Some(record) = self.find(lens, kind, [id, 0])? else { return Ok(None) };
        let mut vars = Vec::new();
        for (index, var) in self.model.kinds[kind].vars.clone().into_iter().enumerate() {
            let value = match (var.ty, record.get(Column::Var(index))) {
                (Ty::Agent(Some(other)), reference) => {
                    self.find(lens, other, [reference, 1])?.map_or("nobody".into(), |subject| {
                        format!("{} {}", self.model.kinds[other].name, subject.get(Column::Id))
                    })
                }
                (ty, word) => Value::decode(&self.model, ty, word).to_string(),
            };
            vars.push((var.name, value));
        }
        let (active, span, status) = self.activity(kind, &record);

        Ok(Some(Inspection {
            cell: unpack_cell(record.get(Column::Position)),
            heading: heading_in(record.get(Column::State)),
            vars,
            needs: self.model.kinds[kind].flow.needs.iter().map(|need| need.name.clone()).collect(),
            active,
            line: span.map(|span| line_at(self.model.sources.text(span.source), span)),
            status,
        }))
    }

    fn find(&mut self, lens: &mut Lens, kind: KindId, query: [u32; 2]) -> Result<Option<Record>> {
        self.focus(lens, 1)?;
        self.write_lens(lens, 0, &[query[0], query[1], 0]);
        self.run_drawings(lens, &[Drawing::Find(kind)])?;
        let Some(slot) = self.read_lens(lens, 2, 1)?[0].checked_sub(1).map(u64::from) else { return Ok(None) };
        let records = &self.layout().arrays.records[&Array::Agents(kind)];
        let buffer = &self.engine.buffers.arrays[records.buffers.start + (slot / records.piece) as usize];
        let places: Vec<usize> = records.columns.iter().map(|column| records.word(slot, *column)).collect();
        let start = records.offset + places[0] as u64;
        let words = self.gpu().read(buffer, start..records.offset + places[places.len() - 1] as u64 + 1)?;
        let word = |place: &usize| words[place - places[0]];
        Ok(Some(Record(records.columns.iter().copied().zip(places.iter().map(word)).collect())))
    }

    /// The need that an agent is acting on, where in it, and what is happening there.
    fn activity(&self, kind: KindId, record: &Record) -> (Option<usize>, Option<Span>, String) {
        let flow = &self.model.kinds[kind].flow;
        let local = |local: Option<usize>| local.map_or(0, |local| record.get(Column::Local(local)).cast_signed());
        if let Some(pause) = flow.pauses.get(&local(flow.paused_at)) {
            let need = flow.needs.iter().position(|need| need.waits.contains(&local(flow.paused_at)));
            return (need, Some(pause.span), self.reason(pause, local(flow.alarm), record));
        }
        let chosen = record.get(Column::Chosen);
        let need = (chosen ^ self.tick << NEED_BITS).checked_sub(1).filter(|need| need >> NEED_BITS == 0);
        let Some(need) = need.map(|need| need as usize).filter(|need| *need < flow.needs.len()) else {
            return (None, None, if flow.needs.is_empty() { "" } else { "has no need to act on" }.into());
        };
        match record.get(Column::Claimed).checked_sub(1).map(|block| &flow.blocks[block as usize].exit) {
            Some(Exit::Claim(_, span)) if record.get(Column::State) & SUCCEEDED != 0 => {
                (Some(need), Some(*span), "this call succeeded".into())
            }
            Some(Exit::Claim(claim, span)) => {
                let cause = if claim.moves() { "it stayed where it was" } else { "it got nothing" };
                (Some(need), Some(*span), format!("this call was false: {cause}"))
            }
            _ => (Some(need), Some(flow.needs[need].span), "ran this script to its end".into()),
        }
    }

    fn reason(&self, pause: &Pause, until: i32, record: &Record) -> String {
        let model = &self.model;
        let Some(errand) = pause.errand else {
            let seconds = f64::from(until.saturating_sub(self.now.beat).max(0)) * model.clock.dt;
            let holding = if record.get(Column::Held) != 0 { ", while it holds its place" } else { "" };
            return format!("waits {} s more{holding}", seconds as f32);
        };
        let goal = match model.errands[errand].goal {
            Goal::Offer(offer) => model.offer_name(offer),
            Goal::Field(field) => {
                let source = model.fields[field].selectors().next();
                source.map_or("its goal".into(), |source| {
                    format!("the nearest {}", model.kinds[model.selectors[source].kind].name)
                })
            }
        };
        match (record.get(Column::Phase), record.get(Column::Rank), record.get(Column::Stuck)) {
            _ if record.get(Column::Errand) == 0 => "has ended this errand, and goes on in the next tick".into(),
            (IN_LINE, 0, _) => format!("waits at the head of the line for {goal}"),
            (IN_LINE, rank, _) => format!("waits in line for {goal}, behind {rank}"),
            (CALLED, ..) => format!("has been called to {goal}"),
            (_, 1, _) => format!("waits, because it has no path to {goal}"),
            (_, _, 1..) => format!("is held up by others on its way to {goal}"),
            _ => format!("walks to {goal}"),
        }
    }

    /// The metrics of the current tick, even if it is not a sampled one. `stop` is not tested.
    pub fn current_metrics(&mut self) -> Result<Sample> {
        if self.latest.tick == self.tick || self.model.metrics.is_empty() {
            return Ok(Sample { tick: self.tick, ..self.latest.clone() });
        }
        let control = self.engine.run(&[(&self.lists.sample.dispatches, self.now.with_counter(0))])?;
        self.engine.write_control(HALT, &[0; 4]);
        if Halted::read(&control).is_some_and(|halted| halted.reason == Halt::Fault) {
            // The run itself would not have met this fault, so the totals that it cut short are put back.
            let [first, end] = [0, self.model.aggregates.len()].map(|nth| self.program.control.aggregate(nth));
            self.engine.write_control(first, &vec![0; (end - first) as usize]);
            return Ok(Sample { tick: self.tick, values: vec![Value::Null; self.model.metrics.len()] });
        }
        Ok(self.sample(&control, 0, self.tick))
    }
}

fn line_at(text: &str, span: Span) -> (usize, String) {
    let at = text.floor_char_boundary(span.start);
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    // A long line holds a whole script, so it is shown from the statement in question.
    let from = if line.len() > 80 { text[start..at].rfind([';', '"', '{']).map_or(0, |before| before + 1) } else { 0 };
    (text[..start].matches('\n').count() + 1, line.get(from..).unwrap_or(line).trim().chars().take(120).collect())
}
