//! The stencil kernel for diffusion, scent and lures, generated from its shape.
//!
//! An invocation marches down a strip of columns. Each row that it loads passes through every sweep
//! in registers, one row further behind at each, so a cell is loaded and stored once for all of them.
//! The strip is one cell wider on each side for each sweep, and neighbouring strips repeat that work.

use super::builder::{Builder, emit};
use super::fields::masks;
use super::store::Plane;
use super::{Compiler, Over, Pass};
use crate::model::{FieldId, Physics};

struct Strip {
    field: FieldId,
    /// For scent and lures, which are whole numbers: the word that lies beyond the edge of the world.
    /// Heat sees its mirror image there instead.
    beyond: Option<&'static str>,
    is_lure: bool,
    columns: u32,
    sweeps: u32,
    /// The masks that the field has, by their names in the kernel.
    masks: Vec<(&'static str, Plane)>,
}

impl Strip {
    /// The columns that are still right after `sweep` sweeps, counting from the strip's left margin.
    fn span(&self, sweep: u32) -> std::ops::Range<u32> {
        sweep..self.columns + 2 * self.sweeps - sweep
    }

    /// A mask's bit, as 0 or 1, in the row loaded `age` rows ago. None if the field has no such mask.
    fn bit(&self, mask: &str, age: u32, column: u32) -> Option<String> {
        let has_mask = self.masks.iter().any(|(name, _)| *name == mask);
        has_mask.then(|| format!("(({mask}{age}[{}] >> {}u) & 1u)", column / 32, column % 32))
    }
}

impl Compiler<'_> {
    /// The passes of one tick. There is an odd number, so that the last writes the field's new copy.
    pub fn stencil(&mut self, field: FieldId) -> Vec<Pass> {
        let declared = &self.model.fields[field];
        if !matches!(declared.physics, Physics::Scent { .. } | Physics::Diffusion { .. } | Physics::Lure { .. }) {
            return Vec::new();
        }
        let substeps = declared.sweeps();
        let count = substeps.div_ceil(self.shape.sweeps) | 1;
        let (fewer, with_more) = (substeps / count, substeps % count);
        let short = self.strip_kernel(field, fewer);
        let long = if with_more > 0 { self.strip_kernel(field, fewer + 1) } else { short };
        let pass = |index| Pass {
            reads_old: index % 2 == 0,
            is_last_sweep: index + 1 == count,
            ..if index < with_more { long } else { short }
        };
        (0..count).map(pass).collect()
    }

    fn strip_kernel(&mut self, id: FieldId, sweeps: u32) -> Pass {
        let (model, shape) = (self.model, self.shape);
        let (field, grid) = (&model.fields[id], &model.grid);
        // A lure's obstacles and sources are told by their values.
        let is_lure = matches!(field.physics, Physics::Lure { .. });
        let (has_held, has_closed) = if is_lure { (false, false) } else { masks(model, field) };
        let masks =
            [has_held.then_some(("held", Plane::Held(id))), has_closed.then_some(("closed", Plane::Closed(id)))];
        // A small world gets narrow strips, which fill the lanes and compile quickly.
        let columns = shape.columns.min(16 * sweeps).min(grid.width.div_ceil(8).next_power_of_two().max(4));
        let beyond =
            if is_lure { Some("BLOCKED") } else { matches!(field.physics, Physics::Scent { .. }).then_some("0u") };
        let strip = Strip { field: id, beyond, is_lure, columns, sweeps, masks: masks.into_iter().flatten().collect() };
        // Short strips keep memory access close to row order, but each starts `sweeps` rows early and ends as many late.
        let rows = 16 * sweeps - 8;

        let mut b = self.kernel(format!("{}: {sweeps} sweep{}", field.name, if sweeps == 1 { "" } else { "s" }));
        b.reach = sweeps;
        emit!(b, "let left = i32(strip * {columns}u);");
        emit!(b, "let top = i32(window.start + band * {rows}u);");
        emit!(b, "let bottom = min(top + {rows}, i32(window.end));");
        emit!(b, "if left >= SIZE.x {{ return; }}");
        b.declare_rows(&strip);
        emit!(b, "var y = top - {sweeps};");
        b.line("loop {");
        b.load_row(&strip);
        (1..=sweeps).for_each(|sweep| b.sweep(&strip, sweep));
        b.store_row(&strip);
        emit!(b, "y++;");
        emit!(b, "if y >= bottom + {sweeps} {{ break; }}");
        b.line("}");
        b.function("march(strip: u32, band: u32)");
        b.finish(
            Over::Rows { columns: grid.width.div_ceil(columns), rows },
            1,
            "march(group.x * LANES + lane, group.y);",
        )
    }
}

impl Builder<'_, '_> {
    fn declare_rows(&mut self, strip: &Strip) {
        let zero = if strip.beyond.is_some() { "0u" } else { "0.0" };
        for sweep in 0..strip.sweeps {
            let declare = |column| format!("var up{sweep}_{column} = {zero}; var mid{sweep}_{column} = {zero};");
            emit!(self, "{}", strip.span(sweep).map(declare).collect::<Vec<_>>().join(" "));
        }
        for (mask, _) in &strip.masks {
            (0..strip.sweeps + 2).for_each(|age| emit!(self, "var {mask}{age} = vec2(0u);"));
        }
        emit!(self, "let right = min(left + {}, SIZE.x);", strip.columns);
        for step in 0..strip.sweeps {
            emit!(self, "let west{step} = extend(left - 1 - {step}, SIZE.x);");
            emit!(self, "let east{step} = extend(right + {step}, SIZE.x);");
        }
        if let Physics::Diffusion { spread, decay, .. } = self.model.fields[strip.field].physics {
            emit!(self, "let rate = 0.25 * {};", self.setting(spread));
            emit!(self, "let is_last = window.is_last_sweep != 0u;");
            emit!(self, "let keep = 1.0 - {};", self.setting(decay));
        }
    }

