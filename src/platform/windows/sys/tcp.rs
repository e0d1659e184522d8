//! Winsock's calls for stream sockets.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Networking::WinSock::{self as winsock, *};

use super::address::SocketAddress;
use super::operation::{Operation, Target, queued};
use super::socket::{as_wsabufs, check_socket, control, set_option};
use super::{Outcome, WindowsError};
use crate::engine::Handle;
use crate::raw::{Buffer, Ptr};

/// `AcceptEx` wants 16 bytes more than the longest address, for each of the two.
const ADDRESS_ROOM: usize = size_of::<SOCKADDR_STORAGE>() + 16;

/// Where `AcceptEx` puts the addresses of a connection. Nothing reads them.
pub struct AcceptRoom(UnsafeCell<[u8; 2 * ADDRESS_ROOM]>);

impl Default for AcceptRoom {
    fn default() -> Self {
        Self(UnsafeCell::new([0; _]))
    }
}

/// The `AcceptEx` of one socket's provider.
#[derive(Clone, Copy)]
pub struct Acceptor(LPFN_ACCEPTEX);

impl Acceptor {
    pub fn of(listener: SOCKET) -> Outcome<Self> {
        // SAFETY: this code takes a GUID, and gives the function that it names.
        unsafe { control(listener, SIO_GET_EXTENSION_FUNCTION_POINTER, WSAID_ACCEPTEX) }.map(Self)
    }

    /// Turns the new socket `connection` into the next one that comes. Follow it with [`finish_accept`].
    pub fn start(
        self,
        operation: &Operation,
        handle: Ptr<Handle>,
        listener: Target,
        connection: SOCKET,
        room: &AcceptRoom,
    ) -> Outcome<()> {
        let accept = self.0.ok_or(WindowsError(WSAEOPNOTSUPP as u32))?;
        let (socket, room, len) = (listener.file as SOCKET, room.0.get().cast(), ADDRESS_ROOM as u32);
        operation.start(handle, listener, |overlapped| {
            // SAFETY: there is room for both addresses, and by the contract of operations it stays in place.
            queued(unsafe { accept(socket, connection, room, 0, len, len, &mut 0, overlapped) } != 0)
        })
    }
}

/// Without it, the connection has no addresses and cannot be shut down.
pub fn finish_accept(connection: SOCKET, listener: SOCKET) -> Outcome<()> {
    set_option(connection, SOL_SOCKET, SO_UPDATE_ACCEPT_CONTEXT, listener)
}

/// The socket must be bound. Follow it with [`finish_connect`].
pub fn start_connect(
    operation: &Operation,
    handle: Ptr<Handle>,
    target: Target,
    peer: &SocketAddress,
) -> Outcome<()> {
    let (socket, (address, len)) = (target.file as SOCKET, peer.as_c());
    // SAFETY: this code takes a GUID, and gives the function that it names.
    let connect: LPFN_CONNECTEX =
        unsafe { control(socket, SIO_GET_EXTENSION_FUNCTION_POINTER, WSAID_CONNECTEX) }?;
    let connect = connect.ok_or(WindowsError(WSAEOPNOTSUPP as u32))?;
    operation.start(handle, target, |overlapped| {
        // SAFETY: the address is that long, and is copied before the call returns.
        queued(unsafe { connect(socket, address.cast(), len, null(), 0, &mut 0, overlapped) } != 0)
    })
}

/// The same as [`finish_accept`], for the other side.
pub fn finish_connect(socket: SOCKET) -> Outcome<()> {
    // SAFETY: the option has no value.
    check_socket(unsafe { setsockopt(socket, SOL_SOCKET, SO_UPDATE_CONNECT_CONTEXT, null(), 0) })
}

/// Windows tries a refused connection again for two seconds, which is pointless on loopback.
pub fn give_up_at_first_refusal(socket: SOCKET) {
    // `TCP_INITIAL_RTO_PARAMETERS`: the default round-trip time, and `TCP_INITIAL_RTO_NO_SYN_RETRANSMISSIONS`.
    #[repr(C)]
    struct Parameters(u16, u8);
    // Before version 1709, Windows takes that last number for a count.
    const BUILD_OF_1709: u32 = 16299;
    if super::identity::system_version().dwBuildNumber >= BUILD_OF_1709 {
        // SAFETY: this code takes those parameters, and gives nothing.
        _ = unsafe { control::<_, ()>(socket, SIO_TCP_INITIAL_RTO, Parameters(u16::MAX, u8::MAX - 1)) };
    }
}

