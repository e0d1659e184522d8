use std::ffi::{c_char, c_int, c_uint};

use super::divert::divert;
use crate::abi::*;
use crate::host::title;
use crate::platform::{SystemTransport, Transport};
use crate::pool::Pool;
use crate::raw::alloc;
use crate::sys;

/// The libuv release that this library stands in for, as `UV_VERSION_HEX`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_version() -> c_uint {
    divert!(uv_version());
    UV_VERSION_HEX
}

/// The same as text.
#[unsafe(no_mangle)]
pub extern "C" fn uv_version_string() -> *const c_char {
    divert!(uv_version_string());
    c"1.53.0".as_ptr()
}

/// Routes later allocations through these functions. Earlier blocks go back to where they came from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_replace_allocator(
    malloc_func: uv_malloc_func,
    realloc_func: uv_realloc_func,
    calloc_func: uv_calloc_func,
    free_func: uv_free_func,
) -> c_int {
    divert!(uv_replace_allocator(malloc_func, realloc_func, calloc_func, free_func));
    let (Some(malloc), Some(_), Some(_), Some(free)) = (malloc_func, realloc_func, calloc_func, free_func)
    else {
        return Error::EINVAL.code();
    };
    unsafe { alloc::replace(malloc, free) };
    0
}

/// Waits for the pool's jobs and ends its threads. So does `exit`, except for blocked reads.
#[unsafe(no_mangle)]
pub extern "C" fn uv_library_shutdown() {
    SystemTransport::finish_sending();
    if let Some(pool) = Pool::if_created() {
        pool.shut_down();
    }
    title::release();
}

sys::at_exit!({
    SystemTransport::finish_sending();
    if let Some(pool) = Pool::if_created() {
        pool.shut_down_at_exit();
    }
    title::release();
});

// A panic is a bug in the library. It must not unwind into C, which could catch it and carry on.
sys::at_load!(if !cfg!(test) {
    std::panic::set_hook(Box::new(|panic| {
        sys::settings::warn(format_args!("{panic}"));
        std::process::abort();
    }))
});
