// Arithmetic that reports a fault where WGSL would wrap round or give an arbitrary value.
// Compilers may assume that floats are finite, so those tests look at the bits.

// Keeps a literal out of constant folding, where an overflow would be a WGSL error instead of a fault.
fn real(value: f32) -> f32 {
    return value;
}

fn float_of(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

const INFINITY: u32 = 0x7f800000u;

fn is_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & INFINITY) != INFINITY;
}

fn is_number(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) <= INFINITY;
}

fn int_add(a: i32, b: i32, site: u32) -> i32 {
    let sum = a + b;
    expect(((a ^ sum) & (b ^ sum)) >= 0, site);
    return sum;
}

fn int_subtract(a: i32, b: i32, site: u32) -> i32 {
    let difference = a - b;
    expect(((a ^ b) & (a ^ difference)) >= 0, site);
    return difference;
}

fn int_multiply(a: i32, b: i32, site: u32) -> i32 {
    let product = a * b;
    // Wrapping round moves a product by at least 2^32.
    expect(abs(f32(product) - f32(a) * f32(b)) < 0x1p30f, site);
    return product;
}

fn int_abs(a: i32, site: u32) -> i32 {
    expect(abs(a) >= 0, site);
    return abs(a);
}

fn int_power(base: i32, power: i32, site: u32) -> i32 {
    var result = 1;
    // Any base that survives 32 turns is 0, 1 or -1.
    for (var turn = 0; turn < min(power, 32 + (power & 1)); turn++) {
        result = int_multiply(result, base, site);
    }
    return result;
}

// These two round down, and work on sizes because drivers disagree about negative operands.
fn int_remainder(a: i32, b: i32) -> i32 {
    let rest = i32(u32(abs(a)) % u32(abs(b)));
    return select(rest, abs(b) - rest, rest != 0 && (a < 0) != (b < 0)) * sign(b);
}

fn int_divide(a: i32, b: i32, site: u32) -> i32 {
    let size = u32(abs(a)) / u32(abs(b));
    let is_negative = (a < 0) != (b < 0);
    expect(is_negative || size <= 0x7fffffffu, site);
    return select(i32(size), -i32(size) - i32(size * u32(abs(b)) != u32(abs(a))), is_negative);
}

// Division is only close on a GPU, so 6.0 / 3.0 could round down to 1.
fn float_divide(a: f32, b: f32) -> f32 {
    let quotient = a / b;
    return select(quotient, round(quotient), round(quotient) * b == a);
}

fn float_remainder(a: f32, b: f32) -> f32 {
    return a - b * floor(float_divide(a, b));
}

fn float_power(base: f32, power: f32, site: u32) -> f32 {
    let is_whole = floor(power) == power;
    expect(base > 0.0 || (base < 0.0 && is_whole) || (base == 0.0 && power >= 0.0), site);
    let turns = u32(min(abs(power), 64.0));
    if is_whole && turns < 64u {
        // By squaring, which is exact where `pow` is only close.
        var result = 1.0;
        var square = base;
        for (var bit = 1u; bit < 64u; bit <<= 1u) {
            result = select(result, result * square, (turns & bit) != 0u);
            square *= square;
        }
        return select(result, 1.0 / result, power < 0.0);
    }
    let size = select(pow(abs(base), power), 0.0, base == 0.0);
    return select(size, -size, base < 0.0 && fract(power / 2.0) != 0.0);
}

fn to_int(whole: f32, site: u32) -> i32 {
    expect(is_finite(whole) && whole >= -0x1p31f && whole < 0x1p31f, site);
    return i32(whole);
}

// Halves go away from zero.
fn round_off(value: f32) -> f32 {
    return trunc(value) + select(0.0, sign(value), abs(value - trunc(value)) >= 0.5);
}

fn logarithm(value: f32) -> f32 {
    return select(log2(value), -float_of(INFINITY), value == 0.0);
}

// Drivers' own versions are only accurate within half a turn of zero.
fn within_half_turn(radians: f32) -> f32 {
    return radians - 6.2831855 * round(radians / 6.2831855);
}

fn arctangent(y: f32, x: f32) -> f32 {
    return select(atan2(y, x), sign(y) * 1.5707964, x == 0.0);
}

// The beat at which a wait ends: the nearest, but at least the next.
fn wait_end(seconds: f32, dt: f32) -> i32 {
    let beats = i32(clamp(round_off(float_divide(seconds, dt)), 1.0, 2e9));
    return now.beat + min(beats, 0x7fffffff - now.beat);
}
