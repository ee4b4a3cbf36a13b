//! Everything that a world is made from, so that it can be hashed, saved, and checked again with no disk.

use std::collections::BTreeMap;
use std::io::Result;
use std::path::PathBuf;
use std::sync::Arc;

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
        let bytes: Arc<[u8]> = super::bytes::read_side_file(&self.folder.join(file))?.into();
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
