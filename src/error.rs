//! What can go wrong, sorted by who can fix it.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Mistakes in a world file, already laid out with file, line and marked text.
    #[error("{0}")]
    World(String),
    /// A bad argument, or a world past a stated limit.
    #[error("error: {0}")]
    Input(String),
    /// A script failed while running. Laid out like [`Error::World`].
    #[error("{0}")]
    Script(String),
    /// No adapter, a lost device, or memory running out.
    #[error("error: {0}")]
    Gpu(String),
    /// Work that was cut short, or that failed in part.
    #[error("error: {0}")]
    Unfinished(String),
    #[error("error: cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: std::io::Error },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The command line's exit status: 2 for bad input, 1 for any other failure.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::World(_) | Self::Input(_) => 2,
            Self::Script(_) | Self::Gpu(_) | Self::Unfinished(_) | Self::Write { .. } => 1,
        }
    }

    pub fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }
}
