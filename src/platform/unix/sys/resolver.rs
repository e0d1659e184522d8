//! The C library's name resolver. Its calls block.

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};

use libc::addrinfo;

use super::address::SocketAddress;
use super::{EXTRA_RESOLVER_ERRORS, cancellable, last_error};
use crate::abi::{Error, Result};
pub use crate::platform::portable::records::Hints;

const ERRORS: [(c_int, Error); 9] = [
    (libc::EAI_AGAIN, Error::EAI_AGAIN),
    (libc::EAI_BADFLAGS, Error::EAI_BADFLAGS),
    (libc::EAI_FAIL, Error::EAI_FAIL),
    (libc::EAI_FAMILY, Error::EAI_FAMILY),
    (libc::EAI_MEMORY, Error::EAI_MEMORY),
    (libc::EAI_NONAME, Error::EAI_NONAME),
    (libc::EAI_OVERFLOW, Error::EAI_OVERFLOW),
    (libc::EAI_SERVICE, Error::EAI_SERVICE),
    (libc::EAI_SOCKTYPE, Error::EAI_SOCKTYPE),
];

/// Returns a list that its receiver must pass to [`free_addresses`].
pub fn addresses_of(
    host: Option<&CStr>,
    service: Option<&CStr>,
    hints: Option<Hints>,
) -> Result<*mut addrinfo> {
    let hints = hints.map(|hints| addrinfo {
        ai_flags: hints.flags,
        ai_family: hints.family,
        ai_socktype: hints.socket_type,
        ai_protocol: hints.protocol,
        ai_addrlen: 0,
        ai_addr: null_mut(),
        ai_canonname: null_mut(),
        ai_next: null_mut(),
    });
    let [host, service] = [host, service].map(|text| text.map_or(null(), CStr::as_ptr));
    let mut found = null_mut();
    // SAFETY: each input is null or outlives the call.
    translate(unsafe {
        cancellable::getaddrinfo(host, service, hints.as_ref().map_or(null(), |hints| hints), &mut found)
    })?;
    Ok(found)
}

/// # Safety
/// `addresses` came from [`addresses_of`], and is not used again.
pub unsafe fn free_addresses(addresses: *mut addrinfo) {
    // SAFETY: the caller's promise.
    unsafe { libc::freeaddrinfo(addresses) };
}

/// Writes two strings that end in NUL.
pub fn name_of(address: &SocketAddress, flags: c_int, host: &mut [u8], service: &mut [u8]) -> Result<()> {
    let (address, length) = address.as_c();
    let [(host, host_room), (service, service_room)] =
        [host, service].map(|text| (text.as_mut_ptr().cast(), text.len() as _));
    // SAFETY: each pointer comes with its own length.
    translate(unsafe {
        cancellable::getnameinfo(address, length, host, host_room, service, service_room, flags)
    })
}

fn translate(code: c_int) -> Result<()> {
    match code {
        0 => Ok(()),
        libc::EAI_SYSTEM => Err(last_error()),
        _ => {
            let known = ERRORS.iter().chain(&EXTRA_RESOLVER_ERRORS).find(|(known, _)| *known == code);
            Err(known.map_or(Error::EAI_FAIL, |&(_, error)| error))
        }
    }
}
