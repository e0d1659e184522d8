//! The addresses of the network interfaces.

use std::ffi::{CStr, c_int};
use std::iter::successors;
use std::ptr::null_mut;

use libc::{ifaddrs, sockaddr, sockaddr_in, sockaddr_in6};

use super::address::{set_length, stated_length};
use super::thread::uncancellable;
use super::{LINK_FAMILY, check, hardware_address};
use crate::abi::Result;
pub use crate::platform::portable::records::InterfaceAddress;
use crate::raw::{CArray, CText};

/// The IPv4 and IPv6 addresses of the interfaces that are up and running.
pub fn interface_addresses() -> Result<CArray<InterfaceAddress>> {
    let list = List::read()?;
    let listed = list.entries().filter(|entry| {
        entry.has_flags(libc::IFF_UP | libc::IFF_RUNNING)
            && matches!(entry.family(), libc::AF_INET | libc::AF_INET6)
    });
    CArray::collect(listed.map(|entry| {
        // An alias such as "eth0:1" shares its device's hardware address.
        let device = entry.name().split(|&byte| byte == b':').next();
        let hardware_address =
            list.entries().filter(|link| Some(link.name()) == device).find_map(Entry::hardware_address);
        // SAFETY: both are null or addresses of the entry's family.
        let (address, netmask) = unsafe { (entry.copy(entry.0.ifa_addr), entry.copy(entry.0.ifa_netmask)) };
        Ok(InterfaceAddress {
            name: CText::new(entry.name())?,
            hardware_address: hardware_address.unwrap_or_default(),
            is_loopback: entry.has_flags(libc::IFF_LOOPBACK).into(),
            address,
            netmask,
        })
    }))
}

struct List(*mut ifaddrs);

impl List {
    fn read() -> Result<Self> {
        let mut first = null_mut();
        // SAFETY: `first` is writable.
        uncancellable(|| check(unsafe { libc::getifaddrs(&mut first) }))?;
        Ok(Self(first))
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        // SAFETY: every link is null or an entry that lasts until the list is freed.
        unsafe { successors(self.0.as_ref(), |entry| entry.ifa_next.as_ref()).map(Entry) }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: the list came from `getifaddrs`.
        unsafe { libc::freeifaddrs(self.0) };
    }
}

#[derive(Clone, Copy)]
struct Entry<'a>(&'a ifaddrs);

impl<'a> Entry<'a> {
    fn name(self) -> &'a [u8] {
        // SAFETY: every entry has a name.
        unsafe { CStr::from_ptr(self.0.ifa_name) }.to_bytes()
    }

    fn has_flags(self, flags: c_int) -> bool {
        self.0.ifa_flags as c_int & flags == flags
    }

    fn family(self) -> c_int {
        // SAFETY: the address is null or belongs to the list.
        unsafe { self.0.ifa_addr.as_ref() }.map_or(libc::AF_UNSPEC, |address| address.sa_family.into())
    }

    fn hardware_address(self) -> Option<[u8; 6]> {
        // SAFETY: the address is of that family.
        (self.family() == LINK_FAMILY).then(|| unsafe { hardware_address(self.0.ifa_addr) })?
    }

    /// # Safety
    /// `address` is null or of this entry's family, which is `AF_INET` or `AF_INET6`.
    unsafe fn copy(self, address: *const sockaddr) -> sockaddr_in6 {
        let size =
            if self.family() == libc::AF_INET { size_of::<sockaddr_in>() } else { size_of::<sockaddr_in6>() };
        // SAFETY: all zeros is a valid address, and `size` fits both the source and the copy.
        unsafe {
            let mut copy: sockaddr_in6 = std::mem::zeroed();
            if !address.is_null() {
                // The BSDs leave a netmask's trailing zeros off, and may leave out its family.
                let present = stated_length(address).map_or(size, |stated| stated.min(size));
                (&raw mut copy).cast::<u8>().copy_from_nonoverlapping(address.cast(), present);
                copy.sin6_family = self.family() as _;
                set_length((&raw mut copy).cast(), size);
            }
            copy
        }
    }
}
