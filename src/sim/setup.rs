//! Builds tick 0: uploads the map, and follows the program's setup stages.

use super::engine::Output;
use super::{Line, Sim};
use crate::codegen::control::{Control, Counter, FREE, HALT, Halt, MATCHING, SERIALS, WALL, cell_code, pack_cell};
use crate::codegen::store::{Array, Column, Plane};
use crate::codegen::{Pass, Stage, UNSET};
use crate::error::{Error, Result};
use crate::model::{Amount, FieldId, KindId, Placement, Start};
use std::collections::HashMap;

impl Sim {
    pub(super) fn set_up(&mut self) -> Result<()> {
        for (var, declared) in self.model.world_vars.iter().enumerate() {
            self.engine.write_control(self.program.control.world_value(var), &[declared.first.bits()]);
        }
        self.bind_lists()?;
        self.upload_cells()?;
        self.upload_regions()?;
        for kind in 0..self.model.kinds.len() {
            if self.model.listed_count(kind) > 0 {
                self.upload_listed(kind)?;
            }
        }
        for stage in self.program.setup.clone() {
            match stage {
                // One at a time, to keep each submission short.
                Stage::Run(passes) => passes.into_iter().try_for_each(|pass| self.run_once(&[pass]).map(drop))?,
                Stage::Upload(field) => self.upload_field(field)?,
                Stage::Search(field) => self.search_if_changed(field)?,
                Stage::Furnish => self.furnish()?,
                Stage::Count(kind) => self.count(kind)?,
                Stage::Wake => self.model.pooled_kinds().for_each(|kind| self.set_counter(kind, Counter::Fresh, 0)),
            }
        }
        self.warm_up()?;
        let control = self.take_sample()?;
        self.prologue = self.notes(&control).map(|(_, note)| Line { tick: 0, time: 0, note }).collect();
        Ok(())
    }

    pub(super) fn upload_regions(&self) -> Result<()> {
        let (model, engine) = (&self.model, &self.engine);
        let Some(regions) = &model.regions else { return Ok(()) };
        let region = regions.spread(&model.terrain, &model.grid);
        engine.buffers.upload(&engine.gpu, &engine.layout, Plane::Region, model.grid.width, region)
    }

    /// Runs passes at the current tick, and gives the control buffer.
    pub(super) fn run_once(&mut self, passes: &[Pass]) -> Result<Vec<u32>> {
        self.run_with(passes, None)
    }

    pub(super) fn run_with(&mut self, passes: &[Pass], output: Option<Output>) -> Result<Vec<u32>> {
        let list = self.engine.bind(&self.program, passes, output)?;
        self.finish(self.now, self.engine.run(&[(&list.dispatches, self.now)]))
    }

    /// Some drivers compile a kernel when it is first dispatched, which belongs to setup and not to the first tick.
    pub(super) fn warm_up(&mut self) -> Result<()> {
        self.engine.write_control(HALT, &[Halt::Stop as u32]);
        for list in [&self.lists.tick, &self.lists.tidy, &self.lists.renumber, &self.lists.rules]
            .into_iter()
            .chain(&self.lists.entries)
            .chain(&self.lists.arrivals)
        {
            self.engine.run(&[(&list.dispatches, self.now.with_due(u128::MAX))])?;
        }
        self.engine.write_control(HALT, &[0]);
        Ok(())
    }

    fn set_counter(&self, kind: KindId, counter: Counter, value: u32) {
        self.engine.write_control(Control::counter(kind, counter), &[value]);
    }

    /// Walls, and the tiles that the map and `positions` list.
    fn upload_cells(&self) -> Result<()> {
        let (model, engine) = (&self.model, &self.engine);
        let codes: Vec<u32> = (0..model.kinds.len())
            .map(|kind| if model.kinds[kind].is_tile { cell_code(model, kind) } else { 0 })
            .collect();
        let mut listed = HashMap::new();
        for (kind, code) in model.kinds.iter().zip(&codes).filter(|(kind, _)| kind.is_tile) {
            listed.extend(kind.positions().iter().map(|position| (*position, *code)));
        }
        if model.terrain.cells.is_empty() && listed.is_empty() {
            return Ok(());
        }
        engine.buffers.upload(&engine.gpu, &engine.layout, Plane::Cells, model.grid.width, |x, y| {
            match model.terrain.at(x, y) {
                symbol if symbol.wall => WALL,
                symbol => listed.get(&[x, y]).copied().or(symbol.kind.map(|kind| codes[kind])).unwrap_or(0),
            }
        })
    }

