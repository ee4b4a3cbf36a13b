//! The passes that survey a world for a picture, and the words that they share with the CPU. See `draw.wgsl`.

use super::agent::Visit;
use super::builder::{Builder, emit};
use super::control::cell_code;
use super::expr::{About, View};
use super::store::{Column, Plane};
use super::{Compiler, Over, Pass, Step};
use crate::model::looks::Layer;
use crate::model::{Color, FieldId, KindId, Model, PHRASE_BITS, Physics, Stmt};
use std::collections::BTreeMap;

pub const FLOOR_COLOR: Color = [16, 18, 27];
const WALL_COLOR: Color = [78, 86, 106];
/// A field's range is taken from at most this many cells across, and as many down.
pub const PROBES: u32 = 256;
pub const BIN_WORDS: u32 = 11;
/// A figure of this kind is a speech bubble, and its id is the phrase.
pub const SPEECH: u8 = u8::MAX;
const SPEECH_TICKS: u32 = 5;

/// The start of the output buffer. Each field's [`Ramp`] follows, then the bins, and then the figures.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Window {
    /// In bins.
    pub size: [u32; 2],
    /// The cell at the top left.
    pub corner: [u32; 2],
    /// A bin is 2 to this power cells across.
    pub shift: u32,
    pub figure_room: u32,
    pub figure_count: u32,
    /// A bit for each.
    pub shown_kinds: [u32; 8],
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Ramp {
    pub is_log: u32,
    /// A level becomes a shade from 0 to 1 by taking away `low` and multiplying by `gain`.
    pub low: f32,
    pub gain: f32,
    /// What each shade adds to the floor's colour.
    pub light: [[u8; 4]; 256],
}

/// An agent, a tile or a speech bubble, seen from near.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Figure {
    pub cell: [u16; 2],
    /// The low bits.
    pub id: u32,
    pub color: Color,
    pub kind: u8,
    /// In 128ths of a degree.
    pub heading: u16,
    pub pose: u8,
    /// Counts from 1.
    pub load: u8,
}

/// Where a field's ramp starts, in words. The bins start after the last.
pub fn ramp_start(field: FieldId) -> u32 {
    ((size_of::<Window>() + field * size_of::<Ramp>()) / 4) as u32
}

/// One step of a survey.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drawing {
    /// Puts a spread of a field's levels where the bins would be.
    Probe(FieldId),
    Light(FieldId),
    /// Walls, tiles and speech.
    Ground {
        is_near: bool,
    },
    Agents {
        kind: KindId,
        is_near: bool,
    },
    Finish,
    Soften,
    /// The first word of the output is an id, or with the second set a reference. The third becomes the slot, plus 1.
    Find(KindId),
}

pub fn probe_count(model: &Model) -> u32 {
    model.grid.width.min(PROBES) * model.grid.height.min(PROBES)
}

fn has_ground(model: &Model) -> bool {
    model.terrain.has_walls() || model.kinds.iter().any(|kind| kind.is_tile)
}

/// After its colour, a bin has the light from fields, then a colour sum and a count for what is fixed and for what
/// moves. These are their names, their words, and whether the world has any.
pub fn summed_words(model: &Model) -> [(&'static str, std::ops::Range<u64>, bool); 3] {
    [
        ("LIGHT", 1..3, !model.fields.is_empty()),
        ("STILL", 3..7, has_ground(model) || model.kinds.iter().any(|kind| kind.is_fixed())),
        ("MOVING", 7..BIN_WORDS.into(), model.kinds.iter().any(|kind| !kind.is_fixed())),
    ]
}

fn packed([red, green, blue]: Color) -> u32 {
    u32::from_le_bytes([red, green, blue, 0])
}

impl Compiler<'_> {
    pub fn drawings(&mut self) -> BTreeMap<Drawing, Vec<Step>> {
        let model = self.model;
        let mut wanted = vec![Drawing::Finish, Drawing::Ground { is_near: true }];
        wanted.extend(has_ground(model).then_some(Drawing::Ground { is_near: false }));
        wanted.extend(model.kinds.iter().any(|kind| !kind.is_fixed()).then_some(Drawing::Soften));
        for field in (0..model.fields.len()).filter(|field| !model.fields[*field].is_hidden) {
            wanted.extend([Drawing::Probe(field), Drawing::Light(field)]);
        }
        for kind in model.pooled_kinds() {
            wanted.extend([true, false].map(|is_near| Drawing::Agents { kind, is_near }));
            wanted.extend(model.looks.view.inspects.then_some(Drawing::Find(kind)));
        }
        let write = |drawing| {
            let (pass, mut schedule) = (self.drawing(drawing), self.schedule());
            self.add(&mut schedule, [pass]);
            (drawing, schedule.steps)
        };
        wanted.into_iter().map(write).collect()
    }

    fn drawing(&mut self, drawing: Drawing) -> Pass {
        let model = self.model;
        let mut b = match drawing {
            Drawing::Agents { kind, .. } | Drawing::Find(kind) => self.agent_kernel(kind, "draw"),
            Drawing::Probe(field) | Drawing::Light(field) => self.kernel(format!("{}: draw", model.fields[field].name)),
            _ => self.kernel("draw"),
        };
        b.drawing_constants();
        b.guard = "load_window()";
        let for_bin = match drawing {
            Drawing::Agents { kind, is_near } => return b.draw_agents(kind, is_near),
            Drawing::Find(_) => {
                b.load_living();
                emit!(
                    b,
                    "if select(id.x, serial() + 1u, get_output(1u) != 0u) == get_output(0u) {{ set_output(2u, slot + 1u); }}"
                );
                return b.over_agents(Visit::ALL, &[]);
            }
            Drawing::Probe(field) => {
                b.level_here(field);
                emit!(b, "here = probe_cell(item);");
                let level = format!("bitcast<u32>(level_here(get_output({}u) != 0u))", ramp_start(field));
                emit!(
                    b,
                    "if in_band(here.y) {{ set_output(SHEET + item, select(INFINITY, {level}, {})); }}",
                    b.is_floor("here")
                );
                return b.over_items(Over::Items(probe_count(model)));
            }
            Drawing::Light(field) => {
                b.level_here(field);
                format!("add_light(item, {}u);", ramp_start(field))
            }
            Drawing::Ground { is_near } => {
                b.ground_here(is_near);
                "add_ground(item);".into()
            }
            Drawing::Finish => "finish_bin(item);".into(),
            Drawing::Soften => "soften(item);".into(),
        };
        b.repeat_turns(17);
        emit!(b, "if item < bin_count() {{ {for_bin} }}");
        b.over_items(Over::Pixels)
    }
}

