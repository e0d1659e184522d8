//! The status of files and file systems.

use std::ffi::CStr;
use std::mem::zeroed;
use std::os::fd::RawFd;

use crate::abi::{Result, uv_stat_t, uv_statfs_s, uv_timespec_t};
use crate::sys::fs::Target;
use crate::sys::retry;

pub fn of_file(target: Target) -> Result<uv_stat_t> {
    // SAFETY: the struct holds only integers.
    let mut status: libc::stat = unsafe { zeroed() };
    // SAFETY: paths are terminated, and the kernel fills in one `stat`.
    retry(|| unsafe {
        match target {
            Target::Path(path) => libc::stat(path.as_ptr(), &mut status),
            Target::Link(path) => libc::lstat(path.as_ptr(), &mut status),
            Target::Open(fd) => libc::fstat(fd, &mut status),
        }
    })?;
    // `as _` where the two systems have types of different widths.
    Ok(uv_stat_t {
        st_dev: status.st_dev as _,
        st_mode: status.st_mode.into(),
        st_nlink: status.st_nlink as _,
        st_uid: status.st_uid.into(),
        st_gid: status.st_gid.into(),
        st_rdev: status.st_rdev as _,
        st_ino: status.st_ino,
        st_size: status.st_size as u64,
        st_blksize: status.st_blksize as u64,
        st_blocks: status.st_blocks as u64,
        st_flags: status.st_flags.into(),
        st_gen: status.st_gen as _,
        st_atim: uv_timespec_t { tv_sec: status.st_atime, tv_nsec: status.st_atime_nsec },
        st_mtim: uv_timespec_t { tv_sec: status.st_mtime, tv_nsec: status.st_mtime_nsec },
        st_ctim: uv_timespec_t { tv_sec: status.st_ctime, tv_nsec: status.st_ctime_nsec },
        st_birthtim: uv_timespec_t { tv_sec: status.st_birthtime, tv_nsec: status.st_birthtime_nsec },
    })
}

/// Neither system can be told not to ask a file server.
pub fn at_hand(_fd: RawFd) -> Result<uv_stat_t> {
    Err(crate::abi::Error::ENOTSUP)
}

pub fn of_file_system(path: &CStr) -> Result<uv_statfs_s> {
    // SAFETY: the struct holds only integers.
    let mut status: libc::statfs = unsafe { zeroed() };
    // SAFETY: the path is terminated, and the kernel fills in one `statfs`.
    retry(|| unsafe { libc::statfs(path.as_ptr(), &mut status) })?;
    // FreeBSD's counts go below zero when root has used the reserve.
    let count = |count: i128| count.max(0) as u64;
    Ok(uv_statfs_s {
        f_type: status.f_type.into(),
        f_bsize: status.f_bsize as _,
        f_blocks: status.f_blocks,
        f_bfree: status.f_bfree,
        f_bavail: count(status.f_bavail.into()),
        f_files: status.f_files,
        f_ffree: count(status.f_ffree.into()),
        // Here `f_bsize` is itself the unit of the counts.
        f_frsize: status.f_bsize as _,
        f_spare: [0; 3],
    })
}

/// Whether the file is on a Windows share.
pub fn is_on_smb(fd: RawFd) -> bool {
    // SAFETY: the struct holds only integers. The kernel fills in one `statfs`, and terminates the name.
    unsafe {
        let mut status: libc::statfs = zeroed();
        libc::fstatfs(fd, &mut status) == 0 && CStr::from_ptr(status.f_fstypename.as_ptr()) == c"smbfs"
    }
}
