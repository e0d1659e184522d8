//! `uv_fs_copyfile`.
//!
//! Whatever can refuse the copy is tried before the destination loses its content. And the destination is
//! made private before it gets a byte, so that a private file is never copied into a public one.

use std::ffi::{CStr, c_int};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};

use super::transfer::Transfer;
use crate::abi::{
    Error, Result, UV_FS_COPYFILE_EXCL, UV_FS_COPYFILE_FICLONE, UV_FS_COPYFILE_FICLONE_FORCE, uv_stat_t,
};
use crate::sys::fs::{self, NewTime, Target};
use crate::sys::{file_shortcuts, file_status, identity};

pub fn copy_file(from: &CStr, to: &CStr, flags: c_int) -> Result<()> {
    let source = fs::open(from, libc::O_RDONLY, 0)?;
    let original = file_status::of_file(Target::Open(source.as_raw_fd()))?;
    if original.kind() == libc::S_IFDIR {
        return Err(Error::EISDIR);
    }

    let (copy, is_new) = open_destination(to, original.st_mode as libc::mode_t, flags)?;
    let (source, destination) = (source.as_raw_fd(), copy.as_raw_fd());
    let replaced = file_status::of_file(Target::Open(destination))?;
    if (replaced.st_dev, replaced.st_ino) == (original.st_dev, original.st_ino) {
        return Ok(());
    }
    if replaced.kind() != libc::S_IFREG {
        return Err(Error::EINVAL);
    }

    let make_private =
        || if is_new { Ok(()) } else { set_mode(destination, &replaced, original.st_mode & 0o700) };
    let is_cloned =
        make_private().and_then(|()| clone(source, destination, &original, &replaced, flags)).inspect_err(
            |_| _ = if is_new { fs::unlink(to) } else { set_mode(destination, &replaced, replaced.st_mode) },
        )?;

    let fill = || {
        // Only a privileged process can give files away, and some file systems keep no times.
        _ = fs::set_owner(Target::Open(destination), original.st_uid as _, original.st_gid as _);
        _ = fs::set_times(
            Target::Open(destination),
            NewTime::At(original.st_atim),
            NewTime::At(original.st_mtim),
        );
        // What follows moves the modification time on again, as with libuv, and build tools count on that.
        if is_cloned || replaced.st_size > 0 {
            fs::truncate(destination, if is_cloned { original.st_size.cast_signed() } else { 0 })?;
        }
        set_mode(destination, &replaced, original.st_mode)?;
        if is_cloned {
            Ok(())
        } else {
            Transfer::new(source, 0, destination, original.st_size as usize).run()
        }
    };
    // A file server may report a failed write only at the close.
    fill().and_then(|()| fs::close(copy.into_raw_fd())).inspect_err(|_| _ = fs::unlink(to))
}

/// Also says whether the file is new. It is not truncated, because the two paths may name one file.
fn open_destination(path: &CStr, mode: libc::mode_t, flags: c_int) -> Result<(OwnedFd, bool)> {
    let open = |more_flags| fs::open(path, libc::O_WRONLY | libc::O_CREAT | more_flags, mode);
    match open(libc::O_EXCL) {
        Err(Error::EEXIST) if flags & UV_FS_COPYFILE_EXCL == 0 => Ok((open(0)?, false)),
        created => Ok((created?, true)),
    }
}

/// `EPERM` for another user's file. A file system that has no modes, such as FAT or SMB, says the same, and
/// there it is no error.
fn set_mode(file: RawFd, status: &uv_stat_t, mode: u64) -> Result<()> {
    match fs::set_mode(file, mode as libc::mode_t) {
        Err(Error::EPERM) if status.st_uid == identity::user_id().into() || file_status::is_on_smb(file) => {
            Ok(())
        }
        result => result,
    }
}

/// Makes `copy` share the blocks of `source` if `flags` ask for that, and says whether it does.
fn clone(
    source: RawFd,
    copy: RawFd,
    original: &uv_stat_t,
    replaced: &uv_stat_t,
    flags: c_int,
) -> Result<bool> {
    if flags & (UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE) == 0 {
        return Ok(false);
    }
    let cloned = match file_shortcuts::clone_blocks(source, copy) {
        // The file system can clone, but not a partial last block into the middle of a longer file.
        Err(Error::EINVAL) if replaced.st_size > original.st_size => {
            fs::truncate(copy, 0).and_then(|()| file_shortcuts::clone_blocks(source, copy))
        }
        cloned => cloned,
    };
    if flags & UV_FS_COPYFILE_FICLONE_FORCE != 0 { cloned.map(|()| true) } else { Ok(cloned.is_ok()) }
}
