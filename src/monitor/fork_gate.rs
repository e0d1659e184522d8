//! Makes `fork` wait until no thread is inside a histogram, so that a child finds each one whole
//! and unlocked.
//!
//! A thread counts itself in and then looks for forks; a fork counts itself and then looks for
//! threads. With sequential consistency at least one of the two sees the other.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::abi::Result;
use crate::sys;

static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The forking thread may pass, since the program's own fork handlers run on it.
    static IS_FORKING: Cell<bool> = const { Cell::new(false) };
}

pub fn install() -> Result<()> {
    static INSTALLED: AtomicBool = AtomicBool::new(false);

    // Racing threads may both register, which the handlers allow for.
    if !INSTALLED.load(SeqCst) {
        sys::around_forks(close, reopen_in_parent, reopen_in_child)?;
        INSTALLED.store(true, SeqCst);
    }
    Ok(())
}

/// Runs `action` unless another thread is forking.
pub fn try_pass<T>(action: impl FnOnce() -> Option<T>) -> Option<T> {
    THREADS_INSIDE.fetch_add(1, SeqCst);
    let output = if FORKS.load(SeqCst) == 0 || IS_FORKING.get() { action() } else { None };
    THREADS_INSIDE.fetch_sub(1, SeqCst);
    output
}

extern "C" fn close() {
    IS_FORKING.set(true);
    FORKS.fetch_add(1, SeqCst);
    sys::time::wait_until(|| THREADS_INSIDE.load(SeqCst) == 0);
}

extern "C" fn reopen_in_parent() {
    IS_FORKING.set(false);
    FORKS.fetch_sub(1, SeqCst);
}

/// Other threads may have been counted while being turned away, and they are gone.
extern "C" fn reopen_in_child() {
    IS_FORKING.set(false);
    FORKS.store(0, SeqCst);
    THREADS_INSIDE.store(0, SeqCst);
}
