//! A kind's sprite in its colour, small, for the legend.

use super::atlas::texel;
use crate::model::Color;
use crate::model::looks::Sprite;
use egui::{Color32, ColorImage, Context, Id, TextureHandle, TextureId, TextureOptions};
use glam::{Vec2, vec2};

/// In points. It is drawn with twice as many texels, which smooths it.
pub const SIDE: f32 = 16.0;
const TEXELS: usize = 2 * SIDE as usize;

/// The context keeps each one, because the window lays its legend out on every frame.
pub fn swatch(context: &Context, sprite: &Sprite, color: Color) -> TextureId {
    let id = match sprite {
        Sprite::Shape(shape) => Id::unique((*shape as u8, color)),
        Sprite::Art(rows) => Id::unique((rows, color)),
        // A picture may be huge, so a sample of it stands for it.
        Sprite::Picture(picture) => Id::unique(picture.iter().step_by((picture.len() / 4096) | 1).collect::<Vec<_>>()),
    };
    let known = context.data(|data| data.get_temp::<TextureHandle>(id));
    let texture = known.unwrap_or_else(|| context.load_texture("swatch", image(sprite, color), TextureOptions::LINEAR));
    context.data_mut(|data| data.get_temp_mut_or(id, texture).id())
}

fn image(sprite: &Sprite, color: Color) -> ColorImage {
    let pixel = |index: usize| {
        let point: Vec2 = (vec2((index % TEXELS) as f32, (index / TEXELS) as f32) + 0.5) / TEXELS as f32 - 0.5;
        let ink = texel(sprite, point);
        let [red, green, blue] = [0, 1, 2].map(|channel| match sprite {
            Sprite::Picture(_) => 255.0 * ink[channel],
            _ => ink[0] * f32::from(color[channel]) + 255.0 * ink[1],
        } as u8);
        Color32::from_rgba_premultiplied(red, green, blue, (255.0 * ink[3]) as u8)
    };
    ColorImage::new([TEXELS; 2], (0..TEXELS * TEXELS).map(pixel).collect())
}
