//! Winsock's calls for datagram sockets.

use std::ptr::{null, null_mut};

use windows_sys::Win32::Networking::WinSock::{self as winsock, *};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::Outcome;
use super::address::SocketAddress;
use super::operation::{Operation, Target, queued};
use super::socket::check_socket;
use crate::engine::Handle;
use crate::raw::{Buffer, Ptr};

/// What came with a datagram's bytes.
pub struct Incoming {
    pub length: usize,
    pub truncated: bool,
    sender: SocketAddress,
}

impl Incoming {
    pub fn sender<Address>(&self) -> *const Address {
        self.sender.as_c().0.cast()
    }
}

pub fn connect(socket: SOCKET, peer: &SocketAddress) -> Outcome<()> {
    let (address, len) = peer.as_c();
    // SAFETY: the address is that long.
    check_socket(unsafe { winsock::connect(socket, address.cast(), len) })
}

pub fn disconnect(socket: SOCKET) -> Outcome<()> {
    let (zeros, len) = (SOCKADDR_STORAGE::default(), size_of::<SOCKADDR_STORAGE>() as i32);
    // SAFETY: the address is that long.
    check_socket(unsafe { winsock::connect(socket, (&raw const zeros).cast(), len) })
}

/// Takes the next datagram, if there is one now.
pub fn receive(socket: SOCKET, buffer: &Buffer) -> Outcome<Incoming> {
    let (buffers, mut length, mut truncated) = (buffer.as_c().cast(), 0, false);
    let sender = SocketAddress::filled_by(|room, len| {
        // SAFETY: a `Buffer` is a `WSABUF` of valid memory, and `filled_by` passes as much room as `len` says.
        let received = check_socket(unsafe {
            WSARecvFrom(socket, buffers, 1, &mut length, &mut 0, room.cast(), len, null_mut(), None)
        });
        truncated = received.is_err_and(|error| error.is(WSAEMSGSIZE));
        if truncated { Ok(()) } else { received }
    })?;
    Ok(Incoming { length: if truncated { buffer.len() } else { length as usize }, truncated, sender })
}

/// Sends one datagram if it fits now, and returns its length.
pub fn send(socket: SOCKET, buffers: &[Buffer], destination: Option<&SocketAddress>) -> Outcome {
    let mut sent = 0;
    // SAFETY: the call is not overlapped, and the count is writable.
    check_socket(unsafe { send_to(socket, buffers, destination, &mut sent, null_mut()) })
        .map(|()| sent as usize)
}

/// The bytes and `destination` come under the contract of operations. The list of buffers is copied.
pub fn start_send(
    operation: &Operation,
    handle: Ptr<Handle>,
    target: Target,
    buffers: &[Buffer],
    destination: Option<&SocketAddress>,
) -> Outcome<()> {
    operation.start(handle, target, |overlapped| {
        // SAFETY: the contract of operations.
        queued(unsafe { send_to(target.file as SOCKET, buffers, destination, null_mut(), overlapped) } == 0)
    })
}

/// # Safety
/// One of `sent` and `overlapped` is null, and the other stays writable until the send has ended.
unsafe fn send_to(
    socket: SOCKET,
    buffers: &[Buffer],
    destination: Option<&SocketAddress>,
    sent: *mut u32,
    overlapped: *mut OVERLAPPED,
) -> i32 {
    let (address, len) = destination.map_or((null(), 0), SocketAddress::as_c);
    // A datagram cannot be split between calls, so all of its buffers go at once.
    let (buffers, count) = (buffers.as_ptr().cast(), buffers.len() as u32);
    // SAFETY: the caller's promise, and a `Buffer` is a `WSABUF` of valid memory.
    unsafe { WSASendTo(socket, buffers, count, sent, 0, address.cast(), len, overlapped, None) }
}
