//! `uv_fs_copyfile`.

use std::ffi::{CStr, c_int};
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};

use super::transfer::Transfer;
use crate::abi::{
    Error, Result, UV_FS_COPYFILE_EXCL, UV_FS_COPYFILE_FICLONE, UV_FS_COPYFILE_FICLONE_FORCE, uv_stat_t,
};
use crate::sys::fs::{self, NewTime, Target};
use crate::sys::{file_shortcuts, file_status};

pub const FLAGS: c_int = UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE;

pub fn copy_file(from: &CStr, to: &CStr, flags: c_int) -> Result<()> {
    let source = fs::open(from, libc::O_RDONLY, 0)?;
    let original = file_status::of_file(Target::Open(source.as_raw_fd()))?;
    if original.kind() == libc::S_IFDIR {
        return Err(Error::EISDIR);
    }

    // Not O_TRUNC, because the two paths may name one file.
    let exclusive = if flags & UV_FS_COPYFILE_EXCL != 0 { libc::O_EXCL } else { 0 };
    let copy = fs::open(to, libc::O_WRONLY | libc::O_CREAT | exclusive, original.st_mode as libc::mode_t)?;
    let replaced = file_status::of_file(Target::Open(copy.as_raw_fd()))?;
    if (replaced.st_dev, replaced.st_ino) == (original.st_dev, original.st_ino) {
        return Ok(());
    }
    if replaced.kind() != libc::S_IFREG {
        return Err(Error::EINVAL);
    }
    if replaced.st_size > 0 {
        fs::truncate(copy.as_raw_fd(), 0)?;
    }

    copy_metadata(&original, copy.as_raw_fd())
        .and_then(|()| copy_content(source.as_raw_fd(), copy.as_raw_fd(), original.st_size as usize, flags))
        // A file server may report a failed write only now.
        .and_then(|()| fs::close(copy.into_raw_fd()))
        .inspect_err(|_| _ = fs::unlink(to))
}

/// Comes before the content, so that the new permissions protect it from the start. Writing it moves
/// the modification time on again, as with libuv, and build tools count on that.
fn copy_metadata(original: &uv_stat_t, copy: RawFd) -> Result<()> {
    // Only a privileged process can give files away.
    _ = fs::set_owner(Target::Open(copy), original.st_uid as libc::uid_t, original.st_gid as libc::gid_t);
    let times =
        fs::set_times(Target::Open(copy), NewTime::At(original.st_atim), NewTime::At(original.st_mtim));
    match fs::set_mode(copy, original.st_mode as libc::mode_t).and(times) {
        // The file is another user's, or its file system has no such metadata (SMB, FAT).
        Err(Error::EPERM) => Ok(()),
        result => result,
    }
}

fn copy_content(source: RawFd, copy: RawFd, len: usize, flags: c_int) -> Result<()> {
    if flags & (UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE) != 0 {
        let cloned = file_shortcuts::clone_blocks(source, copy);
        if cloned.is_ok() || flags & UV_FS_COPYFILE_FICLONE_FORCE != 0 {
            return cloned;
        }
    }
    Transfer::new(source, 0, copy, len).run()
}
