//! Times each dispatch of ordinary ticks, and sums the times by kernel.

use super::Sim;
use super::engine::Call;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

/// Where the GPU's time went.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    pub adapter: String,
    pub timing: Timing,
    /// Fewer than were asked for if the world stopped.
    pub ticks: u32,
    pub ms_per_tick: f64,
    pub calls_per_tick: f64,
    /// The dearest first.
    pub passes: Vec<PassTime>,
}

/// All the dispatches of the kernels that have one name.
#[derive(Clone, Debug, Serialize)]
pub struct PassTime {
    pub name: String,
    pub ms_per_tick: f64,
    pub calls_per_tick: f64,
    pub share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Timestamps,
    /// Each dispatch is submitted alone and waited for, so its time includes that round trip.
    Submissions,
}

impl std::fmt::Display for Timing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Timestamps => "timestamp queries",
            Self::Submissions => "one submission a pass",
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Spent {
    seconds: f64,
    calls: u64,
}

pub struct Stopwatch {
    /// None on a device without timestamps.
    queries: Option<Queries>,
    /// By kernel, or the first failure.
    spent: Mutex<Result<Vec<Spent>>>,
}

struct Queries {
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stopwatch {
    fn new(gpu: &Gpu, kernels: usize) -> Result<Self> {
        let has_timestamps = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let queries = has_timestamps.then(|| Queries::new(gpu)).transpose()?;
        Ok(Self { queries, spent: Mutex::new(Ok(vec![Spent::default(); kernels])) })
    }

    /// Runs `calls` to their end.
    pub fn run(&self, gpu: &Gpu, calls: &[Call]) {
        let mut spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        for calls in calls.chunks(Queries::MOST_CALLS) {
            let times = match &self.queries {
                Some(queries) => queries.time(gpu, calls),
                None => calls.iter().map(|call| time_alone(gpu, call)).collect(),
            };
            match (times, spent.as_mut()) {
                (Ok(times), Ok(spent)) => calls.iter().zip(times).for_each(|(call, seconds)| {
                    call.bound.kernel.into_iter().for_each(|kernel| spent[kernel].add(Spent { seconds, calls: 1 }));
                }),
                (Err(error), Ok(_)) => *spent = Err(error),
                (_, Err(_)) => {}
            }
        }
    }
}

impl Spent {
    fn add(&mut self, more: Self) {
        self.seconds += more.seconds;
        self.calls += more.calls;
    }
}

fn time_alone(gpu: &Gpu, call: &Call) -> Result<f64> {
    let started = Instant::now();
    let submission =
        gpu.submit(|encoder| call.record(&mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default())));
    gpu.wait(submission).map(|()| started.elapsed().as_secs_f64())
}

impl Queries {
    const MOST_CALLS: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

    fn new(gpu: &Gpu) -> Result<Self> {
        let (ty, count) = (wgpu::QueryType::Timestamp, wgpu::QUERY_SET_MAX_QUERIES);
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        Ok(Self {
            set: gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: Some("profile"), ty, count }),
            resolved: gpu.buffer("timestamps", u64::from(count * wgpu::QUERY_SIZE), usage)?,
        })
    }

    /// The seconds that each of `calls` takes. Each gets a compute pass of its own, because most adapters
    /// stamp only the ends of one.
    fn time(&self, gpu: &Gpu, calls: &[Call]) -> Result<Vec<f64>> {
        let count = 2 * calls.len() as u32;
        let submission = gpu.submit(|encoder| {
            for (call, first) in calls.iter().zip((0..).step_by(2)) {
                let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                    query_set: &self.set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                });
                call.record(
                    &mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }),
                );
            }
        });
        // Metal can resolve a stamp before it is written, unless its submission has ended.
        gpu.wait(submission)?;
        gpu.submit(|encoder| encoder.resolve_query_set(&self.set, 0..count, &self.resolved, 0));
        let stamps: Vec<u64> = bytemuck::pod_collect_to_vec(&gpu.read(&self.resolved, 0..2 * u64::from(count))?);
        let period = 1e-9 * f64::from(gpu.queue.get_timestamp_period());
        Ok(stamps.chunks(2).map(|ends| period * ends[1].saturating_sub(ends[0]) as f64).collect())
    }
}

impl Sim {
    /// Like [`Self::step`], with the same results, but gives the time that each kernel took.
    #[doc(hidden)]
    pub fn profile(&mut self, ticks: u32) -> Result<Profile> {
        let stopwatch = Stopwatch::new(self.gpu(), self.program.kernels.len())?;
        let timing = if stopwatch.queries.is_some() { Timing::Timestamps } else { Timing::Submissions };
        let first = self.tick;
        self.engine.stopwatch = Some(stopwatch);
        let stepped = self.step(ticks);
        let spent = self.engine.stopwatch.take().map(|stopwatch| stopwatch.spent.into_inner());
        stepped?;
        let spent = spent.map_or(Ok(Vec::new()), |spent| spent.unwrap_or_else(PoisonError::into_inner))?;
        let ticks = self.tick - first;
        if ticks == 0 {
            return Err(Error::Input(format!("there are no ticks to profile: the world has stopped at tick {first}")));
        }
        let (mut by_name, mut all) = (BTreeMap::<&str, Spent>::new(), Spent::default());
        for (kernel, spent) in self.program.kernels.iter().zip(spent).filter(|(_, spent)| spent.calls > 0) {
            by_name.entry(&kernel.name).or_default().add(spent);
            all.add(spent);
        }
        let time = |name: &str, spent: Spent| PassTime {
            name: name.into(),
            ms_per_tick: 1e3 * spent.seconds / f64::from(ticks),
            calls_per_tick: spent.calls as f64 / f64::from(ticks),
            share: spent.seconds / all.seconds.max(f64::MIN_POSITIVE),
        };
        let mut passes: Vec<PassTime> = by_name.into_iter().map(|(name, spent)| time(name, spent)).collect();
        passes.sort_by(|a, b| b.ms_per_tick.total_cmp(&a.ms_per_tick));
        let PassTime { ms_per_tick, calls_per_tick, .. } = time("", all);
        Ok(Profile { adapter: self.gpu().info.name.clone(), timing, ticks, ms_per_tick, calls_per_tick, passes })
    }
}
