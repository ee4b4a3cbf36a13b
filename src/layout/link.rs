//! Completes a kernel's WGSL with its bindings and the accessors that know where things lie.

use super::{Binding, Layout, Records, Replicas};
use crate::codegen::Kernel;
use crate::codegen::store::{Access, Array, Column, Dial, Store};
use crate::error::{Error, Result};
use std::collections::BTreeMap;

/// The uniform buffers come first: the tick, the window and the dials.
const UNIFORMS: usize = 3;

const ALONE: &str = "@group(0) @binding(0) var<uniform> now: Now;\nfn sits_out() -> bool { return false; }\n";

pub(super) fn dial_at(index: usize) -> String {
    format!("dials[{}][{}]", index / 4, index % 4)
}

pub struct Linked {
    pub wgsl: String,
    /// The storage buffers in order, and whether the kernel writes each.
    pub bindings: Vec<(Binding, bool)>,
}

/// How a kernel uses one buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    pub writes: bool,
    pub is_atomic: bool,
    /// Only stencils ask for this, and they use no atomics on their planes.
    pub in_fours: bool,
    /// It is one side of a table whose sides trade places while the kernel runs. See `fuse`.
    pub trades: bool,
}

pub(super) type Modes = BTreeMap<Binding, Mode>;

impl Layout {
    pub fn link(&self, kernel: &Kernel) -> Result<Linked> {
        let modes = self.modes(std::iter::once(kernel));
        if modes.len() > self.limits.bindings as usize {
            return Err(Error::Input(format!(
                "this world is too large for the adapter: the pass `{}` needs {} buffers at once, and the limit is {}",
                kernel.name,
                modes.len(),
                self.limits.bindings
            )));
        }
        Ok(self.with_bindings(self.with_accessors(kernel, &modes) + &self.entry_point(), modes))
    }

