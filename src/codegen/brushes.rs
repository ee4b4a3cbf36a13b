//! The passes that edit the cells of a stroke between ticks. See `brush.wgsl`.

use super::agent::Visit;
use super::births::Newborn;
use super::builder::{Builder, counter, emit};
use super::control::{Counter, cell_code};
use super::setup::fullness_test;
use super::store::Plane;
use super::upkeep::{Refresh, republish};
use super::{Compiler, Over, Pass, Step};
use crate::model::{FieldId, KindId, Physics};
use std::collections::{BTreeMap, BTreeSet};

const BRUSH: &str = include_str!("../../shaders/brush.wgsl");

pub struct Brushes<Passes = Vec<Pass>> {
    /// Removes every agent, and leaves the stroke's value in the cell: a wall or nothing.
    pub clear: Vec<Pass>,
    /// Sets a field to the stroke's value or, in a wall, to 0.
    pub fields: BTreeMap<FieldId, Pass>,
    pub kinds: BTreeMap<KindId, KindBrush<Passes>>,
    /// Everything that follows from the cells, with masks only in the rows from a stroke's first cell to its last.
    pub refresh: Refresh<Passes>,
}

pub struct KindBrush<Passes = Vec<Pass>> {
    /// Rules out the cells that are full, or that have one of this kind already.
    pub survey: Vec<Pass>,
    /// Halts for the pools to grow. None for a tile.
    pub make_room: Option<Pass>,
    pub place: Passes,
}

impl Brushes<Vec<Step>> {
    pub(super) fn map(self, resolve: impl Fn(Vec<Step>) -> Vec<Pass>) -> Brushes {
        let brush = |(kind, KindBrush { survey, make_room, place })| {
            (kind, KindBrush { survey, make_room, place: resolve(place) })
        };
        let kinds = self.kinds.into_iter().map(brush).collect();
        Brushes { clear: self.clear, fields: self.fields, kinds, refresh: self.refresh.map(resolve) }
    }
}

impl<'m> Compiler<'m> {
    pub(super) fn brushes(&mut self) -> Brushes<Vec<Step>> {
        let model = self.model;
        let mut clear: Vec<Pass> =
            model.pooled_kinds().filter(|kind| !model.is_fixture(*kind)).map(|kind| self.erase(kind)).collect();
        clear.extend(self.clear_cells());
        let fields = (0..model.fields.len()).filter(|field| !model.fields[*field].is_searched());
        let kinds = (0..model.kinds.len()).filter(|kind| model.kinds[*kind].is_tile || model.is_spawned(*kind));
        Brushes {
            clear,
            fields: fields.map(|field| (field, self.paint_field(field))).collect(),
            kinds: kinds.map(|kind| (kind, self.kind_brush(kind))).collect(),
            refresh: Refresh {
                publish: republish(model.pooled_kinds()),
                stamps: model
                    .field_order
                    .iter()
                    .filter_map(|field| Some((*field, self.stamp_stroke(*field)?)))
                    .collect(),
            },
        }
    }

    fn stamp_stroke(&mut self, field: FieldId) -> Option<Pass> {
        self.stamp_where(field, |b| {
            b.define(BRUSH);
            emit!(b, "if column.y < stroke_cell(0u).y || column.y > stroke_cell(stroke_length() - 1u).y {{ return; }}");
        })
    }

