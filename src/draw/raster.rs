//! The wgpu objects that render passes are made of.

use crate::gpu::Gpu;
use wgpu::util::DeviceExt;

/// Runs the functions `{what}_corner` and `{what}_color` of a module.
pub fn pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    what: &str,
    topology: wgpu::PrimitiveTopology,
    vertices: Option<wgpu::VertexBufferLayout>,
    format: wgpu::TextureFormat,
    blend: Option<wgpu::BlendState>,
) -> wgpu::RenderPipeline {
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(what),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&format!("{what}_corner")),
            compilation_options: Default::default(),
            buffers: vertices.map(Some).as_slice(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(&format!("{what}_color")),
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })],
        }),
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

pub fn sampler(gpu: &Gpu) -> wgpu::Sampler {
    let linear = wgpu::FilterMode::Linear;
    gpu.device.create_sampler(&wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() })
}

pub fn buffer<T: bytemuck::Pod>(gpu: &Gpu, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(items);
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

pub fn bind(
    gpu: &Gpu,
    pipeline: &wgpu::RenderPipeline,
    uniforms: &wgpu::Buffer,
    sampler: &wgpu::Sampler,
    image: &wgpu::TextureView,
) -> wgpu::BindGroup {
    let resources = [
        uniforms.as_entire_binding(),
        wgpu::BindingResource::Sampler(sampler),
        wgpu::BindingResource::TextureView(image),
    ];
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    let layout = pipeline.get_bind_group_layout(0);
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries })
}

pub fn texture(gpu: &Gpu, [width, height]: [u32; 2], levels: u32, usage: wgpu::TextureUsages) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: usage | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

pub fn upload(gpu: &Gpu, texture: &wgpu::Texture, mip_level: u32, rgba: &[u8]) {
    let size = texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2);
    patch(gpu, texture, mip_level, [0, 0], [size.width, size.height], rgba);
}

pub fn patch(
    gpu: &Gpu,
    texture: &wgpu::Texture,
    mip_level: u32,
    [x, y]: [u32; 2],
    [width, height]: [u32; 2],
    rgba: &[u8],
) {
    let place =
        wgpu::TexelCopyTextureInfo { mip_level, origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() };
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None };
    gpu.queue.write_texture(place, rgba, layout, wgpu::Extent3d { width, height, depth_or_array_layers: 1 });
}
