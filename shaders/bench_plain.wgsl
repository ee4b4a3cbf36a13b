// The kernel that `bench` measures everything against. `bench` supplies WIDTH and HEIGHT. Not part of the library.

@group(0) @binding(0) var<storage, read> old: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;

// The stencil as anyone would first write it: one invocation a cell, and one sweep a dispatch.
@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) cell: vec3<u32>) {
    if cell.x >= WIDTH || cell.y >= HEIGHT {
        return;
    }
    let at = cell.y * WIDTH + cell.x;
    let across = old[at - u32(cell.x > 0u)] + old[at + u32(cell.x + 1u < WIDTH)];
    let along = old[at - WIDTH * u32(cell.y > 0u)] + old[at + WIDTH * u32(cell.y + 1u < HEIGHT)];
    next[at] = old[at] + 0.2 * (across + along - 4.0 * old[at]);
}
