// The state hash: each agent and cell is hashed by itself, and the results are added up in any order.

var<private> digest: vec2<u32>;
var<private> digests: vec2<u32>;

fn begin_digest(family: u32) {
    digest = vec2(scramble(family + 1u), scramble(~family));
}

fn absorb(word: u32) {
    let first = scramble(digest.x ^ word);
    digest = vec2(scramble(digest.y + first + word), first);
}

fn end_digest() {
    digests += digest;
}

fn flush_digests() {
    add_control(HASH, digests.x);
    add_control(HASH + 1u, digests.y);
}
