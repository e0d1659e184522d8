//! This process's own children and identity.

use std::io::{Error, ErrorKind, Result};
use std::os::unix::fs::MetadataExt;

use rustix::process::{Pid, getegid, geteuid};

/// Returns the child in the parent, and `None` in the child. Call it before starting any thread.
pub fn fork() -> Result<Option<Pid>> {
    // SAFETY: there is one thread, so the child finds no lock held and no update half done.
    match unsafe { libc::fork() } {
        -1 => Err(Error::last_os_error()),
        child => Ok(Pid::from_raw(child)),
    }
}

/// Reads from /proc/PID. Root in a container lacks CAP_SYS_PTRACE, and so may look into another user's
/// process only while it reads files as that user.
pub fn as_owner_of<T>(pid: u32, mut read: impl FnMut() -> Result<T>) -> Result<T> {
    match read() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied && geteuid().is_root() => {
            let owner = std::fs::metadata(format!("/proc/{pid}"))?;
            read_files_as(owner.uid(), owner.gid());
            let result = read();
            read_files_as(geteuid().as_raw(), getegid().as_raw());
            result
        }
        result => result,
    }
}

fn read_files_as(user: libc::uid_t, group: libc::gid_t) {
    // SAFETY: neither takes a pointer. They affect only the calling thread.
    unsafe {
        libc::setfsgid(group);
        libc::setfsuid(user);
    }
}
