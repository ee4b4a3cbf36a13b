//! The first half of a contested call: what the agent asks for. Each leaves `ok` false if there is nothing to ask.

use super::agent::to_word;
use super::builder::{Builder, emit};
use super::expr::View;
use super::store::{Column, Plane};
use crate::diagnostic::Span;
use crate::model::{Claim, Expr, Move, Op, Operator, Physics, Place, SelectorId, Slot, Spawn, Staying, Ty};

/// Splits `a and b and c` into its tests.
fn tests(condition: &Expr) -> Vec<&Expr> {
    match condition.op {
        Op::Binary(Operator::And) => condition.args.iter().flat_map(tests).collect(),
        _ => vec![condition],
    }
}

fn offset_in(view: &View) -> &str {
    view.offset.as_ref().map_or("vec2(0)", |(offset, _)| offset)
}

/// WGSL for whether the candidate `index` is the mover's own cell, and one that no test rules out.
fn always_holds(choice: &Move, index: &str, own: u32) -> String {
    if choice.staying == Staying::WinsTies { format!("({index} == {own}u)") } else { "false".into() }
}

/// Whether a score is short and cannot fault, so that it may be taken for a cell that is not free.
fn is_harmless(score: &Expr) -> bool {
    match score.op {
        Op::Negate if score.ty == Ty::Float => is_harmless(&score.args[0]),
        _ => matches!(score.op, Op::Constant(_) | Op::Field(_) | Op::LogScent(..)),
    }
}

impl Builder<'_, '_> {
    pub fn ask(&mut self, claim: &Claim, block: usize, span: Span) {
        let site = format!("SITE_CHOICE + {block}u");
        emit!(self, "ok = false;");
        match claim {
            Claim::Move(choice) => {
                emit!(self, "if !has_moved {{");
                self.choose_cell(choice, &site, span);
                self.line("}");
            }
            Claim::Forward => {
                let direction = self.direction(0, &View::me());
                let ahead = self.toward_direction(&View::me(), &direction, 1);
                emit!(self, "heading = {direction} * EIGHTH;");
                emit!(self, "goal = {};", ahead.cell);
                emit!(self, "ok = !has_moved && can_step(here, {});", offset_in(&ahead));
            }
            Claim::Jump => emit!(self, "ok = !has_moved;"),
            Claim::Remove { selector, place } => self.choose_victims_cell(*selector, *place, &site, span),
            Claim::Spawn(spawn) => self.choose_birthplace(spawn, &site, span),
            Claim::Populate { count, .. } => {
                let value = self.expr(count, &View::world());
                self.expect(&format!("{value} >= 0"), count.span, "`count` cannot be negative");
                emit!(self, "set_control(PLACING, u32(max({value}, 0)));");
            }
            Claim::Consume { resource, amount } => {
                let value = self.expr(amount, &View::me());
                self.expect(&format!("{value} >= 0"), amount.span, "`consume` cannot take a negative amount");
                let supply = self.supply(*resource);
                emit!(self, "ok = {value} <= max({supply}, 0);");
                emit!(self, "set_own_amount(slot, {});", to_word(&value, amount.ty));
            }
        }
    }

