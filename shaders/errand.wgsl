// `goto` and `use`. A script only sets an agent out; these functions run the errand after each tick's rounds,
// and wake the script at its end. The world supplies `offer_of`, `rules_of`, `walk_in` and the like.

const WALKING: u32 = 0u;
const JOINING: u32 = 1u;
const IN_LINE: u32 = 2u;
// It has been given a host, and is on its way to the spot.
const CALLED: u32 = 3u;
// Between errands, the phase says how the last one ended.
const ARRIVED: u32 = 4u;

// Beside a host's count of places freed, so that one word says whether anything has happened to it.
const WAS_TAKEN: u32 = 0x80000000u;

const NO_OFFER: u32 = 0xffffffffu;
const NO_HOST: u32 = 0xffffffffu;

// The errand's number from 1, the offer that it is for, and the host that it leads to.
var<private> errand: u32;
var<private> phase: u32;
var<private> offer: u32;
var<private> place: u32;

// What a script has asked for. It is done once, after the script, so that each call site stays small.
var<private> is_leaving: bool;
var<private> next_errand: u32;
var<private> next_place: u32;
var<private> next_patience: i32;

fn has(rule: u32) -> bool {
    return (rules_of(offer) & rule) != 0u;
}

fn load_errand() {
    phase = get_own_phase(slot);
    place = get_own_place(slot);
    offer = offer_of(errand);
}

// Ends any errand, and gives up any seat or place in line.
fn leave() {
    let held = get_own_held(slot);
    if held != 0u {
        add_hosts_freed(held - 1u, 1u);
        set_own_held(slot, 0u);
    }
    errand = get_own_errand(slot);
    if errand != 0u {
        if get_own_phase(slot) >= IN_LINE {
            leave_line();
        }
        set_own_errand(slot, 0u);
        set_own_phase(slot, WALKING);
    }
}

fn leave_line() {
    add_control(figure(offer_of(errand), GAVE_UP), 1u);
    if get_own_phase(slot) == IN_LINE {
        let node = add_control(EVENTS, 1u);
        set_events_key(node, get_own_rank(slot));
        set_events_next(node, swap_lines_holes(get_hosts_line(get_own_place(slot)), node + 1u));
    }
}

fn follow_script() {
    if is_leaving {
        leave();
    }
    if next_errand != 0u {
        set_own_errand(slot, next_errand);
        set_own_phase(slot, WALKING);
        set_own_place(slot, next_place);
        set_own_since(slot, u32(now.beat));
        set_own_patience(slot, u32(next_patience));
        set_own_stuck(slot, 0u);
    }
    is_leaving = false;
    next_errand = 0u;
}

// The script goes on in the next tick.
fn end_errand(has_arrived: bool) {
    set_own_errand(slot, 0u);
    set_own_phase(slot, select(WALKING, ARRIVED, has_arrived));
    wake_script();
}

fn turn_away() {
    add_control(figure(offer, TURNED_AWAY), 1u);
    end_errand(false);
}

fn is_free(host: u32) -> bool {
    return get_hosts_room(host) > get_hosts_busy(host);
}

// Picks the open host with the shortest line for its size, and of those the nearest. False if none will do.
fn choose_host(zone: u32) -> bool {
    if has(NEAREST) {
        return get_zones_free(zone) != 0u;
    }
    if is_personal(errand) {
        return place != NO_HOST && (has(DESTINATION) || select(is_free(place), get_hosts_room(place) != 0u, has(QUEUES)));
    }
    // All the hosts of a shared line lead to it, so any that is still open and in reach will do.
    if !has(OWN) && has(QUEUES) && place != NO_HOST && get_hosts_room(place) != 0u && get_own_rank(slot) == 0u {
        return true;
    }
    var best = vec3(0xffffffffu);
    var host = get_zones_first(zone);
    let end = host + get_zones_count(zone);
    while host < end {
        let room = get_hosts_room(host);
        let load = get_hosts_busy(host) + select(0u, get_lines_length(get_hosts_line(host)), has(OWN));
        let walk = select(walk_in(errand, get_hosts_layer(host), here), 0u, has(ANYWHERE));
        let crowding = select(0u, load * 64u / max(room, 1u), load >= room && (has(OWN) || !has(QUEUES)));
        // The host already chosen wins a tie, so that nobody dithers between two.
        let key = vec3(select(crowding, 0xfffffffeu, walk >= UNREACHED), walk, select(draw(SITE_ERRAND, host) | 1u, 0u, host == place));
        let is_better = key.x < best.x || (key.x == best.x && (key.y < best.y || (key.y == best.y && key.z < best.z)));
        if room != 0u && (has(QUEUES) || load < room) && is_better {
            best = key;
            next_place = host;
        }
        host++;
    }
    place = next_place;
    set_own_place(slot, place);
    // Until it joins a line, its rank says whether it must choose again.
    set_own_rank(slot, u32(best.x == 0xfffffffeu));
    return best.x != 0xffffffffu;
}

