//! The GPU buffers that a layout describes.

use crate::codegen::store::{Array, Column, Plane};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::layout::{Arrays, Layout, Side, Table};
use crate::model::Model;
use std::collections::BTreeMap;
use std::ops::Range;

/// The most bytes to hold on the CPU while uploading or reading a plane.
const CHUNK: u64 = 32 << 20;

pub struct Buffers {
    pub control: wgpu::Buffer,
    pub dials: wgpu::Buffer,
    /// One buffer for each table, or two.
    tables: Vec<Vec<wgpu::Buffer>>,
    pub arrays: Vec<wgpu::Buffer>,
}

fn array_buffers(gpu: &Gpu, arrays: &Arrays) -> Result<Vec<wgpu::Buffer>> {
    arrays.buffer_words().into_iter().map(|words| gpu.storage("arrays", 4 * words)).collect()
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &Model, layout: &Layout, control_words: u32) -> Result<Self> {
        let dials = layout.dial_values(model);
        let sides = |table: &Table| {
            (0..=usize::from(table.is_double))
                .map(|_| gpu.storage("planes", layout.planes.buffer_bytes(table)))
                .collect()
        };
        let buffers = Self {
            control: gpu.storage("control", 4 * u64::from(control_words))?,
            dials: gpu.uniform("dials", 4 * dials.len() as u64)?,
            tables: layout.planes.tables.iter().map(sides).collect::<Result<_>>()?,
            arrays: array_buffers(gpu, &layout.arrays)?,
        };
        gpu.write(&buffers.dials, 0, &dials);
        Ok(buffers)
    }

    /// Moves every array from its place in `old` to its larger one in `new`.
    pub fn grow(&mut self, gpu: &Gpu, model: &Model, old: &Layout, new: &Layout) -> Result<()> {
        let arrays = array_buffers(gpu, &new.arrays)?;
        gpu.submit(|encoder| {
            for (array, from) in &old.arrays.records {
                let to = &new.arrays.records[array];
                for (piece, (source, target)) in from.buffers.clone().zip(to.buffers.clone()).enumerate() {
                    let bytes = 4 * from.piece_words(piece);
                    encoder.copy_buffer_to_buffer(
                        &self.arrays[source],
                        4 * from.offset,
                        &arrays[target],
                        4 * to.offset,
                        bytes,
                    );
                }
            }
        });
        self.arrays = arrays;
        gpu.write(&self.dials, 0, &new.dial_values(model));
        gpu.wait(None)
    }

    /// The buffer that holds one side of a table at the end of `tick`.
    pub fn table(&self, table: usize, side: Side, tick: u32) -> &wgpu::Buffer {
        let sides = &self.tables[table];
        &sides[(tick as usize + usize::from(side == Side::Next)) % sides.len()]
    }

    /// Writes each row of a plane at tick 0.
    pub fn upload(
        &self,
        gpu: &Gpu,
        layout: &Layout,
        plane: Plane,
        width: u32,
        cell: impl Fn(u32, u32) -> u32,
    ) -> Result<()> {
        let Some(place) = layout.planes.places.get(&plane) else { return Ok(()) };
        let (buffer, stride) = (self.table(place.table, place.side, 0), layout.planes.tables[place.table].stride);
        for rows in chunks(layout.planes.height, place.words) {
            for y in rows {
                let row: Vec<u32> = (0..width).map(|x| cell(x, y)).collect();
                gpu.write(buffer, u64::from(layout.planes.stored_row(y)) * stride + place.offset, &row);
            }
            gpu.wait(Some(gpu.submit(|_| {})))?;
        }
        Ok(())
    }

    /// Writes a whole array, from the first words of each column. The rest become 0.
    pub fn upload_records(&self, gpu: &Gpu, layout: &Layout, array: Array, columns: &BTreeMap<Column, Vec<u32>>) {
        let Some(records) = layout.arrays.records.get(&array) else { return };
        for (piece, (range, buffer)) in records.pieces().zip(records.buffers.clone()).enumerate() {
            let mut words = vec![0; records.piece_words(piece) as usize];
            for (column, values) in columns.iter().filter(|(column, _)| records.columns.contains(column)) {
                range
                    .clone()
                    .zip(values.iter().skip(range.start as usize))
                    .for_each(|(record, value)| words[records.word(record, *column)] = *value);
            }
            gpu.write(&self.arrays[buffer], records.offset, &words);
        }
    }

    /// Calls `visit` with each row of a plane that never trades sides, from the top.
    pub fn download(
        &self,
        gpu: &Gpu,
        layout: &Layout,
        plane: Plane,
        mut visit: impl FnMut(u32, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let place = &layout.planes.places[&plane];
        let (buffer, stride) = (self.table(place.table, place.side, 0), layout.planes.tables[place.table].stride);
        for rows in chunks(layout.planes.height, place.words) {
            let staging = gpu.staging(4 * place.words * rows.len() as u64)?;
            let copy = gpu.submit(|encoder| {
                for (index, y) in (0..).zip(rows.clone()) {
                    let start = u64::from(layout.planes.stored_row(y)) * stride + place.offset;
                    encoder.copy_buffer_to_buffer(
                        buffer,
                        4 * start,
                        &staging,
                        4 * place.words * index,
                        4 * place.words,
                    );
                }
            });
            rows.zip(gpu.collect(&staging, copy)?.chunks(place.words as usize))
                .try_for_each(|(y, row)| visit(y, row))?;
        }
        Ok(())
    }
}

fn chunks(height: u32, row_words: u64) -> impl Iterator<Item = Range<u32>> {
    let rows = (CHUNK / 4 / row_words).clamp(1, 2048) as u32;
    (0..height).step_by(rows as usize).map(move |start| start..height.min(start + rows))
}
