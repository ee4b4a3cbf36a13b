//! A string from a world file that knows where each of its characters was written.

use crate::diagnostic::{Sources, Span};
use std::ops::Range;

pub struct Text<'a> {
    pub content: &'a str,
    source: usize,
    /// (offset in `content`, offset in the source) wherever the two fall out of step.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Text<'a> {
    /// A whole file, such as a map.
    pub fn file(content: &'a str, source: usize) -> Self {
        Self { content, source, anchors: vec![(0, 0)] }
    }

    /// Lines the decoded `content` up with the string as written at `span`, escapes and all.
    pub fn string(content: &'a str, span: Span, sources: &Sources) -> Self {
        let written = sources.text(span.source).get(span.start..span.end).unwrap_or_default();
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| written.starts_with(quote)).unwrap_or("");
        let escapes = quote.starts_with('"');
        let mut rest = &written[quote.len()..];
        if quote.len() == 3 {
            rest = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')).unwrap_or(rest);
        }
        let mut anchors = vec![(0, span.end - rest.len())];
        for (at, letter) in content.char_indices() {
            while let Some(after) =
                rest.strip_prefix('\\').filter(|after| escapes && after.starts_with(char::is_whitespace))
            {
                rest = after.trim_start();
            }
            let here = span.end - rest.len();
            if anchors.last().is_some_and(|(from, to)| to + (at - from) != here) {
                anchors.push((at, here));
            }
            let length = match rest.as_bytes() {
                [b'\\', b'u', ..] if escapes => 6 * letter.len_utf16(),
                [b'\\', b'U', ..] if escapes => 10,
                [b'\\', b'x', ..] if escapes => 4,
                [b'\\', ..] if escapes => 2,
                [b'\r', b'\n', ..] if letter == '\n' => 2,
                _ => letter.len_utf8(),
            };
            rest = rest.get(length..).unwrap_or_default();
        }
        Self { content, source: span.source, anchors }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let place = |at: usize| {
            let (from, to) = self.anchors[self.anchors.partition_point(|(from, _)| *from <= at) - 1];
            to + (at - from)
        };
        Span::new(self.source, place(range.start)..place(range.end))
    }

    /// The span of `part`, which is a slice of `content`.
    pub fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr() as usize - self.content.as_ptr() as usize;
        self.span(start..start + part.len())
    }
}
