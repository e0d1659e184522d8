//! The primitives under the concurrent protocols. The models swap this module for loom's.

pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};
pub use std::sync::{Condvar, Mutex, MutexGuard, OnceLock};

/// A `SeqCst` fence straight after an atomic read-modify-write, which on x86 is one already.
#[inline(always)]
pub fn fence_after_update() {
    if cfg!(target_arch = "x86_64") {
        std::sync::atomic::compiler_fence(Ordering::SeqCst);
    } else {
        fence(Ordering::SeqCst);
    }
}
