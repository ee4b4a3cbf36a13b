//! Framing a world, and saving the picture.

use super::PendingFile;
use crate::codegen::Picture;
use crate::error::Result;
use crate::model::Grid;
use image::ImageEncoder;

const DEFAULT_SIDE: u32 = 1024;
const LARGEST_CELL: u32 = 48;

/// The whole world, centred in `size`. With no size, cells and pixels line up at about 1,024 pixels a side.
pub fn fit(grid: &Grid, size: Option<[u32; 2]>) -> Picture {
    let world = [grid.width, grid.height];
    let longest = grid.width.max(grid.height);
    let (size, cells_per_pixel) = match size {
        Some(size) => (size, (world[0] as f32 / size[0] as f32).max(world[1] as f32 / size[1] as f32)),
        None if longest <= DEFAULT_SIDE => {
            let pixels = (DEFAULT_SIDE / longest).min(LARGEST_CELL);
            (world.map(|side| side * pixels), 1.0 / pixels as f32)
        }
        None => {
            let cells = longest.div_ceil(DEFAULT_SIDE);
            return Picture {
                size: world.map(|side| side.div_ceil(cells)),
                origin: [0.0; 2],
                cells_per_pixel: cells as f32,
            };
        }
    };
    let origin = [0, 1].map(|axis| (world[axis] as f32 - size[axis] as f32 * cells_per_pixel) / 2.0);
    Picture { size, origin, cells_per_pixel }
}

pub fn write_png(mut file: PendingFile, [width, height]: [u32; 2], rgba: &[u8]) -> Result<()> {
    file.write_with(|writer| {
        let encoder = image::codecs::png::PngEncoder::new(writer);
        encoder.write_image(rgba, width, height, image::ExtendedColorType::Rgba8).map_err(std::io::Error::other)
    })?;
    file.commit()
}
