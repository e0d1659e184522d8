//! Between C's pointers and integers and Rust's types.
//!
//! # Safety
//! Each function takes an export's arguments, under the contract in [`super`].

use std::ffi::{CStr, c_char, c_int, c_uint};

use crate::abi::{Error, Result, uv_buf_t};
use crate::raw::{Buffer, CStruct, Ptr, Vacant};
use crate::sys::MOST_BYTES;

/// An initialised handle, request or loop. Null, on which libuv would crash, aborts with a message.
#[inline]
#[track_caller]
pub unsafe fn object<C: CStruct>(pointer: *const C) -> Ptr<C::Inner> {
    unsafe { nullable(pointer) }.expect("a handle, request or loop is NULL")
}

#[inline]
pub unsafe fn nullable<C: CStruct>(pointer: *const C) -> Option<Ptr<C::Inner>> {
    unsafe { Ptr::new(pointer.cast()) }
}

/// For the exports that answer null with `EINVAL`.
#[inline]
pub unsafe fn required<C: CStruct>(pointer: *const C) -> Result<Ptr<C::Inner>> {
    unsafe { nullable(pointer) }.ok_or(Error::EINVAL)
}

/// Memory for a handle, request or loop that is about to be initialised.
#[inline]
pub unsafe fn vacant<C: CStruct>(pointer: *mut C) -> Result<Vacant<C::Inner>> {
    unsafe { Vacant::new(pointer.cast()) }.ok_or(Error::EINVAL)
}

pub unsafe fn c_str<'a>(text: *const c_char) -> Option<&'a CStr> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// The buffers of a write or a datagram. libuv takes a larger count or size for a negative number passed by mistake.
#[inline]
pub unsafe fn to_write<'a>(bufs: *const uv_buf_t, nbufs: c_uint) -> Result<&'a [Buffer]> {
    const MOST_BUFFERS: c_uint = 1 << 20;
    if bufs.is_null() || !(1..=MOST_BUFFERS).contains(&nbufs) {
        return Err(Error::EINVAL);
    }
    let buffers = unsafe { Buffer::slice(bufs, nbufs as usize) };
    if Buffer::total_len(buffers) <= MOST_BYTES { Ok(buffers) } else { Err(Error::EINVAL) }
}

/// Runs `body`, and returns zero or its error's code.
#[inline]
pub fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    Error::status(body())
}

/// Runs `body`, and returns its number or its error's code.
#[inline]
pub fn number(body: impl FnOnce() -> Result<c_int>) -> c_int {
    body().unwrap_or_else(Error::code)
}
