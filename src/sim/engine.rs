//! Runs lists of passes: compiles their kernels, binds them to the buffers and records their dispatches.

mod fusion;

pub use fusion::{Fusion, is_tiny};

use super::buffers::{Berth, Buffers};
use super::clock::Now;
use super::profile::Stopwatch;
use crate::codegen::{Pass, Program};
use crate::error::Result;
use crate::gpu::{Gpu, Submission};
use crate::layout::{Binding, Dispatch, FUSED_NOWS, Layout, Linked, Window};
use crate::model::{Gate, Model};
use std::num::NonZeroU64;

/// Uniform bindings start at multiples of this on every adapter.
const UNIFORM_STRIDE: usize = 256;
/// The most jobs in one submission.
pub const MOST_JOBS: u32 = 1024;

pub struct Engine {
    pub gpu: Gpu,
    pub layout: Layout,
    pub buffers: Buffers,
    nows: wgpu::Buffer,
    /// The bytes of them that a kernel sees. Those with replicas or fused passes read more than one.
    nows_bound: u64,
    /// How much of the control buffer the CPU reads.
    readable_words: u32,
    /// While profiling, it runs the dispatches, so as to time each.
    pub stopwatch: Option<Stopwatch>,
}

/// A buffer that passes write their results to.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub pixels: u32,
}

#[derive(Default)]
pub struct PassList {
    pub dispatches: Vec<Bound>,
    /// Only the list of a tick has this, which so goes when the lists are bound again.
    pub fusion: Fusion,
}

pub struct Bound {
    pub window: Window,
    /// None for fused passes.
    pub kernel: Option<usize>,
    pipeline: wgpu::ComputePipeline,
    /// For even ticks and odd ones.
    bind_groups: [wgpu::BindGroup; 2],
    groups: [u32; 2],
    gate: Gate,
}

impl Bound {
    /// Roughly what it costs: its workgroups, and some more for the dispatch itself.
    pub fn weight(&self, now: &Now) -> u64 {
        if self.gate.is_open(now.due()) { 8 + u64::from(self.groups[0]) * u64::from(self.groups[1]) } else { 0 }
    }
}

/// One dispatch of one job.
pub struct Call<'a> {
    pub bound: &'a Bound,
    parity: usize,
    /// Of the job's `Now`.
    offset: u32,
    layers: u32,
}

impl Call<'_> {
    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.bound.pipeline);
        pass.set_bind_group(0, &self.bound.bind_groups[self.parity], &[self.offset]);
        pass.dispatch_workgroups(self.bound.groups[0], self.bound.groups[1], self.layers);
    }
}

/// Some dispatches to run, and the tick that they are told it is.
pub type Job<'a> = (&'a [Bound], Now);

impl PassList {
    /// The dispatches of the pass numbered `step` and of those after it.
    pub fn starting_at(&self, step: u32) -> &[Bound] {
        &self.dispatches[self.dispatches.partition_point(|bound| bound.window.step < step)..]
    }
}

fn spaced<T: bytemuck::Pod>(records: impl Iterator<Item = T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for record in records {
        bytes.extend(bytemuck::bytes_of(&record));
        bytes.resize(bytes.len().next_multiple_of(UNIFORM_STRIDE), 0);
    }
    bytes
}

/// The bytes from one job's `Now`s to the next job's.
fn now_stride(layout: &Layout) -> usize {
    (layout.replica_count() as usize * size_of::<Now>()).next_multiple_of(UNIFORM_STRIDE)
}

fn part_of(buffer: &wgpu::Buffer, offset: u64, size: u64) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) })
}

impl Engine {
    pub fn new(gpu: Gpu, model: &Model, program: &Program, layout: Layout) -> Result<Self> {
        let buffers = Buffers::new(&gpu, model, &layout).map_err(|error| layout.explain(error))?;
        let nows_bound =
            gpu.device.limits().max_uniform_buffer_binding_size.min(FUSED_NOWS as u64 * size_of::<Now>() as u64);
        let nows = gpu.uniform("ticks", u64::from(MOST_JOBS) * now_stride(&layout) as u64 + nows_bound)?;
        gpu.pipelines.age();
        Ok(Self {
            gpu,
            layout,
            buffers,
            nows,
            nows_bound,
            readable_words: program.control.histograms(),
            stopwatch: None,
        })
    }

