//! `[kinds.NAME]`.

use super::names::Scope;
use super::values::list;
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::model::{Amount, Kind, KindId, Model, Number, Placement, Slot, Ty, Var};
use crate::world::{Entry, Node, Value, keys};
use std::collections::HashSet;

/// A slip in a header such as `[[kinds.bees.needs]]` makes a new kind, which never has an agent.
pub fn misspelt(model: &Model) -> Vec<Diagnostic> {
    let warning = |(id, kind): (KindId, &Kind)| {
        let others = model.kinds.iter().map(|other| other.name.as_str()).filter(|name| *name != kind.name);
        let is_unused = kind.placement.is_none() && model.starting_count(id) == 0 && !model.is_spawned(id);
        let near = is_unused.then(|| closest(&kind.name, others))??;
        Some(Diagnostic::new(kind.span, format!("there is never a `{}`; did you mean `{near}`?", kind.name)))
    };
    model.kinds.iter().enumerate().filter_map(warning).collect()
}

impl Checker {
    /// Gives every kind its name and variables, and returns their tables.
    pub(super) fn declare_kinds<'a>(&mut self, root: &'a Node) -> Vec<&'a Node> {
        let entries = self.members(root, "kinds");
        for Entry { key, key_span, .. } in &entries {
            if key == "cells" || self.model.kinds.iter().any(|kind| kind.name.to_lowercase() == key.to_lowercase()) {
                self.errors.push(Diagnostic::new(*key_span, format!("the name `{key}` is taken")));
            }
            self.model.kinds.push(Kind {
                name: key.clone(),
                span: *key_span,
                origins: vec![Vec::new()],
                ..Kind::default()
            });
        }
        let nodes: Vec<&Node> = entries.into_iter().map(|entry| &entry.node).collect();
        for (kind, node) in nodes.iter().enumerate() {
            self.keys(node, keys::KIND);
            let mut vars = self.vars(node);
            vars.extend(self.pose_var(node, &vars));
            vars.iter().for_each(|var| self.require_unused(&var.name, var.span));
            self.model.kinds[kind].vars = vars;
            self.model.kinds[kind].solid =
                node.get("solid").is_none_or(|solid| self.constant_truth(solid) == Some(true));
            self.declare_handlers(kind, node);
            self.declare_offers(kind, node);
        }
        nodes
    }

    /// The value of a condition that reads nothing but parameters.
    pub(super) fn constant_truth(&mut self, node: &Node) -> Option<bool> {
        let errors = self.errors.len();
        let value = self.expr_key(node, &Scope::constant(), Ty::Bool).and_then(|value| self.evaluate(&value));
        self.errors.truncate(errors);
        value.ok().map(|value| value.value() != 0.0)
    }

    /// `pose` is a variable whose values are the kind's `poses`.
    fn pose_var(&mut self, node: &Node, others: &[Var]) -> Option<Var> {
        let names: Vec<String> = self.members(node, "poses").iter().map(|entry| entry.key.clone()).collect();
        let span = node.get("poses").filter(|_| !names.is_empty())?.span;
        if let Some(other) = others.iter().find(|var| var.name == "pose") {
            self.errors.push(Diagnostic::new(other.span, "a kind with `poses` has a `pose` already"));
        }
        Some(Var { name: "pose".into(), ty: self.enum_of(names), first: Number::Int(0), is_hidden: true, span })
    }

    pub(super) fn find_tiles(&mut self, nodes: &[&Node]) {
        let types: Vec<Ty> = self.model.kinds.iter().flat_map(|kind| &kind.vars).map(|var| var.ty).collect();
        for (id, (kind, node)) in self.model.kinds.iter_mut().zip(nodes).enumerate() {
            let has_state = ["vars", "poses", "init", "needs", "rules", "on", "offers", "heatmap"]
                .iter()
                .any(|key| node.get(key).is_some());
            kind.is_tile = kind.solid && !has_state && kind.origins.len() == 1 && !types.contains(&Ty::Agent(Some(id)));
        }
    }

    /// The index of the way of being born that sets `given`.
    pub(super) fn origin(&mut self, kind: KindId, given: Vec<Slot>) -> usize {
        intern(&mut self.model.kinds[kind].origins, given)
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
