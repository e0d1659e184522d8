//! The status of files and file systems.

use std::ffi::{CStr, c_int, c_long};
use std::mem::zeroed;
use std::os::fd::RawFd;

use crate::abi::{Error, Result, uv_stat_t, uv_statfs_s, uv_timespec_t};
use crate::sys::fs::Target;
use crate::sys::retry;

/// statx(2)'s result. The call is made by number: older C libraries lack it, and newer ones hide its absence.
#[repr(C)]
#[derive(Default)]
struct Statx {
    mask: u32,
    block_size: u32,
    attributes: u64,
    links: u32,
    user: u32,
    group: u32,
    mode: u16,
    inode: u64,
    size: u64,
    blocks: u64,
    attributes_mask: u64,
    accessed: Timestamp,
    born: Timestamp,
    changed: Timestamp,
    modified: Timestamp,
    /// Each is a major and a minor number.
    special_device: [u32; 2],
    device: [u32; 2],
    spare: [u64; 14],
}

const _: () = assert!(size_of::<Statx>() == 256);

#[repr(C)]
#[derive(Default)]
struct Timestamp {
    seconds: i64,
    nanos: u32,
}

pub fn of_file(target: Target) -> Result<uv_stat_t> {
    let (directory, path, flags) = match target {
        Target::Path(path) => (libc::AT_FDCWD, path, 0),
        Target::Link(path) => (libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW),
        // One negative number would stand for the working directory.
        Target::Open(..0) => return Err(Error::EBADF),
        Target::Open(fd) => (fd, c"", libc::AT_EMPTY_PATH),
    };
    match with_birth_time(directory, path, flags) {
        // What old kernels, sandboxes and some cluster file systems answer to statx.
        Err(Error::EPERM | Error::EACCES | Error::ENOSYS | Error::ENOTSUP | Error::EINVAL) => {
            without_birth_time(directory, path, flags)
        }
        status => status,
    }
}

/// The status that the kernel has at hand, without asking a file server.
pub fn at_hand(fd: RawFd) -> Result<uv_stat_t> {
    const AT_STATX_DONT_SYNC: c_int = 0x4000;
    with_birth_time(fd, c"", libc::AT_EMPTY_PATH | AT_STATX_DONT_SYNC)
}

fn with_birth_time(directory: RawFd, path: &CStr, flags: c_int) -> Result<uv_stat_t> {
    const BASIC_STATS_AND_BIRTH_TIME: c_long = 0xfff;
    let (mut status, [directory, flags]) = (Statx::default(), [directory, flags].map(c_long::from));
    // SAFETY: the path is terminated, and the kernel fills in one `Statx`.
    retry(|| unsafe {
        libc::syscall(
            libc::SYS_statx,
            directory,
            path.as_ptr(),
            flags,
            BASIC_STATS_AND_BIRTH_TIME,
            &raw mut status,
        )
    })?;
    let time = |time: Timestamp| uv_timespec_t { tv_sec: time.seconds, tv_nsec: time.nanos.into() };
    let device = |[major, minor]: [u32; 2]| libc::makedev(major, minor);
    Ok(uv_stat_t {
        st_dev: device(status.device),
        st_mode: status.mode.into(),
        st_nlink: status.links.into(),
        st_uid: status.user.into(),
        st_gid: status.group.into(),
        st_rdev: device(status.special_device),
        st_ino: status.inode,
        st_size: status.size,
        st_blksize: status.block_size.into(),
        st_blocks: status.blocks,
        st_flags: 0,
        st_gen: 0,
        st_atim: time(status.accessed),
        st_mtim: time(status.modified),
        st_ctim: time(status.changed),
        st_birthtim: time(status.born),
    })
}

/// The time of the last status change stands in for the birth time.
#[cold]
fn without_birth_time(directory: RawFd, path: &CStr, flags: c_int) -> Result<uv_stat_t> {
    // SAFETY: the struct holds only integers.
    let mut status: libc::stat = unsafe { zeroed() };
    // SAFETY: the path is terminated, and the kernel fills in one `stat`.
    retry(|| unsafe { libc::fstatat(directory, path.as_ptr(), &mut status, flags) })?;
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

/// Whether the file is on a Windows share.
pub fn is_on_smb(fd: RawFd) -> bool {
    // From statfs(2): SMB, SMB2 and CIFS.
    const TYPES: [u32; 3] = [0x517b, 0xfe53_4d42, 0xff53_4d42];
    // SAFETY: the struct holds only integers, and the kernel fills in one `statfs`.
    unsafe {
        let mut status: libc::statfs = zeroed();
        libc::fstatfs(fd, &mut status) == 0 && TYPES.contains(&(status.f_type as u32))
    }
}
