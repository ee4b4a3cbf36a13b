//! Finds an adapter, and wraps the few things that are done with a device directly.

use crate::codegen::Shape;
use crate::error::{Error, Result};
use crate::layout::{Limits, format_bytes};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{BufferUsages, DeviceType};

const NO_ADAPTER: &str = if cfg!(target_os = "linux") {
    "no graphics adapter was found. To run on the CPU, install Mesa's software adapter:\n\
     \x20 Debian, Ubuntu: sudo apt-get install -y mesa-vulkan-drivers libvulkan1\n\
     \x20 Fedora:         sudo dnf install -y mesa-vulkan-drivers vulkan-loader\n\
     \x20 Arch:           sudo pacman -S vulkan-swrast vulkan-icd-loader"
} else {
    "no graphics adapter was found. Install or update your GPU's driver"
};

/// Work that can be waited for. None stands for all work, as when a lost device has refused a submission.
pub type Submission = Option<wgpu::SubmissionIndex>;

/// A device, and how simulations should use it. Clones share the device.
#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    /// These four change speed, and never results. The limits may only be lowered.
    pub limits: Limits,
    pub shape: Shape,
    /// The most ticks in one submission.
    pub batch_limit: u32,
    /// The fewest ticks of a tiny world for which its passes are fused. With `u32::MAX`, they never are.
    pub fuse_from: u32,
    pub(crate) pipelines: Pipelines,
    /// The loss of the device, or else the first thing that went wrong with it.
    failure: Arc<Mutex<Option<String>>>,
}

/// Compiled kernels by their WGSL, for all the worlds on a device to share. Each has its age, counted in worlds.
#[derive(Clone, Default)]
pub(crate) struct Pipelines(Arc<Mutex<HashMap<String, (wgpu::ComputePipeline, u32)>>>);

impl Pipelines {
    pub fn get_or_compile(&self, wgsl: &str, compile: impl FnOnce() -> wgpu::ComputePipeline) -> wgpu::ComputePipeline {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (pipeline, age) = known.entry(wgsl.into()).or_insert_with(|| (compile(), 0));
        *age = 0;
        pipeline.clone()
    }

    /// Forgets what the last few worlds have not asked for, so that memory stays flat over many different ones.
    pub fn age(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, (_, age)| {
            *age += 1;
            *age <= 6
        });
    }
}

/// Keeps wgpu's own report of a device lost during a wait off standard error. [`Gpu::wait`] returns that as an error.
pub fn hush_lost_device_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(|message| message.starts_with("Error in Device::poll")) {
            report(panic);
        }
    }));
}

/// Every adapter, best first: hardware before software.
pub fn adapters() -> Vec<wgpu::Adapter> {
    adapters_of(&instance())
}

pub fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

