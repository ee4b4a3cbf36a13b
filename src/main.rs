//! The `scentfield` command.

mod cli;

fn main() -> std::process::ExitCode {
    quiet_mesa();
    cli::main()
}

/// With no desktop session, Mesa's device-selection layer prints two lines of "error: XDG_RUNTIME_DIR is
/// invalid" on every start. Scentfield chooses its own adapter, and only the environment turns the layer off.
#[allow(unsafe_code)]
fn quiet_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        // SAFETY: this runs first in `main`, so no other thread can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
