//! The window, its surface, and the event loop.

use super::app::App;
use super::link::{News, Order};
use super::runner::{self, Source};
use crate::cli::interrupt::Interrupt;
use scentfield::draw::Stage;
use scentfield::{Error, Gpu, Result, Sim};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};
use wgpu::CurrentSurfaceTexture;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

/// How often to look whether Ctrl-C has come.
const IDLE: Duration = Duration::from_millis(200);

pub struct Options {
    pub name: String,
    /// In points.
    pub size: [u32; 2],
    pub is_paused: bool,
    pub speed: Option<f64>,
}

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    format: wgpu::TextureFormat,
    input: egui_winit::State,
    stage: Stage,
    app: App,
    title: String,
    /// When a frame is wanted, and when the last was begun.
    wanted: Option<Instant>,
    drawn: Instant,
}

struct Viewer<'a> {
    options: Options,
    interrupt: Interrupt,
    /// Given the window's surface, it starts the runner and gives the window's device.
    #[allow(clippy::type_complexity)]
    start: Option<Box<dyn FnOnce(&wgpu::Instance, &wgpu::Surface) -> Result<(Gpu, Vec<wgpu::TextureFormat>)> + 'a>>,
    orders: Sender<Order>,
    screen: Option<Result<Screen>>,
}

fn no_window(cause: impl std::fmt::Display) -> Error {
    // winit's own message starts with a place in its source.
    let cause = cause.to_string();
    Error::Unfinished(format!(
        "cannot open a window: {}\nWith no display, write a picture or a video instead: `scentfield render WORLD -o out.mp4`",
        cause.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&cause[..], |(_, words)| words)
    ))
}

/// Shows a world until the window is closed, and gives it as it was then. `open` gives two devices on one adapter.
pub fn show(source: Source, options: Options, open: impl FnOnce(&[wgpu::Adapter]) -> Result<[Gpu; 2]>) -> Result<Sim> {
    let events = EventLoop::<News>::with_user_event().build().map_err(no_window)?;
    let ((orders, inbox), proxy, mut thread) = (channel(), events.create_proxy(), None);
    let link = (orders.clone(), inbox);
    let start = |instance: &wgpu::Instance, surface: &wgpu::Surface| {
        let mut adapters = scentfield::gpu::adapters_of(instance);
        let has_any = !adapters.is_empty();
        adapters.retain(|adapter| adapter.is_surface_supported(surface));
        if has_any && adapters.is_empty() {
            return Err(no_window("no graphics adapter can draw on this display"));
        }
        let [gpu, easel] = open(&adapters)?;
        let chosen = adapters.iter().filter(|adapter| adapter.get_info() == easel.info);
        let formats = chosen.flat_map(|adapter| surface.get_capabilities(adapter).formats).collect();
        thread = Some(std::thread::spawn(move || {
            let teller = proxy.clone();
            let ended = runner::run(source, &gpu, link, Box::new(move |news| _ = teller.send_event(news)));
            _ = proxy.send_event(News::Ended);
            ended
        }));
        Ok((easel, formats))
    };
    let mut viewer =
        Viewer { options, interrupt: Interrupt::catch(), start: Some(Box::new(start)), orders, screen: None };
    let ran = events.run_app(&mut viewer).map_err(no_window);
    _ = viewer.orders.send(Order::Quit);
    let shown = viewer
        .screen
        .take()
        .transpose()
        .and_then(|screen| screen.map_or(Ok(()), |mut screen| screen.app.stop_recording()));
    drop(viewer);
    let sim = thread.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    ran.and(shown).and(sim.unwrap_or_else(|| Err(no_window("it was closed before it opened"))))
}

