//! The strip below a picture: a caption, then the legend of fields and kinds.
//!
//! Every item has a fixed width, so nothing shifts as the numbers change.

use super::swatch::{self, swatch};
use crate::model::looks::{Layer, Looks, SpriteId};
use crate::model::{Color, DAY, FieldId, Micros, Model};
use crate::sim::{Layers, Scale, Value};
use egui::{Align2, Color32, FontId, Pos2, Rect, Vec2, pos2, vec2};

const ROW: f32 = 22.0;
const MARGIN: f32 = 12.0;
const GAP: f32 = 16.0;
const BAR: f32 = 56.0;
/// Room for a number.
const FIGURE: f32 = 52.0;
const SWATCH: f32 = swatch::SIDE + 2.0;
/// A kind with more poses than this gets one entry for them all.
const MOST_POSES: usize = 8;
const BRIGHT: Color32 = Color32::from_rgb(240, 242, 248);
const DIM: Color32 = Color32::from_rgb(170, 177, 194);

/// What changes from frame to frame.
#[derive(Clone, Debug, Default)]
pub struct Caption {
    pub clock: String,
    pub metrics: Vec<Value>,
}

impl Caption {
    pub fn new(model: &Model, ticks: u32, time: Micros, metrics: Vec<Value>) -> Self {
        let (clock, tick) = (&model.clock, format!("tick {ticks}"));
        let seconds = time / 1_000_000;
        let date = clock.date(time).filter(|_| clock.start != crate::model::Clock::USUAL_START);
        let clock = match date {
            Some(date) if clock.dt >= 86_400.0 => format!("{}   {tick}", date.strftime("%a %-d %b %Y")),
            Some(date) if clock.dt >= 60.0 => format!("{}   {tick}", date.strftime("%a %-d %b %H:%M")),
            Some(date) => format!("{}   {tick}", date.strftime("%a %-d %b %H:%M:%S")),
            None if clock.dt == 1.0 && seconds == ticks.into() => tick,
            None if clock.dt >= 86_400.0 => format!("day {}   {tick}", time / DAY),
            None => format!("{}:{:02}:{:02}   {tick}", seconds / 3600, seconds / 60 % 60, seconds % 60),
        };
        Self { clock, metrics }
    }
}

