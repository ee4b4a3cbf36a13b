//! The part of the window that shows the world: the camera, clicks, the brush, and what is drawn over it.

use super::app::{App, World};
use super::link::Order;
use egui::{Align2, Color32, FontId, Key, PointerButton, Pos2, Rect, Response, Stroke, Ui, vec2};
use glam::DVec2;
use scentfield::draw::{Camera, Shot, paint_speech};
use scentfield::sim::Edit;
use std::collections::BTreeSet;
use std::time::Instant;

const LARGEST_CELL: f64 = 256.0;
const HIGHLIGHT: Color32 = Color32::from_rgb(0, 255, 255);

#[derive(Default)]
pub struct Brush {
    /// With none, a click selects and a drag pans.
    pub edit: Option<Edit>,
    /// In cells, beyond the one under the pointer.
    pub radius: u32,
    /// Where the stroke has got to.
    last: Option<DVec2>,
}

impl Brush {
    /// The cells that it sweeps on its way to `place`.
    fn stroke(&mut self, place: DVec2, [_, _, width, height]: [f64; 4]) -> Vec<[u32; 2]> {
        let (from, radius) = (self.last.replace(place), self.radius as i32);
        if from.is_some_and(|from| from.floor() == place.floor()) {
            return Vec::new();
        }
        let (from, mut cells) = (from.unwrap_or(place), BTreeSet::new());
        let steps = (from.distance(place) / f64::from(radius.max(1)) * 2.0).ceil().max(1.0);
        for step in 0..=steps as u32 {
            let centre = from.lerp(place, f64::from(step) / steps).floor();
            let square = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| glam::ivec2(dx, dy)));
            let disc = square.filter(|offset| offset.length_squared() <= radius * (radius + 1));
            let inside = |cell: &DVec2| cell.min_element() >= 0.0 && cell.x < width && cell.y < height;
            cells.extend(
                disc.map(|offset| centre + offset.as_dvec2()).filter(inside).map(|cell| cell.as_uvec2().to_array()),
            );
        }
        cells.into_iter().collect()
    }
}

/// Between egui's points and the camera's pixels, which count from the centre.
#[derive(Clone, Copy)]
struct Port {
    rect: Rect,
    density: f64,
}

impl Port {
    fn pixels(self, points: egui::Vec2) -> DVec2 {
        DVec2::new(points.x.into(), points.y.into()) * self.density
    }

    fn pixel_at(self, point: Pos2) -> DVec2 {
        self.pixels(point - self.rect.center())
    }

    fn point_of(self, pixel: DVec2) -> Pos2 {
        self.rect.center() + egui::Vec2::from((pixel / self.density).as_vec2().to_array())
    }
}

impl App {
    pub fn scene(&mut self, ui: &mut Ui) -> Option<Shot> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::click_and_drag());
        let (port, most_bins) =
            (Port { rect, density: ui.pixels_per_point().into() }, self.gpu.device.limits().max_texture_dimension_2d);
        let Some(world) = &mut self.world else {
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                "Setting up…",
                FontId::proportional(18.0),
                Color32::GRAY,
            );
            return None;
        };
        let corner = port.pixels(rect.min.to_vec2()).round();
        world.view = (port.pixels(rect.max.to_vec2()).round() - corner).max(DVec2::ONE);
        world.steer(ui, &response, port);
        let orders = [world.point(ui, &response, port), world.look(most_bins)];
        let viewport = [corner.x, corner.y, world.view.x, world.view.y].map(|side| side as u32);
        let shot = Shot { camera: world.camera, viewport, progress: world.progress() };
        if let Some(place) = world.selected_place() {
            let radius = (0.8 * world.camera.scale / port.density).max(9.0) as f32;
            ui.painter().circle_stroke(
                port.point_of(world.camera.pixel_of(place)),
                radius,
                Stroke::new(2.0, HIGHLIGHT),
            );
        }
        paint_speech(ui.painter(), &world.painter, &shot);
        if shot.progress < 1.0 {
            ui.request_repaint();
        }
        orders.into_iter().flatten().for_each(|order| self.order(order));
        self.messages(ui, rect);
        Some(shot)
    }

    fn messages(&mut self, ui: &Ui, rect: Rect) {
        let area =
            |name: &str, pivot, at| egui::Area::new(ui.scope_id().with(name)).pivot(pivot).fixed_pos(at).fade_in(false);
        self.notice.take_if(|(_, until)| Instant::now() >= *until);
        if let Some((notice, until)) = &self.notice {
            ui.request_repaint_after(until.saturating_duration_since(Instant::now()));
            area("notice", Align2::CENTER_BOTTOM, rect.center_bottom() - vec2(0.0, 12.0)).interactable(false).show(
                ui,
                |ui| {
                    egui::Frame::popup(ui.style()).show(ui, |ui| ui.add(egui::Label::new(notice).extend()));
                },
            );
        }
        let Some(problem) = self.problem.clone() else { return };
        area("problem", Align2::LEFT_TOP, rect.min + vec2(12.0, 12.0)).show(ui, |ui| {
            egui::Frame::popup(ui.style()).fill(Color32::from_rgb(84, 18, 24)).show(ui, |ui| {
                ui.set_max_width(rect.width() - 48.0);
                let shown = problem.lines().take(30).collect::<Vec<_>>().join("\n");
                ui.label(egui::RichText::new(shown).monospace().color(Color32::WHITE));
                if ui.button("Dismiss").clicked() {
                    self.problem = None;
                }
            });
        });
    }
}

