//! What the window knows, and how news from the runner changes that.

use super::capture::Capture;
use super::history::History;
use super::link::{Frame, News, Order};
use super::scene::Brush;
use crate::cli::say;
use glam::DVec2;
use scentfield::draw::{Area, Camera, Layers, Painter, Shot};
use scentfield::{Gpu, Model, Result};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

const USUAL_SPEED: f64 = 60.0;
const NOTICE_TIME: Duration = Duration::from_secs(5);

pub struct App {
    pub gpu: Gpu,
    format: wgpu::TextureFormat,
    orders: Sender<Order>,
    /// For the title, and for the files that it writes.
    pub name: String,
    /// None while the first is being set up.
    pub world: Option<World>,
    pub is_playing: bool,
    /// Ticks a second. None leaves it to the world.
    pub speed: Option<f64>,
    pub shows_panels: bool,
    pub checkpoint: String,
    pub recording: Option<Capture>,
    pub problem: Option<String>,
    pub notice: Option<(String, Instant)>,
    pub is_closing: bool,
}

/// The window's side of one world.
pub struct World {
    pub number: u32,
    pub model: Arc<Model>,
    pub painter: Painter,
    pub frame: Frame,
    /// When figures set out for their present places, and how long they take.
    glide: (Instant, f64),
    pub camera: Camera,
    /// The size in pixels of what the camera fills. The camera is refitted to that until the user moves it.
    pub view: DVec2,
    pub fitted: Option<scentfield::draw::Region>,
    pub follows: bool,
    pub layers: Layers,
    /// What the runner was last asked to survey.
    pub asked: Option<(Area, Layers)>,
    pub params: Vec<f64>,
    pub history: History,
    pub brush: Brush,
}

impl World {
    pub fn progress(&self) -> f32 {
        (self.glide.0.elapsed().as_secs_f64() / self.glide.1.max(1e-6)).min(1.0) as f32
    }

    pub fn whole(&self) -> scentfield::draw::Region {
        [0.0, 0.0, self.model.grid.width.into(), self.model.grid.height.into()]
    }
}

impl App {
    pub fn new(gpu: Gpu, format: wgpu::TextureFormat, orders: Sender<Order>, options: &super::Options) -> Self {
        Self {
            gpu,
            format,
            orders,
            name: options.name.clone(),
            world: None,
            is_playing: !options.is_paused,
            speed: options.speed,
            shows_panels: true,
            checkpoint: String::new(),
            recording: None,
            problem: None,
            notice: None,
            is_closing: false,
        }
    }

    /// A runner that has gone has said so, and the window is about to close.
    pub fn order(&self, order: Order) {
        _ = self.orders.send(order);
    }

    pub fn speed(&self) -> f64 {
        self.speed.or(self.world.as_ref().and_then(|world| world.model.looks.view.speed)).unwrap_or(USUAL_SPEED)
    }

    pub fn title(&self) -> String {
        match &self.world {
            Some(world) if world.painter.scene().is_some() && !self.is_playing => {
                format!("{}, paused at tick {} - Scentfield", self.name, world.frame.scene.tick)
            }
            _ => format!("{} - Scentfield", self.name),
        }
    }

    pub fn notify(&mut self, notice: String) {
        say(&notice);
        self.notice = Some((notice, Instant::now() + NOTICE_TIME));
    }

    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.complain(error.to_string());
        }
    }

    fn complain(&mut self, problem: String) {
        if self.problem.as_ref() != Some(&problem) {
            say(&problem);
        }
        self.problem = Some(problem);
    }

    pub fn hear(&mut self, news: News) {
        let speed = self.speed();
        match (news, &mut self.world) {
            (News::World(number, model), _) => self.attempt(|app| app.adopt(number, model)),
            (News::Frame(frame), Some(world)) => {
                if let Some(ticks @ 1..) = frame.scene.tick.checked_sub(world.frame.scene.tick) {
                    world.glide =
                        (Instant::now(), if self.is_playing { (f64::from(ticks) / speed).min(2.0) } else { 0.15 });
                }
                world.painter.load(frame.scene.clone());
                world.frame = *frame;
            }
            (News::Samples(samples), Some(world)) => samples.into_iter().for_each(|sample| world.history.add(sample)),
            (News::Paused(reason), _) => {
                self.is_playing = false;
                self.notify(reason);
            }
            (News::Notice(notice), _) => self.notify(notice),
            (News::Problem(problem), _) => self.complain(problem),
            (News::Ended, _) => self.is_closing = true,
            (News::Frame(_) | News::Samples(_), None) => {}
        }
    }

    /// A world of the same size as the last is seen from the same place, and an unchanged one with the same layers.
    fn adopt(&mut self, number: u32, model: Arc<Model>) -> Result<()> {
        self.attempt(Self::stop_recording);
        let mut world = World {
            number,
            painter: Painter::new(&self.gpu, &model, self.format)?,
            frame: Frame::default(),
            glide: (Instant::now(), 0.0),
            camera: Camera { centre: DVec2::ZERO, scale: 1.0 },
            view: DVec2::ONE,
            fitted: Some(scentfield::draw::Framing::of(&model).region),
            follows: false,
            layers: Layers::of(&model),
            asked: None,
            params: model.parameters().map(|(_, value)| value).collect(),
            history: History::default(),
            brush: Brush::default(),
            model,
        };
        if let Some(old) = self.world.take().filter(|old| old.whole() == world.whole()) {
            (world.camera, world.fitted) = (old.camera, old.fitted.and(world.fitted));
            if old.model.recipe.text == world.model.recipe.text && Layers::of(&old.model) == world.layers {
                (world.layers, world.brush) = (old.layers, old.brush);
            }
        }
        (self.world, self.problem) = (Some(world), None);
        self.order(Order::Speed(self.speed()));
        self.order(Order::Play(self.is_playing));
        Ok(())
    }

    pub fn stop_recording(&mut self) -> Result<()> {
        self.recording.take().map_or(Ok(()), |recording| recording.finish().map(|notice| self.notify(notice)))
    }

    /// Lays out one frame, and gives where the world goes in it.
    pub fn lay_out(&mut self, ui: &mut egui::Ui) -> Option<Shot> {
        self.take_keys(ui);
        if self.shows_panels {
            self.panels(ui);
        }
        let shot = egui::CentralPanel::no_frame().show(ui, |ui| self.scene(ui)).inner;
        if let (Some(recording), Some(world)) = (&mut self.recording, &self.world) {
            ui.request_repaint();
            if let Err(error) = recording.add(world) {
                self.recording = None;
                self.complain(error.to_string());
            }
        }
        shot
    }
}