impl Viewer<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<Screen> {
        let [width, height] = self.options.size;
        let attributes = Window::default_attributes()
            .with_title("Scentfield")
            .with_inner_size(winit::dpi::LogicalSize::new(width, height));
        let window = Arc::new(events.create_window(attributes).map_err(no_window)?);
        let instance = scentfield::gpu::instance();
        let surface = instance.create_surface(window.clone()).map_err(no_window)?;
        let (gpu, formats) = self.start.take().ok_or_else(|| no_window("it is open already"))?(&instance, &surface)?;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let format = plain
            .into_iter()
            .find(|format| formats.contains(format))
            .ok_or_else(|| no_window("it takes no 8-bit colours"))?;
        let stage = Stage::new(&gpu, format);
        stage.context.all_styles_mut(|style| {
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(185)
        });
        let most_side = gpu.device.limits().max_texture_dimension_2d as usize;
        let input =
            egui_winit::State::new(stage.context.clone(), egui::ViewportId::ROOT, &window, None, None, Some(most_side));
        let app = App::new(gpu, format, self.orders.clone(), &self.options);
        Ok(Screen {
            window,
            surface,
            format,
            input,
            stage,
            app,
            title: String::new(),
            wanted: Some(Instant::now()),
            drawn: Instant::now(),
        })
    }
}

impl ApplicationHandler<News> for Viewer<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_none() {
            self.screen = Some(self.open(events));
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, news: News) {
        let Some(Ok(screen)) = &mut self.screen else { return };
        screen.app.hear(news);
        screen.wanted = Some(Instant::now());
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Ok(screen)) = &mut self.screen else { return };
        match event {
            WindowEvent::CloseRequested => screen.app.is_closing = true,
            WindowEvent::RedrawRequested if let Err(error) = screen.draw() => self.screen = Some(Err(error)),
            WindowEvent::RedrawRequested => {}
            _ if screen.input.on_window_event(&screen.window, &event).repaint => screen.wanted = Some(Instant::now()),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let screen = match &mut self.screen {
            Some(Ok(screen)) if !screen.app.is_closing && !self.interrupt.has_come() => screen,
            Some(_) => return events.exit(),
            None => return,
        };
        // On a software adapter, frames take the same cores as ticks.
        let least_gap = Duration::from_millis(if screen.app.gpu.is_software() { 33 } else { 6 });
        let due = screen.wanted.map(|wanted| wanted.max(screen.drawn + least_gap));
        if due.is_some_and(|due| due <= Instant::now()) {
            screen.wanted = None;
            screen.window.request_redraw();
        }
        let idle = Instant::now() + IDLE;
        events.set_control_flow(ControlFlow::WaitUntil(screen.wanted.and(due).map_or(idle, |due| due.min(idle))));
    }
}

impl Screen {
    fn draw(&mut self) -> Result<()> {
        self.drawn = Instant::now();
        let (gpu, size) = (self.app.gpu.clone(), self.window.inner_size());
        let configuration = wgpu::SurfaceConfiguration {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            format: self.format,
            color_space: Default::default(),
            width: size.width.max(1),
            height: size.height.max(1),
            present_mode: wgpu::PresentMode::AutoVsync,
            desired_maximum_frame_latency: 2,
            alpha_mode: wgpu::CompositeAlphaMode::Auto,
            view_formats: Vec::new(),
        };
        if self.surface.get_configuration().as_ref() != Some(&configuration) {
            self.surface.configure(&gpu.device, &configuration);
        }
        let target = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => target,
            CurrentSurfaceTexture::Lost => return Err(Error::Gpu("the window's surface was lost".into())),
            unready => {
                if matches!(unready, CurrentSurfaceTexture::Outdated) {
                    self.surface.configure(&gpu.device, &configuration);
                }
                self.wanted = Some(Instant::now() + IDLE / 4);
                return gpu.require_health();
            }
        };
        let mut shot = None;
        let mut output =
            self.stage.context.run_ui(self.input.take_egui_input(&self.window), |ui| shot = self.app.lay_out(ui));
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.wanted = delay.and_then(|delay| Instant::now().checked_add(delay));
        let world = self.app.world.as_ref().map(|world| &world.painter).zip(shot.as_ref());
        self.stage.compose(&target.texture, world, output);
        self.window.pre_present_notify();
        gpu.queue.present(target);
        self.app.order(Order::Next);
        if self.title != self.app.title() {
            self.title = self.app.title();
            self.window.set_title(&self.title);
        }
        gpu.require_health()
    }
}
