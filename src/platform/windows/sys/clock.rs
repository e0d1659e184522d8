//! The monotonic clock, which is the performance counter.

use std::sync::atomic::{AtomicU64, Ordering};

use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

pub const NANOS_PER_MILLI: u64 = 1_000_000;
pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The unit of most of Windows's times.
pub(super) const NANOS_PER_TICK: u64 = 100;
pub(super) const TICKS_PER_SECOND: u64 = NANOS_PER_SECOND / NANOS_PER_TICK;

/// Nanoseconds since an arbitrary moment, the same in every process.
#[inline]
pub fn now() -> u64 {
    let mut count = 0;
    // SAFETY: `count` is writable, and the call cannot fail.
    unsafe { QueryPerformanceCounter(&mut count) };
    let count = count as u64;
    match frequency() {
        // Nearly every machine has this one, which needs no division.
        TICKS_PER_SECOND => count * NANOS_PER_TICK,
        other => count / other * NANOS_PER_SECOND + count % other * NANOS_PER_SECOND / other,
    }
}

/// Counts in a second. It is fixed when the system starts.
#[inline]
fn frequency() -> u64 {
    static FREQUENCY: AtomicU64 = AtomicU64::new(0);
    if FREQUENCY.load(Ordering::Relaxed) == 0 {
        // libuv does so at the first `uv_hrtime` too.
        super::prepare_process();
        let mut frequency = 0;
        // SAFETY: `frequency` is writable, and the call cannot fail.
        unsafe { QueryPerformanceFrequency(&mut frequency) };
        FREQUENCY.store(frequency as u64, Ordering::Relaxed);
    }
    FREQUENCY.load(Ordering::Relaxed)
}
