//! The GPU buffers that a layout describes.

use crate::codegen::store::{Array, Column, Plane};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::layout::{Layout, Side, Table};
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

/// One world's part of some buffers.
#[derive(Clone, Copy)]
pub struct Berth<'a> {
    pub buffers: &'a Buffers,
    pub layout: &'a Layout,
    pub replica: u32,
}

fn array_buffers(gpu: &Gpu, layout: &Layout) -> Result<Vec<wgpu::Buffer>> {
    let copies = u64::from(layout.replica_count());
    layout.arrays.buffer_words().into_iter().map(|words| gpu.storage("arrays", 4 * words * copies)).collect()
}

/// Copies each array of one world to its place in another layout, where it may be larger.
fn copy_arrays(encoder: &mut wgpu::CommandEncoder, ends: [(&[wgpu::Buffer], &Layout, u32); 2]) {
    let [(_, old, _), (_, new, _)] = ends;
    for (array, from) in &old.arrays.records {
        for piece in 0..from.buffers.len() {
            let [(source, start), (target, place)] = ends.map(|(buffers, layout, replica)| {
                let records = &layout.arrays.records[array];
                let buffer = &buffers[records.buffers.start + piece];
                (buffer, buffer.size() / u64::from(layout.replica_count()) * u64::from(replica) + 4 * records.offset)
            });
            debug_assert!(from.length <= new.arrays.records[array].length);
            encoder.copy_buffer_to_buffer(source, start, target, place, 4 * from.piece_words(piece));
        }
    }
}

impl Berth<'_> {
    /// Where the world's control block starts, in words.
    pub fn control(self) -> u64 {
        self.layout.control_stride() * u64::from(self.replica)
    }

    /// Copies the whole world to `to`, whose arrays are as large, or are larger and have been cleared.
    pub fn copy(self, encoder: &mut wgpu::CommandEncoder, to: Self) {
        let bytes = 4 * u64::from(self.layout.control_words);
        let (source, target) = (&self.buffers.control, &to.buffers.control);
        encoder.copy_buffer_to_buffer(source, 4 * self.control(), target, 4 * to.control(), bytes);
        for (source, target) in self.buffers.tables.iter().flatten().zip(to.buffers.tables.iter().flatten()) {
            let bytes = source.size() / u64::from(self.layout.replica_count());
            let [start, place] = [self, to].map(|berth| bytes * u64::from(berth.replica));
            encoder.copy_buffer_to_buffer(source, start, target, place, bytes);
        }
        copy_arrays(encoder, [self, to].map(|berth| (&berth.buffers.arrays[..], berth.layout, berth.replica)));
    }

    pub fn write_dials(self, gpu: &Gpu, model: &Model) {
        let values = self.layout.dial_values(model);
        gpu.write(&self.buffers.dials, 0, &values);
        if self.layout.replicas.is_some() {
            let own = self.control() + u64::from(self.layout.control_words);
            gpu.write(&self.buffers.control, own, &values[..self.layout.dials.len()]);
        }
    }
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &Model, layout: &Layout) -> Result<Self> {
        let (dials, copies) = (layout.dial_values(model), u64::from(layout.replica_count()));
        let sides = |table: &Table| {
            (0..=usize::from(table.is_double))
                .map(|_| gpu.storage("planes", layout.planes.buffer_bytes(table) * copies))
                .collect()
        };
        let buffers = Self {
            control: gpu.storage("control", 4 * layout.control_stride() * copies)?,
            dials: gpu.uniform("dials", 4 * dials.len() as u64)?,
            tables: layout.planes.tables.iter().map(sides).collect::<Result<_>>()?,
            arrays: array_buffers(gpu, layout)?,
        };
        gpu.write(&buffers.dials, 0, &dials);
        Ok(buffers)
    }

    /// Moves every array from its place in `old` to its larger one in `new`.
    pub fn grow(&mut self, gpu: &Gpu, model: &Model, old: &Layout, new: &Layout) -> Result<()> {
        let arrays = array_buffers(gpu, new)?;
        gpu.submit(|encoder| {
            for replica in 0..old.replica_count() {
                copy_arrays(encoder, [(&self.arrays, old, replica), (&arrays, new, replica)]);
            }
        });
        self.arrays = arrays;
        gpu.write(&self.dials, 0, &new.dial_values(model));
        gpu.wait(None)
    }

    /// All but the dials.
    fn state(&self) -> impl Iterator<Item = &wgpu::Buffer> {
        self.tables.iter().flatten().chain(&self.arrays).chain([&self.control])
    }

    /// Makes the state of every replica 0 again.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        self.state().for_each(|buffer| encoder.clear_buffer(buffer, 0, None));
    }

    /// Copies the state of every replica to buffers with the same layout.
    pub fn copy(&self, encoder: &mut wgpu::CommandEncoder, to: &Self) {
        for (source, target) in self.state().zip(to.state()) {
            encoder.copy_buffer_to_buffer(source, 0, target, 0, source.size());
        }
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
            gpu.wait(gpu.submit(|_| {}))?;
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
