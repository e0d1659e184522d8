//! Socket options, link addresses and resolver codes.

use std::ffi::c_int;
use std::os::fd::RawFd;

pub use libc::{
    AF_PACKET as LINK_FAMILY, IPV6_ADD_MEMBERSHIP as IPV6_JOIN_GROUP,
    IPV6_DROP_MEMBERSHIP as IPV6_LEAVE_GROUP, MSG_DONTWAIT as DONT_WAIT,
};

use crate::abi::{Error, Result};
use crate::sys::check;
use crate::sys::socket::{option, set_option};

/// Whether a local socket's name may start with a NUL, and then is no file.
pub const HAS_ABSTRACT_SOCKETS: bool = true;

/// The option that lets several datagram sockets bind one address, without sharing out its traffic.
pub const SHARE_DATAGRAM_PORT: c_int = libc::SO_REUSEADDR;

/// The option that shares out a port's traffic among its sockets, if there is one.
pub const BALANCE_PORT: Option<c_int> = Some(libc::SO_REUSEPORT);

// From <netdb.h>; the libc crate lacks them.
const EAI_ADDRFAMILY: c_int = -9;
const EAI_CANCELED: c_int = -101;

pub const EXTRA_RESOLVER_ERRORS: [(c_int, Error); 3] = [
    (EAI_ADDRFAMILY, Error::EAI_ADDRFAMILY),
    (EAI_CANCELED, Error::EAI_CANCELED),
    (libc::EAI_NODATA, Error::EAI_NODATA),
];

/// # Safety
/// `link` is an address of [`LINK_FAMILY`].
pub unsafe fn hardware_address(link: *const libc::sockaddr) -> Option<[u8; 6]> {
    // SAFETY: an address of this family is a `sockaddr_ll`.
    unsafe { &*link.cast::<libc::sockaddr_ll>() }.sll_addr.first_chunk().copied()
}

/// How many more bytes a stream socket's send buffer has room for, the kernel's bookkeeping included.
pub fn free_send_space(fd: RawFd) -> Result<usize> {
    // From <linux/sock_diag.h>. The option needs Linux 4.12.
    const SO_MEMINFO: c_int = 55;
    const SIZE: usize = 3;
    const QUEUED: usize = 5;
    let mut counts = [0u32; QUEUED + 1];
    let mut len = size_of_val(&counts) as libc::socklen_t;
    // SAFETY: the pointer and length are those of `counts`.
    check(unsafe {
        libc::getsockopt(fd, libc::SOL_SOCKET, SO_MEMINFO, counts.as_mut_ptr().cast(), &mut len)
    })?;
    // qemu-user passes on only the first number.
    if len as usize != size_of_val(&counts) {
        return Err(Error::ENOPROTOOPT);
    }
    Ok(counts[SIZE].saturating_sub(counts[QUEUED]) as usize)
}

/// Lets a full socket take more, as far as the system allows.
pub fn lift_send_limits(fd: RawFd) -> Result<()> {
    if free_send_space(fd)? > 0 {
        return set_option(fd, libc::IPPROTO_TCP, libc::TCP_NOTSENT_LOWAT, c_int::MAX);
    }
    // The kernel doubles what it is given.
    set_option(fd, libc::SOL_SOCKET, libc::SO_SNDBUF, option(fd, libc::SOL_SOCKET, libc::SO_SNDBUF)?)
}
