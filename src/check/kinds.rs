//! `[kinds.NAME]`.

use super::lower::{Need, lower};
use super::names::{Effects, Scope};
use super::values::{color_expr, list, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Amount, Kind, KindId, Placement, Slot, Ty};
use crate::world::{Entry, Node, Value};
use std::collections::HashSet;

/// A program counter has 11 bits, and the top values are reserved.
const MOST_BLOCKS: usize = 2000;

impl Checker {
    /// Gives every kind its name and variables, and returns their tables.
    pub(super) fn declare_kinds<'a>(&mut self, root: &'a Node) -> Vec<&'a Node> {
        let entries = self.members(root, "kinds");
        for Entry { key, key_span, node } in &entries {
            let keys = ["count", "density", "positions", "where", "solid", "color", "vars", "init", "needs"];
            self.keys(node, &keys, &["speed", "poses", "rules", "on", "offers"]);
            if key == "cells" || self.model.kinds.iter().any(|kind| kind.name.to_lowercase() == key.to_lowercase()) {
                self.errors.push(Diagnostic::new(*key_span, format!("the name `{key}` is taken")));
            }
            let solid = self.key(node, "solid", |checker, node| {
                let solid = checker.expr_key(node, &Scope::constant(), Ty::Bool)?;
                Ok(checker.evaluate(&solid)?.value() != 0.0)
            });
            let vars = self.vars(node);
            vars.iter().for_each(|var| self.require_unused(&var.name, var.span));
            let (name, span, origins) = (key.clone(), *key_span, vec![Vec::new()]);
            self.model.kinds.push(Kind { name, span, solid: solid.unwrap_or(true), vars, origins, ..Kind::default() });
        }
        entries.into_iter().map(|entry| &entry.node).collect()
    }

    pub(super) fn find_tiles(&mut self, nodes: &[&Node]) {
        for (kind, node) in self.model.kinds.iter_mut().zip(nodes) {
            let has_state = ["vars", "init", "needs"].iter().any(|key| node.get(key).is_some());
            kind.is_tile = kind.solid && !has_state && kind.origins.len() == 1;
        }
    }

    /// The index of the way of being born that sets `given`.
    pub(super) fn origin(&mut self, kind: KindId, given: Vec<Slot>) -> usize {
        let origins = &mut self.model.kinds[kind].origins;
        origins.iter().position(|known| *known == given).unwrap_or_else(|| {
            origins.push(given);
            origins.len() - 1
        })
    }

    pub(super) fn kinds(&mut self, nodes: &[&Node]) {
        let mut taken = HashSet::new();
        for (kind, node) in nodes.iter().enumerate() {
            let result = self.placement(kind, node, &mut taken);
            self.model.kinds[kind].placement = self.report(result).flatten();
            self.behaviour(kind, node);
        }
        if self.errors.is_empty() {
            self.require_room();
        }
    }

    pub(super) fn colors(&mut self, nodes: &[&Node]) {
        for (kind, node) in nodes.iter().enumerate() {
            self.model.kinds[kind].color = self.key(node, "color", |checker, node| match text(node)? {
                choice if choice.contains('{') => checker.expr_key(node, &Scope::agent(kind, Effects::None), Ty::Color),
                name => color_expr(name, node.span),
            });
        }
    }

    fn behaviour(&mut self, kind: KindId, node: &Node) {
        let init = self.key(node, "init", |checker, node| checker.script(node, Scope::agent(kind, Effects::Instant)));
        let needs = self.key(node, "needs", |checker, node| checker.needs(kind, node));
        let flow = lower(std::mem::take(&mut self.locals), needs.unwrap_or_default(), init.unwrap_or_default());
        if flow.blocks.len() > MOST_BLOCKS {
            let message =
                "this kind's scripts are too long: they have too many contested calls and branches around them";
            self.errors.push(Diagnostic::new(self.model.kinds[kind].span, message));
        }
        self.model.kinds[kind].flow = flow;
    }

    fn needs(&mut self, kind: KindId, node: &Node) -> Checked<Vec<Need>> {
        let hint = format!("each need starts with `[[kinds.{}.needs]]`", self.model.kinds[kind].name);
        let items = list(node).map_err(|error| error.map(|error| error.hint(hint)))?;
        let mut needs = Vec::new();
        for (index, item) in items.iter().enumerate() {
            self.keys(item, &["name", "when", "do"], &["interruptible"]);
            self.key(item, "name", |_, node| text(node).map(drop));
            if item.get("do").is_none() {
                self.errors.push(Diagnostic::new(item.span, "this need has no `do` script"));
            }
            if let (None, Some(next)) = (item.get("when"), items.get(index + 1)) {
                let warning =
                    Diagnostic::new(next.span, "this need never runs, because the one before it has no `when`");
                self.model.warnings.push(warning);
            }
            let condition = Scope::agent(kind, Effects::None);
            let when = self.key(item, "when", |checker, node| checker.expr_key(node, &condition, Ty::Bool));
            let script =
                self.key(item, "do", |checker, node| checker.script(node, Scope::agent(kind, Effects::Contested)));
            needs.push(Need { when, script: script.unwrap_or_default() });
        }
        Ok(needs)
    }

    fn placement(&mut self, kind: KindId, node: &Node, taken: &mut HashSet<[u32; 2]>) -> Checked<Option<Placement>> {
        let is_amount = |entry: &&Entry| ["count", "density", "positions"].contains(&entry.key.as_str());
        let amounts: Vec<&Entry> = node.entries().iter().filter(is_amount).collect();
        if let [first, second, ..] = amounts[..] {
            let message = format!("`{}` and `{}` both say how many there are; keep one", first.key, second.key);
            return fail(Diagnostic::new(second.key_span, message));
        }
        let condition = self.key(node, "where", |checker, node| checker.expr_key(node, &Scope::cell(), Ty::Bool));
        let (amount, span) = match amounts.first().map(|entry| (entry.key.as_str(), &entry.node)) {
            Some(("count", count)) => (Amount::Count(self.whole(count, 0..=1 << 53)?), count.span),
            Some(("density", density)) => (Amount::Density(self.number(density, 0.0..=1.0)?), density.span),
            _ if let Some(unused) = node.get("where") => {
                return fail(Diagnostic::new(unused.span, "`where` needs a `count` or a `density` to place"));
            }
            Some((_, positions)) => return self.positions(kind, positions, taken).map(Some),
            None => return Ok(None),
        };
        Ok(Some(Placement::Random { amount, condition, span }))
    }

    fn positions(&mut self, kind: KindId, node: &Node, taken: &mut HashSet<[u32; 2]>) -> Checked<Placement> {
        let mut positions = Vec::new();
        for item in list(node)? {
            if !matches!(item.value, Value::List(_)) {
                return fail(
                    item.expected("a position").hint("positions are a list of lists, as in `[[3, 4], [5, 6]]`"),
                );
            }
            let position = self.pair(item, 0..=u32::MAX)?;
            let result = self.require_free(kind, position, item.span, taken);
            self.report(result);
            positions.push(position);
        }
        Ok(Placement::Positions(positions))
    }

    fn require_free(&self, kind: KindId, [x, y]: [u32; 2], span: Span, taken: &mut HashSet<[u32; 2]>) -> Checked<()> {
        let (grid, kinds) = (&self.model.grid, &self.model.kinds);
        let symbol = self.model.terrain.at(x, y);
        let cause = if grid.cells() == 0 {
            return Err(None);
        } else if x >= grid.width || y >= grid.height {
            format!("is outside the world, which runs from [0, 0] to [{}, {}]", grid.width - 1, grid.height - 1)
        } else if symbol.wall {
            "is a wall".into()
        } else if kinds[kind].solid && (symbol.kind.is_some_and(|other| kinds[other].solid) || !taken.insert([x, y])) {
            "already holds a solid agent".into()
        } else {
            return Ok(());
        };
        fail(Diagnostic::new(span, format!("[{x}, {y}] {cause}")))
    }

    /// Reports solids that cannot fit. A `where` can only be judged when the world runs.
    fn require_room(&mut self) {
        let model = &self.model;
        let solids = || (0..model.kinds.len()).filter(|kind| model.kinds[*kind].solid);
        let mut free = model.floor_cells() - solids().map(|kind| model.listed_count(kind)).sum::<u64>();
        for kind in solids().map(|kind| &model.kinds[kind]) {
            let (wanted, span) = match &kind.placement {
                Some(Placement::Random { amount: Amount::Count(count), span, .. }) => (*count, *span),
                Some(Placement::Random { amount, condition: None, span }) => (amount.of(model.floor_cells()), *span),
                _ => continue,
            };
            if wanted > free + kind.placement.as_ref().map_or(0, Placement::slack) {
                return self.errors.push(kind.no_room(span, wanted, free));
            }
            free = free.saturating_sub(wanted);
        }
    }
}
