//! Speech bubbles.

use super::{Painter, Shot};
use crate::codegen::draw::SPEECH;
use egui::{Color32, FontId, Rect, Shape, Stroke, pos2, vec2};
use glam::DVec2;

/// Pixels a cell from which bubbles show.
const CLOSE_ENOUGH: f64 = 8.0;
const MOST_BUBBLES: usize = 100;
const PAPER: Color32 = Color32::from_rgb(248, 249, 252);

/// Paints a bubble over each cell where something has just been said. One that would hide another goes below instead.
pub fn paint_speech(canvas: &egui::Painter, painter: &Painter, shot: &Shot) {
    let Some(scene) = painter.scene().filter(|_| shot.camera.scale >= CLOSE_ENOUGH) else { return };
    let points = |pixels: f64| pixels as f32 / canvas.pixels_per_point();
    let [left, top, width, height] = shot.viewport.map(|side| points(side.into()));
    let frame = Rect::from_min_size(pos2(left, top), vec2(width, height));
    let (canvas, cell) = (canvas.with_clip_rect(frame), points(shot.camera.scale));
    let mut placed: Vec<Rect> = Vec::new();
    for figure in scene.figures.iter().filter(|figure| figure.kind == SPEECH) {
        let pixel = shot.camera.pixel_of(DVec2::from(figure.cell.map(f64::from)) + 0.5);
        let speaker = frame.center() + vec2(points(pixel.x), points(pixel.y));
        let Some(phrase) = painter.looks().phrases.get(figure.id as usize) else { continue };
        if !frame.contains(speaker) || placed.len() == MOST_BUBBLES {
            continue;
        }
        let font = FontId::proportional((0.4 * cell).round().clamp(11.0, 18.0));
        let text = canvas.layout(phrase.chars().take(200).collect(), font, Color32::BLACK, 220.0);
        let size = text.size() + vec2(14.0, 8.0);
        let bubble = |side: f32| {
            let x = speaker.x.min(frame.right() - size.x / 2.0).max(frame.left() + size.x / 2.0);
            (side, Rect::from_center_size(pos2(x, speaker.y + side * (0.4 * cell + 7.0 + size.y / 2.0)), size))
        };
        let is_clear = |(_, rect): &(f32, Rect)| {
            frame.expand(1.0).contains_rect(*rect) && !placed.iter().any(|other| other.intersects(*rect))
        };
        let Some((side, rect)) = [-1.0, 1.0].map(bubble).into_iter().find(is_clear) else { continue };
        let tip = speaker + vec2(0.0, side * 0.4 * cell);
        let tail = vec![tip, tip + vec2(side * 5.0, side * 8.0), tip + vec2(-side * 5.0, side * 8.0)];
        canvas.add(Shape::convex_polygon(tail, PAPER, Stroke::NONE));
        canvas.rect_filled(rect, 7.0, PAPER);
        canvas.galley(rect.center() - text.size() / 2.0, text, Color32::BLACK);
        placed.push(rect);
    }
}
