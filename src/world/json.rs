//! JSON to the shared tree. serde_json keeps no spans, but its raw values borrow from the text.

use super::syntax::{self, DEEPEST};
use super::tree::{Entry, Node, Value};
use crate::diagnostic::{Diagnostic, Span};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::collections::HashSet;

pub fn parse(source: usize, text: &str) -> Result<Node, Vec<Diagnostic>> {
    let file = File { source, text };
    // Parsing it whole first applies serde_json's nesting limit, which raw values skip.
    let root = file.decode::<serde_json::Value>(text).and_then(|_| file.convert(file.decode(text)?, 0));
    root.map_err(|error| vec![error])
}

struct File<'a> {
    source: usize,
    text: &'a str,
}

impl<'a> File<'a> {
    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        Span::new(self.source, start..start + part.len())
    }

    fn decode<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, Diagnostic> {
        serde_json::from_str(part).map_err(|error| {
            let lines: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = self.span(part).start + lines + error.column().saturating_sub(1);
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            syntax::error(self.text, Span::new(self.source, at..at + 1), cause)
        })
    }

    fn convert(&self, raw: &'a RawValue, depth: usize) -> Result<Node, Diagnostic> {
        let part = raw.get();
        let span = self.span(part);
        if depth > DEEPEST {
            return Err(syntax::too_deep(span));
        }
        let value = match part.as_bytes().first() {
            Some(b'{') => Value::Table(self.entries(part, depth + 1)?),
            Some(b'[') => {
                let items: Vec<&RawValue> = self.decode(part)?;
                Value::List(items.into_iter().map(|item| self.convert(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            Some(b'"') => Value::Text(self.decode(part)?),
            Some(b't' | b'f') => Value::Bool(self.decode(part)?),
            Some(b'n') => return Err(Diagnostic::new(span, "`null` means nothing here").hint("leave the key out")),
            _ => self.decode(part).map(Value::Int).or_else(|_| self.decode(part).map(Value::Float))?,
        };
        Ok(Node { value, span })
    }

    fn entries(&self, part: &'a str, depth: usize) -> Result<Vec<Entry>, Diagnostic> {
        let Pairs(pairs) = self.decode(part)?;
        let mut seen = HashSet::new();
        let entry = |(key, value): (&'a RawValue, &'a RawValue)| {
            let key_span = self.span(key.get());
            let key: String = self.decode(key.get())?;
            if !seen.insert(key.clone()) {
                return Err(Diagnostic::new(key_span, format!("duplicate key `{key}`")));
            }
            Ok(Entry { key, key_span, node: self.convert(value, depth)? })
        };
        pairs.into_iter().map(entry).collect()
    }
}

/// An object's members in order, duplicates included.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Pairs<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Pairs<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
