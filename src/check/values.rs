//! The sorts of value that keys take: tables, numbers, durations, names, colours and variables.

use super::names::{Scope, is_reserved};
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Color, DialId, Expr, Number, Op, Ty, Var};
use crate::script::{ast, is_name, parse_expression, unit_seconds};
use crate::world::keys::{self, Keys};
use crate::world::{Entry, Node, Text, Value, as_text};
use std::ops::RangeInclusive;

/// Kinds, fields, parameters, metrics, or one kind's variables.
pub const MOST_MEMBERS: usize = 250;
/// The rules of a kind or of the world, or a kind's needs.
pub const MOST_RULES: usize = 1000;

pub const ANY_FLOAT: RangeInclusive<f64> = f32::MIN as f64..=f32::MAX as f64;

impl Checker {
    /// Reports a `node` that is no table, and any key that is not `known`.
    pub(super) fn keys(&mut self, node: &Node, known: Keys) {
        self.keys_among(node, &keys::names(known));
    }

    pub(super) fn keys_among(&mut self, node: &Node, known: &[&str]) {
        for entry in self.table(node).iter().filter(|entry| !known.contains(&entry.key.as_str())) {
            self.errors.push(Diagnostic::unknown(entry.key_span, "key", &entry.key, known.iter().copied()));
        }
    }

