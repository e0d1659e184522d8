//! How threads are started. The types of threads and locks are in `os/`.

use std::ffi::{c_int, c_uint};

pub const UV_THREAD_PRIORITY_HIGHEST: c_int = 2;
pub const UV_THREAD_PRIORITY_ABOVE_NORMAL: c_int = 1;
pub const UV_THREAD_PRIORITY_NORMAL: c_int = 0;
pub const UV_THREAD_PRIORITY_BELOW_NORMAL: c_int = -1;
pub const UV_THREAD_PRIORITY_LOWEST: c_int = -2;

/// Which fields of `uv_thread_options_t` are set.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_thread_create_flags {
    UV_THREAD_NO_FLAGS,
    UV_THREAD_HAS_STACK_SIZE,
}

/// Options for `uv_thread_create_ex`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_thread_options_s {
    pub flags: c_uint,
    pub stack_size: usize,
}
