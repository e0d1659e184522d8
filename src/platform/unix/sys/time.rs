//! Clocks that programs read, and sleeping.

use std::ffi::c_uint;

use libc::timespec;

use super::clock::NANOS_PER_MILLI;
use super::thread::uncancellable;
use super::{cancellable, check, retry};
use crate::abi::*;

/// How long after its timeout a wait for events may end, on an idle machine.
pub const TIMEOUT_SLACK_NANOS: u64 = 0;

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
    let _ = retry(|| unsafe { cancellable::nanosleep(remaining, remaining) });
}

/// Sleeps for less than a second. Unlike `std::thread::sleep`, it survives a sandbox's refusal.
pub fn nap(nanos: u64) -> Result<()> {
    let duration = timespec { tv_sec: 0, tv_nsec: nanos as _ };
    // SAFETY: `duration` outlives the call, and what remains is not asked for.
    check(unsafe { cancellable::nanosleep(&duration, std::ptr::null_mut()) }).map(drop)
}

/// Waits for another thread to finish a few instructions.
///
/// It yields at first and then sleeps: a real-time thread that yields gives no turn to an ordinary one.
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    const YIELDS: usize = 16;
    const NAP_NANOS: u64 = 50_000;
    let mut rounds = 0;
    while !is_done() {
        rounds += 1;
        if rounds <= YIELDS || uncancellable(|| nap(NAP_NANOS)).is_err() {
            std::thread::yield_now();
        }
    }
}