    fn upload_field(&self, field: FieldId) -> Result<()> {
        let (model, engine) = (&self.model, &self.engine);
        engine.buffers.upload(&engine.gpu, &engine.layout, Plane::Field(field), model.grid.width, |x, y| {
            match (model.terrain.at(x, y).fields.iter().find(|(given, _)| *given == field), &model.fields[field].start)
            {
                (Some((_, value)), _) => value.to_bits(),
                (None, Start::Values(values)) => values[model.terrain.index(x, y)].to_bits(),
                (None, _) => UNSET,
            }
        })
    }

    /// Gives the agents of the map and of `positions` their cells and symbols. A kernel does the rest.
    fn upload_listed(&mut self, kind: KindId) -> Result<()> {
        self.admit(kind, self.model.listed_count(kind) as u32)?;
        let (model, engine) = (&self.model, &self.engine);
        let on_map = model.listed_count(kind) as usize - model.kinds[kind].positions().len();
        let positions = model.listed(kind).map(pack_cell).collect();
        let symbols = model
            .listed(kind)
            .take(on_map)
            .map(|[x, y]| model.terrain.cells[model.terrain.index(x, y)].into())
            .collect();
        let columns = [(Column::Position, positions), (Column::Goal, symbols)].into();
        engine.buffers.upload_records(&engine.gpu, &engine.layout, Array::Agents(kind), &columns);
        Ok(())
    }

    /// Moves a kind's counters past `count` more agents, whose records are about to be written.
    fn admit(&mut self, kind: KindId, count: u32) -> Result<()> {
        let before = self.engine.run(&[])?[Control::counter(kind, Counter::Alive) as usize];
        self.set_counter(kind, Counter::Alive, before + count);
        if self.model.kinds[kind].is_tile {
            return Ok(());
        }
        self.set_counter(kind, Counter::Fresh, before);
        self.set_counter(kind, Counter::Used, before + count);
        self.set_counter(kind, Counter::NextId, before + count);
        // Each kind has a run of serial numbers as long as it could need.
        let serials_before = |end: KindId| {
            self.model
                .pooled_kinds()
                .filter(|other| *other < end)
                .map(|other| self.model.starting_count(other) as u32)
                .sum()
        };
        self.set_counter(kind, Counter::FirstSerial, serials_before(kind));
        self.engine.write_control(SERIALS, &[serials_before(self.model.kinds.len())]);
        Ok(())
    }

    fn count(&mut self, kind: KindId) -> Result<()> {
        let declared = &self.model.kinds[kind];
        let Some(placement @ Placement::Random { amount, span, .. }) = &declared.placement else { return Ok(()) };
        let control = self.engine.run(&[])?;
        let (wanted, free) = (amount.of(control[MATCHING as usize].into()), u64::from(control[FREE as usize]));
        let shares_cells = !declared.keeps_apart() && matches!(amount, Amount::Count(_)) && free > 0;
        if wanted > free + placement.slack() && !shares_cells {
            return Err(Error::World(self.model.sources.errors(&[declared.no_room(*span, wanted, free)])));
        }
        let count = if shares_cells { wanted } else { wanted.min(free) } as u32;
        // Clears the two counts, and sets how many to place.
        self.engine.write_control(MATCHING, &[0, 0, count]);
        self.admit(kind, count)
    }

    pub(super) fn search_if_changed(&mut self, field: FieldId) -> Result<()> {
        let has_changed = self.engine.run(&[])?[self.program.control.changed(field) as usize] != 0;
        if has_changed || !self.search_turns.contains_key(&field) {
            self.search(field, self.now.before_next_tick())
        } else {
            Ok(())
        }
    }
}