#[derive(Clone, Debug)]
enum Item {
    Title(String),
    /// With a text as long as it can get.
    Clock(String),
    Metric(usize, String),
    Field(FieldId),
    Kind {
        name: String,
        colors: Vec<Color>,
        sprite: SpriteId,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Footer {
    /// Each starts a new row.
    groups: Vec<Vec<Item>>,
}

fn font() -> FontId {
    FontId::proportional(14.0)
}

fn paint_color([red, green, blue]: Color) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

impl Footer {
    /// Adds a row with any title, the clock, and the metrics with these indexes.
    pub fn with_caption(mut self, model: &Model, title: Option<&str>, metrics: &[usize]) -> Self {
        let end = crate::model::micros(f64::from(model.ticks) * model.clock.dt);
        let longest = Caption::new(model, model.ticks, end, Vec::new()).clock;
        let title = title.map(|title| Item::Title(title.replace(char::is_control, " ")));
        let metrics = metrics.iter().map(|metric| Item::Metric(*metric, model.metrics[*metric].name.replace('_', " ")));
        self.groups.push(title.into_iter().chain([Item::Clock(longest + "00")]).chain(metrics).collect());
        self
    }

    pub fn with_legend(mut self, looks: &Looks, layers: &Layers) -> Self {
        let mut items = Vec::new();
        let shown = looks.kinds.iter().zip(&layers.kinds).filter(|(_, is_shown)| **is_shown).map(|(look, _)| look);
        let (movers, fixed): (Vec<_>, Vec<_>) = shown.partition(|look| look.layer == Layer::Movers);
        for look in movers.into_iter().chain(fixed) {
            let name = look.name.replace('_', " ");
            if look.poses.is_empty() || look.poses.len() > MOST_POSES {
                let colors = look.colors.iter().copied().take(MOST_POSES).collect();
                items.push(Item::Kind { name, colors, sprite: look.sprites[0] });
                continue;
            }
            for (nth, (pose, color)) in look.poses.iter().zip(&look.colors).enumerate() {
                let name = if nth == 0 { format!("{name}: {pose}") } else { pose.clone() }.replace('_', " ");
                items.push(Item::Kind { name, colors: vec![*color], sprite: look.sprites[nth] });
            }
        }
        items.extend((0..layers.fields.len()).filter(|field| layers.fields[*field].is_shown).map(Item::Field));
        self.groups.extend((!items.is_empty()).then_some(items));
        self
    }

    /// Each item's place in a strip `width` points wide, and the strip's height.
    fn arrange(&self, canvas: &egui::Painter, looks: &Looks, width: f32) -> (Vec<(Pos2, &Item)>, f32) {
        let measure = |text: &str| canvas.layout_no_wrap(text.into(), font(), DIM).size().x;
        let (mut placed, mut top) = (Vec::new(), MARGIN / 2.0);
        for group in &self.groups {
            let mut left = MARGIN;
            for item in group {
                let needed = match item {
                    Item::Title(text) | Item::Clock(text) => measure(text),
                    Item::Metric(_, name) => measure(name) + 6.0 + FIGURE,
                    Item::Field(field) => measure(&looks.fields[*field].name) + BAR + 2.0 * FIGURE + 12.0,
                    Item::Kind { name, colors, .. } => SWATCH * colors.len() as f32 + 2.0 + measure(name),
                };
                if left > MARGIN && left + needed > width - MARGIN {
                    (left, top) = (MARGIN, top + ROW);
                }
                placed.push((pos2(left, top + ROW / 2.0), item));
                left += needed + GAP;
            }
            top += ROW;
        }
        (placed, if self.groups.is_empty() { 0.0 } else { top + MARGIN / 2.0 })
    }

    pub fn height(&self, canvas: &egui::Painter, looks: &Looks, width: f32) -> f32 {
        self.arrange(canvas, looks, width).1
    }

    pub fn paint(&self, canvas: &egui::Painter, strip: Rect, looks: &Looks, caption: &Caption, scales: &[Scale]) {
        let write =
            |at: Pos2, text: &str, color| canvas.text(at, Align2::LEFT_CENTER, text, font(), color).right_center();
        for (place, item) in self.arrange(canvas, looks, strip.width()).0 {
            let at = strip.min + place.to_vec2();
            match item {
                Item::Title(title) => _ = write(at, title, Color32::WHITE),
                Item::Clock(_) => _ = write(at, &caption.clock, BRIGHT),
                Item::Metric(metric, name) => {
                    let value = caption.metrics.get(*metric).map_or(String::new(), number);
                    write(write(at, name, DIM) + vec2(6.0, 0.0), &value, BRIGHT);
                }
                Item::Kind { name, colors, sprite } => {
                    for (nth, color) in colors.iter().enumerate() {
                        let corner = at + vec2(SWATCH * nth as f32, -swatch::SIDE / 2.0);
                        let (place, whole) = (
                            Rect::from_min_size(corner.round(), Vec2::splat(swatch::SIDE)),
                            Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0)),
                        );
                        canvas.image(
                            swatch(canvas.ctx(), &looks.sprites[*sprite], *color),
                            place,
                            whole,
                            Color32::WHITE,
                        );
                    }
                    write(at + vec2(SWATCH * colors.len() as f32 + 2.0, 0.0), name, DIM);
                }
                Item::Field(field) => {
                    let (look, scale) = (&looks.fields[*field], scales.iter().find(|scale| scale.field == *field));
                    let mut bar = egui::Mesh::default();
                    for step in 0..=32 {
                        let share = step as f32 / 32.0;
                        let color = paint_color(look.color_at(share));
                        [-5.0, 5.0]
                            .into_iter()
                            .for_each(|side| bar.colored_vertex(at + vec2(BAR * share, side), color));
                        (2 * step..2 * step + 2)
                            .filter(|_| step > 0)
                            .for_each(|last| bar.add_triangle(last - 2, last - 1, last));
                    }
                    canvas.add(bar);
                    let end = write(at + vec2(BAR + 6.0, 0.0), &look.name.replace('_', " "), DIM) + vec2(6.0, 0.0);
                    canvas.text(
                        end,
                        Align2::LEFT_CENTER,
                        scale.map_or(String::new(), range),
                        FontId::proportional(12.0),
                        DIM,
                    );
                }
            }
        }
    }
}

fn range(scale: &Scale) -> String {
    let label = |level: f32| match f64::from(level) * std::f64::consts::LOG10_2 {
        _ if !scale.is_log => rounded(level.into(), 3),
        // A scent reaches far below what any float holds.
        power if power < -3.0 => format!("1e{}", power.round()),
        power => rounded(10_f64.powf(power), 2),
    };
    let show = |[low, high]: [String; 2]| format!("{low} to {high}{}", if scale.is_log { ", log" } else { "" });
    scale.levels.map_or("none".into(), |levels| show(levels.map(label)))
}

/// A value in at most about eight characters.
pub fn number(value: &Value) -> String {
    match value {
        Value::Null => "–".into(),
        Value::Int(whole) if whole.unsigned_abs() >= 100_000_000 => rounded(*whole as f64, 4),
        Value::Float(float) => rounded((*float).into(), 4),
        other => other.to_string(),
    }
}

fn rounded(value: f64, digits: i32) -> String {
    let power = value.abs().log10().floor() as i32;
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    } else if !(-3..digits + 3).contains(&power) {
        return format!("{value:.0$e}", digits as usize / 2);
    }
    let text = format!("{value:.0$}", (digits - 1 - power).max(0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
