//! Changing a world between ticks: its parameters, its clock, and if need be its kernels.

use super::Sim;
use super::agenda::Agenda;
use super::clock::Now;
use super::engine::Output;
use super::rooms::Floorplan;
use super::state::{Header, Reader, Writer};
use crate::codegen::control::WAS_TAKEN;
use crate::codegen::store::{Array, Column};
use crate::codegen::{self, FieldStamp, Pass};
use crate::error::{Error, Result};
use crate::layout::{Layout, Records};
use crate::model::{Micros, Model, Number, find_name};
use crate::world::roles::Role;
use std::io::Seek;
use std::time::Duration;

/// A snapshot larger than this, once compressed, waits in a temporary file.
const LARGEST_IN_MEMORY: usize = 256 << 20;

/// What a world keeps only because it can be changed.
#[derive(Default)]
pub struct Live {
    /// A tick, and how far the clock was advanced after it.
    advanced: (u32, Micros),
    /// It may have been changed since its metrics were taken.
    pub is_changed: bool,
    /// A script's fault has ended a tick part of the way through.
    pub has_failed: bool,
    pub plan: Floorplan,
}

impl Sim {
    /// Changes a parameter from the next tick on.
    ///
    /// Keys that are expressions over it follow, such as a `spread`, a `rate` or a radius. Those that decided tick 0,
    /// such as a `count` or the world's `size`, stay as they were: see [`Model::is_live`]. A value that a key cannot
    /// take is an error, and changes nothing.
    pub fn set_parameter(&mut self, name: &str, value: f64) -> Result<()> {
        self.require_whole("be changed")?;
        let param = find_name("parameter", name, self.model.params.iter().map(String::as_str))?;
        if !(value as f32).is_finite() {
            return Err(Error::Input(format!("`{name}` must be a number that fits a 32-bit float, not {value}")));
        }
        let old = self.model.dials[param];
        if old.value() == value {
            return Ok(());
        }
        let (new, setting) = match old {
            Number::Int(_) if f64::from(value as i32) == value => {
                (Number::Int(value as i32), format!("{name}={value}"))
            }
            _ => (Number::Float(value), format!("{name}={value:?}")),
        };
        let keeps_type = std::mem::discriminant(&old) == std::mem::discriminant(&new);
        if !keeps_type || self.model.is_compiled_in(param) {
            self.adopt(self.model.continued_with(&setting)?)?;
        } else if self.model.roles_of(param).any(|role| *role != Role::Start) {
            self.model = self.model.continued_with(&setting)?;
        } else {
            self.model.first_values = self.model.starting_values();
            self.model.recipe.add_setting(&setting);
            self.model.dials[param] = new;
        }
        self.gpu().write(&self.engine.buffers.dials, 0, &self.layout().dial_values(&self.model));
        self.wind_clock(self.advanced_by());
        self.live.is_changed = true;
        self.refresh_standing()
    }

    /// Jumps the clock, as a schedule entry's `skip` does. In the next tick overdue entries run in order, overdue
    /// waits end, and overdue rules fire once. Those who would have arrived meanwhile never come.
    pub fn advance_clock(&mut self, by: Duration) -> Result<()> {
        self.require_whole("be changed")?;
        let ahead = self.advanced_by() + by.as_micros().cast_signed();
        if Agenda::after(&self.model, self.tick, self.time, ahead).calendar().is_out_of_beats(&self.model) {
            return Err(Error::Input(format!("{by:?} would take the clock more than 2 billion ticks past its start")));
        }
        self.wind_clock(ahead);
        Ok(())
    }

    /// How far the clock has been advanced since the last tick.
    pub(super) fn advanced_by(&self) -> Micros {
        if self.live.advanced.0 == self.tick { self.live.advanced.1 } else { 0 }
    }

    /// Works the calendar out afresh from the tick and the clock, and then sets it `ahead`.
    pub(super) fn wind_clock(&mut self, ahead: Micros) {
        self.now = Now::new(&self.model, Agenda::after(&self.model, self.tick, self.time, 0).calendar());
        self.agenda = Agenda::after(&self.model, self.tick, self.time, ahead);
        self.live.advanced = (self.tick, ahead);
    }

    /// Refuses a world that an error has left part of the way through a tick.
    pub(super) fn require_whole(&self, to: &str) -> Result<()> {
        if self.live.has_failed || !self.is_stopped && !self.agenda.is_at_end_of(self.tick) {
            return Err(Error::Input(format!("this world failed after tick {}, so it cannot {to}", self.tick)));
        }
        Ok(())
    }

