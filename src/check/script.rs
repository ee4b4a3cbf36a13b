//! Statements.

use super::expr::negate;
use super::functions::{Group, look_up};
use super::names::{Effects, Scope, Subject, is_reserved};
use super::values::text;
use super::{Checked, Checker, fail, intern};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Expr, Op, Operator, PHRASE_BITS, Slot, Stmt, Ty};
use crate::script::ast::{self, Form};
use crate::script::parse_script;
use crate::world::{Node, Text};

impl Checker {
    pub(super) fn script(&mut self, node: &Node, scope: Scope) -> Checked<Vec<Stmt>> {
        let script = text(node)?;
        let written = parse_script(&Text::string(script, node.span, &self.model.sources)).map_err(|errors| {
            self.errors.extend(errors);
            None
        })?;
        Ok(self.block(&written, &scope))
    }

    fn block(&mut self, written: &[ast::Stmt], scope: &Scope) -> Vec<Stmt> {
        let mut scope = scope.clone();
        let check = |stmt| {
            let result = self.statement(stmt, &mut scope);
            self.report(result)
        };
        written.iter().filter_map(check).collect()
    }

    fn statement(&mut self, written: &ast::Stmt, scope: &mut Scope) -> Checked<Stmt> {
        match written {
            ast::Stmt::Let(name, _) if is_reserved(&name.text) => {
                fail(Diagnostic::new(name.span, format!("`{}` cannot be a name: it is built in", name.text)))
            }
            ast::Stmt::Let(name, value) => {
                let value = self.expr(value, scope, None).inspect_err(|_| self.broken.extend([name.text.clone()]))?;
                let local = self.local(value.ty);
                scope.locals.push((name.text.clone(), local));
                Ok(Stmt::SetLocal(local, value))
            }
            ast::Stmt::Assign(target, operator, value) => self.assignment(target, *operator, value, scope),
            ast::Stmt::If(condition, then, otherwise) => {
                let condition = self.expr_as(condition, scope, Ty::Bool);
                let (then, otherwise) = (self.block(then, scope), self.block(otherwise, scope));
                Ok(Stmt::If(condition?, then, otherwise))
            }
            ast::Stmt::While(written, body) => {
                let (condition, errors) = (self.expr_as(written, scope, Ty::Bool), self.errors.len());
                let body = self.block(body, scope);
                if self.errors.len() == errors
                    && !always_yields(&body)
                    && !condition.as_ref().is_ok_and(always_runs_errand)
                {
                    let error = Diagnostic::new(
                        written.span,
                        "this loop could go round without a lasting call, and never end its tick",
                    );
                    return fail(error.hint(match scope.effects {
                        Effects::Lasting => "make every way through it pass a call such as `wait(dt)`",
                        _ => "only a need can make lasting calls, so only a need can loop",
                    }));
                }
                Ok(Stmt::While(condition?, body))
            }
            ast::Stmt::Expr(written) => self.call_statement(written, scope),
        }
    }

