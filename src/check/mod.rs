//! Turns a world file's tree into a [`Model`], reporting every mistake it can find in one pass.

mod again;
mod arrivals;
mod behaviour;
mod calls;
mod claims;
mod constant;
mod expr;
mod fields;
mod functions;
mod kinds;
mod looks;
mod lower;
mod messages;
mod metrics;
mod names;
mod offers;
mod plan;
mod reachable;
mod rules;
mod scent_range;
mod schedule;
mod script;
mod settings;
mod sprites;
mod terrain;
mod values;
mod view;

use crate::diagnostic::{Diagnostic, Span};
use crate::error::{Error, Result};
use crate::model::{KindId, MessageId, Model, Note, Number, Regions, Stmt, Ty, Written};
use crate::world::keys;
use crate::world::roles::Role;
use crate::world::{Document, Node};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// Each has a histogram of 1 MiB, and they share one binding.
const MOST_SERIES: usize = 100;

/// An `Err(None)` follows from a mistake that has been reported already.
type Checked<T> = Result<T, Option<Diagnostic>>;

pub fn check(document: Document) -> Result<Model> {
    let mut model = check_from(document, BTreeMap::new())?;
    let warnings = [scent_range::warnings(&model), reachable::warnings(&model), kinds::misspelt(&model)].concat();
    model.warnings.extend(warnings);
    Ok(model)
}

/// For a world that has started already. The keys that decided tick 0 read the parameters' `first_values`.
pub(crate) fn check_from(document: Document, first_values: BTreeMap<String, Number>) -> Result<Model> {
    let Document { root, sources, recipe } = document;
    let model = Model { sources, recipe, first_values, ..Model::default() };
    let mut checker = Checker { model, ..Checker::default() };
    checker.find_roles(&root, &[]);
    checker.document(&root);
    let Checker { model, errors, readers, .. } = checker;
    if !errors.is_empty() {
        return Err(Error::World(model.sources.errors(&errors)));
    }
    Ok(Model { readers: readers.into_inner(), written: Written { seed: model.seed, ticks: model.ticks }, ..model })
}

#[derive(Default)]
struct Checker {
    model: Model,
    /// What the key of each text is for, and the parameters that such keys have read.
    roles: BTreeMap<Span, Role>,
    readers: RefCell<BTreeSet<(usize, Role)>>,
    errors: Vec<Diagnostic>,
    /// Names whose definitions failed. Using one is not a further mistake.
    broken: BTreeSet<String>,
    /// The types of the locals of the kind or world script being checked, and which of them last between ticks.
    locals: Vec<Ty>,
    lasting: Vec<usize>,
    /// The waits so far in that kind's needs.
    waits: i32,
    /// That kind's errands.
    trips: BTreeMap<usize, lower::Trip>,
    /// Each offer's table. Its script is checked anew for each visitor that uses it.
    offer_nodes: Vec<Node>,
    /// Every `on.MESSAGE`.
    handled: Vec<(KindId, MessageId, Span)>,
    random_sites: u32,
}

impl Checker {
    fn document(&mut self, root: &Node) {
        for text in ["dies", "is removed", "joins the line", "has no path, and waits"] {
            self.add_note(text.into(), self.model.notes.len() == Note::HAS_NO_PATH);
        }
        self.keys(root, keys::ROOT);
        let Some(world) = root.get("world") else {
            let error = Diagnostic::new(root.span, "there is no `[world]` table");
            return self.errors.push(error.hint("start with `[world]` and `size = [64, 64]`"));
        };
        // Everything is declared before any script is read, so that order in the file does not matter.
        self.params(root);
        self.keep_floats();
        self.settings(world);
        let fields = self.declare_fields(root);
        let kinds = self.declare_kinds(root);
        self.terrain(world, root);
        self.find_tiles(&kinds);
        let arrivals = self.declare_arrivals(root);
        fields.iter().enumerate().for_each(|(field, node)| self.field(field, node));
        self.order_fields();
        self.kinds(&kinds);
        self.world_rules(root);
        self.schedule(root);
        arrivals.iter().enumerate().for_each(|(index, node)| self.arrivals(index, node));
        let model = &mut self.model;
        let needs_regions = !model.offers.is_empty() || model.has_local_broadcasts();
        model.regions = (needs_regions && model.terrain.has_walls()).then(|| Regions::new(&model.terrain));
        if self.model.series.len() > MOST_SERIES {
            self.errors.push(Diagnostic::new(
                root.span,
                format!("a world can have at most {MOST_SERIES} offers and series in all"),
            ));
        }
        self.finish_offers();
        self.find_unsent_messages();
        // Last, so that adding a metric leaves every script's random numbers alone.
        self.looks(&fields, &kinds);
        self.metrics(root, world);
        self.view(root);
    }

    fn report<T>(&mut self, result: Checked<T>) -> Option<T> {
        result.map_err(|error| self.errors.extend(error)).ok()
    }

    /// Checks `table[key]` if it is there, and reports what is wrong with it.
    fn key<T>(&mut self, table: &Node, key: &str, read: impl FnOnce(&mut Self, &Node) -> Checked<T>) -> Option<T> {
        let result = read(self, table.get(key)?);
        self.report(result)
    }

    fn local(&mut self, ty: Ty) -> usize {
        self.locals.push(ty);
        self.locals.len() - 1
    }

    fn lasting_local(&mut self, ty: Ty) -> usize {
        self.lasting.push(self.locals.len());
        self.local(ty)
    }

    fn add_note(&mut self, text: String, is_choice: bool) -> usize {
        self.model.notes.push(Note { text, is_choice });
        self.model.notes.len() - 1
    }

    /// A statement that tells a trace `text`.
    fn note(&mut self, text: impl Into<String>) -> Stmt {
        Stmt::Note(self.add_note(text.into(), false))
    }

    fn random_site(&mut self) -> u32 {
        self.random_sites += 1;
        self.random_sites
    }
}

fn fail<T>(error: Diagnostic) -> Checked<T> {
    Err(Some(error))
}

/// The index of `item` in `known`, which gains it if it is new.
fn intern<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}
