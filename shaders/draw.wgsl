// Surveys a window on the world into the output buffer. The window is cut into square bins, each about a pixel or
// else one cell. From near, agents are listed as figures; from afar, they are counted into the bins.
// Every sum is an integer, so a picture does not depend on the order of agents or on bands.

// The header. See `Window` in `draw.rs`.
const SHEET_SIZE: u32 = 0u;
const SHEET_CORNER: u32 = 2u;
const BIN_SHIFT: u32 = 4u;
const FIGURE_ROOM: u32 = 5u;
const FIGURE_COUNT: u32 = 6u;

// A bin's first word. See `summed_words` in `draw.rs` for the rest.
const COLOR: u32 = 0u;

var<private> sheet_size: vec2<u32>;
var<private> sheet_corner: vec2<i32>;
var<private> bin_shift: u32;

// Once for each invocation, as its guard.
fn load_window() -> bool {
    sheet_size = vec2(get_output(SHEET_SIZE), get_output(SHEET_SIZE + 1u));
    sheet_corner = vec2<i32>(vec2(get_output(SHEET_CORNER), get_output(SHEET_CORNER + 1u)));
    bin_shift = get_output(BIN_SHIFT);
    return true;
}

fn bin_count() -> u32 {
    return sheet_size.x * sheet_size.y;
}

fn bin_word(bin: u32, word: u32) -> u32 {
    return SHEET + bin_count() * word + bin;
}

fn bin_place(bin: u32) -> vec2<u32> {
    let row = bin / sheet_size.x;
    return vec2(bin - row * sheet_size.x, row);
}

fn place_of_cell(cell: vec2<i32>) -> vec2<u32> {
    return vec2<u32>((cell - sheet_corner) >> vec2(bin_shift));
}

fn is_surveyed(cell: vec2<i32>) -> bool {
    return all(place_of_cell(cell) < sheet_size);
}

fn is_shown(kind: u32) -> bool {
    return ((get_output(SHOWN_KINDS + kind / 32u) >> (kind % 32u)) & 1u) != 0u;
}

fn unpack_color(color: u32) -> vec3<u32> {
    return (vec3(color) >> vec3(0u, 8u, 16u)) & vec3(255u);
}

fn sample_count() -> u32 {
    return 1u << min(2u * bin_shift, 4u);
}

// Every cell of a small bin. In a larger one, 16 that share no row or column, so that no thin wall slips between.
fn sample_cell(place: vec2<u32>, nth: u32) -> vec2<i32> {
    let shift = bin_shift;
    let first = vec2<u32>(sheet_corner) + (place << vec2(shift));
    let luck = scramble(first.x | (first.y << 16u));
    let jitter = vec2(luck, luck >> 16u) & vec2((1u << shift) - 1u);
    let spread = ((vec2(nth, (7u * nth + 3u) & 15u) << vec2(shift)) + jitter) >> vec2(4u);
    let within = select(spread, vec2(nth & ((1u << shift) - 1u), nth >> shift), shift <= 2u);
    return min(vec2<i32>(first + within), SIZE - 1);
}

// Cells spread evenly over the whole world, from which the CPU takes a field's range.
fn probe_cell(nth: u32) -> vec2<i32> {
    let grid = min(vec2<u32>(SIZE), vec2(PROBES));
    let place = vec2(nth % grid.x, nth / grid.x);
    let first = place * vec2<u32>(SIZE) / grid;
    let luck = scramble(nth);
    return vec2<i32>(first + vec2(luck & 0xffffu, luck >> 16u) % ((place + 1u) * vec2<u32>(SIZE) / grid - first));
}

fn level_of(value: f32, is_log: bool) -> f32 {
    return select(value, select(float_of(INFINITY), log2(max(value, 1e-37)), value > 0.0), is_log);
}

// `ramp` is where the field's scale and colours lie in the header. The kernel supplies `level_here`.
fn add_light(bin: u32, ramp: u32) {
    let place = bin_place(bin);
    let is_log = get_output(ramp) != 0u;
    let low = float_of(get_output(ramp + 1u));
    let gain = float_of(get_output(ramp + 2u));
    let samples = sample_count();
    var light = vec3(0u);
    var nth = 0u;
    loop {
        here = sample_cell(place, nth);
        if in_band(here.y) {
            let level = level_here(is_log);
            let shade = u32(saturate((select(low, level, is_finite(level)) - low) * gain) * 255.0 + 0.5);
            light += select(vec3(0u), unpack_color(get_output(ramp + 3u + shade)), is_finite(level));
        }
        nth++;
        if nth == samples { break; }
    }
    let earlier = get_output(bin_word(bin, LIGHT));
    let both = min(light.rg + vec2(earlier & 0xffffu, earlier >> 16u), vec2(0xffffu));
    set_output(bin_word(bin, LIGHT), both.x | (both.y << 16u));
    set_output(bin_word(bin, LIGHT + 1u), get_output(bin_word(bin, LIGHT + 1u)) + light.b);
}

