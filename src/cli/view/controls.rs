//! What a key or a button can do.

use super::app::App;
use super::capture::{Capture, fresh_path};
use super::link::Order;
use egui::{Key, KeyboardShortcut, Modifiers};
use scentfield::Result;

/// Ticks a second. One notch past the fastest is no limit at all.
pub const SPEEDS: std::ops::RangeInclusive<f64> = 0.25..=4096.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Play,
    Step,
    Restart,
    Slower,
    Faster,
    Fit,
    Follow,
    Deselect,
    Screenshot,
    Record,
    Save,
    Open,
    Panels,
    Quit,
    /// One of the mouse's tools.
    Tool(usize),
}

const KEYS: [(Action, Modifiers, Key); 19] = [
    (Action::Save, Modifiers::COMMAND, Key::S),
    (Action::Open, Modifiers::COMMAND, Key::O),
    (Action::Quit, Modifiers::COMMAND, Key::Q),
    (Action::Play, Modifiers::NONE, Key::Space),
    (Action::Step, Modifiers::NONE, Key::N),
    (Action::Restart, Modifiers::NONE, Key::Backspace),
    (Action::Slower, Modifiers::NONE, Key::Comma),
    (Action::Faster, Modifiers::NONE, Key::Period),
    (Action::Fit, Modifiers::NONE, Key::F),
    (Action::Follow, Modifiers::NONE, Key::L),
    (Action::Deselect, Modifiers::NONE, Key::Escape),
    (Action::Screenshot, Modifiers::NONE, Key::S),
    (Action::Record, Modifiers::NONE, Key::R),
    (Action::Panels, Modifiers::NONE, Key::H),
    (Action::Tool(0), Modifiers::NONE, Key::Num1),
    (Action::Tool(1), Modifiers::NONE, Key::Num2),
    (Action::Tool(2), Modifiers::NONE, Key::Num3),
    (Action::Tool(3), Modifiers::NONE, Key::Num4),
    (Action::Tool(4), Modifiers::NONE, Key::Num5),
];

impl App {
    pub fn take_keys(&mut self, ui: &egui::Ui) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            self.order(Order::Open(file.path().to_owned()));
        }
        if ui.egui_wants_keyboard_input() {
            return;
        }
        // In the order in which they were typed, however slow the frame.
        for event in ui.input(|input| input.events.clone()) {
            let egui::Event::Key { key, pressed: true, modifiers, .. } = event else { continue };
            let bound = KEYS.iter().find(|(_, wanted, bound)| *bound == key && modifiers.matches_logically(*wanted));
            bound.into_iter().for_each(|(action, ..)| self.attempt(|app| app.perform(*action)));
        }
    }

    /// A button whose tip names its key.
    pub fn button(&mut self, ui: &mut egui::Ui, label: &str, action: Action, is_on: bool) {
        let bound = KEYS.iter().find(|(bound, ..)| *bound == action);
        let key = bound.map(|(_, modifiers, key)| ui.format_shortcut(&KeyboardShortcut::new(*modifiers, *key)));
        let button = egui::Button::new(label).selected(is_on).min_size(egui::vec2(52.0, 22.0));
        if ui.add(button).on_hover_text(key.unwrap_or_default()).clicked() {
            self.attempt(|app| app.perform(action));
        }
    }

    pub fn set_speed(&mut self, speed: f64) {
        self.speed = Some(if speed > *SPEEDS.end() { f64::INFINITY } else { speed.max(*SPEEDS.start()) });
        self.order(Order::Speed(self.speed()));
    }

    fn play(&mut self, is_playing: bool) {
        self.is_playing = is_playing;
        self.order(Order::Play(is_playing));
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        self.is_closing |= action == Action::Quit;
        let Some(world) = &mut self.world else { return Ok(()) };
        match action {
            Action::Play => self.play(!self.is_playing),
            Action::Step => {
                self.play(false);
                self.order(Order::Step);
            }
            Action::Restart => self.order(Order::Restart),
            Action::Slower => self.set_speed((self.speed() / 2.0).min(*SPEEDS.end())),
            Action::Faster => self.set_speed(self.speed() * 2.0),
            Action::Fit => (world.fitted, world.follows) = (Some(world.whole()), false),
            Action::Follow => world.follows = !world.follows && world.frame.selected.is_some(),
            Action::Deselect => {
                (world.follows, world.brush.edit, self.problem) = (false, None, None);
                self.order(Order::Deselect);
            }
            Action::Screenshot => {
                let mut capture = Capture::start(&self.gpu, world, &self.name, "png")?;
                capture.add(world)?;
                capture.finish().map(|notice| self.notify(notice))?;
            }
            Action::Record if self.recording.is_some() => self.stop_recording()?,
            // With no ffmpeg, a GIF will do.
            Action::Record => {
                let start = |extension| Capture::start(&self.gpu, world, &self.name, extension);
                self.recording = Some(start("mp4").or_else(|_| start("gif"))?);
            }
            Action::Save => {
                let path = fresh_path(&self.name, world.frame.scene.tick, "checkpoint");
                self.checkpoint = path.display().to_string();
                self.order(Order::Save(path));
            }
            Action::Open if self.checkpoint.trim().is_empty() => {
                self.notify("type a checkpoint's name first, or drop it here".into())
            }
            Action::Open => self.order(Order::Open(self.checkpoint.trim().into())),
            Action::Panels => self.shows_panels = !self.shows_panels,
            Action::Tool(nth) => world.take_tool(nth),
            Action::Quit => {}
        }
        Ok(())
    }
}
