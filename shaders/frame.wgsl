// What every kernel starts from: the tick, its window on the world, and the way to halt.
//
// The files in this folder are one library. A kernel gets only the items that it mentions.
// Accessors such as `get_cells(p)` and `add_control(at, n)` are written by the linker, which alone
// knows where things lie in memory. `get`, `set`, `swap`, `add`, `max` and `or` work on raw words.
// The linker also declares `now`, `window` and `sits_out()`, and the entry point that calls a kernel's `invoke`.

struct Now {
    // A bit for each of the rules' periods that has come round.
    due: vec4<u32>,
    key: vec2<u32>,
    tick: u32,
    // The ticks that there would have been by now if nothing had been skipped.
    beat: i32,
    time: f32,
    hour: i32,
    minute: i32,
    weekday: i32,
    // The place of this list of passes in its submission.
    job: u32,
    // The row for this tick's metrics, or the turn of a distance search.
    counter: u32,
    // 0 for a replica that has no part in this job.
    takes_part: u32,
    // How many jobs, from this one on, a dispatch of fused passes runs.
    span: u32,
}

struct Window {
    // The place of this pass in its list.
    step: u32,
    is_last_sweep: u32,
    // The stored row at which the bindings start, and the stored rows that this dispatch answers for.
    base_row: u32,
    band_start: u32,
    band_end: u32,
    // The world rows, agent slots or items to visit.
    start: u32,
    end: u32,
    // Always 2. See `loops_ran_to_their_end`.
    two: u32,
}

fn halted() -> bool {
    return sits_out() || get_control(HALT) != 0u;
}

// Makes every later pass do nothing, until the CPU has dealt with `reason`.
fn halt(reason: u32, detail: u32) {
    max_control(HALT, reason);
    set_control(HALT_JOB, now.job);
    set_control(HALT_STEP, window.step);
    max_control(HALT_DETAIL, detail);
}

// The first check that failed in this invocation, as an index from 1 into the program's faults.
var<private> fault: u32;

fn expect(holds: bool, site: u32) {
    fault = select(fault, site, !holds && fault == 0u);
}

fn report_fault() {
    if fault != 0u {
        halt(FAULT, fault);
    }
}

// Mesa before 23 allows a shader 65,535 loop turns in all, and then silently runs each loop once.
fn loops_ran_to_their_end() -> bool {
    var turns = 0u;
    while turns < window.two {
        turns++;
    }
    return turns == 2u;
}

// Adds to a 64-bit counter that many invocations share.
fn count_wide(at: u32, amount: u32) {
    if add_control(at, amount) + amount < amount {
        add_control(at + 1u, 1u);
    }
}
