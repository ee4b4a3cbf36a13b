//! Any text, as a script or an expression, parses or gives messages that point into it.

#![no_main]

use scentfield::diagnostic::Sources;
use scentfield::script::{parse_expression, parse_script};
use scentfield::world::Text;

libfuzzer_sys::fuzz_target!(|script: &str| {
    let mut sources = Sources::default();
    let text = Text::file(script, sources.add("script", script));
    let mut errors = parse_script(&text).err().unwrap_or_default();
    errors.extend(parse_expression(&text).err());
    for error in &errors {
        assert!(script.get(error.span.start..error.span.end).is_some(), "{error:?}");
    }
    sources.errors(&errors);
});
