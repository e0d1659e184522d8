use std::ffi::c_int;

use super::convert::status;
use super::layout::layout;
use super::output::fill;
use crate::abi::*;
use crate::sys::accounts::{Group, HAVE_IDS, User};

layout!(uv_passwd_t => User { username: name, uid: id, gid: group_id, shell: shell, homedir: home });
layout!(uv_group_t => Group { groupname: name, gid: id, members: members });

/// On Windows, libuv gives this error before it looks at the arguments.
fn ensure_ids() -> Result<()> {
    if HAVE_IDS { Ok(()) } else { Err(Error::ENOTSUP) }
}

/// Describes the effective user. Free the result with `uv_os_free_passwd`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_get_passwd(pwd: *mut uv_passwd_t) -> c_int {
    status(|| unsafe { fill(pwd.cast(), User::effective) })
}

/// Describes any user, or gives `UV_ENOENT`. Free the result with `uv_os_free_passwd`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_get_passwd2(pwd: *mut uv_passwd_t, uid: uv_uid_t) -> c_int {
    status(|| ensure_ids().and_then(|()| unsafe { fill(pwd.cast(), || User::find(uid)) }))
}

/// Frees the strings and sets them to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_passwd(pwd: *mut uv_passwd_t) {
    if let Some(user) = unsafe { pwd.cast::<User>().as_mut() } {
        (user.name, user.shell, user.home) = Default::default();
    }
}

/// Describes a group, or gives `UV_ENOENT`. Free the result with `uv_os_free_group`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_get_group(grp: *mut uv_group_t, gid: uv_uid_t) -> c_int {
    status(|| ensure_ids().and_then(|()| unsafe { fill(grp.cast(), || Group::find(gid)) }))
}

/// Frees the name and the members, and sets them to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_group(grp: *mut uv_group_t) {
    if let Some(group) = unsafe { grp.cast::<Group>().as_mut() } {
        (group.name, group.members) = Default::default();
    }
}
