// The frame of a kernel of fused passes. The linker supplies `run_jobs`, which runs one job of each of JOBS lists.
// A workgroup's WIDTH invocations are the LANES of one world, or else each is a replica with one lane.

@group(0) @binding(0) var<uniform> nows: array<Now, NOWS>;
// Its `end` is how far apart two jobs' Nows are.
@group(0) @binding(1) var<uniform> given: Window;

var<private> now: Now;
var<private> window: Window;
var<private> replica: u32;
// Whether the tables' two sides have traded places, and whether the pass has no work.
var<private> is_odd: bool;
var<private> is_shut: bool;

fn sits_out() -> bool {
    return is_shut;
}

fn take_job(job: u32) {
    now = nows[job * given.end + replica];
}

fn take_pass(its_window: Window, reads_old: u32, is_due: bool) {
    window = its_window;
    is_odd = ((now.tick + reads_old) & 1u) != 0u;
    is_shut = !is_due || now.takes_part == 0u;
}

fn end_pass() {
    if LANES > 1u {
        storageBarrier();
    }
}

@compute @workgroup_size(WIDTH)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) index: u32) {
    replica = select(group.z * WIDTH + index, 0u, LANES > 1u);
    var first = 0u;
    loop {
        run_jobs(first, index % LANES);
        first += JOBS;
        if first >= nows[0].span { break; }
    }
    // See `loops_ran_to_their_end`.
    var turns = 0u;
    while turns < given.two {
        turns++;
    }
    if turns != 2u {
        report_overrun();
    }
}
