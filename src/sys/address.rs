//! Socket addresses of any family.

use std::ffi::c_int;
use std::mem::offset_of;

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::check;
use crate::abi::{Error, Result};

const PATH_OFFSET: usize = offset_of!(sockaddr_un, sun_path);

/// The longest name of a local socket.
pub const LOCAL_NAME_CAPACITY: usize = size_of::<sockaddr_un>() - PATH_OFFSET;

#[derive(Clone, Copy)]
pub struct SocketAddress {
    storage: sockaddr_storage,
    len: socklen_t,
}

impl SocketAddress {
    fn zeroed(len: usize) -> Self {
        // SAFETY: it is plain integers.
        Self { storage: unsafe { std::mem::zeroed() }, len: len as socklen_t }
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
            let mut copy =
                Self::zeroed(match c_int::from((&raw const (*address).sa_family).read_unaligned()) {
                    libc::AF_INET => size_of::<sockaddr_in>(),
                    libc::AF_INET6 => size_of::<sockaddr_in6>(),
                    _ => return Err(Error::EINVAL),
                });
            (&raw mut copy.storage).cast::<u8>().copy_from_nonoverlapping(address.cast(), copy.len as usize);
            Ok(copy)
        }
    }

    /// As [`Self::from_internet`], but also copies a whole `sockaddr_un`.
    ///
    /// # Safety
    /// `address` is as long as its family says.
    pub unsafe fn from_any_family(address: *const sockaddr) -> Result<Self> {
        // SAFETY: the caller's promise, which does not extend to alignment.
        unsafe {
            if c_int::from((&raw const (*address).sa_family).read_unaligned()) != libc::AF_UNIX {
                return Self::from_internet(address);
            }
            Ok(Self::local(std::slice::from_raw_parts(
                address.cast::<u8>().add(PATH_OFFSET),
                LOCAL_NAME_CAPACITY,
            )))
        }
    }

    /// Any port on any interface, or with `AF_UNSPEC` no address at all.
    pub fn unspecified(family: c_int) -> Self {
        let mut address = Self::zeroed(size_of::<sockaddr_in6>());
        address.storage.ss_family = family as libc::sa_family_t;
        address
    }

    /// A path, or an abstract name if it starts with NUL or is empty. What does not fit is cut off.
    pub fn local(name: &[u8]) -> Self {
        let name = &name[..name.len().min(LOCAL_NAME_CAPACITY)];
        let mut address = Self::zeroed(PATH_OFFSET + name.len());
        address.storage.ss_family = libc::AF_UNIX as libc::sa_family_t;
        // SAFETY: the storage is larger than a `sockaddr_un`, whose path has room for the name.
        unsafe {
            let path = (&raw mut address.storage).cast::<u8>().add(PATH_OFFSET);
            path.copy_from_nonoverlapping(name.as_ptr(), name.len());
        }
        address
    }

    /// The address that `fill`, a call such as `getsockname`, writes.
    pub(super) fn filled_by(fill: impl FnOnce(*mut sockaddr, *mut socklen_t) -> c_int) -> Result<Self> {
        let mut address = Self::zeroed(size_of::<sockaddr_storage>());
        check(fill((&raw mut address.storage).cast(), &mut address.len)).map(|_| address)
    }

    pub fn family(&self) -> c_int {
        self.storage.ss_family.into()
    }

    pub fn as_c(&self) -> (*const sockaddr, socklen_t) {
        ((&raw const self.storage).cast(), self.len)
    }

    pub fn as_bytes(&self) -> &[u8] {
        let len = (self.len as usize).min(size_of::<sockaddr_storage>());
        // SAFETY: all of the storage is initialised.
        unsafe { std::slice::from_raw_parts((&raw const self.storage).cast(), len) }
    }

    /// The name in a local address: a path without its NUL, or all of an abstract name.
    pub fn local_name(&self) -> &[u8] {
        match self.as_bytes().get(PATH_OFFSET..).unwrap_or_default() {
            name @ [0, ..] => name,
            path => path.split(|&byte| byte == 0).next().unwrap_or_default(),
        }
    }

    pub fn as_ipv6_mut(&mut self) -> Option<&mut sockaddr_in6> {
        // SAFETY: the storage is large enough and aligned for any address, and this one is IPv6.
        (self.family() == libc::AF_INET6).then(|| unsafe { &mut *(&raw mut self.storage).cast() })
    }
}
