//! The world's size, its map and `[legend]`.

use super::names::Scope;
use super::values::{ANY_FLOAT, color, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Color, Physics, Symbol, Terrain};
use crate::world::plan::Grid;
use crate::world::{Entry, Node, Text, Value, map};
use std::collections::BTreeMap;
use std::path::Path;

/// Each symbol's and colour's index in the terrain's list.
#[derive(Default)]
struct Legend {
    letters: BTreeMap<char, u8>,
    colors: Vec<(Color, u8)>,
}

pub const FLOOR: u8 = 0;
pub const WALL: u8 = 1;
/// What a byte leaves beside those two.
pub const MOST_SYMBOLS: usize = 254;
/// A `size` that is drawn on takes a byte a cell while it is checked.
const LONGEST_DRAWN_SIDE: u32 = 16_384;

impl Checker {
    pub(super) fn terrain(&mut self, world: &Node, root: &Node) {
        let symbols = vec![Symbol::default(), Symbol { wall: true, ..Symbol::default() }];
        self.model.terrain = Terrain { width: 1, height: 1, cells: Vec::new(), symbols, is_edited: false };
        let legend = root.get("legend").map(|node| self.legend(node)).unwrap_or_default();
        let repeat = self.key(world, "repeat", |checker, node| checker.pair(node, 1..=65_535)).unwrap_or([1, 1]);
        // The grid stays 0 by 0 if this fails, and checks that need its size pass over it.
        let result = self.shape(world, root.get("plan"), legend);
        if self.report(result).is_some() {
            self.model.grid.width = self.model.terrain.width.saturating_mul(repeat[0]);
            self.model.grid.height = self.model.terrain.height.saturating_mul(repeat[1]);
        }
    }

    fn shape(&mut self, world: &Node, plan: Option<&Node>, legend: Legend) -> Checked<()> {
        let is_shape = |entry: &&Entry| ["size", "map", "map_file"].contains(&entry.key.as_str());
        let entry = match world.entries().iter().filter(is_shape).collect::<Vec<_>>()[..] {
            [entry] => entry,
            [] => return fail(Diagnostic::new(world.span, "`[world]` needs a `size`, a `map` or a `map_file`")),
            [first, second, ..] => {
                let message = format!("`{}` and `{}` both give the world's shape; keep one", first.key, second.key);
                return fail(Diagnostic::new(second.key_span, message));
            }
        };
        let node = &entry.node;
        let settings = plan.cloned().unwrap_or(Node { value: Value::Table(Vec::new()), span: node.span });
        let file = text(node).unwrap_or_default();
        // The last of these cannot be read, and are listed so that the message asks for a PNG.
        let pictures = ["png", "pgm", "pbm", "ppm", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "pdf"];
        let is_picture = entry.key == "map_file"
            && Path::new(file)
                .extension()
                .is_some_and(|end| pictures.iter().any(|known| end.eq_ignore_ascii_case(known)));
        let mut grid = match entry.key.as_str() {
            "size" => {
                let [width, height] = self.pair(node, 1..=1_000_000_000)?;
                if plan.is_some() && width.max(height) > LONGEST_DRAWN_SIDE {
                    let message = format!("with a `[plan]`, a side is at most {LONGEST_DRAWN_SIDE} cells");
                    return fail(Diagnostic::new(node.span, message));
                }
                let cells = if plan.is_some() { width as usize * height as usize } else { 0 };
                Grid { width: width as usize, height: height as usize, symbols: vec![FLOOR; cells] }
            }
            "map" => self.map(&Text::string(text(node)?, node.span, &self.model.sources), legend.letters)?,
            _ if is_picture => self.picture(file, node.span, &settings, legend.colors)?,
            _ => {
                let (content, source) = self.text_file(node)?;
                self.map(&Text::file(&content, source), legend.letters)?
            }
        };
        self.draw(&mut grid, &settings, is_picture);
        let terrain = &mut self.model.terrain;
        grid.symbols.iter().for_each(|symbol| terrain.symbols[usize::from(*symbol)].uses += 1);
        (terrain.width, terrain.height, terrain.cells) = (grid.width as u32, grid.height as u32, grid.symbols);
        Ok(())
    }

