//! Socket options and multicast membership.

use std::ffi::{CStr, c_int};

use libc::{AF_INET, AF_INET6};

use super::{BOUND_TO_IPV6, Udp};
use crate::abi::{Result, uv_membership};
use crate::handles::udp::{Interface, REUSE_ADDRESS, Subscription, check_byte, check_ttl, is_joining};
use crate::platform::UdpOptions;
use crate::raw::Ptr;
use crate::sys::{multicast, socket};

impl UdpOptions for Ptr<Udp> {
    fn set_broadcast(self, on: c_int) -> Result<()> {
        socket::set_option(self.watcher.fd()?, libc::SOL_SOCKET, libc::SO_BROADCAST, on)
    }

    fn set_ttl(self, ttl: c_int) -> Result<()> {
        check_ttl(ttl)?;
        self.set_byte_option(libc::IP_TTL, libc::IPV6_UNICAST_HOPS, ttl)
    }

    fn set_multicast_ttl(self, ttl: c_int) -> Result<()> {
        self.set_byte_option(libc::IP_MULTICAST_TTL, libc::IPV6_MULTICAST_HOPS, ttl)
    }

    fn set_multicast_loop(self, on: c_int) -> Result<()> {
        self.set_byte_option(libc::IP_MULTICAST_LOOP, libc::IPV6_MULTICAST_LOOP, on)
    }

    fn set_multicast_interface(self, interface: Option<&CStr>) -> Result<()> {
        let interface = Interface::parse(interface, || self.is_ipv6())?;
        multicast::set_interface(self.watcher.fd()?, interface)
    }

    fn set_membership(
        self,
        group: &CStr,
        interface: Option<&CStr>,
        source: Option<&CStr>,
        membership: uv_membership,
    ) -> Result<()> {
        let joining = is_joining(membership)?;
        let subscription = Subscription::parse(group, interface, source)?;
        let family = if subscription.is_ipv6() { AF_INET6 } else { AF_INET };
        multicast::set_membership(self.ensure_bound(family, REUSE_ADDRESS)?, &subscription, joining)
    }
}

impl Udp {
    fn set_byte_option(&self, ipv4_name: c_int, ipv6_name: c_int, value: c_int) -> Result<()> {
        check_byte(value)?;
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
