//! Two connected sockets. Winsock has no call for that, so they meet on loopback.

use std::ffi::c_int;
use std::os::windows::io::{FromRawSocket, OwnedSocket};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::Networking::WinSock::*;

use super::address::SocketAddress;
use super::socket::{self, as_handle, check_socket, raw};
use super::{Outcome, check, tcp};

/// # Safety
/// `socket` is what a call that makes one has just returned.
unsafe fn made(socket: SOCKET) -> Outcome<OwnedSocket> {
    // SAFETY: the caller's promise.
    check((socket != INVALID_SOCKET).into()).map(|()| unsafe { OwnedSocket::from_raw_socket(socket as _) })
}

pub fn socket_pair(kind: c_int, protocol: c_int, are_overlapped: [bool; 2]) -> Outcome<[OwnedSocket; 2]> {
    socket::start_winsock();
    let [client, listener] = are_overlapped.map(|is_overlapped| {
        let flags = WSA_FLAG_NO_HANDLE_INHERIT | if is_overlapped { WSA_FLAG_OVERLAPPED } else { 0 };
        // SAFETY: the description is optional.
        unsafe { made(WSASocketW(AF_INET.into(), kind, protocol, null(), 0, flags)) }
    });
    let (client, listener) = (client?, listener?);
    socket::set_option(raw(&listener), SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1)?;
    socket::bind(raw(&listener), &SocketAddress::unspecified(AF_INET.into()).or_loopback())?;
    tcp::listen(raw(&listener), 1)?;
    let meeting_place = socket::local_address(raw(&listener))?;
    let (address, len) = meeting_place.as_c();
    // SAFETY: the address is that long.
    check_socket(unsafe { connect(raw(&client), address, len) })?;
    let expected = socket::local_address(raw(&client))?;
    loop {
        // SAFETY: the address is optional. The new socket is overlapped if the listener is.
        let accepted = unsafe { made(accept(raw(&listener), null_mut(), null_mut())) }?;
        // Any process on the machine could have connected first.
        if socket::peer_address(raw(&accepted))?.as_bytes() == expected.as_bytes() {
            // SAFETY: it takes no pointer.
            check(unsafe { SetHandleInformation(as_handle(raw(&accepted)), HANDLE_FLAG_INHERIT, 0) })?;
            return Ok([client, accepted]);
        }
    }
}
