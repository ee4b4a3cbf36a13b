//! How one world differs from another, leaving out what a saved run can go on in spite of.

use super::roles::{Role, is_ordered, names_a_file, role};
use super::{Document, Node, Recipe, Value};

/// Longer values, such as scripts and maps, are told by their first changed line.
const LONGEST_SHOWN: usize = 60;

/// A sentence for each key of `new` that makes it another model than `old`.
pub fn differences(old: &mut Document, new: &mut Document) -> Vec<String> {
    let mut comparison = Comparison { recipes: [&mut old.recipe, &mut new.recipe], found: Vec::new() };
    comparison.compare(&[], Some(&old.root), Some(&new.root));
    comparison.found
}

struct Comparison<'a> {
    recipes: [&'a mut Recipe; 2],
    found: Vec<String>,
}

impl Comparison<'_> {
    fn compare(&mut self, path: &[&str], old: Option<&Node>, new: Option<&Node>) {
        // A pose's colour is a look, but its name is state.
        let is_pose = matches!(path, ["kinds", _, "poses", _]) && old.and(new).is_none();
        let is_free = matches!(role(path), Role::Look | Role::Parameter(_));
        if is_free && !is_pose || matches!(path, ["params"] | ["world", "ticks"]) {
            return;
        }
        let change = match (old.map(|node| &node.value), new.map(|node| &node.value)) {
            (Some(Value::Table(_)), Some(Value::Table(_))) if let Some((old, new)) = old.zip(new) => {
                return self.tables(path, old, new);
            }
            (Some(Value::List(old)), Some(Value::List(new))) if old.iter().chain(new).any(is_table) => {
                return (0..old.len().max(new.len()))
                    .for_each(|at| self.compare(&[path, &[&at.to_string()]].concat(), old.get(at), new.get(at)));
            }
            (Some(Value::Text(old)), Some(Value::Text(new))) if names_a_file(path) => {
                match (self.recipes[0].read(old), self.recipes[1].read(new)) {
                    (Ok(before), Ok(after)) if before != after => format!("names `{new}`, whose contents have changed"),
                    // The checker reports a file that cannot be read.
                    _ => return,
                }
            }
            (Some(old), Some(new)) if show(old) == show(new) => return,
            (Some(old), Some(new)) => describe(old, new),
            (Some(_), None) => "has been removed".into(),
            (None, _) => "has been added".into(),
        };
        self.found.push(format!("`{}` {change}", path.join(".")));
    }

    fn tables(&mut self, path: &[&str], old: &Node, new: &Node) {
        let (mut before, mut after) = (old.keys(), new.keys());
        for key in before.iter().chain(after.iter().filter(|key| !before.contains(key))) {
            self.compare(&[path, &[key]].concat(), old.get(key), new.get(key));
        }
        before.retain(|key| new.get(key).is_some());
        after.retain(|key| old.get(key).is_some());
        if is_ordered(path) && before != after {
            self.found.push(format!("`{}` is in another order", path.join(".")));
        }
    }
}

fn is_table(node: &Node) -> bool {
    matches!(node.value, Value::Table(_))
}

fn describe(old: &Value, new: &Value) -> String {
    let short = |text: String| match text.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    };
    if let (Value::Text(old), Value::Text(new)) = (old, new)
        && (old.contains('\n') || new.contains('\n'))
    {
        let at = old.lines().zip(new.lines()).take_while(|(a, b)| a == b).count();
        let [old, new] = [old, new].map(|text| short(text.lines().nth(at).unwrap_or_default().trim().into()));
        return format!("differs from its line {} on: `{old}` is now `{new}`", at + 1);
    }
    format!("was {} and is now {}", short(show(old)), short(show(new)))
}

/// A value as TOML would write it. Two are the same if they look the same.
pub fn show(value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}"),
        Value::Text(text) => format!("{:?}", text.replace("\r\n", "\n")),
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| show(&item.value)).collect::<Vec<_>>().join(", "))
        }
        Value::Table(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|entry| format!("{} = {}", entry.key, show(&entry.node.value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
    }
}
