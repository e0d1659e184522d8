//! The system calls that have no safe wrapper.

mod arena;
mod signals;

pub use arena::SharedArena;
pub use signals::{Signals, die_of, raise_unblocked};

/// Nanoseconds on the clock that pages use.
pub fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec as u64 * crate::text::SECOND + time.tv_nsec as u64
}
