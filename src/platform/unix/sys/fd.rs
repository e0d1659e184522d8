//! Operations on any descriptor.
//!
//! They take a `RawFd` because C may pass any number, for which the kernel answers `EBADF`.

use std::ffi::c_int;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use super::{LONGEST_READ, MOST_BUFFERS, Ready, cancellable, check, retry};
use crate::abi::{Error, Result};
use crate::raw::Buffer;

pub fn set_nonblocking(fd: RawFd, nonblocking: bool) -> Result<()> {
    let value = c_int::from(nonblocking);
    // SAFETY: FIONBIO reads one `int`.
    retry(|| unsafe { libc::ioctl(fd, libc::FIONBIO, &value) }).map(drop).or_else(|_| {
        // Sandboxes often refuse every ioctl.
        let flags = status_flags(fd)? & !libc::O_NONBLOCK | if nonblocking { libc::O_NONBLOCK } else { 0 };
        // SAFETY: F_SETFL takes an integer.
        check(unsafe { libc::fcntl(fd, libc::F_SETFL, flags) }).map(drop)
    })
}

/// The access mode and status flags: `O_RDWR`, `O_NONBLOCK` and so on.
pub fn status_flags(fd: RawFd) -> Result<c_int> {
    // SAFETY: F_GETFL takes no argument.
    check(unsafe { libc::fcntl(fd, libc::F_GETFL) })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    /// A character device, such as a terminal.
    Device,
    Pipe,
    Socket,
    Directory,
    Other,
}

fn status(fd: RawFd) -> Result<libc::stat> {
    // SAFETY: `stat` is plain integers, which `fstat` fills in.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        check(libc::fstat(fd, &mut status)).map(|_| status)
    }
}

/// The same for any two descriptors of one file, pipe or socket.
pub fn identity(fd: RawFd) -> Result<(libc::dev_t, libc::ino_t)> {
    status(fd).map(|status| (status.st_dev, status.st_ino))
}

pub fn kind(fd: RawFd) -> Result<FileKind> {
    Ok(match status(fd)?.st_mode & libc::S_IFMT {
        libc::S_IFREG => FileKind::Regular,
        libc::S_IFCHR => FileKind::Device,
        libc::S_IFIFO => FileKind::Pipe,
        libc::S_IFSOCK => FileKind::Socket,
        libc::S_IFDIR => FileKind::Directory,
        _ => FileKind::Other,
    })
}

/// Another descriptor for the same open file, close-on-exec.
pub fn duplicate(fd: RawFd) -> Result<OwnedFd> {
    // SAFETY: F_DUPFD_CLOEXEC takes an integer, and the descriptor is new.
    unsafe { owned(libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, libc::STDERR_FILENO + 1)) }
}

/// Closes a handle's descriptor. As in libuv, the standard three stay open.
pub fn close_unless_stdio(fd: RawFd) {
    if fd > libc::STDERR_FILENO {
        // SAFETY: the handle owned it. Whatever `close` returns, the descriptor is gone.
        unsafe { libc::close(fd) };
    }
}

/// Takes ownership of what a system call has just created, or gives its error.
///
/// # Safety
/// `returned` is -1, or a descriptor that nothing else owns.
pub unsafe fn owned(returned: RawFd) -> Result<OwnedFd> {
    // SAFETY: the caller's promise.
    check(returned).map(|fd| unsafe { OwnedFd::from_raw_fd(fd) })
}

/// As [`owned`], for a call that writes two descriptors.
///
/// # Safety
/// `create` returns -1, or has written two descriptors that nothing else owns.
pub unsafe fn owned_pair(create: impl FnOnce(*mut c_int) -> c_int) -> Result<[OwnedFd; 2]> {
    let mut ends = [-1; 2];
    check(create(ends.as_mut_ptr()))?;
    // SAFETY: the caller's promise.
    Ok(ends.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }))
}

pub fn closes_on_exec(fd: RawFd) -> Result<bool> {
    // SAFETY: F_GETFD takes no argument.
    Ok(check(unsafe { libc::fcntl(fd, libc::F_GETFD) })? & libc::FD_CLOEXEC != 0)
}

/// As much of `len` as one read may ask for.
#[inline]
pub(super) fn read_length(len: usize) -> usize {
    LONGEST_READ.map_or(len, |longest| len.min(longest))
}

/// macOS says `EPROTOTYPE` if the connection is torn down during the write.
#[inline]
pub(super) fn write_error(error: Error) -> Error {
    if cfg!(target_os = "macos") && error == Error::EPROTOTYPE { Error::ECONNRESET } else { error }
}

#[inline]
pub fn read(fd: RawFd, buffer: &Buffer) -> Result<usize> {
    // SAFETY: a `Buffer` is valid memory.
    retry(|| unsafe { cancellable::read(fd, buffer.base().cast(), read_length(buffer.len())) })
        .map(isize::cast_unsigned)
}

/// As many of `buffers` as one system call takes.
pub(in crate::platform) fn for_one_call(buffers: &[Buffer]) -> &[Buffer] {
    &buffers[..buffers.len().min(MOST_BUFFERS)]
}

/// The same, as the arguments of `writev` and its kin.
pub(in crate::platform) fn io_vectors(buffers: &[Buffer]) -> (*const libc::iovec, c_int) {
    (buffers.as_ptr().cast(), for_one_call(buffers).len() as c_int)
}

#[inline]
pub fn write(fd: RawFd, buffers: &[Buffer]) -> Result<usize> {
    let (vectors, count) = io_vectors(buffers);
    // SAFETY: a `Buffer` is valid memory, and is laid out like an `iovec`.
    retry(|| unsafe {
        match buffers {
            [only] => cancellable::write(fd, only.base().cast(), only.len()),
            _ => cancellable::writev(fd, vectors, count),
        }
    })
    .map(isize::cast_unsigned)
    .map_err(write_error)
}

/// Blocks until a write to `fd` would make progress or fail.
pub fn wait_until_writable(fd: RawFd) -> Result<()> {
    poll(fd, Ready::WRITE, -1).map(drop)
}

/// An error or a hang-up counts as ready.
pub fn is_ready(fd: RawFd, wanted: Ready) -> Result<bool> {
    poll(fd, wanted, 0).map(|ready| !ready.is_empty())
}

#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
pub fn has_urgent_data(fd: RawFd) -> bool {
    // After a hang-up, macOS claims every kind of input that was asked about.
    let is_credible = |ready: Ready| !(cfg!(target_os = "macos") && ready.intersects(Ready::HANGUP));
    poll(fd, Ready::URGENT, 0).is_ok_and(|ready| ready.intersects(Ready::URGENT) && is_credible(ready))
}

fn poll(fd: RawFd, wanted: Ready, timeout: c_int) -> Result<Ready> {
    let mut entry = libc::pollfd { fd, events: wanted.0 as _, revents: 0 };
    // SAFETY: there is one entry.
    retry(|| unsafe { cancellable::poll(&mut entry, 1, timeout) })?;
    Ok(Ready(entry.revents.cast_unsigned().into()))
}
