//! A folder of PNG frames. They wait in a folder of their own, so that a failure leaves an earlier film whole.

use super::PendingFile;
use super::file::pending_folder;
use crate::error::{Error, Result};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Frames {
    folder: PathBuf,
    pending: TempDir,
    count: u32,
}

fn frame_path(folder: &Path, nth: u32) -> PathBuf {
    folder.join(format!("frame-{nth:06}.png"))
}

impl Frames {
    pub fn create(folder: &Path) -> Result<Self> {
        PendingFile::create(frame_path(folder, 0))?;
        Ok(Self { folder: folder.into(), pending: pending_folder(folder)?, count: 0 })
    }

    pub fn add(&mut self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        let written = File::create_new(frame_path(self.pending.path(), self.count)).and_then(|file| {
            let mut writer = BufWriter::new(file);
            write(&mut writer)?;
            writer.into_inner()?.sync_all()
        });
        written.map(|()| self.count += 1).map_err(Error::writing(&frame_path(&self.folder, self.count)))
    }

    pub fn finish(self) -> Result<()> {
        for nth in 0..self.count {
            let path = frame_path(&self.folder, nth);
            std::fs::rename(frame_path(self.pending.path(), nth), &path).map_err(Error::writing(&path))?;
        }
        // What is left of an earlier, longer film would play on as part of this one.
        (self.count..)
            .map(|nth| frame_path(&self.folder, nth))
            .take_while(|path| path.is_file())
            .try_for_each(|path| std::fs::remove_file(&path).map_err(Error::writing(&path)))
    }
}
