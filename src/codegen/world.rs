//! World scripts. One invocation runs a script up to each `spawn`, whose agents are then placed by many.

use super::agent::{Visit, from_word, to_word, wgsl_type};
use super::births::Newborn;
use super::builder::{Builder, counter, emit};
use super::control::Counter;
use super::expr::View;
use super::index::Schedule;
use super::nearby::is_impersonal;
use super::setup::fullness_test;
use super::store::{Column, Tally, snake};
use super::{Compiler, Over, Pass, Step};
use crate::diagnostic::Span;
use crate::model::{
    Amount, Area, Block, Claim, Exit, Expr, KindId, Number, Op, Operator, Place, Round, Stmt, WorldScript,
};
use std::collections::BTreeSet;

impl<'m> Compiler<'m> {
    /// Appends the passes of `script`. They come before the tick's fields have advanced.
    pub fn world_script(&mut self, script: &'m WorldScript, schedule: &mut Schedule) {
        let first = schedule.steps.len();
        let mut start = 0;
        for (index, block) in script.flow.blocks.iter().enumerate() {
            // What is left after a final `spawn` may only throw its result away.
            let is_idle = |block: &Block| {
                block.stmts.iter().all(
                    |stmt| matches!(stmt, Stmt::SetLocal(_, value) | Stmt::Discard(value) if value.args.is_empty()),
                )
            };
            let has_more = index + 1 == script.flow.blocks.len() && (start < index || !is_idle(block));
            if matches!(block.exit, Exit::Claim(..)) || has_more {
                let pass = self.stretch(script, start..index + 1);
                self.add(schedule, [pass]);
                start = index + 1;
            }
            if let Exit::Claim(claim, span) = &block.exit {
                self.populate(script, index, claim, *span, schedule);
            }
        }
        for step in &mut schedule.steps[first..] {
            if let Step::Run(pass) = step {
                (pass.reads_old, pass.gate) = (true, script.gate);
            }
        }
    }

    fn world_kernel<'c>(&'c mut self, name: String, script: &'m WorldScript) -> Builder<'c, 'm> {
        let mut b = self.kernel(name);
        b.flow = Some(&script.flow);
        b
    }

    /// Runs a stretch of blocks. Between stretches, the program counter and the locals wait in the control buffer.
    fn stretch(&mut self, script: &'m WorldScript, blocks: std::ops::Range<usize>) -> Pass {
        let mut b = self.world_kernel(format!("{}: from block {}", script.name, blocks.start), script);
        let is_first = blocks.start == 0;
        b.script(&Round { entries: BTreeSet::new(), blocks: blocks.collect() });
        emit!(b, "take_dice(0u, vec2(0u, 2u));");
        emit!(b, "pc = {};", if is_first { "0u" } else { "get_control(WORLD_PC)" });
        emit!(b, "ok = get_control(WORLD_OK) != 0u;");
        emit!(b, "set_control(PLACING, 0u);");
        emit!(b, "load_locals();");
        emit!(b, "script();");
        emit!(b, "set_control(WORLD_PC, pc);");
        for column in b.written.clone() {
            let Column::Local(local) = column else { continue };
            let at = b.compiler.control.world_local(local);
            emit!(b, "set_control({at}u, {});", to_word(&snake(&column), script.flow.locals[local]));
        }
        b.define_load_locals();
        b.over_items(Over::Items(1))
    }

    /// For a `condition` that only asks for a cell with some agent in it, has those agents mark their cells.
    /// A large floor has few doors.
    fn open_doors(&mut self, newcomer: KindId, condition: &Expr) -> Option<Vec<Pass>> {
        let model = self.model;
        let (Op::Binary(Operator::Greater), [count, zero]) = (&condition.op, &condition.args[..]) else { return None };
        let (Op::CountNear(selector, Area::Place(Place::Here)), Op::Constant(Number::Int(0))) = (&count.op, &zero.op)
        else {
            return None;
        };
        let doors = Some(&model.selectors[*selector])
            .filter(|doors| is_impersonal(doors) && !model.kinds[doors.kind].is_tile)?;
        let mut b = self.agent_kernel(doors.kind, &format!("let in {}", model.kinds[newcomer].name));
        b.guard = "get_control(PLACING) != 0u";
        b.load_living();
        b.tally(Tally::Open);
        let (passes, is_full) = (b.passes(doors.condition.as_ref(), &View::me()), fullness_test(model, newcomer));
        let word = format!("u32(here.y) * {}u + u32(here.x) / 32u", model.grid.width.div_ceil(32));
        emit!(
            b,
            "if {passes} && !{is_full}(stored_cell(here)) {{ or_open0_input({word}, 1u << (u32(here.x) & 31u)); }}"
        );
        let pass = b.over_agents(Visit::ALL, &[]);
        Some(std::iter::once(pass).chain(self.scan(Tally::Open)).collect())
    }

    /// Places the PLACING agents that the script asked for, or as many as there is room for.
    fn populate(&mut self, script: &'m WorldScript, block: usize, claim: &Claim, span: Span, schedule: &mut Schedule) {
        let Claim::Populate { spawn, condition, outside, .. } = claim else { return };
        let (model, kind) = (self.model, &self.model.kinds[spawn.kind]);
        let name = |job: &str| format!("{}: {job} {}", script.name, kind.name);
        let doors = condition.as_ref().and_then(|condition| self.open_doors(spawn.kind, condition));
        let mut passes = doors.unwrap_or_else(|| {
            self.open_cells(&name("find cells for"), |b| {
                b.flow = Some(&script.flow);
                b.guard = "get_control(PLACING) != 0u";
                emit!(b, "load_locals();");
                let is_open = b.is_open_to(spawn.kind, condition.as_ref(), false);
                b.define_load_locals();
                is_open
            })
        });

        let mut b = self.world_kernel(name("count"), script);
        b.tally(Tally::Open);
        emit!(b, "if get_control(WORLD_PC) != {block}u {{ return; }}");
        emit!(b, "let wanted = get_control(PLACING);");
        emit!(
            b,
            "let placed = {};",
            if kind.can_be_solid() { "min(wanted, open_total())" } else { "select(wanted, 0u, open_total() == 0u)" }
        );
        b.expect("placed <= 0x40000000u", span, "this is more agents than a world can hold");
        emit!(b, "set_control(PLACING, placed);");
        match outside {
            Some(var) => b.set_world_var(*var, "i32(wanted - placed)"),
            None => emit!(b, "count_wide(UNPLACED, wanted - placed);"),
        }
        emit!(b, "set_control(WORLD_OK, u32(placed == wanted));");
        emit!(b, "set_control(WORLD_PC, {}u);", block + 1);
        emit!(b, "add_control({}, placed);", counter(spawn.kind, Counter::Alive));
        if !kind.is_tile {
            emit!(b, "set_control({}, placed);", counter(spawn.kind, Counter::Wanted));
            // A newborn first acts next tick. Slots from here on belong to this tick's.
            let [tick, from, used] =
                [Counter::RestingTick, Counter::RestingFrom, Counter::Used].map(|which| counter(spawn.kind, which));
            emit!(b, "if swap_control({tick}, now.tick) != now.tick {{ set_control({from}, get_control({used})); }}");
        }
        passes.push(b.over_items(Over::Items(1)));

        self.world_spawns += 1;
        let site = format!("SITE_PLACE + 0x800000u + {}u", self.world_spawns);
        if kind.is_tile {
            passes.push(self.place_tiles(spawn.kind, model.floor_cells(), &site));
            return self.add(schedule, passes);
        }
        let children = BTreeSet::from([spawn.kind]);
        passes.extend([self.require_room(&children), self.admit(&children)]);

        let mut b = self.agent_kernel(spawn.kind, &format!("spawned by {}", script.name));
        b.flow = Some(&script.flow);
        b.name_newcomer("get_control(PLACING)");
        emit!(b, "load_locals();");
        b.choose_open_cell(spawn.kind, Amount::Count(0), &site);
        // Values may read the cell, so each agent is made in the band where it lands.
        emit!(b, "if !in_band(here.y) {{ return; }}");
        let mut child = Newborn::new(model, spawn.kind, "slot", "pack_cell(here)", "id", "get_control(SERIALS) - back");
        child.origin = spawn.origin.map(|origin| format!("{origin}u"));
        for (slot, value) in &spawn.values {
            let word = b.gift(*slot, value, &View::cell());
            child.set(*slot, word);
        }
        b.write_newborn(&child);
        b.define_load_locals();
        passes.push(b.over_agents(Visit { only_fresh: true, ..Visit::EVERYWHERE }, &[]));

        // Only now, so that the values above saw the cells as they were.
        if kind.solid {
            let mut b = self.agent_kernel(spawn.kind, "take cells");
            b.load_living();
            b.occupy(spawn.kind);
            passes.push(b.over_agents(Visit { only_fresh: true, ..Visit::ALL }, &[]));
        }
        self.add(schedule, passes);
        schedule.stale.insert(spawn.kind);
        self.first_breaths(children.into_iter(), schedule);
    }
}