    fn choose_cell(&mut self, choice: &Move, site: &str, span: Span) {
        let side = 2 * choice.within + 1;
        let (candidates, own) = if choice.within == 1 { (9, 8) } else { (side * side, side * side / 2) };
        let line_of_sight = if choice.within > 1 && self.model.terrain.has_walls() { side } else { 0 };
        self.spend(u64::from(candidates * (2 + line_of_sight)), span);
        // Tests that read no memory come first and thin the candidates, so that every lane loads only cells it wants.
        let mut costly = choice.condition.as_ref().map(tests).unwrap_or_default();
        let reads_cells =
            |op: &Op| matches!(op, Op::Field(_) | Op::LogScent(..) | Op::CountNear(..) | Op::Blocked | Op::SumAround);
        let cheap: Vec<&Expr> =
            costly.drain(..costly.iter().take_while(|test| !test.any(&reads_cells)).count()).collect();
        let (score_type, best) = (self.score_type(&choice.score), self.variable("best", format!("{own}u")));
        let best_score = self.variable("score", format!("{score_type}()"));
        let best_key = self.variable("key", "0u");
        let may_try = |b: &mut Self, index: &str, view: &View| {
            let offset = offset_in(view);
            let is_legal = format!("(DIAGONALS || abs({offset}.x) + abs({offset}.y) <= {})", choice.within);
            let may_stay =
                if choice.staying == Staying::LastResort { format!(" && {index} != {own}u") } else { String::new() };
            let passes = b.all_hold(&format!("{index} < {candidates}u && {is_legal}{may_stay}"), &cheap, view);
            format!("({passes} || {})", always_holds(choice, index, own))
        };
        let weigh = |b: &mut Self, index: &str, view: &View| {
            let (offset, always) = (offset_in(view), always_holds(choice, index, own));
            let is_free = match choice.within {
                1 => format!("can_step(here, {offset})"),
                _ => format!("(!is_taken(cell_at({})) && has_clear_line(here, {offset}))", view.cell),
            };
            // Loads that every lane makes are cheaper in software than those that some do.
            let early = (costly.is_empty() && is_harmless(&choice.score)).then(|| {
                b.score(&choice.score, &View { cell: format!("nearest_inside({})", view.cell), ..view.clone() })
            });
            let passes = b.all_hold(&format!("({index} == {own}u) | {is_free}"), &costly, view);
            emit!(b, "if {passes} || {always} {{");
            let score = early.unwrap_or_else(|| b.score(&choice.score, view));
            let key = b.bind(format!("select((draw({site}, {index}) >> 1u) + 1u, 0xffffffffu, {always})"));
            let is_better = b.bind(format!(
                "({best_key} == 0u) | ({score} > {best_score}) | (({score} == {best_score}) & ({key} > {best_key}))"
            ));
            for (kept, new) in [(&best, index), (&best_score, &score), (&best_key, &key)] {
                emit!(b, "{kept} = select({kept}, {new}, {is_better});");
            }
            b.line("}");
        };
        if choice.within == 1 && choice.condition.is_none() && is_harmless(&choice.score) {
            // Written out, each direction is a constant, and what they share is worked out once.
            let diagonals = self.model.grid.diagonals;
            let is_tried = |index: &u32| {
                if *index == own { choice.staying != Staying::LastResort } else { diagonals || index.is_multiple_of(2) }
            };
            for index in (0..candidates).filter(is_tried).map(|index| format!("{index}u")) {
                let view = self.candidate(choice, &index, candidates.into());
                weigh(self, &index, &view);
            }
        } else {
            let start = self.variable("start", "0u");
            self.line(if candidates > 32 { "loop {" } else { "{" });
            let wanted = self.variable("wanted", "0u");
            let mark = |b: &mut Self, bit: &str| {
                let index = b.bind(format!("{start} + {bit}"));
                let view = b.candidate(choice, &index, 1);
                emit!(b, "{wanted} |= u32({}) << {bit};", may_try(b, &index, &view));
            };
            if choice.within == 1 {
                (0..candidates).for_each(|bit| mark(self, &format!("{bit}u")));
            } else {
                emit!(self, "for (var bit = 0u; bit < {}u; bit++) {{", candidates.min(32));
                mark(self, "bit");
                self.line("}");
            }
            emit!(self, "if {wanted} != 0u {{");
            self.line("loop {");
            let index = self.bind(format!("{start} + firstTrailingBit({wanted})"));
            let view = self.candidate(choice, &index, candidates.into());
            weigh(self, &index, &view);
            emit!(self, "{wanted} &= {wanted} - 1u;");
            emit!(self, "if {wanted} == 0u {{ break; }}");
            self.line("}");
            self.line("}");
            if candidates > 32 {
                emit!(self, "{start} += 32u;");
                emit!(self, "if {start} >= {candidates}u {{ break; }}");
            }
            self.line("}");
        }
        let chosen = self.candidate(choice, &best, 1);
        let direction =
            if choice.within == 1 { best.clone() } else { format!("direction_of({}, {best_key})", offset_in(&chosen)) };
        emit!(self, "ok = {best} != {own}u;");
        emit!(self, "goal = {};", chosen.cell);
        emit!(self, "heading = select(heading, {direction} * EIGHTH, ok);");
    }

