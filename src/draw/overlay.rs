//! Draws egui's meshes. `egui-wgpu` would hold us, and programs that share a device with us, to an older wgpu.

use super::raster;
use crate::gpu::Gpu;
use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, TextureId, Vertex};
use std::collections::HashMap;
use wgpu::BufferUsages;

pub struct Overlay {
    gpu: Gpu,
    pipeline: wgpu::RenderPipeline,
    size: wgpu::Buffer,
    sampler: wgpu::Sampler,
    images: HashMap<TextureId, (wgpu::Texture, wgpu::BindGroup)>,
}

impl Overlay {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = gpu.device.create_shader_module(wgpu::include_wgsl!("../../shaders/overlay.wgsl"));
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
        };
        let (triangles, blend) =
            (wgpu::PrimitiveTopology::TriangleList, wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        Self {
            gpu: gpu.clone(),
            pipeline: raster::pipeline(gpu, &module, "overlay", triangles, Some(vertices), format, Some(blend)),
            size: raster::buffer(gpu, &[0f32; 4], BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            sampler: raster::sampler(gpu),
            images: HashMap::new(),
        }
    }

    /// Takes in a whole image, or a patch of one that it has.
    pub fn update(&mut self, id: TextureId, ImageDelta { image: ImageData::Color(image), pos, .. }: &ImageDelta) {
        let size = [image.width() as u32, image.height() as u32];
        if pos.is_none() {
            let texture = raster::texture(&self.gpu, size, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            let view = texture.create_view(&Default::default());
            let group = raster::bind(&self.gpu, &self.pipeline, &self.size, &self.sampler, &view);
            self.images.insert(id, (texture, group));
        }
        if let Some((texture, _)) = self.images.get(&id) {
            let corner = pos.unwrap_or_default().map(|offset| offset as u32);
            raster::patch(&self.gpu, texture, 0, corner, size, bytemuck::cast_slice(image.pixels()));
        }
    }

    pub fn free(&mut self, id: TextureId) {
        self.images.remove(&id);
    }

    /// `size` is the target's, in pixels.
    pub fn paint(
        &self,
        pass: &mut wgpu::RenderPass,
        shapes: &[ClippedPrimitive],
        size: [u32; 2],
        pixels_per_point: f32,
    ) {
        let [width, height] = size.map(|side| side as f32);
        let points = [width, height].map(|side| side / pixels_per_point);
        self.gpu.queue.write_buffer(&self.size, 0, bytemuck::bytes_of(&points));
        pass.set_viewport(0.0, 0.0, width, height, 0.0, 1.0);
        pass.set_pipeline(&self.pipeline);
        let pixel =
            |point: egui::Pos2| [0, 1].map(|axis| ((point[axis] * pixels_per_point).round() as u32).min(size[axis]));
        for ClippedPrimitive { clip_rect, primitive } in shapes {
            let ([left, top], [right, bottom]) = (pixel(clip_rect.min), pixel(clip_rect.max));
            if let Primitive::Mesh(mesh) = primitive
                && let Some((_, image)) = self.images.get(&mesh.texture_id)
                && left < right
                && top < bottom
                && !mesh.indices.is_empty()
            {
                pass.set_scissor_rect(left, top, right - left, bottom - top);
                pass.set_bind_group(0, image, &[]);
                pass.set_vertex_buffer(0, raster::buffer(&self.gpu, &mesh.vertices, BufferUsages::VERTEX).slice(..));
                let indices = raster::buffer(&self.gpu, &mesh.indices, BufferUsages::INDEX);
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
            }
        }
    }
}
