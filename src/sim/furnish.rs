//! Fills the tables of hosts, lines and lanes once the hosts are placed. None of them moves afterwards.

use super::{Agent, Sim};
use crate::codegen::control::pack_cell;
use crate::codegen::store::{Array, Column};
use crate::codegen::{DEFAULT_PLACES, offer_starts};
use crate::error::Result;
use crate::model::{Approach, Grid, Offer, Spot};
use std::collections::{BTreeMap, HashSet};

type Cell = [u32; 2];
/// Words for each column, by record.
type Table = BTreeMap<Column, Vec<u32>>;

const STEPS: [[i32; 2]; 8] = [[0, -1], [1, 0], [0, 1], [-1, 0], [1, -1], [1, 1], [-1, 1], [-1, -1]];
/// How far from a spot the head of a line of tiles is looked for.
const LINE_SEARCH: i32 = 12;

fn set(table: &mut Table, record: u64, words: &[(Column, u32)]) {
    for (column, word) in words {
        let values = table.entry(*column).or_default();
        values.resize(values.len().max(record as usize + 1), 0);
        values[record as usize] = *word;
    }
}

/// The floor on which lines are laid out.
struct Floor<'a> {
    sim: &'a Sim,
    grid: &'a Grid,
    /// Fixed solids, spots, and cells that are in a line already.
    taken: HashSet<Cell>,
}

impl Floor<'_> {
    fn open(&self, cell: Cell, step: [i32; 2]) -> Option<Cell> {
        self.grid
            .step(cell, step)
            .filter(|next| !self.sim.model.terrain.at(next[0], next[1]).wall && !self.taken.contains(next))
    }

    /// The cell where a visitor stands, or for `beside` one of them, and the way from the host to it.
    fn spot(&self, offer: &Offer, host: &Agent) -> (Cell, [i32; 2]) {
        let (cell, ahead) = ([host.x, host.y], self.grid.ahead(host.heading.into()));
        let way = match offer.spot {
            Spot::Beside => {
                [ahead].into_iter().chain(STEPS).find(|step| self.open(cell, *step).is_some()).unwrap_or(ahead)
            }
            _ => ahead,
        };
        (
            if matches!(offer.spot, Spot::On | Spot::Anywhere) {
                cell
            } else {
                self.grid.step(cell, way).unwrap_or(cell)
            },
            way,
        )
    }

    /// Straight back from the spot, turning where something is in the way.
    fn plain_lane(&mut self, (mut cell, mut way): (Cell, [i32; 2])) -> Vec<Cell> {
        let mut lane = Vec::new();
        while lane.len() < DEFAULT_PLACES as usize
            && let Some(next) = [way]
                .into_iter()
                .chain(STEPS[..4].iter().copied())
                .find_map(|step| Some((self.open(cell, step)?, step)))
        {
            (cell, way) = next;
            self.taken.insert(cell);
            lane.push(cell);
        }
        lane
    }

    /// Along a chain of `tiles`, from the end of one that is nearest to a spot.
    fn tiled_lane(&self, spots: &[Cell], tiles: &mut HashSet<Cell>, is_in_region: impl Fn(Cell) -> bool) -> Vec<Cell> {
        let neighbours = |cell: Cell| {
            STEPS[..4]
                .iter()
                .filter(|step| self.grid.step(cell, **step).is_some_and(|next| tiles.contains(&next)))
                .count()
        };
        let near = (-LINE_SEARCH..=LINE_SEARCH).flat_map(|dy| (-LINE_SEARCH..=LINE_SEARCH).map(move |dx| [dx, dy]));
        let candidates = near.flat_map(|step| {
            spots.iter().filter_map(move |spot| Some((self.grid.step(*spot, step)?, step[0].pow(2) + step[1].pow(2))))
        });
        let head = candidates
            .filter(|(cell, _)| tiles.contains(cell) && is_in_region(*cell))
            .min_by_key(|(cell, apart)| (neighbours(*cell) > 1, *apart));
        let follow = |cell: &Cell| {
            tiles.remove(cell);
            STEPS.iter().find_map(|step| self.grid.step(*cell, *step).filter(|next| tiles.contains(next)))
        };
        std::iter::successors(head.map(|(cell, _)| cell), follow).collect()
    }
}

