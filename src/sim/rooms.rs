//! The walled-off rooms of a world whose walls have been edited.
//!
//! A broadcast stays in its room, as the walls are now. Offers were laid out by the map's regions, so for them a
//! room keeps the region of its hosts, or else that of its floor on the map: whoever is walled in waits for a way out.

use super::Sim;
use crate::codegen::control::WALL;
use crate::codegen::store::Plane;
use crate::error::{Error, Result};
use crate::model::{KindId, Model, Regions, Symbol, Terrain};
use std::collections::BTreeMap;

/// What edits have had to read from the GPU, kept so that a drag reads it once.
#[derive(Default)]
pub struct Floorplan {
    fixtures: Option<BTreeMap<[u32; 2], KindId>>,
    walls: Option<Terrain>,
}

pub struct Rooms {
    walls: Terrain,
    rooms: Regions,
    /// The region of the map that each room counts as. Empty for a world with no offers.
    regions: Vec<u32>,
}

impl Rooms {
    /// How many rooms to make broadcasts ready for. It seldom grows, because that compiles the world again.
    pub fn capacity(&self, model: &Model) -> u64 {
        match self.rooms.most(&self.walls, &model.grid) {
            count if model.has_local_broadcasts() && count >= model.edits.rooms => (2 * count).max(256),
            _ => model.edits.rooms,
        }
    }
}

impl Sim {
    /// The cell and kind of each agent that has to stay where it is.
    pub(super) fn fixtures(&mut self) -> Result<&BTreeMap<[u32; 2], KindId>> {
        if self.live.plan.fixtures.is_none() {
            let mut fixtures = BTreeMap::new();
            for kind in (0..self.model.kinds.len()).filter(|kind| self.model.is_fixture(*kind)) {
                fixtures.extend(self.agents(kind)?.iter().map(|agent| ([agent.x, agent.y], kind)));
            }
            self.live.plan.fixtures = Some(fixtures);
        }
        Ok(self.live.plan.fixtures.get_or_insert_default())
    }

    fn read_walls(&self) -> Result<Terrain> {
        let ([width, height], engine) = (self.model.size(), &self.engine);
        let mut cells = Vec::with_capacity(self.model.grid.cells() as usize);
        if engine.layout.planes.places.contains_key(&Plane::Cells) {
            engine.buffers.download(&engine.gpu, &engine.layout, Plane::Cells, |_, row| {
                cells.extend(row[..width as usize].iter().map(|word| u8::from(*word == WALL)));
                Ok(())
            })?;
        }
        cells.resize(self.model.grid.cells() as usize, 0);
        let symbols = vec![Symbol::default(), Symbol { wall: true, ..Symbol::default() }];
        Ok(Terrain { width, height, cells, symbols, is_edited: true })
    }

    /// The rooms that there would be with `cells` all wall or all floor. None if no change of them is needed.
    pub(super) fn rooms_after(&mut self, cells: &[[u32; 2]], is_wall: bool) -> Result<Option<Rooms>> {
        let has_regions = self.model.regions.is_some() && !self.model.offers.is_empty();
        let is_so = |walls: &Terrain| cells.iter().all(|[x, y]| walls.at(*x, *y).wall == is_wall);
        if !has_regions && !self.model.has_local_broadcasts() || self.live.plan.walls.as_ref().is_some_and(is_so) {
            return Ok(None);
        }
        let mut walls = self.live.plan.walls.clone().map_or_else(|| self.read_walls(), Ok)?;
        for [x, y] in cells {
            let at = walls.index(*x, *y);
            walls.cells[at] = is_wall.into();
        }
        let rooms = Regions::new(&walls);
        let regions = if has_regions { self.regions_of(&rooms, &walls)? } else { Vec::new() };
        Ok(Some(Rooms { walls, rooms, regions }))
    }

    fn regions_of(&mut self, rooms: &Regions, walls: &Terrain) -> Result<Vec<u32>> {
        self.fixtures()?;
        let model = &self.model;
        let Some(regions) = &model.regions else { return Ok(Vec::new()) };
        let (room, region) = (rooms.spread(walls, &model.grid), regions.spread(&model.terrain, &model.grid));
        let mut deciders: Vec<Option<[u32; 2]>> = vec![None; rooms.most(walls, &model.grid) as usize];
        for (&[x, y], kind) in self.live.plan.fixtures.iter().flatten().filter(|(_, kind)| model.kinds[**kind].is_host)
        {
            let [other_x, other_y] = *deciders[room(x, y) as usize].get_or_insert([x, y]);
            if region(other_x, other_y) != region(x, y) {
                return Err(Error::Input(format!(
                    "cannot open this wall: it would join the room of the `{}` at [{x}, {y}] to that of the host at \
                     [{other_x}, {other_y}], and each has its own lines and routes; change the world file and restart",
                    model.kinds[*kind].name
                )));
            }
        }
        for (x, y) in (0..walls.height).flat_map(|y| (0..walls.width).map(move |x| (x, y))) {
            if !walls.at(x, y).wall && !model.terrain.at(x, y).wall {
                deciders[room(x, y) as usize].get_or_insert([x, y]);
            }
        }
        Ok(deciders.into_iter().map(|cell| cell.map_or(0, |[x, y]| region(x, y))).collect())
    }

    pub(super) fn set_rooms(&mut self, Rooms { walls, rooms, regions }: Rooms) -> Result<()> {
        let (grid, engine) = (&self.model.grid, &self.engine);
        {
            let room = rooms.spread(&walls, grid);
            engine.buffers.upload(&engine.gpu, &engine.layout, Plane::Room, grid.width, &room)?;
            let region = |x, y| regions.get(room(x, y) as usize).copied().unwrap_or(0);
            engine.buffers.upload(&engine.gpu, &engine.layout, Plane::Region, grid.width, region)?;
        }
        self.live.plan.walls = Some(walls);
        Ok(())
    }

    /// Labels the rooms of a world that has just been loaded.
    pub(super) fn upload_rooms(&mut self) -> Result<()> {
        self.rooms_after(&[], false)?.map_or(Ok(()), |rooms| self.set_rooms(rooms))
    }
}
