//! Mapping the shared memory that loops publish in.

use std::fs::File;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::ptr::null_mut;

use gyre_page::{Arena, MEMFD_NAME};

use crate::abi::{Error, Result};
use crate::sys::fd::owned;
use crate::sys::resources::Limit;
use crate::sys::{check, last_error};

const SIZE_SEALS: libc::c_int = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW;

/// A new arena, all zeros.
pub fn create_arena() -> Result<&'static Arena> {
    // Growing a file past this limit would end the process with SIGXFSZ.
    if Limit::FileSize.bytes().is_some_and(|limit| limit < size_of::<Arena>() as u64) {
        return Err(Error::EFBIG);
    }
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string, and the descriptor is new. glibc has no wrapper before 2.27.
    let file = File::from(unsafe {
        owned(libc::syscall(libc::SYS_memfd_create, MEMFD_NAME.as_ptr(), flags) as libc::c_int)
    }?);
    file.set_len(size_of::<Arena>() as u64)?;
    // SAFETY: neither takes a pointer.
    unsafe {
        check(libc::fchmod(file.as_raw_fd(), 0o600))?;
        check(libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, SIZE_SEALS))?;
    }
    map_and_keep(&file, |_| true)
}

/// Another process's arena. Only a sealed `memfd` of the right size is offered to `accept`.
pub fn open_arena(path: &str, accept: impl FnOnce(&Arena) -> bool) -> Result<&'static Arena> {
    let is_arena = |status: std::fs::Metadata| status.is_file() && status.len() == size_of::<Arena>() as u64;
    // Opening some other kind of file could block, or have effects.
    if !is_arena(std::fs::metadata(path)?) {
        return Err(Error::EINVAL);
    }
    let file = File::options().read(true).write(true).open(path)?;
    // SAFETY: F_GET_SEALS takes no argument.
    let seals = check(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GET_SEALS) })?;
    if seals & SIZE_SEALS == SIZE_SEALS && is_arena(file.metadata()?) {
        map_and_keep(&file, accept)
    } else {
        Err(Error::EINVAL)
    }
}

/// A descriptor stays open, because that is how a reader finds the arena.
fn map_and_keep(file: &File, accept: impl FnOnce(&Arena) -> bool) -> Result<&'static Arena> {
    // A copy is never 0, 1 or 2, through which a program without stdio would print into the arena.
    let kept = file.try_clone()?;
    let arena = map(&kept)?;
    if !accept(arena) {
        return Err(Error::EINVAL);
    }
    _ = kept.into_raw_fd();
    Ok(arena)
}

fn map(file: &File) -> Result<&'static Arena> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the file has an arena's size and is sealed against shrinking. An arena is all atomics,
    // so it is valid whatever others write. It is never unmapped.
    unsafe {
        match libc::mmap(null_mut(), size_of::<Arena>(), access, libc::MAP_SHARED, file.as_raw_fd(), 0) {
            libc::MAP_FAILED => Err(last_error()),
            address => Ok(&*address.cast()),
        }
    }
}
