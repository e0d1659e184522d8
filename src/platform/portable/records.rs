//! What `sys` reports about the host, laid out as C reads it, and the hints for a lookup.

use std::ffi::{c_int, c_ulong};

use crate::abi::{addrinfo, sockaddr_in6, uv_cpu_times_s};
use crate::raw::{CArray, CText};

#[repr(C)]
pub struct User {
    pub name: CText,
    pub id: c_ulong,
    pub group_id: c_ulong,
    pub shell: CText,
    pub home: CText,
}

#[repr(C)]
pub struct Group {
    pub name: CText,
    pub id: c_ulong,
    /// Ends with a null string.
    pub members: CArray<CText>,
}

#[repr(C)]
pub struct Cpu {
    pub model: CText,
    pub megahertz: c_int,
    pub times: uv_cpu_times_s,
}

#[repr(C)]
pub struct InterfaceAddress {
    pub name: CText,
    pub hardware_address: [u8; 6],
    pub is_loopback: c_int,
    /// This and the netmask hold a `sockaddr_in` if the family says so.
    pub address: sockaddr_in6,
    pub netmask: sockaddr_in6,
}

/// The fields of an `addrinfo` that count in a query.
#[derive(Clone, Copy)]
pub struct Hints {
    pub flags: c_int,
    pub family: c_int,
    pub socket_type: c_int,
    pub protocol: c_int,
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
