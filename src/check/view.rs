//! `[view]`, and the ranges of sliders.

use super::values::{ANY_FLOAT, list, text};
use super::{Checked, Checker, fail};
use crate::diagnostic::Diagnostic;
use crate::model::Number;
use crate::model::looks::{Slider, View};
use crate::world::{Node, keys};

impl Checker {
    pub(super) fn view(&mut self, root: &Node) {
        let Some(node) = root.get("view") else { return };
        self.keys(node, keys::VIEW);
        let model = &self.model;
        let fields = model.fields.iter().map(|field| if field.is_hidden { "" } else { &field.name }.into()).collect();
        let kinds = model.kinds.iter().map(|kind| kind.name.clone()).collect();
        let metrics = model.metrics.iter().map(|metric| metric.name.clone()).collect();
        let mut chosen =
            |key, what, known: Vec<String>| self.key(node, key, |checker, node| checker.among(node, what, &known));
        self.model.looks.view = View {
            hidden_kinds: chosen("hide", "kind", kinds).unwrap_or_default(),
            caption: chosen("caption", "metric", metrics).unwrap_or_default(),
            fields: chosen("fields", "field", fields).unwrap_or(self.model.looks.view.fields.clone()),
            region: self.key(node, "region", |checker, node| match checker.numbers(node, "[0, 0, 64, 48]")? {
                [_, _, width, height] if width.min(height) < 1.0 => {
                    fail(Diagnostic::new(node.span, "a region is `[left, top, width, height]`, and at least a cell"))
                }
                // It holds whatever size `--set` gives the world.
                [left, top, width, height] => {
                    let sides = checker.model.size().map(f64::from);
                    let [width, height] = [width.min(sides[0]), height.min(sides[1])];
                    Ok([left.min(sides[0] - width), top.min(sides[1] - height), width, height])
                }
            }),
            speed: self.key(node, "speed", |checker, node| checker.number(node, 0.1..=1e6)),
            poster: self.key(node, "poster", |checker, node| checker.ticks(node, 0)),
            inspects: self
                .key(node, "inspect", |checker, node| {
                    Ok(checker.constant_truth(node).ok_or(node.expected("true or false"))?)
                })
                .unwrap_or(false),
        };
    }

    /// Where each name of a list stands among the `known`.
    fn among(&self, node: &Node, what: &str, known: &[String]) -> Checked<Vec<usize>> {
        let find = |item: &Node| {
            let (name, known) = (text(item)?, known.iter().map(String::as_str));
            let unknown = Diagnostic::unknown(item.span, what, name, known.clone().filter(|name| !name.is_empty()));
            let place = known.into_iter().position(|other| other == name && !name.is_empty());
            place.ok_or((!self.broken.contains(name)).then_some(unknown))
        };
        list(node)?.iter().map(find).collect()
    }

    /// From `min`, `max` and `step` where `node` has them. The value itself is always within reach.
    pub(super) fn slider(&mut self, node: &Node, value: Number) -> Slider {
        let number = value.value();
        let mut given = |key| self.key(node, key, |checker, node| checker.number(node, ANY_FLOAT));
        let (min, max, step) = (given("min"), given("max"), given("step"));
        let is_whole = matches!(value, Number::Int(_));
        if min.zip(max).is_some_and(|(min, max)| min >= max) || step.is_some_and(|step| step <= 0.0) {
            self.errors.push(Diagnostic::new(node.span, "`min` must be below `max`, and `step` above 0"));
        } else if is_whole && [min, max, step].into_iter().flatten().any(|end| end.fract() != 0.0) {
            let error = Diagnostic::new(node.span, "this parameter is an integer, but its range is not whole");
            self.errors.push(error.hint(format!("write its value as `{number}.0` to make it a float")));
        }
        let usual_max = if is_whole {
            (2.0 * number.abs()).max(10.0)
        } else if number == 0.0 {
            1.0
        } else {
            2.0 * number.abs()
        };
        Slider {
            min: min.unwrap_or((2.0 * number).min(0.0)).min(number),
            max: max.unwrap_or(usual_max).max(number),
            step: step.unwrap_or(f64::from(is_whole)),
        }
    }
}
