// One sweep of `diffusion` with reflecting edges. A thread takes four cells of a row as one 16-byte load, and walks
// down `rows` rows with the last two in registers, so the card's memory sees about one read and one write a cell.
// The width is a multiple of four.

__device__ float diffuse(float centre, float left, float right, float up, float down, float rate) {
    return centre + rate * (((left + right) + (up + down)) - 4.0f * centre);
}

extern "C" __global__ void sweep(
    const float4* __restrict__ old, float4* __restrict__ next, int width, int height, int rows, float rate
) {
    const int fours = width / 4;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int top = blockIdx.y * rows;
    if (x >= fours || top >= height) {
        return;
    }
    const int bottom = min(top + rows, height);
    size_t at = (size_t)top * fours + x;
    float4 mid = old[at];
    float4 up = top > 0 ? old[at - fours] : mid;
#pragma unroll 4
    for (int y = top; y < bottom; y++, at += fours) {
        const float4 down = old[y + 1 < height ? at + fours : at];
        // Neighbouring threads have just loaded these, so they come from the cache.
        const float left = x > 0 ? old[at - 1].w : mid.x;
        const float right = x + 1 < fours ? old[at + 1].x : mid.w;
        next[at] = make_float4(
            diffuse(mid.x, left, mid.y, up.x, down.x, rate),
            diffuse(mid.y, mid.x, mid.z, up.y, down.y, rate),
            diffuse(mid.z, mid.y, mid.w, up.z, down.z, rate),
            diffuse(mid.w, mid.z, right, up.w, down.w, rate)
        );
        up = mid;
        mid = down;
    }
}
