//! Every generated kernel is valid WGSL, and its uniforms match the CPU's. These need no adapter.

use crate::support::*;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use scentfield::codegen::{Shape, compile};
use scentfield::layout::{Capacities, Layout, Limits, Window};
use std::mem::offset_of;

/// WebGPU's defaults.
pub const PORTABLE: Limits = Limits { binding: 128 << 20, buffer: 256 << 20, bindings: 8 };

pub fn modules(model: &scentfield::Model, shape: Shape, limits: Limits) -> Vec<naga::Module> {
    let program = compile(model, shape).unwrap_or_else(|error| panic!("{error}"));
    let layout = Layout::new(model, &program, limits, Capacities::at_start(model));
    let validate = |kernel: &scentfield::codegen::Kernel| {
        let wgsl = layout.link(kernel).unwrap().wgsl;
        let module = naga::front::wgsl::parse_str(&wgsl)
            .unwrap_or_else(|error| panic!("{}: {}", kernel.name, error.emit_to_string(&wgsl)));
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
        validator.validate(&module).unwrap_or_else(|error| panic!("{}: {}", kernel.name, error.emit_to_string(&wgsl)));
        module
    };
    program.kernels.iter().map(validate).collect()
}

#[test]
fn every_world_compiles_within_portable_limits() {
    let files = test_worlds().into_iter().map(|path| path.to_str().unwrap().to_owned());
    for world in files.chain(scentfield::world::builtin::names().map(str::to_owned)) {
        for shape in [Shape::SOFTWARE, Shape::HARDWARE] {
            assert!(!modules(&open(&world, &[]), shape, PORTABLE).is_empty());
        }
    }
}

#[test]
fn names_from_wgsl_are_ordinary_names() {
    let world = "[world]\nsize = [4, 4]\nvars = { var = 1 }\n[params]\nfn = 2\n[fields.target]\ntype = 'layer'\n\
                 [kinds.type]\ncount = 1\nvars = { move = 0, loop = ['struct', 'return'], 'größe' = 1.0 }\n\
                 needs = [{ do = 'let u32 = fn + world.var; move += u32; loop = return; größe = target' }]\n\
                 [metrics]\nmain = 'sum(type, move)'";
    assert!(!modules(&model(world, &[]), Shape::HARDWARE, PORTABLE).is_empty());
}

#[test]
fn the_window_has_the_same_layout_on_both_sides() {
    let module = &modules(&open("heat", &[]), Shape::HARDWARE, PORTABLE)[0];
    let (_, window) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Window")).unwrap();
    let naga::TypeInner::Struct { members, span } = &window.inner else { panic!() };
    macro_rules! offsets {
        ($($name:ident),*) => { [$((stringify!($name), offset_of!(Window, $name))),*] };
    }
    let found: Vec<_> =
        members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();
    assert_eq!(found, offsets![step, is_last_sweep, base_row, band_start, band_end, start, end, two]);
    assert_eq!(*span as usize, size_of::<Window>());
}
