//! Joins lists of passes into one kernel, whose single workgroup runs them in turn for job after job.
//!
//! Each kernel comes in whole, with its names made its own. A barrier stands where the next dispatch would have begun.

use super::link::{Mode, Modes};
use super::{Binding, Dispatch, Layout, Linked};
use crate::codegen::control::{HALT, Halt};
use crate::codegen::store::{Array, Dial, Store};
use crate::codegen::{Kernel, Over, Pass, Program};
use crate::model::Gate;
use std::collections::BTreeSet;
use std::fmt::Write;

/// The lanes of the workgroup: one vector of a software adapter.
const WIDTH: u32 = 8;
/// The kernel sees this many of `Now`, which fill a uniform binding of the usual largest size.
pub const FUSED_NOWS: u32 = 1024;

const FRAME: &str = include_str!("../../shaders/fused.wgsl");
/// The structs that all the kernels have in common.
const SHARED: [&str; 2] = ["Now", "Window"];

impl Layout {
    /// The lanes that kernels must be shaped for. None if replicas are arranged so that they cannot be fused.
    pub fn fused_lanes(&self) -> Option<u32> {
        self.replicas.map_or(Some(WIDTH), |replicas| (replicas.abreast == WIDTH).then_some(1))
    }

    /// A kernel that runs a job of each of `lists` in turn, over and over. Each pass comes with its place in its list.
    /// None if the world is cut into bands or pieces, or the kernel would need too many bindings.
    pub fn fuse(&self, program: &Program, lists: &[Vec<(u32, Pass)>]) -> Option<Linked> {
        let used: BTreeSet<usize> = lists.iter().flatten().map(|(_, pass)| pass.kernel).collect();
        let modes = self.fused_modes(used.iter().map(|kernel| &program.kernels[*kernel]));
        if self.room_for_replicas() == 0 || modes.len() > self.limits.bindings as usize {
            return None;
        }
        let first = &program.kernels[*used.first()?].wgsl;
        let mut wgsl: String = items(first).filter(|item| SHARED.contains(&name_of(item))).collect();
        for kernel in used {
            wgsl += &apart(&self.with_accessors(&program.kernels[kernel], &modes), kernel);
        }
        wgsl += "fn run_jobs(first: u32, lane: u32) {\n";
        for (nth, list) in lists.iter().enumerate() {
            _ = writeln!(wgsl, "    take_job(first + {nth}u);");
            for (step, pass) in list {
                wgsl += &self.call(&program.kernels[pass.kernel], *step, pass)?;
            }
        }
        let (jobs, lanes, overrun) = (lists.len(), self.fused_lanes()?, Halt::Overrun as u32);
        let halt = format!("{}[{}{HALT}u]", Binding::Control.name(), self.replica_start(Store::Control));
        _ = writeln!(wgsl, "}}\nfn report_overrun() {{ atomicMax(&{halt}, {overrun}u); }}");
        for (name, value) in [("JOBS", jobs as u32), ("LANES", lanes), ("WIDTH", WIDTH), ("NOWS", FUSED_NOWS)] {
            _ = writeln!(wgsl, "const {name} = {value}u;");
        }
        Some(self.with_bindings(wgsl + FRAME, modes))
    }

