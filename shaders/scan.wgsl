// One level of a prefix sum. A workgroup numbers a block of 1,024 entries and hands their total up.
// A kernel supplies `entries`, `weigh`, `place` and `hand_up`.

var<workgroup> lane_totals: array<u32, 64>;

fn scan_block(block: u32, lane: u32) {
    let start = block * 1024u + lane * 16u;
    // Every lane must reach the barrier, so a halt only empties the range.
    let end = select(min(start + 16u, entries()), 0u, halted());
    var total = 0u;
    for (var entry = start; entry < end; entry++) {
        total = saturating_add(total, weigh(entry));
    }
    lane_totals[lane] = total;
    workgroupBarrier();
    if start < end {
        var before = 0u;
        for (var other = 0u; other < lane; other++) {
            before = saturating_add(before, lane_totals[other]);
        }
        for (var entry = start; entry < end; entry++) {
            let weight = weigh(entry);
            place(entry, before);
            before = saturating_add(before, weight);
        }
        if lane == 63u || end == entries() {
            hand_up(block, before);
        }
    }
}
