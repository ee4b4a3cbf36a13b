//! The bar of controls, the side panel and the legend.

use super::app::{App, World};
use super::controls::{Action, SPEEDS};
use super::link::{Order, Selected};
use crate::cli::abbreviate;
use egui::{CollapsingHeader, Color32, Panel, RichText, Slider, Ui};
use scentfield::draw::{BACKDROP, Footer, number};
use scentfield::sim::Edit;

const ACCENT: Color32 = Color32::from_rgb(116, 192, 252);
const OPEN_PLOTS: usize = 6;

fn section(ui: &mut Ui, title: &str, is_open: bool, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show_unindented(ui, contents);
    ui.separator();
}

impl App {
    pub fn panels(&mut self, ui: &mut Ui) {
        let frame = egui::Frame::NONE.fill(Color32::from_rgb(24, 27, 38)).inner_margin(8);
        Panel::top("controls").frame(frame).show(ui, |ui| ui.horizontal_wrapped(|ui| self.controls(ui)));
        Panel::right("side").frame(frame).resizable(false).exact_size(300.0).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.side(ui));
        });
        let Some(World { model, layers, frame, .. }) = &self.world else { return };
        let legend = Footer::default().with_legend(&model.looks, layers);
        let height = legend.height(ui.painter(), &model.looks, ui.available_width());
        Panel::bottom("legend").frame(egui::Frame::NONE.fill(BACKDROP)).resizable(false).exact_size(height).show(
            ui,
            |ui| {
                legend.paint(ui.painter(), ui.max_rect(), &model.looks, &frame.caption, &frame.scene.scales);
            },
        );
    }

    fn controls(&mut self, ui: &mut Ui) {
        self.button(ui, if self.is_playing { "Pause" } else { "Play" }, Action::Play, false);
        self.button(ui, "Step", Action::Step, false);
        self.button(ui, "Restart", Action::Restart, false);
        let mut speed = self.speed().min(2.0 * SPEEDS.end());
        let slider = Slider::new(&mut speed, *SPEEDS.start()..=2.0 * SPEEDS.end()).logarithmic(true).show_value(false);
        if ui.add(slider).on_hover_text("Speed: `,` is slower and `.` is faster").changed() {
            self.set_speed(speed);
        }
        let limit = if speed > *SPEEDS.end() {
            "no limit".into()
        } else {
            format!("{}/s", number(&scentfield::sim::Value::Float(speed as f32)))
        };
        ui.add_sized([52.0, 22.0], egui::Label::new(limit));
        self.button(ui, "Fit", Action::Fit, false);
        self.button(ui, "Screenshot", Action::Screenshot, false);
        self.button(ui, "Record", Action::Record, self.recording.is_some());
        let Some(frame) = self.world.as_ref().map(|world| &world.frame) else { return };
        ui.separator();
        ui.label(RichText::new(&frame.caption.clock).size(15.0).color(Color32::WHITE));
        if self.is_playing && frame.rates[0] > 0.0 {
            let [ticks, agents] = frame.rates.map(abbreviate);
            ui.separator();
            ui.label(format!("{ticks} ticks/s    {agents} agents/s"));
        }
    }

    fn side(&mut self, ui: &mut Ui) {
        if let Some(selected) = self.world.as_ref().and_then(|world| world.frame.selected.clone()) {
            self.inspector(ui, &selected);
            ui.separator();
        }
        let Some(world) = &mut self.world else { return };
        let mut orders = Vec::new();
        if !world.params.is_empty() {
            section(ui, "Parameters", true, |ui| orders = world.sliders(ui));
        }
        section(ui, "Mouse", true, |ui| world.tools(ui));
        section(ui, "Layers", world.model.kinds.len() <= 8, |ui| world.toggles(ui));
        if !world.model.metrics.is_empty() {
            section(ui, "Metrics", true, |ui| world.plots(ui));
        }
        orders.into_iter().for_each(|order| self.order(order));
        section(ui, "Checkpoint", true, |ui| {
            ui.horizontal(|ui| {
                self.button(ui, "Save", Action::Save, false);
                self.button(ui, "Open", Action::Open, false);
                ui.add(egui::TextEdit::singleline(&mut self.checkpoint).hint_text("file to open"));
            });
        });
    }

    fn inspector(&mut self, ui: &mut Ui, selected: &Selected) {
        let Some(World { model, follows, .. }) = &self.world else { return };
        let (kind, follows) = (model.kinds[selected.kind].clone(), *follows);
        ui.horizontal(|ui| {
            let title = if kind.is_tile { kind.name.clone() } else { format!("{} {}", kind.name, selected.id) };
            ui.label(RichText::new(title).size(17.0).color(Color32::WHITE));
            self.button(ui, "Follow", Action::Follow, follows);
            self.button(ui, "Close", Action::Deselect, false);
        });
        let Some(agent) = &selected.inspection else {
            ui.label(if kind.is_tile { "It has no variables or behaviour." } else { "It has died." });
            return;
        };
        egui::Grid::new("variables").striped(true).min_col_width(130.0).show(ui, |ui| {
            let place = [
                ("x, y".into(), format!("{}, {}", agent.cell[0], agent.cell[1])),
                ("heading".into(), format!("{}°", agent.heading)),
            ];
            for (name, value) in place.iter().chain(&agent.vars) {
                ui.label(name);
                ui.strong(value);
                ui.end_row();
            }
        });
        for (index, need) in agent.needs.iter().enumerate() {
            let text = RichText::new(format!("{}. {need}", index + 1));
            ui.label(if agent.active == Some(index) {
                text.color(Color32::BLACK).background_color(ACCENT)
            } else {
                text
            });
        }
        if let Some((number, line)) = &agent.line {
            ui.label(RichText::new(format!("{number} | {line}")).monospace().color(Color32::WHITE));
        }
        ui.label(RichText::new(&agent.status).color(ACCENT));
    }
}

