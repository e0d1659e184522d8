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
    // Callers that know the text fits may state any room, up to SIZE_MAX.
    let room = unsafe { wtf8_len.as_mut() }.map(|room| {
        let length = wtf8::length_of_utf16(units);
        std::mem::replace(room, length).min(length)
    });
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

/// How many units of UTF-16 `wtf8` makes, NUL included, or `UV_EINVAL` if it is malformed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_wtf8_length_as_utf16(wtf8: *const c_char) -> ssize_t {
    let bytes = unsafe { CStr::from_ptr(wtf8) }.to_bytes_with_nul();
    wtf8::length_as_utf16(bytes).map_or(Error::EINVAL.code() as ssize_t, usize::cast_signed)
}

/// Converts `wtf8` into `utf16`, which has room for `utf16_len` units, NUL included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_wtf8_to_utf16(wtf8: *const c_char, utf16: *mut u16, utf16_len: usize) {
    let bytes = unsafe { CStr::from_ptr(wtf8) }.to_bytes();
    // No byte makes more than one unit, and no slice can be as long as SIZE_MAX.
    let room = utf16_len.min(bytes.len() + 1);
    let out =
        if utf16.is_null() { &mut [] } else { unsafe { slice::from_raw_parts_mut(utf16.cast(), room) } };
    wtf8::write_as_utf16(bytes, out);
}
