//! The WGSL in `shaders/`, cut into items so that a kernel takes only those that it mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

macro_rules! shader {
    ($name:literal) => {
        include_str!(concat!("../../shaders/", $name, ".wgsl"))
    };
}

/// Templates, in which `$` stands for what each copy is about.
pub const DEPOSIT: &str = shader!("deposit");
pub const DISTANCE: &str = shader!("distance");
pub const QUIET: &str = shader!("quiet");
pub const TALLY: &str = shader!("tally");

static FIXED: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    let files = [
        shader!("agent"),
        shader!("digest"),
        shader!("draw"),
        shader!("entry"),
        shader!("errand"),
        shader!("field"),
        shader!("frame"),
        shader!("grid"),
        shader!("line"),
        shader!("maths"),
        shader!("message"),
        shader!("random"),
        shader!("scan"),
        shader!("series"),
        shader!("share"),
        shader!("sum"),
        shader!("walk"),
    ];
    files.into_iter().for_each(|file| library.add(file));
    library
});

/// Top-level WGSL items by name.
#[derive(Clone, Default)]
pub struct Library {
    items: BTreeMap<String, String>,
}

impl Library {
    /// Adds the items in `text`. Each starts at the left margin; comments are dropped.
    pub fn add(&mut self, text: &str) {
        let mut current = String::new();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//")) {
            if !line.starts_with([' ', '}']) {
                let mut after_keyword = words(line).skip_while(|word| !["fn", "const", "struct", "var"].contains(word));
                let skipped = if after_keyword.next() == Some("var") { 1 } else { 0 };
                current = after_keyword.nth(skipped).unwrap_or_default().to_owned();
                self.items.insert(current.clone(), String::new());
            }
            self.items.entry(current.clone()).or_default().extend([line, "\n"]);
        }
    }

    /// `root` followed by every item that it needs, from this library or the fixed one, and all the words in them.
    pub fn gather(&self, root: &str) -> (String, BTreeSet<String>) {
        let mut text = root.to_owned();
        let mut seen = BTreeSet::new();
        let mut waiting = std::collections::VecDeque::from([root]);
        while let Some(item) = waiting.pop_front() {
            for word in words(item).filter(|word| seen.insert((*word).to_owned())) {
                if let Some(item) = self.items.get(word).or_else(|| FIXED.items.get(word)) {
                    text.push_str(item);
                    waiting.push_back(item);
                }
            }
        }
        (text, seen)
    }
}

/// The identifiers in `text`, apart from members after a `.`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_' && letter != '.');
    parts.filter_map(|path| path.split('.').next()).filter(|word| !word.is_empty())
}
