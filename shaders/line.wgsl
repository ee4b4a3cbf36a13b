// Lines and hosts. A line is a length and each waiter has a rank. Those who join or leave link themselves
// into lists, from which the rest correct their ranks.

fn leave_line() {
    add_control(figure(offer_of(errand), GAVE_UP), 1u);
    if get_own_phase(slot) == IN_LINE {
        let node = add_control(EVENTS, 1u);
        set_events_key(node, get_own_rank(slot));
        set_events_next(node, swap_lines_holes(get_hosts_line(get_own_place(slot)), node + 1u));
    }
}

fn join_line() {
    let node = add_control(EVENTS, 1u);
    set_events_key(node, priority());
    set_events_next(node, swap_lines_joiners(get_hosts_line(place), node + 1u));
    set_own_phase(slot, JOINING);
    set_own_place(slot, place);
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
