// What is left for the receiver of a message: 0 for nothing, UNSIGNED from the world, or else the sender's
// serial number, shuffled so that the greatest of several is a fair choice.

const UNSIGNED: u32 = 1u;

fn my_letter() -> u32 {
    return shuffle(serial(), shared_draw(SITE_MESSAGE)) + 2u;
}

// A reference. Call it in the tick in which the letter was sent.
fn sender_of(letter: u32) -> u32 {
    return select(unshuffle(letter - 2u, shared_draw(SITE_MESSAGE)) + 1u, 0u, letter == UNSIGNED);
}

// Adds a line to the trace: a count, then the job and the note of each line.
fn tell(story: u32, note: u32) {
    let line = story + 1u + 2u * add_control(story, 1u);
    set_control(line, now.job);
    set_control(line + 1u, note);
}
