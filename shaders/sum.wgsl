// Exact sums, so that the order of adding cannot matter. A total is two long integers in the control
// buffer, one for gains and one for losses, wide enough for any f32. Bit 160 stands for 1.

const SUM_WORDS: u32 = 11u;
const UNIT_BIT: u32 = 160u;
// A total's words: a count, an extreme or a value, flags for what is not finite, then the two integers.
const TOTAL_FLAGS: u32 = 2u;
const TOTAL_GAINS: u32 = 3u;
const TOTAL_LOSSES: u32 = TOTAL_GAINS + SUM_WORDS;

// One invocation's running sum: a signed 64-bit number of units of bit `base`.
struct Partial {
    low: u32,
    high: u32,
    base: u32,
    flags: u32,
}

fn negate_wide(value: vec2<u32>) -> vec2<u32> {
    return vec2(0u - value.x, ~value.y + u32(value.x == 0u));
}

// The bits that a left shift pushes out of a word.
fn spill(word: u32, shift: u32) -> u32 {
    return (word >> 1u) >> (31u - shift);
}

fn flush_digits(partial: Partial, at: u32) {
    let is_loss = i32(partial.high) < 0;
    let value = vec2(partial.low, partial.high);
    let size = select(value, negate_wide(value), is_loss);
    let shift = partial.base & 31u;
    var rest = vec3(size.x << shift, (size.y << shift) | spill(size.x, shift), spill(size.y, shift));
    var word = at + select(TOTAL_GAINS, TOTAL_LOSSES, is_loss) + partial.base / 32u;
    loop {
        let carry = u32(add_control(word, rest.x) + rest.x < rest.x);
        rest = vec3(rest.y + carry, rest.z + u32(rest.y + carry < carry), 0u);
        word++;
        if (rest.x | rest.y) == 0u { break; }
    }
}

fn flush(partial: Partial, at: u32) {
    if (partial.low | partial.high) != 0u {
        flush_digits(partial, at);
    }
    if partial.flags != 0u {
        or_control(at + TOTAL_FLAGS, partial.flags);
    }
}

fn add_digits(partial: Partial, size: u32, is_loss: bool, bit: u32) -> Partial {
    let shift = (bit - partial.base) & 31u;
    let shifted = vec2(size << shift, spill(size, shift));
    let amount = select(shifted, negate_wide(shifted), is_loss);
    let low = partial.low + amount.x;
    return Partial(low, partial.high + amount.y + u32(low < amount.x), partial.base, partial.flags);
}

fn sum_int(partial: Partial, at: u32, value: i32) -> Partial {
    return add_digits(Partial(partial.low, partial.high, UNIT_BIT, 0u), u32(abs(value)), value < 0, UNIT_BIT);
}

fn sum_float(before: Partial, at: u32, value: f32) -> Partial {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 0xffu;
    let is_loss = (bits >> 31u) != 0u;
    let counts = exponent != 0u && exponent != 0xffu;
    let bit = exponent + UNIT_BIT - 150u;
    var partial = before;
    partial.flags |= select(0u, select(3u, select(1u, 2u, is_loss), is_number(value)), exponent == 0xffu);
    // A value of a very different size starts a new running sum.
    if counts && bit - partial.base > 30u {
        flush_digits(partial, at);
        partial = Partial(0u, 0u, max(bit, 18u) - 18u, partial.flags);
    }
    return add_digits(partial, select(0u, (bits & 0x7fffffu) | 0x800000u, counts), is_loss, bit);
}

struct Sum {
    rounded: f32,
    // The whole part, as a signed 64-bit number.
    whole: vec2<u32>,
}

// Reads a total and sets it back to zero.
fn take_sum(at: u32) -> Sum {
    let sum = read_sum(at);
    for (var word = TOTAL_FLAGS; word < TOTAL_WORDS; word++) {
        set_control(at + word, 0u);
    }
    return sum;
}

// For one invocation, once all the others are done.
fn read_sum(at: u32) -> Sum {
    var digits: array<u32, SUM_WORDS>;
    var borrow = 0u;
    for (var word = 0u; word < SUM_WORDS; word++) {
        let gain = get_control(at + TOTAL_GAINS + word);
        let loss = get_control(at + TOTAL_LOSSES + word);
        digits[word] = gain - loss - borrow;
        borrow = u32(gain < loss || gain - loss < borrow);
    }
    let whole = vec2(digits[UNIT_BIT / 32u], digits[UNIT_BIT / 32u + 1u]);
    // The leading two words of the size, and whether anything lies below them.
    var carry = borrow;
    var lead = vec3(0u);
    var lower = vec2(0u);
    var top = 0u;
    for (var word = 0u; word < SUM_WORDS; word++) {
        let digit = select(digits[word], ~digits[word] + carry, borrow != 0u);
        carry &= u32(digit == 0u);
        if digit != 0u {
            lead = vec3(digit, lower);
            top = word;
        }
        lower = vec2(digit, lower.x | lower.y);
    }
    let zeros = countLeadingZeros(lead.x) & 31u;
    let leading = (lead.x << zeros) | spill(lead.y, zeros) | u32(((lead.y << zeros) | lead.z) != 0u);
    let mantissa = (leading >> 8u) + u32((leading & 0xffu) + ((leading >> 8u) & 1u) > 0x80u);
    let exponent = i32(32u * top + 31u - zeros) - i32(UNIT_BIT) + 127;
    let size = select(min((u32(min(exponent, 255) - 1) << 23u) + mantissa, INFINITY), 0u, exponent <= 0);
    let flags = get_control(at + TOTAL_FLAGS);
    let special = select(INFINITY | ((flags & 2u) << 30u), 0x7fc00000u, flags == 3u);
    return Sum(float_of(select(size | (borrow << 31u), special, flags != 0u)), whole);
}

fn narrow(wide: vec2<u32>, site: u32) -> i32 {
    expect(wide.y == u32(i32(wide.x) >> 31u), site);
    return i32(wide.x);
}

// Words that sort as the numbers do, for `min` and `max`.
fn order_float(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return bits ^ (u32(i32(bits) >> 31u) | 0x80000000u);
}

fn unorder_float(word: u32) -> f32 {
    return float_of(word ^ (u32(i32(~word) >> 31u) | 0x80000000u));
}

fn order_int(value: i32) -> u32 {
    return u32(value) ^ 0x80000000u;
}

fn unorder_int(word: u32) -> i32 {
    return i32(word ^ 0x80000000u);
}
