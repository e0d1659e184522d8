//! Socket options and multicast membership.

use std::ffi::{CStr, c_int};
use std::net::Ipv4Addr;

use libc::{AF_INET, AF_INET6};

use super::{BOUND_TO_IPV6, REUSE_ADDRESS, Udp};
use crate::abi::{Error, Result, UV_JOIN_GROUP, UV_LEAVE_GROUP, uv_membership};
use crate::platform::UdpOptions;
use crate::raw::Ptr;
use crate::sys::multicast::{self, Interface, Subscription};
use crate::sys::socket;
use crate::text::address::{parse_v4, parse_v6, scope};

impl UdpOptions for Ptr<Udp> {
    fn set_broadcast(self, on: c_int) -> Result<()> {
        socket::set_option(self.watcher.fd()?, libc::SOL_SOCKET, libc::SO_BROADCAST, on)
    }

    fn set_ttl(self, ttl: c_int) -> Result<()> {
        if ttl == 0 {
            return Err(Error::EINVAL);
        }
        self.set_byte_option(libc::IP_TTL, libc::IPV6_UNICAST_HOPS, ttl)
    }

    fn set_multicast_ttl(self, ttl: c_int) -> Result<()> {
        self.set_byte_option(libc::IP_MULTICAST_TTL, libc::IPV6_MULTICAST_HOPS, ttl)
    }

    fn set_multicast_loop(self, on: c_int) -> Result<()> {
        self.set_byte_option(libc::IP_MULTICAST_LOOP, libc::IPV6_MULTICAST_LOOP, on)
    }

    fn set_multicast_interface(self, interface: Option<&CStr>) -> Result<()> {
        let interface = match interface {
            Some(text) => parse_v4(text).map(Interface::V4).or_else(|_| index_of(text).map(Interface::V6))?,
            None if self.is_ipv6()? => Interface::V6(0),
            None => Interface::V4(Ipv4Addr::UNSPECIFIED),
        };
        multicast::set_interface(self.watcher.fd()?, interface)
    }

    fn set_membership(
        self,
        group: &CStr,
        interface: Option<&CStr>,
        source: Option<&CStr>,
        membership: uv_membership,
    ) -> Result<()> {
        let joining = membership == UV_JOIN_GROUP as uv_membership;
        if !joining && membership != UV_LEAVE_GROUP as uv_membership {
            return Err(Error::EINVAL);
        }
        let (family, subscription) = if let Ok(group) = parse_v4(group) {
            let interface = interface.map_or(Ok(Ipv4Addr::UNSPECIFIED), parse_v4)?;
            (AF_INET, Subscription::V4 { group, source: source.map(parse_v4).transpose()?, interface })
        } else {
            let (group, interface) = (parse_v6(group)?, interface.map_or(Ok(0), index_of)?);
            (AF_INET6, Subscription::V6 { group, source: source.map(parse_v6).transpose()?, interface })
        };
        multicast::set_membership(self.ensure_bound(family, REUSE_ADDRESS)?, &subscription, joining)
    }
}

impl Udp {
    fn set_byte_option(&self, ipv4_name: c_int, ipv6_name: c_int, value: c_int) -> Result<()> {
        u8::try_from(value).map_err(|_| Error::EINVAL)?;
        let fd = self.watcher.fd()?;
        let set_for_ipv4 = || socket::set_option(fd, libc::IPPROTO_IP, ipv4_name, value);
        if !self.is_ipv6()? {
            return set_for_ipv4();
        }
        // An IPv6 socket may carry IPv4 too. For one that it did not bind, libuv sets only that option.
        if !self.handle.has(BOUND_TO_IPV6) {
            _ = set_for_ipv4();
        }
        socket::set_option(fd, libc::IPPROTO_IPV6, ipv6_name, value)
    }

    /// Asks the socket, which may have been neither made nor bound here.
    fn is_ipv6(&self) -> Result<bool> {
        Ok(socket::local_address(self.watcher.fd()?)?.family() == AF_INET6)
    }
}

/// An IPv6 interface is given as any address with a zone, such as `::%eth0`.
fn index_of(interface: &CStr) -> Result<u32> {
    parse_v6(interface).map(|_| scope(interface))
}
