use std::ffi::c_int;

use crate::abi::*;
use crate::ffi::convert::{required, status};
use crate::ffi::output::store;
use crate::monitor::{DelayMonitor, Delays};
use crate::raw::CStruct;

// SAFETY: C never allocates one, and sees no field of it.
unsafe impl CStruct for gyre_delay_t {
    type Inner = DelayMonitor;
}

/// Makes a histogram of how late the loop would be for a timer due every `resolution` nanoseconds:
/// zero for 10 ms, or from 1 µs to an hour. It starts out disabled, and never keeps the loop alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_create(
    r#loop: *mut uv_loop_t,
    resolution: u64,
    delay: *mut *mut gyre_delay_t,
) -> c_int {
    status(|| unsafe { give(delay, || DelayMonitor::create(required(r#loop)?, resolution)) })
}

/// Makes a frozen copy, which counts a stall still going on. Free it too. Safe from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_snapshot(
    delay: *const gyre_delay_t,
    snapshot: *mut *mut gyre_delay_t,
) -> c_int {
    status(|| unsafe { give(snapshot, || required(delay)?.snapshot()) })
}

unsafe fn give(
    output: *mut *mut gyre_delay_t,
    make: impl FnOnce() -> Result<Box<DelayMonitor>>,
) -> Result<()> {
    let output = unsafe { output.as_mut() }.ok_or(Error::EINVAL)?;
    *output = Box::into_raw(make()?).cast();
    Ok(())
}

/// Frees a histogram, on its loop's thread or after the loop has closed, or a snapshot, anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_free(delay: *mut gyre_delay_t) {
    if let Ok(delay) = unsafe { required(delay) } {
        delay.detach();
        // SAFETY: `give` made it from a box, and the loop no longer refers to it.
        drop(unsafe { Box::from_raw(delay.as_raw()) });
    }
}

/// Starts sampling. `UV_EINVAL` for a snapshot, or once the loop has closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_enable(delay: *mut gyre_delay_t) -> c_int {
    status(|| unsafe { required(delay) }?.set_enabled(true))
}

/// Stops sampling, and keeps what has been recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_disable(delay: *mut gyre_delay_t) -> c_int {
    status(|| unsafe { required(delay) }?.set_enabled(false))
}

/// Empties the histogram. This and the functions that read it are safe from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_reset(delay: *mut gyre_delay_t) -> c_int {
    status(|| unsafe { required(delay) }.map(|delay| delay.reset()))
}

unsafe fn figure<T: Default>(delay: *const gyre_delay_t, read: fn(&Delays) -> T) -> T {
    unsafe { required(delay) }.map(|delay| delay.read(read)).unwrap_or_default()
}

/// The number of samples.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_count(delay: *const gyre_delay_t) -> u64 {
    unsafe { figure(delay, Delays::count) }
}

/// The least delay in nanoseconds. Like the other figures, it is zero while there is no sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_min(delay: *const gyre_delay_t) -> u64 {
    unsafe { figure(delay, Delays::min) }
}

/// The greatest delay in nanoseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_max(delay: *const gyre_delay_t) -> u64 {
    unsafe { figure(delay, Delays::max) }
}

/// The mean delay in nanoseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_mean(delay: *const gyre_delay_t) -> f64 {
    unsafe { figure(delay, Delays::mean) }
}

/// The standard deviation in nanoseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_stddev(delay: *const gyre_delay_t) -> f64 {
    unsafe { figure(delay, Delays::standard_deviation) }
}

/// The delay that `percent` of the samples do not exceed, to within 1%. `UV_EINVAL` outside 0 to 100.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_delay_percentile(
    delay: *const gyre_delay_t,
    percent: f64,
    nanoseconds: *mut u64,
) -> c_int {
    status(|| unsafe { store(nanoseconds, required(delay)?.read(|delays| delays.percentile(percent))?) })
}
