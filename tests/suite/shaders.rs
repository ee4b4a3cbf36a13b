//! Every shader is valid WGSL that translates to MSL and HLSL, and every built-in fits WebGPU's default limits.

use crate::support::*;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use scentfield::codegen::{Kernel, Shape, compile};
use scentfield::layout::{Capacities, Layout, Limits, Window};
use scentfield::world::builtin;
use std::collections::HashSet;
use std::mem::offset_of;

/// WebGPU's defaults.
pub const PORTABLE: Limits = Limits { binding: 128 << 20, buffer: 256 << 20, bindings: 8 };

fn validate(name: &str, wgsl: &str) -> (naga::Module, ModuleInfo) {
    let module =
        naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(wgsl)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(wgsl))))
}

/// Each kernel's name and WGSL.
fn linked(model: &scentfield::Model, shape: Shape, limits: Limits) -> Vec<(String, String)> {
    let program = compile(model, shape).unwrap_or_else(|error| panic!("{error}"));
    let layout = Layout::new(model, &program, limits, Capacities::at_start(model));
    let link =
        |kernel: &Kernel| (kernel.name.clone(), layout.link(kernel).unwrap_or_else(|error| panic!("{error}")).wgsl);
    program.kernels.iter().map(link).collect()
}

pub fn modules(model: &scentfield::Model, shape: Shape, limits: Limits) -> Vec<naga::Module> {
    linked(model, shape, limits).iter().map(|(name, wgsl)| validate(name, wgsl).0).collect()
}

/// For Metal 2.0 and shader model 5.1, and within the default limits on workgroups and uniforms.
fn require_portable(name: &str, wgsl: &str) {
    let ((module, info), limits) = (validate(name, wgsl), wgpu::Limits::default());
    let options = msl::Options { lang_version: (2, 0), ..msl::Options::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &msl::PipelineOptions::default())
        .unwrap_or_else(|error| panic!("{name} in MSL: {error}"));
    assert!(metal.entry_point_names.iter().all(Result::is_ok), "{name} in MSL: {:?}", metal.entry_point_names);
    let direct3d = hlsl::Writer::new(String::new(), &hlsl::Options::default(), &hlsl::PipelineOptions::default())
        .write(&module, &info, None)
        .unwrap_or_else(|error| panic!("{name} in HLSL: {error}"));
    assert!(direct3d.entry_point_names.iter().all(Result::is_ok), "{name} in HLSL: {:?}", direct3d.entry_point_names);

    assert!(!module.entry_points.is_empty());
    for size in module.entry_points.iter().map(|entry| entry.workgroup_size) {
        assert!(size.iter().product::<u32>() <= limits.max_compute_invocations_per_workgroup, "{name}: {size:?}");
    }
    let sizes = |space| {
        let globals = module.global_variables.iter().filter(move |(_, global)| global.space == space);
        globals.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()))
    };
    assert!(sizes(naga::AddressSpace::WorkGroup).sum::<u32>() <= limits.max_compute_workgroup_storage_size, "{name}");
    assert!(sizes(naga::AddressSpace::Uniform).all(|size| u64::from(size) <= limits.max_uniform_buffer_binding_size));
}

#[test]
fn every_world_compiles_for_every_backend_within_portable_limits() {
    let files = test_worlds().into_iter().map(|path| path.to_str().unwrap().to_owned());
    let mut seen = HashSet::new();
    for world in files.chain(builtin::names().map(str::to_owned)) {
        let model = open(&world, &[]);
        for shape in [Shape::SOFTWARE, Shape::HARDWARE] {
            let kernels = linked(&model, shape, PORTABLE);
            assert!(!kernels.is_empty());
            for (name, wgsl) in kernels.iter().filter(|(_, wgsl)| seen.insert(blake3::hash(wgsl.as_bytes()))) {
                require_portable(&format!("{world}, {name}"), wgsl);
            }
        }
    }
}

#[test]
fn the_fixed_shaders_are_portable() {
    require_portable("overlay", include_str!("../../shaders/overlay.wgsl"));
    require_portable("paint", include_str!("../../shaders/paint.wgsl"));
    for wgsl in [include_str!("../../shaders/bench_copy.wgsl"), include_str!("../../shaders/bench_plain.wgsl")] {
        require_portable("bench", &format!("const WIDTH = 64u;\nconst HEIGHT = 64u;\n{wgsl}"));
    }
}

#[test]
fn fused_passes_are_portable() {
    let model = open("cafe", &[]);
    let program = compile(&model, Shape::SOFTWARE).unwrap();
    let layout = Layout::new(&model, &program, Limits::TYPICAL, Capacities::at_start(&model));
    let program =
        compile(&model, Shape { lanes: layout.fused_lanes().unwrap(), strip: 256, ..Shape::SOFTWARE }).unwrap();
    let tick = (0..).zip(program.tick.iter().copied()).collect();
    require_portable("fused", &layout.fuse(&program, &[tick]).unwrap().wgsl);
}

#[test]
fn every_builtin_runs_and_draws_within_webgpus_default_limits() {
    let gpu = portable();
    assert_eq!((gpu.limits.binding, gpu.limits.bindings), (PORTABLE.binding, PORTABLE.bindings));
    for world in builtin::names() {
        let mut sim = start(&gpu, open(world, &[]));
        advance(&mut sim, 3);
        let drawn = picture(&mut sim, [160, 120]);
        assert!(sim.tick() == 3 && drawn.pixels().any(|pixel| *pixel != drawn[(0, 0)]), "{world}");
    }
}

#[test]
fn names_from_wgsl_are_ordinary_names() {
    let world = "[world]\nsize = [4, 4]\nvars = { var = 1 }\n[params]\nfn = 2\n[fields.target]\ntype = 'layer'\n\
                 [kinds.type]\ncount = 1\nvars = { move = 0, loop = ['struct', 'return'], 'größe' = 1.0 }\n\
                 needs = [{ do = 'let u32 = fn + world.var; move += u32; loop = return; größe = target' }]\n\
                 [metrics]\nmain = 'sum(type, move)'";
    let model = model(world, &["world.ticks=2"]);
    linked(&model, Shape::HARDWARE, PORTABLE).iter().for_each(|(name, wgsl)| require_portable(name, wgsl));
    assert_eq!(metric(&run(model), "main"), 6.0);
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
