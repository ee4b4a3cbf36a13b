//! Warns of objects that those who want them can never walk to.

use crate::diagnostic::Diagnostic;
use crate::model::{Claim, Errand, Goal, KindId, Model, Op, Regions, Slot, Spot, Symbol, Terrain};
use std::collections::BTreeSet;

const MOST_LISTED: usize = 8;
const MOST_CELLS: u64 = 1 << 26;

pub fn warnings(model: &Model) -> Vec<Diagnostic> {
    if model.terrain.cells.is_empty() || model.errands.is_empty() || model.grid.cells() > MOST_CELLS {
        return Vec::new();
    }
    let is_obstacle = |symbol: &Symbol| {
        symbol.wall
            || symbol.kind.is_some_and(|kind| {
                model.kinds[kind].solid && model.kinds[kind].is_fixed() && !model.has_turnover(kind)
            })
    };
    let symbols =
        model.terrain.symbols.iter().map(|symbol| Symbol { wall: is_obstacle(symbol), ..symbol.clone() }).collect();
    let terrain = Terrain { symbols, ..model.terrain.clone() };
    let regions = Regions::new(&terrain);
    let region = regions.spread(&terrain, &model.grid);
    let region_at = |cell: [u32; 2], offset| {
        model.grid.step(cell, offset).filter(|[x, y]| !terrain.at(*x, *y).wall).map(|[x, y]| region(x, y))
    };
    let around = |cell| (0..9).filter_map(move |near| region_at(cell, [near % 3 - 1, near / 3 - 1]));
    let warn = |errand: &Errand| {
        let (kind, spot) = match errand.goal {
            Goal::Field(field) => (model.selectors[model.fields[field].sources[0].selector].kind, Spot::Beside),
            Goal::Offer(offer) => (model.offers[offer].kind, model.offers[offer].spot),
        };
        let starts: BTreeSet<u32> =
            entrances(model, errand.visitor).flat_map(|kind| model.listed(kind)).flat_map(around).collect();
        let starts = if starts.is_empty() { crowded_regions(model, &terrain, &region) } else { starts };
        let is_cut_off = |cell: &[u32; 2]| {
            let heading = model.terrain.at(cell[0], cell[1]).slots.iter().find(|(slot, _)| *slot == Slot::Heading);
            match (spot, heading) {
                (Spot::Anywhere, _) => false,
                (Spot::Front, Some((_, heading))) => {
                    !region_at(*cell, model.grid.ahead(heading.value())).is_some_and(|region| starts.contains(&region))
                }
                _ => !around(*cell).any(|region| starts.contains(&region)),
            }
        };
        let cut_off: Vec<[u32; 2]> = model.listed(kind).filter(is_cut_off).collect();
        let places: Vec<String> = cut_off.iter().take(MOST_LISTED).map(|[x, y]| format!("[{x}, {y}]")).collect();
        let more = if cut_off.len() > MOST_LISTED {
            format!(" and {} more", cut_off.len() - MOST_LISTED)
        } else {
            String::new()
        };
        let (visitor, object) = (&model.kinds[errand.visitor].name, &model.kinds[kind].name);
        let message = format!("no `{visitor}` can reach the `{object}` at {}{more}", places.join(", "));
        (!cut_off.is_empty()).then(|| {
            Diagnostic::new(errand.span, message).hint("walls or fixed solids shut it off, or stand on its spot")
        })
    };
    model.errands.iter().filter_map(warn).collect()
}

/// The kinds at whose listed places a `visitor` can start: its own, its parents', and those that it arrives from.
fn entrances(model: &Model, visitor: KindId) -> impl Iterator<Item = KindId> {
    let parents = (0..model.kinds.len())
        .filter(move |kind| model.kinds[*kind].flow.claims().any(|claim| claim.child() == Some(visitor)));
    let door = move |claim: &Claim| match claim {
        Claim::Populate { spawn, condition: Some(condition), .. } if spawn.kind == visitor => {
            match condition.args.first()?.op {
                Op::CountNear(selector, _) => Some(model.selectors[selector].kind),
                _ => None,
            }
        }
        _ => None,
    };
    parents.chain(model.claims().filter_map(door)).chain([visitor])
}

/// Where agents placed at random mostly land: the regions at least a tenth the size of the largest.
fn crowded_regions(model: &Model, terrain: &Terrain, region: &impl Fn(u32, u32) -> u32) -> BTreeSet<u32> {
    let mut sizes = std::collections::BTreeMap::<u32, u64>::new();
    let cells = (0..model.grid.height).flat_map(|y| (0..model.grid.width).map(move |x| (x, y)));
    cells.filter(|(x, y)| !terrain.at(*x, *y).wall).for_each(|(x, y)| *sizes.entry(region(x, y)).or_default() += 1);
    let largest = sizes.values().copied().max().unwrap_or(0);
    sizes.into_iter().filter(|(_, size)| 10 * size >= largest).map(|(region, _)| region).collect()
}