    pub(super) fn table<'a>(&mut self, node: &'a Node) -> &'a [Entry] {
        if !matches!(node.value, Value::Table(_)) {
            self.errors.push(node.expected("a table"));
        }
        node.entries()
    }

    /// The entries of `parent[key]`, a table whose keys are the user's own names.
    pub(super) fn members<'a>(&mut self, parent: &'a Node, key: &str) -> Vec<&'a Entry> {
        let entries = parent.get(key).map_or(&[][..], |node| self.table(node));
        if let Some(extra) = entries.get(MOST_MEMBERS) {
            self.errors.push(Diagnostic::new(extra.key_span, format!("`{key}` takes at most {MOST_MEMBERS} names")));
        }
        let usable = |entry: &&Entry| {
            let cause = match entry.key.as_str() {
                name if !is_name(name) => "a name is letters, digits and `_`, and starts with a letter",
                "tick" => "it is built in",
                name if key != "metrics" && is_reserved(name) => "it is built in",
                _ => return true,
            };
            self.errors.push(Diagnostic::new(entry.key_span, format!("`{}` cannot be a name: {cause}", entry.key)));
            self.broken.insert(entry.key.clone());
            false
        };
        entries.iter().take(MOST_MEMBERS).filter(usable).collect()
    }

    /// Reports a name that an expression could not tell from a parameter's or a field's.
    pub(super) fn require_unused(&mut self, name: &str, span: Span) {
        let what = match name {
            _ if self.model.params.iter().any(|param| param == name) => "parameter",
            _ if self.model.fields.iter().any(|field| field.name == name) => "field",
            _ => return,
        };
        self.errors.push(Diagnostic::new(span, format!("`{name}` is already the name of a {what}")));
    }

    /// The syntax of a key that takes an expression. A plain number or bool is one too.
    pub(super) fn parse(&self, node: &Node) -> Checked<ast::Expr> {
        let form = match &node.value {
            Value::Text(text) => return Ok(parse_expression(&Text::string(text, node.span, &self.model.sources))?),
            Value::Bool(value) => ast::Form::Bool(*value),
            Value::Int(value) => ast::Form::Int(*value),
            Value::Float(value) => ast::Form::Float(*value),
            _ => return fail(node.expected("a number or an expression in quotes")),
        };
        Ok(ast::Expr { form, span: node.span })
    }

    pub(super) fn expr_key(&mut self, node: &Node, scope: &Scope, ty: Ty) -> Checked<Expr> {
        self.expr_as(&self.parse(node)?, scope, ty)
    }

    pub(super) fn number(&mut self, node: &Node, range: RangeInclusive<f64>) -> Checked<f64> {
        let value = match node.value {
            Value::Int(value) => value as f64,
            Value::Float(value) => value,
            Value::Text(_) => self.constant(&self.parse(node)?)?,
            _ => return fail(node.expected("a number")),
        };
        in_range(value, range, node.span)
    }

    pub(super) fn whole(&mut self, node: &Node, range: RangeInclusive<u64>) -> Checked<u64> {
        whole(self.number(node, ANY_FLOAT)?, range, node.span)
    }

    pub(super) fn pair(&mut self, node: &Node, range: RangeInclusive<u32>) -> Checked<[u32; 2]> {
        let range = u64::from(*range.start())..=u64::from(*range.end());
        match &node.value {
            Value::List(items) if items.len() == 2 => {
                Ok([self.whole(&items[0], range.clone())? as u32, self.whole(&items[1], range)? as u32])
            }
            _ => fail(Diagnostic::new(node.span, "expected a list of two numbers, as in `[64, 48]`")),
        }
    }

    /// The `name` of a need, rule or entry, or else one made from `what` and its place in its list.
    pub(super) fn title(&mut self, node: &Node, what: &str, index: usize) -> String {
        let name = self.key(node, "name", |_, node| text(node).map(|name| name.replace(char::is_control, " ")));
        name.unwrap_or_else(|| format!("{what} {}", index + 1))
    }

    /// The contents of the side file that `node` names, and its number among the sources.
    pub(super) fn text_file(&mut self, node: &Node) -> Checked<(String, usize)> {
        let file = text(node)?;
        let content = self.model.recipe.read(file).and_then(|bytes| as_text(&bytes));
        let content = content.map_err(|cause| self.unreadable(file, node.span, cause))?;
        let source = self.model.sources.add(self.model.recipe.path(file), &content);
        Ok((content, source))
    }

    pub(super) fn unreadable(&self, file: &str, span: Span, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(span, format!("cannot read `{}`: {cause}", self.model.recipe.path(file)))
    }

    pub(super) fn dial(&mut self, value: f64) -> DialId {
        self.model.dials.push(Number::Float(value));
        self.model.dials.len() - 1
    }

    /// Seconds, from `90`, `"7 days"` or an expression such as `"shift * 1h"`.
    pub(super) fn duration(&mut self, node: &Node) -> Checked<f64> {
        let range = 1e-6..=1e10;
        if let Value::Text(text) = &node.value
            && let Some((count, unit)) = text.trim().split_once(' ')
            && let (Ok(count), Some(seconds)) = (count.parse::<f64>(), unit_seconds(unit.trim()))
        {
            return in_range(count * seconds, range, node.span);
        }
        self.number(node, range)
    }

    /// The variables in `parent.vars`, each typed by its first value.
    pub(super) fn vars(&mut self, parent: &Node) -> Vec<Var> {
        let mut vars = Vec::new();
        for entry in self.members(parent, "vars") {
            let result = self.first_value(&entry.node);
            match self.report(result) {
                Some((ty, first)) => {
                    vars.push(Var { name: entry.key.clone(), ty, first, is_hidden: false, span: entry.key_span })
                }
                None => self.broken.extend([entry.key.clone()]),
            }
        }
        vars
    }

    fn first_value(&mut self, node: &Node) -> Checked<(Ty, Number)> {
        if let Value::Text(name) = &node.value
            && let Some(kind) = self.model.kinds.iter().position(|kind| kind.name == *name)
        {
            return Ok((Ty::Agent(Some(kind)), Number::Int(0)));
        }
        let Value::List(items) = &node.value else {
            let value = self.expr(&self.parse(node)?, &Scope::constant(), None)?;
            return Ok((value.ty, self.evaluate(&value)?));
        };
        let mut names: Vec<String> = Vec::new();
        for item in items {
            let name = text(item)?;
            if !is_name(name) || is_reserved(name) || names.iter().any(|other| other == name) {
                let error = Diagnostic::new(item.span, format!("`{name}` cannot be in this list"));
                return fail(error.hint("each must be a different name, of letters, digits and `_`, and not built in"));
            }
            if names.len() == MOST_MEMBERS {
                return fail(Diagnostic::new(item.span, format!("a list takes at most {MOST_MEMBERS} names")));
            }
            names.push(name.into());
        }
        if names.is_empty() {
            return fail(Diagnostic::new(node.span, "a list of names needs at least one"));
        }
        Ok((self.enum_of(names), Number::Int(0)))
    }

    /// Equal lists of names are one type.
    pub(super) fn enum_of(&mut self, names: Vec<String>) -> Ty {
        let index = intern(&mut self.model.enums, names);
        Ty::Enum(index)
    }
}

