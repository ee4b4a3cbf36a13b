//! Sweeps.

fn main() {}
