//! Decoding a PNG or PGM, once its size is known to be acceptable.

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};
use std::io::{Cursor, ErrorKind};

const MOST_PIXELS: u64 = 1 << 28;

/// `check_size` sees the width and height before any pixel is unpacked. The error is the cause, in words.
pub fn decode(bytes: &[u8], check_size: impl Fn([usize; 2]) -> Result<(), String>) -> Result<DynamicImage, String> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    let decoder = reader.into_decoder().map_err(cause)?;
    let (width, height) = decoder.dimensions();
    check_size([width as usize, height as usize])?;
    let pixels = u64::from(width) * u64::from(height);
    if !(1..=MOST_PIXELS).contains(&pixels) {
        return Err(format!("it is {width} by {height} pixels, and a picture can have from 1 to {MOST_PIXELS}"));
    }
    // The decoder aborts when memory runs out, so ask first, with room for a converted copy.
    let needed = decoder.total_bytes() + 4 * pixels;
    if std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(needed as usize).is_err() {
        return Err(format!("there is not enough memory to unpack its {width} by {height} pixels"));
    }
    DynamicImage::from_decoder(decoder).map_err(cause)
}

fn cause(error: ImageError) -> String {
    match error {
        ImageError::Unsupported(error) => format!("save it as a PNG ({error})"),
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => "it is cut short".into(),
        other => format!("it is damaged ({other})"),
    }
}
