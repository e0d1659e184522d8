//! Socket options, link addresses and resolver codes.

use std::ffi::c_int;

pub use libc::{
    AF_PACKET as LINK_FAMILY, IPV6_ADD_MEMBERSHIP as IPV6_JOIN_GROUP,
    IPV6_DROP_MEMBERSHIP as IPV6_LEAVE_GROUP, MSG_DONTWAIT as DONT_WAIT,
};

use crate::abi::Error;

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
