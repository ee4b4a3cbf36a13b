//! Lowers checked scripts to a [`Flow`], cutting them at every contested call and every wait.
//!
//! A wait stores its number and ends the tick; a later tick starts by jumping to the block after it.
//! A loop passes a wait on every turn, so one tick runs at most the end of one turn and the start of the
//! next. Writing its body twice therefore leaves no way back.

use super::script::always_yields;
use crate::diagnostic::Span;
use crate::model::{Block, ClockPart, Exit, Expr, Flow, Gate, NeedTitle, Number, Op, Operator, Pause, Round, Stmt, Ty};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

#[derive(Default)]
pub struct Scripts {
    /// What runs at the start of every tick: handlers and rules, or a world script.
    pub opening: Vec<Stmt>,
    /// The name of each handler and rule, and which statements of the opening are its own.
    pub titles: Vec<(String, Range<usize>)>,
    pub needs: Vec<Need>,
    pub init: Vec<Stmt>,
    pub trips: BTreeMap<usize, Trip>,
}

/// What an errand turns into.
#[derive(Clone)]
pub struct Trip {
    pub setting_out: Vec<Stmt>,
    /// The number of the wait that lasts until it ends. The next number is its own too.
    pub wait: i32,
    /// For a `use`, the offer's script.
    pub service: Option<Vec<Stmt>>,
    pub giving_up: Stmt,
}

pub struct Need {
    pub when: Option<Expr>,
    pub script: Vec<Stmt>,
    pub title: NeedTitle,
    pub is_interruptible: bool,
}

/// `flow` has the scripts' locals, and nothing else yet.
pub fn lower(flow: Flow, Scripts { opening, titles, needs, init, trips }: Scripts) -> Flow {
    let mut lowering =
        Lowering { flow, trips, waiting: None, after_waits: BTreeMap::new(), loops: 0, copy: 0, gate: Gate::ALWAYS };
    if !opening.is_empty() || !needs.is_empty() {
        let entry = lowering.open();
        lowering.flow.sleeps_soundly = opening.is_empty()
            && needs.iter().skip(1).all(|need| need.title.waits.is_empty() || !need.is_interruptible);
        lowering.opening(opening, titles);
        lowering.needs(needs);
        lowering.flow.rounds = rounds_from(&lowering.flow, BTreeSet::from([entry]));
        lowering.flow.late_rounds = rounds_from(&lowering.flow, lowering.flow.services.values().copied().collect());
    }
    if !init.is_empty() {
        let entry = lowering.open();
        lowering.script(init);
        lowering.flow.birth = Some(lowering.flow.round_from(BTreeSet::from([entry])));
    }
    lowering.flow
}

fn rounds_from(flow: &Flow, mut entries: BTreeSet<usize>) -> Vec<Round> {
    let mut rounds = Vec::new();
    // Scripts past the limit on rounds are refused, so there is no need to follow them further.
    while !entries.is_empty() && rounds.len() < 100 {
        let round = flow.round_from(entries);
        entries = flow.claims_in(&round).map(|(block, _)| block + 1).collect();
        rounds.push(round);
    }
    rounds
}

/// Statements go into the last block.
struct Lowering {
    flow: Flow,
    trips: BTreeMap<usize, Trip>,
    waiting: Option<Waiting>,
    /// The block that follows each wait.
    after_waits: BTreeMap<i32, usize>,
    /// How many loops enclose the current statement, and the depth of the one being written again, or 0.
    loops: u32,
    copy: u32,
    gate: Gate,
}

/// The lasting locals of a kind that waits.
#[derive(Clone, Copy)]
struct Waiting {
    /// The number of the wait that the agent is in, or 0.
    at: usize,
    /// The beat at which that ends.
    until: usize,
}

fn number(value: i32) -> Expr {
    Expr::int(value, Ty::Int, Span::default())
}

fn wait_end(duration: Expr) -> Expr {
    let span = duration.span;
    Expr::new(Op::WaitEnd, vec![duration], Ty::Int, span)
}

fn read(local: usize) -> Expr {
    Expr::leaf(Op::Local(local), Ty::Int, Span::default())
}

impl Waiting {
    fn is_in(self, waits: &RangeInclusive<i32>) -> Expr {
        let from = Expr::test(Operator::GreaterEqual, read(self.at), number(*waits.start()));
        Expr::test(Operator::And, from, Expr::test(Operator::LessEqual, read(self.at), number(*waits.end())))
    }