    /// Candidates are numbered by direction for one step, and otherwise row by row.
    fn candidate(&mut self, choice: &Move, index: &str, choices: u64) -> View {
        if choice.within == 1 {
            return self.toward_direction(&View::me(), index, choices);
        }
        let side = 2 * choice.within + 1;
        let offset = self.bind(format!("vec2<i32>(vec2({index} % {side}u, {index} / {side}u)) - {}", choice.within));
        self.toward(&View::me(), &offset, format!("bearing_of({offset})"), choice.within, choices)
    }

    fn all_hold(&mut self, first: &str, tests: &[&Expr], view: &View) -> String {
        let holds = self.variable("holds", first);
        for test in tests {
            emit!(self, "if {holds} {{");
            let value = self.expr(test, view);
            emit!(self, "{holds} = {value};");
            self.line("}");
        }
        holds
    }

    /// A scent or distance that is the whole score, and whether lower is better. Its words are compared
    /// directly, because an f32 would lose a scent's range and a long distance's last digits.
    fn exact_score(&self, score: &Expr) -> Option<(usize, bool)> {
        match score.op {
            Op::Field(field) | Op::LogScent(field, _) => {
                matches!(self.model.fields[field].physics, Physics::Scent { .. } | Physics::Distance)
                    .then_some((field, false))
            }
            Op::Negate => self.exact_score(&score.args[0]).map(|(field, is_negated)| (field, !is_negated)),
            _ => None,
        }
    }

    fn score_type(&self, score: &Expr) -> &'static str {
        self.exact_score(score).map_or(super::agent::wgsl_type(score.ty), |_| "u32")
    }

    fn score(&mut self, score: &Expr, view: &View) -> String {
        let Some((field, is_negated)) = self.exact_score(score) else { return self.expr(score, view) };
        let plane = self.plane(Plane::Field(field));
        self.bind(format!("{}min(get_{plane}({}), UNREACHED)", if is_negated { "~" } else { "" }, view.cell))
    }

    /// Picks one of the cells of `place` at random, in proportion to `weight`, and runs `picked` on it.
    fn pick_cell(
        &mut self,
        place: Place,
        site: &str,
        span: Span,
        weight: impl FnOnce(&mut Self, &View) -> String,
        picked: impl FnOnce(&mut Self, &View),
    ) {
        let total = self.variable("total", "0u");
        self.each_in_place(&View::me(), place, span, |b, view| {
            let weight = weight(b, view);
            emit!(b, "{total} += u32({weight});");
            emit!(b, "if below(draw({site}, {}), {total}) < u32({weight}) {{", view.salt);
            emit!(b, "ok = true;");
            emit!(b, "goal = {};", view.cell);
            picked(b, view);
            b.line("}");
        });
    }

    fn choose_victims_cell(&mut self, selector: SelectorId, place: Place, site: &str, span: Span) {
        let keep_offset =
            |b: &mut Self, view: &View| emit!(b, "set_own_amount(slot, pack_cell({} + 1));", offset_in(view));
        self.pick_cell(place, site, span, |b, view| b.count_here(selector, view, span), keep_offset);
    }

    fn choose_birthplace(&mut self, spawn: &Spawn, site: &str, span: Span) {
        let needs_room = self.model.kinds[spawn.kind].solid || spawn.place != Place::Here;
        let is_free = |b: &mut Self, view: &View| match needs_room {
            true => b.bind(format!("!is_taken(stored_cell({}))", view.cell)),
            false => "true".into(),
        };
        self.pick_cell(spawn.place, site, span, is_free, |_, _| {});
        for (index, (slot, value)) in spawn.values.iter().enumerate() {
            let word = self.gift(*slot, value, &View::me());
            let gift = self.own(Column::Gift(index));
            emit!(self, "set_{gift}(slot, {word});");
        }
    }

    /// The word for one of a child's values.
    pub fn gift(&mut self, slot: Slot, value: &Expr, view: &View) -> String {
        if slot == Slot::Heading {
            self.turn_units(value, view)
        } else {
            to_word(&self.kept_value(value, view), value.ty)
        }
    }

    /// An angle in degrees as a heading.
    pub fn turn_units(&mut self, degrees: &Expr, view: &View) -> String {
        let value = self.expr(degrees, view);
        if degrees.ty == Ty::Int {
            return format!("heading_from_whole({value})");
        }
        self.expect(&format!("is_finite({value})"), degrees.span, "this angle is not a finite number");
        format!("heading_from({value})")
    }
}
