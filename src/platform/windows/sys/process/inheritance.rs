//! Handles that a child inherits, and the table that makes descriptors of them.
//!
//! Windows itself knows only the three standard handles. A C runtime finds its descriptors in the `lpReserved2` of
//! its start-up information: their count, then a byte of flags for each, then a handle for each, with no padding.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetStartupInfoW, STARTUPINFOW};
use windows_sys::w;

use crate::sys::{Outcome, check};

// The runtime's flags for a descriptor.
const OPEN: u8 = 0x01;
const PIPE: u8 = 0x08;
const DEVICE: u8 = 0x40;

/// A handle that exists for one child to inherit.
pub struct Inheritable(OwnedHandle);

impl Inheritable {
    pub fn copy_of(handle: HANDLE) -> Outcome<Self> {
        let mut copy = null_mut();
        // SAFETY: `copy` is valid for writes, and the handle that it gets is new.
        unsafe {
            let this = GetCurrentProcess();
            check(DuplicateHandle(this, handle, this, &mut copy, 0, 1, DUPLICATE_SAME_ACCESS))?;
            Ok(Self(OwnedHandle::from_raw_handle(copy)))
        }
    }

    pub fn null_device(for_writing: bool) -> Outcome<Self> {
        let access = if for_writing { FILE_GENERIC_WRITE | FILE_READ_ATTRIBUTES } else { FILE_GENERIC_READ };
        let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
        // SAFETY: the name ends in NUL, and the handle is new.
        let device = unsafe {
            let device = CreateFileW(w!("NUL"), access, sharing, null(), OPEN_EXISTING, 0, null_mut());
            check((device != INVALID_HANDLE_VALUE).into())?;
            OwnedHandle::from_raw_handle(device)
        };
        Self::copy_of(device.as_raw_handle())
    }

    fn flags(&self) -> u8 {
        // SAFETY: it takes no pointer.
        match unsafe { GetFileType(self.0.as_raw_handle()) } {
            FILE_TYPE_DISK => OPEN,
            FILE_TYPE_PIPE => OPEN | PIPE,
            _ => OPEN | DEVICE,
        }
    }
}

pub(super) fn handle_of(descriptor: &Option<Inheritable>) -> HANDLE {
    descriptor.as_ref().map_or(INVALID_HANDLE_VALUE, |it| it.0.as_raw_handle())
}

pub(super) fn table_of(descriptors: &[Option<Inheritable>]) -> Vec<u8> {
    let count = (descriptors.len() as u32).to_ne_bytes();
    let flags = descriptors.iter().map(|it| it.as_ref().map_or(0, Inheritable::flags));
    let handles = descriptors.iter().flat_map(|it| handle_of(it).addr().to_ne_bytes());
    count.into_iter().chain(flags).chain(handles).collect()
}

/// `None` if the table is too short for its count. Some programs put other data in its place.
fn handles_in(table: &[u8]) -> Option<impl Iterator<Item = HANDLE>> {
    let (count, rest) = table.split_first_chunk()?;
    let (flags, rest) = rest.split_at_checked(u32::from_ne_bytes(*count) as usize)?;
    let handles = rest.as_chunks().0.get(..flags.len())?;
    Some(handles.iter().map(|bytes| usize::from_ne_bytes(*bytes) as HANDLE))
}

/// Keeps the handles that this process was started with from children that inherit all they can, as those of
/// `system()` do. A child of `uv_spawn` inherits only what it is given.
pub fn disable_inheritance() {
    let mut startup = STARTUPINFOW::default();
    // SAFETY: `startup` is valid for writes, its table lasts as long as the process, and the kernel checks handles.
    unsafe {
        GetStartupInfoW(&mut startup);
        let table = std::ptr::slice_from_raw_parts(startup.lpReserved2, startup.cbReserved2.into()).as_ref();
        let standard =
            [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE].map(|which| GetStdHandle(which));
        for handle in table.and_then(handles_in).into_iter().flatten().chain(standard) {
            if !handle.is_null() && handle != INVALID_HANDLE_VALUE {
                SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
            }
        }
    }
}
