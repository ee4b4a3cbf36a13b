//! Prefix sums, and the bitmap of open cells that `jump` and placement draw from.

use super::builder::{Builder, emit};
use super::library::TALLY;
use super::store::{Array, Column, Dial, Tally};
use super::{Compiler, Over, Pass};

pub const LEVELS: u32 = 3;
/// The entries that one workgroup numbers. See `scan.wgsl`.
pub const SCAN_BLOCK: u32 = 1024;

impl<'m> Compiler<'m> {
    /// Numbers a tally's entries. Their input is cleared for the next use, and a bitmap's is kept aside.
    pub fn scan(&mut self, tally: Tally) -> Vec<Pass> {
        (0..LEVELS).map(|level| self.scan_level(tally, level)).collect()
    }

    fn scan_level(&mut self, tally: Tally, level: u32) -> Pass {
        let array = Array::Tally(tally, level);
        let is_bitmap = level == 0 && matches!(tally, Tally::Ranks | Tally::Open);
        let mut b = self.kernel(format!("scan {}, level {level}", tally.name()));
        let input = b.column(array, Column::Input);
        emit!(b, "return {};", b.dial(Dial::Length(array)));
        b.function("entries() -> u32");
        emit!(b, "return {}(get_{input}(entry));", if is_bitmap { "countOneBits" } else { "u32" });
        b.function("weigh(entry: u32) -> u32");
        emit!(b, "set_{}(entry, before);", b.column(array, Column::Prefix));
        if is_bitmap {
            emit!(b, "set_{}(entry, get_{input}(entry));", b.column(array, Column::Kept));
        }
        emit!(b, "set_{input}(entry, 0u);");
        b.function("place(entry: u32, before: u32)");
        if level + 1 < LEVELS {
            emit!(b, "set_{}(block, total);", b.column(Array::Tally(tally, level + 1), Column::Input));
        }
        b.function("hand_up(block: u32, total: u32)");
        // Kernels that share a workgroup with others have fewer lanes than any shape of its own.
        let lanes = if b.compiler.shape.lanes < 16 { b.compiler.shape.lanes } else { 64 };
        b.seal(Over::Blocks(array), lanes, SCAN_BLOCK, "scan_block(group.y * groups.x + group.x, lane);")
    }

    /// Marks and numbers the cells for which `is_open` holds at `here`.
    pub fn open_cells(&mut self, name: &str, is_open: impl FnOnce(&mut Builder<'_, 'm>) -> String) -> Vec<Pass> {
        let words = self.model.grid.width.div_ceil(32);
        let mut b = self.kernel(name);
        emit!(b, "var bits = 0u;");
        emit!(b, "for (var bit = 0; bit < min(32, SIZE.x - 32 * column.x); bit++) {{");
        emit!(b, "here = vec2(32 * column.x + bit, column.y);");
        emit!(b, "take_dice(0u, vec2(pack_cell(here), 0u));");
        emit!(b, "bits |= u32({}) << u32(bit);", is_open(&mut b));
        b.line("}");
        b.repeat_turns(33);
        emit!(
            b,
            "set_{}(u32(column.y) * {words}u + u32(column.x), bits);",
            b.column(Array::Tally(Tally::Open, 0), Column::Input)
        );
        let pass = b.over_columns(words, 4);
        std::iter::once(pass).chain(self.scan(Tally::Open)).collect()
    }
}

impl Builder<'_, '_> {
    /// Makes the functions of `tally.wgsl` available for `tally`.
    pub fn tally(&mut self, tally: Tally) {
        for array in (0..LEVELS).map(|level| Array::Tally(tally, level)) {
            self.dial(Dial::Length(array));
            for column in [Column::Input, Column::Kept, Column::Prefix] {
                self.column(array, column);
            }
        }
        self.turns += 80;
        self.define(&TALLY.replace('$', &tally.name()));
        let words = self.model.grid.width.div_ceil(32);
        self.define(&format!(
            "fn open_cell(nth: u32) -> vec2<i32> {{\n    let found = open_find(nth);\n    \
             return vec2<i32>(vec2(found.x % {words}u * 32u + found.y, found.x / {words}u));\n}}"
        ));
    }

    /// For a kernel that runs what it has so far `times` over. Only the driver's loop limit can then be passed.
    pub fn repeat_turns(&mut self, times: u64) {
        self.turns = self.turns.saturating_mul(times);
        if self.turns > super::builder::MOST_TURNS {
            self.long_walk = self.long_walk.or(self.last_search);
        }
    }
}
