//! Calls that make descriptors. All are close-on-exec from the start, so no child can inherit one.

use std::ffi::c_int;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::ptr::null_mut;

use crate::abi::Result;
use crate::raw::Buffer;
use crate::sys::fd::{for_one_call, owned};
use crate::sys::{cancellable, check, retry, socket};

const NONBLOCKING_SOCKET: c_int = libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;

/// The kernel's limit for one message.
const MOST_PASSED: usize = 253;

pub fn nonblocking_socket(family: c_int, kind: c_int) -> Result<OwnedFd> {
    // SAFETY: the descriptor is new.
    unsafe { owned(libc::socket(family, kind | NONBLOCKING_SOCKET, 0)) }
}

/// The connection is non-blocking.
pub fn accept(listener: RawFd) -> Result<OwnedFd> {
    // SAFETY: no address is asked for, and the descriptor is new.
    unsafe { owned(retry(|| cancellable::accept4(listener, null_mut(), null_mut(), NONBLOCKING_SOCKET))?) }
}

fn pair(create: impl FnOnce(*mut c_int) -> c_int) -> Result<[OwnedFd; 2]> {
    let mut ends = [-1; 2];
    check(create(ends.as_mut_ptr()))?;
    // SAFETY: the call succeeded, so both are new.
    Ok(ends.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }))
}

/// The reading end, then the writing end.
pub fn pipe() -> Result<[OwnedFd; 2]> {
    // SAFETY: there is room for two descriptors.
    pair(|ends| unsafe { libc::pipe2(ends, libc::O_CLOEXEC) })
}

pub fn nonblocking_pipe() -> Result<[OwnedFd; 2]> {
    // SAFETY: there is room for two descriptors.
    pair(|ends| unsafe { libc::pipe2(ends, libc::O_CLOEXEC | libc::O_NONBLOCK) })
}

pub fn socket_pair(kind: c_int, protocol: c_int) -> Result<[OwnedFd; 2]> {
    // SAFETY: there is room for two descriptors.
    pair(|ends| unsafe { libc::socketpair(libc::AF_UNIX, kind | libc::SOCK_CLOEXEC, protocol, ends) })
}

/// Makes the open descriptor `target` refer to the same file as `fd`, in one step. It stays close-on-exec or not.
pub fn duplicate_onto(fd: RawFd, target: RawFd) -> Result<()> {
    // SAFETY: F_GETFD takes no argument.
    let closes_on_exec = check(unsafe { libc::fcntl(target, libc::F_GETFD) })? & libc::FD_CLOEXEC != 0;
    // SAFETY: `target` stays open, and stays its owner's to close.
    retry(|| unsafe { libc::dup3(fd, target, if closes_on_exec { libc::O_CLOEXEC } else { 0 }) }).map(drop)
}

/// An `SCM_RIGHTS` message, laid out as the `CMSG_*` macros would.
#[repr(C)]
struct Rights<const COUNT: usize> {
    header: libc::cmsghdr,
    fds: [RawFd; COUNT],
}

fn message<T>(buffers: &[Buffer], control: &mut T) -> libc::msghdr {
    let mut message = socket::message(for_one_call(buffers));
    message.msg_control = std::ptr::from_mut(control).cast();
    message.msg_controllen = size_of::<T>() as _;
    message
}

/// Writes to a local socket, with a copy of `passed` attached to the first byte.
pub fn send_with_descriptor(fd: RawFd, buffers: &[Buffer], passed: RawFd, flags: c_int) -> Result<usize> {
    // SAFETY: it is plain integers.
    let mut rights: Rights<1> = unsafe { std::mem::zeroed() };
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<RawFd>()) as _;
    (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
    rights.fds = [passed];
    let message = message(buffers, &mut rights);
    // SAFETY: the message points to `buffers` and `rights`.
    retry(|| unsafe { cancellable::sendmsg(fd, &message, flags) }).map(isize::cast_unsigned)
}

/// Reads from a local socket, and gives `keep` each descriptor that came with the bytes.
pub fn receive_with_descriptors(
    fd: RawFd,
    buffer: &Buffer,
    flags: c_int,
    mut keep: impl FnMut(OwnedFd),
) -> Result<usize> {
    let mut control = std::mem::MaybeUninit::<Rights<MOST_PASSED>>::uninit();
    let mut message = message(std::slice::from_ref(buffer), &mut control);
    // SAFETY: the message points to `buffer` and `control`. The macros walk what the kernel wrote,
    // and the descriptors in an SCM_RIGHTS entry are new.
    unsafe {
        let count = retry(|| cancellable::recvmsg(fd, &mut message, flags | libc::MSG_CMSG_CLOEXEC))?;
        let mut entry = libc::CMSG_FIRSTHDR(&message);
        while let Some(header) = entry.as_ref() {
            if (header.cmsg_level, header.cmsg_type) == (libc::SOL_SOCKET, libc::SCM_RIGHTS) {
                let fds = libc::CMSG_DATA(entry).cast::<RawFd>();
                let length: usize = header.cmsg_len as _;
                let passed = (length - libc::CMSG_LEN(0) as usize) / size_of::<RawFd>();
                (0..passed).for_each(|index| keep(OwnedFd::from_raw_fd(fds.add(index).read())));
            }
            entry = libc::CMSG_NXTHDR(&message, entry);
        }
        Ok(count.cast_unsigned())
    }
}
