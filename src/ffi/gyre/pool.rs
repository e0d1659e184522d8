use std::ffi::{c_int, c_uint};

use crate::abi::*;
use crate::ffi::convert::{number, status};
use crate::ffi::output::store;
use crate::pool::Pool;

/// Sets the number of pool threads, 1 to 1024, at any time and from any thread. No job is lost:
/// a surplus thread ends after the one it is running.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_pool_set_size(threads: c_uint) -> c_int {
    status(|| Pool::get()?.resize(threads as usize))
}

/// The number of pool threads, whether or not they have started yet.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_pool_size() -> c_int {
    number(|| Ok(Pool::get()?.statistics().threads as c_int))
}

/// The state of the pool, without its file lane. Safe from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_pool_stats(stats: *mut gyre_pool_stats_t) -> c_int {
    status(|| unsafe { store(stats, Pool::get()?.statistics()) })
}

/// Gives later file requests up to 1024 threads of their own, so that they never wait behind other
/// work. With zero, the default, they share the pool.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_fs_lane_set_size(threads: c_uint) -> c_int {
    status(|| Pool::get()?.resize_file_lane(threads as usize))
}

/// The state of the file lane. Its `threads` is zero while it is off. Safe from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_fs_lane_stats(stats: *mut gyre_pool_stats_t) -> c_int {
    status(|| unsafe { store(stats, Pool::get()?.file_lane_statistics()) })
}
