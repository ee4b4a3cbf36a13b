// Does nothing, for measuring what a dispatch itself costs. Not part of the library.

@group(0) @binding(0) var<storage, read> old: array<u32>;
@group(0) @binding(1) var<storage, read_write> next: array<u32>;

// Naming the buffers binds them, so that each dispatch waits for the last, as a tick's passes do.
@compute @workgroup_size(1)
fn main() {
    _ = &old;
    _ = &next;
}