    /// A kernel that visits each cell of the stroke.
    fn stroke_kernel<'c>(&'c mut self, name: String) -> Builder<'c, 'm> {
        let mut b = self.kernel(name);
        b.define(BRUSH);
        emit!(b, "here = stroke_cell(item);");
        emit!(b, "if !in_band(here.y) {{ return; }}");
        b
    }

    /// A kernel that visits each agent that stands in the stroke, in its `nth` cell.
    fn struck_kernel<'c>(&'c mut self, kind: KindId, job: &str) -> Builder<'c, 'm> {
        let mut b = self.agent_kernel(kind, job);
        b.define(BRUSH);
        b.load_living();
        b.turns = 34;
        emit!(b, "let nth = place_in_stroke(here);");
        emit!(b, "if nth == stroke_length() {{ return; }}");
        b
    }

    fn erase(&mut self, kind: KindId) -> Pass {
        let mut b = self.struck_kernel(kind, "erase");
        b.bury();
        emit!(b, "store_state();");
        b.over_agents(Visit::ALL, &[])
    }

    /// None for a world in which nothing ever fills a cell.
    fn clear_cells(&mut self) -> Option<Pass> {
        let model = self.model;
        let tiles = || (0..model.kinds.len()).filter(|kind| model.kinds[*kind].is_tile);
        if !model.terrain.has_walls() && tiles().next().is_none() {
            return None;
        }
        let mut b = self.stroke_kernel("cells: clear".into());
        for kind in tiles() {
            emit!(b, "if get_cells(here) == {:#x}u {{", cell_code(model, kind));
            b.count_change(kind, "-1");
            b.line("}");
        }
        emit!(b, "set_cells(here, stroke_value());");
        Some(b.over_items(Over::Pixels))
    }

    fn paint_field(&mut self, id: FieldId) -> Pass {
        let field = &self.model.fields[id];
        let mut b = self.stroke_kernel(format!("{}: paint", field.name));
        let is_scent = matches!(field.physics, Physics::Scent { .. });
        let word = if is_scent { "scent_from(float_of(stroke_value()))" } else { "stroke_value()" };
        emit!(b, "let word = select(0u, {word}, {});", b.is_floor("here"));
        // A layer's `update` passes over walls, so both of its copies must hold 0 there.
        for plane in std::iter::once(Plane::Field(id)).chain((field.sweeps() > 0).then_some(Plane::Next(id))) {
            emit!(b, "set_{}(here, word);", b.plane(plane));
        }
        b.over_items(Over::Pixels)
    }

    fn kind_brush(&mut self, kind: KindId) -> KindBrush<Vec<Step>> {
        let (model, name) = (self.model, &self.model.kinds[kind].name);
        let mut b = self.stroke_kernel(format!("{name}: survey"));
        emit!(b, "if {}(stored_cell(here)) {{ rule_out(item); }}", fullness_test(model, kind));
        let mut survey = vec![b.over_items(Over::Pixels)];
        if model.kinds[kind].is_tile {
            let mut b = self.stroke_kernel(format!("{name}: paint"));
            b.occupy(kind);
            b.count_change(kind, "1");
            return KindBrush { survey, make_room: None, place: vec![Step::Run(b.over_items(Over::Pixels))] };
        }
        let mut b = self.struck_kernel(kind, "survey");
        emit!(b, "rule_out(nth);");
        survey.push(b.over_agents(Visit::EVERYWHERE, &[]));

        let children = BTreeSet::from([kind]);
        let admit = self.admit(&children);
        let mut b = self.agent_kernel(kind, "paint");
        b.define(BRUSH);
        b.name_newcomer("stroke_length()");
        emit!(b, "here = stroke_cell(item);");
        emit!(b, "if !in_band(here.y) {{ return; }}");
        b.write_newborn(&Newborn::new(model, kind, "slot", "pack_cell(here)", "id", "get_control(SERIALS) - back"));
        b.occupy(kind);
        emit!(b, "add_control({}, 1u);", counter(kind, Counter::Alive));
        let paint = b.over_agents(Visit { only_fresh: true, ..Visit::EVERYWHERE }, &[]);
        let mut schedule = self.schedule();
        self.add(&mut schedule, [admit, paint]);
        self.first_breaths(children.iter().copied(), &mut schedule);
        if model.kinds[kind].flow.birth.is_some() {
            self.deliver(&mut schedule);
        }
        KindBrush { survey, make_room: Some(self.require_room(&children)), place: schedule.steps }
    }
}
