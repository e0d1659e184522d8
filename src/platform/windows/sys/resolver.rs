//! Winsock's name resolver. Its calls block.

use std::ffi::{CStr, c_int};
use std::iter::successors;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Networking::WinSock::*;

use super::address::SocketAddress;
use super::{WindowsError, prepare_process, wide};
use crate::abi::{Error, Result, addrinfo};
pub use crate::platform::portable::records::Hints;
use crate::raw::alloc::with_system_allocator;
use crate::raw::{CArray, CText};

/// Winsock's name for each `EAI_` code.
const ERRORS: [(WSA_ERROR, Error); 8] = [
    (WSATRY_AGAIN, Error::EAI_AGAIN),
    (WSAEINVAL, Error::EAI_BADFLAGS),
    (WSANO_RECOVERY, Error::EAI_FAIL),
    (WSAEAFNOSUPPORT, Error::EAI_FAMILY),
    (WSA_NOT_ENOUGH_MEMORY, Error::EAI_MEMORY),
    (WSAHOST_NOT_FOUND, Error::EAI_NONAME),
    (WSATYPE_NOT_FOUND, Error::EAI_SERVICE),
    (WSAESOCKTNOSUPPORT, Error::EAI_SOCKTYPE),
];

/// One `addrinfo`, and what it points to. Winsock's own list has its names in UTF-16.
#[repr(C)]
struct Answer {
    info: ADDRINFOA,
    address: SOCKADDR_STORAGE,
    canonical_name: CText,
}

/// Returns a list that its receiver must pass to [`free_addresses`].
pub fn addresses_of(
    host: Option<&CStr>,
    service: Option<&CStr>,
    hints: Option<Hints>,
) -> Result<*mut addrinfo> {
    prepare_process();
    let hints = hints.map(|hints| ADDRINFOW {
        ai_flags: hints.flags,
        ai_family: hints.family,
        ai_socktype: hints.socket_type,
        ai_protocol: hints.protocol,
        ..Default::default()
    });
    let encode = |text: Option<&CStr>| text.map(|text| wide::encode(text.to_bytes())).transpose();
    let (host, service) = (encode(host)?, encode(service)?);
    let [host, service] = [&host, &service].map(|text| text.as_ref().map_or(null(), Vec::as_ptr));
    let mut found = null_mut();
    // SAFETY: each input is null or outlives the call, and the list lasts until it is freed.
    unsafe {
        translate(GetAddrInfoW(host, service, hints.as_ref().map_or(null(), |hints| hints), &mut found))?;
        let entries = successors(found.as_ref(), |entry| entry.ai_next.as_ref());
        let answers = with_system_allocator(|| CArray::collect(entries.map(|entry| copy(entry))));
        FreeAddrInfoW(found);
        answers.map(link)
    }
}

/// # Safety
/// `entry` is from a list that has not been freed.
unsafe fn copy(entry: &ADDRINFOW) -> Result<Answer> {
    let (mut address, ai_addrlen) =
        (SOCKADDR_STORAGE::default(), entry.ai_addrlen.min(size_of::<SOCKADDR_STORAGE>()));
    // SAFETY: the caller's promise, and the length fits both.
    let name = unsafe {
        (&raw mut address).cast::<u8>().copy_from_nonoverlapping(entry.ai_addr.cast(), ai_addrlen);
        (!entry.ai_canonname.is_null()).then(|| wide::decode(wide::from_pointer(entry.ai_canonname)))
    };
    let ADDRINFOW { ai_flags, ai_family, ai_socktype, ai_protocol, .. } = *entry;
    Ok(Answer {
        info: ADDRINFOA { ai_flags, ai_family, ai_socktype, ai_protocol, ai_addrlen, ..Default::default() },
        address,
        canonical_name: name.as_deref().map(CText::new).transpose()?.unwrap_or_default(),
    })
}

/// Fills in the pointers, now that the answers will move no more.
fn link(answers: CArray<Answer>) -> *mut addrinfo {
    let (count, first) = (answers.len(), answers.into_raw());
    for index in 0..count {
        // SAFETY: the array is ours, and has that many.
        unsafe {
            let answer = first.add(index);
            let name = (*answer).canonical_name.get();
            (*answer).info.ai_canonname = name.map_or(null_mut(), |name| name.as_ptr().cast_mut().cast());
            (*answer).info.ai_addr = (&raw mut (*answer).address).cast();
            (*answer).info.ai_next = if index + 1 < count { answer.add(1).cast() } else { null_mut() };
        }
    }
    first.cast()
}

/// # Safety
/// `addresses` came from [`addresses_of`], and is not used again.
pub unsafe fn free_addresses(addresses: *mut addrinfo) {
    // SAFETY: the caller's promise.
    drop(unsafe { CArray::<Answer>::from_raw(addresses.cast()) });
}

/// Writes two strings that end in NUL.
pub fn name_of(address: &SocketAddress, flags: c_int, host: &mut [u8], service: &mut [u8]) -> Result<()> {
    prepare_process();
    let (address, length) = address.as_c();
    let mut names = [vec![0; host.len()], vec![0; service.len()]];
    let [(wide_host, host_room), (wide_service, service_room)] =
        names.each_mut().map(|name| (name.as_mut_ptr(), name.len() as u32));
    // SAFETY: each pointer comes with its own length.
    translate(unsafe {
        GetNameInfoW(address, length, wide_host, host_room, wide_service, service_room, flags)
    })?;
    for (name, output) in names.iter().zip([host, service]) {
        let mut name = wide::decode(wide::until_nul(name));
        name.push(0);
        output.get_mut(..name.len()).ok_or(Error::ENOBUFS)?.copy_from_slice(&name);
    }
    Ok(())
}

fn translate(code: c_int) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    let known = ERRORS.iter().find(|(known, _)| *known == code);
    Err(known.map_or_else(|| WindowsError(code as u32).into(), |&(_, error)| error))
}
