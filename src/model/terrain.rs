//! The map, kept once however often `repeat` tiles it.

use super::{FieldId, Grid, KindId, Number, Slot};

#[derive(Clone, Debug, Default)]
pub struct Terrain {
    /// The size before `repeat`.
    pub width: u32,
    pub height: u32,
    /// Indexes into `symbols`, row by row. Empty when the world has only a `size`.
    pub cells: Vec<u8>,
    /// The first is plain floor.
    pub symbols: Vec<Symbol>,
    /// Walls may have been built or removed while running, so kernels must allow for them anywhere.
    pub is_edited: bool,
}

/// What one map symbol puts in its cells.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub wall: bool,
    pub kind: Option<KindId>,
    /// An index into the kind's `origins`.
    pub origin: usize,
    pub slots: Vec<(Slot, Number)>,
    pub fields: Vec<(FieldId, f32)>,
    /// Cells with this symbol, before `repeat`.
    pub uses: u64,
}

impl Terrain {
    /// Where a cell of the whole world lies in the map before `repeat`.
    pub fn index(&self, x: u32, y: u32) -> usize {
        (y % self.height) as usize * self.width as usize + (x % self.width) as usize
    }

    pub fn at(&self, x: u32, y: u32) -> &Symbol {
        &self.symbols[self.cells.get(self.index(x, y)).map_or(0, |symbol| usize::from(*symbol))]
    }

    /// The cells of the whole world in which the map puts `kind`, in reading order. It reads one copy of the map.
    pub fn places(&self, grid: &Grid, kind: KindId) -> impl Iterator<Item = [u32; 2]> + use<> {
        let Self { width, height, .. } = *self;
        let is_wanted: Vec<bool> = self.symbols.iter().map(|symbol| symbol.kind == Some(kind)).collect();
        let in_row = |row: &[u8]| (0..width).filter(|x| is_wanted[usize::from(row[*x as usize])]).collect();
        let cells = if is_wanted.contains(&true) { &self.cells[..] } else { &[] };
        let rows: Vec<Vec<u32>> = cells.chunks(width as usize).map(in_row).collect();
        let copies = grid.width / width;
        (0..if rows.is_empty() { 0 } else { grid.height }).flat_map(move |y| {
            let row = &rows[(y % height) as usize];
            (0..copies).flat_map(|copy| row.iter().map(move |x| [copy * width + x, y])).collect::<Vec<_>>()
        })
    }

    pub fn has_walls(&self) -> bool {
        self.is_edited || self.symbols.iter().any(|symbol| symbol.wall && symbol.uses > 0)
    }

    /// The cells of the whole world whose symbol passes `test`.
    pub fn count(&self, grid: &Grid, test: impl Fn(&Symbol) -> bool) -> u64 {
        let copies = u64::from(grid.width / self.width) * u64::from(grid.height / self.height);
        copies * self.symbols.iter().filter(|symbol| test(symbol)).map(|symbol| symbol.uses).sum::<u64>()
    }
}