/// The two times are in seconds.
pub fn set_keep_alive_timing(socket: SOCKET, idle: u32, interval: u32, probes: u32) -> Outcome<()> {
    match set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, idle) {
        // Before version 1709 there is only this way, with ten probes.
        Err(error) if error.is(WSAENOPROTOOPT) => {
            let [keepalivetime, keepaliveinterval] = [idle, interval].map(|time| time.saturating_mul(1000));
            let timing = tcp_keepalive { onoff: 1, keepalivetime, keepaliveinterval };
            // SAFETY: this code takes that struct, and gives nothing.
            unsafe { control(socket, SIO_KEEPALIVE_VALS, timing) }
        }
        outcome => outcome
            .and_then(|()| set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval))
            .and_then(|()| set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, probes)),
    }
}

pub fn listen(socket: SOCKET, backlog: c_int) -> Outcome<()> {
    // SAFETY: it takes no pointer.
    check_socket(unsafe { winsock::listen(socket, backlog) })
}

pub fn shut_down_writing(socket: SOCKET) -> Outcome<()> {
    // SAFETY: it takes no pointer.
    check_socket(unsafe { shutdown(socket, SD_SEND) })
}

/// Reads no bytes, so it needs no buffer, and ends when there are some or the connection has ended.
pub fn start_empty_read(operation: &Operation, handle: Ptr<Handle>, target: Target) -> Outcome<()> {
    let nothing = WSABUF { len: 0, buf: std::ptr::dangling_mut() };
    operation.start(handle, target, |overlapped| {
        // SAFETY: Winsock copies the description before it returns, and nothing is written.
        queued(
            unsafe { WSARecv(target.file as SOCKET, &nothing, 1, null_mut(), &mut 0, overlapped, None) } == 0,
        )
    })
}

/// Reads what is there now.
pub fn receive(socket: SOCKET, buffer: &Buffer) -> Outcome {
    let ((buffers, count), mut received) = (as_wsabufs(std::slice::from_ref(buffer)), 0);
    // SAFETY: a `Buffer` is valid memory.
    check_socket(unsafe { WSARecv(socket, buffers, count, &mut received, &mut 0, null_mut(), None) })
        .map(|()| received as usize)
}

/// Sends what fits now.
pub fn send(socket: SOCKET, buffers: &[Buffer]) -> Outcome {
    in_pieces_if_need_be(buffers, |buffers| {
        let ((buffers, count), mut sent) = (as_wsabufs(buffers), 0);
        // SAFETY: a `Buffer` is valid memory.
        check_socket(unsafe { WSASend(socket, buffers, count, &mut sent, 0, null_mut(), None) })
            .map(|()| sent as usize)
    })
}

pub fn start_send(
    operation: &Operation,
    handle: Ptr<Handle>,
    target: Target,
    buffers: &[Buffer],
) -> Outcome<()> {
    in_pieces_if_need_be(buffers, |buffers| {
        let (socket, (buffers, count)) = (target.file as SOCKET, as_wsabufs(buffers));
        operation.start(handle, target, |overlapped| {
            // SAFETY: a `Buffer` is valid memory, which by the contract of operations stays so.
            queued(unsafe { WSASend(socket, buffers, count, null_mut(), 0, overlapped, None) } == 0)
        })
    })
}

/// Windows copies or locks all that it is given, and may lack the memory for that.
fn in_pieces_if_need_be<T>(buffers: &[Buffer], send: impl Fn(&[Buffer]) -> Outcome<T>) -> Outcome<T> {
    const MODEST_SIZE: usize = 64 << 10;
    match send(buffers) {
        Err(error) if error.is(WSAENOBUFS) => {
            let first = buffers.iter().find(|buffer| !buffer.is_empty()).ok_or(error)?;
            send(&[first.window(0, MODEST_SIZE)])
        }
        sent => sent,
    }
}
