//! The worlds in `configs/`, which ship inside the binary.

pub struct Builtin {
    pub file: &'static str,
    pub text: &'static str,
}

macro_rules! configs {
    ($($file:literal),*) => {
        [$(Builtin { file: $file, text: include_str!(concat!("../../configs/", $file)) }),*]
    };
}

pub const ALL: &[Builtin] = &configs![
    "ants.toml",
    "cafe.toml",
    "epidemic.toml",
    "evacuation.toml",
    "food-court.toml",
    "forage.toml",
    "forest-fire.toml",
    "ghosts.toml",
    "heat.toml",
    "library.toml",
    "life.toml",
    "mall.toml",
    "maze.toml",
    "schelling.toml",
    "shoe-store.toml",
    "small-town.json",
    "sugarscape.toml",
    "swarm.toml",
    "town.toml",
    "wolf-sheep.toml"
];

impl Builtin {
    pub fn name(&self) -> &'static str {
        self.file.split_once('.').map_or(self.file, |(name, _)| name)
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(Builtin::name)
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name() == name)
}
