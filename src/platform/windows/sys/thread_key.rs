//! Thread-local storage for the program.

use std::ffi::c_void;

use windows_sys::Win32::System::Threading::{
    TLS_OUT_OF_INDEXES, TlsAlloc, TlsFree, TlsGetValue, TlsSetValue,
};

use super::check;
use super::thread::or_abort;
use crate::abi::{Error, Result};

/// A process has 1,088 indexes. With mingw, each of Rust's thread-locals takes one at its first use and aborts if
/// there is none, so the last few are not given out.
const FIRST_SPARE_INDEX: u32 = 1088 - 16;

/// Names one pointer in every thread.
#[repr(transparent)]
pub struct Key(u32);

impl Key {
    pub fn create() -> Result<Self> {
        // SAFETY: it takes no argument.
        match unsafe { TlsAlloc() } {
            TLS_OUT_OF_INDEXES => Err(Error::ENOMEM),
            index @ FIRST_SPARE_INDEX.. => {
                Self(index).delete();
                Err(Error::ENOMEM)
            }
            index => Ok(Self(index)),
        }
    }

    pub fn delete(&self) {
        // SAFETY: the key was created.
        or_abort("delete a thread-local key", check(unsafe { TlsFree(self.0) }));
    }

    pub fn get(&self) -> *mut c_void {
        // SAFETY: the key was created.
        unsafe { TlsGetValue(self.0) }
    }

    pub fn set(&self, value: *mut c_void) {
        // SAFETY: the key was created, and the value is only stored.
        or_abort("set a thread-local key", check(unsafe { TlsSetValue(self.0, value) }));
    }
}
