//! Splits a script into tokens.

use crate::diagnostic::{Diagnostic, Span};
use crate::world::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Int(i64),
    Float(f64),
    Text(&'a str),
    /// A name, a keyword or a symbol.
    Word(&'a str),
    Newline,
    End,
}

const SYMBOLS: [&str; 26] = [
    "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "**", "<", ">", "=", "+", "-", "*", "/", "%", "^", "(", ")",
    "{", "}", ",", ";", ".",
];

fn continues_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && text.chars().all(continues_name)
}

/// The seconds in a unit of time.
pub fn unit_seconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ms" => 0.001,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "week" | "weeks" => 604_800.0,
        _ => return None,
    })
}

/// Whether an expression has a number with a unit of time.
pub fn has_duration(text: &str) -> bool {
    let mut numbers = text.split(|letter| !continues_name(letter)).filter(|word| !is_name(word));
    numbers.any(|number| unit_seconds(number.trim_start_matches(|letter: char| !letter.is_alphabetic())).is_some())
}

pub fn tokens<'a>(text: &Text<'a>) -> Result<Vec<(Token<'a>, Span)>, Diagnostic> {
    let mut tokens = Vec::new();
    let mut rest = text.content;
    let mut open_brackets = 0_usize;
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '#' => (None, rest.find('\n').unwrap_or(rest.len())),
            '\n' if open_brackets == 0 => (Some(Token::Newline), 1),
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => token(text, rest, first).map(|(token, length)| (Some(token), length))?,
        };
        match token {
            Some(Token::Word("(")) => open_brackets += 1,
            Some(Token::Word(")")) => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        tokens.extend(token.map(|token| (token, text.span_of(&rest[..length]))));
        rest = &rest[length..];
    }
    let end = text.content.trim_end().len();
    tokens.push((Token::End, text.span(end..end)));
    Ok(tokens)
}

/// The token that `rest` starts with, and its length.
fn token<'a>(text: &Text<'a>, rest: &'a str, first: char) -> Result<(Token<'a>, usize), Diagnostic> {
    let span = text.span_of(&rest[..first.len_utf8()]);
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|digit: char| digit.is_ascii_digit()) {
        return number(text, rest);
    }
    if first.is_alphabetic() || first == '_' {
        let length = rest.find(|letter| !continues_name(letter)).unwrap_or(rest.len());
        return Ok((Token::Word(&rest[..length]), length));
    }
    if first == '"' || first == '\'' {
        let end = rest[1..].find([first, '\n']).filter(|end| rest[1 + end..].starts_with(first));
        let end = end.ok_or_else(|| Diagnostic::new(span, "this quote is never closed"))?;
        return Ok((Token::Text(&rest[1..=end]), end + 2));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        return Ok((Token::Word(symbol), symbol.len()));
    }
    let error = Diagnostic::new(span, format!("unexpected `{}`", first.escape_debug()));
    Err(match first {
        '&' => error.hint("write `and`"),
        '|' => error.hint("write `or`"),
        '!' => error.hint("write `not`"),
        '?' | ':' => error.hint("a choice reads `if c { a } else { b }`"),
        _ => error,
    })
}

/// A number, or a duration such as `5min`, which becomes seconds.
fn number<'a>(text: &Text<'a>, rest: &'a str) -> Result<(Token<'a>, usize), Diagnostic> {
    let skip =
        |from: usize, wanted: fn(char) -> bool| rest[from..].find(|c| !wanted(c)).map_or(rest.len(), |at| from + at);
    let mut end = skip(0, |c| c.is_ascii_digit() || c == '_' || c == '.');
    if let Some(exponent) = rest[end..].strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits.starts_with(|c: char| c.is_ascii_digit()) {
            end = skip(rest.len() - digits.len(), |c| c.is_ascii_digit());
        }
    }
    let length = skip(end, continues_name);
    let (digits, unit) = (rest[..end].replace('_', ""), &rest[end..length]);
    let error = |message: String| Diagnostic::new(text.span_of(&rest[..length]), message);
    let value: f64 = digits.parse().map_err(|_| error(format!("`{digits}` is not a number")))?;
    if unit.is_empty() {
        return Ok((digits.parse().map_or(Token::Float(value), Token::Int), length));
    }
    if unit == "m" && rest[length..].strip_prefix("/s").is_some_and(|after| !after.starts_with(continues_name)) {
        return Ok((Token::Float(value), length + 2));
    }
    let unknown = || {
        error(format!("unknown unit `{unit}`")).hint("durations read `20s`, `5min`, `2h` or `7d`, and speeds `1.3m/s`")
    };
    let seconds = value * unit_seconds(unit).ok_or_else(unknown)?;
    let whole = seconds.fract() == 0.0 && seconds <= f64::from(i32::MAX);
    Ok((if whole { Token::Int(seconds as i64) } else { Token::Float(seconds) }, length))
}
