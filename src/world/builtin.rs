//! The worlds in `configs/`, which ship inside the binary.

macro_rules! configs {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*]
    };
}

/// Each built-in's name and text.
pub const ALL: &[(&str, &str)] = &configs!["ants", "forage", "ghosts", "heat", "maze", "swarm"];

pub fn find(name: &str) -> Option<&'static str> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}