impl Builder<'_, '_> {
    /// For one of the `count` agents that have just been admitted: sets its id and its dice, `item` to its place
    /// among them, and `back` to its place from their end.
    pub fn name_newcomer(&mut self, count: &str) {
        let kind = self.kind();
        self.define("const ROUND: u32 = 0u;");
        let [fresh, next_id, next_high] =
            [Counter::Fresh, Counter::NextId, Counter::NextIdHigh].map(|which| counter(kind, which));
        emit!(self, "let item = slot - get_control({fresh});");
        emit!(self, "let back = {count} - item;");
        emit!(
            self,
            "id = vec2(get_control({next_id}) - back, get_control({next_high}) - u32(get_control({next_id}) < back));"
        );
        emit!(self, "take_dice({}u, id);", kind + 1);
    }

    /// Defines `load_locals()`, which fetches the world script's locals that the kernel has mentioned so far.
    fn define_load_locals(&mut self) {
        let locals = self.flow.map_or(&[][..], |flow| &flow.locals);
        let load = |column: Column| {
            let Column::Local(local) = column else { return None };
            let word = format!("get_control({}u)", self.compiler.control.world_local(local));
            Some(format!(
                "    {} = {}({});\n",
                snake(&column),
                wgsl_type(locals[local]),
                from_word(&word, locals[local])
            ))
        };
        let lines: String = std::mem::take(&mut self.touched).into_iter().filter_map(load).collect();
        self.define(&format!("fn load_locals() {{\n{lines}}}"));
    }

    pub fn set_world_var(&mut self, var: usize, value: &str) {
        let word = to_word(value, self.model.world_vars[var].ty);
        emit!(self, "set_control({}u, {word});", self.compiler.control.world_value(var));
    }

    /// A world script's `consume`.
    pub fn take(&mut self, var: usize, amount: &Expr, view: &View) -> String {
        let (value, supply) = (self.expr(amount, view), self.world_var(var));
        self.expect(&format!("{value} >= 0"), amount.span, "`consume` cannot take a negative amount");
        let is_enough = self.bind(format!("{value} <= max({supply}, 0)"));
        emit!(self, "if {is_enough} {{");
        self.set_world_var(var, &format!("{supply} - {value}"));
        self.line("}");
        is_enough
    }
}
