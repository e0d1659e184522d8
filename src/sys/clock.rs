//! The monotonic clock, and those of threads.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

pub const NANOS_PER_MILLI: u64 = 1_000_000;
pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Nanoseconds since an arbitrary moment, the same in every process.
#[inline]
pub fn now() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}

/// The CPU time of the thread that last claimed it.
#[derive(Default)]
pub struct ThreadClock(AtomicI32);

impl ThreadClock {
    pub fn claim(&self) {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is writable.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        self.0.store(clock, Relaxed);
    }

    /// In nanoseconds. It is zero if nobody has claimed it, or that thread has gone.
    pub fn time(&self) -> u64 {
        Some(self.0.load(Relaxed)).filter(|&clock| clock != 0).map_or(0, read)
    }
}

#[inline]
pub(super) fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable. If the call fails, it stays zero.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * NANOS_PER_SECOND + time.tv_nsec as u64
}
