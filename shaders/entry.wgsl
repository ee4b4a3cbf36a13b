// The ways to spread a kernel over invocations. A kernel supplies `each` and `finish`.
// An invocation visits STRIP items, LANES apart, so that neighbouring lanes touch neighbouring memory.

fn over_items(group: u32, lane: u32) {
    var item = window.start + group * LANES * STRIP + lane;
    let end = min(window.end, item + LANES * STRIP - lane);
    // Loops test at the bottom, because a software adapter pays for a turn even when it breaks at the top.
    if item < end {
        loop {
            each(item);
            item += LANES;
            if item >= end { break; }
        }
        finish();
    }
}

fn over_agents(group: u32, lane: u32) {
    let start = max(window.start, first_slot()) + group * LANES * STRIP;
    let end = min(min(window.end, end_slot()), start + LANES * STRIP);
    slot = skip_other_bands(start + lane, end);
    if slot < end {
        loop {
            each();
            slot = skip_other_bands(slot + LANES, end);
            if slot >= end { break; }
        }
        finish();
    }
}

fn skip_other_bands(start: u32, end: u32) -> u32 {
    var next = start;
    if BANDED {
        while next < end && !belongs_here(next) {
            next += LANES;
        }
    }
    return next;
}

fn over_cells(group: vec2<u32>, lane: u32) {
    var column = group.x * LANES * STRIP + lane;
    let end = min(COLUMNS, (group.x + 1u) * LANES * STRIP);
    if column < end {
        loop {
            each(vec2(i32(column), i32(window.start + group.y)));
            column += LANES;
            if column >= end { break; }
        }
        finish();
    }
}
