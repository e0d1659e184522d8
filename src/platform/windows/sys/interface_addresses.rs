//! The addresses of the network interfaces.

use std::iter::successors;
use std::ptr::null;

use windows_sys::Win32::Foundation::{ERROR_ADDRESS_NOT_ASSOCIATED, ERROR_BUFFER_OVERFLOW, ERROR_NO_DATA};
use windows_sys::Win32::NetworkManagement::IpHelper::*;
use windows_sys::Win32::NetworkManagement::Ndis::IfOperStatusUp;
use windows_sys::Win32::Networking::WinSock::*;

use super::address::SocketAddress;
use super::interface::check_returned;
use super::{InterfaceAddress, wide};
use crate::abi::{Result, sockaddr_in6};
use crate::raw::{CArray, CText};

/// The IPv4 and IPv6 addresses of the interfaces that are up.
pub fn interface_addresses() -> Result<CArray<InterfaceAddress>> {
    let Some(memory) = read_adapters()? else { return Ok(CArray::default()) };
    // SAFETY: the memory starts with an adapter, and every pointer in it is null or leads within it.
    unsafe {
        let first = memory.as_ptr().cast::<IP_ADAPTER_ADDRESSES_LH>().as_ref();
        let adapters = successors(first, |adapter| adapter.Next.as_ref());
        CArray::collect(adapters.filter(|adapter| adapter.OperStatus == IfOperStatusUp).flat_map(|adapter| {
            successors(adapter.FirstUnicastAddress.as_ref(), |unicast| unicast.Next.as_ref())
                .map(|unicast| describe(adapter, unicast))
        }))
    }
}

/// The list, in words so that it is aligned. `None` if it is empty.
fn read_adapters() -> Result<Option<Vec<u64>>> {
    const FLAGS: u32 = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
    let mut size: u32 = 16 << 10;
    loop {
        let mut memory = vec![0u64; (size as usize).div_ceil(size_of::<u64>())];
        let room = memory.as_mut_ptr().cast();
        // SAFETY: the memory has at least that size.
        match check_returned(unsafe {
            GetAdaptersAddresses(AF_UNSPEC.into(), FLAGS, null(), room, &mut size)
        }) {
            Ok(()) => return Ok(Some(memory)),
            Err(error) if error.is(ERROR_BUFFER_OVERFLOW) => {}
            Err(error) if error.is(ERROR_NO_DATA) || error.is(ERROR_ADDRESS_NOT_ASSOCIATED) => {
                return Ok(None);
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// # Safety
/// Both are from a list that is still in memory.
unsafe fn describe(
    adapter: &IP_ADAPTER_ADDRESSES_LH,
    unicast: &IP_ADAPTER_UNICAST_ADDRESS_LH,
) -> Result<InterfaceAddress> {
    // SAFETY: the caller's promise.
    let (name, address) = unsafe {
        (
            wide::from_pointer(adapter.FriendlyName),
            SocketAddress::from_internet(unicast.Address.lpSockaddr.cast())?,
        )
    };
    let hardware_address = adapter.PhysicalAddress.get(..adapter.PhysicalAddressLength as usize);
    Ok(InterfaceAddress {
        name: CText::new(&wide::decode(name))?,
        hardware_address: hardware_address.and_then(|bytes| bytes.try_into().ok()).unwrap_or_default(),
        is_loopback: (adapter.IfType == IF_TYPE_SOFTWARE_LOOPBACK).into(),
        address: as_field(address),
        netmask: as_field(netmask(&address, unicast.OnLinkPrefixLength)),
    })
}

fn netmask(address: &SocketAddress, prefix_length: u8) -> SocketAddress {
    let bits = !u128::MAX.checked_shr(prefix_length.into()).unwrap_or(0);
    let mask = if address.family() == AF_INET.into() {
        ((bits >> 96) as u32).to_be_bytes().into()
    } else {
        bits.to_be_bytes().into()
    };
    SocketAddress::unspecified(address.family()).with_ip(mask)
}

fn as_field(address: SocketAddress) -> sockaddr_in6 {
    // SAFETY: the storage is larger than that, and initialised.
    unsafe { address.as_c().0.cast::<sockaddr_in6>().read() }
}
