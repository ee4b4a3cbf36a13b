//! Worlds with random slips in them are refused or compile to valid WGSL. Nothing panics.

use crate::shaders::modules;
use crate::support::*;
use scentfield::codegen::{Shape, compile};
use scentfield::layout::{Capacities, Layout, Limits};

const ODD: [&str; 24] = [
    "0",
    "-1",
    "1e38",
    "2147483647",
    "0.0",
    "true",
    "x",
    "id",
    "heading",
    "dx",
    "angle",
    "my.x",
    "tick",
    "(1 > 0)",
    "é",
    "here",
    "blocked()",
    "gumbel()",
    "sum_around(dist)",
    "wander()",
    "(1 / 0)",
    "(-2147483648)",
    "sqrt(-1)",
    "cells",
];

/// Replaces a few of the words in `text` by other words of it, or by odd values.
fn mutate(text: &str, seed: u64) -> String {
    let text: String = text.split_inclusive('\n').filter(|line| !line.starts_with("# ")).collect();
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let letters: Vec<char> = text.chars().collect();
    let mut parts: Vec<String> =
        letters.chunk_by(|a, b| is_word(*a) && is_word(*b)).map(|part| part.iter().collect()).collect();
    let words: Vec<usize> = (0..parts.len()).filter(|part| parts[*part].starts_with(is_word)).collect();
    let pick = |draw: usize, choices: usize| (noise(seed, draw, 9) * choices as f64) as usize;
    for slip in 0..=pick(0, 2) {
        let other = parts[words[pick(4 * slip + 1, words.len())]].clone();
        parts[words[pick(4 * slip + 2, words.len())]] =
            ODD.get(pick(4 * slip + 3, 2 * ODD.len())).map_or(other, |odd| (*odd).into());
    }
    parts.concat()
}

#[test]
fn slips_never_reach_the_shader_compiler() {
    let tries: u64 = std::env::var("SCENTFIELD_MUTATIONS").map_or(1500, |tries| tries.parse().unwrap());
    let mut texts: Vec<String> = test_worlds().iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    texts.extend(
        scentfield::world::builtin::ALL
            .iter()
            .filter(|builtin| builtin.file.ends_with(".toml"))
            .map(|builtin| builtin.text.to_owned()),
    );
    let mut accepted = 0;
    for seed in 0..tries {
        let text = mutate(&texts[seed as usize % texts.len()], seed);
        let attempt = || {
            let model = scentfield::load_text(&text, &[""; 0])?;
            let program = compile(&model, Shape::HARDWARE)?;
            Layout::new(&model, &program, Limits::TYPICAL, Capacities::at_start(&model))
                .require_fit(&model, Some(1 << 32))?;
            Ok::<_, scentfield::Error>(modules(&model, Shape::HARDWARE, Limits::TYPICAL))
        };
        match std::panic::catch_unwind(attempt) {
            Ok(Ok(_)) => accepted += 1,
            Ok(Err(error)) => assert_eq!(error.exit_status(), 2),
            Err(_) => panic!("seed {seed} made this world:\n{text}"),
        }
    }
    println!("{accepted} of {tries} were accepted");
    assert!(accepted > tries / 50);
}
