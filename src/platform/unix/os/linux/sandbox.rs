//! Whether system calls are being filtered.

use std::sync::atomic::{AtomicBool, Ordering};

/// Whether the calling thread has a seccomp filter, which may kill for a call that it does not know.
///
/// A program can install one at any time, so this asks anew until it finds one. It asks through `prctl`,
/// which a filter must allow for libuv's pool to name its threads.
pub fn is_sandboxed() -> bool {
    static WAS_FOUND: AtomicBool = AtomicBool::new(false);
    // SAFETY: this option takes no argument.
    let is_found = WAS_FOUND.load(Ordering::Relaxed) || unsafe { libc::prctl(libc::PR_GET_SECCOMP) } != 0;
    if is_found {
        WAS_FOUND.store(true, Ordering::Relaxed);
    }
    is_found
}
