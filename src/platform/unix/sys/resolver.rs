//! The C library's name resolver. Its calls block.

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};

use libc::addrinfo;

use super::address::SocketAddress;
use super::{EXTRA_RESOLVER_ERRORS, cancellable, last_error};
use crate::abi::{Error, Result};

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

/// The fields of an `addrinfo` that count in a query.
#[derive(Clone, Copy)]
pub struct Hints {
    flags: c_int,
    family: c_int,
    socket_type: c_int,
    protocol: c_int,
}

impl From<&addrinfo> for Hints {
    fn from(hints: &addrinfo) -> Self {
        Self {
            flags: hints.ai_flags,
            family: hints.ai_family,
            socket_type: hints.ai_socktype,
            protocol: hints.ai_protocol,
        }
    }
}

/// Returns a list that its receiver must pass to `freeaddrinfo`.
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
