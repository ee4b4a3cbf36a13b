//! Messages that point into the user's files.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::ops::Range;

/// More messages than this hide the first, which is usually the cause.
const MOST_SHOWN: usize = 20;
/// A message that quotes a key or a cell is cut to this many bytes.
const LONGEST_MESSAGE: usize = 1000;

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub source: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(source: usize, range: Range<usize>) -> Self {
        Self { source, start: range.start, end: range.end }
    }

    pub fn to(self, last: Span) -> Self {
        Self { end: last.end, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// "unknown field `trial`", with the closest of the `known` names or else a list of them.
    pub fn unknown<'a>(span: Span, what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let message = format!("unknown {what} `{name}`");
        match closest(name, known.iter().copied()) {
            Some(near) => Self::new(span, format!("{message}; did you mean `{near}`?")),
            None if known.is_empty() || known.len() > 16 => Self::new(span, message),
            None => Self::new(span, message).hint(format!("the choices are `{}`", known.join("`, `"))),
        }
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() + 1) / 3;
    known
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= 8)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other)
}

/// Every text that a [`Span`] can point into: the world file, its maps and each `--set`.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<(String, String)>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> usize {
        self.files.push((name.into(), text.into()));
        self.files.len() - 1
    }

    pub fn text(&self, source: usize) -> &str {
        &self.files[source].1
    }

    pub fn errors(&self, errors: &[Diagnostic]) -> String {
        self.render(&Level::ERROR, errors)
    }

    pub fn warnings(&self, warnings: &[Diagnostic]) -> String {
        self.render(&Level::WARNING, warnings)
    }

    fn render(&self, level: &Level, diagnostics: &[Diagnostic]) -> String {
        let mut sorted: Vec<&Diagnostic> = diagnostics.iter().collect();
        sorted.sort_by_key(|diagnostic| diagnostic.span);
        sorted.dedup();
        let mut parts: Vec<String> =
            sorted.iter().take(MOST_SHOWN).map(|diagnostic| self.render_one(level, diagnostic)).collect();
        if sorted.len() > MOST_SHOWN {
            parts.push(format!("... and {} more", sorted.len() - MOST_SHOWN));
        }
        parts.join("\n\n")
    }

    fn render_one(&self, level: &Level, diagnostic: &Diagnostic) -> String {
        let (name, text) = &self.files[diagnostic.span.source];
        let start = text.floor_char_boundary(diagnostic.span.start);
        // A mark over a whole table or script would bury the message, so it ends with its first line.
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        let end = text.ceil_char_boundary(diagnostic.span.end.clamp(start, line_end));
        let snippet = Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(start..end));
        let message = &diagnostic.message[..diagnostic.message.floor_char_boundary(LONGEST_MESSAGE)];
        let mut group = Group::with_title(level.clone().primary_title(message)).element(snippet);
        if let Some(hint) = &diagnostic.hint {
            group = group.element(Level::HELP.message(hint));
        }
        Renderer::plain().render(&[group])
    }
}
