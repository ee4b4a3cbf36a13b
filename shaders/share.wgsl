// Contests among any number of agents for what one cell holds. Claimants link themselves into the
// cell's queue in whatever order they arrive, and then each walks it to find its own place by priority.

// `what` tells apart the claims on different things in one cell.
fn join_queue(node: u32, what: u32, amount: u32) {
    set_queue_next(node, swap_queue(goal, node + 1u));
    set_queue_priority(node, priority());
    set_queue_what(node, what);
    set_queue_amount(node, amount);
}

struct Standing {
    // The amounts of all who rank higher. Counting ends once it passes `supply`.
    ahead: u32,
    // The amount of whoever ranks just below, if anyone does.
    next: u32,
    is_last: bool,
}

fn standing(what: u32, supply: u32) -> Standing {
    let mine = priority();
    var found = Standing(0u, 0u, true);
    var next_priority = 0u;
    var link = get_queue(goal);
    while link != 0u && found.ahead <= supply {
        let other = get_queue_priority(link - 1u);
        if other != mine && get_queue_what(link - 1u) == what {
            let amount = get_queue_amount(link - 1u);
            if other > mine {
                found.ahead = saturating_add(found.ahead, amount);
            } else if other >= next_priority {
                next_priority = other;
                found = Standing(found.ahead, amount, false);
            }
        }
        link = get_queue_next(link - 1u);
    }
    return found;
}

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// A float supply is shared out in whole units of about 2^-30 of itself, so that the order of adding
// does not matter. Amounts round up, so it is never overspent. `amount` is from 0 to `supply`.
fn in_units(amount: f32, supply: f32) -> u32 {
    let bits = bitcast<u32>(amount);
    let digits = ((bits & 0x7fffffu) | 0x800000u) << 7u;
    let shift = min((bitcast<u32>(supply) >> 23u) - (bits >> 23u), 31u);
    return select(((digits - 1u) >> shift) + 1u, 0u, amount <= 0.0);
}

fn from_units(units: u32, supply: f32) -> f32 {
    return f32(units) * 0x1p-30f * float_of(bitcast<u32>(supply) & INFINITY);
}

// Settles a claim on a layer. Gives what must be taken from the cell, which is left to the last one served.
fn share_layer(what: u32, amount: f32, supply: f32) -> f32 {
    let whole = in_units(supply, supply);
    let place = standing(what, whole);
    let served = saturating_add(place.ahead, in_units(amount, supply));
    ok = served <= whole;
    let is_last_served = ok && (place.is_last || saturating_add(served, place.next) > whole);
    return select(0.0, select(from_units(served, supply), amount, place.ahead == 0u), is_last_served);
}
