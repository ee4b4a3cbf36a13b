//! A precedence-climbing parser that recovers at the end of each statement.

use super::ast::{Call, Expr, Form, Name, Operator, Stmt};
use super::lexer::{Token, is_name, tokens};
use crate::diagnostic::{Diagnostic, Span};
use crate::world::Text;

pub const KEYWORDS: [&str; 11] = ["and", "or", "not", "if", "else", "let", "while", "where", "true", "false", "div"];

/// Drivers cap how deeply branches nest, and later stages recurse over the tree.
const DEEPEST: usize = 48;
const MOST_OPERATORS: usize = 256;
/// Drivers take minutes to compile much more than this.
const LONGEST: usize = 1 << 16;

const NOT_POWER: u8 = 3;
const NEGATE_POWER: u8 = 7;

type Parsed<T> = Result<T, Diagnostic>;

pub fn parse_expression(text: &Text) -> Parsed<Expr> {
    let mut parser = Parser::new(text)?;
    parser.tokens.retain(|(token, _)| *token != Token::Newline);
    let expr = parser.expression(0)?;
    match parser.peek() {
        Token::End => Ok(expr),
        _ => Err(parser.expected("the end of the expression")),
    }
}

pub fn parse_script(text: &Text) -> Result<Vec<Stmt>, Vec<Diagnostic>> {
    let mut parser = Parser::new(text).map_err(|error| vec![error])?;
    let script = parser.statements();
    if parser.peek() != Token::End {
        parser.errors.push(Diagnostic::new(parser.span(), "this `}` closes nothing"));
    }
    if parser.errors.is_empty() { Ok(script) } else { Err(parser.errors) }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    at: usize,
    depth: usize,
    /// In the current statement.
    operators: usize,
    errors: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn new(text: &Text<'a>) -> Parsed<Self> {
        if text.content.len() > LONGEST {
            return Err(Diagnostic::new(text.span_of(text.content), "this script is longer than the limit of 64 KiB"));
        }
        Ok(Self { tokens: tokens(text)?, at: 0, depth: 0, operators: 0, errors: Vec::new() })
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.at].0
    }

    fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].1)
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == Token::Word(word);
        self.at += usize::from(found);
        found
    }

    fn skip_newlines(&mut self) {
        while self.peek() == Token::Newline {
            self.at += 1;
        }
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.peek() {
            Token::Int(_) | Token::Float(_) => "a number".into(),
            Token::Text(_) => "quoted text".into(),
            Token::Word(word) => format!("`{word}`"),
            Token::Newline => "the end of the line".into(),
            Token::End => "nothing".into(),
        };
        let error = Diagnostic::new(self.span(), format!("expected {wanted}, found {found}"));
        if self.peek() == Token::Word("=") { error.hint("to compare, write `==`") } else { error }
    }

    fn require(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    fn name(&mut self) -> Parsed<Name> {
        match self.peek() {
            Token::Word(word) if is_name(word) => {
                self.at += 1;
                Ok(Name { text: word.into(), span: self.tokens[self.at - 1].1 })
            }
            _ => Err(self.expected("a name")),
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST {
            return Err(Diagnostic::new(self.span(), format!("this is nested more than {DEEPEST} levels deep")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.peek(), Token::Newline | Token::End | Token::Word(";" | "}"))
    }

    fn statements(&mut self) -> Vec<Stmt> {
        let mut statements = Vec::new();
        loop {
            match self.peek() {
                Token::End | Token::Word("}") => return statements,
                Token::Newline | Token::Word(";") => self.at += 1,
                _ => {
                    let start = self.at;
                    match self.statement() {
                        Ok(statement) => statements.push(statement),
                        Err(error) => {
                            self.errors.push(error);
                            self.skip_statement(start);
                        }
                    }
                }
            }
        }
    }

    fn skip_statement(&mut self, start: usize) {
        self.at = start;
        let mut braces = 0_usize;
        while self.peek() != Token::End && (braces > 0 || !self.at_statement_end()) {
            braces += usize::from(self.peek() == Token::Word("{"));
            braces -= usize::from(self.peek() == Token::Word("}"));
            self.at += 1;
        }
    }

    fn statement(&mut self) -> Parsed<Stmt> {
        self.operators = 0;
        if self.eat("if") {
            return self.if_statement();
        }
        if self.eat("while") {
            return Ok(Stmt::While(self.expression(0)?, self.block()?));
        }
        let statement = if self.eat("let") {
            let name = self.name()?;
            self.require("=")?;
            Stmt::Let(name, self.expression(0)?)
        } else {
            let target = self.expression(0)?;
            match self.peek() {
                Token::Word(symbol @ ("=" | "+=" | "-=" | "*=" | "/=" | "%=")) => {
                    self.at += 1;
                    let operator = operator(symbol.trim_end_matches('=')).map(|(operator, _)| operator);
                    Stmt::Assign(target, operator, self.expression(0)?)
                }
                _ => Stmt::Expr(target),
            }
        };
        if self.at_statement_end() { Ok(statement) } else { Err(self.expected("a new line or `;`")) }
    }

    fn if_statement(&mut self) -> Parsed<Stmt> {
        let (condition, then) = (self.expression(0)?, self.block()?);
        if self.peek() == Token::Word("elif") {
            return Err(Diagnostic::new(self.span(), "there is no `elif`").hint("write `else if`"));
        }
        let otherwise = match self.eat_else() {
            true if self.eat("if") => vec![self.nested(Self::if_statement)?],
            true => self.block()?,
            false => Vec::new(),
        };
        Ok(Stmt::If(condition, then, otherwise))
    }

    /// `else` may start the next line.
    fn eat_else(&mut self) -> bool {
        let start = self.at;
        self.skip_newlines();
        let found = self.eat("else");
        if !found {
            self.at = start;
        }
        found
    }

    fn braces<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.skip_newlines();
        let open = self.span();
        self.require("{")?;
        self.skip_newlines();
        let inside = self.nested(parse)?;
        self.skip_newlines();
        if self.peek() == Token::End {
            return Err(Diagnostic::new(open, "this `{` is never closed"));
        }
        self.require("}").map(|()| inside)
    }

    fn block(&mut self) -> Parsed<Vec<Stmt>> {
        self.braces(|parser| Ok(parser.statements()))
    }

    /// Operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Parsed<Expr> {
        let mut left = self.nested(Self::operand)?;
        let mut compared = false;
        while let Token::Word(word) = self.peek()
            && let Some((operator, power)) = operator(word).filter(|(_, power)| *power > floor)
        {
            if compared && operator.compares() {
                return Err(Diagnostic::new(self.span(), "comparisons do not chain").hint("write `a < b and b < c`"));
            }
            self.operators += 1;
            if self.operators > MOST_OPERATORS {
                return Err(Diagnostic::new(self.span(), format!("this has more than {MOST_OPERATORS} operators")));
            }
            compared = operator.compares();
            self.at += 1;
            self.skip_newlines();
            let floor = if operator == Operator::Power { NEGATE_POWER } else { power };
            let right = self.nested(|parser| parser.expression(floor))?;
            left = Expr { span: left.span.to(right.span), form: Form::Binary(operator, left.into(), right.into()) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let literal = match self.peek() {
            Token::Int(value) => Some(Form::Int(value)),
            Token::Float(value) => Some(Form::Float(value)),
            Token::Text(text) => Some(Form::Text(text.into())),
            Token::Word(word @ ("true" | "false")) => Some(Form::Bool(word == "true")),
            _ => None,
        };
        let form = if let Some(literal) = literal {
            self.at += 1;
            literal
        } else if self.eat("-") {
            Form::Negate(self.expression(NEGATE_POWER)?.into())
        } else if self.eat("not") {
            Form::Not(self.expression(NOT_POWER)?.into())
        } else if self.eat("(") {
            let inside = self.expression(0)?;
            self.require(")")?;
            inside.form
        } else if self.eat("if") {
            self.choice(start)?
        } else {
            self.named()?
        };
        Ok(Expr { form, span: self.since(start) })
    }

    fn choice(&mut self, start: Span) -> Parsed<Form> {
        let condition = self.expression(0)?;
        let then = self.braces(|parser| parser.expression(0))?;
        if !self.eat_else() {
            return Err(Diagnostic::new(start, "an `if` that gives a value needs an `else`"));
        }
        let otherwise = match self.peek() {
            Token::Word("if") => self.nested(Self::operand)?,
            _ => self.braces(|parser| parser.expression(0))?,
        };
        Ok(Form::If(condition.into(), then.into(), otherwise.into()))
    }

    fn named(&mut self) -> Parsed<Form> {
        if !matches!(self.peek(), Token::Word(word) if is_name(word) && (word == "div" || !KEYWORDS.contains(&word))) {
            return Err(self.expected("a value"));
        }
        let name = self.name()?;
        Ok(if self.eat("(") {
            Form::Call(self.call(name)?)
        } else if self.eat(".") {
            Form::Member(name, self.name()?)
        } else if self.eat("where") {
            Form::Where(name, self.expression(0)?.into())
        } else {
            Form::Name(name.text)
        })
    }

    fn call(&mut self, function: Name) -> Parsed<Call> {
        let mut call = Call { function, arguments: Vec::new(), named: Vec::new() };
        while !self.eat(")") {
            if self.tokens.get(self.at + 1).is_some_and(|(token, _)| *token == Token::Word("=")) {
                let name = self.name()?;
                self.at += 1;
                call.named.push((name, self.expression(0)?));
            } else {
                call.arguments.push(self.expression(0)?);
            }
            if !self.eat(",") && self.peek() != Token::Word(")") {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(call)
    }
}

/// A binary operator and how tightly it binds.
fn operator(word: &str) -> Option<(Operator, u8)> {
    Some(match word {
        "or" => (Operator::Or, 1),
        "and" => (Operator::And, 2),
        "==" => (Operator::Equal, 4),
        "!=" => (Operator::NotEqual, 4),
        "<" => (Operator::Less, 4),
        "<=" => (Operator::LessEqual, 4),
        ">" => (Operator::Greater, 4),
        ">=" => (Operator::GreaterEqual, 4),
        "+" => (Operator::Add, 5),
        "-" => (Operator::Subtract, 5),
        "*" => (Operator::Multiply, 6),
        "/" => (Operator::Divide, 6),
        "div" => (Operator::FloorDivide, 6),
        "%" => (Operator::Remainder, 6),
        "^" | "**" => (Operator::Power, 8),
        _ => return None,
    })
}
