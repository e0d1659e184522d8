//! The handles that are sockets. Each trait is implemented for a [`Ptr`] to the back end's own type.

use std::ffi::{CStr, c_int, c_uint};
use std::ops::Deref;

use crate::abi::*;
use crate::engine::Loop;
use crate::handles::stream::Connect;
use crate::raw::{Buffer, Ptr, Vacant};
use crate::sys::address::SocketAddress;

/// `uv_tcp_t`.
pub trait TcpHandle: Deref<Target: Sized> + Sized {
    /// With `AF_UNSPEC`, the socket is made when an address shows its family.
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>, family: c_int) -> Result<()>;

    fn open(self, fd: uv_os_sock_t) -> Result<()>;

    fn set_no_delay(self, on: bool) -> Result<()>;

    fn set_keep_alive(self, setting: Option<KeepAlive>) -> Result<()>;

    /// Whether a listener has several accepts under way at once. Only Windows has the choice.
    fn set_simultaneous_accepts(self, _on: bool) -> Result<()> {
        Ok(())
    }

    /// An address in use is reported by the `listen` or `connect` that follows.
    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()>;

    fn connect(
        self,
        place: Vacant<Connect>,
        address: SocketAddress,
        on_connected: uv_connect_cb,
    ) -> Result<()>;

    fn local_address(self) -> Result<SocketAddress>;

    fn peer_address(self) -> Result<SocketAddress>;

    /// Closes with a reset instead of the usual handshake.
    fn close_with_reset(self, on_closed: uv_close_cb) -> Result<()>;
}

/// `uv_udp_t`: its socket.
pub trait UdpHandle: Deref<Target: Sized> {
    /// The flags of `uv_udp_open`.
    const OPEN_FLAGS: c_uint;

    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>, flags: c_uint) -> Result<()>;

    fn open(self, fd: uv_os_sock_t, flags: c_uint) -> Result<()>;

    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()>;

    fn connect(self, peer: &SocketAddress) -> Result<()>;

    fn disconnect(self) -> Result<()>;

    fn local_address(self) -> Result<SocketAddress>;

    fn peer_address(self) -> Result<SocketAddress>;
}

/// `uv_udp_t`: sending.
pub trait UdpSender {
    /// `uv_udp_send_t`.
    type Request;

    fn send(self, place: Vacant<Self::Request>, datagram: &Datagram, on_sent: uv_udp_send_cb) -> Result<()>;

    /// Returns the number of bytes sent.
    fn try_send(self, datagram: &Datagram) -> Result<usize>;

    /// Returns how many were sent before the first failure, or that failure if none was.
    fn try_send_many<'a>(
        self,
        count: usize,
        datagram_at: impl Fn(usize) -> Result<Datagram<'a>>,
        flags: c_uint,
    ) -> Result<usize>;
}

/// `uv_udp_t`: receiving.
pub trait UdpReceiver {
    fn start_receiving(self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()>;

    fn stop_receiving(self);

    fn receives_batches(self) -> bool;
}

/// `uv_udp_t`: options and multicast groups.
pub trait UdpOptions {
    fn set_broadcast(self, on: c_int) -> Result<()>;

    fn set_ttl(self, ttl: c_int) -> Result<()>;

    fn set_multicast_ttl(self, ttl: c_int) -> Result<()>;

    fn set_multicast_loop(self, on: c_int) -> Result<()>;

    fn set_multicast_interface(self, interface: Option<&CStr>) -> Result<()>;

    fn set_membership(
        self,
        group: &CStr,
        interface: Option<&CStr>,
        source: Option<&CStr>,
        membership: uv_membership,
    ) -> Result<()>;
}

/// Any handle.
pub trait SocketBuffers {
    /// Reads the size of the kernel's buffer into `size` if that is zero, and otherwise sets it.
    fn buffer_size(self, direction: Direction, size: &mut c_int) -> Result<()>;
}

#[derive(Clone, Copy)]
pub enum Direction {
    Send,
    Receive,
}

/// Seconds before the first probe, seconds between probes, and how many may go unanswered.
#[derive(Clone, Copy)]
pub struct KeepAlive {
    pub idle: c_uint,
    pub interval: c_uint,
    pub probes: c_uint,
}

impl KeepAlive {
    pub const fn after(idle: c_uint) -> Self {
        Self { idle, interval: 1, probes: 10 }
    }
}

pub struct Datagram<'a> {
    pub buffers: &'a [Buffer],
    pub destination: Option<SocketAddress>,
}
