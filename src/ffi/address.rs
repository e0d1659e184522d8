use std::ffi::{c_char, c_int, c_uint, c_void};
use std::net::IpAddr;

use super::convert::{c_str, status};
use super::output::{TextOutput, copy_truncated, store};
use crate::abi::*;
use crate::sys::address::set_length;
use crate::sys::interface;
use crate::text::address;

/// Fills `addr` from an address such as "127.0.0.1" and a port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip4_addr(ip: *const c_char, port: c_int, addr: *mut sockaddr_in) -> c_int {
    unsafe {
        addr.write_bytes(0, 1);
        set_length(addr.cast(), size_of::<sockaddr_in>());
        (*addr).sin_family = AF_INET as _;
        (*addr).sin_port = (port as u16).to_be();
        uv_inet_pton(AF_INET, ip, (&raw mut (*addr).sin_addr).cast())
    }
}

/// Fills `addr` from an address such as "fe80::1%eth0" and a port. An unknown zone is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip6_addr(ip: *const c_char, port: c_int, addr: *mut sockaddr_in6) -> c_int {
    unsafe {
        addr.write_bytes(0, 1);
        set_length(addr.cast(), size_of::<sockaddr_in6>());
        (*addr).sin6_family = AF_INET6 as _;
        (*addr).sin6_port = (port as u16).to_be();
        (*addr).sin6_scope_id = c_str(ip).map_or(0, address::scope);
        uv_inet_pton(AF_INET6, ip, (&raw mut (*addr).sin6_addr).cast())
    }
}

/// Writes the IP address in `src` as text, or gives `UV_ENOSPC`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip4_name(src: *const sockaddr_in, dst: *mut c_char, size: usize) -> c_int {
    unsafe { uv_inet_ntop(AF_INET, (&raw const (*src).sin_addr).cast(), dst, size) }
}

/// Writes the IP address in `src` as text, without its zone, or gives `UV_ENOSPC`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip6_name(src: *const sockaddr_in6, dst: *mut c_char, size: usize) -> c_int {
    unsafe { uv_inet_ntop(AF_INET6, (&raw const (*src).sin6_addr).cast(), dst, size) }
}

/// `uv_ip4_name` or `uv_ip6_name`, by the family of `src`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip_name(src: *const sockaddr, dst: *mut c_char, size: usize) -> c_int {
    match c_int::from(unsafe { (*src).sa_family }) {
        AF_INET => unsafe { uv_ip4_name(src.cast(), dst, size) },
        AF_INET6 => unsafe { uv_ip6_name(src.cast(), dst, size) },
        _ => Error::EAFNOSUPPORT.code(),
    }
}

/// Writes the 4 or 16 bytes at `src` as text. On an error, `dst` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_inet_ntop(af: c_int, src: *const c_void, dst: *mut c_char, size: usize) -> c_int {
    status(|| {
        let ip = match af {
            AF_INET => IpAddr::from(unsafe { src.cast::<[u8; 4]>().read() }),
            AF_INET6 => IpAddr::from(unsafe { src.cast::<[u8; 16]>().read() }),
            _ => return Err(Error::EAFNOSUPPORT),
        };
        let mut space: address::Space = [0; _];
        let text = address::format(ip, &mut space)?;
        (text.len() < size).then(|| unsafe { copy_truncated(text, dst, size) }).ok_or(Error::ENOSPC)
    })
}

/// Parses `src` into the 4 or 16 bytes at `dst`. On an error, `dst` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_inet_pton(af: c_int, src: *const c_char, dst: *mut c_void) -> c_int {
    status(|| {
        let text = unsafe { c_str(src) }.ok_or(Error::EINVAL)?;
        match af {
            AF_INET => unsafe { store(dst.cast(), address::parse_v4(text)?.octets()) },
            AF_INET6 => unsafe { store(dst.cast(), address::parse_v6(text)?.octets()) },
            _ => Err(Error::EAFNOSUPPORT),
        }
    })
}

/// The name of a network interface. `*size` is the capacity, and becomes the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_if_indextoname(ifindex: c_uint, buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        unsafe { TextOutput::new(buffer, size) }?.write(interface::name(ifindex, &mut [0; _])?.to_bytes())
    })
}

/// What follows the `%` in a scoped IPv6 address: on Unix, the same as `uv_if_indextoname`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_if_indextoiid(ifindex: c_uint, buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        unsafe { TextOutput::new(buffer, size) }?.write(interface::zone(ifindex, &mut [0; _])?.to_bytes())
    })
}
