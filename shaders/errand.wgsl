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
