//! Where a picture looks, and how that changes over a film.

use crate::model::Grid;
use crate::sim::Area;
use glam::DVec2;

/// From this many pixels a cell, agents are drawn one by one.
const NEAR: f64 = 3.5;
/// A larger bin could overflow its sums.
const MOST_SHIFT: u32 = 11;

/// Left, top, width and height, in cells.
pub type Region = [f64; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In cells.
    pub centre: DVec2,
    /// Pixels a cell.
    pub scale: f64,
}

impl Camera {
    /// Shows all of `region` in a picture of `size` pixels.
    pub fn fit([left, top, width, height]: Region, size: DVec2) -> Self {
        let extent = DVec2::new(width, height);
        Self { centre: DVec2::new(left, top) + extent / 2.0, scale: (size / extent).min_element().max(1e-6) }
    }

    /// The place in the world at `pixel`, which counts from the picture's centre.
    pub fn place_at(&self, pixel: DVec2) -> DVec2 {
        self.centre + pixel / self.scale
    }

    pub fn pixel_of(&self, place: DVec2) -> DVec2 {
        (place - self.centre) * self.scale
    }

    /// Changes the scale, keeping what is at `pixel` where it is.
    pub fn zoom_to(&mut self, scale: f64, pixel: DVec2) {
        *self = Self { centre: self.place_at(pixel) - pixel / scale, scale };
    }

    /// What must be surveyed for a picture of `size` pixels. Bins are fixed to the world, so a pan changes none.
    pub fn area(&self, grid: &Grid, size: DVec2, most_bins: u32) -> Area {
        let world = DVec2::new(grid.width.into(), grid.height.into());
        // Figures can reach into the picture from a few cells outside it.
        let reach = size / 2.0 / self.scale + 8.0;
        let [first, last] =
            [-reach, reach].map(|offset| (self.centre + offset).clamp(DVec2::ZERO, world - 1.0).as_uvec2());
        let mut shift = ((-self.scale.log2()).round().max(0.0) as u32).min(MOST_SHIFT);
        while ((last >> shift) - (first >> shift)).max_element() >= most_bins {
            shift += 1;
        }
        Area {
            corner: (first >> shift << shift).into(),
            bins: ((last >> shift) - (first >> shift) + 1).into(),
            shift,
            is_near: self.scale >= NEAR && shift == 0,
        }
    }
}

/// The regions that a film shows at some of its ticks, in order.
#[derive(Clone, Debug)]
pub struct Route {
    first: (u32, Region),
    rest: Vec<(u32, Region)>,
}

impl Route {
    /// `start` holds from tick 0, unless a keyframe is there.
    pub fn new(start: Region, mut keyframes: Vec<(u32, Region)>) -> Self {
        keyframes.sort_by_key(|(tick, _)| *tick);
        Self { first: keyframes.first().copied().filter(|(tick, _)| *tick == 0).unwrap_or((0, start)), rest: keyframes }
    }

    pub fn start(&self) -> Region {
        self.first.1
    }

    /// Each move eases in and out. It zooms at an even rate, about the one point that both of its ends share.
    pub fn camera(&self, tick: f64, size: DVec2) -> Camera {
        let passed = self.rest.partition_point(|(at, _)| f64::from(*at) <= tick);
        let (start, from) = self.rest[..passed].last().unwrap_or(&self.first);
        let from = Camera::fit(*from, size);
        let Some((end, to)) = self.rest.get(passed) else { return from };
        let (to, time) = (Camera::fit(*to, size), (tick - f64::from(*start)) / f64::from(end - start));
        let eased = time * time * (3.0 - 2.0 * time);
        let ratio = from.scale / to.scale;
        let gone = if (ratio - 1.0).abs() < 1e-6 { eased } else { (ratio.powf(eased) - 1.0) / (ratio - 1.0) };
        Camera { centre: from.centre.lerp(to.centre, gone), scale: from.scale / ratio.powf(eased) }
    }
}
