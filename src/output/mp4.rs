//! H.264 through ffmpeg. It is started with no shell, and the only name that it sees is a temporary one.

use super::PendingFile;
use crate::error::{Error, Result};
use image::RgbaImage;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// What ffmpeg is told after its input. Players assume BT.709, which is not ffmpeg's own default.
pub const ENCODING: &str = "-vf scale=out_color_matrix=bt709 -c:v libx264 -preset fast -crf 20 -pix_fmt yuv420p \
    -colorspace bt709 -color_primaries bt709 -color_trc bt709 -movflags +faststart -f mp4 -y";

pub struct Mp4 {
    /// Before the file, so that ffmpeg has ended when that is removed.
    ffmpeg: Option<Ffmpeg>,
    file: PendingFile,
    path: PathBuf,
    fps: f64,
}

struct Ffmpeg {
    child: Child,
    messages: std::fs::File,
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Ffmpeg {
    /// Waits for it to end, and gives its own words if it failed.
    fn end(mut self) -> std::io::Result<()> {
        let status = self.child.wait()?;
        let mut said = Vec::new();
        self.messages.rewind().and_then(|()| self.messages.read_to_end(&mut said))?;
        // It reports a full disk at the very end, and still exits with 0.
        match String::from_utf8_lossy(&said).lines().next() {
            Some(cause) => Err(std::io::Error::other(format!("ffmpeg says: {cause}"))),
            None if status.success() => Ok(()),
            None => Err(std::io::Error::other(format!("ffmpeg ended with {status}"))),
        }
    }
}

impl Mp4 {
    pub fn create(path: &Path, fps: f64) -> Result<Self> {
        let cause = match Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).stdin(Stdio::null()).output() {
            Ok(listed) if String::from_utf8_lossy(&listed.stdout).contains("libx264") => {
                return Ok(Self { ffmpeg: None, file: PendingFile::create(path)?, path: path.to_owned(), fps });
            }
            Ok(_) => "the one on PATH has no libx264".into(),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => "it is not on PATH".into(),
            Err(cause) => format!("it does not start: {cause}"),
        };
        Err(Error::Unfinished(format!(
            "an MP4 needs ffmpeg, and {cause}. Install it (on Debian, `sudo apt-get install ffmpeg`), or write a .gif"
        )))
    }

    fn start(&self, picture: &RgbaImage) -> std::io::Result<Ffmpeg> {
        let (messages, temporary) = (tempfile::tempfile()?, std::path::absolute(self.file.temporary_path())?);
        let mut command = Command::new("ffmpeg");
        command.args(["-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb0", "-framerate", &self.fps.to_string()]);
        command.args(["-s", &format!("{}x{}", picture.width(), picture.height()), "-i", "pipe:0"]);
        command.args(ENCODING.split_whitespace()).arg(Path::new(".").join(temporary.file_name().unwrap_or_default()));
        command.current_dir(temporary.parent().unwrap_or(Path::new(".")));
        // Ctrl-C must reach only this program, which then lets ffmpeg finish the file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x200); // CREATE_NEW_PROCESS_GROUP
        let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?).spawn()?;
        Ok(Ffmpeg { child, messages })
    }

    pub fn add(&mut self, picture: &RgbaImage) -> Result<()> {
        let mut ffmpeg =
            self.ffmpeg.take().map_or_else(|| self.start(picture), Ok).map_err(Error::writing(&self.path))?;
        if let Some(Err(cause)) = ffmpeg.child.stdin.as_mut().map(|input| input.write_all(picture)) {
            return ffmpeg.end().and(Err(cause)).map_err(Error::writing(&self.path));
        }
        self.ffmpeg = Some(ffmpeg);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.ffmpeg.map_or(Ok(()), Ffmpeg::end).map_err(Error::writing(&self.path))?;
        self.file.commit()
    }
}
