//! A file that takes its name only when it is complete, so that a failure leaves an earlier one whole.

use crate::error::{Error, Result};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::{TempDir, TempPath};

const PREFIX: &str = ".scentfield-";

pub struct PendingFile {
    path: PathBuf,
    /// Where `path` leads, if it is a link.
    target: PathBuf,
    writer: BufWriter<File>,
    temporary: TempPath,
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
        for entry in folder_of(&target_of(path)).read_dir().into_iter().flatten().flatten() {
            // A writer holds its lock for as long as it lives.
            let is_abandoned = || File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(&prefix) && is_abandoned() {
                _ = std::fs::remove_file(entry.path());
            }
        }
        let file = Self::with_prefix(path.into(), &prefix)?;
        // Where there are no locks, nothing is ever taken for abandoned.
        _ = file.writer.get_ref().try_lock();
        Ok(file)
    }

    fn with_prefix(path: PathBuf, prefix: &str) -> Result<Self> {
        let target = target_of(&path);
        let folder = folder_of(&target);
        let open = || {
            match path.metadata() {
                Ok(found) if found.is_dir() => return Err(std::io::ErrorKind::IsADirectory.into()),
                // Renaming would put an ordinary file in the place of, say, /dev/null.
                Ok(found) if !found.is_file() => {
                    return Err(std::io::Error::other("it is a pipe or a device, not a file"));
                }
                _ => std::fs::create_dir_all(folder)?,
            }
            // Opened like any new file, so that it gets the usual permissions and not a temporary file's.
            tempfile::Builder::new().prefix(prefix).make_in(folder, |name| File::create_new(name))
        };
        // Apart, so that messages do not name the temporary file.
        let (file, temporary) = open().map_err(Error::writing(&path))?.into_parts();
        Ok(Self { path, target, writer: BufWriter::new(file), temporary })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.writer
    }

    pub fn write_with<T>(&mut self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<T>) -> Result<T> {
        write(&mut self.writer).map_err(Error::writing(&self.path))
    }

    /// Where it is until it is committed, for another program to write to.
    pub fn temporary_path(&self) -> &Path {
        &self.temporary
    }

    /// Puts its contents on the disk, so that a full one shows before any file is replaced.
    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().and_then(|()| self.writer.get_ref().sync_all()).map_err(Error::writing(&self.path))
    }

    /// Gives the file its name once its contents are on the disk, so that even a power cut leaves one file or the other.
    pub fn commit(self) -> Result<()> {
        Self::commit_all([self])
    }

    /// For files that belong together: none takes its name until all are on the disk. They then do so in order.
    pub fn commit_all(files: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut files: Vec<Self> = files.into_iter().collect();
        files.iter_mut().try_for_each(Self::flush)?;
        for file in files {
            file.temporary.persist(&file.target).map_err(|failed| Error::writing(&file.path)(failed.error))?;
            // Not every system can sync a folder, and the file is whole either way.
            _ = File::open(folder_of(&file.target)).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

/// A hidden folder inside `folder`, for more pending files than can be kept open. It goes when it is dropped.
pub(super) fn pending_folder(folder: &Path) -> Result<TempDir> {
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder).map_err(Error::writing(folder))
}

/// A link stays a link, and the file that it leads to is replaced.
fn target_of(path: &Path) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.into())
}

/// The folder that the file at `path` is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
