//! Network interfaces by name and by index.

use std::ffi::{CStr, c_uint};

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, WIN32_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    ConvertInterfaceIndexToLuid, ConvertInterfaceLuidToNameW,
};

use super::{Outcome, WindowsError, wide};
use crate::abi::{Error, Result};

const NAME_CAPACITY: usize = 257;

/// A UTF-16 unit takes at most three bytes.
pub type NameSpace = [u8; 3 * NAME_CAPACITY];

/// For the IP helper's functions, which return their error.
pub(super) fn check_returned(error: WIN32_ERROR) -> Outcome<()> {
    if error == ERROR_SUCCESS { Ok(()) } else { Err(WindowsError(error)) }
}

pub fn name(index: c_uint, space: &mut NameSpace) -> Result<&CStr> {
    let (mut id, mut name) = (Default::default(), [0; NAME_CAPACITY]);
    // SAFETY: both outputs are writable, and the buffer's true size is passed.
    unsafe {
        check_returned(ConvertInterfaceIndexToLuid(index, &mut id))?;
        check_returned(ConvertInterfaceLuidToNameW(&id, name.as_mut_ptr(), name.len()))?;
    }
    keep(&wide::decode(wide::until_nul(&name)), space)
}

/// What follows the `%` in a scoped address, which on Windows is the index itself.
pub fn zone(index: c_uint, space: &mut NameSpace) -> Result<&CStr> {
    keep(index.to_string().as_bytes(), space)
}

/// The number that the zone starts with, or zero.
pub fn index(zone: &CStr) -> c_uint {
    let digits = zone.to_bytes().split(|byte| !byte.is_ascii_digit()).next().unwrap_or_default();
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

fn keep<'a>(text: &[u8], space: &'a mut NameSpace) -> Result<&'a CStr> {
    space[..text.len()].copy_from_slice(text);
    space[text.len()..].fill(0);
    CStr::from_bytes_until_nul(space).map_err(|_| Error::ENAMETOOLONG)
}