    fn is_over(self) -> Expr {
        Expr::test(
            Operator::GreaterEqual,
            Expr::leaf(Op::Clock(ClockPart::Beat), Ty::Int, Span::default()),
            read(self.until),
        )
    }

    fn end(self) -> Stmt {
        Stmt::SetLocal(self.at, number(0))
    }
}

/// The waits after which `script` has nothing more to do.
fn final_waits(script: &[Stmt], trips: &BTreeMap<usize, Trip>) -> Vec<i32> {
    match script.last() {
        Some(Stmt::Wait(wait, _)) => vec![*wait],
        Some(Stmt::If(_, then, otherwise)) => [final_waits(then, trips), final_waits(otherwise, trips)].concat(),
        Some(Stmt::Discard(Expr { op: Op::Errand(errand), .. })) => {
            trips.get(errand).filter(|trip| trip.service.is_none()).map(|trip| trip.wait).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// Whether `stmt` cannot stay whole in one block.
fn cuts(stmt: &Stmt) -> bool {
    stmt.any_op(&is_claim) || stmt.any(&|stmt| matches!(stmt, Stmt::Wait(..) | Stmt::While(..)))
}

fn is_claim(op: &Op) -> bool {
    matches!(op, Op::Claim(_) | Op::Errand(_))
}

impl Lowering {
    fn open(&mut self) -> usize {
        self.flow.blocks.push(Block { copy: self.copy, gate: self.gate, ..Block::default() });
        self.current()
    }

    fn current(&self) -> usize {
        self.flow.blocks.len() - 1
    }

    fn push(&mut self, stmt: Stmt) {
        let current = self.current();
        self.flow.blocks[current].stmts.push(stmt);
    }

    /// Ends the current block with a test whose exits are set later, and gives that block.
    fn fork(&mut self) -> usize {
        self.open() - 1
    }

    /// Makes the block `test` lead to `then` if `condition` holds, and otherwise to the block after it.
    fn aim(&mut self, test: usize, condition: Expr, then: usize) {
        self.flow.blocks[test].exit = Exit::Branch(condition, then, test + 1);
    }

    fn opening(&mut self, script: Vec<Stmt>, titles: Vec<(String, Range<usize>)>) {
        // The block in which each statement starts, and then the one in which the last ends.
        let mut blocks = vec![self.current()];
        for stmt in script {
            self.statement(stmt);
            blocks.push(self.current());
        }
        let place = |(title, stmts): (String, Range<usize>)| (title, blocks[stmts.start]..blocks[stmts.end] + 1);
        self.flow.titles.extend(titles.into_iter().map(place));
    }

    fn needs(&mut self, needs: Vec<Need>) {
        if needs.iter().any(|need| !need.title.waits.is_empty()) {
            let waiting = Waiting { at: self.local(Ty::Int), until: self.local(Ty::Int) };
            self.flow.lasting.extend([waiting.at, waiting.until]);
            (self.waiting, self.flow.paused_at, self.flow.alarm) =
                (Some(waiting), Some(waiting.at), Some(waiting.until));
            // An agent whose script ended with a wait is idle when that is over, and so acts in that very tick.
            let finals: Vec<i32> = needs.iter().flat_map(|need| final_waits(&need.script, &self.trips)).collect();
            for wait in finals {
                let has_finished = Expr::test(Operator::And, waiting.is_in(&(wait..=wait)), waiting.is_over());
                self.push(Stmt::If(has_finished, vec![waiting.end()], Vec::new()));
            }
        }
        // A need that cannot be interrupted is looked for before any other is considered.
        let early: Vec<Option<usize>> = needs
            .iter()
            .map(|need| (!need.is_interruptible && !need.title.waits.is_empty()).then(|| self.fork()))
            .collect();
        needs.into_iter().zip(early).for_each(|(need, early)| self.need(need, early));
    }

    /// `early` is the test, made already, of whether this need is running.
    fn need(&mut self, Need { when, script, title, .. }: Need, early: Option<usize>) {
        let (waits, name) = (title.waits.clone(), title.name.clone());
        self.flow.needs.push(title);
        let waiting = self.waiting.filter(|_| !waits.is_empty());
        let is_running = waiting.map(|_| early.unwrap_or_else(|| self.fork()));
        let is_wanted = self.fork();
        let resume = self.current();
        let tests: Vec<usize> =
            waiting.map_or(Vec::new(), |_| (0..=waits.clone().count()).map(|_| self.fork()).collect());
        // The current block is reached by no wait, so it ends the tick for those who are still in one.
        let still_waiting = self.current();
        let start = if waiting.is_some() { self.open() } else { resume };
        self.waiting.into_iter().for_each(|waiting| self.push(waiting.end()));
        if !self.trips.is_empty() {
            self.push(Stmt::Leave);
        }
        self.script(script);
        let next = self.open();
        self.flow.titles.push((name, start..next));
        self.flow.blocks[is_wanted].exit = when.map_or(Exit::Goto(start), |when| Exit::Branch(when, start, next));
        let (Some(waiting), Some(is_running)) = (waiting, is_running) else { return };
        self.aim(is_running, waiting.is_in(&waits), resume);
        self.flow.blocks[tests[0]].exit = Exit::Branch(waiting.is_over(), tests[0] + 1, still_waiting);
        for (test, wait) in tests[1..].iter().zip(waits) {
            self.aim(
                *test,
                waiting.is_in(&(wait..=wait)),
                self.after_waits.get(&wait).copied().unwrap_or(still_waiting),
            );
        }
    }

    fn wait(&mut self, wait: i32, until: Expr) {
        let Some(waiting) = self.waiting else { return };
        self.flow.pauses.entry(wait).or_insert(Pause { span: until.span, errand: None });
        self.push(Stmt::SetLocal(waiting.until, until));
        self.push(Stmt::SetLocal(waiting.at, number(wait)));
        let after = self.open();
        // In a loop's second copy nothing leads past a wait: the agent goes on in the first.
        if self.copy == 0 {
            self.after_waits.insert(wait, after);
            self.push(waiting.end());
        }
    }

    /// Sets out and waits. Those who give up or only walk wake after the wait. Those who are served start
    /// the offer's script in a late round of that very tick, at a block that nothing else leads to.
    fn errand(&mut self, errand: usize, span: Span) -> Expr {
        let (result, truth) = (self.local(Ty::Bool), |value| Expr::int(value, Ty::Bool, span));
        let outcome = Expr::leaf(Op::Local(result), Ty::Bool, span);
        let Some(Trip { setting_out, wait, service, giving_up }) = self.trips.get(&errand).cloned() else {
            return outcome;
        };
        setting_out.into_iter().for_each(|stmt| self.push(stmt));
        self.flow.pauses.insert(wait, Pause { span, errand: Some(errand) });
        self.wait(wait, number(i32::MAX));
        self.push(Stmt::SetLocal(
            result,
            if service.is_some() { truth(0) } else { Expr::leaf(Op::Arrived, Ty::Bool, span) },
        ));
        self.push(Stmt::If(outcome.clone(), Vec::new(), vec![giving_up]));
        if let Some(service) = service.filter(|_| self.copy == 0) {
            let woken = self.fork();
            self.flow.services.insert(errand, woken + 1);
            let must_yield = !always_yields(&service);
            self.script(service);
            self.push(Stmt::Leave);
            if must_yield {
                self.wait(wait + 1, wait_end(Expr::leaf(Op::Constant(Number::Float(0.0)), Ty::Float, span)));
            }
            self.push(Stmt::SetLocal(result, truth(1)));
            let served = self.fork();
            self.flow.blocks[woken].exit = Exit::Goto(served + 1);
            self.flow.blocks[served].exit = Exit::Goto(served + 1);
        }
        outcome
    }

    fn repeat(&mut self, condition: Expr, body: Vec<Stmt>) {
        self.loops += 1;
        let first = self.value(condition.clone());
        let test = self.fork();
        self.script(body.clone());
        let again = (self.copy == 0).then(|| {
            self.copy = self.loops;
            let end = self.fork();
            self.flow.blocks[end].exit = Exit::Goto(end + 1);
            let second = self.value(condition);
            let test = self.fork();
            self.script(body);
            self.copy = 0;
            (test, second)
        });
        let after = self.open();
        for (test, condition) in std::iter::once((test, first)).chain(again) {
            self.flow.blocks[test].exit = Exit::Branch(condition, test + 1, after);
        }
        self.loops -= 1;
    }

    fn script(&mut self, script: Vec<Stmt>) {
        script.into_iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: Stmt) {
        if !cuts(&stmt) {
            return self.push(stmt);
        }
        let lowered = match stmt {
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(condition);
                if then.iter().chain(&otherwise).any(cuts) {
                    return self.branch(condition, then, otherwise);
                }
                Stmt::If(condition, then, otherwise)
            }
            Stmt::Set(slot, value) => Stmt::Set(slot, self.value(value)),
            Stmt::SetLocal(local, value) => Stmt::SetLocal(local, self.value(value)),
            Stmt::Turn(value) => Stmt::Turn(self.value(value)),
            Stmt::Deposit(field, value) => Stmt::Deposit(field, self.value(value)),
            Stmt::AddToWorld(var, value) => Stmt::AddToWorld(var, self.value(value)),
            Stmt::Discard(value) => Stmt::Discard(self.value(value)),
            Stmt::SetWorld(var, value) => Stmt::SetWorld(var, self.value(value)),
            Stmt::Wait(wait, duration) => return self.wait(wait, wait_end(duration)),
            Stmt::While(condition, body) => return self.repeat(condition, body),
            Stmt::SetHost(kind, var, value) => Stmt::SetHost(kind, var, self.value(value)),
            Stmt::AddToHost(kind, var, value) => Stmt::AddToHost(kind, var, self.value(value)),
            Stmt::Record(series, value) => Stmt::Record(series, self.value(value)),
            Stmt::SetOut { .. }
            | Stmt::Leave
            | Stmt::Broadcast(_)
            | Stmt::Require(..)
            | Stmt::Note(_)
            | Stmt::Die
            | Stmt::Say { .. } => stmt,
        };
        self.push(lowered);
    }

    fn branch(&mut self, condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
        let (test, outer) = (self.current(), self.gate);
        // A timed rule has no `else`.
        if let Op::Due(period) = condition.op {
            self.gate = Gate(1 << period);
        }
        let [(then_start, then_end), (else_start, else_end)] = [then, otherwise].map(|script| {
            let start = self.open();
            self.script(script);
            (start, self.current())
        });
        self.gate = outer;
        let join = self.open();
        self.flow.blocks[test].exit = Exit::Branch(condition, then_start, else_start);
        self.flow.blocks[then_end].exit = Exit::Goto(join);
        self.flow.blocks[else_end].exit = Exit::Goto(join);
    }

    fn local(&mut self, ty: Ty) -> usize {
        self.flow.locals.push(ty);
        self.flow.locals.len() - 1
    }

    /// Works out `value` now, so that a later claim cannot change it.
    fn keep(&mut self, value: Expr) -> Expr {
        let (local, ty, span) = (self.local(value.ty), value.ty, value.span);
        self.push(Stmt::SetLocal(local, value));
        Expr::leaf(Op::Local(local), ty, span)
    }

    /// Makes the claims in `expr`, in order, and gives what is left to compute.
    fn value(&mut self, expr: Expr) -> Expr {
        let Some(last) = expr.args.iter().rposition(|arg| arg.any(&is_claim)) else {
            if let Op::Errand(errand) = expr.op {
                return self.errand(errand, expr.span);
            }
            let Op::Claim(claim) = expr.op else { return expr };
            let current = self.current();
            self.flow.blocks[current].exit = Exit::Claim(*claim, expr.span);
            self.open();
            return self.keep(Expr::leaf(Op::Outcome, Ty::Bool, expr.span));
        };
        let Expr { op, mut args, ty, span } = expr;
        if last > 0 && matches!(op, Op::If | Op::Binary(Operator::And | Operator::Or)) {
            match op {
                Op::Binary(Operator::And) => args.push(Expr::int(0, Ty::Bool, span)),
                Op::Binary(Operator::Or) => args.insert(1, Expr::int(1, Ty::Bool, span)),
                _ => {}
            }
            let condition = self.value(args.remove(0));
            let result = self.local(ty);
            let mut branch = || vec![Stmt::SetLocal(result, args.remove(0))];
            let (then, otherwise) = (branch(), branch());
            self.branch(condition, then, otherwise);
            return Expr::leaf(Op::Local(result), ty, span);
        }
        let spans_ticks = args[last].any(&|op| matches!(op, Op::Errand(_)));
        let lower = |(index, arg)| {
            let arg = self.value(arg);
            if index < last && spans_ticks {
                self.flow.lasting.push(self.flow.locals.len());
            }
            if index < last { self.keep(arg) } else { arg }
        };
        Expr::new(op, args.into_iter().enumerate().map(lower).collect(), ty, span)
    }
}
