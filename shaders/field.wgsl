// How fields are stored, and one cell's step in each stencil.

// A scent is a float with 16 bits of exponent and 16 of mantissa, because an f32 runs out after about
// 70 corridor cells. Words sort as their values do, 0 is no scent, and all its maths is in integers.
const SCENT_BIAS: u32 = 65407u;
// Below this exponent a scent ends. A word of 0 is then too small to add anything to one that is not.
const FAINTEST: u32 = 32u;

fn scent_from(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select((bits >> 7u) + ((SCENT_BIAS - 127u) << 16u), 0u, i32(bits) < 0x800000);
}

fn scent_value(word: u32) -> f32 {
    let smallest = (SCENT_BIAS - 126u) << 16u;
    return float_of(select((word - smallest + 0x10000u) << 7u, 0u, word < smallest));
}

fn scent_log2(word: u32) -> f32 {
    let whole = f32(i32(word >> 16u) - i32(SCENT_BIAS));
    return select(whole + log2(1.0 + f32(word & 0xffffu) * 0x1p-16f), -float_of(INFINITY), word == 0u);
}

fn scent_digits(word: u32, exponent: u32) -> u32 {
    return (((word & 0xffffu) | 0x10000u) << 5u) >> min(exponent - (word >> 16u), 31u);
}

// A quarter of the sum, rounded down.
fn scent_step(left: u32, right: u32, up: u32, down: u32) -> u32 {
    let exponent = max(max(left, right), max(up, down)) >> 16u;
    let across = scent_digits(left, exponent) + scent_digits(right, exponent);
    let sum = across + scent_digits(up, exponent) + scent_digits(down, exponent);
    // The sum is below 2^24, so converting it is exact and lines its digits up.
    let word = (exponent << 16u) + (bitcast<u32>(f32(i32(sum))) >> 7u) - (150u << 16u);
    return select(word, 0u, exponent < FAINTEST);
}

// Walls hold 0, so `open` counts the other neighbours. Adding in pairs keeps mirror images exact.
fn diffusion_step(centre: f32, left: f32, right: f32, up: f32, down: f32, open: f32, rate: f32) -> f32 {
    return centre + rate * (((left + right) + (up + down)) - open * centre);
}

// Some adapters flush the smallest floats to 0 and others slow down on them, so none is kept.
fn without_dust(value: f32) -> f32 {
    return select(value, 0.0, abs(value) < 1e-30);
}

// Stencils read past the edges. The world repeats there if it wraps, and is otherwise seen in a mirror,
// which reflects heat just as a wall does. `at` is at most MARGIN cells outside.
const MARGIN: i32 = 256;

fn extend(at: i32, side: i32) -> i32 {
    let period = select(2 * side, side, WRAP);
    var within = at + select(0, period, at < 0) - select(0, period, at >= period);
    if side < MARGIN {
        within = i32(u32(at + period * MARGIN) % u32(period));
    }
    return select(period - 1 - within, within, within < side);
}

// A row of mask bits starts one word before the world's left edge.
fn mask_cell(word: vec2<i32>, bit: u32) -> vec2<i32> {
    return vec2(32 * (word.x - 1) + i32(bit), word.y);
}

// The range of a word's bits that lie at most `margin` cells outside the world.
fn bits_within(word: vec2<i32>, margin: i32) -> vec2<u32> {
    return vec2<u32>(clamp(vec2(-margin, SIZE.x + margin) - mask_cell(word, 0u).x, vec2(0), vec2(32)));
}

fn is_stored(p: vec2<i32>) -> bool {
    return u32(p.x) < u32(SIZE.x);
}

fn join_bits(low: u32, high: u32, shift: u32) -> u32 {
    return (low >> shift) | ((high << 1u) << (31u - shift));
}

// A distance is a whole number of 408ths of a cell. 577 / 408 is √2 to two parts in a million.
const STRAIGHT: u32 = 408u;
const SLANTED: u32 = 577u;
const BLOCKED: u32 = 0xffffffffu;
const UNREACHED: u32 = 0xfffffffeu;

fn distance_value(word: u32) -> f32 {
    let cells = f32(word / STRAIGHT) + f32(word % STRAIGHT) / f32(STRAIGHT);
    return select(cells, float_of(INFINITY), word >= UNREACHED);
}

fn further(walk: u32, cost: u32) -> u32 {
    return min(walk, UNREACHED - cost) + cost;
}

// One sweep of the distance to the nearest free host. `sides` go clockwise from north and `corners` from north-east.
fn lure_step(centre: u32, sides: vec4<u32>, corners: vec4<u32>) -> u32 {
    // All ones for a side that is blocked, which makes the corners beside it blocked too.
    let shut = select(vec4(0u), vec4(BLOCKED), sides == vec4(BLOCKED));
    let north = min(corners.x | shut.y, corners.w | shut.w) | shut.x;
    let south = min(corners.y | shut.y, corners.z | shut.w) | shut.z;
    let slanted = select(UNREACHED, further(min(north, south), SLANTED), DIAGONALS);
    let best = min(further(min(min(sides.x, sides.y), min(sides.z, sides.w)), STRAIGHT), slanted);
    return select(best, centre, centre == 0u || centre == BLOCKED);
}
