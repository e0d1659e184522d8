//! Multicast groups and interfaces.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::fd::RawFd;

use libc::{IPPROTO_IP, IPPROTO_IPV6, in_addr, in6_addr, sockaddr_in6, sockaddr_storage};

use super::address::set_length;
use super::socket::set_option;
use super::{IPV6_JOIN_GROUP, IPV6_LEAVE_GROUP};
use crate::abi::Result;
use crate::handles::udp::{Interface, Subscription};

pub fn set_interface(fd: RawFd, interface: Interface) -> Result<()> {
    match interface {
        Interface::V4(address) => set_option(fd, IPPROTO_IP, libc::IP_MULTICAST_IF, v4(address)),
        Interface::V6(index) => set_option(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, index),
    }
}

pub fn set_membership(fd: RawFd, subscription: &Subscription, joining: bool) -> Result<()> {
    let either = |join, leave| if joining { join } else { leave };
    match *subscription {
        Subscription::V4 { group, source: None, interface } => {
            let request = libc::ip_mreq { imr_multiaddr: v4(group), imr_interface: v4(interface) };
            set_option(fd, IPPROTO_IP, either(libc::IP_ADD_MEMBERSHIP, libc::IP_DROP_MEMBERSHIP), request)
        }
        Subscription::V4 { group, source: Some(source), interface } => {
            let request = libc::ip_mreq_source {
                imr_multiaddr: v4(group),
                imr_interface: v4(interface),
                imr_sourceaddr: v4(source),
            };
            let name = either(libc::IP_ADD_SOURCE_MEMBERSHIP, libc::IP_DROP_SOURCE_MEMBERSHIP);
            set_option(fd, IPPROTO_IP, name, request)
        }
        Subscription::V6 { group, source: None, interface } => {
            let request = libc::ipv6_mreq { ipv6mr_multiaddr: v6(group), ipv6mr_interface: interface };
            set_option(fd, IPPROTO_IPV6, either(IPV6_JOIN_GROUP, IPV6_LEAVE_GROUP), request)
        }
        Subscription::V6 { group, source: Some(source), interface } => {
            let request = libc::group_source_req {
                gsr_interface: interface,
                gsr_group: stored(group),
                gsr_source: stored(source),
            };
            let name = either(libc::MCAST_JOIN_SOURCE_GROUP, libc::MCAST_LEAVE_SOURCE_GROUP);
            set_option(fd, IPPROTO_IPV6, name, request)
        }
    }
}

fn v4(address: Ipv4Addr) -> in_addr {
    in_addr { s_addr: address.to_bits().to_be() }
}

fn v6(address: Ipv6Addr) -> in6_addr {
    in6_addr { s6_addr: address.octets() }
}

fn stored(address: Ipv6Addr) -> sockaddr_storage {
    // SAFETY: zero is valid for both types, and the storage is made to hold any socket address.
    unsafe {
        let mut storage: sockaddr_storage = std::mem::zeroed();
        let view = &mut *(&raw mut storage).cast::<sockaddr_in6>();
        (view.sin6_family, view.sin6_addr) = (libc::AF_INET6 as _, v6(address));
        set_length((&raw mut storage).cast(), size_of::<sockaddr_in6>());
        storage
    }
}
