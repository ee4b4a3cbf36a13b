//! `[plan]`: how a picture becomes the map, and rectangles drawn on any map.

use super::terrain::{FLOOR, MOST_SYMBOLS, WALL};
use super::values::{list, tables};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Color;
use crate::world::plan::{self, Grid};
use crate::world::{Node, keys};

impl Checker {
    /// `colors` are the legend's. With none, dark is wall.
    pub(super) fn picture(
        &mut self,
        file: &str,
        span: Span,
        settings: &Node,
        mut colors: Vec<(Color, u8)>,
    ) -> Checked<Grid> {
        let threshold = self.key(settings, "threshold", |checker, node| match colors.is_empty() {
            true => checker.number(node, 0.0..=1.0),
            false => fail(Diagnostic::new(
                node.span,
                "the legend has colours, so pixels go to the nearest of them and not by a threshold",
            )),
        });
        let symbols = self.model.terrain.symbols.clone();
        if !colors.is_empty()
            && colors
                .iter()
                .all(|(_, symbol)| symbols[usize::from(*symbol)].wall || symbols[usize::from(*symbol)].kind.is_some())
        {
            colors.push(([255; 3], FLOOR));
        }
        let symbol_of = |pixel: Color| {
            let apart =
                |color: &Color| color.iter().zip(pixel).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
            let brightness =
                [0.299, 0.587, 0.114].iter().zip(pixel).map(|(weight, ink)| weight * f64::from(ink)).sum::<f64>()
                    / 255.0;
            let by_brightness = if brightness < threshold.unwrap_or(0.6) { WALL } else { FLOOR };
            colors.iter().min_by_key(|(color, _)| apart(color)).map_or(by_brightness, |(_, symbol)| *symbol)
        };
        let bytes = self.model.recipe.read(file).map_err(|cause| cause.to_string());
        let mut grid = bytes
            .and_then(|bytes| plan::read(&bytes, symbol_of))
            .map_err(|cause| self.unreadable(file, span, cause))?;
        if let Some(side) = self.key(settings, "thinnest", |checker, node| checker.whole(node, 1..=32)) {
            grid = grid.without_lines_thinner_than(side as usize, FLOOR);
        }
        if let Some(rect) = self.key(settings, "crop", |checker, node| checker.rectangle(node, &grid, "pixels")) {
            grid = grid.cropped(rect);
        }
        let (pixels, span) = match (settings.get("scale"), settings.get("pixel_size")) {
            (Some(_), Some(both)) => {
                return fail(Diagnostic::new(both.span, "`scale` and `pixel_size` say the same; keep one"));
            }
            (Some(scale), None) => (self.number(scale, 0.01..=1e6)?, scale.span),
            (None, Some(size)) => (self.model.grid.cell_size / self.metres(size)?, size.span),
            (None, None) => return Ok(grid),
        };
        if grid.symbols.len() as f64 / (pixels * pixels) > f64::from(1 << 28) {
            return fail(Diagnostic::new(span, "this makes the map larger than 268 million cells"));
        }
        Ok(grid.scaled(pixels, |symbol| symbols[usize::from(symbol)].wall))
    }

    /// Draws `[[plan.draw]]` on the map.
    pub(super) fn draw(&mut self, grid: &mut Grid, settings: &Node, is_picture: bool) {
        self.keys(settings, keys::PLAN);
        for entry in settings
            .entries()
            .iter()
            .filter(|entry| !is_picture && entry.key != "draw" && keys::names(keys::PLAN).contains(&entry.key.as_str()))
        {
            self.errors.push(Diagnostic::new(
                entry.key_span,
                format!("`{}` is for a `map_file` that is a picture", entry.key),
            ));
        }
        for item in settings
            .get("draw")
            .and_then(|node| self.report(tables(node, "plan.draw", MOST_SYMBOLS)))
            .unwrap_or_default()
        {
            self.keys(item, keys::STROKE);
            if item.get("rect").and(item.get("with")).is_none() {
                self.errors.push(Diagnostic::new(
                    item.span,
                    "expected `rect = [x, y, width, height]` and `with`, as in a legend",
                ));
            }
            let rect = self.key(item, "rect", |checker, node| checker.rectangle(node, grid, "cells"));
            if let Some((rect, symbol)) = rect.zip(self.key(item, "with", Self::add_symbol)) {
                grid.cells_in(rect).for_each(|cell| grid.symbols[cell] = symbol);
            }
        }
    }

    fn rectangle(&mut self, node: &Node, grid: &Grid, unit: &str) -> Checked<[usize; 4]> {
        let numbers: Vec<usize> =
            list(node)?.iter().map(|item| Ok(self.whole(item, 0..=1 << 31)? as usize)).collect::<Checked<_>>()?;
        match numbers[..] {
            [x, y, width, height] if width.min(height) > 0 && x + width <= grid.width && y + height <= grid.height => {
                Ok([x, y, width, height])
            }
            [_, _, width, height] if width.min(height) > 0 => fail(Diagnostic::new(
                node.span,
                format!("this runs outside the map, which is {} by {} {unit}", grid.width, grid.height),
            )),
            _ => fail(Diagnostic::new(node.span, "expected `[x, y, width, height]`, at least 1 wide and high")),
        }
    }
}
