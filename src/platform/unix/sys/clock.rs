//! The monotonic clock.
//!
//! It can stand still or run fast under libfaketime, and step back in a new time namespace or after a
//! restore from a checkpoint. So no loop may wait for it to move, and differences saturate.

pub const NANOS_PER_MILLI: u64 = 1_000_000;
pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Nanoseconds since an arbitrary moment, the same in every process.
#[inline]
pub fn now() -> u64 {
    read(super::MONOTONIC_CLOCK)
}

#[inline]
pub(in crate::platform) fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable. If the call fails, it stays zero.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * NANOS_PER_SECOND + time.tv_nsec as u64
}

pub fn to_timespec(nanos: u64) -> libc::timespec {
    libc::timespec { tv_sec: (nanos / NANOS_PER_SECOND) as _, tv_nsec: (nanos % NANOS_PER_SECOND) as _ }
}
