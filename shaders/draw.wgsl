// Drawing into the output buffer: a header, the finished pixels, then working words for each pixel.
// Agents are counted into bins: one a cell when cells are larger than pixels, and otherwise one a pixel.

const FLOOR_COLOR: vec3<f32> = vec3(16.0, 18.0, 27.0);
const WALL_COLOR: vec3<f32> = vec3(104.0, 112.0, 130.0);

// A pixel's working words: the ground's three channels, the agents' three, their number, and a shape.
const GROUND: u32 = 0u;
const AGENTS: u32 = 3u;
const CROWD: u32 = 6u;
const SHAPE: u32 = 7u;

fn picture_size() -> vec2<u32> {
    return vec2(get_output(0u), get_output(1u));
}

fn cells_per_pixel() -> f32 {
    return float_of(get_output(4u));
}

// The world's coordinates at a point of the picture.
fn spot_at(pixel: vec2<f32>) -> vec2<f32> {
    return vec2(float_of(get_output(2u)), float_of(get_output(3u))) + pixel * cells_per_pixel();
}

fn corner_of(pixel: u32) -> vec2<f32> {
    return vec2<f32>(vec2(pixel % picture_size().x, pixel / picture_size().x));
}

fn work(pixel: u32, word: u32) -> u32 {
    return HEADER + picture_size().x * picture_size().y * (1u + word) + pixel;
}

fn unpack_color(color: i32) -> vec3<u32> {
    return (vec3(u32(color)) >> vec3(0u, 8u, 16u)) & vec3(255u);
}

fn add_color(pixel: u32, word: u32, color: vec3<u32>) {
    add_output(work(pixel, word), color.r);
    add_output(work(pixel, word + 1u), color.g);
    add_output(work(pixel, word + 2u), color.b);
}

fn color_sum(pixel: u32, word: u32) -> vec3<f32> {
    return vec3<f32>(vec3(get_output(work(pixel, word)), get_output(work(pixel, word + 1u)), get_output(work(pixel, word + 2u))));
}

fn is_in_world(spot: vec2<f32>) -> bool {
    return all(spot >= vec2(0.0)) && all(spot < vec2<f32>(SIZE));
}

fn samples_across() -> u32 {
    return u32(clamp(ceil(cells_per_pixel()), 1.0, 4.0));
}

// Where `value` lies in the range that a field's two header words hold.
fn in_range(value: f32, field: u32) -> f32 {
    let low = unorder_float(~get_output(RANGES + 2u * field));
    let high = unorder_float(get_output(RANGES + 2u * field + 1u));
    return select(f32(high > 0.0), (value - low) / (high - low), high > low);
}

fn lighten(under: vec3<f32>, over: vec3<f32>) -> vec3<f32> {
    return under + max(over - FLOOR_COLOR, vec3(0.0)) * (1.0 - under / 255.0);
}

fn draw_ground(pixel: u32) {
    let across = samples_across();
    var sum = vec3(0.0);
    for (var index = 0u; index < across * across; index++) {
        let spot = spot_at(corner_of(pixel) + (vec2<f32>(vec2(index % across, index / across)) + 0.5) / f32(across));
        here = vec2<i32>(floor(spot));
        if is_in_world(spot) && in_band(here.y) {
            take_dice(0u, vec2(pack_cell(here), 0u));
            sum += ground_color();
        }
    }
    add_color(pixel, GROUND, vec3<u32>(round(sum)));
}

// A cell's bin, or -1 if it is out of the picture.
fn bin_of(cell: vec2<i32>) -> i32 {
    let origin = spot_at(vec2(0.0));
    let is_close = cells_per_pixel() < 1.0;
    let bin = vec2<i32>(floor(select((vec2<f32>(cell) + 0.5 - origin) / cells_per_pixel(), vec2<f32>(cell) - floor(origin), is_close)));
    return select(-1, bin.y * i32(picture_size().x) + bin.x, all(vec2<u32>(bin) < picture_size()));
}

// `shape` is 1 for a square, and 2 plus the heading for an arrowhead.
fn draw_agent(color: i32, shape: u32) {
    let bin = bin_of(here);
    if bin >= 0 {
        add_color(u32(bin), AGENTS, unpack_color(color));
        add_output(work(u32(bin), CROWD), 1u);
        max_output(work(u32(bin), SHAPE), shape);
    }
}

// How much of a pixel at `within` a cell, from -0.5 to 0.5, the shape covers.
fn coverage(shape: u32, within: vec2<f32>) -> f32 {
    var outside = max(abs(within.x), abs(within.y)) - 0.44;
    if shape >= 2u {
        let turn = radians(in_degrees(i32(shape) - 2));
        let along = dot(within, vec2(sin(turn), -cos(turn)));
        let across = abs(dot(within, vec2(cos(turn), sin(turn))));
        outside = max(across * 0.9 + (along - 0.5) * 0.43, -along - 0.34);
    }
    // Small shapes would only blur, so they fill their cells.
    return select(clamp(0.5 - outside / cells_per_pixel(), 0.0, 1.0), 1.0, cells_per_pixel() > 0.15);
}

fn compose(pixel: u32) {
    var color = color_sum(pixel, GROUND) / f32(samples_across() * samples_across());
    let spot = spot_at(corner_of(pixel) + 0.5);
    let is_close = cells_per_pixel() < 1.0;
    let bin = select(i32(pixel), bin_of(vec2<i32>(floor(spot))), is_close);
    if bin >= 0 && is_in_world(spot) {
        let crowd = f32(get_output(work(u32(bin), CROWD)));
        // The root keeps a lone agent in sight when a pixel covers many cells.
        let far = sqrt(min(crowd / (cells_per_pixel() * cells_per_pixel()), 1.0));
        let share = select(far, coverage(get_output(work(u32(bin), SHAPE)), fract(spot) - 0.5), is_close);
        color = select(color, mix(color, color_sum(u32(bin), AGENTS) / max(crowd, 1.0), share), crowd > 0.0);
    }
    set_output(HEADER + pixel, pack4x8unorm(vec4(color / 255.0, 1.0)));
}
