use std::ffi::{c_int, c_uint, c_void};

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::raw::Buffer;
use crate::requests::random::Random;

layout!(uv_random_t => Random { r#loop: event_loop });

/// Fills all of `buf` with cryptographically strong bytes. `flags` must be zero. Without `cb` it is
/// synchronous, and needs neither `loop` nor `req`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_random(
    r#loop: *mut uv_loop_t,
    req: *mut uv_random_t,
    buf: *mut c_void,
    buflen: usize,
    flags: c_uint,
    cb: uv_random_cb,
) -> c_int {
    // On Windows a buffer's length has 32 bits. One that does not fit must still be too large.
    let len = buflen.min(u32::MAX as usize) as _;
    let buffer = unsafe { Buffer::slice(&uv_buf_t { base: buf.cast(), len }, 1)[0].clone() };
    status(|| match cb {
        None => Random::fill_now(&buffer, flags),
        Some(_) => unsafe { Random::queue(object(r#loop), vacant(req)?, buffer, flags, cb) },
    })
}
