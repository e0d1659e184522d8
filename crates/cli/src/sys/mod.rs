//! The system calls that have no safe wrapper.

mod arena;
mod process;
mod signals;

pub use arena::SharedArena;
pub use process::{as_owner_of, fork};
use rustix::time::{ClockId, clock_gettime};
pub use signals::{Signals, die_of, is_ignored, raise_unblocked, survive_file_size_limit};

/// Nanoseconds on the monotonic clock, as it is outside any time namespace.
pub fn now() -> u64 {
    static OFFSET: std::sync::LazyLock<u64> = std::sync::LazyLock::new(gyre_page::Process::read_clock_offset);
    read(ClockId::Monotonic).wrapping_sub(*OFFSET)
}

/// Of the calling thread.
pub fn cpu_time() -> u64 {
    read(ClockId::ThreadCPUTime)
}

fn read(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * crate::text::SECOND + time.tv_nsec as u64
}
