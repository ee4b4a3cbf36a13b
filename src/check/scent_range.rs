//! Warns of maps whose paths are longer than a scent can carry.

use crate::diagnostic::Diagnostic;
use crate::model::{Field, Model, Physics};
use std::collections::VecDeque;

/// Halvings between a source and the faintest scent that a cell can hold.
const RANGE_BITS: f32 = 65_350.0;
/// Halvings a cell in a corridor one cell wide, and at most in any wider one.
const NARROW_BITS: f32 = 1.9;
const WIDE_BITS: f32 = 1.39;
/// Searching a larger world would hold up every start, so there only the map before `repeat` is searched.
const MOST_CELLS: u64 = 1 << 26;

pub fn warnings(model: &Model) -> Vec<Diagnostic> {
    let scents = model.fields.iter().filter(|field| matches!(field.physics, Physics::Scent { .. }));
    let warn = |field: &Field| {
        let Reach { bits, steps, cell: [x, y] } = Search::new(model)?.farthest_from_sources(field)?;
        let message = format!("paths on this map outrun the scent `{}`, which carries about 34,000 cells", field.name);
        let hint = format!(
            "[{x}, {y}] can be {steps} cells from a source, and a climber there would find no slope; \
             use `type = \"distance\"` and `descend({})`",
            field.name
        );
        (bits > RANGE_BITS).then(|| Diagnostic::new(field.span, message).hint(hint))
    };
    scents.filter_map(warn).collect()
}

#[derive(Clone, Copy)]
struct Reach {
    bits: f32,
    steps: u32,
    cell: [u32; 2],
}

struct Search<'a> {
    model: &'a Model,
    size: [u32; 2],
    /// Cells that scent passes through.
    open: Vec<bool>,
}

impl<'a> Search<'a> {
    /// None where no path can be long enough to matter.
    fn new(model: &'a Model) -> Option<Self> {
        let (grid, terrain) = (&model.grid, &model.terrain);
        if terrain.cells.is_empty() || (model.floor_cells() as f32) < RANGE_BITS / NARROW_BITS {
            return None;
        }
        let size = if grid.cells() > MOST_CELLS { [terrain.width, terrain.height] } else { [grid.width, grid.height] };
        let is_obstacle: Vec<bool> = model.kinds.iter().map(|kind| kind.solid && kind.is_fixed()).collect();
        let is_open = |(x, y)| {
            let symbol = terrain.at(x, y);
            !symbol.wall && !symbol.kind.is_some_and(|kind| is_obstacle[kind])
        };
        let open = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (x, y))).map(is_open).collect();
        Some(Self { model, size, open })
    }

    fn index(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    fn cells(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [width, height] = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    /// The open cell at an offset, if there is one.
    fn step(&self, [x, y]: [u32; 2], [dx, dy]: [i32; 2]) -> Option<[u32; 2]> {
        let along = |at: u32, by: i32, side: u32| match at.wrapping_add_signed(by) {
            next if next < side => Some(next),
            _ => self.model.grid.wrap.then_some(if by < 0 { side - 1 } else { 0 }),
        };
        Some([along(x, dx, self.size[0])?, along(y, dy, self.size[1])?]).filter(|cell| self.open[self.index(*cell)])
    }

    fn farthest_from_sources(&self, field: &Field) -> Option<Reach> {
        let kinds: Vec<usize> = field.sources.iter().map(|source| self.model.selectors[source.selector].kind).collect();
        let is_source =
            |[x, y]: &[u32; 2]| self.model.terrain.at(*x, *y).kind.is_some_and(|kind| kinds.contains(&kind));
        let mut starts: Vec<[u32; 2]> = self.cells().filter(is_source).collect();
        let positions = kinds.iter().flat_map(|kind| self.model.kinds[*kind].positions());
        starts.extend(positions.map(|[x, y]| [x % self.size[0], y % self.size[1]]));
        if starts.is_empty() && !kinds.is_empty() {
            // The sources may land anywhere, so start from the far end of each region.
            let mut seen = vec![false; self.open.len()];
            let far_end = |cell| (self.open[self.index(cell)]).then(|| self.farthest(&[cell], &mut seen)).flatten();
            starts = self.cells().filter_map(far_end).map(|reach| reach.cell).collect();
        }
        self.farthest(&starts, &mut vec![false; self.open.len()])
    }

    fn farthest(&self, starts: &[[u32; 2]], seen: &mut [bool]) -> Option<Reach> {
        let mut visit = |cell: &[u32; 2]| !std::mem::replace(&mut seen[self.index(*cell)], true);
        let mut queue: VecDeque<Reach> =
            starts.iter().copied().filter(&mut visit).map(|cell| Reach { bits: 0.0, steps: 0, cell }).collect();
        let mut farthest: Option<Reach> = None;
        while let Some(reach) = queue.pop_front() {
            let is_open = |offset| self.step(reach.cell, offset).is_some();
            let in_square = |[dx, dy]: [i32; 2]| is_open([dx, 0]) && is_open([0, dy]) && is_open([dx, dy]);
            let cost =
                if [[1, 1], [1, -1], [-1, 1], [-1, -1]].into_iter().any(in_square) { WIDE_BITS } else { NARROW_BITS };
            let neighbours =
                [[1, 0], [-1, 0], [0, 1], [0, -1]].into_iter().filter_map(|offset| self.step(reach.cell, offset));
            queue.extend(neighbours.filter(&mut visit).map(|cell| Reach {
                bits: reach.bits + cost,
                steps: reach.steps + 1,
                cell,
            }));
            farthest = farthest.filter(|best| best.bits >= reach.bits).or(Some(reach));
        }
        farthest
    }
}
