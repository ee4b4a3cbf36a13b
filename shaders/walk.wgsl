// The steps of an errand, and getting through a crowd.
//
// A walker takes the best free cell that is nearer. With none, it wishes for the best taken one: two who wish
// for each other's cells swap, and so does a walker with someone who is only waiting. Held up for long by
// someone who will not move, it makes a detour, each longer than the last.

// An intent is a direction, and these.
const BIDS: u32 = 0x10u;
const WISHES: u32 = 0x20u;
const YIELDS: u32 = 0x40u;
// The step would end the walk, or there is no walk left.
const WOULD_ARRIVE: u32 = 0x80u;
const IS_THERE: u32 = 0x100u;
const ON_DETOUR: u32 = 0x200u;

var<private> intent: u32;
// The direction of the best nearer cell, free or not.
var<private> wanted: u32;

// A walker's `stuck` word: how long it has been held up, the steps left in its detour, and its detours so far.
const STUCK_ENOUGH: u32 = 32u;

fn is_stuck() -> bool {
    let stuck = get_own_stuck(slot);
    return (stuck & 0xffu) >= STUCK_ENOUGH || stuck > 0xffffu;
}

// Wishes and pushes carry their tick, so nothing has to clear them.
fn stamped(code: u32) -> u32 {
    return (now.tick << 4u) | code;
}

const STANDS_ASIDE: u32 = 8u;
const KEEPS_GOING: u32 = 9u;

fn push_from(direction: u32) -> u32 {
    return direction ^ (shared_draw(SITE_ERRAND + 1u) & 7u);
}

fn walk_toward(layer: u32, direction: u32) -> u32 {
    let cell = beside(here, offset_of(direction));
    return select(BLOCKED, walk_in(errand, layer, nearest_inside(cell)), inside(cell));
}

