//! Any bytes, as a world file, are refused as bad input or become kernels.

#![no_main]

use scentfield::codegen::{Shape, compile};
use scentfield::layout::{Capacities, Layout, Limits};
use scentfield::world::{Document, as_text};

fn check(text: &str) -> scentfield::Result<()> {
    let name = if text.starts_with('{') { "world.json" } else { "world.toml" };
    let model = scentfield::check(Document::parse(name, text, "".as_ref())?)?;
    model.sources.warnings(&model.warnings);
    let program = compile(&model, Shape::HARDWARE)?;
    Layout::new(&model, &program, Limits::TYPICAL, Capacities::at_start(&model)).require_fit(&model, None)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Err(error)) = as_text(bytes).map(|text| check(&text)) {
        assert_eq!(error.exit_status(), 2, "{error}");
    }
});
