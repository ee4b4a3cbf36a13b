//! Puts a painted world and egui's shapes together on one target: a window's, or a canvas's.

use super::overlay::Overlay;
use super::{Painter, Shot};
use crate::gpu::Gpu;
use egui::Color32;

/// What lies beyond the world's edges.
pub const BACKDROP: Color32 = Color32::from_rgb(9, 10, 15);

pub struct Stage {
    gpu: Gpu,
    pub context: egui::Context,
    overlay: Overlay,
}

impl Stage {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        Self { gpu: gpu.clone(), context, overlay: Overlay::new(gpu, format) }
    }

    /// Takes in the glyphs that a run of the context added. Every run's output must come here or to `compose`.
    pub fn keep_textures(&mut self, textures: &mut egui::TexturesDelta) {
        for (id, changes) in textures.set.drain() {
            changes.iter().for_each(|change| self.overlay.update(id, change));
        }
        textures.free.drain().for_each(|id| self.overlay.free(id));
    }

    /// Draws the world, and over it what a run of the context gave.
    pub fn compose(&mut self, target: &wgpu::Texture, world: Option<(&Painter, &Shot)>, mut output: egui::FullOutput) {
        self.keep_textures(&mut output.textures_delta);
        let (gpu, pixels_per_point) = (&self.gpu, output.pixels_per_point);
        let meshes = self.context.tessellate(output.shapes, pixels_per_point);
        let [r, g, b, a] = BACKDROP.to_array().map(|channel| f64::from(channel) / 255.0);
        gpu.submit(|encoder| {
            let attachment = wgpu::RenderPassColorAttachment {
                view: &target.create_view(&wgpu::TextureViewDescriptor::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
                    store: wgpu::StoreOp::Store,
                },
            };
            let descriptor =
                wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
            let mut pass = encoder.begin_render_pass(&descriptor);
            world.into_iter().for_each(|(painter, shot)| painter.paint(&mut pass, shot));
            self.overlay.paint(&mut pass, &meshes, [target.width(), target.height()], pixels_per_point);
        });
    }
}
