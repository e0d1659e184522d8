//! Socket addresses of any family.

use std::ffi::c_int;
use std::mem::offset_of;

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::{HAS_ABSTRACT_SOCKETS, LONGEST_LOCAL_NAME, check};
use crate::abi::{Error, Result};

const PATH_OFFSET: usize = offset_of!(sockaddr_un, sun_path);

const PATH_CAPACITY: usize = size_of::<sockaddr_un>() - PATH_OFFSET;

/// The longest name of a local socket.
pub const LOCAL_NAME_CAPACITY: usize = match LONGEST_LOCAL_NAME {
    Some(longest) => longest,
    None => PATH_CAPACITY,
};

/// An address, with `SPARE` bytes of room beyond a `sockaddr_storage`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Address<const SPARE: usize> {
    storage: sockaddr_storage,
    spare: [u8; SPARE],
    len: socklen_t,
}

pub type SocketAddress = Address<0>;

/// It has room for the longest name of a local socket.
pub type LocalAddress =
    Address<{ (PATH_OFFSET + LOCAL_NAME_CAPACITY).saturating_sub(size_of::<sockaddr_storage>()) }>;

/// The BSDs start an address with its length.
const HAS_LENGTH_BYTE: bool = offset_of!(sockaddr, sa_family) == 1;

/// # Safety
/// `address` is writable.
pub unsafe fn set_length(address: *mut sockaddr, len: usize) {
    if HAS_LENGTH_BYTE {
        // SAFETY: the caller's promise.
        unsafe { address.cast::<u8>().write(len as u8) };
    }
}

/// # Safety
/// `address` is readable.
pub(super) unsafe fn stated_length(address: *const sockaddr) -> Option<usize> {
    // SAFETY: the caller's promise.
    HAS_LENGTH_BYTE.then(|| unsafe { address.cast::<u8>().read() }.into())
}

impl SocketAddress {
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
            set_length((&raw mut copy.storage).cast(), copy.len as usize);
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
            Ok(Self::local(std::slice::from_raw_parts(address.cast::<u8>().add(PATH_OFFSET), PATH_CAPACITY)))
        }
    }

    /// Any port on any interface, or with `AF_UNSPEC` no address at all.
    pub fn unspecified(family: c_int) -> Self {
        // The BSDs take only the family's exact size.
        let mut address = Self::zeroed(if family == libc::AF_INET {
            size_of::<sockaddr_in>()
        } else {
            size_of::<sockaddr_in6>()
        });
        address.storage.ss_family = family as libc::sa_family_t;
        address
    }
}

impl<const SPARE: usize> Address<SPARE> {
    const CAPACITY: usize = size_of::<sockaddr_storage>() + SPARE;

    fn zeroed(len: usize) -> Self {
        // SAFETY: it is plain integers, and writable.
        unsafe {
            let mut address = Self { storage: std::mem::zeroed(), spare: [0; SPARE], len: len as socklen_t };
            set_length((&raw mut address).cast(), len);
            address
        }
    }

    /// A path, or an abstract name if it starts with NUL or is empty. What does not fit is cut off.
    pub fn local(name: &[u8]) -> Self {
        let name = &name[..name.len().min(LOCAL_NAME_CAPACITY).min(Self::CAPACITY - PATH_OFFSET)];
        let mut address = Self::zeroed(PATH_OFFSET + name.len());
        address.storage.ss_family = libc::AF_UNIX as libc::sa_family_t;
        // SAFETY: the name was cut to fit the storage and the spare bytes that follow it.
        unsafe {
            let path = (&raw mut address).cast::<u8>().add(PATH_OFFSET);
            path.copy_from_nonoverlapping(name.as_ptr(), name.len());
        }
        address
    }

    /// The address that `fill`, a call such as `getsockname`, writes.
    pub(in crate::platform) fn filled_by(
        fill: impl FnOnce(*mut sockaddr, *mut socklen_t) -> c_int,
    ) -> Result<Self> {
        let mut address = Self::zeroed(Self::CAPACITY);
        let mut len = address.len;
        check(fill((&raw mut address).cast(), &mut len)).map(|_| Self { len, ..address })
    }

    pub fn family(&self) -> c_int {
        self.storage.ss_family.into()
    }

    pub fn as_c(&self) -> (*const sockaddr, socklen_t) {
        (std::ptr::from_ref(self).cast(), self.len)
    }

    pub fn as_bytes(&self) -> &[u8] {
        let len = (self.len as usize).min(Self::CAPACITY);
        // SAFETY: all of the storage is initialised.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), len) }
    }

    /// The name in a local address: a path without its NUL, or all of an abstract name.
    pub fn local_name(&self) -> &[u8] {
        match self.as_bytes().get(PATH_OFFSET..).unwrap_or_default() {
            name @ [0, ..] if HAS_ABSTRACT_SOCKETS => name,
            path => path.split(|&byte| byte == 0).next().unwrap_or_default(),
        }
    }

    pub fn as_ipv6_mut(&mut self) -> Option<&mut sockaddr_in6> {
        // SAFETY: the storage is large enough and aligned for any address, and this one is IPv6.
        (self.family() == libc::AF_INET6).then(|| unsafe { &mut *(&raw mut self.storage).cast() })
    }
}
