//! Production rules, which become ordinary statements.

use super::claims::consume;
use super::lower::Scripts;
use super::names::{Effects, Scope, Subject};
use super::values::{MOST_RULES, short_list, tables};
use super::{Checked, Checker, fail};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Expr, Gate, Number, Op, Operator, Resource, Slot, Stmt, Ty, WorldScript, micros};
use crate::script::ast::Name;
use crate::world::{Entry, Node, Value, keys};

/// A gate has a bit for each.
const MOST_PERIODS: usize = 128;

pub struct Rule {
    pub name: String,
    pub gate: Gate,
    pub script: Vec<Stmt>,
}

/// Where an input comes from or an output goes.
enum Stock {
    /// A variable of whoever has the rule, and the expression that reads it.
    Own(Expr),
    Shared(Resource),
}

struct Item {
    name: String,
    stock: Stock,
    amount: Expr,
}

/// Tests that run in order until one fails.
struct Trial {
    /// The local that says whether all have passed so far.
    passing: Expr,
    stmts: Vec<Stmt>,
}

impl Trial {
    fn then(&mut self, stmts: Vec<Stmt>, otherwise: Vec<Stmt>) {
        self.stmts.push(Stmt::If(self.passing.clone(), stmts, otherwise));
    }

    fn test(&mut self, condition: Expr, complaint: Stmt) {
        let Op::Local(local) = self.passing.op else { return };
        let complain = Stmt::If(self.passing.clone(), Vec::new(), vec![complaint]);
        self.then(vec![Stmt::SetLocal(local, condition), complain], Vec::new());
    }
}

impl Checker {
    pub(super) fn world_rules(&mut self, root: &Node) {
        let items =
            root.get("rules").and_then(|rules| self.report(tables(rules, "rules", MOST_RULES))).unwrap_or_default();
        for (index, item) in items.iter().enumerate() {
            let Rule { name, gate, script } = self.rule(item, index, &Scope::world(Effects::Contested));
            let flow = self.flow(Scripts { opening: script, ..Scripts::default() }, item.span);
            self.model.rules.push(WorldScript { name, flow, gate });
        }
    }

    pub(super) fn rule(&mut self, node: &Node, index: usize, scope: &Scope) -> Rule {
        self.keys(node, keys::RULE);
        let name = self.title(node, "rule", index);
        let period = self.key(node, "every", Self::period);
        let local = self.local(Ty::Bool);
        let start = vec![Stmt::SetLocal(local, Expr::int(1, Ty::Bool, node.span))];
        let mut trial = Trial { passing: Expr::leaf(Op::Local(local), Ty::Bool, node.span), stmts: start };
        for check in node.get("checks").and_then(|checks| self.report(short_list(checks))).unwrap_or_default() {
            let condition = self.expr_key(check, &scope.reading(), Ty::Bool);
            if let Some(condition) = self.report(condition) {
                let complaint =
                    self.note(format!("rule \"{name}\" fails the check `{}`", self.written(condition.span)));
                trial.test(condition, complaint);
            }
        }
        let mut success = vec![self.note(format!("rule \"{name}\" fires"))];
        let inputs = self.items(node, "inputs", scope);
        let taken = self.take_inputs(&name, inputs, &mut trial, scope);
        success.extend(self.report(taken).unwrap_or_default());
        for Item { stock, amount, .. } in self.items(node, "outputs", scope) {
            success.push(match stock {
                Stock::Own(current) => change(current, Operator::Add, amount),
                Stock::Shared(Resource::WorldVar(var)) => Stmt::AddToWorld(var, amount),
                Stock::Shared(Resource::Layer(field)) => Stmt::Deposit(field, amount),
            });
        }
        let mut script =
            |key| self.key(node, key, |checker, node| checker.script(node, scope.clone())).unwrap_or_default();
        success.extend(script("success"));
        trial.then(success, script("failure"));
        match period {
            Some(period) => {
                let due = Stmt::If(Expr::leaf(Op::Due(period), Ty::Bool, node.span), trial.stmts, Vec::new());
                Rule { name, gate: Gate(1 << period), script: vec![due] }
            }
            None => Rule { name, gate: Gate::ALWAYS, script: trial.stmts },
        }
    }

    fn period(&mut self, node: &Node) -> Checked<usize> {
        let period = micros(self.duration(node)?);
        if period < micros(self.model.clock.dt) {
            let warning = Diagnostic::new(node.span, "this is shorter than `dt`, and a rule fires at most once a tick");
            self.model.warnings.push(warning);
        }
        let periods = &mut self.model.periods;
        if !periods.contains(&period) && periods.len() == MOST_PERIODS {
            return fail(Diagnostic::new(
                node.span,
                format!("a world's rules can have at most {MOST_PERIODS} different periods"),
            ));
        }
        periods.extend((!periods.contains(&period)).then_some(period));
        Ok(periods.iter().take_while(|known| **known != period).count())
    }