// The kernel supplies `ground_here`: the colour of a wall or tile, with 1 above it; or else 0.
fn add_ground(bin: u32) {
    let place = bin_place(bin);
    let samples = sample_count();
    var sum = vec4(0u);
    var nth = 0u;
    loop {
        here = sample_cell(place, nth);
        if in_band(here.y) {
            take_dice(0u, vec2(pack_cell(here), 0u));
            let ground = ground_here();
            sum += vec4(unpack_color(ground), ground >> 24u);
        }
        nth++;
        if nth == samples { break; }
    }
    if sum.a != 0u {
        add_to_bin(bin, STILL, sum << vec4(max(2u * bin_shift, 4u) - 4u));
    }
}

fn add_to_bin(bin: u32, layer: u32, sum: vec4<u32>) {
    add_output(bin_word(bin, layer), sum.r);
    add_output(bin_word(bin, layer + 1u), sum.g);
    add_output(bin_word(bin, layer + 2u), sum.b);
    add_output(bin_word(bin, layer + 3u), sum.a);
}

fn count_agent(layer: u32, color: u32) {
    let place = place_of_cell(here);
    add_to_bin(place.y * sheet_size.x + place.x, layer, vec4(unpack_color(color), 1u));
}

// See `Figure` in `draw.rs`.
fn add_figure(kind: u32, who: u32, color: u32, bearing: u32) {
    let nth = add_output(FIGURE_COUNT, 1u);
    if nth < get_output(FIGURE_ROOM) {
        let at = bin_word(0u, BIN_WORDS) + 4u * nth;
        set_output(at, pack_cell(here));
        set_output(at + 1u, who);
        set_output(at + 2u, color | (kind << 24u));
        set_output(at + 3u, bearing);
    }
}

// A cell remembers the last thing said in it: the phrase, and above that the low bits of the tick.
fn speech_word(phrase: u32) -> u32 {
    return ((now.tick + 1u) << PHRASE_BITS) | phrase;
}

fn show_speech(word: u32) {
    if word != 0u && (speech_word(0xffffffffu >> (32u - PHRASE_BITS)) - word) >> PHRASE_BITS < SPEECH_TICKS {
        add_figure(SPEECH, word & ((1u << PHRASE_BITS) - 1u), 0u, 0u);
    }
}

// The mean colour of a layer, and its count for each cell.
fn layer_in(bin: u32, layer: u32) -> vec4<f32> {
    let sum = vec3(get_output(bin_word(bin, layer)), get_output(bin_word(bin, layer + 1u)), get_output(bin_word(bin, layer + 2u)));
    let count = f32(get_output(bin_word(bin, layer + 3u)));
    return vec4(vec3<f32>(sum) / (255.0 * max(count, 1.0)), min(count / f32(1u << (2u * bin_shift)), 1.0));
}

// Larger bins keep those who move apart, for `soften`.
fn finish_bin(bin: u32) {
    var color = unpack4x8unorm(FLOOR_COLOR).rgb;
    if HAS_LIGHT {
        let both = get_output(bin_word(bin, LIGHT));
        let light = vec3<f32>(vec3(both & 0xffffu, both >> 16u, get_output(bin_word(bin, LIGHT + 1u))));
        color = min(color + light / f32(255u * sample_count()), vec3(1.0));
    }
    if HAS_STILL {
        let still = layer_in(bin, STILL);
        color = mix(color, still.rgb, still.a);
    }
    if HAS_MOVING {
        let moving = layer_in(bin, MOVING);
        // A thin crowd gets more than its share, to stay in sight.
        let share = moving.a * 1.5 / (moving.a + 0.5);
        let is_cell = bin_shift == 0u;
        set_output(bin_word(bin, MOVING), pack4x8unorm(vec4(moving.rgb, 1.0) * share));
        color = mix(color, moving.rgb, select(0.0, share, is_cell));
    }
    set_output(bin_word(bin, COLOR), pack4x8unorm(vec4(color, 1.0)));
}

fn moving_across(x: u32, y: u32) -> vec4<f32> {
    let row = bin_word(y * sheet_size.x, MOVING);
    let sides = unpack4x8unorm(get_output(row + max(x, 1u) - 1u)) + unpack4x8unorm(get_output(row + min(x + 1u, sheet_size.x - 1u)));
    return 0.25 * sides + 0.5 * unpack4x8unorm(get_output(row + x));
}

// Spreads each crowd over the bins around it, so that an agent who crosses into the next makes no sparkle.
fn soften(bin: u32) {
    let place = bin_place(bin);
    let sides = moving_across(place.x, max(place.y, 1u) - 1u) + moving_across(place.x, min(place.y + 1u, sheet_size.y - 1u));
    let moving = 0.25 * sides + 0.5 * moving_across(place.x, place.y);
    set_output(bin_word(bin, COLOR), pack4x8unorm(unpack4x8unorm(get_output(bin_word(bin, COLOR))) * (1.0 - moving.a) + moving));
}
