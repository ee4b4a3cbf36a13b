//! Everything that a world is made from, so that it can be hashed, saved, and checked again with no disk.

use std::collections::BTreeMap;
use std::io::{Error, ErrorKind, Read, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest world file or text map, in bytes.
const LARGEST_TEXT: u64 = 1 << 30;

#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// The world file, as messages name it, and its contents.
    pub name: String,
    pub text: Arc<str>,
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// The side files that have been read, by their paths as the world writes them.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// Each `NAME=VALUE`, in order.
    pub settings: Vec<String>,
}

impl Recipe {
    /// A side file's contents. Each is read from the disk once at most.
    pub fn read(&mut self, file: &str) -> Result<Arc<[u8]>> {
        if let Some(bytes) = self.files.get(file) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = read_bytes(&self.folder.join(file))?.into();
        self.files.insert(file.into(), bytes.clone());
        Ok(bytes)
    }

    /// A side file's path, for messages.
    pub fn path(&self, file: &str) -> String {
        self.folder.join(file).display().to_string()
    }

    /// Adds a setting, unless it is in force already. A parameter keeps only its latest, so a slider adds just one.
    pub fn add_setting(&mut self, setting: &str) {
        let key = key_of(setting);
        match self.settings.iter().rposition(|known| key_of(known) == key) {
            Some(at) if self.settings[at] == setting => {}
            Some(at) if key[0] == "params" && !self.settings[at].contains('{') => self.settings[at] = setting.into(),
            _ => self.settings.push(setting.into()),
        }
    }

    /// Feeds `hasher` with all that decides the world. Where its files lie does not.
    pub fn digest(&self, hasher: &mut blake3::Hasher) {
        let mut part = |bytes: &[u8]| _ = hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        part(self.text.as_bytes());
        part(&(self.files.len() as u64).to_le_bytes());
        self.files.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]).for_each(&mut part);
        self.settings.iter().for_each(|setting| part(setting.as_bytes()));
    }
}

/// The path of the key that `NAME=VALUE` sets.
pub fn key_of(setting: &str) -> Vec<&str> {
    let mut path: Vec<&str> =
        setting.split_once('=').map_or(setting, |(name, _)| name).split('.').map(str::trim).collect();
    if path.len() == 1 && !["schedule", "arrivals", "rules"].contains(&path[0]) {
        path.insert(0, "params");
    }
    path
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    // A device or a pipe has no length, and may have no end.
    let most = file.metadata()?.len().max(LARGEST_TEXT);
    file.take(most + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> Error {
    Error::other("it is larger than the limit of 1 GiB")
}

/// UTF-8 text, without its byte-order mark.
pub fn as_text(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > LARGEST_TEXT {
        return Err(too_large());
    }
    let text = str::from_utf8(bytes).map_err(|_| Error::new(ErrorKind::InvalidData, "it is not valid UTF-8"))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).into())
}
