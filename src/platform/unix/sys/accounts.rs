//! The user and group databases.

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use libc::{gid_t, uid_t};

use super::check_returned;
use super::thread::uncancellable;
use crate::abi::{Error, Result};
pub use crate::platform::portable::records::{Group, User};
use crate::raw::alloc::try_vec;
use crate::raw::{CArray, CText, null_terminated_strings};

pub const HAVE_IDS: bool = true;

impl User {
    pub fn effective() -> Result<Self> {
        Self::find(super::identity::user_id())
    }

    pub fn find(id: uid_t) -> Result<Self> {
        look_up(libc::getpwuid_r, id, |entry| {
            // SAFETY: the entry's strings lie in a buffer that outlives this closure.
            let copy = |text| unsafe { copy_field(text) };
            Ok(Self {
                name: copy(entry.pw_name)?,
                id: entry.pw_uid.into(),
                group_id: entry.pw_gid.into(),
                shell: copy(entry.pw_shell)?,
                home: copy(entry.pw_dir)?,
            })
        })
    }
}

impl Group {
    pub fn find(id: gid_t) -> Result<Self> {
        look_up(libc::getgrgid_r, id, |entry| {
            // SAFETY: the entry's name and list lie in a buffer that outlives this closure.
            let (name, members) =
                unsafe { (copy_field(entry.gr_name)?, null_terminated_strings(entry.gr_mem)) };
            let members = CArray::collect(
                members.map(|member| CText::new(member.to_bytes())).chain([Ok(CText::default())]),
            )?;
            Ok(Self { name, id: entry.gr_gid.into(), members })
        })
    }
}

/// # Safety
/// `text` is a C string, or null as some name services leave a missing field.
unsafe fn copy_field(text: *const c_char) -> Result<CText> {
    // SAFETY: the caller vouches for it.
    CText::new(if text.is_null() { b"" } else { unsafe { CStr::from_ptr(text) }.to_bytes() })
}

type Query<Id, Entry> = unsafe extern "C" fn(Id, *mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int;

/// Runs `getpwuid_r` or `getgrgid_r` with ever larger buffers until the entry fits.
fn look_up<Id: Copy, Entry, T>(
    query: Query<Id, Entry>,
    id: Id,
    copy: impl FnOnce(&Entry) -> Result<T>,
) -> Result<T> {
    let mut capacity = 2048;
    loop {
        let mut strings = try_vec::<c_char>(capacity)?;
        let (mut entry, mut found) = (MaybeUninit::uninit(), null_mut());
        // SAFETY: every output is writable, and the buffer's true size is passed.
        let error = uncancellable(|| unsafe {
            query(id, entry.as_mut_ptr(), strings.as_mut_ptr(), capacity, &mut found)
        });
        match check_returned(error) {
            Err(Error::ERANGE) => capacity *= 2,
            Err(Error::EINTR) => {}
            Err(error) => return Err(error),
            // SAFETY: `found` is null, or points to `entry` now that it is filled.
            Ok(()) => return copy(unsafe { found.as_ref() }.ok_or(Error::ENOENT)?),
        }
    }
}
