//! The JSON Schema of a world file, with which editors complete and explain its keys.

use super::keys::{ROOT, Sort};
use serde_json::{Map, Value, json};

pub fn schema() -> Value {
    let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "A Scentfield world", "required": ["world"] });
    merge(&mut schema, describe(Sort::Table(ROOT)));
    schema
}

fn merge(into: &mut Value, more: Value) {
    if let (Value::Object(into), Value::Object(more)) = (into, more) {
        into.extend(more);
    }
}

fn describe(sort: Sort) -> Value {
    match sort {
        Sort::Text => json!({ "type": "string" }),
        Sort::Number => json!({ "type": ["number", "string"] }),
        Sort::Condition => json!({ "type": ["boolean", "string"] }),
        Sort::Anything => json!({}),
        Sort::Choice(names) => json!({ "enum": names }),
        Sort::List(item) => json!({ "type": "array", "items": describe(*item) }),
        Sort::Named(member) => json!({ "type": "object", "additionalProperties": describe(*member) }),
        Sort::Either(sorts) => json!({ "anyOf": sorts.iter().copied().map(describe).collect::<Vec<_>>() }),
        Sort::Table(keys) => {
            let key = |(name, sort, meaning): &(&str, Sort, &str)| {
                let mut key = json!({ "description": meaning });
                merge(&mut key, describe(*sort));
                ((*name).to_owned(), key)
            };
            json!({ "type": "object", "properties": keys.iter().map(key).collect::<Map<_, _>>(), "additionalProperties": false })
        }
    }
}
