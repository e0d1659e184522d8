//! A string that the library owns and C can read.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;

/// Laid out like a `char*`. Nothing drops the caller's objects, so its owner must take the string out.
#[repr(transparent)]
#[derive(Default)]
pub struct OwnedText(Cell<*mut c_char>);

impl OwnedText {
    pub fn replace(&self, text: Option<CString>) -> Option<CString> {
        let old = self.0.replace(text.map_or(null_mut(), CString::into_raw));
        // SAFETY: the pointer came from `into_raw`, and C only reads through it.
        (!old.is_null()).then(|| unsafe { CString::from_raw(old) })
    }
}
