//! The files that a run leaves behind.

mod file;
mod picture;
mod results;

pub use file::PendingFile;
pub use picture::{fit, write_png};
pub(crate) use results::as_text;
pub use results::{Results, Summary};
