//! Pictures on their way to a file. Each is encoded on another thread while the next is being made.

use super::PendingFile;
use super::frames::Frames;
use super::gif::Gif;
use super::mp4::Mp4;
use crate::error::{Error, Result};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{RgbImage, RgbaImage, buffer::ConvertBuffer};
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One picture.
    Png,
    /// A folder of them.
    Frames,
    Gif,
    Mp4,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            _ if path.to_string_lossy().ends_with(std::path::is_separator) => Ok(Self::Frames),
            Some("png") => Ok(Self::Png),
            Some("gif") => Ok(Self::Gif),
            Some("mp4") => Ok(Self::Mp4),
            _ if path.is_dir() => Ok(Self::Frames),
            _ => Err(Error::Input(format!(
                "cannot render to `{}`: it must end in .png, .gif or .mp4, or in `/` for a folder of frames",
                path.display()
            ))),
        }
    }
}

enum Encoder {
    Png(PendingFile),
    Frames(Frames),
    Gif(Box<Gif>),
    Mp4(Mp4),
}

fn write_png(writer: &mut dyn Write, picture: &RgbaImage, effort: CompressionType) -> std::io::Result<()> {
    let opaque: RgbImage = picture.convert();
    let encoder = PngEncoder::new_with_quality(writer, effort, FilterType::Adaptive);
    opaque.write_with_encoder(encoder).map_err(std::io::Error::other)
}

impl Encoder {
    fn add(&mut self, picture: RgbaImage) -> Result<()> {
        match self {
            Self::Png(file) => file.write_with(|writer| write_png(writer, &picture, CompressionType::Default)),
            Self::Frames(frames) => frames.add(|writer| write_png(writer, &picture, CompressionType::Fast)),
            Self::Gif(gif) => gif.add(picture),
            Self::Mp4(mp4) => mp4.add(&picture),
        }
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Png(file) => file.commit(),
            Self::Frames(frames) => frames.finish(),
            Self::Gif(gif) => gif.finish(),
            Self::Mp4(mp4) => mp4.finish(),
        }
    }
}

/// Dropping one leaves any earlier file as it was.
pub struct Film {
    pictures: Option<SyncSender<RgbaImage>>,
    worker: Option<JoinHandle<Result<Encoder>>>,
    frames: u32,
}

impl Film {
    /// Fails now if the path cannot be written, or if ffmpeg is needed and missing.
    pub fn create(path: &Path, fps: f64) -> Result<Self> {
        let mut encoder = match Format::of(path)? {
            Format::Png => Encoder::Png(PendingFile::create(path)?),
            Format::Frames => Encoder::Frames(Frames::create(path)?),
            Format::Gif => Encoder::Gif(Box::new(Gif::create(path, fps)?)),
            Format::Mp4 => Encoder::Mp4(Mp4::create(path, fps)?),
        };
        let (pictures, waiting) = sync_channel(2);
        let worker = std::thread::spawn(move || {
            waiting.into_iter().try_for_each(|picture| encoder.add(picture)).map(|()| encoder)
        });
        Ok(Self { pictures: Some(pictures), worker: Some(worker), frames: 0 })
    }

    pub fn frames(&self) -> u32 {
        self.frames
    }

    /// All the pictures of a film have one size. This waits while two are queued.
    pub fn add(&mut self, picture: RgbaImage) -> Result<()> {
        if self.pictures.as_ref().is_some_and(|pictures| pictures.send(picture).is_ok()) {
            self.frames += 1;
            return Ok(());
        }
        self.join().map(drop)
    }

    /// Gives the file its name. With no frames, nothing is written.
    pub fn finish(mut self) -> Result<u32> {
        let encoder = self.join()?;
        if self.frames == 0 { Ok(0) } else { encoder.finish().map(|()| self.frames) }
    }

    fn join(&mut self) -> Result<Encoder> {
        self.pictures = None;
        let ended = self.worker.take().and_then(|worker| worker.join().ok());
        ended.unwrap_or_else(|| Err(Error::Unfinished("the encoder has failed".into())))
    }
}

impl Drop for Film {
    /// Waits, so that the temporary file is gone before the program is.
    fn drop(&mut self) {
        _ = self.join();
    }
}
