//! Editing cells between ticks. Kernels do it, so a stroke copies nothing back but a word for each of its cells.

use super::Sim;
use super::engine::Output;
use super::rooms::Rooms;
use crate::codegen::Brushes;
use crate::codegen::control::{Control, Counter, WALL, pack_cell};
use crate::error::{Error, Result};
use crate::model::{Edits, FieldId, KindId, Physics};

/// What [`Sim::edit`] does to each cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// Builds a wall, in place of any agents there.
    Wall,
    /// Removes any wall and any agents.
    Erase,
    /// Adds an agent of a kind, which runs its `init`. It passes over cells that have no room, or one of that kind.
    Agent(KindId),
    /// Sets a field's value. Walls and the field's sources keep theirs.
    Field(FieldId, f32),
}

/// Cells on the GPU, for the brushes. See `brush.wgsl`.
struct Stroke {
    buffer: wgpu::Buffer,
    length: u32,
}

impl Stroke {
    fn output(&self) -> Option<Output<'_>> {
        Some(Output { buffer: &self.buffer, pixels: self.length })
    }
}

impl Sim {
    /// Edits `cells`, each an `[x, y]`. Masks, distance fields and routes follow at once.
    ///
    /// The first edit of each sort may compile the world again. An edit that cannot be done is an error and changes
    /// nothing: hosts of offers and the tiles of their lines can be neither added nor removed, a wall between two
    /// rooms that both have hosts has to stay, and a distance field cannot be painted.
    pub fn edit(&mut self, cells: &[[u32; 2]], edit: Edit) -> Result<()> {
        self.require_whole("be edited")?;
        let [width, height] = self.model.size();
        if let Some([x, y]) = cells.iter().find(|[x, y]| *x >= width || *y >= height) {
            return Err(Error::Input(format!("cannot edit [{x}, {y}]: the world is {width} by {height} cells")));
        }
        let mut edits = self.edits_for(cells, edit)?;
        if cells.is_empty() {
            return Ok(());
        }
        let is_building = edits.walls && matches!(edit, Edit::Wall | Edit::Erase);
        let rooms = if is_building { self.rooms_after(cells, edit == Edit::Wall)? } else { None };
        edits.rooms = rooms.as_ref().map_or(edits.rooms, |rooms| rooms.capacity(&self.model));
        if edits != self.model.edits {
            self.adopt(self.model.clone().with_edits(edits))?;
        }

        let mut packed: Vec<u32> = cells.iter().copied().map(pack_cell).collect();
        packed.sort_unstable();
        packed.dedup();
        self.live.is_changed = true;
        let longest = (self.layout().limits.binding / 8 - 1) as usize;
        packed.chunks(longest).try_for_each(|cells| self.paint(cells, edit))?;
        rooms.map_or(Ok(()), |rooms: Rooms| self.set_rooms(rooms))?;
        let refresh = &self.brushes().refresh;
        let mut stamps = refresh.stamps.clone();
        stamps.retain(|(field, _)| !matches!(edit, Edit::Field(painted, _) if painted != *field));
        let ends = self.stroke(&[packed[0], packed[packed.len() - 1]], 0)?;
        self.refresh(&refresh.publish.clone(), &stamps, ends.output())
    }

    /// What the world must be ready for, unless the edit cannot be done.
    fn edits_for(&mut self, cells: &[[u32; 2]], edit: Edit) -> Result<Edits> {
        let mut edits = Edits { has_brushes: true, ..self.model.edits.clone() };
        let stays = "offers and their lines are laid out at tick 0, so change the world file and restart";
        let cause = match edit {
            Edit::Wall | Edit::Erase => {
                edits.walls |= edit == Edit::Wall || self.model.terrain.has_walls();
                let fixtures = self.fixtures()?;
                let found = cells.iter().find_map(|cell| Some((*cell, *fixtures.get(cell)?)));
                found.map(|([x, y], kind)| {
                    format!("remove the `{}` at [{x}, {y}]: {stays}", self.model.kinds[kind].name)
                })
            }
            Edit::Agent(id) => {
                let kind = &self.model.kinds[self.model.kind(id)?];
                edits.kinds.extend((!kind.is_tile && !self.model.is_spawned(id)).then_some(id));
                self.model.is_fixture(id).then(|| format!("add a `{}`: {stays}", kind.name))
            }
            Edit::Field(id, value) => {
                let field = &self.model.fields[self.model.field(id)?];
                let cause = match field.physics {
                    _ if field.is_searched() => Some("a distance follows from its sources and the walls"),
                    _ if !value.is_finite() => Some("that is not finite"),
                    Physics::Scent { .. } if value < 0.0 => Some("a scent cannot be negative"),
                    _ => None,
                };
                cause.map(|cause| format!("paint `{}` with {value}: {cause}", field.name))
            }
        };
        cause.map_or(Ok(edits), |cause| Err(Error::Input(format!("cannot {cause}"))))
    }

    fn brushes(&self) -> &Brushes {
        self.program.upkeep.brushes.as_ref().expect("a world is given brushes before it is edited")
    }

    fn paint(&mut self, cells: &[u32], edit: Edit) -> Result<()> {
        let brushes = self.brushes();
        let (passes, value) = match edit {
            Edit::Wall => (brushes.clear.iter().chain(brushes.fields.values()).copied().collect(), WALL),
            Edit::Erase => (brushes.clear.clone(), 0),
            Edit::Field(field, value) => (vec![brushes.fields[&field]], value.to_bits()),
            Edit::Agent(kind) => return self.paint_agents(cells, kind),
        };
        self.run_with(&passes, self.stroke(cells, value)?.output()).map(drop)
    }

    fn paint_agents(&mut self, cells: &[u32], kind: KindId) -> Result<()> {
        let brush = &self.brushes().kinds[&kind];
        let (survey, make_room, place) = (brush.survey.clone(), brush.make_room, brush.place.clone());
        let (stroke, length) = (self.stroke(cells, 0)?, cells.len() as u64);
        self.run_with(&survey, stroke.output())?;
        let ruled_out = self.gpu().read(&stroke.buffer, 2 + length..2 + 2 * length)?;
        let open: Vec<u32> =
            cells.iter().zip(ruled_out).filter(|(_, is_out)| *is_out == 0).map(|(cell, _)| *cell).collect();
        if open.is_empty() {
            return Ok(());
        }
        let stroke = self.stroke(&open, 0)?;
        if let Some(make_room) = make_room {
            let wanted = Control::counter(kind, Counter::Wanted);
            self.engine.write_control(wanted, &[stroke.length]);
            self.run_once(&[make_room]).inspect_err(|_| self.engine.write_control(wanted, &[0]))?;
        }
        self.run_with(&place, stroke.output()).map(drop)
    }

    fn stroke(&self, cells: &[u32], value: u32) -> Result<Stroke> {
        let length = cells.len() as u32;
        let buffer = self.gpu().storage("stroke", 8 + 8 * u64::from(length))?;
        self.gpu().write(&buffer, 0, &[&[length, value], cells].concat());
        Ok(Stroke { buffer, length })
    }
}
