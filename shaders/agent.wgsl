// The agent that an invocation is working on.

var<private> slot: u32;
var<private> here: vec2<i32>;
var<private> id: vec2<u32>;

// These share the state word: 16 bits of heading, 11 of program counter, 2 of life and three flags.
var<private> heading: u32;
var<private> pc: u32;
var<private> life: u32;
var<private> has_moved: bool;
// Whether the current claim can still succeed or, once settled, did.
var<private> ok: bool;
// It has acted in this round, and the round's commit has not reached it yet.
var<private> is_pending: bool;

// The program counter of an agent that has nothing more to do in this tick.
const DONE: u32 = 0x7ffu;

// The cell that a claim is about.
var<private> goal: vec2<i32>;

fn load_state() {
    let word = get_own_state(slot);
    heading = word & 0xffffu;
    pc = (word >> 16u) & DONE;
    life = (word >> LIFE_SHIFT) & 3u;
    has_moved = (word & 0x20000000u) != 0u;
    ok = (word & 0x40000000u) != 0u;
    is_pending = (word & 0x80000000u) != 0u;
}

fn newborn_state(facing: u32, first_block: u32) -> u32 {
    return facing | (first_block << 16u) | (ALIVE << LIFE_SHIFT);
}

fn store_state() {
    let flags = (u32(has_moved) << 29u) | (u32(ok) << 30u) | (u32(is_pending) << 31u);
    set_own_state(slot, heading | (pc << 16u) | (life << LIFE_SHIFT) | flags);
}

fn turn_by(units: u32) {
    heading += units;
    heading -= select(0u, FULL_TURN, heading >= FULL_TURN);
}

// The direction `eighths` clockwise from the legal one nearest to `facing`. It holds for a whole tick.
fn direction_from(facing: u32, eighths: u32) -> u32 {
    return (snap(facing, dice.y >> 31u) + eighths) & 7u;
}

// This agent's rank in every contest of the round. Higher wins.
fn priority() -> u32 {
    return shuffle(serial(), shared_draw(SITE_PRIORITY + ROUND));
}

// A free cell's own word holds the best bid for it, so the winner's code wipes the bids as it moves in.
// The low bit says that there was more than one.
fn bid() {
    let mine = (priority() + 1u) << 1u;
    let earlier = max_cells(goal, mine);
    if HAS_FRICTION && earlier != 0u {
        max_cells(goal, max(earlier, mine) | 1u);
    }
}

fn has_best_bid() -> bool {
    return get_cells(goal) >> 1u == priority() + 1u;
}

// Puts `code` in the goal if this agent's bid won.
fn settle_bid(code: u32) {
    if has_best_bid() {
        ok = !(HAS_FRICTION && (get_cells(goal) & 1u) != 0u && random_chance(draw(SITE_FRICTION + ROUND, 0u), friction()));
        set_cells(goal, select(0u, code, ok));
    } else {
        ok = false;
    }
}

fn is_pending_at(other: u32) -> bool {
    return (get_own_state(other) & 0x80000000u) != 0u;
}

fn is_running_at(other: u32) -> bool {
    return ((get_own_state(other) >> 16u) & DONE) != DONE;
}

fn has_moved_at(other: u32) -> bool {
    return (get_own_state(other) & 0x20000000u) != 0u;
}

// It is still in its script, and its claim stands or has been granted.
fn is_claiming_at(other: u32) -> bool {
    let word = get_own_state(other);
    return ((word & 0x40000000u) != 0u) & (((word >> 16u) & DONE) != DONE);
}