    pub(super) fn modes<'a>(&self, kernels: impl Iterator<Item = &'a Kernel>) -> Modes {
        let mut modes = Modes::new();
        for (kernel, (store, accesses)) in kernels.flat_map(|kernel| kernel.uses.iter().map(move |it| (kernel, it))) {
            for binding in self.bindings_of(kernel, *store) {
                let mode = modes.entry(binding).or_default();
                for access in accesses {
                    mode.writes |= *access >= Access::Set;
                    // Many invocations may write the same word of the control buffer.
                    mode.is_atomic |= *access >= Access::Swap || *access == Access::Set && *store == Store::Control;
                    mode.in_fours |= matches!(access, Access::GetFour | Access::SetFour);
                }
            }
        }
        modes
    }

    pub(super) fn with_accessors(&self, kernel: &Kernel, modes: &Modes) -> String {
        let mut wgsl = kernel.wgsl.clone();
        wgsl += &format!("const BANDED: bool = {};\n", self.rows_in_window(kernel).is_some());
        wgsl += &format!("const FOLDED: bool = {};\n", self.planes.is_folded);
        for (store, accesses) in &kernel.uses {
            wgsl.extend(accesses.iter().map(|access| self.accessor(kernel, *store, *access, modes)));
        }
        wgsl
    }

    pub(super) fn with_bindings(&self, mut wgsl: String, modes: Modes) -> Linked {
        wgsl += &format!("@group(0) @binding(2) var<uniform> dials: array<vec4<u32>, {}>;\n", self.dial_vectors());
        for (index, (binding, mode)) in modes.iter().enumerate() {
            let space = if mode.writes { "read_write" } else { "read" };
            let word = if mode.is_atomic {
                "atomic<u32>"
            } else if mode.in_fours {
                "vec4<u32>"
            } else {
                "u32"
            };
            wgsl += &format!(
                "@group(0) @binding({}) var<storage, {space}> {}: array<{word}>;\n",
                UNIFORMS + index,
                binding.name()
            );
        }
        Linked { wgsl, bindings: modes.into_iter().map(|(binding, mode)| (binding, mode.writes)).collect() }
    }

    /// Whether the kernel needs only the piece of its own pool that a dispatch visits.
    pub(super) fn binds_one_piece(&self, kernel: &Kernel, pool: Array) -> bool {
        let reaches_any = kernel.uses.keys().any(|store| matches!(store, Store::Any(array, _) if *array == pool));
        self.arrays.records[&pool].buffers.len() > 1 && !reaches_any
    }

    fn bindings_of(&self, kernel: &Kernel, store: Store) -> Vec<Binding> {
        match store {
            Store::Control => vec![Binding::Control],
            Store::Output => vec![Binding::Output],
            Store::Dial(_) => Vec::new(),
            Store::Plane(plane) => {
                vec![Binding::Table(self.planes.places[&plane].table, self.planes.places[&plane].side)]
            }
            Store::Own(kind, _) if self.binds_one_piece(kernel, Array::Agents(kind)) => vec![Binding::Piece],
            Store::Own(kind, _) => {
                self.arrays.records[&Array::Agents(kind)].buffers.clone().map(Binding::Buffer).collect()
            }
            Store::Any(array, _) => self.arrays.records[&array].buffers.clone().map(Binding::Buffer).collect(),
        }
    }

    pub(super) fn dial(&self, dial: Dial) -> String {
        let index = self.dials.iter().take_while(|other| **other != dial).count();
        match (dial, self.replicas) {
            (Dial::Setting(_), Some(_)) => format!("get_control({}u)", self.control_words as usize + index),
            _ => dial_at(index),
        }
    }

    fn entry_point(&self) -> String {
        let (frame, lanes, start) = self.replicas.map_or_else(
            || (ALONE.into(), "LANES".into(), "invoke(group, groups, lane);".into()),
            Replicas::entry_point,
        );
        format!(
            "{frame}@group(0) @binding(1) var<uniform> window: Window;\n\
             @compute @workgroup_size({lanes})\n\
             fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, \
             @builtin(local_invocation_index) lane: u32) {{\n    {start}\n}}\n"
        )
    }

    fn record_word(&self, array: Array, column: Column) -> String {
        let records @ Records { run, piece, columns, .. } = &self.arrays.records[&array];
        let (index, start) = match records.buffers.len() {
            1 => ("at".to_owned(), self.dial(Dial::Offset(array))),
            _ => (format!("(at % {piece}u)"), "0u".into()),
        };
        format!(
            "{start} + {index} / {run}u * {}u + {}u + {index} % {run}u",
            run * columns.len() as u64,
            records.word(0, column)
        )
    }

    fn accessor(&self, kernel: &Kernel, store: Store, access: Access, modes: &Modes) -> String {
        let name = format!("{}_{}", access.name(), store.name());
        let (index_type, word, piece) = match store {
            Store::Dial(dial) => return format!("fn {name}() -> u32 {{ return {}; }}\n", self.dial(dial)),
            Store::Control | Store::Output => ("u32", "at".into(), 0),
            Store::Plane(plane) => {
                let place = &self.planes.places[&plane];
                let stride = self.planes.tables[place.table].stride;
                ("vec2<i32>", format!("row_in_window(at.y) * {stride}u + {}u + u32(at.x)", place.offset), 0)
            }
            Store::Own(kind, column) => {
                ("u32", self.record_word(Array::Agents(kind), column), self.arrays.records[&Array::Agents(kind)].piece)
            }
            Store::Any(array, column) => ("u32", self.record_word(array, column), self.arrays.records[&array].piece),
        };
        let statement = |binding: &Binding| {
            let place = binding.name() + if modes[binding].in_fours { "[word / 4u][word % 4u]" } else { "[word]" };
            let four = |each: &dyn Fn(String, usize) -> String| -> String {
                (0..4).map(|part| each(format!("{}[word + {part}u]", binding.name()), part)).collect()
            };
            match (access, modes[binding].is_atomic) {
                (Access::GetFour, is_atomic) if !modes[binding].in_fours => {
                    let load = |at, _| if is_atomic { format!("atomicLoad(&{at}), ") } else { format!("{at}, ") };
                    format!("return vec4({});", four(&load))
                }
                (Access::SetFour, true) => four(&|at, part| format!("atomicStore(&{at}, value[{part}]); ")),
                (Access::SetFour, _) if !modes[binding].in_fours => four(&|at, part| format!("{at} = value[{part}]; ")),
                (Access::GetFour, _) => format!("return {}[word / 4u];", binding.name()),
                (Access::SetFour, _) => format!("{}[word / 4u] = value;", binding.name()),
                (Access::Get, false) => format!("return {place};"),
                (Access::Get, true) => format!("return atomicLoad(&{place});"),
                (Access::Set, false) => format!("{place} = value;"),
                (Access::Set, true) => format!("atomicStore(&{place}, value);"),
                (Access::Swap, _) => format!("return atomicExchange(&{place}, value);"),
                (Access::Add, _) => format!("return atomicAdd(&{place}, value);"),
                (Access::Max, _) => format!("return atomicMax(&{place}, value);"),
                (Access::Or, _) => format!("return atomicOr(&{place}, value);"),
            }
        };
        let body = match &self.bindings_of(kernel, store)[..] {
            [even] if modes[even].trades => {
                format!("if is_odd {{ {} }} else {{ {} }}", statement(&even.other_side()), statement(even))
            }
            [only] => statement(only),
            pieces => {
                let case = |(index, binding)| {
                    format!("case {index}u{} {{ {} }} ", if index == 0 { ", default" } else { "" }, statement(binding))
                };
                format!("switch at / {piece}u {{ {}}}", pieces.iter().enumerate().map(case).collect::<String>())
            }
        };
        let (value, result) = match access {
            Access::Get => ("", " -> u32"),
            Access::GetFour => ("", " -> vec4<u32>"),
            Access::Set => (", value: u32", ""),
            Access::SetFour => (", value: vec4<u32>", ""),
            _ => (", value: u32", " -> u32"),
        };
        let start = self.replica_start(store);
        format!("fn {name}(at: {index_type}{value}){result} {{ let word = {start}{word}; {body} }}\n")
    }
}
