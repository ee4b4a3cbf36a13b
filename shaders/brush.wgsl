// An edit's stroke, in the output buffer: how many cells, a value, and the cells in rising order.
// After those comes a word for each, which is set where there is no room for an agent.

fn stroke_length() -> u32 {
    return get_output(0u);
}

fn stroke_value() -> u32 {
    return get_output(1u);
}

fn stroke_cell(nth: u32) -> vec2<i32> {
    return unpack_cell(get_output(2u + nth));
}

// Where `cell` is in the stroke, or the stroke's length if it is not.
fn place_in_stroke(cell: vec2<i32>) -> u32 {
    var low = 0u;
    var high = stroke_length();
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if get_output(2u + middle) <= pack_cell(cell) { low = middle; } else { high = middle; }
    }
    return select(stroke_length(), low, get_output(2u + low) == pack_cell(cell));
}

fn rule_out(nth: u32) {
    set_output(2u + stroke_length() + nth, 1u);
}