    /// Adds the tests that there is enough of each input, and gives the statements that take the rule's own.
    /// The shared one is contested, so it is asked for last, when nothing else can fail.
    fn take_inputs(
        &mut self,
        rule: &str,
        mut inputs: Vec<Item>,
        trial: &mut Trial,
        scope: &Scope,
    ) -> Checked<Vec<Stmt>> {
        inputs.sort_by_key(|input| matches!(input.stock, Stock::Shared(_)));
        if let [.., Item { stock: Stock::Shared(_), .. }, second] = &inputs[..] {
            let error = Diagnostic::new(second.amount.span, "a rule can have only one input from the world or a layer");
            return fail(error.hint("let an earlier rule fetch the other into a variable"));
        }
        let mut taken = Vec::new();
        for Item { name, stock, amount } in inputs {
            let (local, ty, span) = (self.local(amount.ty), amount.ty, amount.span);
            let kept = Expr::leaf(Op::Local(local), ty, span);
            let zero = Expr::leaf(Op::Constant(Number::Int(0)), ty, span);
            let is_positive = Expr::test(Operator::GreaterEqual, kept.clone(), zero);
            trial.then(
                vec![Stmt::SetLocal(local, amount), Stmt::Require(is_positive, "an input cannot be negative")],
                Vec::new(),
            );
            let enough = match stock {
                Stock::Own(current) => {
                    taken.push(change(current.clone(), Operator::Subtract, kept.clone()));
                    Expr::test(Operator::GreaterEqual, current, kept)
                }
                Stock::Shared(resource) => consume(resource, kept, span, scope)?,
            };
            trial.test(enough, self.note(format!("rule \"{rule}\" lacks {name}")));
        }
        Ok(taken)
    }

    fn items(&mut self, rule: &Node, key: &str, scope: &Scope) -> Vec<Item> {
        let mut items: Vec<Item> = Vec::new();
        for entry in rule.get(key).map(|node| self.table(node)).unwrap_or_default() {
            // Without quotes, TOML reads `world.gold = 1` as a table.
            let is_nested = entry.key == "world" && matches!(entry.node.value, Value::Table(_));
            for Entry { key, key_span, node } in
                if is_nested { entry.node.entries() } else { std::slice::from_ref(entry) }
            {
                let name = if is_nested || scope.subject == Subject::World && !key.starts_with("world.") {
                    format!("world.{key}")
                } else {
                    key.clone()
                };
                let item = self.stock(&name, *key_span, scope).and_then(|(stock, ty)| {
                    match items.iter().any(|item| item.name == name) {
                        true => fail(Diagnostic::new(*key_span, format!("`{name}` is named twice"))),
                        false => Ok(Item { name, stock, amount: self.expr_key(node, &scope.reading(), ty)? }),
                    }
                });
                items.extend(self.report(item));
            }
        }
        items
    }

    fn stock(&self, name: &str, span: Span, scope: &Scope) -> Checked<(Stock, Ty)> {
        let is_field = |name: &str| self.model.fields.iter().any(|field| field.name == name);
        match (name.strip_prefix("world."), scope.subject) {
            (Some(layer), Subject::World)
                if is_field(layer) && self.model.world_vars.iter().all(|var| var.name != layer) =>
            {
                let error = Diagnostic::new(span, "the world has no cell of its own to take from or add to");
                fail(error.hint("give the rule to a kind, or use the layer's `update`"))
            }
            (Some(name), subject) => {
                let var = self.world_number(&Name { text: name.into(), span })?;
                let ty = self.model.world_vars[var].ty;
                let own = Stock::Own(Expr::leaf(Op::WorldVar(var), ty, span));
                Ok((if subject == Subject::World { own } else { Stock::Shared(Resource::WorldVar(var)) }, ty))
            }
            _ if is_field(name) => {
                let written = crate::script::ast::Expr { form: crate::script::ast::Form::Name(name.into()), span };
                Ok((Stock::Shared(Resource::Layer(self.store(&written, "inputs` or `outputs")?)), Ty::Float))
            }
            _ => match self.name(name, span, scope, None)? {
                current @ Expr { op: Op::Read(Slot::Var(_)), ty: ty @ (Ty::Int | Ty::Float), .. } => {
                    Ok((Stock::Own(current), ty))
                }
                _ => fail(Diagnostic::new(span, format!("`{name}` is not a variable that holds a number"))),
            },
        }
    }
}

/// `current += amount`, or with another operator.
fn change(current: Expr, operator: Operator, amount: Expr) -> Stmt {
    let (target, ty, span) = (current.op.clone(), current.ty, amount.span);
    let value = Expr::new(Op::Binary(operator), vec![current, amount], ty, span);
    match target {
        Op::WorldVar(var) => Stmt::SetWorld(var, value),
        Op::Read(slot) => Stmt::Set(slot, value),
        _ => unreachable!("a stock is a variable"),
    }
}
