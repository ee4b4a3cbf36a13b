// A copy, for measuring the memory bus. `bench` supplies WIDTH. Not part of the library.

@group(0) @binding(0) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> copied: array<vec4<u32>>;

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) cell: vec3<u32>) {
    copied[cell.y * WIDTH + cell.x] = source[cell.y * WIDTH + cell.x];
}
