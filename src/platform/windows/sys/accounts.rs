//! The user that the process runs as.

use std::ffi::c_ulong;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::ERROR_INSUFFICIENT_BUFFER;
use windows_sys::Win32::Security::TOKEN_QUERY;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::Win32::System::WindowsProgramming::GetUserNameW;
use windows_sys::Win32::UI::Shell::GetUserProfileDirectoryW;
use windows_sys::core::BOOL;

use super::{check, wide};
use crate::abi::{Error, Result, uv_gid_t, uv_uid_t};
pub use crate::platform::portable::records::{Group, User};
use crate::raw::CText;

/// Windows knows users and groups by security identifiers, which do not fit libuv's numbers.
pub const HAVE_IDS: bool = false;

const NO_ID: c_ulong = c_ulong::MAX;

impl User {
    pub fn effective() -> Result<Self> {
        let mut token = null_mut();
        // SAFETY: `token` is writable, and then a new handle.
        let token = unsafe {
            check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
            OwnedHandle::from_raw_handle(token)
        };
        Ok(Self {
            // SAFETY: the buffer has that capacity.
            name: text_from(|room, capacity| unsafe { GetUserNameW(room, capacity) })?,
            id: NO_ID,
            group_id: NO_ID,
            shell: CText::default(),
            // SAFETY: the buffer has that capacity.
            home: text_from(|room, capacity| unsafe {
                GetUserProfileDirectoryW(token.as_raw_handle(), room, capacity)
            })?,
        })
    }

    pub fn find(_id: uv_uid_t) -> Result<Self> {
        Err(Error::ENOTSUP)
    }
}

impl Group {
    pub fn find(_id: uv_gid_t) -> Result<Self> {
        Err(Error::ENOTSUP)
    }
}

/// For a call that replaces the capacity with what it needs.
fn text_from(call: impl Fn(*mut u16, &mut u32) -> BOOL) -> Result<CText> {
    let mut capacity = 260;
    loop {
        let mut units = vec![0; capacity as usize];
        match check(call(units.as_mut_ptr(), &mut capacity)) {
            Ok(()) => return CText::new(&wide::decode(wide::until_nul(&units))),
            Err(error) if error.is(ERROR_INSUFFICIENT_BUFFER) && capacity as usize > units.len() => {}
            Err(error) => return Err(error.into()),
        }
    }
}
