//! The program's arguments, whose memory is what the system shows as its command line.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use super::alloc::try_vec;
use crate::abi::Result;

/// A copy of the arguments for the program, and the memory of the originals for a title.
pub struct Arguments {
    _text: Vec<u8>,
    list: Vec<*mut c_char>,
    original: &'static mut [u8],
}

// SAFETY: the pointers lead into `_text`, which moves with them.
unsafe impl Send for Arguments {}

impl Arguments {
    /// # Safety
    /// There is at least one argument. All are writable C strings that last as long as the process, and
    /// the program gives them up.
    pub unsafe fn take_over(originals: &[*mut c_char]) -> Result<Self> {
        // SAFETY: the caller vouches for them.
        let strings = || originals.iter().map(|&text| unsafe { CStr::from_ptr(text) }.to_bytes_with_nul());
        let mut text: Vec<u8> = try_vec(strings().map(<[u8]>::len).sum())?;
        let mut list = try_vec(originals.len() + 1)?;
        for string in strings() {
            list.push(text.as_mut_ptr().wrapping_add(text.len()).cast());
            text.extend_from_slice(string);
        }
        list.push(null_mut());

        // The kernel lays arguments end to end, but a program may have dropped or replaced some.
        let start = originals[0].cast::<u8>();
        let mut len = 0;
        for string in strings() {
            if string.as_ptr() != start.wrapping_add(len) {
                break;
            }
            len += string.len();
        }
        // SAFETY: every one of these bytes belongs to an argument.
        Ok(Self { _text: text, list, original: unsafe { std::slice::from_raw_parts_mut(start, len) } })
    }

    /// An `argv` that lasts as long as `self`.
    pub fn copy(&mut self) -> *mut *mut c_char {
        self.list.as_mut_ptr()
    }

    /// Never empty, and ends with a NUL.
    pub fn original(&mut self) -> &mut [u8] {
        self.original
    }
}
