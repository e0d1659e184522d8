//! Lists of strings that the caller lends, such as a child's arguments.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use super::null_terminated_strings;

/// The caller's null-terminated array of C strings.
#[derive(Clone, Copy)]
pub struct Strings<'a>(*const *const c_char, PhantomData<&'a CStr>);

impl<'a> Strings<'a> {
    /// A null `array` counts as an empty one.
    ///
    /// # Safety
    /// `array` is null or such an array, and stays unchanged for `'a`.
    pub unsafe fn new(array: *const *const c_char) -> Self {
        Self(array, PhantomData)
    }

    #[cfg(windows)]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[cfg(unix)]
    pub fn as_ptr(self) -> *const *const c_char {
        const EMPTY: &[*const c_char] = &[std::ptr::null()];
        if self.0.is_null() { EMPTY.as_ptr() } else { self.0 }
    }

    pub fn iter(self) -> impl Iterator<Item = &'a CStr> {
        // SAFETY: `new` promised null, or C strings up to a null.
        unsafe { null_terminated_strings(self.0.cast()) }
    }
}
