//! Socket options and multicast membership.

use std::ffi::{CStr, c_int};

use windows_sys::Win32::Networking::WinSock::*;

use super::{IS_IPV6, Udp};
use crate::abi::{Result, uv_membership};
use crate::handles::udp::{Interface, REUSE_ADDRESS, Subscription, check_byte, check_ttl, is_joining};
use crate::platform::UdpOptions;
use crate::raw::Ptr;
use crate::sys::multicast;
use crate::sys::socket::set_option;

impl UdpOptions for Ptr<Udp> {
    fn set_broadcast(self, on: c_int) -> Result<()> {
        Ok(set_option(self.socket()?, SOL_SOCKET, SO_BROADCAST, on)?)
    }

    fn set_ttl(self, ttl: c_int) -> Result<()> {
        check_ttl(ttl)?;
        self.set_for_family(IP_TTL, IPV6_UNICAST_HOPS, ttl)
    }

    fn set_multicast_ttl(self, ttl: c_int) -> Result<()> {
        // libuv passes on -1, with which IPv6 asks for the default.
        if ttl != -1 {
            check_byte(ttl)?;
        }
        self.set_for_family(IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, ttl)
    }

    fn set_multicast_loop(self, on: c_int) -> Result<()> {
        self.set_for_family(IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP, (on != 0).into())
    }

    fn set_multicast_interface(self, interface: Option<&CStr>) -> Result<()> {
        let interface = Interface::parse(interface, || Ok(self.handle.has(IS_IPV6)))?;
        Ok(multicast::set_interface(self.socket()?, interface)?)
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
        let socket = self.ensure_bound(family.into(), REUSE_ADDRESS)?;
        Ok(multicast::set_membership(socket, &subscription, joining)?)
    }
}

impl Udp {
    fn set_for_family(&self, ipv4_name: c_int, ipv6_name: c_int, value: c_int) -> Result<()> {
        let (level, name) =
            if self.handle.has(IS_IPV6) { (IPPROTO_IPV6, ipv6_name) } else { (IPPROTO_IP, ipv4_name) };
        Ok(set_option(self.socket()?, level, name, value)?)
    }
}
