//! Text as Windows takes it: UTF-16 that may hold lone surrogates. Programs give and get it as WTF-8.
//!
//! It is short-lived and made on any thread, so it never uses the program's allocator.

use std::slice;

use super::{Outcome, WindowsError};
use crate::abi::{Error, Result};
use crate::text::wtf8;
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, SetLastError};

/// The UTF-16 for `text`, and then a NUL. `EINVAL` if it is not WTF-8.
pub fn encode(text: &[u8]) -> Result<Vec<u16>> {
    let length = wtf8::length_as_utf16(text).ok_or(Error::EINVAL)?;
    let mut units = Vec::new();
    units.try_reserve_exact(length + 1).map_err(|_| Error::ENOMEM)?;
    units.extend(wtf8::to_utf16(text).chain([0]));
    Ok(units)
}

/// The WTF-8 for all of `units`. No NUL is looked for, and none is added.
pub fn decode(units: &[u16]) -> Vec<u8> {
    wtf8::from_utf16(units).collect()
}

/// What comes before the first NUL, or all of it.
pub fn until_nul(units: &[u16]) -> &[u16] {
    units.split(|&unit| unit == 0).next().unwrap_or_default()
}

/// The units of a string, without its NUL. Null counts as empty.
///
/// # Safety
/// `text` is null, or ends in NUL and lasts for `'a`.
pub unsafe fn from_pointer<'a>(text: *const u16) -> &'a [u16] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: the caller vouches for every unit up to the NUL.
    unsafe { slice::from_raw_parts(text, (0..).take_while(|&index| *text.add(index) != 0).count()) }
}

/// The text, without a NUL, from a call such as `GetCurrentDirectoryW`, which is given a buffer and its capacity.
///
/// The call returns the length, or zero and an error, or at least the capacity if the text did not fit.
pub fn filled_by(mut call: impl FnMut(*mut u16, u32) -> u32) -> Outcome<Vec<u16>> {
    let mut units = vec![0; 512];
    loop {
        // SAFETY: it takes no pointer. Only the error tells an empty text from a failure.
        unsafe { SetLastError(ERROR_SUCCESS) };
        match call(units.as_mut_ptr(), units.len() as u32) as usize {
            0 if !WindowsError::last().is(ERROR_SUCCESS) => return Err(WindowsError::last()),
            length if length < units.len() => {
                units.truncate(length);
                return Ok(units);
            }
            needed => units.resize((needed + 1).max(2 * units.len()), 0),
        }
    }
}
