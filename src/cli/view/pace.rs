//! How many ticks to run before the next frame, and how fast that has been going.

use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(16);
const RATE_PERIOD: Duration = Duration::from_millis(700);

pub struct Pace {
    /// Ticks a second.
    pub speed: f64,
    owed: f64,
    counted: Instant,
    seconds_a_tick: f64,
    /// When the rates were last taken, and the ticks and agent-steps by then.
    mark: Option<(Instant, [u64; 2])>,
    pub rates: [f64; 2],
}

impl Pace {
    pub fn new(speed: f64) -> Self {
        Self { speed, owed: 1.0, counted: Instant::now(), seconds_a_tick: 1.0, mark: None, rates: [0.0; 2] }
    }

    /// How long until a tick is due. Time that a slow tick lost is not made up later.
    pub fn wait(&mut self) -> Duration {
        let speed = self.speed.min(1e9);
        let elapsed = std::mem::replace(&mut self.counted, Instant::now()).elapsed();
        self.owed = (self.owed + elapsed.as_secs_f64() * speed).min(1.0 + speed / 5.0);
        Duration::from_secs_f64((1.0 - self.owed).max(0.0) / speed)
    }

    /// As many as are due and fit in a frame, or in the time that `drawing` the last took, which keeps the world at
    /// least half of the adapter.
    pub fn ticks(&self, drawing: Duration) -> u32 {
        self.owed.min(FRAME.max(drawing).as_secs_f64() / self.seconds_a_tick).max(1.0) as u32
    }

    /// `totals` are the ticks and agent-steps since tick 0.
    pub fn ran(&mut self, ticks: u32, took: Duration, totals: [u64; 2]) {
        self.owed = (self.owed - f64::from(ticks)).max(0.0);
        self.seconds_a_tick = took.as_secs_f64() / f64::from(ticks.max(1));
        let (since, before) = *self.mark.get_or_insert((Instant::now(), totals));
        if since.elapsed() >= RATE_PERIOD {
            self.rates = [0, 1].map(|which| (totals[which] - before[which]) as f64 / since.elapsed().as_secs_f64());
            self.mark = Some((Instant::now(), totals));
        }
    }
}
