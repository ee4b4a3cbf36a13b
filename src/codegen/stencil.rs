//! The stencil kernel for diffusion, scent and lures, generated from its shape.
//!
//! An invocation marches down a strip of columns. Each row that it loads passes through every sweep
//! in registers, one row further behind at each, so a cell is loaded and stored once for all of them.
//! The strip is one cell wider on each side for each sweep, and neighbouring strips repeat that work.

use super::builder::{Builder, emit};
use super::fields::masks;
use super::quiet::TILE;
use super::store::Plane;
use super::{Compiler, Over, Pass, Shape};
use crate::model::{FieldId, Physics};

/// Cell updates in a tick.
const MUCH_WORK: u64 = 1 << 26;
/// A prime above any number of bands of rows, so that multiplying by it only reorders them.
const SCATTER: u32 = 40_507;

struct Strip {
    field: FieldId,
    /// For scent and lures, which are whole numbers: the word that lies beyond the edge of the world.
    /// Heat sees its mirror image there instead.
    beyond: Option<&'static str>,
    is_lure: bool,
    columns: u32,
    sweeps: u32,
    /// Whether it skips quiet tiles, and so must note what it stirs.
    is_watched: bool,
    /// The masks that the field has, by their names in the kernel.
    masks: Vec<(&'static str, Plane)>,
}

/// The WGSL for each column of the last two rows that each sweep has taken in, the older first.
type Rows = Vec<[Vec<String>; 2]>;

impl Strip {
    /// The variables that carry those rows from one turn of the loop to the next.
    fn carried(&self) -> Rows {
        let row = |age, sweep| self.span(0).map(|column| format!("{age}{sweep}_{column}")).collect();
        (0..self.sweeps).map(|sweep| [row("up", sweep), row("mid", sweep)]).collect()
    }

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
        let count = substeps.div_ceil(self.largest_strip(field).sweeps) | 1;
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

    /// A kernel of the full shape takes a driver seconds to compile. Only much heat with no masks repays that: other
    /// stencils are bound by their arithmetic, and not by loads and the loop.
    pub fn largest_strip(&self, id: FieldId) -> Shape {
        let (field, shape) = (&self.model.fields[id], self.shape);
        let is_plain = matches!(field.physics, Physics::Diffusion { .. }) && masks(self.model, field) == (false, false);
        match self.model.grid.cells() * u64::from(field.sweeps()) >= MUCH_WORK && is_plain {
            true => shape,
            false => Shape { columns: shape.columns.min(32), sweeps: shape.sweeps.min(8), rows: 1, ..shape },
        }
    }

