//! Draws scenes in a render pass. See `paint.wgsl`.

use super::glide::{self, Instance};
use super::raster::{self, bind, texture, upload};
use super::{Camera, atlas};
use crate::codegen::draw::FLOOR_COLOR;
use crate::gpu::Gpu;
use crate::model::Model;
use crate::model::looks::Looks;
use crate::sim::Scene;
use glam::{DVec2, UVec2};
use std::sync::Arc;

/// How to paint the scene that is loaded.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub camera: Camera,
    /// The left, top, width and height of the part of the target to fill, in pixels.
    pub viewport: [u32; 4],
    /// From 0, where figures stood in the scene before, to 1.
    pub progress: f32,
}

/// See `Shot` in `paint.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Uniforms {
    centre: [f32; 2],
    stretch: [f32; 2],
    first: [f32; 2],
    last: [f32; 2],
    floor_color: [f32; 3],
    pixels_per_cell: f32,
    cells_per_bin: f32,
    progress: f32,
    across: u32,
    span: f32,
    side: f32,
    last_level: f32,
    padding: [u32; 2],
}

pub struct Painter {
    gpu: Gpu,
    looks: Looks,
    world: DVec2,
    uniforms: wgpu::Buffer,
    sampler: wgpu::Sampler,
    ground: wgpu::RenderPipeline,
    figures: wgpu::RenderPipeline,
    atlas: wgpu::BindGroup,
    /// The scene that is loaded, and the last one of an earlier tick.
    scenes: [Option<Arc<Scene>>; 2],
    sheet: Option<(wgpu::Texture, wgpu::BindGroup)>,
    instances: Option<wgpu::Buffer>,
}

impl Painter {
    /// Colours are written as they are, so `format` should not be an sRGB one.
    pub fn new(gpu: &Gpu, model: &Model, format: wgpu::TextureFormat) -> crate::Result<Self> {
        let module = gpu.device.create_shader_module(wgpu::include_wgsl!("../../shaders/paint.wgsl"));
        let pipeline = |what, vertices, blend| {
            raster::pipeline(gpu, &module, what, wgpu::PrimitiveTopology::TriangleStrip, vertices, format, blend)
        };
        let instances = wgpu::VertexBufferLayout {
            array_stride: size_of::<Instance>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4, 3 => Uint32],
        };
        let figures = pipeline("figure", Some(instances), Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        let uniforms = gpu.uniform("shot", size_of::<Uniforms>() as u64)?;
        let sampler = raster::sampler(gpu);
        Ok(Self {
            atlas: bind(gpu, &figures, &uniforms, &sampler, &atlas::texture(gpu, &model.looks.sprites)),
            ground: pipeline("ground", None, None),
            gpu: gpu.clone(),
            looks: model.looks.clone(),
            world: DVec2::new(model.grid.width.into(), model.grid.height.into()),
            uniforms,
            sampler,
            figures,
            scenes: [None, None],
            sheet: None,
            instances: None,
        })
    }

    pub fn looks(&self) -> &Looks {
        &self.looks
    }

    pub fn scene(&self) -> Option<&Arc<Scene>> {
        self.scenes[0].as_ref()
    }

    /// Where one agent is drawn, if the scene is near enough to list it.
    pub fn place_of(&self, kind: usize, id: u32, progress: f32) -> Option<DVec2> {
        glide::place_of(&self.looks, self.scenes.each_ref().map(Option::as_deref), kind, id, progress)
            .map(|place| place.as_dvec2())
    }

    /// Figures will glide to this scene from the last one of an earlier tick.
    pub fn load(&mut self, scene: Arc<Scene>) {
        if self.scene().is_some_and(|loaded| Arc::ptr_eq(loaded, &scene)) {
            return;
        }
        let before = std::mem::take(&mut self.scenes).into_iter().flatten().find(|other| other.tick < scene.tick);
        let gpu = &self.gpu;
        let sheet = self.sheet.take().filter(|(sheet, _)| [sheet.width(), sheet.height()] == scene.area.bins);
        let sheet = self.sheet.insert(sheet.unwrap_or_else(|| {
            let sheet = texture(gpu, scene.area.bins, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            let group = bind(gpu, &self.ground, &self.uniforms, &self.sampler, &sheet.create_view(&Default::default()));
            (sheet, group)
        }));
        upload(gpu, &sheet.0, 0, bytemuck::cast_slice(&scene.colors));
        let instances = glide::instances(&self.looks, before.as_deref(), &scene);
        self.instances = (!instances.is_empty()).then(|| raster::buffer(gpu, &instances, wgpu::BufferUsages::VERTEX));
        self.scenes = [Some(scene), before];
    }

    /// Sets the pass's viewport. Submit the pass before painting another shot.
    pub fn paint(&self, pass: &mut wgpu::RenderPass, shot: &Shot) {
        let (Shot { camera, viewport: [left, top, width, height], progress }, gpu) = (*shot, &self.gpu);
        let (Some(scene), Some((_, sheet)), true) = (self.scene(), &self.sheet, width.min(height) > 0) else { return };
        let (corner, size) = (UVec2::from(scene.area.corner).as_dvec2(), DVec2::new(width.into(), height.into()));
        let from_corner = |place: DVec2| (place - corner).as_vec2().into();
        let [first, last] =
            [-0.5, 0.5].map(|side| from_corner(camera.place_at(side * size).clamp(DVec2::ZERO, self.world)));
        let uniforms = Uniforms {
            centre: from_corner(camera.centre),
            stretch: (2.0 * camera.scale / size).as_vec2().into(),
            first,
            last,
            floor_color: FLOOR_COLOR.map(|channel| f32::from(channel) / 255.0),
            pixels_per_cell: camera.scale as f32,
            cells_per_bin: (1 << scene.area.shift) as f32,
            progress,
            across: atlas::across(&self.looks.sprites),
            span: atlas::SPAN,
            side: atlas::SIDE as f32,
            last_level: (atlas::LEVELS - 1) as f32,
            padding: [0; 2],
        };
        gpu.queue.write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&uniforms));
        pass.set_viewport(left as f32, top as f32, width as f32, height as f32, 0.0, 1.0);
        pass.set_pipeline(&self.ground);
        pass.set_bind_group(0, sheet, &[]);
        pass.draw(0..4, 0..1);
        if let Some(instances) = &self.instances {
            pass.set_pipeline(&self.figures);
            pass.set_bind_group(0, &self.atlas, &[]);
            pass.set_vertex_buffer(0, instances.slice(..));
            pass.draw(0..4, 0..(instances.size() / size_of::<Instance>() as u64) as u32);
        }
    }
}
