//! What TOML and JSON share: a limit on nesting, and plain causes for the slips that people make in both.

use crate::diagnostic::{Diagnostic, Span};

/// Later stages recurse over the tree. A real world needs about 8.
pub const DEEPEST: usize = 32;

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this is nested more than {DEEPEST} levels deep"))
}

/// A parser's `message` about `span` in `text`, with the likely cause if the line shows one.
pub fn error(text: &str, span: Span, message: &str) -> Diagnostic {
    // Both parsers have limits of their own, which are higher.
    if message.contains("recurs") {
        return too_deep(span);
    }
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let line = [before.rsplit('\n').next(), after.split('\n').next()].map(Option::unwrap_or_default).concat();
    let hint = match line.trim_start() {
        _ if line.contains('\u{a0}') => "this line has a no-break space; type an ordinary one in its place",
        _ if line.contains(['“', '”', '‘', '’']) => {
            "this line has curly quotes; type straight ones in their place"
        }
        _ if line.contains('\\') && message.contains("escape") => "in a path, write `/` in place of `\\`",
        start if start.starts_with("```") => "leave out the lines that fence the code",
        _ if after.starts_with("//") || line.trim_start().starts_with("//") => {
            "TOML's comments start with `#`, and JSON has none"
        }
        start if start.starts_with('[') && !start.starts_with("[[") && message.contains("duplicate") => {
            "a table has one header; each item of a list, such as a need or a rule, starts with `[[...]]`"
        }
        _ if before.ends_with("(\"") => "put text that has double quotes inside single ones",
        _ if text.trim().is_empty() => "the file is empty",
        _ => return Diagnostic::new(span, message),
    };
    Diagnostic::new(span, message).hint(hint)
}
