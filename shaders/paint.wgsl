// Paints a scene: its bins as one quad over the world, then a quad for each figure.
// Places are in cells from the scene's corner, so that f32 is enough in the largest world.

struct Shot {
    centre: vec2<f32>,
    // The share of the viewport that a cell takes, times 2.
    stretch: vec2<f32>,
    // The part of the world that is in sight.
    first: vec2<f32>,
    last: vec2<f32>,
    floor_color: vec3<f32>,
    pixels_per_cell: f32,
    cells_per_bin: f32,
    // How far figures have come from the scene before.
    progress: f32,
    // Sprites along the atlas, the cells that one spans, its texels, and the last mip level.
    across: u32,
    span: f32,
    side: f32,
    last_level: f32,
}

@group(0) @binding(0) var<uniform> shot: Shot;
@group(0) @binding(1) var blending: sampler;
@group(0) @binding(2) var image: texture_2d<f32>;

fn on_screen(place: vec2<f32>) -> vec4<f32> {
    return vec4((place - shot.centre) * shot.stretch * vec2(1.0, -1.0), 0.0, 1.0);
}

fn quad_corner(vertex: u32) -> vec2<f32> {
    return vec2<f32>(vec2(vertex & 1u, vertex >> 1u));
}

struct Ground {
    @builtin(position) position: vec4<f32>,
    @location(0) bin: vec2<f32>,
}

@vertex
fn ground_corner(@builtin(vertex_index) vertex: u32) -> Ground {
    let place = mix(shot.first, shot.last, quad_corner(vertex));
    return Ground(on_screen(place), place / shot.cells_per_bin);
}

@fragment
fn ground_color(ground: Ground) -> @location(0) vec4<f32> {
    let bins = vec2<f32>(textureDimensions(image));
    // Cells blend over just one pixel at their edges. Larger bins blend all the way.
    let sharpness = select(1.0, max(shot.pixels_per_cell, 1.0), shot.cells_per_bin == 1.0);
    let edge = round(ground.bin);
    let beyond = (ground.bin - edge) * sharpness;
    let color = textureSampleLevel(image, blending, (edge + clamp(beyond, vec2(-0.5), vec2(0.5))) / bins, 0.0).rgb;
    let line = saturate(1.0 - min(abs(beyond.x), abs(beyond.y))) * saturate(sharpness / 12.0 - 1.0);
    let is_surveyed = all(ground.bin >= vec2(0.0)) && all(ground.bin <= bins);
    return vec4(mix(select(shot.floor_color, color, is_surveyed), vec3(0.25), 0.14 * line), 1.0);
}

struct Figure {
    @builtin(position) position: vec4<f32>,
    @location(0) texel: vec2<f32>,
    @location(1) @interpolate(flat) color: vec4<f32>,
    @location(2) @interpolate(flat) level: f32,
}

@vertex
fn figure_corner(
    @builtin(vertex_index) vertex: u32,
    @location(0) before: vec4<f32>,
    @location(1) after: vec4<f32>,
    @location(2) color: vec4<f32>,
    @location(3) sprite: u32,
) -> Figure {
    let stance = mix(before, after, shot.progress);
    let corner = quad_corner(vertex);
    let offset = (corner - 0.5) * shot.span * stance.w * vec2(select(1.0, -1.0, (sprite & 1u) != 0u), 1.0);
    let turned = cos(stance.z) * offset + sin(stance.z) * vec2(-offset.y, offset.x);
    let place = vec2<f32>(vec2(sprite / 2u % shot.across, sprite / 2u / shot.across));
    let pixels = max(shot.span * stance.w * shot.pixels_per_cell, 1.0);
    let level = clamp(floor(log2(shot.side / pixels) + 0.2), 0.0, shot.last_level);
    return Figure(on_screen(stance.xy + turned), (place + corner) / f32(shot.across), color, level);
}

@fragment
fn figure_color(figure: Figure) -> @location(0) vec4<f32> {
    let thin = textureSampleLevel(image, blending, figure.texel, figure.level);
    // A shape of a few pixels is made bolder, or it would fade into the floor.
    let texel = thin * min(1.0 + 0.4 * max(figure.level - 3.0, 0.0), 1.0 / max(thin.a, 0.01));
    return vec4(mix(texel.rgb, texel.r * figure.color.rgb + texel.g, figure.color.a), texel.a);
}
