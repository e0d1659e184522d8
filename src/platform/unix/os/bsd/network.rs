//! Socket options, link addresses and resolver codes.

use std::ffi::c_int;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

pub use libc::{AF_LINK as LINK_FAMILY, IPV6_JOIN_GROUP, IPV6_LEAVE_GROUP};
use libc::{sockaddr, sockaddr_dl};

use crate::abi::{Error, Result};
use crate::sys::socket::{option, set_option};

pub const HAS_ABSTRACT_SOCKETS: bool = false;

/// With `SO_REUSEADDR` alone, only multicast addresses could be bound twice.
pub const SHARE_DATAGRAM_PORT: c_int = libc::SO_REUSEPORT;

// From <netdb.h>, where both systems have the same numbers. The libc crate lacks them.
pub const EXTRA_RESOLVER_ERRORS: [(c_int, Error); 4] = [
    (1, Error::EAI_ADDRFAMILY),
    (7, Error::EAI_NODATA),
    (12, Error::EAI_BADHINTS),
    (13, Error::EAI_PROTOCOL),
];

/// Has a write to a closed connection fail with `EPIPE` and no signal. Accepted connections inherit this.
pub fn without_sigpipe(socket: OwnedFd) -> Result<OwnedFd> {
    set_option(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_NOSIGPIPE, 1).map(|()| socket)
}

/// # Safety
/// `link` is an address of [`LINK_FAMILY`].
pub unsafe fn hardware_address(link: *const sockaddr) -> Option<[u8; 6]> {
    // SAFETY: the address follows the interface's name, and may run past the end of the declared struct.
    unsafe {
        let link = link.cast::<sockaddr_dl>();
        let offset = offset_of!(sockaddr_dl, sdl_data) + usize::from((*link).sdl_nlen);
        ((*link).sdl_alen >= 6).then(|| link.byte_add(offset).cast::<[u8; 6]>().read())
    }
}

#[cfg(target_os = "macos")]
pub fn free_send_space(fd: RawFd) -> Result<usize> {
    let [size, queued] = [libc::SO_SNDBUF, libc::SO_NWRITE].map(|name| option(fd, libc::SOL_SOCKET, name));
    Ok((size? - queued?).max(0) as usize)
}

#[cfg(target_os = "freebsd")]
pub fn free_send_space(fd: RawFd) -> Result<usize> {
    let mut space: c_int = 0;
    // SAFETY: FIONSPACE writes one `int`.
    crate::sys::check(unsafe { libc::ioctl(fd, libc::FIONSPACE, &mut space) }).map(|_| space.max(0) as usize)
}

pub fn lift_send_limits(fd: RawFd) -> Result<()> {
    let size = option(fd, libc::SOL_SOCKET, libc::SO_SNDBUF)?;
    set_option(fd, libc::SOL_SOCKET, libc::SO_SNDBUF, size.saturating_mul(2))
}
