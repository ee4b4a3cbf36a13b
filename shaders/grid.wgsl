// Cells, directions and headings.

// A cell's word is 0 if it is free, a bid during a round, or one of these codes plus a kind's number.
fn is_taken(word: u32) -> bool {
    return word >= MOBILE;
}

// A wall or a fixed solid.
fn is_obstacle(word: u32) -> bool {
    return word >= FIXED;
}

// A world that wraps and needs several bindings is stored folded in half, with the last row beside the
// first. Then every neighbourhood, even across the edge, lies in one run of stored rows.
fn stored_row(y: i32) -> u32 {
    return u32(select(y, select(2 * (SIZE.y - y) - 1, 2 * y, 2 * y < SIZE.y), FOLDED));
}

fn row_in_window(y: i32) -> u32 {
    return stored_row(y) - select(0u, window.base_row, BANDED);
}

fn in_band(y: i32) -> bool {
    return !BANDED || (stored_row(y) >= window.band_start && stored_row(y) < window.band_end);
}

fn pack_cell(p: vec2<i32>) -> u32 {
    return u32(p.x) | (u32(p.y) << 16u);
}

fn unpack_cell(word: u32) -> vec2<i32> {
    return vec2(i32(word & 0xffffu), i32(word >> 16u));
}

fn inside(p: vec2<i32>) -> bool {
    return WRAP || all(vec2<u32>(p) < vec2<u32>(SIZE));
}

// The cell at an offset. It may be outside a world that does not wrap.
fn beside(p: vec2<i32>, offset: vec2<i32>) -> vec2<i32> {
    let q = p + offset;
    if !WRAP {
        return q;
    }
    if any(SIZE <= vec2(REACH)) {
        return vec2<i32>(vec2<u32>(q + SIZE * REACH) % vec2<u32>(SIZE));
    }
    return q + select(vec2(0), SIZE, q < vec2(0)) - select(vec2(0), SIZE, q >= SIZE);
}

// The short way from one cell to another.
fn offset_between(start: vec2<i32>, end: vec2<i32>) -> vec2<i32> {
    let offset = end - start;
    return select(offset, offset - sign(offset) * SIZE, vec2(WRAP) & (2 * abs(offset) > SIZE));
}

fn nearest_inside(p: vec2<i32>) -> vec2<i32> {
    return select(clamp(p, vec2(0), SIZE - 1), p, WRAP);
}

// Beyond the edge, everything is wall.
fn cell_at(p: vec2<i32>) -> u32 {
    return select(WALL, stored_cell(nearest_inside(p)), inside(p));
}

// A call, like `real`, so that WGSL folds nothing that could then be an error.
fn whole_offset(x: i32, y: i32) -> vec2<i32> {
    return vec2(x, y);
}

// Directions count eighths of a turn, clockwise from north. Direction 8 stays put.
fn offset_of(direction: u32) -> vec2<i32> {
    let digit = 2u * direction;
    return vec2(i32((0x101a9u >> digit) & 3u), i32((0x11a90u >> digit) & 3u)) - 1;
}

// Headings count 128ths of a degree, so that they are exact on every adapter.
const DEGREE: u32 = 128u;
const EIGHTH: u32 = 45u * DEGREE;
const FULL_TURN: u32 = 360u * DEGREE;

fn in_degrees(units: i32) -> f32 {
    return f32(units) * (1.0 / f32(DEGREE));
}

fn heading_from(degrees: f32) -> u32 {
    let within_a_turn = degrees - 360.0 * floor(degrees / 360.0);
    return u32(round(clamp(within_a_turn + 360.0, 0.0, 1080.0) * f32(DEGREE))) % FULL_TURN;
}

fn heading_from_whole(degrees: i32) -> u32 {
    let size = u32(abs(degrees)) % 360u;
    return select(size, 360u - size, degrees < 0 && size > 0u) * DEGREE;
}

