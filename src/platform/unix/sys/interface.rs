//! Network interfaces by name and by index.

use std::ffi::{CStr, c_uint};

use libc::IF_NAMESIZE;

use super::last_error;
use crate::abi::{Error, Result};

pub type NameSpace = [u8; IF_NAMESIZE];

pub fn name(index: c_uint, space: &mut NameSpace) -> Result<&CStr> {
    // SAFETY: the function writes at most `IF_NAMESIZE` bytes.
    if unsafe { libc::if_indextoname(index, space.as_mut_ptr().cast()) }.is_null() {
        return Err(last_error());
    }
    CStr::from_bytes_until_nul(space).map_err(|_| Error::ENAMETOOLONG)
}

/// What follows the `%` in a scoped address.
pub use name as zone;

/// Zero if there is no such interface.
pub fn index(name: &CStr) -> c_uint {
    // SAFETY: the name ends in NUL.
    unsafe { libc::if_nametoindex(name.as_ptr()) }
}
