//! Text maps and Moving AI maps: one symbol a cell.

use super::Text;
use crate::diagnostic::Diagnostic;

pub struct Map<'a> {
    /// Slices of the text, all `width` symbols long.
    pub rows: Vec<&'a str>,
    pub width: usize,
    /// What symbols mean unless the legend says otherwise.
    pub walls: &'static str,
    pub floors: &'static str,
}

/// Spaces around rows are padding unless `spaces_count`, because the legend gives them a meaning.
pub fn parse<'a>(text: &Text<'a>, spaces_count: bool) -> Result<Map<'a>, Diagnostic> {
    let trim = |line: &'a str| if spaces_count { line } else { line.trim() };
    let rows: Vec<&str> = text.content.split(['\n', '\r']).map(trim).filter(|row| !row.is_empty()).collect();
    let Some(first) = rows.first() else {
        return Err(Diagnostic::new(text.span(0..0), "the map is empty"));
    };
    let map = match first.strip_prefix("type").filter(|rest| rest.starts_with(char::is_whitespace)) {
        Some(format) => moving_ai(text, format.trim(), &rows)?,
        None => Map { width: first.chars().count(), rows, walls: "#", floors: "." },
    };
    for (index, row) in map.rows.iter().enumerate() {
        let length = row.chars().count();
        if length != map.width {
            let message = format!("row {} of the map has {length} cells, but the map is {} wide", index + 1, map.width);
            return Err(Diagnostic::new(text.span_of(row), message).hint("every row must be the same length"));
        }
    }
    Ok(map)
}

fn moving_ai<'a>(text: &Text<'a>, format: &str, lines: &[&'a str]) -> Result<Map<'a>, Diagnostic> {
    if !format.eq_ignore_ascii_case("octile") {
        let message = format!("Moving AI maps of type `{format}` are another format");
        return Err(Diagnostic::new(text.span_of(format), message).hint("only `type octile` can be read"));
    }
    let Some(end) = lines.iter().take(4).position(|line| line.trim() == "map") else {
        let error = Diagnostic::new(text.span_of(lines[0]), "this Moving AI header is incomplete");
        return Err(error.hint("expected the four lines `type octile`, `height N`, `width N` and `map`"));
    };
    let number = |name: &str| {
        let line = lines[..end].iter().find(|line| line.starts_with(name));
        let value = line.and_then(|line| line[name.len()..].trim().parse::<usize>().ok()).filter(|value| *value > 0);
        let span = text.span_of(line.unwrap_or(&lines[end]));
        value
            .map(|value| (value, span))
            .ok_or_else(|| Diagnostic::new(span, format!("expected `{name} N` in the header")))
    };
    let ((height, height_span), (width, _)) = (number("height")?, number("width")?);
    let rows = lines[end + 1..].to_vec();
    if rows.len() != height {
        return Err(Diagnostic::new(
            height_span,
            format!("the header says {height} rows, but the map has {}", rows.len()),
        ));
    }
    Ok(Map { rows, width, walls: "@OTW", floors: ".GS" })
}