// Keys for the four straight or the four slanted steps: how much longer the walk would be that way,
// then random bits, the direction, and whether it arrives. Steps that lead no nearer get the largest key.
fn step_keys(walks: vec4<u32>, walk: u32, near_enough: u32, first: u32) -> vec4<u32> {
    let cost = select(STRAIGHT, SLANTED, first == 1u);
    let longer = vec4(2048u + cost) - min(vec4(walk) - walks, vec4(2048u));
    let luck = (vec4(draw(SITE_ERRAND + 2u, first)) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let keys = (longer << vec4(12u)) | (luck << vec4(4u)) | (vec4(0u, 2u, 4u, 6u) + first) * 2u | vec4<u32>(walks <= vec4(near_enough));
    return select(vec4(0xffffffffu), keys, walks < vec4(walk));
}

fn least_above(keys: vec4<u32>, floor: u32) -> u32 {
    let above = select(vec4(0xffffffffu), keys, keys > vec4(floor));
    return min(min(above.x, above.y), min(above.z, above.w));
}

fn descend(layer: u32, walk: u32, near_enough: u32) {
    let straight = vec4(walk_toward(layer, 0u), walk_toward(layer, 2u), walk_toward(layer, 4u), walk_toward(layer, 6u));
    var slanted = vec4(BLOCKED);
    if DIAGONALS {
        slanted = vec4(walk_toward(layer, 1u), walk_toward(layer, 3u), walk_toward(layer, 5u), walk_toward(layer, 7u));
        slanted = select(slanted, vec4(BLOCKED), max(straight, straight.yzwx) == vec4(BLOCKED));
    }
    let even = step_keys(straight, walk, near_enough, 0u);
    let odd = step_keys(slanted, walk, near_enough, 1u);
    var key = min(least_above(even, 0u), least_above(odd, 0u));
    if key == 0xffffffffu {
        return;
    }
    wanted = (key >> 1u) & 7u;
    intent = wanted | WISHES | (key & 1u) * WOULD_ARRIVE;
    loop {
        let direction = (key >> 1u) & 7u;
        let is_open = !is_taken(stored_cell(beside(here, offset_of(direction))));
        intent = select(intent, direction | BIDS | (key & 1u) * WOULD_ARRIVE, is_open);
        key = min(least_above(even, key), least_above(odd, key));
        if is_open || key == 0xffffffffu { break; }
    }
}

// Shuffles towards its place in line. The rank alone decides its turn, so it need not get there.
fn shuffle_up() {
    let line = get_hosts_line(place);
    let rank = get_own_rank(slot);
    let places = get_lines_places(line);
    let last = select(get_lanes_position(get_lines_lane(line) + min(rank, max(places, 1u) - 1u)), get_hosts_spot(place), places == 0u);
    let toward = offset_between(here, unpack_cell(last));
    // Those for whom the line has no place gather round its end.
    let slack = select(0, 2 + i32(sqrt(f32(rank - min(rank, places)))), rank >= places);
    if all(abs(toward) <= vec2(slack)) {
        return;
    }
    // Straight at it, or else to one side.
    let luck = draw(SITE_ERRAND + 3u, 0u);
    let straight = direction_of(toward, luck);
    let aside = (straight + select(2u, 1u, DIAGONALS && (luck & 24u) != 0u) * select(1u, 7u, (luck & 2u) != 0u)) & 7u;
    let direction = select(aside, straight, can_step(here, offset_of(straight)) || max(abs(toward.x), abs(toward.y)) == 1);
    if can_step(here, offset_of(direction)) {
        intent = direction | BIDS;
    } else if (luck & 4u) != 0u && !cuts_corner(here, offset_of(straight)) && inside(beside(here, offset_of(straight))) {
        intent = straight | WISHES;
    }
}

// Sets `intent`. `stands` is for those who are joining a line or have no path.
fn plan_step(layer: u32, walk: u32, near_enough: u32, stands: bool) {
    wanted = 8u;
    intent = select(0u, YIELDS, stands);
    if WALKS && !has_moved && !stands && walk > near_enough {
        descend(layer, walk, near_enough);
        if (get_own_stuck(slot) & 0xff00u) != 0u {
            let luck = draw(SITE_ERRAND + 3u, 0u);
            let direction = select(direction_from(heading, 0u), random_heading(luck) / EIGHTH, (luck & 3u) == 0u || (intent & WISHES) != 0u);
            intent = select(intent, direction | BIDS, can_step(here, offset_of(direction))) | ON_DETOUR;
        }
    }
}

// Tells the cells around what `intent` is.
fn offer_step() {
    goal = beside(here, offset_of(intent & 7u));
    if WALKS && holds_cell() && !has(ANYWHERE) {
        if (intent & BIDS) != 0u {
            bid();
        }
        if (intent & WISHES) != 0u {
            max_push(goal, stamped(push_from(intent & 7u)));
        }
        let stays = select(KEEPS_GOING, STANDS_ASIDE, (intent & YIELDS) != 0u && !has_moved);
        set_wish(here, stamped(select(stays, intent & 7u, (intent & WISHES) != 0u)));
    }
}

// Carries out `intent`. Gives whether the step ended the walk.
fn take_step() -> bool {
    if !WALKS {
        return false;
    }
    var direction = intent & 7u;
    goal = beside(here, offset_of(direction));
    ok = (intent & BIDS) != 0u;
    var swaps = false;
    var is_wall_like = (intent & WISHES) != 0u;
    if holds_cell() {
        if ok {
            settle_bid(MY_CODE);
        }
        let is_wishing = (intent & WISHES) != 0u;
        let stands_aside = (intent & YIELDS) != 0u && !has_moved && !has(ANYWHERE);
        if is_wishing || stands_aside {
            let cell = select(here, goal, is_wishing);
            let wish = get_wish(cell);
            let push = get_push(cell);
            let is_met = wish == stamped(direction ^ 4u) || (wish == stamped(STANDS_ASIDE) && push == stamped(push_from(direction)));
            swaps = select(push >> 4u == stamped(0u) >> 4u, is_met, is_wishing);
            direction = select(push_from(push & 7u) ^ 4u, direction, is_wishing);
            is_wall_like = is_wishing && wish >> 4u != stamped(0u) >> 4u;
        }
        goal = beside(here, offset_of(direction));
        if ok || swaps {
            set_cells(select(here, goal, swaps), select(0u, MY_CODE, swaps));
        }
    }
    if ok || swaps {
        spend(offset_of(direction));
        here = goal;
        heading = select(direction * EIGHTH, heading, (intent & YIELDS) != 0u);
        has_moved = true;
        set_own_position(slot, pack_cell(here));
    }
    if (intent & (BIDS | WISHES)) != 0u && phase != IN_LINE {
        set_own_stuck(slot, more_stuck(ok || swaps, is_wall_like));
    }
    return (ok || swaps) && (intent & WOULD_ARRIVE) != 0u;
}

fn more_stuck(has_stepped: bool, is_wall_like: bool) -> u32 {
    let before = get_own_stuck(slot);
    let held_up = select((before & 0xffu) + select(1u, STUCK_ENOUGH / 2u, is_wall_like), 0u, has_stepped);
    let steps = ((before >> 8u) & 0xffu) - u32((intent & ON_DETOUR) != 0u);
    let detours = before >> 16u;
    if held_up >= STUCK_ENOUGH {
        return (min(detours + 1u, 24u) << 16u) | ((1u + below(draw(SITE_ERRAND + 4u, 0u), detours + 1u)) << 8u);
    }
    return (detours << 16u) | (steps << 8u) | held_up;
}
