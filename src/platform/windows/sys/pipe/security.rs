//! Who may connect to a pipe.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::*;

use crate::sys::{Outcome, WindowsError, check};

/// Memory that the system has allocated for a result.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from `LocalAlloc`.
        unsafe { LocalFree(self.0) };
    }
}

fn check_code(code: u32) -> Outcome<()> {
    if code == 0 { Ok(()) } else { Err(WindowsError(code)) }
}

/// Replaces what the pipe's access list grants to everyone, as libuv does here. All instances share the list.
pub fn allow_everyone(file: HANDLE, to_read: bool, to_write: bool) -> Outcome<()> {
    let mut everyone = [0u32; SECURITY_MAX_SID_SIZE as usize / 4];
    let (everyone, mut room) = (everyone.as_mut_ptr().cast::<c_void>(), SECURITY_MAX_SID_SIZE);
    // SAFETY: there is as much room as is said.
    check(unsafe { CreateWellKnownSid(WinWorldSid, null_mut(), everyone, &mut room) })?;

    // These are the rights that a client asks for, if it opens the pipe in one direction.
    let reading = if to_read { FILE_GENERIC_READ | FILE_WRITE_ATTRIBUTES } else { 0 };
    let writing = if to_write { FILE_GENERIC_WRITE | FILE_READ_ATTRIBUTES } else { 0 };
    let entry = EXPLICIT_ACCESS_W {
        grfAccessPermissions: reading | writing,
        grfAccessMode: SET_ACCESS,
        grfInheritance: NO_INHERITANCE,
        Trustee: TRUSTEE_W {
            TrusteeForm: TRUSTEE_IS_SID,
            TrusteeType: TRUSTEE_IS_WELL_KNOWN_GROUP,
            ptstrName: everyone.cast(),
            ..TRUSTEE_W::default()
        },
    };

    let (mut descriptor, mut extended, mut current) =
        (Allocated(null_mut()), Allocated(null_mut()), null_mut());
    let (kind, part) = (SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION);
    // SAFETY: each result is writable or optional. `current` lies in `descriptor`, which outlives it.
    unsafe {
        let none = null_mut();
        check_code(GetSecurityInfo(
            file,
            kind,
            part,
            none,
            none,
            &mut current,
            null_mut(),
            &mut descriptor.0,
        ))?;
        // Without a list everybody may do everything, and a list of one entry would take that away.
        if current.is_null() {
            return Ok(());
        }
        check_code(SetEntriesInAclW(1, &entry, current, (&raw mut extended.0).cast()))?;
        check_code(SetSecurityInfo(file, kind, part, null_mut(), null_mut(), extended.0.cast(), null()))
    }
}
