// The ways to spread a kernel over invocations. A kernel supplies `each` and `finish`.
// An invocation visits STRIP items, LANES apart, so that neighbouring lanes touch neighbouring memory.

fn over_items(group: u32, lane: u32) {
    let start = window.start + group * LANES * STRIP;
    visit_strip(start + lane, min(window.end, start + LANES * STRIP));
}

fn over_agents(group: u32, lane: u32) {
    let start = max(window.start, first_slot()) + group * LANES * STRIP;
    visit_strip(start + lane, min(min(window.end, end_slot()), start + LANES * STRIP));
}

// Loops test at the bottom, because a software adapter pays for a turn even when it breaks at the top.
fn visit_strip(first: u32, end: u32) {
    if first >= end || (BANDED && is_clear_of_band(first)) {
        return;
    }
    var item = first;
    if !IS_CHOOSY && !(BANDED && HAS_BAND) {
        loop {
            each(item);
            item += LANES;
            if item >= end { break; }
        }
        finish();
        return;
    }
    // A software adapter runs all of a kernel for as long as any lane is in it. So where most items have no work,
    // or are in another band, it pays to list the others first. A strip has at most 128.
    var chosen = vec4(0u);
    var nth = 0u;
    var rows = vec2(0xffffu, 0u);
    loop {
        var is_here = true;
        if BANDED && HAS_BAND {
            let row = row_of(item);
            is_here = row >= window.band_start && row < window.band_end;
            rows = vec2(min(rows.x, row), max(rows.y, row));
        }
        let bit = u32(is_wanted(item) & is_here) << (nth & 31u);
        chosen |= select(vec4(0u), vec4(bit), vec4(nth >> 5u) == vec4(0u, 1u, 2u, 3u));
        nth++;
        item += LANES;
        if item >= end { break; }
    }
    if BANDED {
        keep_extent(first, rows);
    }
    if any(chosen != vec4(0u)) {
        loop {
            let word = select(select(select(3u, 2u, chosen.z != 0u), 1u, chosen.y != 0u), 0u, chosen.x != 0u);
            let is_word = vec4(word) == vec4(0u, 1u, 2u, 3u);
            let bits = select(vec4(0u), chosen, is_word);
            each(first + (32u * word + firstTrailingBit(bits.x | bits.y | bits.z | bits.w)) * LANES);
            chosen &= chosen - vec4<u32>(is_word);
            if all(chosen == vec4(0u)) { break; }
        }
        finish();
    }
}

// The first band's dispatch looks at every agent and keeps each strip's rows, so that later bands can skip the strip.
fn has_extent() -> bool {
    return window.start % (LANES * STRIP) == 0u;
}

fn extent_of(first: u32) -> u32 {
    return first / (LANES * STRIP) * LANES + first % LANES;
}

fn keep_extent(first: u32, rows: vec2<u32>) {
    if window.band_start == 0u && has_extent() {
        set_extents_position(extent_of(first), rows.x | (min(rows.y, 0xffffu) << 16u));
    }
}

fn is_clear_of_band(first: u32) -> bool {
    let rows = vec2<u32>(unpack_cell(get_extents_position(extent_of(first))));
    return window.band_start != 0u && has_extent() && (rows.y < window.band_start || rows.x >= window.band_end);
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
