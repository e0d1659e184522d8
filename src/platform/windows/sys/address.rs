//! Socket addresses of any family.

use std::ffi::c_int;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use windows_sys::Win32::Networking::WinSock::*;

use super::Outcome;
pub use super::pipe::LocalAddress;
use crate::abi::{Error, Result, sockaddr};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SocketAddress {
    storage: SOCKADDR_STORAGE,
    len: c_int,
}

/// Does nothing: only the BSDs start an address with its length.
///
/// # Safety
/// `address` is writable.
pub unsafe fn set_length(_address: *mut sockaddr, _len: usize) {}

impl SocketAddress {
    const CAPACITY: usize = size_of::<SOCKADDR_STORAGE>();

    fn zeroed(len: usize) -> Self {
        Self { storage: SOCKADDR_STORAGE::default(), len: len as c_int }
    }

    /// Copies an IPv4 or IPv6 address. Anything else is `EINVAL`.
    ///
    /// # Safety
    /// `address` is null, or as long as its family says.
    pub unsafe fn from_internet(address: *const sockaddr) -> Result<Self> {
        if address.is_null() {
            return Err(Error::EINVAL);
        }
        // SAFETY: the caller's promise, which does not extend to alignment. The storage fits either.
        unsafe {
            let mut copy = match address.cast::<ADDRESS_FAMILY>().read_unaligned() {
                family @ (AF_INET | AF_INET6) => Self::unspecified(family.into()),
                _ => return Err(Error::EINVAL),
            };
            (&raw mut copy.storage).cast::<u8>().copy_from_nonoverlapping(address.cast(), copy.len as usize);
            Ok(copy)
        }
    }

    /// As [`Self::from_internet`]: Windows has local sockets only for streams, which libuv does not offer.
    ///
    /// # Safety
    /// `address` is as long as its family says.
    pub unsafe fn from_any_family(address: *const sockaddr) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::from_internet(address) }
    }

    /// Any port on any interface, or with `AF_UNSPEC` no address at all.
    pub fn unspecified(family: c_int) -> Self {
        let is_ipv4 = family == c_int::from(AF_INET);
        let mut address =
            Self::zeroed(if is_ipv4 { size_of::<SOCKADDR_IN>() } else { size_of::<SOCKADDR_IN6>() });
        address.storage.ss_family = family as ADDRESS_FAMILY;
        address
    }

    /// The address that `fill`, a call such as `getsockname`, writes.
    pub fn filled_by(fill: impl FnOnce(*mut SOCKADDR, *mut c_int) -> Outcome<()>) -> Outcome<Self> {
        let mut address = Self::zeroed(Self::CAPACITY);
        fill((&raw mut address.storage).cast(), &mut address.len).map(|()| address)
    }

    pub fn family(&self) -> c_int {
        self.storage.ss_family.into()
    }

    pub fn as_c(&self) -> (*const SOCKADDR, c_int) {
        (std::ptr::from_ref(&self.storage).cast(), self.len)
    }

    pub fn as_bytes(&self) -> &[u8] {
        let len = (self.len as usize).min(Self::CAPACITY);
        // SAFETY: all of the storage is initialised.
        unsafe { std::slice::from_raw_parts(self.as_c().0.cast(), len) }
    }

    pub fn ip(&self) -> Option<IpAddr> {
        let address = self.as_c().0;
        // SAFETY: the storage is large enough and aligned for any address, and the family says which this is.
        unsafe {
            match self.storage.ss_family {
                AF_INET => Some((*address.cast::<SOCKADDR_IN>()).sin_addr.S_un.S_addr.to_ne_bytes().into()),
                AF_INET6 => Some((*address.cast::<SOCKADDR_IN6>()).sin6_addr.u.Byte.into()),
                _ => None,
            }
        }
    }

    pub fn is_loopback(&self) -> bool {
        self.ip().is_some_and(|ip| ip.to_canonical().is_loopback())
    }

    /// Unix takes an unspecified destination for this machine, and Windows refuses one.
    pub fn or_loopback(&self) -> Self {
        match self.ip().filter(IpAddr::is_unspecified) {
            Some(IpAddr::V4(_)) => self.with_ip(Ipv4Addr::LOCALHOST.into()),
            Some(IpAddr::V6(_)) => self.with_ip(Ipv6Addr::LOCALHOST.into()),
            None => *self,
        }
    }

    /// `ip` is of the same family.
    pub(super) fn with_ip(mut self, ip: IpAddr) -> Self {
        let address = &raw mut self.storage;
        // SAFETY: the storage is large enough and aligned for any address.
        unsafe {
            match ip {
                IpAddr::V4(ip) => {
                    (*address.cast::<SOCKADDR_IN>()).sin_addr.S_un.S_addr = ip.to_bits().to_be()
                }
                IpAddr::V6(ip) => (*address.cast::<SOCKADDR_IN6>()).sin6_addr.u.Byte = ip.octets(),
            }
        }
        self
    }
}
