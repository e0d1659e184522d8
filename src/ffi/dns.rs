use std::ffi::{c_char, c_int};

use super::convert::{c_str, nullable, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::requests::dns::{AddressLookup, NameLookup, Query};
use crate::sys::address::SocketAddress;
use crate::sys::resolver;

layout!(uv_getaddrinfo_t => AddressLookup { r#loop: event_loop, addrinfo: found });
layout!(uv_getnameinfo_t => NameLookup { r#loop: event_loop, flags: flags, host: host, service: service, retcode: status });

/// getaddrinfo(3) on the pool, or at once if `cb` is NULL. `node` is UTF-8. Free the result, which is
/// also in `req->addrinfo`, with `uv_freeaddrinfo`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_getaddrinfo(
    r#loop: *mut uv_loop_t,
    req: *mut uv_getaddrinfo_t,
    cb: uv_getaddrinfo_cb,
    node: *const c_char,
    service: *const c_char,
    hints: *const addrinfo,
) -> c_int {
    status(|| unsafe {
        let query = Query::new(c_str(node), c_str(service), hints.as_ref().map(Into::into))?;
        AddressLookup::start(nullable(r#loop), vacant(req)?, query, cb)
    })
}

/// Frees the result of `uv_getaddrinfo`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_freeaddrinfo(addresses: *mut addrinfo) {
    if !addresses.is_null() {
        unsafe { resolver::free_addresses(addresses) };
    }
}

/// getnameinfo(3) on the pool, or at once if `cb` is NULL. The names are left in `req`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_getnameinfo(
    r#loop: *mut uv_loop_t,
    req: *mut uv_getnameinfo_t,
    cb: uv_getnameinfo_cb,
    addr: *const sockaddr,
    flags: c_int,
) -> c_int {
    status(|| unsafe {
        NameLookup::start(nullable(r#loop), vacant(req)?, SocketAddress::from_internet(addr)?, flags, cb)
    })
}
