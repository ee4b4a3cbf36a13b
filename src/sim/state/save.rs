//! Streams a world's state from the GPU, a few rows or records at a time.

use super::tables::{Part, Table, tables};
use super::{BINS, BLOCK, FIRST_KIND, FLOOR, Header, WALL, Writer, series_name};
use crate::codegen::control::{self, Control, Counter, DEAD, HAS_MOVED, HEADING, LIFE_SHIFT, SERIES_BINS, TOTAL_WORDS};
use crate::codegen::store::{Array, Column, Plane};
use crate::error::{Error, Result};
use crate::sim::Sim;

/// The most records to read back at once.
const CHUNK: u64 = 8 * BLOCK;

impl Sim {
    pub(crate) fn write_state(&self, out: &mut Writer) -> Result<()> {
        self.require_whole("be saved")?;
        let (model, engine) = (&self.model, &self.engine);
        let control = engine.run(&[])?;
        let header = Header::read(self, &control);
        out.json("state", &header)?;
        self.write_cells(out)?;
        for (table, contents) in tables(model).iter().zip(&header.tables) {
            self.write_table(out, table, contents.rows, &control)?;
        }
        for series in 0..model.series.len() as u32 {
            let total = (self.program.control.series() + TOTAL_WORDS * series) as usize;
            let end = u64::from(self.program.control.histograms() + SERIES_BINS * (series + 1));
            out.begin(&series_name(model, series as usize), 4 * u64::from(TOTAL_WORDS + BINS))?;
            out.words(&control[total..total + TOTAL_WORDS as usize])?;
            out.words(&engine.gpu.read(&engine.buffers.control, end - u64::from(BINS)..end)?)?;
        }
        for raster in (0..model.fields.len()).flat_map(|field| self.rasters(field)) {
            out.begin(&raster.name, raster.bytes(model))?;
            engine.buffers.download(&engine.gpu, &engine.layout, raster.plane, |_, row| {
                raster.runs.iter().try_for_each(|run| out.words(&row[run.clone()]))
            })?;
        }
        Ok(())
    }

    fn write_cells(&self, out: &mut Writer) -> Result<()> {
        let (grid, engine) = (&self.model.grid, &self.engine);
        out.begin("cells", grid.cells())?;
        let mut bytes = vec![FLOOR; grid.width as usize];
        if !engine.layout.planes.places.contains_key(&Plane::Cells) {
            return (0..grid.height).try_for_each(|_| out.bytes(&bytes));
        }
        engine.buffers.download(&engine.gpu, &engine.layout, Plane::Cells, |_, row| {
            for (byte, word) in bytes.iter_mut().zip(row) {
                *byte = match *word {
                    0 => FLOOR,
                    control::WALL => WALL,
                    control::FIXED.. => FIRST_KIND + (word - control::FIXED) as u8,
                    control::MOBILE.. => FIRST_KIND + (word - control::MOBILE) as u8,
                    _ => return Err(self.inconsistent("a cell is still being contested")),
                };
            }
            out.bytes(&bytes)
        })
    }

    /// Writes the `rows` records that are in use, which leaves out the dead.
    fn write_table(&self, out: &mut Writer, table: &Table, rows: u64, control: &[u32]) -> Result<()> {
        out.begin(&table.name, 4 * rows * table.columns.len() as u64)?;
        let Some(records) = self.layout().arrays.records.get(&table.array) else { return Ok(()) };
        let kind = if let Array::Agents(kind) = table.array { Some(kind) } else { None };
        let counter = |which| kind.map(|kind| control[Control::counter(kind, which) as usize]);
        let (used, step) = (counter(Counter::Used).map_or(rows, u64::from), CHUNK.min(records.piece));
        let (mut columns, mut written) = (vec![Vec::new(); table.columns.len()], 0);
        for start in (0..used).step_by(step as usize) {
            let count = step.min(used - start);
            let (buffer, place) = self.records_at(records, start, count);
            let words = self.gpu().read(buffer, place)?;
            let offset = |column| records.columns.contains(&column).then(|| records.word(0, column));
            let mut starts: Vec<usize> = (0..count).map(|record| records.word(record, records.columns[0])).collect();
            if let Some(state) = kind.and(offset(Column::State)) {
                starts.retain(|at| words[at + state] >> LIFE_SHIFT & 3 != DEAD);
            }
            for ((_, part), values) in table.columns.iter().zip(&mut columns) {
                let (column, mask, shift, base) = match *part {
                    Part::Heading => (Column::State, HEADING, 0, 0),
                    Part::HasMoved => (Column::State, HAS_MOVED, HAS_MOVED.ilog2(), 0),
                    // With no births, a serial number follows from the id.
                    Part::Word(Column::Serial) if offset(Column::Serial).is_none() => {
                        (Column::Id, u32::MAX, 0, counter(Counter::FirstSerial).unwrap_or(0))
                    }
                    Part::Word(column) => (column, u32::MAX, 0, 0),
                };
                let offset = offset(column);
                values.extend(
                    starts.iter().map(|at| offset.map_or(0, |offset| base + ((words[at + offset] & mask) >> shift))),
                );
            }
            while columns[0].len() as u64 >= BLOCK || start + count == used && !columns[0].is_empty() {
                let length = columns[0].len().min(BLOCK as usize);
                for values in &mut columns {
                    out.words(&values[..length])?;
                    values.drain(..length);
                }
                written += length as u64;
            }
        }
        if written == rows {
            Ok(())
        } else {
            Err(self.inconsistent(&format!("`{}` has {written} of {rows} rows", table.name)))
        }
    }

    fn inconsistent(&self, cause: &str) -> Error {
        Error::Gpu(format!("cannot save tick {}, because the GPU's state is inconsistent: {cause}", self.tick))
    }
}
