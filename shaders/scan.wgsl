// One level of a prefix sum. A workgroup numbers a block of 1,024 entries and hands their total up.
// A kernel supplies `entries`, `weigh`, `place` and `hand_up`.

var<workgroup> lane_totals: array<u32, LANES>;

fn scan_block(block: u32, lane: u32) {
    let start = block * 1024u + lane * (1024u / LANES);
    // Every lane must reach the barrier, so a halt only empties the range.
    let end = select(min(start + 1024u / LANES, entries()), 0u, halted());
    var before = 0u;
    // A lane that is alone shares its workgroup with other replicas, and has nothing to ask them.
    if LANES > 1u {
        var total = 0u;
        for (var entry = start; entry < end; entry++) {
            total = saturating_add(total, weigh(entry));
        }
        lane_totals[lane] = total;
        workgroupBarrier();
        for (var other = 0u; other < lane && start < end; other++) {
            before = saturating_add(before, lane_totals[other]);
        }
    }
    if start < end {
        for (var entry = start; entry < end; entry++) {
            let weight = weigh(entry);
            place(entry, before);
            before = saturating_add(before, weight);
        }
        if lane == LANES - 1u || end == entries() {
            hand_up(block, before);
        }
    }
}