pub fn adapters_of(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

impl Gpu {
    /// Opens the best adapter, or the best whose name contains `name`.
    pub fn open(name: Option<&str>) -> Result<Self> {
        Self::choose(&adapters(), name)
    }

    /// Opens the first of `adapters`, or the first whose name contains `name`.
    pub fn choose(adapters: &[wgpu::Adapter], name: Option<&str>) -> Result<Self> {
        let matches = |adapter: &&wgpu::Adapter| {
            name.is_none_or(|name| adapter.get_info().name.to_lowercase().contains(&name.to_lowercase()))
        };
        match adapters.iter().find(matches) {
            Some(adapter) => Self::on(adapter),
            None if adapters.is_empty() => Err(Error::Gpu(NO_ADAPTER.into())),
            None => {
                let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
                Err(Error::Input(format!(
                    "no adapter's name contains `{}`; there is {}",
                    name.unwrap_or(""),
                    names.join(", ")
                )))
            }
        }
    }

    pub fn on(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|cause| Error::Gpu(format!("cannot open {}: {cause}", adapter.get_info().name)))?;
        let gpu = Self::sharing(device, queue);
        let (on_error, on_loss) = (gpu.failure.clone(), gpu.failure.clone());
        gpu.device.on_uncaptured_error(Arc::new(move |error| {
            on_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(format!("the GPU failed: {error}"));
        }));
        // A loss takes the place of any earlier error, which was only its first sign.
        gpu.device.set_device_lost_callback(move |_, cause| {
            let cause = if cause.is_empty() { "it was shut down" } else { &cause };
            *on_loss.lock().unwrap_or_else(PoisonError::into_inner) = Some(format!("the GPU was lost: {cause}"));
        });
        Ok(gpu)
    }

    /// Uses a device that the caller opened, within its limits. Its errors still go to the caller's own handlers.
    pub fn sharing(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let (info, allowed) = (device.adapter_info(), device.limits());
        let limits = Limits {
            binding: allowed.max_storage_buffer_binding_size.min(allowed.max_buffer_size).min(1 << 31) / 256 * 256,
            buffer: allowed.max_buffer_size,
            // On Metal the three uniform buffers come out of the same allowance.
            bindings: allowed
                .max_storage_buffers_per_shader_stage
                .min(allowed.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(3)),
        };
        let shape = if info.device_type == DeviceType::Cpu { Shape::SOFTWARE } else { Shape::HARDWARE };
        // Fusing takes seconds, and has been measured only where dispatches are dearest.
        let fuse_from = if info.device_type == DeviceType::Cpu { 8000 } else { u32::MAX };
        Self {
            device,
            queue,
            info,
            limits,
            shape,
            batch_limit: u32::MAX,
            fuse_from,
            pipelines: Pipelines::default(),
            failure: Arc::default(),
        }
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// The bytes that can still be allocated, where the adapter uses the machine's own memory.
    /// wgpu does not say how much a card has, so there an allocation has to be tried.
    pub fn available_memory(&self) -> Option<u64> {
        if !matches!(self.info.device_type, DeviceType::Cpu | DeviceType::IntegratedGpu) {
            return None;
        }
        let mut system = sysinfo::System::new().ok()?;
        system.refresh_memory();
        let within_container =
            system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        Some(system.available_memory().min(within_container)).filter(|bytes| *bytes > 0)
    }

    pub fn buffer(&self, label: &str, bytes: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size: bytes, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&descriptor);
        match pollster::block_on(scope.pop()) {
            None => Ok(buffer),
            Some(_) => {
                Err(Error::Gpu(format!("{} has no memory left for another {}", self.info.name, format_bytes(bytes))))
            }
        }
    }

    pub fn storage(&self, label: &str, bytes: u64) -> Result<wgpu::Buffer> {
        self.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
    }

    pub fn uniform(&self, label: &str, bytes: u64) -> Result<wgpu::Buffer> {
        self.buffer(label, bytes, BufferUsages::UNIFORM | BufferUsages::COPY_DST)
    }

    pub fn staging(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.buffer("readback", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// Compiles the `main` of `wgsl`. With no `layout`, its bindings are taken from the text.
    pub fn pipeline(&self, name: &str, wgsl: &str, layout: Option<&wgpu::PipelineLayout>) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout,
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(name), source }),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        })
    }

    pub fn bind_group<'a>(
        &self,
        pipeline: &wgpu::ComputePipeline,
        resources: impl Iterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries })
    }

    pub fn write(&self, buffer: &wgpu::Buffer, word: u64, words: &[u32]) {
        self.queue.write_buffer(buffer, 4 * word, bytemuck::cast_slice(words));
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Submission {
        let mut encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()])
    }

    /// Waits for a submission, or for all, and reports anything that has gone wrong with the device.
    pub fn wait(&self, submission_index: Submission) -> Result<()> {
        let polled = self.poll(submission_index);
        if polled.is_err() {
            // A lost device takes no submissions, and says why only when all its work has ended.
            _ = self.poll(None);
        }
        self.require_health()?;
        polled.map_err(|cause| Error::Gpu(format!("the GPU failed: {cause}")))
    }

    /// wgpu panics if the driver loses the device during a wait, once it has told the callback.
    fn poll(&self, submission_index: Submission) -> Result<(), String> {
        let poll = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)) {
            Ok(polled) => polled.map(drop).map_err(|cause| cause.to_string()),
            Err(_) => {
                // The driver may still be at work in the buffers, and the queue keeps them from being freed.
                std::mem::forget(self.clone());
                Err("its driver gave up during a wait".into())
            }
        }
    }

    pub fn require_health(&self) -> Result<()> {
        let failure = || self.failure.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if failure().is_some() {
            // A loss may be the cause, and some come to light only in a wait.
            _ = self.poll(None);
        }
        failure().map_or(Ok(()), |cause| Err(Error::Gpu(cause)))
    }

    /// The contents of a staging buffer, once `submission` has filled it.
    pub fn collect(&self, staging: &wgpu::Buffer, submission: Submission) -> Result<Vec<u32>> {
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.wait(submission)?;
        let view =
            staging.get_mapped_range(..).map_err(|cause| Error::Gpu(format!("cannot read from the GPU: {cause}")))?;
        let words = bytemuck::pod_collect_to_vec(&view);
        drop(view);
        staging.unmap();
        Ok(words)
    }

    pub fn read(&self, buffer: &wgpu::Buffer, words: std::ops::Range<u64>) -> Result<Vec<u32>> {
        let staging = self.staging(4 * (words.end - words.start))?;
        let copy =
            self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, 4 * words.start, &staging, 0, staging.size()));
        self.collect(&staging, copy)
    }
}
