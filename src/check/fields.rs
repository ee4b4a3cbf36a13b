//! `[fields.NAME]`.

use super::names::Scope;
use super::values::{ANY_FLOAT, MOST_MEMBERS, at_most, choice, short_list, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Field, FieldId, Op, Physics, SelectorId, Source, Start, Ty};
use crate::script::parse_expression;
use crate::world::{Node, Text, Value, keys, raster};

const MOST_SUBSTEPS: u64 = 4096;

impl Checker {
    /// Gives every field its name and type, and returns their tables.
    pub(super) fn declare_fields<'a>(&mut self, root: &'a Node) -> Vec<&'a Node> {
        let mut nodes = Vec::new();
        for entry in self.members(root, "fields") {
            self.require_unused(&entry.key, entry.key_span);
            let result = self.physics(&entry.node, entry.key_span);
            let Some(physics) = self.report(result) else {
                self.broken.insert(entry.key.clone());
                continue;
            };
            self.model.fields.push(Field::new(entry.key.clone(), entry.key_span, physics));
            nodes.push(&entry.node);
        }
        nodes
    }

    fn physics(&mut self, node: &Node, span: Span) -> Checked<Physics> {
        // The keys that each type lacks.
        let types: [(&str, &[&str]); 4] = [
            ("scent", &["spread", "decay", "update"]),
            ("diffusion", &["blocked_by", "update"]),
            ("distance", &["init", "file", "substeps", "blocked_by", "spread", "decay", "update"]),
            ("layer", &["substeps", "sources", "blocked_by", "spread", "decay"]),
        ];
        let missing = Diagnostic::new(span, "this field needs a `type`");
        let type_node =
            node.get("type").ok_or(missing.hint("the choices are `scent`, `diffusion`, `distance`, `layer`"))?;
        let (lacking, mut known) = (choice(type_node, "field type", &types)?, keys::names(keys::FIELD));
        known.retain(|key| !lacking.contains(key));
        self.keys_among(node, &known);
        let substeps = self.key(node, "substeps", |checker, node| checker.whole(node, 1..=MOST_SUBSTEPS));
        let substeps = substeps.unwrap_or(1) as u32;
        let mut share = |key, default| {
            let value = self.key(node, key, |checker, node| checker.number(node, 0.0..=1.0));
            self.dial(value.unwrap_or(default))
        };
        Ok(match text(type_node)? {
            "scent" => Physics::Scent { substeps, blocked_by: Vec::new() },
            "diffusion" => Physics::Diffusion { substeps, spread: share("spread", 0.5), decay: share("decay", 0.0) },
            "distance" => Physics::Distance,
            _ => Physics::Layer { update: None },
        })
    }

    /// The keys that can mention other fields and kinds.
    pub(super) fn field(&mut self, id: FieldId, node: &Node) {
        let mut field = self.model.fields[id].clone();
        let per_cell = |checker: &mut Self, node: &Node| checker.expr_key(node, &Scope::cell(), Ty::Float);
        if let (Some(_), Some(file)) = (node.get("init"), node.get("file")) {
            self.errors.push(Diagnostic::new(file.span, "`init` and `file` both give the starting values; keep one"));
        }
        let is_scent = matches!(field.physics, Physics::Scent { .. });
        let values = self.key(node, "file", |checker, node| checker.field_file(node, is_scent)).map(Start::Values);
        field.start = self.key(node, "init", per_cell).map(Start::Expr).or(values).unwrap_or(Start::Zero);

        field.sources = match &mut field.physics {
            Physics::Scent { blocked_by, .. } => {
                *blocked_by = self.key(node, "blocked_by", Self::selector_list).unwrap_or_default();
                self.key(node, "sources", |checker, node| checker.strengths(node, 0.0)).unwrap_or_default()
            }
            Physics::Diffusion { .. } => self
                .key(node, "sources", |checker, node| checker.strengths(node, *ANY_FLOAT.start()))
                .unwrap_or_default(),
            Physics::Distance => {
                if node.get("sources").is_none() {
                    self.errors.push(Diagnostic::new(field.span, "a distance field needs `sources = [\"KIND\"]`"));
                }
                let selectors = self.key(node, "sources", Self::selector_list).unwrap_or_default();
                selectors.into_iter().map(|selector| Source { selector, strength: None }).collect()
            }
            Physics::Routes { .. } | Physics::Lure { .. } => Vec::new(),
            Physics::Layer { update } => {
                *update = self.key(node, "update", per_cell);
                Vec::new()
            }
        };
        self.model.fields[id] = field;
    }

    /// Puts each field after those that its `init` and its sources' conditions read.
    pub(super) fn order_fields(&mut self) {
        let model = &self.model;
        let reads = |field: &Field, other: FieldId| {
            let init = if let Start::Expr(init) = &field.start { Some(init) } else { None };
            let conditions = field.selectors().flat_map(|selector| &model.selectors[selector].condition);
            let is_other = |op: &Op| matches!(op, Op::Field(read) | Op::LogScent(read, _) if *read == other);
            init.into_iter().chain(conditions).any(|expr| model.mentions(expr, &is_other))
        };
        let mut waiting: Vec<FieldId> = (0..model.fields.len()).collect();
        let mut order = Vec::new();
        while let Some(next) =
            waiting.iter().position(|field| !waiting.iter().any(|other| reads(&model.fields[*field], *other)))
        {
            order.push(waiting.remove(next));
        }
        if let Some(field) = waiting.first().map(|field| &model.fields[*field]) {
            let message = format!("the `init` or `sources` of `{}` read a field that depends on itself", field.name);
            self.errors.push(Diagnostic::new(field.span, message));
        }
        self.model.field_order = order;
    }

    /// Adds a field that the file does not declare, once the declared ones are in order.
    pub(super) fn add_field(&mut self, field: Field) -> FieldId {
        self.model.field_order.push(self.model.fields.len());
        self.model.fields.push(field);
        self.model.fields.len() - 1
    }

    fn field_file(&mut self, node: &Node, is_scent: bool) -> Checked<Vec<f32>> {
        if self.model.grid.cells() == 0 {
            return Err(None);
        }
        let path = self.model.recipe.path(text(node)?);
        let unusable = |cause: &str| Diagnostic::new(node.span, format!("cannot use `{path}`: {cause}"));
        let size = [self.model.terrain.width as usize, self.model.terrain.height as usize];
        let values = raster::read(&mut self.model.recipe, text(node)?, size).map_err(|cause| unusable(&cause))?;
        if is_scent && values.iter().any(|value| *value < 0.0) {
            return fail(unusable("a scent cannot be negative"));
        }
        Ok(values)
    }

    fn shared_selector(&mut self, written: &str, span: Span) -> Checked<SelectorId> {
        let selector = parse_expression(&Text::string(written, span, &self.model.sources))?;
        self.selector(&selector, &Scope::cell())
    }

    fn selector_list(&mut self, node: &Node) -> Checked<Vec<SelectorId>> {
        short_list(node)?.iter().map(|item| self.shared_selector(text(item)?, item.span)).collect()
    }

    fn strengths(&mut self, node: &Node, least: f64) -> Checked<Vec<Source>> {
        let Value::Table(entries) = &node.value else {
            return fail(node.expected("a table of strengths, as in `{ exit = 1000 }`"));
        };
        let mut sources = Vec::new();
        for entry in at_most(entries, MOST_MEMBERS, "`sources`", |entry| entry.key_span)? {
            let selector = self.shared_selector(&entry.key, entry.key_span)?;
            let strength = self.number(&entry.node, least..=*ANY_FLOAT.end())?;
            sources.push(Source { selector, strength: Some(self.dial(strength)) });
        }
        Ok(sources)
    }
}
