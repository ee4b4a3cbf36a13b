//! The structure that TOML and JSON world files share.

use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Also TOML's dates, as written.
    Text(String),
    List(Vec<Node>),
    /// In file order.
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// What is at `path`, in which a number indexes a list.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| match &node.value {
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => node.get(key),
        })
    }

    /// The entries of a table; nothing for any other value.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }

    pub fn keys(&self) -> Vec<&str> {
        self.entries().iter().map(|entry| entry.key.as_str()).collect()
    }

    /// The error for a value of the wrong sort.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.value {
            Value::Bool(_) => "true or false",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
        };
        Diagnostic::new(self.span, format!("expected {wanted}, found {found}"))
    }

    /// Puts `node` at `path`, making tables on the way. A number in the path indexes a list.
    pub(super) fn insert(&mut self, path: &[&str], key_span: Span, node: Node) -> Result<(), Diagnostic> {
        let mut place = self;
        for key in path {
            let child = match &mut place.value {
                Value::Table(entries) => {
                    let at = entries.iter().position(|entry| entry.key == *key).unwrap_or_else(|| {
                        let empty = Node { value: Value::Table(Vec::new()), span: key_span };
                        entries.push(Entry { key: (*key).to_owned(), key_span, node: empty });
                        entries.len() - 1
                    });
                    Some(&mut entries[at].node)
                }
                Value::List(items) => key.parse().ok().and_then(|index: usize| items.get_mut(index)),
                _ => None,
            };
            place = child.ok_or_else(|| Diagnostic::new(key_span, format!("there is no `{key}` to set here")))?;
        }
        *place = node;
        Ok(())
    }

    pub(super) fn remove(&mut self, path: &[&str]) {
        let Value::Table(entries) = &mut self.value else { return };
        match path {
            [] => {}
            [key] => entries.retain(|entry| entry.key != *key),
            [key, rest @ ..] => {
                entries.iter_mut().filter(|entry| entry.key == *key).for_each(|entry| entry.node.remove(rest));
            }
        }
    }
}
