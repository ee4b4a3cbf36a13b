//! GIF. A frame holds only the pixels that changed, with a palette made for those.

use super::PendingFile;
use crate::error::{Error, Result};
use image::{Rgba, RgbaImage};
use std::collections::HashMap;
use std::path::Path;

/// Browsers slow a faster GIF right down.
const MOST_FPS: f64 = 50.0;
const CLEAR: u8 = 255;
/// A pixel is left as it is while no channel is further than this from what it should be.
const TOLERANCE: u8 = 5;

pub struct Gif {
    file: PendingFile,
    fps: f64,
    frames: u32,
    /// What a viewer shows so far. The encoder's buffer is emptied into the file after each frame.
    started: Option<(RgbaImage, gif::Encoder<Vec<u8>>)>,
}

impl Gif {
    pub fn create(path: &Path, fps: f64) -> Result<Self> {
        if fps > MOST_FPS {
            return Err(Error::Input(format!("a GIF plays at most {MOST_FPS} frames a second; use .mp4 for {fps}")));
        }
        Ok(Self { file: PendingFile::create(path)?, fps, frames: 0, started: None })
    }

    pub fn add(&mut self, picture: RgbaImage) -> Result<()> {
        // Delays are whole hundredths of a second, so they vary to keep the rate.
        let [start, end] = [0, 1].map(|next| (100.0 * f64::from(self.frames + next) / self.fps).round());
        self.frames += 1;
        let (width, height) = (picture.width() as u16, picture.height() as u16);
        self.file.write_with(|writer| {
            let (shown, encoder) = match &mut self.started {
                Some(started) => started,
                empty => {
                    let mut encoder =
                        gif::Encoder::new(Vec::new(), width, height, &[]).map_err(std::io::Error::other)?;
                    encoder.set_repeat(gif::Repeat::Infinite).map_err(std::io::Error::other)?;
                    empty.insert((RgbaImage::new(picture.width(), picture.height()), encoder))
                }
            };
            let (indexes, palette) = changes(shown, &picture);
            let mut frame = gif::Frame::from_palette_pixels(width, height, indexes, palette, Some(CLEAR));
            (frame.delay, frame.dispose) = ((end - start) as u16, gif::DisposalMethod::Keep);
            encoder.write_frame(&frame).map_err(std::io::Error::other)?;
            writer.write_all(&std::mem::take(encoder.get_mut()))
        })
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some((_, encoder)) = self.started {
            self.file.write_with(|writer| writer.write_all(&encoder.into_inner().map_err(std::io::Error::other)?))?;
        }
        self.file.commit()
    }
}

/// The indexes and palette that bring `shown` close to `picture`.
fn changes(shown: &mut RgbaImage, picture: &RgbaImage) -> (Vec<u8>, Vec<u8>) {
    let error = |a: &Rgba<u8>, b: &Rgba<u8>| (0..4).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0);
    // Near colours count as one, so that each is looked up once.
    let key = |pixel: &Rgba<u8>| u32::from_le_bytes(pixel.0) & 0x00fc_fcfc;
    let changed: Vec<(usize, &Rgba<u8>)> = picture
        .pixels()
        .enumerate()
        .zip(shown.pixels())
        .filter(|((_, new), old)| error(new, old) > TOLERANCE)
        .map(|(new, _)| new)
        .collect();
    let mut counts: HashMap<u32, (u32, Rgba<u8>)> = HashMap::new();
    for run in changed.chunk_by(|a, b| key(a.1) == key(b.1)) {
        counts.entry(key(run[0].1)).or_insert((0, *run[0].1)).0 += run.len() as u32;
    }
    let mut colors: Vec<(u32, Rgba<u8>)> = counts.into_values().collect();
    colors.sort_unstable_by_key(|(_, color)| key(color).wrapping_mul(0x9e37_79b9));
    let (mut palette, index): (Vec<u8>, HashMap<u32, u8>) = if colors.len() <= CLEAR.into() {
        (
            colors.iter().flat_map(|(_, color)| &color.0[..3]).copied().collect(),
            colors.iter().map(|(_, color)| key(color)).zip(0..).collect(),
        )
    } else {
        // By the root of their counts, so that a few small agents hold their own against a wide background.
        let weighted = colors.iter().flat_map(|(count, color)| std::iter::repeat_n(color.0, count.isqrt() as usize));
        let samples: Vec<u8> = weighted.cycle().take(1 << 16).flatten().collect();
        let quantiser = color_quant::NeuQuant::new(2, CLEAR.into(), &samples);
        (
            quantiser.color_map_rgb(),
            colors.iter().map(|(_, color)| (key(color), quantiser.index_of(&color.0) as u8)).collect(),
        )
    };
    palette.resize(3 * 256, 0);
    let mut indexes = vec![CLEAR; picture.len() / 4];
    for run in changed.chunk_by(|a, b| key(a.1) == key(b.1)) {
        let nearest = index[&key(run[0].1)];
        let [red, green, blue] = [0, 1, 2].map(|channel| palette[3 * usize::from(nearest) + channel]);
        for (at, wanted) in run {
            let old = &mut shown[(*at as u32 % picture.width(), *at as u32 / picture.width())];
            if error(&Rgba([red, green, blue, 255]), wanted) < error(old, wanted) {
                (*old, indexes[*at]) = (Rgba([red, green, blue, 255]), nearest);
            }
        }
    }
    (indexes, palette)
}
