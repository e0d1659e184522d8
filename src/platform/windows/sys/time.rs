//! Clocks that programs read, and sleeping.

use std::ffi::c_uint;
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::SystemInformation::GetSystemTimePreciseAsFileTime;
use windows_sys::Win32::System::Threading::{INFINITE, Sleep};

use super::clock::{self, NANOS_PER_MILLI, NANOS_PER_SECOND, NANOS_PER_TICK, TICKS_PER_SECOND};
use crate::abi::*;

/// Windows counts from 1601.
const SECONDS_BEFORE_1970: i64 = 11_644_473_600;

/// How long after its timeout a wait for events may end. Timeouts expire at a clock tick, of which there are 64 a second.
pub const TIMEOUT_SLACK_NANOS: u64 = NANOS_PER_SECOND / 64;

pub(super) fn ticks(time: FILETIME) -> u64 {
    u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)
}

pub fn read_clock(clock: uv_clock_id) -> Result<uv_timespec64_t> {
    if clock == UV_CLOCK_MONOTONIC as uv_clock_id {
        let now = clock::now();
        Ok(uv_timespec64_t {
            tv_sec: (now / NANOS_PER_SECOND) as i64,
            tv_nsec: (now % NANOS_PER_SECOND) as i32,
        })
    } else if clock == UV_CLOCK_REALTIME as uv_clock_id {
        let mut time = FILETIME::default();
        // SAFETY: `time` is writable.
        unsafe { GetSystemTimePreciseAsFileTime(&mut time) };
        Ok(uv_timespec64_t {
            tv_sec: (ticks(time) / TICKS_PER_SECOND) as i64 - SECONDS_BEFORE_1970,
            tv_nsec: (ticks(time) % TICKS_PER_SECOND * NANOS_PER_TICK) as i32,
        })
    } else {
        Err(Error::EINVAL)
    }
}

pub fn time_of_day() -> Result<uv_timeval64_t> {
    let time = read_clock(UV_CLOCK_REALTIME as uv_clock_id)?;
    Ok(uv_timeval64_t { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 })
}

/// The timeout for a wait that should last until `deadline`. The wait may still end up to a clock tick early.
pub(super) fn millis_until(deadline: u64) -> u32 {
    deadline.saturating_sub(clock::now()).div_ceil(NANOS_PER_MILLI).min((INFINITE - 1).into()) as u32
}

/// It never returns early, though `Sleep` can.
pub fn sleep(millis: c_uint) {
    let deadline = clock::now() + u64::from(millis) * NANOS_PER_MILLI;
    loop {
        // SAFETY: it takes no pointer.
        unsafe { Sleep(millis_until(deadline)) };
        if clock::now() >= deadline {
            return;
        }
    }
}

/// Sleeps on a high-resolution timer, where `Sleep` would last until the next clock tick.
pub fn nap(nanos: u64) -> Result<()> {
    std::thread::sleep(Duration::from_nanos(nanos));
    Ok(())
}

/// Waits for another thread to finish a few instructions.
///
/// It yields at first and then sleeps: yielding gives no turn to a thread that is queued on another CPU.
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    const YIELDS: usize = 16;
    const NAP_NANOS: u64 = 50_000;
    let mut rounds = 0;
    while !is_done() {
        rounds += 1;
        if rounds <= YIELDS || nap(NAP_NANOS).is_err() {
            std::thread::yield_now();
        }
    }
}
