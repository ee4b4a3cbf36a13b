// Reading a scanned tally, whose name `$` stands for. Its three levels are never added back down:
// looking one entry up in each is cheaper than another pass.

// The sum of the entries before this one.
fn $_before(entry: u32) -> u32 {
    let upper = saturating_add(get_$1_prefix(entry >> 10u), get_$2_prefix(entry >> 20u));
    return saturating_add(get_$0_prefix(entry), upper);
}

// The last entry is spare and always 0.
fn $_total() -> u32 {
    return $_before(get_length_$0() - 1u);
}

// The rest treat the entries as a bitmap.
fn $_mark(bit: u32) {
    or_$0_input(bit >> 5u, 1u << (bit & 31u));
}

fn $_rank(bit: u32) -> u32 {
    return $_before(bit >> 5u) + countOneBits(get_$0_kept(bit >> 5u) & ((1u << (bit & 31u)) - 1u));
}

// The entry and the bit within it of the mark that has `rank` marks before it.
fn $_find(rank: u32) -> vec2<u32> {
    var rest = rank;
    var entry = 0u;
    for (var stride = first_stride(get_length_$2()); stride > 0u; stride >>= 1u) {
        if entry + stride < get_length_$2() && get_$2_prefix(entry + stride) <= rest { entry += stride; }
    }
    rest -= get_$2_prefix(entry);
    entry <<= 10u;
    for (var stride = first_stride(get_length_$1()); stride > 0u; stride >>= 1u) {
        if entry + stride < get_length_$1() && get_$1_prefix(entry + stride) <= rest { entry += stride; }
    }
    rest -= get_$1_prefix(entry);
    entry <<= 10u;
    for (var stride = first_stride(get_length_$0()); stride > 0u; stride >>= 1u) {
        if entry + stride < get_length_$0() && get_$0_prefix(entry + stride) <= rest { entry += stride; }
    }
    return vec2(entry, nth_bit(get_$0_kept(entry), rest - get_$0_prefix(entry)));
}

fn first_stride(length: u32) -> u32 {
    return min(512u, (1u << firstLeadingBit(2u * length - 1u)) >> 1u);
}

fn nth_bit(word: u32, n: u32) -> u32 {
    var bit = 0u;
    for (var stride = 16u; stride > 0u; stride >>= 1u) {
        bit += select(0u, stride, countOneBits(word & ((1u << (bit + stride)) - 1u)) <= n);
    }
    return bit;
}
