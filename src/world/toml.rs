//! TOML to the shared tree.

use super::syntax::{self, DEEPEST};
use super::tree::{Entry, Node, Value};
use crate::diagnostic::{Diagnostic, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub fn parse(source: usize, text: &str) -> Result<Node, Vec<Diagnostic>> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut errors: Vec<(Span, &str)> =
        errors.iter().map(|error| (Span::new(source, error.span().unwrap_or(0..0)), error.message())).collect();
    // One slip sets off several complaints on its line, and only the first names it.
    errors.sort_by_key(|(span, _)| *span);
    let mut line_end = None;
    errors.retain(|(span, _)| {
        let is_first = line_end.is_none_or(|end| span.start > end);
        if is_first {
            let start = text.floor_char_boundary(span.start);
            line_end = Some(text[start..].find('\n').map_or(text.len(), |at| start + at));
        }
        is_first
    });
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|(span, message)| syntax::error(text, span, message)).collect());
    }
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    convert(source, 0, &root, 0).map_err(|error| vec![error])
}

/// The value of a `--set`, which starts at `offset` in its source. Text needs no quotes there.
pub fn parse_setting(source: usize, offset: usize, text: &str) -> Result<Node, Diagnostic> {
    let offset = offset + text.len() - text.trim_start().len();
    let text = text.trim();
    match DeValue::parse(text) {
        Ok(value) => convert(source, offset, &value, 0),
        Err(_) => Ok(Node { value: Value::Text(text.into()), span: Span::new(source, offset..offset + text.len()) }),
    }
}

fn convert(source: usize, offset: usize, value: &Spanned<DeValue>, depth: usize) -> Result<Node, Diagnostic> {
    let place = |range: std::ops::Range<usize>| Span::new(source, range.start + offset..range.end + offset);
    let span = place(value.span());
    if depth > DEEPEST {
        return Err(syntax::too_deep(span));
    }
    let too_large = || Diagnostic::new(span, "this number is too large");
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(int) => Value::Int(i64::from_str_radix(int.as_str(), int.radix()).map_err(|_| too_large())?),
        DeValue::Float(float) => Value::Float(float.as_str().parse().map_err(|_| too_large())?),
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::Datetime(date) => Value::Text(date.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| convert(source, offset, item, depth + 1)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| {
                let node = convert(source, offset, value, depth + 1)?;
                Ok(Entry { key: key.get_ref().to_string(), key_span: place(key.span()), node })
            });
            let mut entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
            entries.sort_by_key(|entry| entry.key_span);
            Value::Table(entries)
        }
    };
    Ok(Node { value, span })
}
