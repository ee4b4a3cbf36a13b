//! The world that a checkpoint holds, and the changes that a resumed run may make to it.

use crate::check::check_from;
use crate::error::Result;
use crate::model::{Edits, Model, Number};
use crate::sim::state::{Reader, Writer};
use crate::world::compare::{differences, show};
use crate::world::{Document, Recipe, key_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// More differences than this hide the first.
const MOST_SHOWN: usize = 12;

/// The section `world`. The names of its fields are part of the format.
#[derive(Serialize, Deserialize)]
struct Saved {
    written_by: String,
    name: String,
    text: String,
    folder: String,
    /// Each is in a section of its own, in this order.
    files: Vec<String>,
    settings: Vec<String>,
    /// Each parameter's value at tick 0, as text, which keeps both its type and its last digit.
    first_values: BTreeMap<String, String>,
    seed: u64,
    /// Where the run was to end, and where the world's own `ticks` would have had it end.
    last_tick: u32,
    own_last_tick: u32,
    is_edited: bool,
    has_edited_walls: bool,
    rooms: u64,
    painted_kinds: Vec<String>,
}

pub fn write(out: &mut Writer, model: &Model) -> Result<()> {
    let Model { recipe, edits, .. } = model;
    let text = |number| match number {
        Number::Int(value) => value.to_string(),
        Number::Float(value) => format!("{value:?}"),
    };
    let saved = Saved {
        written_by: env!("CARGO_PKG_VERSION").into(),
        name: recipe.name.clone(),
        text: recipe.text.to_string(),
        folder: recipe.folder.to_string_lossy().into(),
        files: recipe.files.keys().cloned().collect(),
        settings: recipe.settings.clone(),
        first_values: model.starting_values().into_iter().map(|(name, number)| (name, text(number))).collect(),
        seed: model.seed,
        last_tick: model.ticks,
        own_last_tick: model.written.ticks,
        is_edited: edits.has_brushes,
        has_edited_walls: edits.walls,
        rooms: edits.rooms,
        painted_kinds: edits.kinds.iter().map(|kind| model.kinds[*kind].name.clone()).collect(),
    };
    out.json("world", &saved)?;
    recipe.files.iter().try_for_each(|(name, bytes)| out.section(&format!("file {name}"), bytes))
}

/// The saved world, or the same model as `world` has it, with `settings`.
pub fn read(input: &mut Reader, world: Option<&str>, settings: &[impl AsRef<str>]) -> Result<Model> {
    let saved: Saved = input.json("world")?;
    let file = |name: &String| Ok((name.clone(), input.section(&format!("file {name}"))?.into()));
    let files = saved.files.iter().map(file).collect::<Result<_>>()?;
    let recipe = Recipe {
        name: saved.name,
        text: saved.text.into(),
        folder: saved.folder.into(),
        files,
        settings: saved.settings,
    };
    let mut old = Document::from_recipe(recipe.clone())?;
    let mut recipe = world.map_or(Ok(recipe), |world| with_saved_settings(Document::open(world)?, &old.recipe))?;
    settings.iter().for_each(|setting| recipe.add_setting(setting.as_ref()));
    let mut new = Document::from_recipe(recipe)?;
    let found = differences(&mut old, &mut new);
    if !found.is_empty() {
        let mut list: String = found.iter().take(MOST_SHOWN).map(|difference| format!("\n  {difference}")).collect();
        list.extend((found.len() > MOST_SHOWN).then(|| format!("\n  ... and {} more", found.len() - MOST_SHOWN)));
        return Err(input.refuse(format!(
            "the model has changed since it was saved:{list}\nonly parameters, `ticks` and looks may differ"
        )));
    }

    let number = |(name, text): (String, String)| {
        let number = text.parse().map(Number::Int).or_else(|_| text.parse().map(Number::Float));
        number.map(|number| (name, number)).map_err(|_| input.refuse(format!("`{text}` is not a parameter's value")))
    };
    let model = check_from(new, saved.first_values.into_iter().map(number).collect::<Result<_>>()?)?;
    let kinds = saved.painted_kinds.iter().map(|name| model.kind(name)).collect::<Result<_>>()?;
    let edits = Edits { has_brushes: saved.is_edited, walls: saved.has_edited_walls, rooms: saved.rooms, kinds };
    let sets_ticks = settings.iter().any(|setting| key_of(setting.as_ref()) == ["world", "ticks"]);
    let ticks = if sets_ticks || model.ticks != saved.own_last_tick { model.ticks } else { saved.last_tick };
    Ok(Model { seed: saved.seed, ticks, ..model }.with_edits(edits))
}

/// The saved settings still hold in a world that is named again, unless its file has changed what they set.
fn with_saved_settings(Document { root, recipe, .. }: Document, saved: &Recipe) -> Result<Recipe> {
    let before = Document::parse(&saved.name, &saved.text, &saved.folder)?.root;
    let still_holds = |setting: &&String| {
        let [old, new] = [&before, &root].map(|root| root.at(&key_of(setting)).map(|node| show(&node.value)));
        old == new
    };
    Ok(Recipe { settings: saved.settings.iter().filter(still_holds).cloned().collect(), ..recipe })
}
