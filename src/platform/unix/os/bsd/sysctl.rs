//! Reading the kernel's variables.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use crate::abi::{Error, Result};
use crate::raw::CText;
use crate::raw::alloc::try_slice;
use crate::sys::check;

/// Returns the value's size in bytes. With a null `value`, that is all it does.
///
/// # Safety
/// `value` is null, or has room for `size` bytes.
unsafe fn read(name: &CStr, value: *mut c_void, mut size: usize) -> Result<usize> {
    // SAFETY: the caller's promise. No new value is given.
    check(unsafe { libc::sysctlbyname(name.as_ptr(), value, &mut size, null_mut(), 0) }).map(|_| size)
}

/// An unsigned variable of 32 or 64 bits.
pub fn number(name: &CStr) -> Result<u64> {
    let mut bytes = [0; 8];
    // SAFETY: the true size is passed.
    let size = unsafe { read(name, bytes.as_mut_ptr().cast(), bytes.len()) }?;
    match bytes[..size] {
        [a, b, c, d] => Ok(u32::from_ne_bytes([a, b, c, d]).into()),
        _ => Ok(u64::from_ne_bytes(bytes)),
    }
}

/// A variable of any length.
pub fn bytes(name: &CStr) -> Result<Box<[u8]>> {
    // SAFETY: null asks only for the size.
    let mut value = try_slice(unsafe { read(name, null_mut(), 0) }?, || 0)?;
    // SAFETY: the true size is passed.
    unsafe { read(name, value.as_mut_ptr().cast(), value.len()) }.map(|_| value)
}

pub fn text(name: &CStr) -> Result<CText> {
    CText::new(CStr::from_bytes_until_nul(&bytes(name)?).map_err(|_| Error::EINVAL)?.to_bytes())
}
