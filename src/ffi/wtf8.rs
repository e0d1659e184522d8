use std::ffi::{CStr, c_char, c_int};
use std::slice;

use libc::ssize_t;

use super::convert::status;
use crate::abi::*;
use crate::text::wtf8;

/// A negative `length` means up to the terminator.
unsafe fn units<'a>(utf16: *const u16, length: ssize_t) -> &'a [u16] {
    let length = usize::try_from(length)
        .unwrap_or_else(|_| (0..).take_while(|&index| unsafe { *utf16.add(index) } != 0).count());
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(utf16, length) } }
}

/// How many bytes of WTF-8 `utf16` makes, without a NUL. If it ends in NUL, `utf16_len` may be -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_utf16_length_as_wtf8(utf16: *const u16, utf16_len: ssize_t) -> usize {
    wtf8::length_of_utf16(unsafe { units(utf16, utf16_len) })
}

/// Converts into `*wtf8`, which has room for `*wtf8_len` bytes and a NUL, and sets `*wtf8_len` to the
/// whole length. If `*wtf8` is NULL, allocates it for the caller to free; if `wtf8` is, only measures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_utf16_to_wtf8(
    utf16: *const u16,
    utf16_len: ssize_t,
    wtf8: *mut *mut c_char,
    wtf8_len: *mut usize,
) -> c_int {
    let units = unsafe { units(utf16, utf16_len) };
    let room = unsafe { wtf8_len.as_mut() };
    let room = room.map(|room| std::mem::replace(room, wtf8::length_of_utf16(units)));
    status(|| match unsafe { wtf8.as_mut() } {
        None => Ok(()),
        Some(text) if text.is_null() => {
            *text = Box::into_raw(wtf8::allocate_from_utf16(units)?).cast();
            Ok(())
        }
        Some(text) => {
            let capacity = room.ok_or(Error::EINVAL)? + 1;
            wtf8::write_from_utf16(units, unsafe { slice::from_raw_parts_mut(text.cast(), capacity) })
        }
    })
}

/// How many units of UTF-16 `wtf8` makes, NUL included, or -1 if it is malformed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_wtf8_length_as_utf16(wtf8: *const c_char) -> ssize_t {
    let bytes = unsafe { CStr::from_ptr(wtf8) }.to_bytes_with_nul();
    wtf8::length_as_utf16(bytes).map_or(-1, usize::cast_signed)
}

/// Converts `wtf8` into `utf16`, which has room for `utf16_len` units, NUL included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_wtf8_to_utf16(wtf8: *const c_char, utf16: *mut u16, utf16_len: usize) {
    let out =
        if utf16.is_null() { &mut [] } else { unsafe { slice::from_raw_parts_mut(utf16.cast(), utf16_len) } };
    wtf8::write_as_utf16(unsafe { CStr::from_ptr(wtf8) }.to_bytes(), out);
}