// How near to the spot the end of its line is.
fn joining_walk() -> u32 {
    let line = get_hosts_line(place);
    let waiting = get_lines_length(line);
    let places = get_lines_places(line);
    if places == 0u || (waiting == 0u && is_free(place)) {
        return SLANTED;
    }
    let tail = unpack_cell(get_lanes_position(get_lines_lane(line) + min(waiting, places - 1u)));
    let apart = abs(offset_between(unpack_cell(get_hosts_spot(place)), tail));
    let overflow = u32(sqrt(f32(waiting - min(waiting, places))));
    return STRAIGHT * (u32(max(apart.x, apart.y)) + overflow) + (SLANTED - STRAIGHT) * u32(min(apart.x, apart.y)) + SLANTED;
}

// A free host whose spot is `cell`, at random.
fn host_with_spot(cell: vec2<i32>) -> u32 {
    var found = NO_HOST;
    var best = 0u;
    var direction = 0u;
    loop {
        let offset = offset_of(direction);
        let other = beside(cell, offset);
        let seat = seat_in(offer, nearest_inside(other));
        if seat != 0u && inside(other) {
            let host = get_hosts_entry(first_host(offer) + seat - 1u);
            let is_beside = direction != 8u && (DIAGONALS || (direction & 1u) == 0u) && !cuts_corner(cell, offset);
            let key = draw(SITE_ERRAND, direction) | 1u;
            if select(get_hosts_spot(host) == pack_cell(cell), is_beside, has(BESIDE)) && is_free(host) && key > best {
                best = key;
                found = host;
            }
        }
        direction++;
        if direction == 9u { break; }
    }
    return found;
}

fn join_line() {
    let node = add_control(EVENTS, 1u);
    set_events_key(node, priority());
    set_events_next(node, swap_lines_joiners(get_hosts_line(place), node + 1u));
    set_own_phase(slot, JOINING);
    set_own_place(slot, place);
}

fn is_out_of_patience() -> bool {
    return now.beat - i32(get_own_since(slot)) >= i32(get_own_patience(slot));
}

fn end_plan() {
    offer_step();
    set_own_amount(slot, intent);
    is_pending = true;
    store_state();
}

// The first half of a tick for someone in line.
fn plan_wait() {
    load_errand();
    if is_out_of_patience() {
        leave_line();
        end_errand(false);
        return;
    }
    intent = YIELDS;
    if WALKS && !has_moved && !has(ANYWHERE) {
        shuffle_up();
    }
    end_plan();
}

// The first half of a tick for anyone else: where to step, and whether to join a line or give up.
fn plan_walk() {
    load_errand();
    let has_offer = offer != NO_OFFER;
    let zone = select(0u, offer * REGIONS + my_region(), has_offer);
    if phase == WALKING && has_offer && !choose_host(zone) {
        turn_away();
        return;
    }
    let has_host = has_offer && !has(NEAREST);
    let layer = get_hosts_layer(select(0u, place, has_host)) * u32(has_host);
    // A layer leads to one host in each region, and only in the host's own is it the right one.
    let is_cut_off = has_host && !has(ANYWHERE) && get_hosts_zone(select(0u, place, has_host)) != zone;
    let walk = select(select(walk_in(errand, layer, here), UNREACHED, is_cut_off), 0u, has(ANYWHERE));
    let near_enough = select(SLANTED, 0u, has_offer);
    let is_stranded = walk == UNREACHED;
    if is_stranded {
        set_own_rank(slot, u32(phase == WALKING));
        note_no_path();
        count_wide(STRANDED_STEPS, 1u);
        add_control(STRANDED + (now.tick & 1u), 1u);
    }
    if phase == WALKING && (is_stranded || (has(NEAREST) && walk != 0u)) && is_out_of_patience() {
        add_control(figure(offer, GAVE_UP), 1u);
        end_errand(false);
        return;
    }
    var joins = false;
    if phase == WALKING && has_host && !has(DESTINATION) {
        joins = walk <= joining_walk();
    }
    plan_step(layer, walk, near_enough, joins || is_stranded);
    // Someone who will not budge may be standing on the spot, and then next to it has to do.
    let is_there = walk <= near_enough || (walk <= SLANTED + 1u && has_offer && is_stuck());
    if phase == WALKING && has(NEAREST) && is_there {
        place = host_with_spot(select(beside(here, offset_of(wanted)), here, walk == 0u));
        joins = place != NO_HOST;
    }
    if joins {
        join_line();
    }
    intent |= select(0u, IS_THERE, is_there);
    end_plan();
}

// How many in a list of events have a key below `key`.
fn events_below(first: u32, key: u32) -> u32 {
    var count = 0u;
    var link = first;
    while link != 0u {
        count += u32(get_events_key(link - 1u) < key);
        link = get_events_next(link - 1u);
    }
    return count;
}

