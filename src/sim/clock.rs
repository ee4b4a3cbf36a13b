//! What kernels are told about a tick.

use crate::model::Model;
use jiff::SignedDuration;

/// See `Now` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Now {
    key: [u32; 2],
    pub tick: u32,
    time: f32,
    hour: i32,
    minute: i32,
    weekday: i32,
    pub counter: u32,
}

impl Now {
    pub fn at(model: &Model, tick: u32) -> Self {
        let time = f64::from(tick) * model.clock.dt;
        // Weeks repeat, so the hour and weekday hold however far the date runs. Rounding keeps 600 × 0.1 s a minute.
        let within_week = SignedDuration::from_micros((time % 604_800.0 * 1e6).round() as i64);
        let date = model.clock.start.saturating_add(within_week);
        let key = mix(mix(model.seed).wrapping_add(tick.into()));
        Self {
            key: [key as u32, (key >> 32) as u32],
            tick,
            time: time as f32,
            hour: date.hour().into(),
            minute: date.minute().into(),
            weekday: date.weekday().to_monday_one_offset().into(),
            counter: 0,
        }
    }

    pub fn with_counter(self, counter: u32) -> Self {
        Self { counter, ..self }
    }
}

/// One step of SplitMix64.
fn mix(word: u64) -> u64 {
    let mut bits = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
