//! Chooses the range of values that a field's colours span.

use super::{Lens, Sim};
use crate::codegen::draw::{Drawing, FLOOR_COLOR, Ramp, probe_count, ramp_start};
use crate::error::Result;
use crate::model::looks::FieldLook;
use crate::model::{FieldId, Physics};

/// What a field's colours stand for.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub field: FieldId,
    pub is_log: bool,
    /// The two ends or, on a log scale, their logarithms to base 2. None if there is nothing to show.
    pub levels: Option<[f32; 2]>,
}

impl Sim {
    pub(super) fn scale(&mut self, lens: &mut Lens, field: FieldId, is_log: bool) -> Result<Scale> {
        let (look, scale) = (&self.model.looks.fields[field], Scale { field, is_log, levels: None });
        if let Some(range) = look.range.filter(|[low, _]| !is_log || *low > 0.0) {
            return Ok(Scale { levels: Some(if is_log { range.map(f32::log2) } else { range }), ..scale });
        }
        self.write_lens(lens, ramp_start(field), &[is_log.into()]);
        self.run_drawings(lens, &[Drawing::Probe(field)])?;
        let probes = self.read_lens(lens, ramp_start(self.model.fields.len()), probe_count(&self.model))?;
        let levels = probes.into_iter().map(f32::from_bits).filter(|level| level.is_finite()).collect();
        // A scent's whole point is its faint far reaches. Other fields only trail off into rounding errors.
        let octaves = match self.model.fields[field].physics {
            Physics::Diffusion { .. } if is_log => 9.0,
            Physics::Layer { .. } if is_log => 13.0,
            _ => f32::INFINITY,
        };
        Ok(Scale { levels: spread(levels, octaves), ..scale })
    }
}

/// From the least level to nearly the greatest, so that a few hot spots neither dim the rest nor make it flicker.
fn spread(mut levels: Vec<f32>, widest: f32) -> Option<[f32; 2]> {
    let least = levels.iter().copied().reduce(f32::min)?;
    let greatest = levels.iter().copied().fold(least, f32::max);
    levels.retain(|level| *level > least.max(greatest - 2.0 * widest));
    let Some(last) = levels.len().checked_sub(1) else { return Some([least, least]) };
    let high = *levels.select_nth_unstable_by(last - last / 500, f32::total_cmp).1;
    Some([least.max(high - widest), high])
}

pub(super) fn ramp(look: &FieldLook, scale: &Scale) -> Ramp {
    let [low, high] = match scale.levels {
        Some([low, high]) if high > low => [low, high],
        // Any that the probes missed is the brightest there is.
        Some([level, _]) if !scale.is_log && level <= 0.0 => [level, level.next_up().max(level + 1e-30)],
        Some([level, _]) => [level - level.abs().max(1.0), level],
        None => [-1e6, -5e5],
    };
    let light = std::array::from_fn(|shade| {
        let color = look.color_at(shade as f32 / 255.0);
        let [red, green, blue] = [0, 1, 2].map(|channel| color[channel].saturating_sub(FLOOR_COLOR[channel]));
        [red, green, blue, 0]
    });
    Ramp { is_log: scale.is_log.into(), low, gain: (1.0 / (high - low)).min(f32::MAX), light }
}
