//! The arguments of the calls that set options and join multicast groups.

use std::ffi::{CStr, c_int};
use std::net::{Ipv4Addr, Ipv6Addr};

use crate::abi::{Error, Result, UV_JOIN_GROUP, UV_LEAVE_GROUP, uv_membership};
use crate::text::address::{parse_v4, parse_v6, scope};

/// IPv4 knows an interface by an address, and IPv6 by its index. Zero lets the kernel choose.
pub enum Interface {
    V4(Ipv4Addr),
    V6(u32),
}

impl Interface {
    /// Without a text, it is the kernel's choice for the socket's family.
    pub fn parse(text: Option<&CStr>, is_ipv6: impl FnOnce() -> Result<bool>) -> Result<Self> {
        match text {
            Some(text) => parse_v4(text).map(Self::V4).or_else(|_| index_of(text).map(Self::V6)),
            None if is_ipv6()? => Ok(Self::V6(0)),
            None => Ok(Self::V4(Ipv4Addr::UNSPECIFIED)),
        }
    }
}

/// With a `source`, only that host's datagrams are wanted.
pub enum Subscription {
    V4 { group: Ipv4Addr, source: Option<Ipv4Addr>, interface: Ipv4Addr },
    V6 { group: Ipv6Addr, source: Option<Ipv6Addr>, interface: u32 },
}

impl Subscription {
    pub fn parse(group: &CStr, interface: Option<&CStr>, source: Option<&CStr>) -> Result<Self> {
        if let Ok(group) = parse_v4(group) {
            let interface = interface.map_or(Ok(Ipv4Addr::UNSPECIFIED), parse_v4)?;
            Ok(Self::V4 { group, source: source.map(parse_v4).transpose()?, interface })
        } else {
            let (group, interface) = (parse_v6(group)?, interface.map_or(Ok(0), index_of)?);
            Ok(Self::V6 { group, source: source.map(parse_v6).transpose()?, interface })
        }
    }

    pub fn is_ipv6(&self) -> bool {
        matches!(self, Self::V6 { .. })
    }
}

/// An IPv6 interface is given as any address with a zone, such as `::%eth0`.
fn index_of(interface: &CStr) -> Result<u32> {
    parse_v6(interface).map(|_| scope(interface))
}

pub fn is_joining(membership: uv_membership) -> Result<bool> {
    let joining = membership == UV_JOIN_GROUP as uv_membership;
    if joining || membership == UV_LEAVE_GROUP as uv_membership { Ok(joining) } else { Err(Error::EINVAL) }
}

pub fn check_byte(value: c_int) -> Result<()> {
    u8::try_from(value).map(drop).map_err(|_| Error::EINVAL)
}

/// Unlike a multicast datagram, one for a single host must be allowed a hop.
pub fn check_ttl(ttl: c_int) -> Result<()> {
    if ttl == 0 { Err(Error::EINVAL) } else { check_byte(ttl) }
}
