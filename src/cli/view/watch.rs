//! Notices when a world's files are saved.

use super::link::Order;
use notify::{RecursiveMode, Watcher};
use scentfield::Model;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

/// Sends [`Order::Reload`] until it is dropped. Folders are watched, because editors save by renaming a new file.
pub fn watch(file: &Path, model: &Model, orders: Sender<Order>) -> notify::Result<impl Watcher + use<>> {
    let side_files = model.recipe.files.keys().map(|name| model.recipe.folder.join(name));
    let files: BTreeSet<PathBuf> =
        side_files.chain([file.to_owned()]).filter_map(|path| path.canonicalize().ok()).collect();
    let folders: BTreeSet<PathBuf> = files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_save = |event: notify::Event| {
            (event.kind.is_modify() || event.kind.is_create()) && event.paths.iter().any(|path| files.contains(path))
        };
        if event.is_ok_and(is_save) {
            _ = orders.send(Order::Reload);
        }
    })?;
    folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive)).map(|()| watcher)
}
