//! The files that a run leaves behind.

mod file;
mod film;
mod frames;
mod gif;
mod logs;
mod mp4;
mod results;

pub use file::{PendingFile, folder_of};
pub use film::{Film, Format};
pub use logs::Logs;
pub(crate) use logs::spool;
pub use mp4::ENCODING;
pub(crate) use results::as_text;
pub use results::{Results, Summary};
