//! The plain kernel, the plain copy and the empty dispatch.

use super::{TIMINGS, Timer};
use crate::error::Result;
use crate::gpu::Gpu;
use serde::Serialize;

/// Far larger than any cache.
const COPY_BYTES: u64 = 512 << 20;

/// What an adapter does with no world on it.
#[derive(Serialize)]
pub struct Yardsticks {
    pub adapter: String,
    pub is_software: bool,
    pub copy_gb_per_second: f64,
    pub empty_dispatch_seconds: f64,
    pub plain: Vec<PlainRate>,
}

#[derive(Serialize)]
pub struct PlainRate {
    pub size: u32,
    pub cells_per_second: f64,
}

impl Yardsticks {
    /// Times the plain kernel at each of `sizes`.
    pub fn measure(gpu: &Gpu, sizes: &[u32]) -> Result<Self> {
        let plain = |&size: &u32| Ok(PlainRate { size, cells_per_second: Yardstick::plain(gpu, size)?.rate()? });
        Ok(Self {
            adapter: gpu.info.name.clone(),
            is_software: gpu.is_software(),
            copy_gb_per_second: copy_bandwidth(gpu)? / 1e9,
            empty_dispatch_seconds: empty_dispatch(gpu)?,
            plain: sizes.iter().map(plain).collect::<Result<_>>()?,
        })
    }
}

/// A kernel that reads one buffer and writes another, and then the other way round.
pub struct Yardstick {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    buffers: [wgpu::Buffer; 2],
    bind_groups: [wgpu::BindGroup; 2],
    size: [u32; 2],
}

impl Yardstick {
    /// On a square of `size`, or on as many of its rows as one binding holds.
    pub fn plain(gpu: &Gpu, size: u32) -> Result<Self> {
        let rows = (gpu.limits.binding / 4 / u64::from(size)).clamp(1, size.into()) as u32;
        Self::new(gpu, include_str!("../../shaders/bench_plain.wgsl"), [size, rows], 4)
    }

    fn new(gpu: &Gpu, wgsl: &str, size: [u32; 2], item_bytes: u64) -> Result<Self> {
        let pipeline = gpu.pipeline(
            "yardstick",
            &format!("const WIDTH = {}u;\nconst HEIGHT = {}u;\n{wgsl}", size[0], size[1]),
            None,
        );
        let bytes = item_bytes * u64::from(size[0]) * u64::from(size[1]);
        let buffers = [gpu.storage("yardstick", bytes)?, gpu.storage("yardstick", bytes)?];
        let bind_groups = [[0, 1], [1, 0]]
            .map(|order| gpu.bind_group(&pipeline, order.iter().map(|side| buffers[*side].as_entire_binding())));
        let yardstick = Self { gpu: gpu.clone(), pipeline, buffers, bind_groups, size };
        yardstick.run(2).map(|()| yardstick)
    }

    pub fn items(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// Items a second.
    fn rate(&self) -> Result<f64> {
        let mut timer = Timer::new();
        (0..TIMINGS).try_for_each(|_| timer.time(|times| self.run(times)))?;
        Ok(timer.best * self.items() as f64)
    }

    pub fn run(&self, sweeps: u32) -> Result<()> {
        let submission = self.gpu.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
            pass.set_pipeline(&self.pipeline);
            for bind_group in self.bind_groups.iter().cycle().take(sweeps as usize) {
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(self.size[0].div_ceil(64), self.size[1].div_ceil(4), 1);
            }
        });
        self.gpu.wait(submission)
    }
}

/// The seconds that one workgroup with nothing to do takes, among many in one submission that each wait for the last.
pub fn empty_dispatch(gpu: &Gpu) -> Result<f64> {
    Ok(1.0 / Yardstick::new(gpu, include_str!("../../shaders/bench_empty.wgsl"), [1, 1], 4)?.rate()?)
}

/// Bytes read plus bytes written a second. A card's copy engine and its shaders differ, so both are tried.
pub fn copy_bandwidth(gpu: &Gpu) -> Result<f64> {
    let rows = (gpu.limits.binding.min(COPY_BYTES) / (16 * 1024 * 4)).max(1) as u32 * 4;
    let kernel = Yardstick::new(gpu, include_str!("../../shaders/bench_copy.wgsl"), [1024, rows], 16)?;
    let [from, to] = &kernel.buffers;
    let copy = |times| {
        gpu.wait(
            gpu.submit(|encoder| (0..times).for_each(|_| encoder.copy_buffer_to_buffer(from, 0, to, 0, from.size()))),
        )
    };
    let (mut by_kernel, mut by_copy) = (Timer::new(), Timer::new());
    for _ in 0..TIMINGS {
        by_kernel.time(|times| kernel.run(times))?;
        by_copy.time(copy)?;
    }
    Ok(by_kernel.best.max(by_copy.best) * 2.0 * from.size() as f64)
}
