//! The status of files and file systems.

use std::ffi::{CStr, c_int};
use std::mem::zeroed;
use std::os::fd::RawFd;

use crate::abi::{Error, Result, uv_stat_t, uv_statfs_s, uv_timespec_t};
use crate::sys::fs::Target;
use crate::sys::retry;

pub fn of_file(target: Target) -> Result<uv_stat_t> {
    let (folder, path, flags) = match target {
        Target::Path(path) => (libc::AT_FDCWD, path, 0),
        Target::Link(path) => (libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW),
        // One negative number would stand for the working folder.
        Target::Open(..0) => return Err(Error::EBADF),
        Target::Open(fd) => (fd, c"", libc::AT_EMPTY_PATH),
    };
    match with_birth_time(folder, path, flags) {
        // What older seccomp filters and some cluster file systems answer to statx.
        Err(Error::EPERM | Error::ENOSYS | Error::ENOTSUP | Error::EINVAL) => {
            without_birth_time(folder, path, flags)
        }
        status => status,
    }
}

/// The status that the kernel has at hand, without asking a file server.
pub fn at_hand(fd: RawFd) -> Result<uv_stat_t> {
    with_birth_time(fd, c"", libc::AT_EMPTY_PATH | libc::AT_STATX_DONT_SYNC)
}

fn with_birth_time(folder: RawFd, path: &CStr, flags: c_int) -> Result<uv_stat_t> {
    let wanted = libc::STATX_BASIC_STATS | libc::STATX_BTIME;
    // SAFETY: the struct holds only integers.
    let mut status: libc::statx = unsafe { zeroed() };
    // SAFETY: the path is terminated, and the kernel fills in one `statx`.
    retry(|| unsafe { libc::statx(folder, path.as_ptr(), flags, wanted, &mut status) })?;
    let time =
        |time: libc::statx_timestamp| uv_timespec_t { tv_sec: time.tv_sec, tv_nsec: time.tv_nsec.into() };
    Ok(uv_stat_t {
        st_dev: libc::makedev(status.stx_dev_major, status.stx_dev_minor),
        st_mode: status.stx_mode.into(),
        st_nlink: status.stx_nlink.into(),
        st_uid: status.stx_uid.into(),
        st_gid: status.stx_gid.into(),
        st_rdev: libc::makedev(status.stx_rdev_major, status.stx_rdev_minor),
        st_ino: status.stx_ino,
        st_size: status.stx_size,
        st_blksize: status.stx_blksize.into(),
        st_blocks: status.stx_blocks,
        st_flags: 0,
        st_gen: 0,
        st_atim: time(status.stx_atime),
        st_mtim: time(status.stx_mtime),
        st_ctim: time(status.stx_ctime),
        st_birthtim: time(status.stx_btime),
    })
}

/// The time of the last status change stands in for the birth time.
#[cold]
fn without_birth_time(folder: RawFd, path: &CStr, flags: c_int) -> Result<uv_stat_t> {
    // SAFETY: the struct holds only integers.
    let mut status: libc::stat = unsafe { zeroed() };
    // SAFETY: the path is terminated, and the kernel fills in one `stat`.
    retry(|| unsafe { libc::fstatat(folder, path.as_ptr(), &mut status, flags) })?;
    let changed = uv_timespec_t { tv_sec: status.st_ctime, tv_nsec: status.st_ctime_nsec };
    Ok(uv_stat_t {
        st_dev: status.st_dev,
        st_mode: status.st_mode.into(),
        st_nlink: status.st_nlink as _,
        st_uid: status.st_uid.into(),
        st_gid: status.st_gid.into(),
        st_rdev: status.st_rdev,
        st_ino: status.st_ino,
        st_size: status.st_size as u64,
        st_blksize: status.st_blksize as u64,
        st_blocks: status.st_blocks as u64,
        st_flags: 0,
        st_gen: 0,
        st_atim: uv_timespec_t { tv_sec: status.st_atime, tv_nsec: status.st_atime_nsec },
        st_mtim: uv_timespec_t { tv_sec: status.st_mtime, tv_nsec: status.st_mtime_nsec },
        st_ctim: changed,
        st_birthtim: changed,
    })
}

pub fn of_file_system(path: &CStr) -> Result<uv_statfs_s> {
    // SAFETY: the struct holds only integers.
    let mut status: libc::statfs = unsafe { zeroed() };
    // SAFETY: the path is terminated, and the kernel fills in one `statfs`.
    retry(|| unsafe { libc::statfs(path.as_ptr(), &mut status) })?;
    Ok(uv_statfs_s {
        f_type: status.f_type as u64,
        f_bsize: status.f_bsize as u64,
        f_blocks: status.f_blocks,
        f_bfree: status.f_bfree,
        f_bavail: status.f_bavail,
        f_files: status.f_files,
        f_ffree: status.f_ffree,
        f_frsize: status.f_frsize as u64,
        f_spare: [0; 3],
    })
}