    fn map(&mut self, text: &Text, mut legend: BTreeMap<char, u8>) -> Checked<Grid> {
        let map = map::parse(text, legend.contains_key(&' '))?;
        for (letters, symbol) in [(map.walls, WALL), (map.floors, FLOOR)] {
            letters.chars().for_each(|letter| _ = legend.entry(letter).or_insert(symbol));
        }
        let mut symbols = Vec::new();
        for row in &map.rows {
            for (at, letter) in row.char_indices() {
                symbols.push(*legend.entry(letter).or_insert_with(|| {
                    let span = text.span_of(&row[at..at + letter.len_utf8()]);
                    let error = Diagnostic::new(span, format!("the map symbol `{letter}` is not in `[legend]`"));
                    self.errors.push(error.hint(format!("add a line such as `{:?} = \"floor\"`", letter.to_string())));
                    FLOOR
                }));
            }
        }
        Ok(Grid { width: map.width, height: map.rows.len(), symbols })
    }

    fn legend(&mut self, node: &Node) -> Legend {
        let mut legend = Legend::default();
        for entry in self.table(node) {
            let symbol = self.add_symbol(&entry.node);
            let symbol = self.report(symbol).unwrap_or(FLOOR);
            match (entry.key.parse::<char>(), color(&entry.key, entry.key_span)) {
                (Ok(letter), _) => _ = legend.letters.insert(letter, symbol),
                (_, Ok(color)) => legend.colors.push((color, symbol)),
                _ => self.errors.push(Diagnostic::new(
                    entry.key_span,
                    "a legend's key is one character, or a colour such as `#6d6c5f`",
                )),
            }
        }
        legend
    }

    pub(super) fn add_symbol(&mut self, node: &Node) -> Checked<u8> {
        let too_many =
            Diagnostic::new(node.span, format!("a map can have at most {MOST_SYMBOLS} symbols and drawings"));
        let index = u8::try_from(self.model.terrain.symbols.len()).map_err(|_| too_many)?;
        let symbol = self.symbol(node)?;
        self.model.terrain.symbols.push(symbol);
        Ok(index)
    }

    fn symbol(&mut self, node: &Node) -> Checked<Symbol> {
        let mut symbol = match (&node.value, node.get("kind")) {
            (Value::Text(name), _) => self.named_symbol(name, node.span)?,
            (Value::Table(_), Some(kind)) => self.named_symbol(text(kind)?, kind.span)?,
            (Value::Table(_), None) => Symbol::default(),
            _ => return fail(node.expected("`\"wall\"`, `\"floor\"`, a kind or a table")),
        };
        for entry in node.entries().iter().filter(|entry| entry.key != "kind") {
            let is_field = self.model.fields.iter().any(|field| field.name == entry.key);
            if let Some(kind) = symbol.kind.filter(|_| !is_field) {
                let (slot, ty) = self.settable(kind, &entry.key, entry.key_span)?;
                let value = self.expr_key(&entry.node, &Scope::constant(), ty)?;
                symbol.slots.push((slot, self.evaluate(&value)?));
                continue;
            }
            let field = self.field_named(&entry.key, entry.key_span)?;
            if !matches!(self.model.fields[field].physics, Physics::Layer { .. } | Physics::Diffusion { .. }) {
                return fail(Diagnostic::new(
                    entry.key_span,
                    "only a `layer` or `diffusion` field takes values from the map",
                ));
            }
            symbol.fields.push((field, self.number(&entry.node, ANY_FLOAT)? as f32));
        }
        if let Some(kind) = symbol.kind {
            symbol.origin = self.origin(kind, symbol.slots.iter().map(|(slot, _)| *slot).collect());
        }
        Ok(symbol)
    }

    fn named_symbol(&self, name: &str, span: Span) -> Checked<Symbol> {
        let kind = self.model.kinds.iter().position(|kind| kind.name == name);
        if kind.is_none() && !["wall", "floor"].contains(&name) {
            let known = self.model.kinds.iter().map(|kind| kind.name.as_str()).chain(["wall", "floor"]);
            return self.unknown(span, "kind", name, known);
        }
        Ok(Symbol { wall: kind.is_none() && name == "wall", kind, ..Symbol::default() })
    }
}