impl World {
    fn selected_place(&self) -> Option<DVec2> {
        let selected = self.frame.selected.as_ref()?;
        let cell = selected.inspection.as_ref().map(|agent| DVec2::from(agent.cell.map(f64::from)) + 0.5);
        self.painter.place_of(selected.kind, selected.id, self.progress()).or(cell)
    }

    fn steer(&mut self, ui: &Ui, response: &Response, port: Port) {
        let pans = [PointerButton::Middle, PointerButton::Secondary]
            .into_iter()
            .chain(self.brush.edit.is_none().then_some(PointerButton::Primary));
        let mut pan = if pans.into_iter().any(|button| response.dragged_by(button)) {
            response.drag_delta()
        } else {
            egui::Vec2::ZERO
        };
        let pointer = response.hover_pos().map(|point| port.pixel_at(point));
        let mut zoom =
            pointer.map_or(1.0, |_| ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp()));
        if !ui.egui_wants_keyboard_input() {
            let presses = |key| ui.input(|input| input.num_presses(key) as f32);
            pan += 80.0
                * vec2(
                    presses(Key::ArrowLeft) - presses(Key::ArrowRight),
                    presses(Key::ArrowUp) - presses(Key::ArrowDown),
                );
            zoom *= 1.5_f32.powf(presses(Key::Plus) + presses(Key::Equals) - presses(Key::Minus));
        }
        self.follows &= pan == egui::Vec2::ZERO;
        self.camera = self.fitted.map_or(self.camera, |region| Camera::fit(region, self.view));
        if pan != egui::Vec2::ZERO || zoom != 1.0 || self.follows {
            let whole = Camera::fit(self.whole(), self.view);
            let scale = (self.camera.scale * f64::from(zoom)).clamp(whole.scale / 2.0, LARGEST_CELL.max(whole.scale));
            self.camera.zoom_to(scale, pointer.unwrap_or_default());
            let centre =
                self.selected_place().filter(|_| self.follows).unwrap_or(self.camera.place_at(-port.pixels(pan)));
            (self.camera.centre, self.fitted) = (centre.clamp(DVec2::ZERO, 2.0 * whole.centre), None);
        }
    }

    fn point(&mut self, ui: &Ui, response: &Response, port: Port) -> Option<Order> {
        let point = response.interact_pointer_pos().or(response.hover_pos())?;
        let place = self.camera.place_at(port.pixel_at(point));
        let Some(edit) = self.brush.edit else {
            return response.clicked().then(|| Order::Pick(place, (10.0 * port.density / self.camera.scale).max(0.75)));
        };
        let radius = (f64::from(self.brush.radius) + 0.5) * self.camera.scale / port.density;
        ui.painter().circle_stroke(point, radius as f32, Stroke::new(1.0, Color32::WHITE));
        let is_down = response.is_pointer_button_down_on() && ui.input(|input| input.pointer.primary_down());
        let whole = self.whole();
        let cells = if is_down || response.clicked() { self.brush.stroke(place, whole) } else { Vec::new() };
        self.brush.last = self.brush.last.filter(|_| is_down);
        (!cells.is_empty()).then_some(Order::Edit(cells, edit))
    }

    /// Asks for a little more than is in sight, so that a small pan needs no survey.
    fn look(&mut self, most_bins: u32) -> Option<Order> {
        let [needed, wanted] =
            [1.0, 1.2].map(|margin| self.camera.area(&self.model.grid, margin * self.view, most_bins));
        let bins = |area: &scentfield::draw::Area| area.bins[0] * area.bins[1];
        let serves = |(area, layers): &(_, _)| {
            *layers == self.layers && bins(area) <= 2 * bins(&wanted) && scentfield::draw::Area::covers(area, &needed)
        };
        if self.asked.as_ref().is_some_and(serves) {
            return None;
        }
        self.asked = Some((wanted, self.layers.clone()));
        Some(Order::Look(self.number, wanted, self.layers.clone()))
    }
}
