//! One texture that holds every sprite of a world, in a square grid.
//!
//! A picture keeps its colours. For anything else, red is the share of the agent's colour and green of white.

use super::shapes::ink_at;
use crate::gpu::Gpu;
use crate::model::looks::Sprite;
use glam::{Vec2, vec2};
use image::{Rgba, RgbaImage};

/// Texels along a sprite's side, and the cells that those span. The margin keeps neighbours from bleeding in.
pub const SIDE: u32 = 128;
pub const SPAN: f32 = 1.25;
pub const LEVELS: u32 = 6;

pub fn across(sprites: &[Sprite]) -> u32 {
    (sprites.len() as f64).sqrt().ceil().max(1.0) as u32
}

pub fn texture(gpu: &Gpu, sprites: &[Sprite]) -> wgpu::TextureView {
    let across = across(sprites);
    let mut image = RgbaImage::from_fn(across * SIDE, across * SIDE, |x, y| {
        let point = (vec2((x % SIDE) as f32 + 0.5, (y % SIDE) as f32 + 0.5) / SIDE as f32 - 0.5) * SPAN;
        let texel =
            sprites.get((y / SIDE * across + x / SIDE) as usize).map_or([0.0; 4], |sprite| texel(sprite, point));
        Rgba(texel.map(|share| (255.0 * share).round() as u8))
    });
    let texture = super::raster::texture(gpu, image.dimensions().into(), LEVELS, wgpu::TextureUsages::TEXTURE_BINDING);
    for level in 0..LEVELS {
        super::raster::upload(gpu, &texture, level, &image);
        image = image::imageops::thumbnail(&image, image.width() / 2, image.height() / 2);
    }
    texture.create_view(&wgpu::TextureViewDescriptor::default())
}

/// With its opacity multiplied in.
pub fn texel(sprite: &Sprite, point: Vec2) -> [f32; 4] {
    // The place in a grid of `size` that is centred in the cell.
    let within = |size: Vec2| {
        let place = (point * size.max_element() + size / 2.0).floor();
        (place.cmpge(Vec2::ZERO).all() && place.cmplt(size).all()).then(|| place.as_uvec2())
    };
    let [own, white, opacity] = match sprite {
        Sprite::Shape(shape) => ink_at(*shape, point, SPAN / SIDE as f32),
        Sprite::Art(rows) => {
            let place = within(vec2(rows[0].len() as f32, rows.len() as f32));
            let symbol = place.map(|place| char::from(rows[place.y as usize].as_bytes()[place.x as usize]));
            Sprite::INKS.iter().find(|(ink, _)| Some(*ink) == symbol).map_or([0.0; 3], |(_, ink)| *ink)
        }
        Sprite::Picture(picture) => {
            let place = within(vec2(picture.width() as f32, picture.height() as f32));
            let [red, green, blue, opacity] =
                place.map_or([0; 4], |place| picture[(place.x, place.y)].0).map(|byte| f32::from(byte) / 255.0);
            return [red * opacity, green * opacity, blue * opacity, opacity];
        }
    };
    [own, white, 0.0, opacity]
}
