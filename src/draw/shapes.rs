//! The built-in shapes, as distances from their outlines. A cell runs from -0.5 to 0.5, and ahead is up, at -y.

use crate::model::looks::Shape;
use glam::{Vec2, vec2};

/// A share of the agent's colour, and a share of white.
type Ink = [f32; 2];
const OWN: Ink = [1.0, 0.0];
const LIGHT: Ink = [0.55, 0.45];
const DARK: Ink = [0.6, 0.0];
const WHITE: Ink = [0.0, 1.0];
const BLACK: Ink = [0.0, 0.05];

fn disc(point: Vec2, centre: Vec2, radius: f32) -> f32 {
    point.distance(centre) - radius
}

fn stroke(point: Vec2, start: Vec2, end: Vec2, radius: f32) -> f32 {
    let along = ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
    disc(point, start.lerp(end, along), radius)
}

fn slab(point: Vec2, centre: Vec2, half: Vec2, rounding: f32) -> f32 {
    let outside = (point - centre).abs() - half + rounding;
    outside.max(Vec2::ZERO).length() + outside.max_element().min(0.0) - rounding
}

fn polygon(point: Vec2, corners: &[Vec2], rounding: f32) -> f32 {
    let (mut distance, mut sign) = (f32::MAX, 1.0);
    for (start, end) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        distance = distance.min(stroke(point, *start, *end, 0.0));
        if (start.y > point.y) != (end.y > point.y)
            && point.x < start.x + (point.y - start.y) / (end.y - start.y) * (end.x - start.x)
        {
            sign = -sign;
        }
    }
    sign * distance - rounding
}

/// The parts of a shape from the bottom up: how far `point` is outside each, and its ink.
fn parts(shape: Shape, point: Vec2) -> Vec<(f32, Ink)> {
    let (centre, folded) = (Vec2::ZERO, vec2(point.x.abs(), point.y));
    match shape {
        Shape::Tile => vec![(slab(point, centre, Vec2::splat(0.49), 0.04), OWN)],
        Shape::Square => vec![(slab(point, centre, Vec2::splat(0.45), 0.12), OWN)],
        Shape::Circle => vec![(disc(point, centre, 0.44), OWN)],
        Shape::Ring => vec![(disc(point, centre, 0.36).abs() - 0.09, OWN)],
        Shape::Diamond => {
            vec![(slab(Vec2::from_angle(45_f32.to_radians()).rotate(point), centre, Vec2::splat(0.37), 0.08), OWN)]
        }
        Shape::Star => {
            let corner = |nth: usize| Vec2::from_angle((36.0 * nth as f32 - 90.0).to_radians()) * [0.47, 0.2][nth % 2];
            vec![(polygon(point - vec2(0.0, 0.03), &std::array::from_fn::<_, 10, _>(corner), 0.03), OWN)]
        }
        Shape::Cross => [vec2(0.45, 0.15), vec2(0.15, 0.45)].map(|half| (slab(point, centre, half, 0.05), OWN)).into(),
        Shape::House => vec![
            (slab(point, vec2(0.0, 0.18), vec2(0.35, 0.27), 0.03), OWN),
            (polygon(point, &[vec2(0.0, -0.43), vec2(0.44, -0.07), vec2(-0.44, -0.07)], 0.03), DARK),
            (slab(point, vec2(0.0, 0.29), vec2(0.09, 0.16), 0.02), [0.25, 0.0]),
        ],
        Shape::Ghost => {
            let hem = point.y - 0.38 - 0.06 * (point.x * 22.5).cos();
            let body = stroke(point, vec2(0.0, -0.04), vec2(0.0, 1.0), 0.41).max(hem);
            let eye = vec2(0.16, -0.08);
            vec![(body, OWN), (disc(folded, eye, 0.11), WHITE), (disc(folded, eye + vec2(0.0, 0.02), 0.055), BLACK)]
        }
        Shape::Arrow => {
            vec![(polygon(point, &[vec2(0.0, -0.43), vec2(0.33, 0.35), vec2(0.0, 0.2), vec2(-0.33, 0.35)], 0.07), OWN)]
        }
        Shape::Person => vec![
            (stroke(folded, vec2(0.32, 0.05), vec2(0.27, -0.27), 0.1), DARK),
            (stroke(folded, vec2(0.0, 0.12), vec2(0.22, 0.08), 0.24), OWN),
            (disc(point, vec2(0.0, -0.01), 0.255), DARK),
            (disc(point, vec2(0.0, -0.03), 0.22), LIGHT),
        ],
        Shape::Bug => {
            let legs = [vec2(0.3, -0.2), vec2(0.36, 0.02), vec2(0.3, 0.3)]
                .map(|foot| stroke(folded, vec2(0.0, -0.04), foot, 0.028));
            let feeler = stroke(folded, vec2(0.03, -0.35), vec2(0.16, -0.5), 0.022);
            vec![
                (legs.into_iter().fold(feeler, f32::min), [0.8, 0.0]),
                (stroke(point, vec2(0.0, 0.24), vec2(0.0, 0.3), 0.185), OWN),
                (disc(point, vec2(0.0, -0.04), 0.12).min(disc(point, vec2(0.0, -0.27), 0.145)), OWN),
            ]
        }
        Shape::Animal => vec![
            (stroke(point, vec2(0.0, 0.0), vec2(0.0, 0.2), 0.28), OWN),
            (
                stroke(point, vec2(0.0, -0.35), vec2(0.0, -0.24), 0.15).min(stroke(
                    folded,
                    vec2(0.1, -0.24),
                    vec2(0.22, -0.22),
                    0.055,
                )),
                DARK,
            ),
        ],
        Shape::Mouth => vec![(disc(point, centre, 0.45).max(-0.5 * point.y - 0.87 * folded.x + 0.02), OWN)],
        Shape::Chair => vec![
            (slab(point, vec2(0.0, -0.02), vec2(0.36, 0.36), 0.12), OWN),
            (slab(point, vec2(0.0, 0.35), vec2(0.42, 0.1), 0.08), [0.85, 0.15]),
        ],
    }
}

/// The ink at `point`, times its opacity, and that opacity. `blur` is the size of a texel.
pub fn ink_at(shape: Shape, point: Vec2, blur: f32) -> [f32; 3] {
    let parts = parts(shape, point);
    let cover = |distance: f32| (0.5 - distance / blur).clamp(0.0, 1.0);
    // A dark rim keeps a shape apart from a bright field or from another of its colour.
    let outline = parts.iter().map(|(distance, _)| *distance).fold(f32::MAX, f32::min);
    let rim = if shape.turns() { 0.45 * cover(outline - 0.035) } else { 0.0 };
    parts.into_iter().fold([0.0, 0.0, rim], |under, (distance, [own, white])| {
        [0, 1, 2].map(|channel| under[channel] + ([own, white, 1.0][channel] - under[channel]) * cover(distance))
    })
}
