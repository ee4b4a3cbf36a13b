//! Ctrl-C and SIGTERM, for commands that have something to put in order before they end.

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on the first signal only asks the command to end. A second ends it at once.
    pub fn catch() -> Self {
        let is_asked = Arc::new(AtomicBool::new(false));
        for signal in TERM_SIGNALS {
            // A signal that cannot be caught ends the process, which leaves every earlier file whole.
            _ = flag::register_conditional_default(*signal, is_asked.clone());
            _ = flag::register(*signal, is_asked.clone());
        }
        Self(is_asked)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Past `ulimit -f`, a write then fails as on a full disk. Otherwise a signal would end the process with no message.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}