impl World {
    fn sliders(&mut self, ui: &mut Ui) -> Vec<Order> {
        let (model, mut orders) = (&self.model, Vec::new());
        for (param, ((name, first), value)) in model.parameters().zip(&mut self.params).enumerate() {
            let range = model.looks.sliders[param];
            let label = if model.is_live(param) || *value == first { name.into() } else { format!("{name} (restart)") };
            let slider =
                Slider::new(value, range.min..=range.max).step_by(range.step).clamping(egui::SliderClamping::Never);
            let is_whole = range.step >= 1.0 && range.step.fract() == 0.0;
            if ui.add(if is_whole { slider.max_decimals(0) } else { slider }.text(label)).changed() {
                orders.push(Order::Set(param, *value));
            }
        }
        orders
    }

    fn paintable_fields(&self) -> Vec<usize> {
        (0..self.model.fields.len()).filter(|field| !self.model.fields[*field].is_searched()).collect()
    }

    /// Each tool that this world has, with its place among them all and the edit that it starts with.
    fn tool_box(&self) -> impl Iterator<Item = (usize, &'static str, Option<Edit>)> + use<> {
        let agents = self.model.kinds.len().checked_sub(1).map(|kind| (3, "Agents", Some(Edit::Agent(kind))));
        let field = self.paintable_fields().first().map(|field| (4, "Field", Some(Edit::Field(*field, 1.0))));
        [(0, "Inspect", None), (1, "Walls", Some(Edit::Wall)), (2, "Erase", Some(Edit::Erase))]
            .into_iter()
            .chain(agents)
            .chain(field)
    }

    pub fn take_tool(&mut self, nth: usize) {
        self.brush.edit = self.tool_box().find(|(place, ..)| *place == nth).map_or(self.brush.edit, |(.., edit)| edit);
    }

    fn tools(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let sort = |edit: Option<Edit>| edit.as_ref().map(std::mem::discriminant);
            for (nth, label, edit) in self.tool_box() {
                let is_chosen = sort(edit) == sort(self.brush.edit);
                if ui.selectable_label(is_chosen, label).on_hover_text((nth + 1).to_string()).clicked() && !is_chosen {
                    self.brush.edit = edit;
                }
            }
        });
        let (fields, model, brush) = (self.paintable_fields(), &self.model, &mut self.brush);
        ui.horizontal_wrapped(|ui| match &mut brush.edit {
            Some(Edit::Agent(chosen)) => {
                model.kinds.iter().enumerate().for_each(|(id, kind)| _ = ui.selectable_value(chosen, id, &kind.name));
            }
            Some(Edit::Field(chosen, value)) => {
                fields.iter().for_each(|field| _ = ui.selectable_value(chosen, *field, &model.fields[*field].name));
                ui.add(egui::DragValue::new(value).speed(0.1).prefix("= "));
            }
            Some(_) => _ = ui.label("Drag to paint; the right button pans."),
            None => _ = ui.label("Click an agent, drag to pan, scroll to zoom."),
        });
        if brush.edit.is_some() {
            ui.add(Slider::new(&mut brush.radius, 0..=64).logarithmic(true).text("radius"));
        }
    }

    fn toggles(&mut self, ui: &mut Ui) {
        let looks = &self.model.looks;
        for (layer, look) in self.layers.fields.iter_mut().zip(&looks.fields).filter(|(_, look)| !look.is_hidden) {
            ui.horizontal(|ui| {
                ui.checkbox(&mut layer.is_shown, &look.name);
                ui.add_enabled_ui(layer.is_shown, |ui| ui.toggle_value(&mut layer.is_log, "log"));
            });
        }
        ui.horizontal_wrapped(|ui| {
            self.layers
                .kinds
                .iter_mut()
                .zip(&looks.kinds)
                .for_each(|(is_shown, look)| _ = ui.checkbox(is_shown, &look.name));
        });
    }

    fn plots(&self, ui: &mut Ui) {
        for (index, metric) in self.model.metrics.iter().enumerate() {
            let value = self.frame.caption.metrics.get(index).map_or(String::new(), number);
            let header = CollapsingHeader::new(format!("{}   {value}", metric.name)).id_salt(&metric.name);
            header.default_open(index < OPEN_PLOTS).show_unindented(ui, |ui| {
                let plot =
                    egui_plot::Plot::new(&metric.name).height(64.0).show_axes([false, true]).y_axis_min_width(36.0);
                let plot = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
                let line = egui_plot::Line::new("", self.history.points(index)).color(ACCENT).width(1.5);
                plot.show_grid([false, true]).show(ui, |plot| plot.line(line));
            });
        }
    }
}