    fn strip_kernel(&mut self, id: FieldId, sweeps: u32) -> Pass {
        let (model, shape) = (self.model, self.largest_strip(id));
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
        // Short strips keep memory access close to row order, but each starts `sweeps` rows early and ends as many late.
        let rows = 16 * sweeps - 8;

        let mut b = self.kernel(format!("{}: {sweeps} sweep{}", field.name, if sweeps == 1 { "" } else { "s" }));
        let (is_watched, masks) = (b.watch_tiles(id), masks.into_iter().flatten().collect());
        let strip = Strip { field: id, beyond, is_lure, columns, sweeps, is_watched, masks };
        b.reach = sweeps;
        emit!(b, "let left = i32(strip * {columns}u);");
        emit!(b, "let first = i32(window.start + band * {rows}u);");
        emit!(b, "let end = min(first + {rows}, i32(window.end));");
        emit!(
            b,
            "let due = {};",
            if is_watched {
                format!("restless_rows{id}(left, min(left + {columns}, SIZE.x), first, end)")
            } else {
                "vec2(first, end)".into()
            }
        );
        emit!(b, "let top = due.x; let bottom = due.y;");
        emit!(b, "if left >= SIZE.x || top >= bottom {{ return; }}");
        b.declare_rows(&strip);
        emit!(b, "var turn = top - {sweeps};");
        b.line("loop {");
        let (mut latest, abreast) = (strip.carried(), shape.rows);
        (0..abreast).for_each(|nth| b.take_row(&strip, nth, &mut latest));
        for (sweep, (carried, latest)) in (0..).zip(strip.carried().iter().zip(&latest)) {
            let pairs = strip.span(sweep).flat_map(|column| [0, 1].map(|age| (age, column as usize)));
            emit!(
                b,
                "{}",
                pairs
                    .map(|(age, column)| format!("{} = {}; ", carried[age][column], latest[age][column]))
                    .collect::<String>()
            );
        }
        emit!(b, "turn += {abreast};");
        emit!(b, "if turn >= bottom + {sweeps} {{ break; }}");
        b.line("}");
        if is_watched {
            b.stir_tiles(&strip);
        }
        b.function("march(strip: u32, band: u32)");
        // A software adapter gives each thread one run of workgroups, so a restless patch would fall to one thread.
        // Fused passes have no `groups.y`, but their fields are too small to be watched.
        let band = if is_watched && shape.strip > 1 { "group.y * SCATTER % groups.y" } else { "group.y" };
        b.define(&format!("const SCATTER: u32 = {SCATTER}u;"));
        let over = Over::Rows { columns: grid.width.div_ceil(columns), rows };
        b.finish(over, 1, &format!("march(group.x * LANES + lane, {band});"))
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
        emit!(self, "var y = 0; var row = 0; var is_lost = false; var stirred = 0u; var stirred_tiles = 0u;");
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

    /// Loads the `nth` row of a turn, runs every sweep one row further, and stores the row that is then finished.
    fn take_row(&mut self, strip: &Strip, nth: u32, latest: &mut Rows) {
        let sweeps = strip.sweeps;
        emit!(self, "y = turn + {nth};");
        let mut new = self.load_row(strip);
        for (sweep, rows) in (1..).zip(latest) {
            let swept = self.sweep(strip, sweep, [&rows[0], &rows[1], &new]);
            *rows = [std::mem::take(&mut rows[1]), std::mem::replace(&mut new, swept)];
        }
        emit!(self, "if y - {sweeps} >= top && y - {sweeps} < bottom {{");
        let next = self.plane(Plane::Next(strip.field));
        // Rows are padded, so the last strip may run past the world's edge.
        for (first, four) in (0..strip.columns).step_by(4).zip(new[sweeps as usize..].chunks(4)) {
            emit!(
                self,
                "set_four_{next}(vec2(left + {first}, y - {sweeps}), bitcast<vec4<u32>>(vec4({})));",
                four.join(", ")
            );
        }
        if strip.is_watched {
            let tile = format!("u32(y - {sweeps}) / {TILE}u - u32(top) / {TILE}u");
            emit!(self, "stirred_tiles |= ((stirred >> {}u) & 1u) << ({tile});", sweeps - 1);
        }
        self.line("}");
    }

    /// `stirred_tiles` has a bit for each row of tiles that the strip has changed.
    fn stir_tiles(&mut self, strip: &Strip) {
        self.line("for (; stirred_tiles != 0u; stirred_tiles &= stirred_tiles - 1u) {");
        emit!(self, "y = (top / {TILE} + i32(firstTrailingBit(stirred_tiles))) * {TILE};");
        for first in (0..strip.columns).step_by(TILE as usize) {
            emit!(self, "stir{}(vec2(min(left + {first}, right - 1), y));", strip.field);
        }
        self.line("}");
    }

    fn load_row(&mut self, strip: &Strip) -> Vec<String> {
        emit!(self, "row = extend(min(y, bottom + {}), SIZE.y);", strip.sweeps - 1);
        emit!(self, "is_lost = {} && u32(y) >= u32(SIZE.y);", strip.beyond.is_some() && !self.model.grid.wrap);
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
        let value = |(column, word): (usize, &String)| match strip.beyond {
            Some(beyond) => {
                let is_inside = format!("WRAP || u32(left + {column} - {}) < u32(SIZE.x)", strip.sweeps);
                self.bind(format!("select({beyond}, {word}, !is_lost && ({is_inside}))"))
            }
            None => self.bind(format!("float_of({word})")),
        };
        words.iter().enumerate().map(value).collect()
    }

    /// Works out the row `sweep` rows behind the one just loaded, from the three around it.
    fn sweep(&mut self, strip: &Strip, sweep: u32, [up, mid, down]: [&[String]; 3]) -> Vec<String> {
        let (mut swept, mut changes) = (vec![String::new(); mid.len()], Vec::new());
        for column in strip.span(sweep) {
            let [left, at, right] = [column - 1, column, column + 1].map(|column| column as usize);
            let (centre, around) = (&mid[at], format!("{}, {}, {}, {}", mid[left], mid[right], up[at], down[at]));
            let value = if strip.is_lure {
                let sides = format!("vec4({}, {}, {}, {})", up[at], mid[right], down[at], mid[left]);
                let corners = format!("vec4({}, {}, {}, {})", up[right], down[right], down[left], up[left]);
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
            let stays: Vec<String> =
                strip.masks.iter().filter_map(|(mask, _)| strip.bit(mask, sweep, column)).collect();
            let mut unless_held = |value: String| match stays.is_empty() {
                true => self.bind(value),
                false => self.bind(format!("select({value}, {centre}, ({}) != 0u)", stays.join(" | "))),
            };
            let spread = unless_held(value);
            let decays = sweep == strip.sweeps && strip.beyond.is_none();
            swept[at] = if decays {
                unless_held(format!("select({spread}, without_dust({spread} * keep), is_last)"))
            } else {
                spread.clone()
            };
            if let Some(own) = column.checked_sub(strip.sweeps).filter(|own| *own < strip.columns) {
                let pairs = [(sweep == 1).then_some((&spread, centre)), decays.then_some((&swept[at], &spread))];
                let in_last_strip = (self.model.grid.width - 1) % strip.columns;
                let is_stored = if own <= in_last_strip { "true" } else { "right < SIZE.x" };
                changes.extend(
                    pairs.into_iter().flatten().map(|(new, old)| {
                        format!("select(0u, bitcast<u32>({new}) ^ bitcast<u32>({old}), {is_stored})")
                    }),
                );
            }
        }
        // `stirred` has a bit for each row on its way through the sweeps.
        if strip.is_watched && !changes.is_empty() {
            let differences =
                changes.iter().fold("0u".into(), |so_far: String, change| self.bind(format!("{so_far} | {change}")));
            emit!(
                self,
                "stirred = (stirred << {}u) | (u32({differences} != 0u) << {}u);",
                u32::from(sweep == 1),
                sweep - 1
            );
        }
        swept
    }
}
