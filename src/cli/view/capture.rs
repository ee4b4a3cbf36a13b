//! Screenshots and recordings. They are drawn as `render` would draw them, without the window's panels.

use super::app::World;
use scentfield::draw::{Camera, Canvas, Footer, Framing};
use scentfield::output::Film;
use scentfield::{Gpu, Result};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const FPS: f64 = 30.0;

pub struct Capture {
    path: PathBuf,
    film: Film,
    canvas: Canvas,
    due: Instant,
}

/// A name in the current folder that nothing has yet.
pub fn fresh_path(name: &str, tick: u32, extension: &str) -> PathBuf {
    let copies = (2..).map(|copy| format!("{name}-{tick}-{copy}.{extension}"));
    let mut paths = std::iter::once(format!("{name}-{tick}.{extension}")).chain(copies).map(PathBuf::from);
    paths.find(|path| !path.exists()).unwrap_or_default()
}

impl Capture {
    pub fn start(gpu: &Gpu, world: &World, name: &str, extension: &str) -> Result<Self> {
        let (model, path) = (&world.model, fresh_path(name, world.frame.scene.tick, extension));
        let footer = Footer::default()
            .with_caption(model, None, &model.looks.view.caption)
            .with_legend(&model.looks, &world.layers);
        let size = Some(world.view.as_uvec2().max(glam::UVec2::ONE).into());
        let canvas = Canvas::new(gpu, model, Framing { size, is_even: true, footer, ..Framing::of(model) })?;
        Ok(Self { film: Film::create(&path, FPS)?, path, canvas, due: Instant::now() })
    }

    /// Adds what the window shows, unless it is too soon for another frame.
    pub fn add(&mut self, world: &World) -> Result<()> {
        let Some(scene) = world.painter.scene().filter(|_| Instant::now() >= self.due) else { return Ok(()) };
        self.due = Instant::now().max(self.due + Duration::from_secs_f64(1.0 / FPS));
        let scale = world.camera.scale * (self.canvas.view() / world.view).min_element();
        let camera = Camera { scale, ..world.camera };
        self.film.add(self.canvas.frame(scene.clone(), camera, world.progress(), &world.frame.caption)?)
    }

    /// Gives what to tell the user.
    pub fn finish(self) -> Result<String> {
        Ok(match self.film.finish()? {
            0 => "there was nothing to record".into(),
            1 => format!("wrote {}", self.path.display()),
            frames => format!("wrote {frames} frames to {}", self.path.display()),
        })
    }
}
