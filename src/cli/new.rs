//! `scentfield new`.

use super::say;
use scentfield::world::builtin::{self, Builtin};
use scentfield::{Error, Result};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const STARTER: Builtin = Builtin { file: "starter.toml", text: include_str!("starter.toml") };

#[derive(clap::Args)]
pub struct New {
    /// The file to write. It gets its ending if it lacks one
    name: PathBuf,
    /// Copy this built-in world, instead of the commented starter
    #[arg(long, value_name = "BUILTIN", value_parser = clap::builder::PossibleValuesParser::new(builtin::names()))]
    from: Option<String>,
}

impl New {
    pub fn run(self) -> Result<()> {
        let source = self.from.as_deref().and_then(builtin::find).unwrap_or(&STARTER);
        let ending = Path::new(source.file).extension().unwrap_or_default();
        let path = match self.name.extension().map(std::ffi::OsStr::to_ascii_lowercase) {
            Some(given) if given == ending => self.name,
            Some(given) if given == "toml" || given == "json" => {
                return Err(Error::Input(format!(
                    "this world is written in {0}, so its name must end in .{0}",
                    ending.display()
                )));
            }
            _ => self.name.with_added_extension(ending),
        };
        let mut file = std::fs::File::create_new(&path).map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => {
                Error::Input(format!("{} is there already; choose another name", path.display()))
            }
            _ => Error::writing(&path)(cause),
        })?;
        file.write_all(source.text.as_bytes())
            .inspect_err(|_| _ = std::fs::remove_file(&path))
            .map_err(Error::writing(&path))?;
        say(&format!("wrote {}. Watch it with `scentfield view`, or draw it with `scentfield render`", path.display()));
        Ok(())
    }
}