// The legal direction nearest to a heading. `coin` settles one that lies half way between two.
fn snap(heading: u32, coin: u32) -> u32 {
    let eighths = select(2u, 1u, DIAGONALS);
    return ((heading + eighths * EIGHTH / 2u - (coin & 1u)) / (eighths * EIGHTH) * eighths) & 7u;
}

fn random_heading(bits: u32) -> u32 {
    return ((bits >> 29u) & select(6u, 7u, DIAGONALS)) * EIGHTH;
}

// The legal direction nearest to an offset other than zero.
fn direction_of(offset: vec2<i32>, coin: u32) -> u32 {
    let size = abs(offset);
    // 408 / 985 is the tangent of 22.5 degrees.
    let is_diagonal = DIAGONALS && 985 * min(size.x, size.y) > 408 * max(size.x, size.y);
    if is_diagonal {
        return select(select(7u, 5u, offset.y > 0), select(1u, 3u, offset.y > 0), offset.x > 0);
    }
    let is_level = size.x + i32(coin & 1u) > size.y;
    return select(select(0u, 4u, offset.y > 0), select(6u, 2u, offset.x > 0), is_level);
}

fn bearing_of(offset: vec2<i32>) -> u32 {
    // Rounding makes the eight directions exact, whatever the adapter's `atan2`.
    let slanted = heading_from(degrees(atan2(f32(offset.x), f32(-offset.y))));
    let straight = direction_of(offset, 0u) * EIGHTH;
    let diagonal = select(select(7u, 5u, offset.y > 0), select(1u, 3u, offset.y > 0), offset.x > 0) * EIGHTH;
    return select(select(slanted, diagonal, abs(offset.x) == abs(offset.y)), straight, offset.x * offset.y == 0);
}

// From `heading` to `bearing`, in (-180, 180]. It is 0 for an agent's own cell.
fn angle_to(offset: vec2<i32>, bearing: u32, heading: u32) -> f32 {
    var turn = i32(bearing) - i32(heading);
    turn += select(0, i32(FULL_TURN), turn <= -i32(FULL_TURN / 2u));
    turn -= select(0, i32(FULL_TURN), turn > i32(FULL_TURN / 2u));
    return select(in_degrees(turn), 0.0, all(offset == vec2(0)));
}

// Exact where it is whole, so that `dist <= 3` means the same on every adapter.
fn length_of(offset: vec2<i32>) -> f32 {
    let square = f32(offset.x * offset.x + offset.y * offset.y);
    let root = sqrt(square);
    return select(root, round(root), round(root) * round(root) == square);
}

fn cuts_corner(p: vec2<i32>, offset: vec2<i32>) -> bool {
    if !HAS_WALLS || !DIAGONALS {
        return false;
    }
    let across = cell_at(beside(p, vec2(offset.x, 0)));
    let along = cell_at(beside(p, vec2(0, offset.y)));
    return across == WALL || along == WALL;
}

fn can_step(p: vec2<i32>, offset: vec2<i32>) -> bool {
    return !is_taken(cell_at(beside(p, offset))) & !cuts_corner(p, offset);
}

// Whether the straight line to an offset passes no wall and cuts no wall's corner.
fn has_clear_line(p: vec2<i32>, offset: vec2<i32>) -> bool {
    if !HAS_WALLS {
        return true;
    }
    let size = abs(offset);
    let toward = sign(offset);
    var gone = vec2(0);
    while any(gone < size) {
        // Which cell border the line crosses next; 0 when it passes through a corner.
        let lead = (2 * gone.x + 1) * size.y - (2 * gone.y + 1) * size.x;
        let stride = vec2<i32>(vec2(lead <= 0, lead >= 0));
        let across = cell_at(beside(p, (gone + vec2(stride.x, 0)) * toward));
        let along = cell_at(beside(p, (gone + vec2(0, stride.y)) * toward));
        gone += stride;
        if across == WALL || along == WALL || cell_at(beside(p, gone * toward)) == WALL {
            return false;
        }
    }
    return true;
}
