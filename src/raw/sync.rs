//! The primitives under the concurrent protocols. The models swap this module for loom's.

pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};
pub use std::sync::{Condvar, Mutex, MutexGuard, OnceLock};
pub use std::thread::yield_now;
