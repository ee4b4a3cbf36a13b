//! Floor plans: a picture, brought down to one symbol a cell.

/// A symbol for each pixel or cell, row by row.
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub symbols: Vec<u8>,
}

/// Reads a PNG or PGM as it would look on white paper. The error is the cause, in words.
pub fn read(bytes: &[u8], symbol_of: impl Fn([u8; 3]) -> u8) -> Result<Grid, String> {
    let picture = super::picture::decode(bytes, |_| Ok(()))?.into_rgba8();
    let on_white = |[red, green, blue, alpha]: [u8; 4]| {
        [red, green, blue].map(|ink| 255 - (u16::from(255 - ink) * u16::from(alpha) / 255) as u8)
    };
    Ok(Grid {
        width: picture.width() as usize,
        height: picture.height() as usize,
        symbols: picture.pixels().map(|pixel| symbol_of(on_white(pixel.0))).collect(),
    })
}

impl Grid {
    /// The cells of `[x, y, width, height]`, row by row.
    pub fn cells_in(&self, [x, y, width, height]: [usize; 4]) -> impl Iterator<Item = usize> + use<> {
        let stride = self.width;
        (y..y + height).flat_map(move |row| row * stride + x..row * stride + x + width)
    }

    pub fn cropped(&self, rect: [usize; 4]) -> Self {
        Self { width: rect[2], height: rect[3], symbols: self.cells_in(rect).map(|cell| self.symbols[cell]).collect() }
    }

    /// Turns to `floor` whatever no square of `side` pixels of its own symbol covers: lettering, door swings and fringes.
    pub fn without_lines_thinner_than(self, side: usize, floor: u8) -> Self {
        let Self { width, symbols, .. } = &self;
        // The side of the largest square of one symbol that ends at each pixel, and then how far each full one reaches back.
        let mut square = vec![1_u8; symbols.len()];
        for at in (*width..symbols.len()).filter(|at| at % width > 0) {
            let before = [at - 1, at - width, at - width - 1]
                .map(|other| if symbols[other] == symbols[at] { square[other] } else { 0 });
            square[at] = (before.into_iter().min().unwrap_or(0) + 1).min(side as u8);
        }
        let mut kept = vec![floor; symbols.len()];
        for at in (0..symbols.len()).filter(|at| symbols[*at] != floor && usize::from(square[*at]) == side) {
            self.cells_in([at % width + 1 - side, at / width + 1 - side, side, side])
                .for_each(|cell| kept[cell] = symbols[at]);
        }
        Self { symbols: kept, ..self }
    }

    /// Cells of `pixels` a side. Each takes the symbol at its centre, so an opening one cell wide stays open.
    /// Where a wall passes between two centres, the cell that it runs through becomes wall, so the thinnest stays shut.
    pub fn scaled(&self, pixels: f64, is_wall: impl Fn(u8) -> bool) -> Self {
        let [width, height] = [self.width, self.height].map(|side| ((side as f64 / pixels).round() as usize).max(1));
        let centre = |cell: usize, side: usize| (((cell as f64 + 0.5) * pixels) as usize).min(side - 1);
        let pixel = |cell: usize| centre(cell / width, self.height) * self.width + centre(cell % width, self.width);
        let mut symbols: Vec<u8> = (0..width * height).map(|cell| self.symbols[pixel(cell)]).collect();
        for cell in 0..symbols.len() {
            let links =
                [(cell + 1, 1, (cell + 1) % width > 0), (cell + width, self.width, cell + width < symbols.len())];
            for (next, step, _) in links.into_iter().filter(|(.., exists)| *exists) {
                let between = || (pixel(cell)..pixel(next)).step_by(step);
                if let Some((along, wall)) = between().enumerate().find(|(_, at)| is_wall(self.symbols[*at]))
                    && !is_wall(symbols[cell])
                    && !is_wall(symbols[next])
                {
                    symbols[if 2 * along < between().len() { cell } else { next }] = self.symbols[wall];
                }
            }
        }
        Self { width, height, symbols }
    }
}
