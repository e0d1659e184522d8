//! Permissions, owners and times.

use std::ffi::{CStr, c_int};
use std::os::fd::RawFd;

use crate::abi::{Result, uv_stat_t, uv_timespec_t};
use crate::sys::retry;

impl uv_stat_t {
    /// `S_IFREG`, `S_IFDIR` and so on.
    pub(crate) fn kind(&self) -> libc::mode_t {
        self.st_mode as libc::mode_t & libc::S_IFMT
    }
}

/// The three ways to say which file is meant.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// What the path leads to.
    Path(&'a CStr),
    /// The path itself, even if it is a symbolic link.
    Link(&'a CStr),
    Open(RawFd),
}

/// What to do with one of a file's times.
#[derive(Clone, Copy)]
pub enum NewTime {
    Unchanged,
    Now,
    At(uv_timespec_t),
}

impl From<NewTime> for libc::timespec {
    fn from(time: NewTime) -> Self {
        match time {
            NewTime::Unchanged => Self { tv_sec: 0, tv_nsec: libc::UTIME_OMIT },
            NewTime::Now => Self { tv_sec: 0, tv_nsec: libc::UTIME_NOW },
            NewTime::At(uv_timespec_t { tv_sec, tv_nsec }) => Self { tv_sec, tv_nsec },
        }
    }
}

pub fn set_times(target: Target, accessed: NewTime, modified: NewTime) -> Result<()> {
    let times: [libc::timespec; 2] = [accessed.into(), modified.into()];
    // SAFETY: paths are terminated, and each call reads two times.
    retry(|| unsafe {
        match target {
            Target::Path(path) => libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times.as_ptr(), 0),
            Target::Link(path) => {
                libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times.as_ptr(), libc::AT_SYMLINK_NOFOLLOW)
            }
            Target::Open(fd) => libc::futimens(fd, times.as_ptr()),
        }
    })
    .map(drop)
}

pub fn set_owner(target: Target, user: libc::uid_t, group: libc::gid_t) -> Result<()> {
    // SAFETY: paths are terminated.
    retry(|| unsafe {
        match target {
            Target::Path(path) => libc::chown(path.as_ptr(), user, group),
            Target::Link(path) => libc::lchown(path.as_ptr(), user, group),
            Target::Open(fd) => libc::fchown(fd, user, group),
        }
    })
    .map(drop)
}

pub fn set_path_mode(path: &CStr, mode: libc::mode_t) -> Result<()> {
    // SAFETY: the path is terminated.
    retry(|| unsafe { libc::chmod(path.as_ptr(), mode) }).map(drop)
}

pub fn set_mode(fd: RawFd, mode: libc::mode_t) -> Result<()> {
    // SAFETY: no memory is involved.
    retry(|| unsafe { libc::fchmod(fd, mode) }).map(drop)
}

pub fn check_access(path: &CStr, wanted: c_int) -> Result<()> {
    // SAFETY: the path is terminated.
    retry(|| unsafe { libc::access(path.as_ptr(), wanted) }).map(drop)
}
