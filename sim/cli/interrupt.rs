//! Ctrl-C and SIGTERM end the program at once. The journal needs no tidying: it survives a kill.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Failure, output};

type Farewell = Box<dyn Fn() -> String + Send>;

static FAREWELL: Mutex<Option<Farewell>> = Mutex::new(None);

/// Set by either, so that a study records nothing that the interruption caused.
pub static STOP: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C exit with 130.
pub fn install() {
    // This fails only in a program that has a handler of its own, which then stays in charge.
    let _ = ctrlc::set_handler(|| {
        STOP.store(true, Ordering::SeqCst);
        exit();
    });
    #[cfg(unix)]
    take_commands_along();
}

/// Makes SIGTERM, which `kill`, `timeout` and Slurm send, stop outside placers too. SIGHUP is
/// left alone, since a handler would undo `nohup`.
#[cfg(unix)]
fn take_commands_along() {
    use signal_hook::{consts::SIGTERM, iterator::Signals, low_level::emulate_default_handler};
    // If any of this fails, SIGTERM still ends this process.
    let _ = std::thread::Builder::new().spawn(|| {
        if Signals::new([SIGTERM]).is_ok_and(|mut signals| signals.forever().next().is_some()) {
            STOP.store(true, Ordering::SeqCst);
            // Held to the end, so that the study does not take this for Ctrl-C.
            let _farewell = FAREWELL.lock();
            edgeplace::stop_commands();
            let _ = emulate_default_handler(SIGTERM);
        }
    });
}

/// Sets what Ctrl-C says from now on.
pub fn on_interrupt(farewell: impl Fn() -> String + Send + 'static) {
    *FAREWELL.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(farewell));
}

/// Ends the program as interrupted. Of two threads that get here, only the first speaks.
pub fn exit() -> ! {
    let farewell = FAREWELL.lock().unwrap_or_else(PoisonError::into_inner);
    let message = farewell.as_ref().map_or("stopped by Ctrl-C".into(), |say| say());
    let failure = Failure::Interrupted(message);
    output::report(&failure);
    edgeplace::stop_commands();
    std::process::exit(failure.exit_code().into())
}