    fn load_row(&mut self, strip: &Strip) {
        emit!(self, "let row = extend(y, SIZE.y);");

        emit!(self, "let is_lost = {} && u32(y) >= u32(SIZE.y);", strip.beyond.is_some() && !self.model.grid.wrap);
        for (mask, plane) in &strip.masks {
            (0..=strip.sweeps).rev().for_each(|age| emit!(self, "{mask}{} = {mask}{age};", age + 1));
            let plane = self.plane(*plane);
            let first = self.bind(format!("u32(left + 32 - {})", strip.sweeps));
            let words: Vec<String> = (0..=strip.span(0).end.div_ceil(32))
                .map(|word| self.bind(format!("get_{plane}(vec2(i32({first} / 32u) + {word}, row))")))
                .collect();
            let halves: Vec<String> =
                words.windows(2).map(|pair| format!("join_bits({}, {}, {first} % 32u)", pair[0], pair[1])).collect();
            emit!(self, "{mask}0 = select(vec2({}), vec2(0xffffffffu), is_lost);", halves.join(", "));
        }
        let plane = self.plane(Plane::Field(strip.field));
        let (sweeps, columns) = (strip.sweeps, strip.columns);
        let mut margin = |side: &str| -> Vec<String> {
            (0..sweeps).map(|step| self.bind(format!("get_{plane}(vec2({side}{step}, row))"))).collect()
        };
        let (west, east) = (margin("west"), margin("east"));
        let fours: Vec<String> = (0..columns / 4)
            .map(|four| self.bind(format!("get_four_{plane}(vec2(left + {}, row))", 4 * four)))
            .collect();
        let own = fours.iter().flat_map(|four| (0..4).map(move |part| format!("{four}[{part}]")));
        let mut words: Vec<String> = west.into_iter().rev().chain(own).chain(east.iter().cloned()).collect();
        // Where the world ends inside the last strip, the east margin belongs straight after its last cell.
        if let short @ 1.. = self.model.grid.width % columns {
            for (word, east) in words[(sweeps + short) as usize..].iter_mut().zip(&east) {
                *word = format!("select({word}, {east}, right == SIZE.x)");
            }
        }
        for (column, word) in words.iter().enumerate() {
            match strip.beyond {
                Some(beyond) => {
                    let is_inside = format!("WRAP || u32(left + {column} - {}) < u32(SIZE.x)", strip.sweeps);
                    emit!(self, "let new0_{column} = select({beyond}, {word}, !is_lost && ({is_inside}));");
                }
                None => emit!(self, "let new0_{column} = float_of({word});"),
            }
        }
    }

    /// Works out the row `sweep` rows behind the one just loaded.
    fn sweep(&mut self, strip: &Strip, sweep: u32) {
        let from = sweep - 1;
        for column in strip.span(sweep) {
            let centre = format!("mid{from}_{column}");
            let around =
                format!("mid{from}_{}, mid{from}_{}, up{from}_{column}, new{from}_{column}", column - 1, column + 1);
            let mut value = if strip.is_lure {
                let (left, right) = (column - 1, column + 1);
                let sides = format!("vec4(up{from}_{column}, mid{from}_{right}, new{from}_{column}, mid{from}_{left})");
                let corners = format!("vec4(up{from}_{right}, new{from}_{right}, new{from}_{left}, up{from}_{left})");
                let lapses = matches!(self.model.fields[strip.field].physics, Physics::Lure { offer } if self.model.offers[offer].has_lapsing_lure());
                format!("max(lure_step({centre}, {sides}, {corners}), {}u)", u32::from(lapses && sweep == strip.sweeps))
            } else if strip.beyond.is_some() {
                format!("scent_step({around})")
            } else {
                let neighbours = [(sweep, column - 1), (sweep, column + 1), (sweep + 1, column), (sweep - 1, column)];
                let walls: Vec<String> =
                    neighbours.iter().filter_map(|(age, column)| strip.bit("closed", *age, *column)).collect();
                let open = if walls.is_empty() { "4.0".into() } else { format!("f32(4 - i32({}))", walls.join(" + ")) };
                format!("diffusion_step({centre}, {around}, {open}, rate)")
            };
            if sweep == strip.sweeps && strip.beyond.is_none() {
                value = format!("select({0}, without_dust({0} * keep), is_last)", self.bind(value));
            }
            let stays: Vec<String> =
                strip.masks.iter().filter_map(|(mask, _)| strip.bit(mask, sweep, column)).collect();
            if !stays.is_empty() {
                value = format!("select({value}, {centre}, ({}) != 0u)", stays.join(" | "));
            }
            emit!(self, "let new{sweep}_{column} = {value};");
        }
        for column in strip.span(from) {
            emit!(self, "up{from}_{column} = mid{from}_{column}; mid{from}_{column} = new{from}_{column};");
        }
    }

    fn store_row(&mut self, strip: &Strip) {
        let (next, sweeps) = (self.plane(Plane::Next(strip.field)), strip.sweeps);
        emit!(self, "if y - {sweeps} >= top {{");
        // Rows are padded, so the last strip may run past the world's edge.
        for first in (0..strip.columns).step_by(4) {
            let four: Vec<String> = (0..4).map(|part| format!("new{sweeps}_{}", sweeps + first + part)).collect();
            emit!(
                self,
                "set_four_{next}(vec2(left + {first}, y - {sweeps}), bitcast<vec4<u32>>(vec4({})));",
                four.join(", ")
            );
        }
        self.line("}");
    }
}