impl Builder<'_, '_> {
    fn drawing_constants(&mut self) {
        let model = self.model;
        let words = [
            ("SHOWN_KINDS", (std::mem::offset_of!(Window, shown_kinds) / 4) as u32),
            ("SHEET", ramp_start(model.fields.len())),
            ("BIN_WORDS", BIN_WORDS),
            ("PROBES", PROBES),
            ("FLOOR_COLOR", packed(FLOOR_COLOR)),
            ("SPEECH", SPEECH.into()),
            ("SPEECH_TICKS", SPEECH_TICKS),
            ("PHRASE_BITS", PHRASE_BITS),
        ];
        words.into_iter().for_each(|(name, word)| self.define(&format!("const {name}: u32 = {word}u;")));
        for (name, words, is_used) in summed_words(model) {
            self.define(&format!("const {name}: u32 = {}u;\nconst HAS_{name}: bool = {is_used};", words.start));
        }
    }

    /// Leaves a phrase in the agent's cell, for a picture to find.
    pub fn say(&mut self, phrase: usize) {
        self.define(&format!("const PHRASE_BITS: u32 = {PHRASE_BITS}u;"));
        emit!(self, "set_{}(here, speech_word({phrase}u));", self.plane(Plane::Speech));
    }

    /// Defines `level_here`: the field's value or its logarithm, which is not finite where there is nothing to show.
    fn level_here(&mut self, field: FieldId) {
        let value = self.field(field, "here");
        match self.model.fields[field].physics {
            Physics::Scent { .. } => {
                emit!(
                    self,
                    "return select({value}, scent_log2(get_{}(here)), is_log);",
                    self.plane(Plane::Field(field))
                )
            }
            _ => emit!(self, "return level_of({value}, is_log);"),
        }
        self.function("level_here(is_log: bool) -> f32");
    }

    fn ground_here(&mut self, is_near: bool) {
        let model = self.model;
        if is_near && model.kinds.iter().any(|kind| kind.flow.any(|stmt| matches!(stmt, Stmt::Say { .. }))) {
            emit!(self, "show_speech(get_{}(here));", self.plane(Plane::Speech));
        }
        emit!(self, "let word = stored_cell(here);");
        emit!(self, "var ground = select(0u, {:#x}u, word == WALL);", packed(WALL_COLOR) | 1 << 24);
        for kind in (0..model.kinds.len()).filter(|kind| model.kinds[*kind].is_tile) {
            emit!(self, "if word == {:#x}u && is_shown({kind}u) {{", cell_code(model, kind));
            let color = self.expr(&model.looks.kinds[kind].color, &View::new(About::Tile(kind)));
            match is_near {
                true => emit!(self, "add_figure({kind}u, pack_cell(here), u32({color}), 0u);"),
                false => emit!(self, "ground = u32({color}) | (1u << 24u);"),
            }
            self.line("}");
        }
        emit!(self, "return ground;");
        self.function("ground_here() -> u32");
    }

    fn draw_agents(mut self, kind: KindId, is_near: bool) -> Pass {
        let (model, view) = (self.model, View::me());
        let look = &model.looks.kinds[kind];
        self.filter = Some("is_surveyed(unpack_cell(get_own_position(other)))".into());
        self.load_living();
        let color = self.expr(&look.color, &view);
        if is_near {
            let pose = model.kinds[kind].vars.iter().position(|var| var.is_hidden);
            let pose = pose.map_or("0".into(), |var| self.private(Column::Var(var)));
            emit!(self, "var load = 0u;");
            for (index, load) in look.loads.iter().enumerate().rev() {
                emit!(self, "load = select(load, {}u, {});", index + 1, self.expr(&load.when, &view));
            }
            emit!(self, "add_figure({kind}u, id.x, u32({color}), heading | (u32({pose}) << 16u) | (load << 24u));");
        } else {
            emit!(self, "count_agent({}, u32({color}));", if look.layer == Layer::Movers { "MOVING" } else { "STILL" });
        }
        self.over_agents(Visit::ALL, &[])
    }
}
