//! `shape` and `sprite`.

use super::values::{choice, text};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::Diagnostic;
use crate::model::looks::{Shape, Sprite, SpriteId};
use crate::world::{Node, picture};

/// They share one texture.
const MOST_SPRITES: usize = 900;
const LARGEST_ART: usize = 64;
const LARGEST_PICTURE: usize = 4096;

impl Checker {
    /// What a kind's or a pose's table asks for, if anything.
    pub(super) fn sprite(&mut self, table: &Node) -> Option<SpriteId> {
        if let (Some(_), Some(sprite)) = (table.get("shape"), table.get("sprite")) {
            self.errors.push(Diagnostic::new(sprite.span, "`shape` and `sprite` both say how it looks; keep one"));
        }
        let shape = self.key(table, "shape", |_, node| choice(node, "shape", &Shape::NAMED));
        let sprite = self.key(table, "sprite", |checker, node| match text(node)? {
            _ if checker.model.looks.sprites.len() >= MOST_SPRITES => {
                fail(Diagnostic::new(node.span, format!("a world can have at most {MOST_SPRITES} sprites")))
            }
            name if name.to_lowercase().ends_with(".png") => checker.sprite_file(node),
            rows => art(rows, node),
        });
        sprite.or(shape.map(Sprite::Shape)).map(|sprite| intern(&mut self.model.looks.sprites, sprite))
    }

    fn sprite_file(&mut self, node: &Node) -> Checked<Sprite> {
        let (file, path) = (text(node)?, self.model.recipe.path(text(node)?));
        let unusable = |cause: String| Diagnostic::new(node.span, format!("cannot use `{path}`: {cause}"));
        let bytes = self.model.recipe.read(file).map_err(|cause| unusable(cause.to_string()))?;
        let check_size = |size: [usize; 2]| match size.iter().all(|side| *side <= LARGEST_PICTURE) {
            true => Ok(()),
            false => Err(format!("a sprite is at most {LARGEST_PICTURE} pixels a side")),
        };
        let picture = picture::decode(&bytes, check_size).map_err(unusable)?;
        let is_large = picture.width().max(picture.height()) > 256;
        Ok(Sprite::Picture(if is_large { picture.thumbnail(256, 256) } else { picture }.into_rgba8()))
    }
}

fn art(text: &str, node: &Node) -> Checked<Sprite> {
    let rows: Vec<String> = text.split_whitespace().map(String::from).collect();
    let is_ink = |symbol: &char| Sprite::INKS.iter().any(|(ink, _)| ink == symbol);
    let cause = if let Some(symbol) = rows.iter().flat_map(|row| row.chars()).find(|symbol| !is_ink(symbol)) {
        format!("`{symbol}` means nothing in a sprite")
    } else if let Some(row) = rows.iter().position(|row| row.len() != rows[0].len()) {
        format!("row {} of this sprite is {} wide, but the first is {}", row + 1, rows[row].len(), rows[0].len())
    } else if rows.first().is_none_or(|row| row.len().max(rows.len()) > LARGEST_ART) {
        format!("a sprite in text is from 1 to {LARGEST_ART} symbols a side")
    } else {
        return Ok(Sprite::Art(rows));
    };
    let hint = "name a .png file, or draw rows of `.` (clear), `#` (its colour), `+` (lighter), `-` (darker), \
                `o` (white) and `x` (black)";
    fail(Diagnostic::new(node.span, cause).hint(hint))
}
