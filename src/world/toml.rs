//! TOML to the shared tree.

use super::tree::{Entry, Node, Value};
use crate::diagnostic::{Diagnostic, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub fn parse(source: usize, text: &str) -> Result<Node, Vec<Diagnostic>> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut errors: Vec<Diagnostic> = errors
        .iter()
        .map(|error| Diagnostic::new(Span::new(source, error.span().unwrap_or(0..0)), error.message()))
        .collect();
    // One slip sets off several complaints on its line, and only the first names it.
    errors.sort_by_key(|error| error.span);
    errors.dedup_by(|later, first| text.get(first.span.start..later.span.start).is_none_or(|gap| !gap.contains('\n')));
    if !errors.is_empty() {
        return Err(errors);
    }
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    convert(source, 0, &root).map_err(|error| vec![error])
}

/// The value of a `--set`, which starts at `offset` in its source. Text needs no quotes there.
pub fn parse_setting(source: usize, offset: usize, text: &str) -> Result<Node, Diagnostic> {
    let offset = offset + text.len() - text.trim_start().len();
    let text = text.trim();
    match DeValue::parse(text) {
        Ok(value) => convert(source, offset, &value),
        Err(_) => Ok(Node { value: Value::Text(text.into()), span: Span::new(source, offset..offset + text.len()) }),
    }
}

fn convert(source: usize, offset: usize, value: &Spanned<DeValue>) -> Result<Node, Diagnostic> {
    let place = |range: std::ops::Range<usize>| Span::new(source, range.start + offset..range.end + offset);
    let span = place(value.span());
    let too_large = || Diagnostic::new(span, "this number is too large");
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(int) => Value::Int(i64::from_str_radix(int.as_str(), int.radix()).map_err(|_| too_large())?),
        DeValue::Float(float) => Value::Float(float.as_str().parse().map_err(|_| too_large())?),
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::Datetime(date) => Value::Text(date.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| convert(source, offset, item)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| {
                let node = convert(source, offset, value)?;
                Ok(Entry { key: key.get_ref().to_string(), key_span: place(key.span()), node })
            });
            let mut entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
            entries.sort_by_key(|entry| entry.key_span);
            Value::Table(entries)
        }
    };
    Ok(Node { value, span })
}
