//! Multicast groups and interfaces.

use std::ffi::c_int;
use std::net::{Ipv4Addr, Ipv6Addr};

use windows_sys::Win32::Networking::WinSock::*;

use super::Outcome;
use super::socket::set_option;
use crate::handles::udp::{Interface, Subscription};

pub fn set_interface(socket: SOCKET, interface: Interface) -> Outcome<()> {
    match interface {
        Interface::V4(address) => set_option(socket, IPPROTO_IP, IP_MULTICAST_IF, v4(address)),
        Interface::V6(index) => set_option(socket, IPPROTO_IPV6, IPV6_MULTICAST_IF, index),
    }
}

pub fn set_membership(socket: SOCKET, subscription: &Subscription, joining: bool) -> Outcome<()> {
    let either = |join, leave| if joining { join } else { leave };
    match *subscription {
        Subscription::V4 { group, source: None, interface } => {
            let request = IP_MREQ { imr_multiaddr: v4(group), imr_interface: v4(interface) };
            set_option(socket, IPPROTO_IP, either(IP_ADD_MEMBERSHIP, IP_DROP_MEMBERSHIP), request)
        }
        Subscription::V4 { group, source: Some(source), interface } => {
            let request = IP_MREQ_SOURCE {
                imr_multiaddr: v4(group),
                imr_sourceaddr: v4(source),
                imr_interface: v4(interface),
            };
            set_option(
                socket,
                IPPROTO_IP,
                either(IP_ADD_SOURCE_MEMBERSHIP, IP_DROP_SOURCE_MEMBERSHIP),
                request,
            )
        }
        Subscription::V6 { group, source: None, interface } => {
            let request = IPV6_MREQ { ipv6mr_multiaddr: v6(group), ipv6mr_interface: interface };
            set_option(socket, IPPROTO_IPV6, either(IPV6_JOIN_GROUP, IPV6_LEAVE_GROUP), request)
        }
        Subscription::V6 { group, source: Some(source), interface } => {
            let request = GROUP_SOURCE_REQ {
                gsr_interface: interface,
                gsr_group: stored(group),
                gsr_source: stored(source),
            };
            let name = either(MCAST_JOIN_SOURCE_GROUP as c_int, MCAST_LEAVE_SOURCE_GROUP as c_int);
            set_option(socket, IPPROTO_IPV6, name, request)
        }
    }
}

fn v4(address: Ipv4Addr) -> IN_ADDR {
    IN_ADDR { S_un: IN_ADDR_0 { S_addr: address.to_bits().to_be() } }
}

fn v6(address: Ipv6Addr) -> IN6_ADDR {
    IN6_ADDR { u: IN6_ADDR_0 { Byte: address.octets() } }
}

fn stored(address: Ipv6Addr) -> SOCKADDR_STORAGE {
    let mut storage = SOCKADDR_STORAGE::default();
    let address = SOCKADDR_IN6 { sin6_family: AF_INET6, sin6_addr: v6(address), ..SOCKADDR_IN6::default() };
    // SAFETY: the storage is made to hold any socket address.
    unsafe { (&raw mut storage).cast::<SOCKADDR_IN6>().write(address) };
    storage
}
