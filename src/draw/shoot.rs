//! Films a run. Three threads overlap: one simulates and surveys, one paints and reads back, and one encodes.

use super::{Camera, Canvas, Caption, Route};
use crate::error::Result;
use crate::output::Film;
use crate::sim::{Layers, Lens, Scene, Sim};
use glam::DVec2;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

/// What to film, and how.
pub struct Script {
    pub layers: Layers,
    pub route: Route,
    /// The run's last tick.
    pub last: u32,
    /// Ticks between frames. With none, only the last is drawn.
    pub every: Option<u32>,
    /// Frames from one drawn tick to the next, over which agents glide.
    pub glide: u32,
    /// Whether the caption shows any, which costs a pass over the world for each frame.
    pub takes_metrics: bool,
}

struct Frame {
    scene: Arc<Scene>,
    camera: Camera,
    progress: f32,
    caption: Caption,
}

impl Script {
    /// Draws the current tick and every `every`-th after it, and the tick at which `stop` ends the run.
    /// `report` is told each tick reached, and may end the film early. The canvas needs a device of its own.
    pub fn shoot(
        &self,
        sim: &mut Sim,
        canvas: &mut Canvas,
        film: &mut Film,
        report: impl FnMut(u32) -> ControlFlow<()>,
    ) -> Result<()> {
        let (frames, waiting) = sync_channel::<Frame>(1);
        let (view, most_bins) = (canvas.view(), canvas.most_bins());
        std::thread::scope(|scope| {
            let painting = scope.spawn(move || {
                waiting.into_iter().try_for_each(|frame| {
                    film.add(canvas.frame(frame.scene, frame.camera, frame.progress, &frame.caption)?)
                })
            });
            let simulated = self.simulate(sim, view, most_bins, frames, report);
            painting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(simulated)
        })
    }

    fn simulate(
        &self,
        sim: &mut Sim,
        view: DVec2,
        most_bins: u32,
        frames: SyncSender<Frame>,
        mut report: impl FnMut(u32) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut lens, mut drawn) = (Lens::default(), None);
        let mut due = if self.every.is_some() { sim.tick() } else { self.last.max(sim.tick()) };
        loop {
            sim.run_toward(self.last, due, |progress| Ok(report(progress.tick)))?;
            if sim.tick() < due && !sim.is_stopped() || drawn == Some(sim.tick()) {
                return Ok(());
            }
            let metrics = if self.takes_metrics { sim.current_metrics()? } else { Default::default() };
            let caption = Caption::new(sim.model(), sim.tick(), sim.time(), metrics.values);
            let (steps, mut surveyed) = (drawn.map_or(1, |_| self.glide), None::<Arc<Scene>>);
            for step in 1..=steps {
                let progress = f64::from(step) / f64::from(steps);
                let since = f64::from(sim.tick() - drawn.unwrap_or(sim.tick()));
                let camera = self.route.camera(f64::from(sim.tick()) - since * (1.0 - progress), view);
                let area = camera.area(&sim.model().grid, view, most_bins);
                let scene = match surveyed.filter(|scene| scene.area.covers(&area)) {
                    Some(scene) => scene,
                    None => Arc::new(sim.survey(&mut lens, area, &self.layers)?),
                };
                surveyed = Some(scene.clone());
                // The painter hangs up only when it has failed, and then its error is the one to report.
                let is_sent =
                    frames.send(Frame { scene, camera, progress: progress as f32, caption: caption.clone() }).is_ok();
                if !is_sent || report(sim.tick()).is_break() {
                    return Ok(());
                }
            }
            drawn = Some(sim.tick());
            match self.every.and_then(|every| due.checked_add(every)).filter(|next| *next <= self.last) {
                Some(next) => due = next,
                None => return Ok(()),
            }
        }
    }
}
