//! Surveys part of a world for a picture. What comes back is as large as the picture, whatever the world's size.

use super::Sim;
use super::engine::{Job, Output, PassList};
use super::scale::{Scale, ramp};
use crate::codegen::draw::{BIN_WORDS, Drawing, Figure, Window, probe_count, ramp_start, summed_words};
use crate::error::Result;
use crate::model::looks::FieldLook;
use crate::model::{FieldId, Model};
use std::collections::BTreeMap;

const FIGURE_WORDS: u32 = (size_of::<Figure>() / 4) as u32;
/// With more in sight than this, agents are drawn as if from afar.
const MOST_FIGURES: u32 = 1 << 18;

/// A rectangle of square bins, which lies within the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// The cell at the top left.
    pub corner: [u32; 2],
    pub bins: [u32; 2],
    /// A bin is 2 to this power cells across.
    pub shift: u32,
    /// Whether agents are listed one by one.
    pub is_near: bool,
}

impl Area {
    pub fn contains(&self, cell: [u32; 2]) -> bool {
        [0, 1].into_iter().all(|axis| cell[axis].wrapping_sub(self.corner[axis]) >> self.shift < self.bins[axis])
    }

    /// Whether a survey of this area serves for `other` too.
    pub fn covers(&self, other: &Self) -> bool {
        let last = [0, 1].map(|axis| other.corner[axis] + ((other.bins[axis] - 1) << other.shift));
        (self.shift, self.is_near) == (other.shift, other.is_near) && self.contains(other.corner) && self.contains(last)
    }
}

/// Which fields and kinds are drawn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    pub fields: Vec<FieldLayer>,
    pub kinds: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayer {
    pub is_shown: bool,
    pub is_log: bool,
}

impl Layers {
    /// As the world file asks.
    pub fn of(model: &Model) -> Self {
        let view = &model.looks.view;
        let layer = |(field, look): (FieldId, &FieldLook)| FieldLayer {
            is_shown: view.fields.contains(&field),
            is_log: look.is_log,
        };
        Self {
            fields: model.looks.fields.iter().enumerate().map(layer).collect(),
            kinds: (0..model.kinds.len()).map(|kind| !view.hidden_kinds.contains(&kind)).collect(),
        }
    }
}

/// One tick of one area, ready to be painted.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub tick: u32,
    pub area: Area,
    /// The RGBA of each bin, row by row.
    pub colors: Vec<u32>,
    /// In the order in which they are painted.
    pub figures: Vec<Figure>,
    pub scales: Vec<Scale>,
}

/// The buffer and the bound passes that surveys share. It follows whichever world it is used on.
#[derive(Default)]
pub struct Lens {
    output: Option<wgpu::Buffer>,
    /// How many bins the passes are bound for.
    bins: u32,
    figure_room: u32,
    /// These are replaced when pools grow.
    bound_to: Vec<wgpu::Buffer>,
    lists: BTreeMap<Drawing, PassList>,
}

impl Sim {
    pub fn survey(&mut self, lens: &mut Lens, area: Area, layers: &Layers) -> Result<Scene> {
        let [width, height] = area.bins;
        let header = ramp_start(self.model.fields.len());
        let words = (self.gpu().device.limits().max_storage_buffer_binding_size / 4).min(1 << 26) as u32;
        let most_rows = ((words - header - MOST_FIGURES * FIGURE_WORDS) / BIN_WORDS / width).min(height + 2);
        self.focus(lens, width * most_rows)?;
        let mut scene = Scene { tick: self.tick, area, ..Scene::default() };
        for (field, layer) in layers.fields.iter().enumerate().filter(|(_, layer)| layer.is_shown) {
            scene.scales.push(self.scale(lens, field, layer.is_log)?);
        }
        let mut top = 0;
        while top < height {
            // Crowds are spread over the bins around them, so a strip needs a row to spare on each side.
            let (spare, end) = (u32::from(area.shift > 0), height.min(top + most_rows - 2));
            let rows = top.saturating_sub(spare)..height.min(end + spare);
            let corner = [area.corner[0], area.corner[1] + (rows.start << area.shift)];
            let strip = Area { corner, bins: [width, rows.len() as u32], ..area };
            let figures = self.survey_strip(lens, strip, layers, &scene.scales)?;
            if scene.figures.len() as u32 + figures > MOST_FIGURES {
                return self.survey(lens, Area { is_near: false, ..area }, layers).map(|scene| Scene { area, ..scene });
            } else if figures > lens.figure_room {
                (lens.figure_room, lens.output) = ((2 * figures).min(MOST_FIGURES), None);
                self.focus(lens, width * most_rows)?;
                continue;
            }
            let kept = self.read_lens(lens, header + width * (top - rows.start), width * (end - top))?;
            if top == 0 {
                scene.colors = kept
            } else {
                scene.colors.extend(kept)
            }
            let listed = self.read_lens(lens, header + BIN_WORDS * width * strip.bins[1], figures * FIGURE_WORDS)?;
            scene.figures.extend(bytemuck::cast_slice::<_, Figure>(&listed));
            top = end;
        }
        let layer = |figure: &Figure| self.model.looks.kinds.get(usize::from(figure.kind)).map(|look| look.layer);
        scene.figures.sort_unstable_by_key(|figure| (layer(figure), figure.kind, figure.id, figure.cell));
        Ok(scene)
    }

