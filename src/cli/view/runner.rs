//! The thread that owns the world: it obeys the window, runs ticks, and surveys what is in sight.

use super::link::{Frame, News, Order, Selected};
use super::pace::Pace;
use super::watch::watch;
use crate::cli::run::{Prepared, RunArgs};
use glam::DVec2;
use scentfield::draw::{Area, Camera, Caption, Layers, Lens};
use scentfield::{Gpu, Result, Sim};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

/// An editor's save is several events, and the file is whole only after the last.
const SETTLING: Duration = Duration::from_millis(120);
/// What the inspector needs of every world.
pub const INSPECTING: &str = "view.inspect=true";

/// Where the world comes from.
pub struct Source {
    /// With no `resume`: a reload starts from tick 0.
    pub args: RunArgs,
    pub first: Option<Prepared>,
}

impl Source {
    /// Each call after the first reads the file again.
    fn start(&mut self, gpu: &Gpu) -> Result<Sim> {
        self.first.take().map_or_else(|| self.args.prepare(), Ok)?.start(gpu)
    }

    /// The world file, unless it is built in or lies in a checkpoint.
    fn file(&self) -> Option<PathBuf> {
        self.args.world.as_ref().map(PathBuf::from).filter(|path| path.is_file())
    }
}

struct Runner {
    source: Source,
    sim: Sim,
    tell: Box<dyn Fn(News)>,
    /// For the watcher.
    orders: Sender<Order>,
    watcher: Option<Box<dyn notify::Watcher>>,
    reload_at: Option<Instant>,
    /// Counts the worlds that have been set up.
    world: u32,
    /// Sliders that take effect at the next restart.
    pending: BTreeMap<String, f64>,
    pace: Pace,
    is_playing: bool,
    sight: Option<(Area, Layers)>,
    lenses: [Lens; 2],
    selected: Option<(usize, u32)>,
    /// Something has changed since the last frame; and the window has taken that.
    is_stale: bool,
    is_awaited: bool,
    drawing: Duration,
    metrics_due: Instant,
    metrics: Vec<scentfield::sim::Value>,
}

/// Gives the world as it was at the end.
pub fn run(
    mut source: Source,
    gpu: &Gpu,
    (orders, inbox): (Sender<Order>, Receiver<Order>),
    tell: Box<dyn Fn(News)>,
) -> Result<Sim> {
    let mut runner = Runner {
        sim: source.start(gpu)?,
        source,
        tell,
        orders,
        watcher: None,
        reload_at: None,
        world: 0,
        pending: BTreeMap::new(),
        pace: Pace::new(1.0),
        is_playing: false,
        sight: None,
        lenses: Default::default(),
        selected: None,
        is_stale: true,
        is_awaited: true,
        drawing: Duration::ZERO,
        metrics_due: Instant::now(),
        metrics: Vec::new(),
    };
    runner.announce();
    loop {
        let until_tick = runner.is_playing.then(|| runner.pace.wait());
        let until_reload = runner.reload_at.map(|at| at.saturating_duration_since(Instant::now()));
        let wait = until_tick.into_iter().chain(until_reload).min().unwrap_or(Duration::from_secs(60));
        for order in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
            if matches!(order, Order::Quit) {
                return Ok(runner.sim);
            }
            runner.attempt(|runner| runner.obey(order));
        }
        if runner.reload_at.take_if(|at| *at <= Instant::now()).is_some() {
            runner.attempt(|runner| runner.source.start(gpu).and_then(|sim| runner.replace(sim, "reloaded")));
        }
        // Before the ticks too, so that a slow one does not hold up a frame that the window is waiting for.
        runner.attempt(Runner::show);
        if runner.is_playing && runner.pace.wait().is_zero() {
            runner.attempt(|runner| runner.advance(runner.pace.ticks(runner.drawing)));
            runner.attempt(Runner::show);
        }
    }
}