    /// Goes on under `model`, which has the same state as the present one but other kernels.
    /// If that fails, nothing has changed.
    pub(super) fn adopt(&mut self, model: Model) -> Result<()> {
        let program = codegen::compile(&model, self.gpu().shape)?;
        let layout = Layout::new(&model, &program, self.layout().limits, self.layout().arrays.capacities.clone());
        let header = Header::read(self, &self.engine.run(&[])?);
        if let Some(cause) = header.misfit(&model) {
            return Err(Error::Input(format!("a running world cannot take this change: {cause}")));
        }
        let has_same_offers = model.offers.iter().zip(&self.model.offers).all(|(a, b)| a.capacity == b.capacity);
        if has_same_offers
            && program.control.words() == self.program.control.words()
            && is_alike(&layout, self.layout())
        {
            layout.require_bindings(&program)?;
            // A new control buffer tells whoever keeps bound passes, as a `Lens` does, that those are out of date.
            let (gpu, old) = (&self.engine.gpu, &self.engine.buffers.control);
            let control = gpu.storage("control", old.size())?;
            gpu.submit(|encoder| encoder.copy_buffer_to_buffer(old, 0, &control, 0, old.size()));
            (self.model, self.program, self.engine.buffers.control) = (model, program, control);
            return self.bind_lists();
        }
        let path = std::env::temp_dir();
        let unwritable = Error::writing(&path);
        let mut packer = zstd::Encoder::new(tempfile::spooled_tempfile(LARGEST_IN_MEMORY), 1).map_err(&unwritable)?;
        self.write_state(&mut Writer { stream: &mut packer, path: &path })?;
        let mut snapshot = packer.finish().map_err(&unwritable)?;
        let stream = snapshot.rewind().and_then(|()| zstd::Decoder::new(snapshot)).map_err(&unwritable)?;
        let mut input = Reader { stream: Box::new(stream), path: path.clone() };
        let header: Header = input.json("state")?;
        *self = Self::from_state(self.gpu(), model, &header, &mut input)?;
        Ok(())
    }

    pub(super) fn refresh_standing(&mut self) -> Result<()> {
        let standing = &self.program.upkeep.standing;
        self.refresh(&standing.publish.clone(), &standing.stamps.clone(), None)
    }

    pub(super) fn refresh(&mut self, publish: &[Pass], stamps: &[FieldStamp], stroke: Option<Output>) -> Result<()> {
        // Whatever has changed, no tile can be taken to be at rest.
        for (array, tiles) in
            self.layout().arrays.records.iter().filter(|(array, _)| matches!(array, Array::Stirred(_)))
        {
            let stamps = [(Column::Stamp, vec![self.tick; tiles.length as usize])].into();
            self.engine.buffers.upload_records(self.gpu(), self.layout(), *array, &stamps);
        }
        self.run_once(publish)?;
        for (field, stamp) in stamps {
            self.run_with(&[*stamp], stroke)?;
            if self.model.fields[*field].is_searched() {
                self.search_if_changed(*field)?;
            }
        }
        Ok(())
    }

    /// Makes every host look at its `capacity` in the next tick. One to which nothing has happened would not.
    pub(super) fn rouse_hosts(&self) -> Result<()> {
        let Some(hosts) = self.layout().arrays.records.get(&Array::Hosts) else { return Ok(()) };
        hosts.pieces().try_for_each(|piece| {
            let (buffer, place) = self.records_at(hosts, piece.start, piece.end - piece.start);
            let mut words = self.gpu().read(buffer, place.clone())?;
            piece.for_each(|host| words[hosts.word(host, Column::Freed)] |= WAS_TAKEN);
            self.gpu().write(buffer, place.start, &words);
            Ok(())
        })
    }
}

/// Whether everything lies in the same place in both.
fn is_alike(a: &Layout, b: &Layout) -> bool {
    let planes = |layout: &Layout| -> Vec<_> {
        let planes = &layout.planes;
        planes.places.iter().map(|(plane, at)| (*plane, at.table, at.offset, planes.tables[at.table].stride)).collect()
    };
    let arrays = |layout: &Layout| -> Vec<_> {
        let shape = |(array, records): (&Array, &Records)| (*array, records.columns.clone(), records.length);
        layout.arrays.records.iter().map(shape).collect()
    };
    a.dials == b.dials && planes(a) == planes(b) && arrays(a) == arrays(b)
}