    fn call_statement(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Stmt> {
        if let Form::Call(call) = &written.form
            && let Group::Action | Group::Lasting = look_up(call, written.span, scope)?
        {
            return self.action(call, scope);
        }
        let value = self.expr(written, scope, None)?;
        if value.any(&|op| matches!(op, Op::Claim(_) | Op::Face { .. } | Op::Send { .. } | Op::Take(_) | Op::Errand(_)))
        {
            return Ok(Stmt::Discard(value));
        }
        let error = Diagnostic::new(written.span, "this works out a value and does nothing with it");
        fail(if value.op == Op::Binary(Operator::Equal) { error.hint("to assign, write `=`") } else { error })
    }

    fn action(&mut self, call: &ast::Call, scope: &Scope) -> Checked<Stmt> {
        let args = &call.arguments;
        Ok(match (call.function.text.as_str(), scope.subject) {
            ("turn", _) => Stmt::Turn(self.numeric(&args[0], scope)?),
            ("deposit", _) => {
                Stmt::Deposit(self.store(&args[0], "deposit")?, self.expr_as(&args[1], scope, Ty::Float)?)
            }
            ("broadcast", _) => self.broadcast(&args[0], &args[1])?,
            ("record", _) => {
                let name = super::calls::word(&args[0], "a name for the series")?;
                let series = &mut self.model.series;
                series.extend((!series.contains(&name.text)).then(|| name.text.clone()));
                let series = series.iter().take_while(|known| **known != name.text).count();
                Stmt::Record(series, self.expr_as(&args[1], scope, Ty::Float)?)
            }
            ("say", _) => match &args[0].form {
                Form::Text(words) => self.say(words.replace(char::is_control, " "), args[0].span, scope)?,
                _ => return fail(Diagnostic::new(args[0].span, "expected text in quotes")),
            },
            ("pose", Subject::Agent(kind)) => {
                let vars = &self.model.kinds[kind].vars;
                let missing = Diagnostic::new(call.function.span, "this kind has no `poses`");
                let hint = "give it some, as in `poses = { idle = \"grey\", busy = \"orange\" }`";
                let var = vars.iter().position(|var| var.is_hidden).ok_or(missing.hint(hint))?;
                Stmt::Set(Slot::Var(var), self.expr_as(&args[0], scope, vars[var].ty)?)
            }
            ("wait", _) => {
                let duration = self.expr_as(&args[0], &scope.reading(), Ty::Float)?;
                self.waits += 1;
                Stmt::Wait(self.waits, duration)
            }
            _ => Stmt::Die,
        })
    }

    fn say(&mut self, words: String, span: Span, scope: &Scope) -> Checked<Stmt> {
        let note = self.add_note(format!("says \"{words}\""), false);
        match intern(&mut self.model.looks.phrases, words) {
            _ if scope.subject == Subject::World => Ok(Stmt::Note(note)),
            phrase if phrase >> PHRASE_BITS == 0 => Ok(Stmt::Say { note, phrase }),
            _ => {
                fail(Diagnostic::new(span, format!("a world can `say` at most {} different things", 1 << PHRASE_BITS)))
            }
        }
    }

    fn assignment(
        &mut self,
        target: &ast::Expr,
        operator: Option<Operator>,
        value: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Stmt> {
        let unassignable = |hint: &str| fail(Diagnostic::new(target.span, "this cannot be assigned to").hint(hint));
        if !matches!(target.form, Form::Name(_) | Form::Member(..)) {
            return unassignable("only a variable can");
        }
        let current = self.expr(target, scope, None).map_err(|error| {
            let hint = "declare it in the kind's `vars`, or with `let`";
            error.map(
                |error| if error.hint.is_none() && !error.message.ends_with('?') { error.hint(hint) } else { error },
            )
        })?;
        match (current.op.clone(), &target.form) {
            (Op::WorldVar(var), _) if scope.subject == Subject::World => {
                Ok(Stmt::SetWorld(var, self.new_value(current, operator, value, scope)?))
            }
            (Op::WorldVar(_), Form::Member(_, name)) => {
                let var = self.world_number(name)?;
                let amount = self.expr_as(value, scope, current.ty)?;
                match operator {
                    Some(Operator::Add) => Ok(Stmt::AddToWorld(var, amount)),
                    Some(Operator::Subtract) => Ok(Stmt::AddToWorld(var, negate(amount, value.span))),
                    _ => unassignable(
                        "agents act at once, so they change a world variable only by `+=`, `-=` and `consume`",
                    ),
                }
            }
            (Op::Host(..), _) => self.set_host(current, operator, value, scope),
            (Op::Local(local), _) => Ok(Stmt::SetLocal(local, self.new_value(current, operator, value, scope)?)),
            (Op::Read(slot) | Op::My(slot), _) => match slot {
                Slot::Var(_) | Slot::Heading => Ok(Stmt::Set(slot, self.new_value(current, operator, value, scope)?)),
                Slot::X | Slot::Y => unassignable("an agent changes place with `move`, `forward` or `jump`"),
                Slot::Id => unassignable("an agent keeps its id"),
            },
            (Op::Field(_), _) => unassignable("agents change a field with `deposit` and `consume`"),
            (Op::Param(_), _) => unassignable("a parameter is constant; `[world] vars` can change"),
            _ => unassignable("only a variable can"),
        }
    }

    pub(super) fn new_value(
        &mut self,
        current: Expr,
        operator: Option<Operator>,
        value: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Expr> {
        let (ty, span) = (current.ty, current.span.to(value.span));
        let Some(operator) = operator else { return self.expr_as(value, scope, ty) };
        let current = self.convert(current, if ty == Ty::Float { Ty::Float } else { Ty::Int })?;
        let value = self.numeric(value, scope)?;
        self.convert(self.arithmetic(operator, current, value, span)?, ty)
    }
}

/// Whether every way through `script` waits or dies.
pub fn always_yields(script: &[Stmt]) -> bool {
    script.iter().any(|stmt| match stmt {
        _ if stmt.exprs().any(always_runs_errand) => true,
        Stmt::If(_, then, otherwise) => always_yields(then) && always_yields(otherwise),
        _ => matches!(stmt, Stmt::Wait(..) | Stmt::Die),
    })
}

fn always_runs_errand(expr: &Expr) -> bool {
    let may_skip_rest = matches!(expr.op, Op::If | Op::Binary(Operator::And | Operator::Or));
    matches!(expr.op, Op::Errand(_))
        || expr.args.iter().take(if may_skip_rest { 1 } else { usize::MAX }).any(always_runs_errand)
}
