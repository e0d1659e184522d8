//! What it takes to build a child's environment.

use std::cmp::Ordering;
use std::os::windows::ffi::OsStrExt;

use windows_sys::Win32::Globalization::{CSTR_EQUAL, CompareStringOrdinal};

/// The value that this process has for `name`.
pub fn inherited(name: &str) -> Option<Vec<u16>> {
    std::env::var_os(name).map(|value| value.encode_wide().collect())
}

/// Windows's order for names: by code unit, whatever the locale, and ignoring case.
pub fn compare_names(left: &[u16], right: &[u16]) -> Ordering {
    let length = |name: &[u16]| name.len().try_into().unwrap_or(i32::MAX);
    // SAFETY: each slice has at least the length that is given for it.
    unsafe { CompareStringOrdinal(left.as_ptr(), length(left), right.as_ptr(), length(right), 1) }
        .cmp(&CSTR_EQUAL)
}