impl Runner {
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            (self.tell)(News::Problem(error.to_string()));
        }
    }

    fn announce(&mut self) {
        self.world += 1;
        (self.sight, self.selected, self.is_stale, self.pace) = (None, None, true, Pace::new(self.pace.speed));
        (self.metrics_due, self.is_awaited) = (Instant::now(), true);
        self.pending.clear();
        (self.tell)(News::World(self.world, Arc::new(self.sim.model().clone())));
        (self.tell)(News::Samples(vec![self.sim.metrics().clone()]));
        match self.source.file().map(|file| watch(&file, self.sim.model(), self.orders.clone())) {
            Some(Ok(watcher)) => self.watcher = Some(Box::new(watcher)),
            Some(Err(cause)) => (self.tell)(News::Problem(format!("saving the file will not reload it: {cause}"))),
            None => {}
        }
    }

    fn replace(&mut self, sim: Sim, notice: &str) -> Result<()> {
        self.sim = sim;
        self.announce();
        (self.tell)(News::Notice(notice.into()));
        Ok(())
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        self.is_stale |= !matches!(order, Order::Next | Order::Speed(_) | Order::Reload | Order::Save(_));
        match order {
            Order::Play(is_playing) => (self.is_playing, self.pace) = (is_playing, Pace::new(self.pace.speed)),
            Order::Step => self.advance(1)?,
            Order::Restart => {
                let settings: Vec<String> =
                    self.pending.iter().map(|(name, value)| self.setting(name, *value)).collect();
                self.replace(Sim::new(self.sim.gpu(), self.sim.model().with_settings(&settings)?)?, "restarted")?;
            }
            Order::Reload => self.reload_at = Some(Instant::now() + SETTLING),
            Order::Speed(speed) => self.pace.speed = speed,
            Order::Look(world, area, layers) if world == self.world => self.sight = Some((area, layers)),
            Order::Next => self.is_awaited = true,
            Order::Pick(place, reach) => self.selected = self.pick(place, reach)?,
            Order::Deselect => self.selected = None,
            Order::Set(param, value) => match self.sim.model().params.get(param).cloned() {
                Some(name) if self.sim.model().is_live(param) => self.sim.set_parameter(&name, value)?,
                name => self.pending.extend(name.map(|name| (name, value))),
            },
            Order::Edit(cells, edit) => self.sim.edit(&cells, edit)?,
            Order::Save(path) => {
                self.sim.save(&path)?;
                (self.tell)(News::Notice(format!("saved tick {} to {}", self.sim.tick(), path.display())));
            }
            Order::Open(path) => self
                .replace(Sim::restore(self.sim.gpu(), &path, &[INSPECTING])?, &format!("opened {}", path.display()))?,
            Order::Look(..) | Order::Quit => {}
        }
        Ok(())
    }

    /// A float must keep its point, or it would become an integer.
    fn setting(&self, name: &str, value: f64) -> String {
        let model = self.sim.model();
        match model.params.iter().position(|known| known == name).map(|param| model.dials[param]) {
            Some(scentfield::model::Number::Int(_)) => format!("{name}={value}"),
            _ => format!("{name}={value:?}"),
        }
    }

    /// It pauses at the world's last tick, as `run` would end there, and can then be played on.
    fn advance(&mut self, ticks: u32) -> Result<()> {
        let (first, end, started) = (self.sim.tick(), self.sim.model().ticks, Instant::now());
        let last = if first < end { end } else { i32::MAX as u32 };
        let ran = self.sim.run_toward(last, first.saturating_add(ticks), |progress| {
            (self.tell)(News::Samples(progress.samples.clone()));
            Ok(if started.elapsed().as_millis() > 200 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        self.pace.ran(
            self.sim.tick() - first,
            started.elapsed(),
            [self.sim.tick().into(), self.sim.totals().agent_steps],
        );
        self.is_stale = true;
        let reason = match ran {
            Err(_) => "the run failed",
            Ok(()) if self.sim.is_stopped() => "the run has ended; restart to run it again",
            Ok(()) if self.sim.tick() == last => "this is the world's last tick; play to go on",
            Ok(()) => return Ok(()),
        };
        self.is_playing = false;
        (self.tell)(News::Paused(reason.into()));
        ran
    }

    /// Of several in one cell, the one that is drawn on top.
    fn pick(&mut self, place: DVec2, reach: f64) -> Result<Option<(usize, u32)>> {
        let Some((_, layers)) = &self.sight else { return Ok(None) };
        let around = Camera { centre: place, scale: 8.0 }.area(
            &self.sim.model().grid,
            DVec2::splat(16.0 * reach.min(64.0)),
            4096,
        );
        let scene = self.sim.survey(&mut self.lenses[1], around, layers)?;
        let near = scene.figures.iter().rev().filter(|figure| usize::from(figure.kind) < layers.kinds.len());
        let apart = near.map(|figure| ((DVec2::from(figure.cell.map(f64::from)) + 0.5).distance(place), figure));
        let nearest = apart.filter(|(distance, _)| *distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(nearest.map(|(_, figure)| (figure.kind.into(), figure.id)))
    }

    fn show(&mut self) -> Result<()> {
        let Some((area, layers)) = self.sight.as_ref().filter(|_| self.is_stale && self.is_awaited) else {
            return Ok(());
        };
        self.is_stale = false;
        let (sim, started) = (&mut self.sim, Instant::now());
        let scene = Arc::new(sim.survey(&mut self.lenses[0], *area, layers)?);
        let inspect = |(kind, id)| Ok(Selected { kind, id, inspection: sim.inspect(&mut self.lenses[1], kind, id)? });
        let selected = self.selected.map::<Result<_>, _>(inspect).transpose()?;
        self.drawing = started.elapsed();
        // Between samples, metrics get a tenth of the time at most.
        if !self.is_playing || Instant::now() >= self.metrics_due {
            let (started, sample) = (Instant::now(), sim.current_metrics()?);
            (self.metrics, self.metrics_due) = (sample.values.clone(), Instant::now() + 10 * started.elapsed());
            (self.tell)(News::Samples(vec![sample]));
        }
        let caption = Caption::new(sim.model(), sim.tick(), sim.time(), self.metrics.clone());
        self.is_awaited = false;
        (self.tell)(News::Frame(Box::new(Frame { scene, caption, rates: self.pace.rates, selected })));
        Ok(())
    }
}
