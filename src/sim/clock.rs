//! What kernels are told about a tick.

use super::calendar::Calendar;
use crate::model::Model;
use rand_distr::{Distribution, Poisson};

const WEEK: i128 = 604_800_000_000;

/// See `Now` in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Now {
    due: [u32; 4],
    key: [u32; 2],
    pub tick: u32,
    pub beat: i32,
    time: f32,
    hour: i32,
    minute: i32,
    weekday: i32,
    job: u32,
    pub counter: u32,
    takes_part: u32,
    pub span: u32,
}

impl Now {
    pub fn new(model: &Model, calendar: &Calendar) -> Self {
        let (tick, time) = (calendar.tick(), calendar.time(model));
        // Weeks repeat, so the hour and weekday hold however far the date runs.
        let date = model.clock.date(time % WEEK).or(model.clock.date(time % WEEK - WEEK)).unwrap_or_default();
        Self {
            key: bytemuck::cast(mix(mix(model.seed).wrapping_add(tick.into()))),
            tick,
            beat: calendar.beat(model),
            time: (time as f64 / 1e6) as f32,
            hour: date.hour().into(),
            minute: date.minute().into(),
            weekday: date.weekday().to_monday_one_offset().into(),
            ..bytemuck::Zeroable::zeroed()
        }
    }

    /// With random numbers of its own, for the `nth` schedule entry of the tick.
    pub fn for_entry(self, nth: u64) -> Self {
        Self { key: bytemuck::cast(mix(bytemuck::cast::<_, u64>(self.key).wrapping_add(nth))), ..self }
    }

    /// For passes that read the copy of a field that a tick starts from.
    pub fn before_next_tick(self) -> Self {
        Self { tick: self.tick + 1, ..self }
    }

    /// With random numbers of its own, and the number who come, for the `nth` stream of arrivals.
    pub fn for_arrivals(self, nth: usize, expected: f64) -> Self {
        let now = self.for_entry(!(nth as u64));
        let mut random =
            rand_pcg::Pcg64Mcg::new(bytemuck::cast([mix(bytemuck::cast(now.key)), bytemuck::cast(now.key)]));
        now.with_counter(Poisson::new(expected).map_or(0, |poisson| poisson.sample(&mut random) as u32))
    }

    pub fn with_due(self, due: u128) -> Self {
        Self { due: bytemuck::cast(due), ..self }
    }

    pub fn due(&self) -> u128 {
        bytemuck::cast(self.due)
    }

    pub fn in_job(self, job: u32) -> Self {
        Self { job, takes_part: 1, ..self }
    }

    pub fn with_span(self, span: u32) -> Self {
        Self { span, ..self }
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
