// Deposits by agents that share cells. Floats would add up differently in each order, so they are summed
// in fixed point: a low word of 2^-32ths, and a high word of twice the whole part, odd once it is touched.
// `$` stands for the field's number.

fn leave_deposit$(amount: f32, site: u32) {
    expect(abs(amount) < 0x1p30f, site);
    let size = abs(amount);
    var low = u32(fract(size) * 0x1p32f);
    var whole = i32(size);
    if amount < 0.0 {
        whole = -whole - i32(low != 0u);
        low = 0u - low;
    }
    if low != 0u {
        whole += i32(add_deposit_low$(here, low) + low < low);
    }
    let before = i32(add_deposit_high$(here, u32(2 * whole)));
    int_add(before, 2 * whole, site);
    if (before & 1) == 0 {
        or_deposit_high$(here, 1u);
    }
}

// Whichever agent gets here first moves the cell's whole sum into the field, and is told so.
fn apply_deposits$() -> bool {
    let high = swap_deposit_high$(here, 0u);
    if high != 0u {
        let low = swap_deposit_low$(here, 0u);
        let whole = i32(high) >> 1u;
        let is_negative = whole < 0 && low != 0u;
        let fraction = select(f32(low), -f32(0u - low), is_negative) * 0x1p-32f;
        let sum = f32(whole + i32(is_negative)) + fraction;
        set_field$(here, bitcast<u32>(float_of(get_field$(here)) + sum));
    }
    return high != 0u;
}
