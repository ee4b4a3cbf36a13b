// Shortest walks, by relaxing the tiles whose surroundings changed until none does. Values only fall,
// so the result is the same however invocations interleave. `$` stands for the field's number.
//
// In turn t, the search reads list t % 2 and fills the other. Three counters take turns: one is read,
// one counts up, and one is cleared.

const TILE: i32 = 8;
const TILES_ACROSS: i32 = (SIZE.x + TILE - 1) / TILE;

const TILES_DOWN: i32 = (SIZE.y + TILE - 1) / TILE;

// A field of routes has several layers side by side, PITCH apart.
var<private> layer: i32;

fn in_layer(cell: vec2<i32>) -> vec2<i32> {
    return vec2(cell.x + layer * PITCH, cell.y);
}

fn wake$(cell: vec2<i32>) {
    if !inside(cell) {
        return;
    }
    let tile = u32((layer * TILES_DOWN + cell.y / TILE) * TILES_ACROSS + cell.x / TILE);
    let turn = now.counter + 1u;
    if swap_tiles$_stamp(tile, turn) != turn {
        let place = add_control(SEARCH$ + turn % 3u, 1u);
        if (turn & 1u) == 0u { set_tiles$_even(place, tile); } else { set_tiles$_odd(place, tile); }
    }
}

fn mask_bit(word: u32, cell: vec2<i32>) -> bool {
    return ((word >> u32(cell.x & 31)) & 1u) != 0u;
}

fn forget$(cell: vec2<i32>) {
    set_field$(in_layer(cell), select(UNREACHED, BLOCKED, mask_bit(get_closed$(vec2(cell.x / 32 + 1, cell.y)), cell)));
}

fn seed$(cell: vec2<i32>) {
    set_field$(in_layer(cell), 0u);
    for (var direction = 0u; direction < 9u; direction++) {
        wake$(beside(cell, offset_of(direction)));
    }
}

fn walk_at$(cell: vec2<i32>, offset: vec2<i32>) -> u32 {
    let other = beside(cell, offset);
    return select(BLOCKED, get_field$(in_layer(nearest_inside(other))), inside(other));
}

// Sweeps a tile in reading order or its reverse, improving each cell from those already passed.
// Gives a bit for each direction in which a changed cell touches another tile, and bit 8 for any change.
fn sweep$(low: vec2<i32>, high: vec2<i32>, way: i32) -> u32 {
    var changes = 0u;
    let first = select(high, low, way > 0);
    var cell = first;
    loop {
        var behind = walk_at$(cell, vec2(-way, 0));
        var above_behind = walk_at$(cell, vec2(-way, -way));
        var above = walk_at$(cell, vec2(0, -way));
        var walk = get_field$(in_layer(cell));
        loop {
            let ahead = walk_at$(cell, vec2(way, 0));
            let above_ahead = walk_at$(cell, vec2(way, -way));
            let corners = min(select(above_behind, BLOCKED, behind == BLOCKED), select(above_ahead, BLOCKED, ahead == BLOCKED));
            let slanted = select(further(corners, SLANTED), UNREACHED, above == BLOCKED || !DIAGONALS);
            let best = min(further(min(behind, above), STRAIGHT), slanted);
            if best < walk && walk != BLOCKED {
                expect(best < 0xffff0000u, TOO_FAR);
                walk = best;
                set_field$(in_layer(cell), walk);
                changes |= borders(cell == low, cell == high);
            }
            behind = walk;
            walk = ahead;
            above_behind = above;
            above = above_ahead;
            cell.x += way;
            if cell.x < low.x || cell.x > high.x { break; }
        }
        cell = vec2(first.x, cell.y + way);
        if cell.y < low.y || cell.y > high.y { break; }
    }
    return changes;
}

fn borders(at_low: vec2<bool>, at_high: vec2<bool>) -> u32 {
    let across = 0x111u | select(0u, 0xe0u, at_low.x) | select(0u, 0x0eu, at_high.x);
    let along = 0x144u | select(0u, 0x83u, at_low.y) | select(0u, 0x38u, at_high.y);
    return across & along;
}

fn relax$(first: u32, stride: u32) {
    let turn = now.counter;
    if first == 0u {
        set_control(SEARCH$ + (turn + 2u) % 3u, 0u);
    }
    let count = get_control(SEARCH$ + turn % 3u);
    var place = first;
    while place < count {
        let tile = i32(select(get_tiles$_odd(place), get_tiles$_even(place), (turn & 1u) == 0u));
        layer = tile / (TILES_ACROSS * TILES_DOWN);
        let low = vec2(tile % TILES_ACROSS, tile / TILES_ACROSS % TILES_DOWN) * TILE;
        let high = min(low + TILE, SIZE) - 1;
        if in_band(low.y) {
            var changes = sweep$(low, high, 1) | sweep$(low, high, -1);
            while changes != 0u {
                let offset = offset_of(firstTrailingBit(changes));
                wake$(beside(select(low, high, offset > vec2(0)), offset));
                changes &= changes - 1u;
            }
        }
        place += stride;
        if place >= count { break; }
    }
}
