//! Pictures with no window.

use super::{Camera, Caption, Footer, Painter, Region, Shot, Stage, paint_speech};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::model::Model;
use crate::sim::{Layers, Lens, Scene, Sim};
use glam::DVec2;
use image::RgbaImage;
use std::sync::Arc;

/// With no size given, the world is drawn within this many pixels.
const USUAL_SIZE: DVec2 = DVec2::new(1280.0, 1024.0);
const LARGEST_CELL: f64 = 80.0;
/// A picture that is smaller either way has no footer.
const LEAST_FOR_FOOTER: [u32; 2] = [320, 200];

/// What a canvas shows, and how large.
#[derive(Clone, Debug)]
pub struct Framing {
    /// In pixels, with the footer. None suits the size to `region`.
    pub size: Option<[u32; 2]>,
    /// Rounds both sides up to even numbers, as most video needs.
    pub is_even: bool,
    pub region: Region,
    pub footer: Footer,
}

impl Framing {
    /// As the world file asks, with a caption and a legend.
    pub fn of(model: &Model) -> Self {
        let (looks, whole) = (&model.looks, [0.0, 0.0, model.grid.width.into(), model.grid.height.into()]);
        let footer =
            Footer::default().with_caption(model, None, &looks.view.caption).with_legend(looks, &Layers::of(model));
        Self { size: None, is_even: false, region: looks.view.region.unwrap_or(whole), footer }
    }
}

pub struct Canvas {
    gpu: Gpu,
    stage: Stage,
    pub painter: Painter,
    target: wgpu::Texture,
    staging: wgpu::Buffer,
    framing: Framing,
    pixels_per_point: f32,
    /// The pixels above the footer.
    view: [u32; 2],
}

/// Cells and pixels line up.
fn usual_size([_, _, width, height]: Region) -> [u32; 2] {
    let scale = (USUAL_SIZE / DVec2::new(width, height)).min_element().min(LARGEST_CELL);
    let scale = if scale >= 1.0 { scale.floor() } else { 1.0 / scale.recip().ceil() };
    [(width * scale).ceil().max(640.0) as u32, (height * scale).ceil().max(LEAST_FOR_FOOTER[1].into()) as u32]
}

fn lay_out(
    stage: &Stage,
    [width, height]: [u32; 2],
    pixels_per_point: f32,
    mut paint: impl FnMut(&egui::Painter),
) -> egui::FullOutput {
    let size = egui::vec2(width as f32, height as f32) / pixels_per_point;
    let mut input =
        egui::RawInput { screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size)), ..Default::default() };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
    stage.context.run_ui(input, |ui| paint(ui.painter()))
}

impl Canvas {
    pub fn new(gpu: &Gpu, model: &Model, mut framing: Framing) -> Result<Self> {
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let mut stage = Stage::new(gpu, format);
        let even = |size: [u32; 2]| size.map(|side| side.next_multiple_of(1 + u32::from(framing.is_even)));
        let [width, height] = even(framing.size.unwrap_or(usual_size(framing.region)));
        let pixels_per_point = (width.min(2 * height) as f32 / 1000.0).clamp(0.85, 8.0);
        let mut strip = 0;
        let mut measured = lay_out(&stage, [width, height], pixels_per_point, |canvas| {
            let points = framing.footer.height(canvas, &model.looks, width as f32 / pixels_per_point);
            strip = (points * pixels_per_point).ceil() as u32;
        });
        stage.keep_textures(&mut measured.textures_delta);
        if width < LEAST_FOR_FOOTER[0] || height < LEAST_FOR_FOOTER[1] || framing.size.is_some() && strip > height / 2 {
            (framing.footer, strip) = (Footer::default(), 0);
        }
        let (size, view) = match framing.size {
            Some(_) => ([width, height], [width, height - strip]),
            None => (even([width, height + strip]), [width, height]),
        };
        let (limits, row) =
            (gpu.device.limits(), u64::from((4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)));
        let most = limits.max_texture_dimension_2d;
        if size[0].max(size[1]) > most || row * u64::from(size[1]) > limits.max_buffer_size {
            return Err(Error::Input(format!(
                "a picture of {}x{} is too large for {}",
                size[0], size[1], gpu.info.name
            )));
        }
        Ok(Self {
            gpu: gpu.clone(),
            painter: Painter::new(gpu, model, format)?,
            target: super::raster::texture(
                gpu,
                size,
                1,
                wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            ),
            staging: gpu.staging(row * u64::from(size[1]))?,
            stage,
            framing,
            pixels_per_point,
            view,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.target.width(), self.target.height()]
    }

    /// The size of the part above the footer, which a camera fills.
    pub fn view(&self) -> DVec2 {
        DVec2::from(self.view.map(f64::from))
    }

    /// The camera that shows the framing's region.
    pub fn camera(&self) -> Camera {
        Camera::fit(self.framing.region, self.view())
    }

    /// The most bins along a side of a scene.
    pub fn most_bins(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d
    }

    /// Draws the current tick as the framing and the world file ask. For many frames, keep a [`Lens`] and use `frame`.
    pub fn picture(&mut self, sim: &mut Sim) -> Result<RgbaImage> {
        let (camera, layers) = (self.camera(), Layers::of(sim.model()));
        let scene =
            sim.survey(&mut Lens::default(), camera.area(&sim.model().grid, self.view(), self.most_bins()), &layers)?;
        let metrics = sim.current_metrics()?;
        self.frame(Arc::new(scene), camera, 1.0, &Caption::new(sim.model(), sim.tick(), sim.time(), metrics.values))
    }

    /// `progress` is how far figures have come from the last scene of an earlier tick.
    pub fn frame(&mut self, scene: Arc<Scene>, camera: Camera, progress: f32, caption: &Caption) -> Result<RgbaImage> {
        self.painter.load(scene.clone());
        let ([width, height], gpu) = (self.size(), &self.gpu);
        let shot = Shot { camera, viewport: [0, 0, self.view[0], self.view[1]], progress };
        let output = lay_out(&self.stage, [width, height], self.pixels_per_point, |canvas| {
            paint_speech(canvas, &self.painter, &shot);
            let strip = canvas.ctx().viewport_rect().with_min_y(self.view[1] as f32 / self.pixels_per_point);
            self.framing.footer.paint(canvas, strip, self.painter.looks(), caption, &scene.scales);
        });
        self.stage.compose(&self.target, Some((&self.painter, &shot)), output);
        let row = (self.staging.size() / u64::from(height)) as u32;
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None };
        let copy = gpu.submit(|encoder| {
            let buffer = wgpu::TexelCopyBufferInfo { buffer: &self.staging, layout };
            encoder.copy_texture_to_buffer(self.target.as_image_copy(), buffer, self.target.size());
        });
        self.staging.map_async(wgpu::MapMode::Read, .., drop);
        gpu.wait(copy)?;
        let unreadable = |cause: String| Error::Gpu(format!("cannot read the picture: {cause}"));
        let rows = self.staging.get_mapped_range(..).map_err(|cause| unreadable(cause.to_string()))?;
        let bytes = rows.chunks(row as usize).map(|row| &row[..4 * width as usize]).collect::<Vec<_>>().concat();
        drop(rows);
        self.staging.unmap();
        RgbaImage::from_raw(width, height, bytes).ok_or_else(|| unreadable("it is too short".into()))
    }
}