pub fn text(node: &Node) -> Checked<&str> {
    match &node.value {
        Value::Text(text) => Ok(text),
        _ => fail(node.expected("text in quotes")),
    }
}

pub fn list(node: &Node) -> Checked<&[Node]> {
    match &node.value {
        Value::List(items) => Ok(items),
        _ => fail(node.expected("a list")),
    }
}

/// A list whose items each add code to a kernel.
pub fn short_list(node: &Node) -> Checked<&[Node]> {
    at_most(list(node)?, MOST_MEMBERS, "a list like this", |item| item.span)
}

/// The tables of a list that TOML writes as `[[header]]`.
pub fn tables<'a>(node: &'a Node, header: &str, most: usize) -> Checked<&'a [Node]> {
    let items = list(node).map_err(|error| error.map(|error| error.hint(format!("start each with `[[{header}]]`"))))?;
    at_most(items, most, &format!("`{header}`"), |item| item.span)
}

pub fn at_most<'a, T>(items: &'a [T], most: usize, what: &str, span: impl Fn(&T) -> Span) -> Checked<&'a [T]> {
    match items.get(most) {
        Some(extra) => fail(Diagnostic::new(span(extra), format!("{what} takes at most {most} entries"))),
        None => Ok(items),
    }
}

pub fn choice<T: Copy>(node: &Node, what: &str, options: &[(&str, T)]) -> Checked<T> {
    let name = text(node)?;
    let found = options.iter().find(|(option, _)| *option == name).map(|(_, value)| *value);
    found.ok_or_else(|| Some(Diagnostic::unknown(node.span, what, name, options.iter().map(|(option, _)| *option))))
}

pub fn in_range(value: f64, range: RangeInclusive<f64>, span: Span) -> Checked<f64> {
    if range.contains(&value) {
        return Ok(value);
    }
    let wanted = match range.into_inner() {
        _ if !ANY_FLOAT.contains(&value) => "a number that fits a 32-bit float".into(),
        (low, high) if high == *ANY_FLOAT.end() => format!("at least {low}"),
        (low, high) => format!("from {low} to {high}"),
    };
    let shown = if value.abs() < 1e15 { value.to_string() } else { format!("{value:e}") };
    fail(Diagnostic::new(span, format!("this must be {wanted}, not {shown}")))
}

pub fn whole(value: f64, range: RangeInclusive<u64>, span: Span) -> Checked<u64> {
    // `0.07 * 100` is not quite 7.
    if (value - value.round()).abs() > 1e-9 * value.abs() {
        return fail(Diagnostic::new(span, format!("this must be a whole number, not {value}")));
    }
    Ok(in_range(value.round(), *range.start() as f64..=*range.end() as f64, span)? as u64)
}

pub fn color(name: &str, span: Span) -> Checked<Color> {
    let [red, green, blue, _] = csscolorparser::parse(name).map(|color| color.to_rgba8()).map_err(|_| {
        Diagnostic::new(span, format!("unknown colour `{name}`"))
            .hint("use a CSS colour, such as `tomato` or `#ff6347`")
    })?;
    Ok([red, green, blue])
}

pub fn color_expr(name: &str, span: Span) -> Checked<Expr> {
    let [red, green, blue] = color(name, span)?;
    Ok(Expr::leaf(Op::Constant(Number::Int(i32::from_le_bytes([red, green, blue, 0]))), Ty::Color, span))
}
