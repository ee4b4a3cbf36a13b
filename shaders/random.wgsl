// Counter-based random numbers. A draw depends on the seed, the tick, who draws and the call site,
// and never on where an agent is stored or on what was drawn before.

var<private> dice: vec2<u32>;

const GOLDEN: u32 = 0x9e3779b9u;

// A bijection in which every input bit reaches every output bit (MurmurHash3's finaliser).
fn scramble(word: u32) -> u32 {
    var bits = (word ^ (word >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}

// `family` is 0 for cells, and otherwise tells the kinds apart.
fn take_dice(family: u32, who: vec2<u32>) {
    let first = scramble(who.x ^ now.key.x);
    dice = vec2(first, scramble(first + now.key.y + (who.y * 256u + family) * GOLDEN));
}

// `salt` tells apart the draws that one call site makes for different cells or agents.
fn draw(site: u32, salt: u32) -> u32 {
    return scramble(scramble(dice.y + site * GOLDEN) ^ (dice.x + salt * 0x7feb352du));
}

// The same for every invocation in a tick.
fn shared_draw(site: u32) -> u32 {
    return scramble(scramble(now.key.y + site * GOLDEN) ^ now.key.x);
}

fn salt_with(salt: u32, more: u32) -> u32 {
    return salt * 0x846ca68bu + more + 1u;
}

fn salt_with_offset(salt: u32, offset: vec2<i32>) -> u32 {
    return salt_with(salt, u32(offset.x + 256) + 512u * u32(offset.y + 256));
}

// From 0 to n - 1: the high word of the 64-bit product.
fn below(bits: u32, n: u32) -> u32 {
    let a = vec2(bits & 0xffffu, bits >> 16u);
    let b = vec2(n & 0xffffu, n >> 16u);
    let middle = a.y * b.x + ((a.x * b.x) >> 16u);
    return a.y * b.y + (middle >> 16u) + ((a.x * b.y + (middle & 0xffffu)) >> 16u);
}

// In (0, 1), with both ends left out so that a logarithm is safe.
fn open_unit(bits: u32) -> f32 {
    return (f32(bits >> 9u) + 0.5) * 0x1p-23f;
}

fn random_chance(bits: u32, p: f32) -> bool {
    return p >= 1.0 || bits < u32(clamp(p, 0.0, 1.0) * 0x1p32f);
}

fn random_uniform(bits: u32, a: f32, b: f32) -> f32 {
    return a + (b - a) * open_unit(bits);
}

fn random_randint(bits: u32, a: i32, b: i32) -> i32 {
    let choices = u32(b - a) + 1u;
    return a + i32(select(below(bits, choices), bits, choices == 0u));
}

fn random_exponential(bits: u32, mean: f32) -> f32 {
    // A driver's logarithm is only close to 0 near 1, and may have the wrong sign.
    return mean * max(-log(open_unit(bits)), 0x1p-24f);
}

fn random_normal(bits: u32, mean: f32, deviation: f32) -> f32 {
    let around = open_unit(scramble(bits + dice.y)) - 0.5;
    return mean + deviation * sqrt(random_exponential(bits, 2.0)) * cos(6.2831855 * around);
}

fn random_lognormal(bits: u32, mu: f32, sigma: f32) -> f32 {
    return exp(random_normal(bits, mu, sigma));
}

fn random_gumbel(bits: u32) -> f32 {
    return -log(random_exponential(bits, 1.0));
}

// A keyed permutation of the 30-bit numbers: a priority that no two agents share.
fn shuffle(serial: u32, key: u32) -> u32 {
    let mask = 0x3fffffffu;
    var bits = ((serial ^ key) * 0x85ebca6bu) & mask;
    bits = (((bits ^ (bits >> 15u)) + scramble(key)) * 0xc2b2ae35u) & mask;
    bits = ((bits ^ (bits >> 13u)) * 0x7feb352du) & mask;
    return bits ^ (bits >> 15u);
}

// Undoes each step of `shuffle`. The multipliers are the inverses of its own.
fn unshuffle(shuffled: u32, key: u32) -> u32 {
    let mask = 0x3fffffffu;
    var bits = ((shuffled ^ (shuffled >> 15u)) * 0x1d69e2a5u) & mask;
    bits = ((bits ^ (bits >> 13u) ^ (bits >> 26u)) * 0x7ed1b41du - scramble(key)) & mask;
    return (((bits ^ (bits >> 15u)) * 0xa5cb9243u) ^ key) & mask;
}

// A keyed permutation of 0 to n - 1: a Feistel network on the next power of two, repeated until it
// lands in range. The last rotation gives every index exactly the same chances, even for tiny n.
fn permute(index: u32, n: u32, key: u32) -> u32 {
    let bits = firstLeadingBit(max(n, 16u) - 1u) + 1u;
    let low_bits = bits / 2u;
    let low_mask = (1u << low_bits) - 1u;
    let high_mask = (1u << (bits - low_bits)) - 1u;
    var value = index;
    loop {
        var low = value & low_mask;
        var high = value >> low_bits;
        low = (low + scramble(high + key)) & low_mask;
        high = (high + scramble(low + key + GOLDEN)) & high_mask;
        low = (low + scramble(high + key + 0x3c6ef372u)) & low_mask;
        high = (high + scramble(low + key + 0xdaa66d2bu)) & high_mask;
        value = (high << low_bits) | low;
        if value < n || index >= n { break; }
    }
    let room = n - below(scramble(~key), n);
    return select(value + (n - room), value - room, value >= room);
}