    /// Both sides of a table are bound alike, and word by word, because passes of every sort use them.
    fn fused_modes<'a>(&self, kernels: impl Iterator<Item = &'a Kernel>) -> Modes {
        let mut modes = self.modes(kernels);
        for (binding, mode) in modes.clone() {
            let trades = matches!(binding, Binding::Table(table, _) if self.planes.tables[table].is_double);
            for side in [binding, if trades { binding.other_side() } else { binding }] {
                let is_atomic =
                    side == Binding::Control || mode.is_atomic || modes.get(&side).is_some_and(|it| it.is_atomic);
                modes.insert(side, Mode { writes: true, is_atomic, in_fours: false, trades });
            }
        }
        modes
    }

    /// The lines that run one pass.
    fn call(&self, kernel: &Kernel, step: u32, pass: &Pass) -> Option<String> {
        let Some(Dispatch { window, groups: [across, down], .. }) = self.dispatches(kernel, 0).ok()?.pop() else {
            return Some(String::new());
        };
        // Lengths come from dials, so that pools can grow without recompiling.
        let length = match kernel.over {
            Over::Agents(kind) => Some(self.dial(Dial::Length(Array::Agents(kind)))),
            Over::Each(array) | Over::Blocks(array) => Some(self.dial(Dial::Length(array))),
            Over::Rows { .. } | Over::Items(_) | Over::Pixels => None,
        };
        let (id, size) = (pass.kernel, kernel.group_size);
        let (group, is_last_group) = match length {
            Some(_) => ("vec3(group, 0u, 0u)".into(), Some(format!("group * {size}u >= window.end"))),
            None => (
                format!("vec3(group % {across}u, group / {across}u, 0u)"),
                (across * down > 1).then(|| format!("group == {}u", across * down)),
            ),
        };
        let across = if length.is_some() { 1 } else { across };
        let mut invoke = format!("reset__{id}(); invoke__{id}({group}, vec3({across}u, 1u, 1u), lane);");
        // Only these have fewer lanes. Any other may have a barrier, which must not come under a condition.
        if kernel.over == Over::Items(1) {
            invoke = format!("if lane == 0u {{ {invoke} }}");
        }
        if let Some(is_last_group) = is_last_group {
            invoke = format!("loop {{ {invoke} group++; if {is_last_group} {{ break; }} }}");
        }
        let gate = match bytemuck::cast::<_, [u32; 4]>(pass.gate.0) {
            _ if pass.gate == Gate::ALWAYS => "true".into(),
            [a, b, c, d] => format!("any((now.due & vec4<u32>({a}, {b}, {c}, {d})) != vec4(0u))"),
        };
        let (is_last, reads_old) = (u32::from(pass.is_last_sweep), u32::from(pass.reads_old));
        let (rows, start, end) = (window.band_end, window.start, length.unwrap_or(format!("{}u", window.end)));
        let window = format!("Window({step}u, {is_last}u, 0u, 0u, {rows}u, {start}u, {end}, 2u)");
        Some(format!(
            "    take_pass({window}, {reads_old}u, {gate});\n    {{ var group = 0u; {invoke} }}\n    end_pass();\n"
        ))
    }
}

/// The top-level items of a kernel. Each starts at the left margin.
fn items(wgsl: &str) -> impl Iterator<Item = &str> {
    let starts = wgsl.match_indices('\n').map(|(at, _)| at + 1).filter(|at| !wgsl[*at..].starts_with([' ', '}']));
    starts.scan(0, |start, end| Some(&wgsl[std::mem::replace(start, end)..end])).filter(|item| !item.starts_with("//"))
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The word after `fn`, `const`, `struct` or `var<...>`.
fn name_of(item: &str) -> &str {
    item.split(' ').nth(1).and_then(|rest| rest.split(|letter| !is_in_word(letter)).next()).unwrap_or_default()
}

/// A kernel with `id` after the name of each of its items, and a `reset` that does what a new invocation would.
fn apart(wgsl: &str, id: usize) -> String {
    let own = || items(wgsl).filter(|item| !SHARED.contains(&name_of(item)));
    let reset = |item: &str| {
        let (name, rest) = item.strip_prefix("var<private> ")?.trim_end().trim_end_matches(';').split_once(':')?;
        Some(format!("    {name} = {};\n", rest.split_once('=').map_or(format!("{rest}()"), |(_, first)| first.into())))
    };
    let reset = format!("fn reset() {{\n{}}}\n", own().filter_map(reset).collect::<String>());
    let names: BTreeSet<&str> = own().map(name_of).chain(["reset"]).collect();
    let mut text = String::new();
    for item in own().chain([reset.as_str()]) {
        for piece in item.split_inclusive(|letter| !is_in_word(letter)) {
            let (word, after) = piece.split_at(piece.trim_end_matches(|letter| !is_in_word(letter)).len());
            let is_member = text.ends_with('.') || after == ":" && item.starts_with("struct");
            text += word;
            if names.contains(word) && !is_member {
                _ = write!(text, "__{id}");
            }
            text += after;
        }
    }
    text
}
