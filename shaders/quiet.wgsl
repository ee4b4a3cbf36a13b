// Each tile of a field keeps the last tick in which it was stirred: in which something wrote to it, or a pass's
// first sweep or its decay changed one of its cells. What a pass changes lies within its sweeps of such a cell, so
// a cell that is a whole tile away from all stirred since the last tick stays as it is, in both of the field's copies.
// `$` stands for the field's number.

const TILES_ACROSS: i32 = (SIZE.x + TILE_SIDE - 1) / TILE_SIDE;
const TILES_DOWN: i32 = (SIZE.y + TILE_SIDE - 1) / TILE_SIDE;

fn stir$(cell: vec2<i32>) {
    swap_stirred$_stamp(u32(cell.y / TILE_SIDE * TILES_ACROSS + cell.x / TILE_SIDE), now.tick);
}

// Across the seam of a world that wraps, a short last tile does not put a whole tile's width between two others.
fn tiles_around(side: i32) -> i32 {
    return select(1, 2, WRAP && side % TILE_SIDE != 0);
}

fn tile_within(tile: i32, tiles: i32) -> i32 {
    return select(clamp(tile, 0, tiles - 1), (tile + 2 * tiles) % tiles, WRAP);
}

// The first of the rows from `top` to `bottom` that can change between `left` and `right`, and their end.
fn restless_rows$(left: i32, right: i32, top: i32, bottom: i32) -> vec2<i32> {
    let around = vec2(tiles_around(SIZE.x), tiles_around(SIZE.y));
    var rows = vec2(bottom, top);
    for (var y = top / TILE_SIDE - around.y; y <= (bottom - 1) / TILE_SIDE + around.y; y++) {
        var latest = 0u;
        for (var x = left / TILE_SIDE - around.x; x <= (right - 1) / TILE_SIDE + around.x; x++) {
            latest = max(latest, get_stirred$_stamp(u32(tile_within(y, TILES_DOWN) * TILES_ACROSS + tile_within(x, TILES_ACROSS))));
        }
        let reached = vec2(min(rows.x, (y - around.y) * TILE_SIDE), max(rows.y, (y + around.y + 1) * TILE_SIDE));
        rows = select(rows, reached, latest + 1u >= now.tick);
    }
    return vec2(max(rows.x, top), min(rows.y, bottom));
}
