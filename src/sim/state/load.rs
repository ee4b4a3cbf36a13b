//! Streams a world's state to the GPU, into whatever layout this adapter gives it.

use super::header::Contents;
use super::tables::{Part, Table, tables};
use super::{BINS, BLOCK, FIRST_KIND, FLOOR, Header, Reader, WALL, series_name};
use crate::codegen::control::{
    self, ALIVE, AT_REST, EVENTS, HAS_MOVED, LIFE_SHIFT, SERIES_BINS, TOTAL_WORDS, cell_code,
};
use crate::codegen::store::{Array, Column, Plane};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::layout::Records;
use crate::model::Model;
use crate::sim::Sim;
use std::ops::Range;

/// The most words to queue for the GPU before waiting for it to take them.
const MOST_QUEUED: u64 = 8 << 20;

impl Sim {
    /// Compiles `model` and gives it the state that `input` has after its `header`, which must fit the model.
    pub(crate) fn from_state(gpu: &Gpu, model: Model, header: &Header, input: &mut Reader) -> Result<Self> {
        let capacities = header.capacities(&model);
        let mut sim = Self::empty(gpu, model, capacities)?;
        header.write(&mut sim);
        sim.bind_lists()?;
        sim.read_cells(input)?;
        for (table, contents) in tables(&sim.model).iter().zip(&header.tables) {
            sim.read_table(input, table, contents)?;
        }
        (0..sim.model.series.len()).try_for_each(|series| sim.read_series(input, series))?;
        for raster in (0..sim.model.fields.len()).flat_map(|field| sim.rasters(field)) {
            input.expect(&raster.name, raster.bytes(&sim.model))?;
            sim.upload_rows(raster.plane, |_, row| {
                raster.runs.iter().try_for_each(|run| input.words(&mut row[run.clone()]))
            })?;
        }
        sim.search_turns = sim.program.searches.keys().map(|field| (*field, 0)).collect();
        if sim.model.edits.walls { sim.upload_rooms() } else { sim.upload_regions() }?;
        sim.run_once(&sim.program.upkeep.register.clone())?;
        sim.refresh_standing()?;
        if sim.model.offers.iter().zip(&header.offers).any(|(offer, saved)| offer.capacity != saved.capacity) {
            sim.rouse_hosts()?;
        }
        sim.warm_up().map(|()| sim)
    }

    /// The buffer and the words that hold `count` records from `start` on, which lie in one piece and start a run.
    pub(in crate::sim) fn records_at(&self, records: &Records, start: u64, count: u64) -> (&wgpu::Buffer, Range<u64>) {
        let first = records.offset + records.word(start, records.columns[0]) as u64;
        let buffer = &self.engine.buffers.arrays[records.buffers.start + (start / records.piece) as usize];
        (buffer, first..first + count.next_multiple_of(records.run) * records.columns.len() as u64)
    }

    /// Has `fill` give each row of a plane, from the top. The row keeps what it held for the one before.
    pub(in crate::sim) fn upload_rows(
        &self,
        plane: Plane,
        mut fill: impl FnMut(u32, &mut [u32]) -> Result<()>,
    ) -> Result<()> {
        let (gpu, planes) = (self.gpu(), &self.layout().planes);
        let place = &planes.places[&plane];
        let (buffer, stride) =
            (self.engine.buffers.table(place.table, place.side, 0), planes.tables[place.table].stride);
        let mut row = vec![0; place.words as usize];
        for y in 0..planes.height {
            fill(y, &mut row)?;
            gpu.write(buffer, u64::from(planes.stored_row(y)) * stride + place.offset, &row);
            if u64::from(y + 1) % (MOST_QUEUED / place.words).clamp(1, 2048) == 0 {
                gpu.wait(gpu.submit(|_| {}))?;
            }
        }
        Ok(())
    }

    fn read_cells(&self, input: &mut Reader) -> Result<()> {
        let model = &self.model;
        input.expect("cells", model.grid.cells())?;
        let mut bytes = vec![FLOOR; model.grid.width as usize];
        if !self.layout().planes.places.contains_key(&Plane::Cells) {
            return (0..model.grid.height).try_for_each(|_| input.bytes(&mut bytes));
        }
        let mut codes = [0; 256];
        codes[usize::from(WALL)] = control::WALL;
        (0..model.kinds.len()).for_each(|kind| codes[usize::from(FIRST_KIND) + kind] = cell_code(model, kind));
        self.upload_rows(Plane::Cells, |_, row| {
            input.bytes(&mut bytes)?;
            row.iter_mut().zip(&bytes).for_each(|(word, byte)| *word = codes[usize::from(*byte)]);
            Ok(())
        })
    }

    fn read_table(&self, input: &mut Reader, table: &Table, contents: &Contents) -> Result<()> {
        let (gpu, rows) = (self.gpu(), contents.rows);
        input.expect(&table.name, rows.saturating_mul(4 * contents.columns.len() as u64))?;
        let records = self.layout().arrays.records.get(&table.array);
        if rows > records.map_or(0, |records| records.length) {
            return Err(
                input.refuse(format!("its `{}` has {rows} rows, which is more than this world can", table.name))
            );
        }
        let Some(records) = records else { return Ok(()) };
        if table.array == Array::Events {
            self.engine.write_control(EVENTS, &[rows as u32]);
        }
        for block in (0..rows).step_by(BLOCK as usize) {
            let length = BLOCK.min(rows - block);
            let mut saved = vec![0; length as usize * contents.columns.len()];
            input.words(&mut saved)?;
            for start in (0..length).step_by(records.piece.min(BLOCK) as usize) {
                let count = records.piece.min(length - start);
                let (buffer, place) = self.records_at(records, block + start, count);
                let mut words = vec![0; (place.end - place.start) as usize];
                let starts: Vec<usize> = (0..count).map(|record| records.word(record, records.columns[0])).collect();
                for (name, values) in contents.columns.iter().zip(saved.chunks(length as usize)) {
                    let (column, factor, rest) = match table.columns.iter().find(|(known, _)| known == name) {
                        Some((_, Part::Heading)) => (Column::State, 1, AT_REST | ALIVE << LIFE_SHIFT),
                        Some((_, Part::HasMoved)) => (Column::State, HAS_MOVED, 0),
                        Some((_, Part::Word(column))) if records.columns.contains(column) => (*column, 1, 0),
                        _ => continue,
                    };
                    let offset = records.word(0, column);
                    for (at, value) in starts.iter().zip(&values[start as usize..]) {
                        words[at + offset] |= value.wrapping_mul(factor) | rest;
                    }
                }
                gpu.write(buffer, place.start, &words);
            }
            if block / BLOCK % 16 == 15 {
                gpu.wait(gpu.submit(|_| {}))?;
            }
        }
        Ok(())
    }

    fn read_series(&self, input: &mut Reader, series: usize) -> Result<()> {
        let mut words = vec![0; (TOTAL_WORDS + BINS) as usize];
        input.expect(&series_name(&self.model, series), 4 * words.len() as u64)?;
        input.words(&mut words)?;
        let (total, bins) = words.split_at(TOTAL_WORDS as usize);
        let coarser = |bins: &[u32]| -> Vec<u32> {
            bins.chunks(64).map(|finer| finer.iter().copied().fold(0, u32::wrapping_add)).collect()
        };
        let (places, series, middle) = (&self.program.control, series as u32, coarser(bins));
        self.engine.write_control(places.series() + TOTAL_WORDS * series, total);
        self.engine
            .write_control(places.histograms() + SERIES_BINS * series, &[&coarser(&middle), &middle, bins].concat());
        Ok(())
    }
}
