//! What each key of a world file decides, and so whether it can change once the world is running.

const LOOKS: [&str; 8] = ["color", "colors", "shape", "sprite", "size", "carries", "scale", "range"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Only how the world is drawn.
    Look,
    /// Tick 0, or the very shape of the state. It keeps the value that it had then.
    Start,
    /// The value of the named parameter.
    Parameter(String),
    /// A number that kernels read from a buffer, or that only the CPU reads.
    Dial,
    /// What agents of the named kind are born with.
    Newborn(String),
    /// Anything else, which may be compiled into kernels.
    Code,
}

/// The role of the key at `path`, in which an item of a list goes by its number.
pub fn role(path: &[&str]) -> Role {
    match path {
        ["view" | "$schema", ..] | ["params", _, "min" | "max" | "step"] | ["kinds", _, "poses", _, ..] => Role::Look,
        ["kinds" | "fields", _, key, ..] if LOOKS.contains(key) => Role::Look,
        ["params", name, ..] => Role::Parameter((*name).into()),
        ["world", "friction" | "ticks" | "sample"]
        | ["fields", _, "spread" | "decay"]
        | ["kinds", _, "speed"]
        | ["arrivals", _, "rate"]
        | ["schedule", _, "at" | "every" | "skip" | "drop_after"] => Role::Dial,
        // A list of sources holds selections, and a table of them holds strengths.
        ["fields", _, "sources", source] if source.parse::<usize>().is_err() => Role::Dial,
        ["world", "stop"] => Role::Code,
        ["world" | "legend" | "plan", ..]
        | ["fields", _, "init"]
        | ["kinds", _, "count" | "density" | "positions" | "where" | "solid" | "heatmap", ..] => Role::Start,
        ["kinds", kind, "vars", ..] => Role::Newborn((*kind).into()),
        _ => Role::Code,
    }
}

/// Whether the key at `path` names a side file whose contents shape the run.
pub fn names_a_file(path: &[&str]) -> bool {
    matches!(path, ["world", "map_file"] | ["fields", _, "file"] | ["arrivals", _, "rate_file"])
}

/// Whether the order of the keys in the table at `path` affects a run.
pub fn is_ordered(path: &[&str]) -> bool {
    matches!(
        path,
        ["kinds" | "fields" | "metrics"]
            | ["world", "vars"]
            | ["kinds", _, "vars" | "poses" | "on" | "offers"]
            | [.., "rules", _, "inputs" | "outputs"]
    )
}
