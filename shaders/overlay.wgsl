// egui's triangles. Colours are premultiplied, and blended as they are stored.

// The target's width and height in points.
@group(0) @binding(0) var<uniform> size: vec4<f32>;
@group(0) @binding(1) var blender: sampler;
@group(0) @binding(2) var image: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) texel: vec2<f32>,
    @location(1) tint: vec4<f32>,
}

@vertex
fn overlay_corner(@location(0) point: vec2<f32>, @location(1) texel: vec2<f32>, @location(2) tint: vec4<f32>) -> Corner {
    return Corner(vec4((point / size.xy - 0.5) * vec2(2.0, -2.0), 0.0, 1.0), texel, tint);
}

@fragment
fn overlay_color(corner: Corner) -> @location(0) vec4<f32> {
    return corner.tint * textureSample(image, blender, corner.texel);
}
