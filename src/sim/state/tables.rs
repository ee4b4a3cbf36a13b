//! The tables of records that last between ticks, and the name under which each column is saved.
//!
//! The names are part of the format, so they are spelt out here and never taken from the compiler's own.

use crate::codegen::store::{Array, Column};
use crate::model::{KindId, Model, Ty};

/// Where a saved column lies in a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Word(Column),
    /// These two are all that lasts of an agent's state word.
    Heading,
    HasMoved,
}

pub struct Table {
    pub name: String,
    pub array: Array,
    pub columns: Vec<(String, Part)>,
}

const ERRAND: [(&str, Column); 9] = [
    ("errand", Column::Errand),
    ("errand phase", Column::Phase),
    ("errand host", Column::Place),
    ("rank in line", Column::Rank),
    ("errand since", Column::Since),
    ("patience", Column::Patience),
    ("host held", Column::Held),
    ("stuck", Column::Stuck),
    ("waited", Column::Waited),
];

const HOSTS: [(&str, Column); 12] = [
    ("cell", Column::Position),
    ("spot", Column::Spot),
    ("facing", Column::Facing),
    ("layer", Column::Layer),
    ("line", Column::Line),
    ("zone", Column::Zone),
    ("room", Column::Room),
    ("busy", Column::Busy),
    ("freed", Column::Freed),
    ("was free", Column::WasFree),
    ("id", Column::Id),
    ("row by id", Column::Entry),
];

const ZONES: [(&str, Column); 5] = [
    ("first host", Column::First),
    ("hosts", Column::Count),
    ("free", Column::Free),
    ("waiting", Column::Waiting),
    ("serving", Column::Serving),
];

const LINES: [(&str, Column); 7] = [
    ("offer", Column::Offer),
    ("first host", Column::First),
    ("hosts", Column::Count),
    ("first place", Column::Lane),
    ("places", Column::Places),
    ("length", Column::Length),
    ("last leaver", Column::Holes),
];

fn words<'a>(columns: &'a [(&str, Column)]) -> impl Iterator<Item = (String, Part)> + 'a {
    columns.iter().map(|(name, column)| ((*name).into(), Part::Word(*column)))
}

pub fn tables(model: &Model) -> Vec<Table> {
    let of_offers: [(&str, Array, &[_]); 5] = [
        ("hosts", Array::Hosts, &HOSTS),
        ("zones", Array::Zones, &ZONES),
        ("lines", Array::Lines, &LINES),
        ("places in line", Array::Lanes, &[("cell", Column::Position)]),
        ("leavers", Array::Events, &[("earlier", Column::Next), ("rank", Column::Key)]),
    ];
    let of_offers = of_offers.into_iter().filter(|_| !model.offers.is_empty());
    let table =
        |(name, array, columns): (&str, _, _)| Table { name: name.into(), array, columns: words(columns).collect() };
    model.pooled_kinds().map(|kind| agents(model, kind)).chain(of_offers.map(table)).collect()
}

fn agents(model: &Model, id: KindId) -> Table {
    let kind = &model.kinds[id];
    let own = [("cell", Column::Position), ("id", Column::Id), ("id high", Column::IdHigh), ("serial", Column::Serial)];
    let mut columns: Vec<_> = words(&own).collect();
    columns.extend([("heading".into(), Part::Heading), ("has moved".into(), Part::HasMoved)]);
    for (index, var) in kind.vars.iter().enumerate() {
        columns.push((format!("variable {}: {}", var.name, type_name(var.ty)), Part::Word(Column::Var(index))));
    }
    // A local goes by its job, or else by its order among those of the scripts. Its own number is the compiler's.
    let mut jobs: Vec<(Option<usize>, String)> = vec![
        (kind.solidity.as_ref().map(|solidity| solidity.holds), "is solid".into()),
        (kind.pace.as_ref().map(|pace| pace.budget), "speed budget".into()),
        (kind.flow.alarm.map(|alarm| alarm - 1), "wait".into()),
        (kind.flow.alarm, "wait ends".into()),
    ];
    for handler in &kind.handlers {
        let message = &model.messages[handler.message];
        jobs.extend([
            (Some(handler.received), format!("has {message}")),
            (handler.sender, format!("sender of {message}")),
        ]);
    }
    let mut unnamed = 0;
    for local in &kind.flow.lasting {
        let name =
            jobs.iter().find(|(job, _)| *job == Some(*local)).map(|(_, name)| name.clone()).unwrap_or_else(|| {
                unnamed += 1;
                format!("local {unnamed}: {}", type_name(kind.flow.locals[*local]))
            });
        columns.push((name, Part::Word(Column::Local(*local))));
    }
    columns.extend(words(&ERRAND).filter(|_| kind.runs_errands));
    Table { name: format!("agents {}", kind.name), array: Array::Agents(id), columns }
}

pub fn type_name(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "bool",
        Ty::Int => "integer",
        Ty::Float => "float",
        Ty::Enum(_) => "name",
        Ty::Agent(_) => "reference",
        Ty::Color => "colour",
    }
}
