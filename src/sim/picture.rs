//! Draws a world.

use super::Sim;
use super::engine::Output;
use crate::codegen::{PIXEL_WORDS, Picture};
use crate::error::Result;

impl Sim {
    /// Draws the current tick, as RGBA bytes row by row.
    pub fn draw(&mut self, picture: Picture) -> Result<Vec<u8>> {
        let [width, height] = picture.size;
        let header = u64::from(Picture::header_words(&self.model));
        let most_rows =
            ((self.layout().limits.binding / 4 - header) / u64::from(PIXEL_WORDS * width)).clamp(1, height.into());
        let mut bytes = Vec::new();
        for top in (0..height).step_by(most_rows as usize) {
            let origin = [picture.origin[0], picture.origin[1] + top as f32 * picture.cells_per_pixel];
            // One row more than is kept, so that even the last strip has a bin for each row of cells that it shows.
            let strip = Picture { size: [width, (most_rows as u32).min(height - top + 1)], origin, ..picture };
            let pixels = width * strip.size[1];
            let buffer = self.gpu().storage("picture", 4 * (header + u64::from(PIXEL_WORDS) * u64::from(pixels)))?;
            self.gpu().write(&buffer, 0, &strip.words());
            let list = self.engine.bind(&self.program, &self.program.draw, Some(Output { buffer: &buffer, pixels }))?;
            self.finish(self.now, self.engine.run(&[(&list.dispatches, self.now)]))?;
            bytes.extend(bytemuck::cast_slice(&self.gpu().read(&buffer, header..header + u64::from(pixels))?));
        }
        bytes.truncate(4 * width as usize * height as usize);
        Ok(bytes)
    }
}
