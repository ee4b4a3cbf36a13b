//! The files that a run leaves behind.

mod file;
mod film;
mod gif;
mod mp4;
mod results;

pub use file::PendingFile;
pub use film::{Film, Format};
pub use mp4::ENCODING;
pub(crate) use results::as_text;
pub use results::{Results, Summary};