impl Sim {
    pub(super) fn furnish(&self) -> Result<()> {
        let model = &self.model;
        let cells = |kind| self.agents(kind).map(|agents| agents.into_iter().map(|agent| [agent.x, agent.y]));
        let mut floor = Floor { sim: self, grid: &model.grid, taken: HashSet::new() };
        for kind in
            (0..model.kinds.len()).filter(|kind| model.kinds[*kind].can_be_solid() && model.kinds[*kind].is_fixed())
        {
            floor.taken.extend(cells(kind)?);
        }
        let hosts: Vec<Vec<Agent>> = model.offers.iter().map(|offer| self.agents(offer.kind)).collect::<Result<_>>()?;
        let spots: Vec<Vec<_>> = model
            .offers
            .iter()
            .zip(&hosts)
            .map(|(offer, hosts)| hosts.iter().map(|host| floor.spot(offer, host)).collect())
            .collect();
        let is_stood_on = |(offer, _): &(&Offer, _)| offer.spot != Spot::Anywhere && !offer.is_destination();
        floor.taken.extend(
            model.offers.iter().zip(&spots).filter(is_stood_on).flat_map(|(_, spots)| spots).map(|(cell, _)| *cell),
        );
        let spread = model.regions.as_ref().map(|regions| regions.spread(&model.terrain, &model.grid));
        let region = |[x, y]: Cell| spread.as_ref().map_or(0, |region| region(x, y));

        let [mut host_table, mut zones, mut lines, mut lanes] = [const { Table::new() }; 4];
        for (id, (offer, [first_host, first_line, first_place])) in
            model.offers.iter().zip(offer_starts(model)).enumerate()
        {
            let mut tiles: HashSet<Cell> = offer.line_on.map(cells).transpose()?.into_iter().flatten().collect();
            let home = |host: &Agent| region([host.x, host.y]);
            let mut sorted: Vec<&Agent> = hosts[id].iter().collect();
            sorted.sort_by_key(|host| home(host));
            let (mut entry, mut place) = (first_host, first_place);
            for members in sorted.chunk_by(|a, b| home(a) == home(b)) {
                let (region_id, start) = (home(members[0]), entry);
                let zone = id as u64 * model.region_count() + u64::from(region_id);
                set(&mut zones, zone, &[(Column::First, entry as u32), (Column::Count, members.len() as u32)]);
                for group in members.chunks(if offer.approach == Approach::Shared { members.len() } else { 1 }) {
                    let line = first_line
                        + if offer.approach == Approach::Shared { region_id.into() } else { entry - first_host };
                    let spot_of = |host: &Agent| spots[id][host.id as usize];
                    let lane = match offer.line_on {
                        _ if !offer.queues || offer.spot == Spot::Anywhere => Vec::new(),
                        Some(_) => floor.tiled_lane(
                            &group.iter().map(|host| spot_of(host).0).collect::<Vec<_>>(),
                            &mut tiles,
                            |cell| region(cell) == region_id,
                        ),
                        None => floor.plain_lane(spot_of(group[group.len() / 2])),
                    };
                    if !offer.is_destination() {
                        set(
                            &mut lines,
                            line,
                            &[
                                (Column::Offer, id as u32),
                                (Column::First, entry as u32),
                                (Column::Count, group.len() as u32),
                            ],
                        );
                        set(&mut lines, line, &[(Column::Lane, place as u32), (Column::Places, lane.len() as u32)]);
                    }
                    for cell in lane {
                        set(&mut lanes, place, &[(Column::Position, pack_cell(cell))]);
                        place += 1;
                    }
                    for host in group {
                        let layer = if offer.approach == Approach::Nearest { 0 } else { (entry - start) as u32 };
                        let places = [
                            (Column::Position, pack_cell([host.x, host.y])),
                            (Column::Spot, pack_cell(spot_of(host).0)),
                            (Column::Facing, (host.heading * 128.0) as u32),
                        ];
                        set(&mut host_table, entry, &places);
                        set(
                            &mut host_table,
                            entry,
                            &[
                                (Column::Layer, layer),
                                (Column::Line, line as u32),
                                (Column::Zone, zone as u32),
                                (Column::Id, host.id as u32),
                            ],
                        );
                        set(&mut host_table, first_host + host.id, &[(Column::Entry, entry as u32)]);
                        entry += 1;
                    }
                }
            }
        }
        for (array, table) in
            [(Array::Hosts, host_table), (Array::Zones, zones), (Array::Lines, lines), (Array::Lanes, lanes)]
        {
            self.engine.buffers.upload_records(&self.engine.gpu, &self.engine.layout, array, &table);
        }
        Ok(())
    }
}
