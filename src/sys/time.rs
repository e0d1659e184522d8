//! Clocks that programs read, and sleeping.

use std::ffi::{c_int, c_uint};

use libc::timespec;

use super::clock::NANOS_PER_MILLI;
use super::{check, retry};
use crate::abi::*;

// Cancelling a thread unwinds out of this, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn nanosleep(duration: *const timespec, remaining: *mut timespec) -> c_int;
}

pub fn read_clock(clock: uv_clock_id) -> Result<uv_timespec64_t> {
    let clock = match clock {
        _ if clock == UV_CLOCK_MONOTONIC as uv_clock_id => libc::CLOCK_MONOTONIC,
        _ if clock == UV_CLOCK_REALTIME as uv_clock_id => libc::CLOCK_REALTIME,
        _ => return Err(Error::EINVAL),
    };
    let mut time = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    check(unsafe { libc::clock_gettime(clock, &mut time) })?;
    Ok(uv_timespec64_t { tv_sec: time.tv_sec, tv_nsec: time.tv_nsec as i32 })
}

pub fn time_of_day() -> Result<uv_timeval64_t> {
    let time = read_clock(UV_CLOCK_REALTIME as uv_clock_id)?;
    Ok(uv_timeval64_t { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 })
}

/// Signals do not shorten it.
pub fn sleep(millis: c_uint) {
    let nanos = u64::from(millis % 1000) * NANOS_PER_MILLI;
    let mut remaining = timespec { tv_sec: (millis / 1000).into(), tv_nsec: nanos as _ };
    let remaining = &raw mut remaining;
    // SAFETY: the two arguments may be the same struct. With a valid duration, only a signal fails the call.
    let _ = retry(|| unsafe { nanosleep(remaining, remaining) });
}