    pub fn berth(&self, replica: u32) -> Berth<'_> {
        Berth { buffers: &self.buffers, layout: &self.layout, replica }
    }

    pub fn bind(&mut self, program: &Program, passes: &[Pass], output: Option<Output>) -> Result<PassList> {
        let mut list = PassList::default();
        for (step, pass) in (0..).zip(passes) {
            let kernel = &program.kernels[pass.kernel];
            let mut dispatches = self.layout.dispatches(kernel, output.map_or(0, |output| output.pixels))?;
            if dispatches.is_empty() {
                continue;
            }
            for dispatch in &mut dispatches {
                (dispatch.window.step, dispatch.window.is_last_sweep) = (step, pass.is_last_sweep.into());
            }
            let (linked, ticks) = (self.layout.link(kernel)?, [0, 1].map(|parity| parity + u32::from(pass.reads_old)));
            let bound = self.bind_kernel(&kernel.name, &linked, &dispatches, ticks, pass.gate, output)?;
            list.dispatches.extend(bound.into_iter().map(|bound| Bound { kernel: Some(pass.kernel), ..bound }));
        }
        self.gpu.require_health().map(|()| list)
    }

    /// Binds a kernel from [`Layout::fuse`], which tells the sides of a table apart by itself.
    fn bind_fused(&self, linked: &Linked) -> Result<Vec<Bound>> {
        let window = Window { end: self.nows_in_job(), two: 2, ..Window::default() };
        let dispatch = Dispatch { window, rows: 0..self.layout.planes.height, piece: 0, groups: [1, 1] };
        self.bind_kernel("fused passes", linked, &[dispatch], [0, 0], Gate::ALWAYS, None)
    }

    fn nows_in_job(&self) -> u32 {
        (now_stride(&self.layout) / size_of::<Now>()) as u32
    }

    /// `ticks` are those whose sides of the tables to bind on even ticks and on odd ones.
    fn bind_kernel(
        &self,
        name: &str,
        linked: &Linked,
        dispatches: &[Dispatch],
        ticks: [u32; 2],
        gate: Gate,
        output: Option<Output>,
    ) -> Result<Vec<Bound>> {
        let pipeline = self.pipeline(name, linked);
        let records = spaced(dispatches.iter().map(|dispatch| dispatch.window));
        let windows = self.gpu.uniform("windows", records.len() as u64)?;
        self.gpu.queue.write_buffer(&windows, 0, &records);
        let bind = |(index, dispatch): (usize, &Dispatch)| {
            let bind_groups = ticks.map(|tick| {
                let uniforms = [
                    part_of(&self.nows, 0, self.nows_bound),
                    part_of(&windows, (index * UNIFORM_STRIDE) as u64, size_of::<Window>() as u64),
                    self.buffers.dials.as_entire_binding(),
                ];
                let storage =
                    linked.bindings.iter().map(|(binding, _)| self.resource(*binding, dispatch, tick, output));
                self.gpu.bind_group(&pipeline, uniforms.into_iter().chain(storage))
            });
            Bound {
                window: dispatch.window,
                kernel: None,
                pipeline: pipeline.clone(),
                bind_groups,
                groups: dispatch.groups,
                gate,
            }
        };
        Ok(dispatches.iter().enumerate().map(bind).collect())
    }

    fn resource<'a>(
        &'a self,
        binding: Binding,
        dispatch: &Dispatch,
        tick: u32,
        output: Option<Output<'a>>,
    ) -> wgpu::BindingResource<'a> {
        match binding {
            Binding::Control => self.buffers.control.as_entire_binding(),
            Binding::Output => {
                output.expect("passes that write results are bound with an output").buffer.as_entire_binding()
            }
            Binding::Buffer(buffer) => self.buffers.arrays[buffer].as_entire_binding(),
            Binding::Piece => self.buffers.arrays[dispatch.piece].as_entire_binding(),
            Binding::Table(table, side) if self.layout.replicas.is_some() => {
                self.buffers.table(table, side, tick).as_entire_binding()
            }
            Binding::Table(table, side) => {
                let row = 4 * self.layout.planes.tables[table].stride;
                part_of(
                    self.buffers.table(table, side, tick),
                    row * u64::from(dispatch.rows.start),
                    row * dispatch.rows.len() as u64,
                )
            }
        }
    }

    fn pipeline(&self, name: &str, linked: &Linked) -> wgpu::ComputePipeline {
        let compile = || {
            let uniforms = [true, false, false].map(|is_dynamic| (wgpu::BufferBindingType::Uniform, is_dynamic));
            let storage = linked
                .bindings
                .iter()
                .map(|(_, writes)| (wgpu::BufferBindingType::Storage { read_only: !writes }, false));
            let entry = |(binding, (ty, has_dynamic_offset))| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
                count: None,
            };
            let entries: Vec<_> = (0..).zip(uniforms.into_iter().chain(storage)).map(entry).collect();
            let device = &self.gpu.device;
            let group =
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
            let descriptor =
                wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&group)], immediate_size: 0 };
            self.gpu.pipeline(name, &linked.wgsl, Some(&device.create_pipeline_layout(&descriptor)))
        };
        self.gpu.pipelines.get_or_compile(&linked.wgsl, compile)
    }

    /// Submits `jobs`, and then a copy of the control buffer into `staging`.
    pub fn submit(&self, jobs: &[Job], staging: &wgpu::Buffer) -> Submission {
        self.submit_with(jobs, &spaced((0..).zip(jobs).map(|(job, (_, now))| now.in_job(job))), staging)
    }

    /// Like [`Self::submit`], where each replica is told its own of a job's run of `nows`.
    /// Their control blocks go into equal parts of `staging`.
    pub fn submit_for_replicas(&self, jobs: &[Job], nows: &[Now], staging: &wgpu::Buffer) -> Submission {
        let mut bytes = Vec::new();
        for (job, nows) in nows.chunks(self.layout.replica_count() as usize).enumerate() {
            let span = jobs.get(job).map_or(0, |(_, now)| now.span);
            nows.iter().for_each(|now| bytes.extend_from_slice(bytemuck::bytes_of(&now.with_span(span))));
            bytes.resize(bytes.len().next_multiple_of(UNIFORM_STRIDE), 0);
        }
        self.submit_with(jobs, &bytes, staging)
    }

    fn submit_with(&self, jobs: &[Job], nows: &[u8], staging: &wgpu::Buffer) -> Submission {
        let layers = self.layout.replicas.map_or(1, |replicas| replicas.count / replicas.abreast);
        self.gpu.queue.write_buffer(&self.nows, 0, nows);
        let due = jobs.iter().zip((0..).step_by(now_stride(&self.layout))).flat_map(|((dispatches, now), offset)| {
            let open = dispatches.iter().filter(|bound| bound.gate.is_open(now.due()));
            open.map(move |bound| Call { bound, parity: now.tick as usize % 2, offset, layers })
        });
        let mut encoder = self.gpu.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        if let Some(stopwatch) = &self.stopwatch {
            stopwatch.run(&self.gpu, &due.collect::<Vec<_>>());
        } else {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
            due.for_each(|call| call.record(&mut pass));
        }
        let bytes = staging.size() / u64::from(self.layout.replica_count());
        for replica in 0..self.layout.replica_count() {
            let (start, place) = (4 * self.berth(replica).control(), bytes * u64::from(replica));
            encoder.copy_buffer_to_buffer(&self.buffers.control, start, staging, place, bytes);
        }
        self.gpu.queue.submit([encoder.finish()])
    }

    /// Runs `jobs` to their end, and gives the control buffer.
    pub fn run(&self, jobs: &[Job]) -> Result<Vec<u32>> {
        let staging = self.gpu.staging(4 * u64::from(self.readable_words))?;
        self.gpu.collect(&staging, self.submit(jobs, &staging))
    }

    pub fn write_control(&self, at: u32, words: &[u32]) {
        self.gpu.write(&self.buffers.control, at.into(), words);
    }
}
