//! The syntax of expressions and scripts. Names and types are left to `check`.

pub mod ast;
mod lexer;
mod parser;

pub use lexer::{has_duration, is_name, unit_seconds};
pub use parser::{KEYWORDS, parse_expression, parse_script};