// Between the halves, each line counts who has left and who has joined, and hands free hosts to its head.
fn serve_line(line: u32) {
    let holes = get_lines_holes(line);
    let joiners = get_lines_joiners(line);
    let before = get_lines_length(line);
    offer = get_lines_offer(line);
    let stayed = before - events_below(holes, 0xffffffffu);
    let waiting = stayed + events_below(joiners, 0xffffffffu);
    let hosts = get_lines_count(line);
    let start = below(scramble(shared_draw(SITE_ERRAND) + line), hosts);
    var called = 0u;
    for (var turn = 0u; turn < hosts; turn++) {
        let host = get_lines_first(line) + start + turn - select(0u, hosts, start + turn >= hosts);
        let busy = get_hosts_busy(host);
        let taken = min(max(get_hosts_room(host), busy) - busy, waiting - called);
        set_hosts_first(host, called);
        set_hosts_count(host, taken);
        set_hosts_busy(host, busy + taken);
        set_hosts_freed(host, get_hosts_freed(host) | select(0u, WAS_TAKEN, taken != 0u));
        called += taken;
    }
    let after = select(0u, waiting - called, has(QUEUES));
    set_lines_length(line, after);
    set_lines_stayed(line, stayed);
    set_lines_called(line, called);
    set_lines_last_holes(line, holes);
    set_lines_last_joiners(line, joiners);
    set_lines_holes(line, 0u);
    set_lines_joiners(line, 0u);
    if after != before || called != 0u {
        let zone = get_hosts_zone(get_lines_first(line));
        add_zones_waiting(zone, after - before);
        add_zones_serving(zone, called);
        add_control(figure(offer, WAITING), after - before);
        add_control(figure(offer, SERVING), called);
        max_control(figure(offer, LONGEST), after);
    }
}

// Its rank in the line once the gaps have closed, or among those who have just joined.
fn close_up() {
    let line = get_hosts_line(get_own_place(slot));
    let is_new = get_own_phase(slot) == JOINING;
    let key = select(get_own_rank(slot), priority(), is_new);
    let ahead = events_below(select(get_lines_last_holes(line), get_lines_last_joiners(line), is_new), key);
    set_own_rank(slot, select(key - ahead, get_lines_stayed(line) + ahead, is_new));
}

fn move_up_line() {
    let line = get_hosts_line(place);
    let is_new = phase == JOINING;
    let rank = get_own_rank(slot);
    let called = get_lines_called(line);
    let since = select(i32(get_own_since(slot)), now.beat, is_new);
    phase = select(select(WALKING, IN_LINE, has(QUEUES)), CALLED, rank < called);
    set_own_phase(slot, phase);
    set_own_rank(slot, select(0u, rank - called, phase == IN_LINE));
    if is_new && phase == IN_LINE {
        set_own_since(slot, u32(since));
        note_joins_line();
    }
    if phase == CALLED {
        place = get_lines_first(line);
        while rank - get_hosts_first(place) >= get_hosts_count(place) {
            place++;
        }
        set_own_place(slot, place);
        set_own_held(slot, place + 1u);
        set_own_waited(slot, bitcast<u32>(f32(now.beat - since) * DT));
    }
    if phase == WALKING && has(ANYWHERE) {
        turn_away();
    }
}

// The second half: the step is taken, the line moves up, and those who have reached their host start its script.
fn finish_errand() {
    errand = get_own_errand(slot);
    load_errand();
    intent = get_own_amount(slot);
    var is_there = take_step() || (intent & IS_THERE) != 0u;
    if phase == JOINING || phase == IN_LINE {
        // It may have been called to another host than the one that it was heading for.
        let heading_for = place;
        let was_joining = phase == JOINING;
        move_up_line();
        is_there = has(ANYWHERE) || has(NEAREST) || (was_joining && place == heading_for && is_there);
    }
    if phase == WALKING && is_there && (offer == NO_OFFER || has(DESTINATION)) {
        end_errand(true);
    }
    if phase == CALLED && is_there {
        let toward = offset_between(here, unpack_cell(get_hosts_position(place)));
        let facing = select(direction_of(toward, dice.x) * EIGHTH, get_hosts_facing(place), all(toward == vec2(0)));
        heading = select(facing, heading, has(ANYWHERE));
        record(waits_of(offer), float_of(get_own_waited(slot)));
        set_own_errand(slot, 0u);
        pc = service_of(errand);
    }
    is_pending = false;
    store_state();
}

// A host's part in a tick. Gives whether it is free.
fn open_host(host: u32, room: u32) -> bool {
    let news = get_hosts_freed(host);
    let freed = news & ~WAS_TAKEN;
    let before = vec2(get_hosts_busy(host), get_hosts_room(host));
    let busy = before.x - freed;
    
    let change = u32(room > busy) - get_hosts_was_free(host);
    if news != 0u || change != 0u || room != before.y {
        let zone = get_hosts_zone(host);
        set_hosts_room(host, room);
        set_hosts_busy(host, busy);
        set_hosts_freed(host, 0u);
        set_hosts_was_free(host, u32(room > busy));
        add_zones_free(zone, change);
        add_zones_serving(zone, 0u - freed);
        add_control(figure(offer, SERVING), 0u - freed);
        add_control(figure(offer, OPEN), max(room, busy) - max(before.x, before.y));
    }
    return room > busy;
}
