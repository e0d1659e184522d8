//! Who and where this process is: its ids, its nice value, and the names of its system.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

use libc::pid_t;

pub use super::process::exists as process_exists;
use super::{check, errno, set_errno};
use crate::abi::{Result, uv_utsname_t};

pub fn process_id() -> pid_t {
    std::process::id() as pid_t
}

pub fn parent_process_id() -> pid_t {
    std::os::unix::process::parent_id() as pid_t
}

/// The effective one.
pub fn user_id() -> libc::uid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

pub fn nice_value(process: pid_t) -> Result<c_int> {
    // -1 is a nice value too, so only `errno` tells of a failure.
    set_errno(0);
    // SAFETY: the call takes no pointer.
    let value = unsafe { libc::getpriority(libc::PRIO_PROCESS, process as _) };
    if errno() == 0 { Ok(value) } else { check(value) }
}

pub fn set_nice_value(process: pid_t, value: c_int) -> Result<()> {
    // SAFETY: the call takes no pointer.
    check(unsafe { libc::setpriority(libc::PRIO_PROCESS, process as _, value) }).map(drop)
}

fn uname() -> Result<libc::utsname> {
    let mut names = MaybeUninit::zeroed();
    // SAFETY: the struct is writable, and all zeros is a valid one.
    unsafe { check(libc::uname(names.as_mut_ptr())).map(|_| names.assume_init()) }
}

pub fn system_names() -> Result<uv_utsname_t> {
    let widen = |name: &[c_char]| std::array::from_fn(|index| name.get(index).copied().unwrap_or(0));
    let libc::utsname { sysname, release, version, machine, .. } = uname()?;
    Ok(uv_utsname_t {
        sysname: widen(&sysname),
        release: widen(&release),
        version: widen(&version),
        machine: widen(&machine),
    })
}

pub fn with_host_name(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    let name = uname()?.nodename.map(|character| character.to_ne_bytes()[0]);
    read(name.split(|&byte| byte == 0).next().unwrap_or_default())
}