    /// Makes room for `bins`, and forgets passes that are bound to old buffers.
    pub(super) fn focus(&self, lens: &mut Lens, bins: u32) -> Result<()> {
        let buffers = &self.engine.buffers;
        let bound_to: Vec<wgpu::Buffer> = buffers.arrays.iter().chain([&buffers.control]).cloned().collect();
        if lens.output.is_none() || !(bins..=4 * bins + 4096).contains(&lens.bins) {
            (lens.bins, lens.figure_room) = (bins, lens.figure_room.max(1024));
            let body = (BIN_WORDS * bins + FIGURE_WORDS * lens.figure_room).max(probe_count(&self.model));
            lens.output =
                Some(self.gpu().storage("picture", 4 * u64::from(ramp_start(self.model.fields.len()) + body))?);
            lens.lists.clear();
        }
        if lens.bound_to != bound_to {
            let is_another_world = !lens.bound_to.is_empty() && lens.bound_to.last() != bound_to.last();
            (lens.bound_to, lens.lists) = (bound_to, BTreeMap::new());
            if is_another_world {
                lens.output = None;
                return self.focus(lens, bins);
            }
        }
        Ok(())
    }

    pub(super) fn write_lens(&self, lens: &Lens, at: u32, words: &[u32]) {
        lens.output.iter().for_each(|buffer| self.gpu().write(buffer, at.into(), words));
    }

    pub(super) fn read_lens(&self, lens: &Lens, at: u32, words: u32) -> Result<Vec<u32>> {
        let buffer = lens.output.as_ref().filter(|_| words > 0);
        buffer.map_or(Ok(Vec::new()), |buffer| self.gpu().read(buffer, at.into()..(at + words).into()))
    }

    /// Runs those of `drawings` that this world has.
    pub(super) fn run_drawings(&mut self, lens: &mut Lens, drawings: &[Drawing]) -> Result<()> {
        let output = lens.output.as_ref().map(|buffer| Output { buffer, pixels: lens.bins });
        for drawing in drawings {
            if let (Some(passes), false) = (self.program.drawings.get(drawing), lens.lists.contains_key(drawing)) {
                lens.lists.insert(*drawing, self.engine.bind(&self.program, passes, output)?);
            }
        }
        let lists = drawings.iter().filter_map(|drawing| lens.lists.get(drawing));
        let jobs: Vec<Job> = lists.map(|list| (&list.dispatches[..], self.now)).collect();
        self.finish(self.now, self.engine.run(&jobs)).map(drop)
    }

    /// Gives the number of figures, which may be more than there was room for.
    fn survey_strip(&mut self, lens: &mut Lens, area: Area, layers: &Layers, scales: &[Scale]) -> Result<u32> {
        let (Area { corner, bins: size, shift, is_near }, header) = (area, ramp_start(self.model.fields.len()));
        let mut window = Window { size, corner, shift, figure_room: lens.figure_room, ..Window::default() };
        let kinds = || (0..layers.kinds.len()).filter(|kind| layers.kinds[*kind]);
        kinds().for_each(|kind| window.shown_kinds[kind / 32] |= 1 << (kind % 32));
        if let Some(buffer) = &lens.output {
            let (sums, bytes) = (summed_words(&self.model), 4 * u64::from(size[0] * size[1]));
            let clear = |encoder: &mut wgpu::CommandEncoder, words: std::ops::Range<u64>| {
                encoder.clear_buffer(
                    buffer,
                    4 * u64::from(header) + words.start * bytes,
                    Some((words.end - words.start) * bytes),
                );
            };
            self.gpu().submit(|encoder| {
                sums.into_iter().filter(|(_, _, is_used)| *is_used).for_each(|(_, words, _)| clear(encoder, words))
            });
        }
        self.write_lens(lens, 0, bytemuck::cast_slice(&[window]));
        for scale in scales {
            let ramp = ramp(&self.model.looks.fields[scale.field], scale);
            self.write_lens(lens, ramp_start(scale.field), bytemuck::cast_slice(&[ramp]));
        }
        let mut drawings: Vec<Drawing> = scales.iter().map(|scale| Drawing::Light(scale.field)).collect();
        drawings.push(Drawing::Ground { is_near });
        drawings.extend(kinds().map(|kind| Drawing::Agents { kind, is_near }));
        drawings.push(Drawing::Finish);
        drawings.extend((shift > 0).then_some(Drawing::Soften));
        self.run_drawings(lens, &drawings)?;
        let count = (std::mem::offset_of!(Window, figure_count) / 4) as u32;
        Ok(self.read_lens(lens, count, is_near.into())?.first().copied().unwrap_or(0))
    }
}
