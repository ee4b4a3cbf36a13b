//! A file that takes its name only when it is complete, so that a failure leaves an earlier one whole.

use crate::error::{Error, Result};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub struct PendingFile {
    path: PathBuf,
    writer: BufWriter<NamedTempFile>,
}

impl PendingFile {
    /// Makes any missing folders. Fails now if the file could not be written later.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let open = || {
            if path.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            std::fs::create_dir_all(folder)?;
            // Opened like any new file, so that it gets the usual permissions and not a temporary file's.
            tempfile::Builder::new().prefix(".scentfield-").make_in(folder, |name| std::fs::File::create_new(name))
        };
        let writer = BufWriter::new(open().map_err(Error::writing(&path))?);
        Ok(Self { path, writer })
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

    /// The same contents, to be committed under another name in the same folder.
    pub fn renamed(self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    pub fn commit(self) -> Result<()> {
        let file = self.writer.into_inner().map_err(|error| error.into_error());
        file.and_then(|file| Ok(file.persist(&self.path).map(drop)?)).map_err(Error::writing(&self.path))
    }
}
