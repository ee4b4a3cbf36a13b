//! Pairs the figures of two scenes, so that agents glide from the one to the other.

use crate::codegen::draw::Figure;
use crate::model::Color;
use crate::model::looks::{KindLook, Layer, Looks, Sprite, SpriteId};
use crate::sim::Scene;
use glam::{Vec2, Vec4, vec2};
use std::f32::consts::{PI, TAU};

/// An agent that has gone farther than this, in cells, fades out and in instead.
const LONGEST_GLIDE: f32 = 8.0;

/// See `figure_corner` in `paint.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Instance {
    /// Each is a place counted from the scene's corner, an angle and a size.
    before: [f32; 4],
    after: [f32; 4],
    /// The fourth byte is 255 if the sprite takes this colour.
    color: [u8; 4],
    /// Doubled, plus 1 if it is mirrored.
    sprite: u32,
}

fn cell(figure: &Figure) -> [u32; 2] {
    figure.cell.map(u32::from)
}

struct Cast<'a> {
    looks: &'a Looks,
    corner: Vec2,
    instances: Vec<Instance>,
}

pub fn instances(looks: &Looks, before: Option<&Scene>, scene: &Scene) -> Vec<Instance> {
    let corner = Vec2::from(scene.area.corner.map(|side| side as f32));
    let mut cast = Cast { looks, corner, instances: Vec::with_capacity(scene.figures.len()) };
    let look = |figure: &Figure| looks.kinds.get(usize::from(figure.kind));
    let key = |figure: &Figure| (look(figure).map(|look| look.layer), figure.kind, figure.id);
    let partner = |figure: &Figure, other: &Scene| {
        let found = other.figures[other.figures.binary_search_by_key(&key(figure), key).ok()?];
        let apart = [0, 1].map(|axis| f32::from(found.cell[axis].abs_diff(figure.cell[axis])));
        (Vec2::from(apart).length() <= LONGEST_GLIDE).then_some(found)
    };
    let before = before.filter(|before| before.area.is_near && scene.area.is_near);
    for figure in &scene.figures {
        let earlier = match before {
            Some(before) if before.area.contains(cell(figure)) => partner(figure, before),
            _ => Some(*figure),
        };
        look(figure).into_iter().for_each(|look| cast.add(look, figure, earlier.as_ref(), true));
    }
    for figure in before.iter().flat_map(|before| &before.figures) {
        if let Some(look) =
            look(figure).filter(|_| scene.area.contains(cell(figure)) && partner(figure, scene).is_none())
        {
            cast.add(look, figure, Some(figure), false);
        }
    }
    cast.instances
}

impl Cast<'_> {
    fn add(&mut self, look: &KindLook, figure: &Figure, earlier: Option<&Figure>, stays: bool) {
        let mut after = stance(look, figure, self.corner);
        let mut before = earlier.map_or(after.with_w(0.0), |earlier| stance(look, earlier, self.corner));
        after.w = if stays { after.w } else { 0.0 };
        // The short way round.
        before.z = after.z + (before.z - after.z + PI).rem_euclid(TAU) - PI;
        let sprite = look.sprites.get(usize::from(figure.pose)).unwrap_or(&look.sprites[0]);
        let faces_left = look.layer == Layer::Movers && after.z > PI + 0.01;
        self.push([before, after], figure.color, *sprite, faces_left);
        if let Some(load) = figure.load.checked_sub(1).and_then(|load| look.loads.get(usize::from(load))) {
            let held = |stance: Vec4| {
                let ahead = 0.42 * stance.w * vec2(stance.z.sin(), -stance.z.cos());
                Vec4::new(stance.x + ahead.x, stance.y + ahead.y, stance.z, 0.5 * stance.w)
            };
            self.push([before, after].map(held), load.color, load.sprite, faces_left);
        }
    }

    fn push(&mut self, stances: [Vec4; 2], [red, green, blue]: Color, sprite: SpriteId, faces_left: bool) {
        let (turns, is_mirrored, takes_color) = match &self.looks.sprites[sprite] {
            Sprite::Shape(shape) => (shape.turns(), false, true),
            Sprite::Art(_) => (false, faces_left, true),
            Sprite::Picture(_) => (false, faces_left, false),
        };
        let [before, after] = stances.map(|stance| if turns { stance } else { stance.with_z(0.0) }.into());
        let color = [red, green, blue, if takes_color { u8::MAX } else { 0 }];
        self.instances.push(Instance { before, after, color, sprite: 2 * sprite as u32 + u32::from(is_mirrored) });
    }
}

/// Its place from `corner`, its angle and size.
fn stance(look: &KindLook, figure: &Figure, corner: Vec2) -> Vec4 {
    // Those who can share a cell each keep to a spot of their own in it.
    let luck = figure.id.wrapping_add(u32::from(figure.kind) << 20).wrapping_mul(0x9e37_79b9);
    let spot = vec2((luck >> 24) as f32, (luck.wrapping_mul(0x85eb_ca6b) >> 24) as f32) / 255.0 - 0.5;
    let stray = if look.shares_cells && look.layer == Layer::Movers { 0.4 * spot } else { Vec2::ZERO };
    let place = Vec2::from(figure.cell.map(f32::from)) - corner + 0.5 + stray;
    Vec4::new(place.x, place.y, (f32::from(figure.heading) / 128.0).to_radians(), look.size)
}

/// Where in the world one agent is drawn, if it is among the figures.
pub fn place_of(looks: &Looks, scenes: [Option<&Scene>; 2], kind: usize, id: u32, progress: f32) -> Option<Vec2> {
    let [after, before] = scenes.map(|scene| {
        let figure = scene?.figures.iter().find(|figure| (usize::from(figure.kind), figure.id) == (kind, id))?;
        Some(stance(looks.kinds.get(kind)?, figure, Vec2::ZERO).truncate().truncate())
    });
    let (after, before) =
        (after?, before.filter(|before| after.is_some_and(|after| before.distance(after) <= LONGEST_GLIDE)));
    Some(before.map_or(after, |before| before.lerp(after, progress)))
}
