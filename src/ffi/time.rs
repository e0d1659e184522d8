use std::ffi::{c_int, c_uint};

use super::convert::status;
use super::output::{fill, store};
use crate::abi::*;
use crate::sys::{clock, time};

/// Nanoseconds since an arbitrary moment. It never goes back.
#[unsafe(no_mangle)]
pub extern "C" fn uv_hrtime() -> u64 {
    clock::now()
}

/// Reads the monotonic clock, or the time since 1970.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_clock_gettime(clock_id: uv_clock_id, ts: *mut uv_timespec64_t) -> c_int {
    status(
        || if ts.is_null() { Err(Error::EFAULT) } else { unsafe { store(ts, time::read_clock(clock_id)?) } },
    )
}

/// The time since 1970.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_gettimeofday(tv: *mut uv_timeval64_t) -> c_int {
    status(|| unsafe { fill(tv, time::time_of_day) })
}

/// Blocks the calling thread for `msec` milliseconds, whatever signals arrive.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn uv_sleep(msec: c_uint) {
    time::sleep(msec);
}
