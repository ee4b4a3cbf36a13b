//! A file that takes its name only when it is complete, so that a failure leaves an earlier one whole.

use crate::error::{Error, Result};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const PREFIX: &str = ".scentfield-";

pub struct PendingFile {
    path: PathBuf,
    writer: BufWriter<NamedTempFile>,
}

impl PendingFile {
    /// Makes any missing folders. Fails now if the file could not be written later.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        Self::with_prefix(path.into(), PREFIX)
    }

    /// For a large file that is written again and again. It first removes what killed writers of the same file left.
    pub fn create_tidily(path: &Path) -> Result<Self> {
        let name = blake3::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
        let prefix = format!("{PREFIX}{}-", &name.to_hex()[..12]);
        for entry in folder_of(path).read_dir().into_iter().flatten().flatten() {
            // A writer holds its lock for as long as it lives.
            let is_abandoned = || File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(&prefix) && is_abandoned() {
                _ = std::fs::remove_file(entry.path());
            }
        }
        let file = Self::with_prefix(path.into(), &prefix)?;
        // Where there are no locks, nothing is ever taken for abandoned.
        _ = file.writer.get_ref().as_file().try_lock();
        Ok(file)
    }

    fn with_prefix(path: PathBuf, prefix: &str) -> Result<Self> {
        let folder = folder_of(&path);
        let open = || {
            if path.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            std::fs::create_dir_all(folder)?;
            // Opened like any new file, so that it gets the usual permissions and not a temporary file's.
            tempfile::Builder::new().prefix(prefix).make_in(folder, |name| File::create_new(name))
        };
        let writer = BufWriter::new(open().map_err(Error::writing(&path))?);
        Ok(Self { path, writer })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.writer
    }

    pub fn write_with<T>(&mut self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<T>) -> Result<T> {
        write(&mut self.writer).map_err(Error::writing(&self.path))
    }

    /// Where it is until it is committed, for another program to write to.
    pub fn temporary_path(&self) -> &Path {
        self.writer.get_ref().path()
    }

    /// Writes out what is buffered, so that a full disk shows before any file is replaced.
    pub fn flush(&mut self) -> Result<()> {
        self.write_with(|writer| writer.flush())
    }

    /// Gives the file its name once its contents are on the disk, so that even a power cut leaves one file or the other.
    pub fn commit(self) -> Result<()> {
        let persist = || {
            let file = self.writer.into_inner()?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            // Not every system can sync a folder, and the file is whole either way.
            _ = File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all());
            Ok(())
        };
        persist().map_err(Error::writing(&self.path))
    }
}

/// The folder that the file at `path` is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
