//! UDP handles: their socket, and how it is bound, connected and closed.

mod options;
mod receive;
mod send;

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::windows::io::IntoRawSocket;

use windows_sys::Win32::Networking::WinSock::{
    INVALID_SOCKET, IPPROTO_IPV6, IPV6_V6ONLY, SO_REUSEADDR, SOCK_DGRAM, SOCKET, SOL_SOCKET,
};

use self::receive::Receiver;
pub use self::send::SendRequest;
use self::send::Sender;
use crate::abi::*;
use crate::engine::{Flags, Handle, HandleKind, Loop};
use crate::handles::udp::*;
use crate::platform::UdpHandle;
use crate::raw::{Owned, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::datagram;
use crate::sys::operation::free_part;
use crate::sys::port::Route;
use crate::sys::socket::{self, set_option};

const IS_IPV6: Flags = Flags::private(1);

#[repr(C)]
pub struct Udp {
    handle: Handle,
    pub queued_bytes: Cell<usize>,
    pub queued_requests: Cell<usize>,
    pub allocate: Cell<uv_alloc_cb>,
    /// Set while the handle is receiving.
    pub on_received: Cell<uv_udp_recv_cb>,
    socket: Cell<SOCKET>,
    route: Cell<Route>,
    sender: Sender,
    /// Made when receiving first starts.
    receiver: Owned<Receiver>,
}

embeds!(Udp, handle: Handle, kind UV_UDP);
embeds!(Udp, sender: Sender);

impl UdpHandle for Ptr<Udp> {
    /// Here `SO_REUSEADDR` lets any other program take the port, so it is set only on request.
    const OPEN_FLAGS: c_uint = 0;

    fn init(event_loop: Ptr<Loop>, place: Vacant<Udp>, flags: c_uint) -> Result<()> {
        allow_only(FAMILY_BITS | RECVMMSG, flags)?;
        let udp = Udp {
            handle: Handle::new::<Udp>(event_loop),
            queued_bytes: Cell::new(0),
            queued_requests: Cell::new(0),
            allocate: Cell::new(None),
            on_received: Cell::new(None),
            socket: Cell::new(INVALID_SOCKET),
            route: Cell::default(),
            sender: Sender::default(),
            receiver: Owned::default(),
        };
        let family = (flags & FAMILY_BITS) as c_int;
        if family != AF_UNSPEC {
            udp.ensure_socket(family)?;
        }
        event_loop.adopt(place, udp);
        Ok(())
    }

    fn open(self, socket: uv_os_sock_t, flags: c_uint) -> Result<()> {
        allow_only(REUSE_ADDRESS | REUSE_PORT, flags)?;
        self.handle.ensure_open()?;
        let family = socket::describe(socket)?.iAddressFamily;
        if self.socket().is_ok() {
            return Err(Error::EBUSY);
        }
        share_port(socket, flags)?;
        self.attach(socket, family)?;
        self.handle.set(CONNECTED, socket::peer_address(socket).is_ok());
        Ok(())
    }

    /// On Windows, libuv ignores unknown flags, and a second call.
    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()> {
        let is_ipv6 = address.family() == AF_INET6;
        if flags & IPV6_ONLY != 0 && !is_ipv6 {
            return Err(Error::EINVAL);
        }
        let socket = self.ensure_socket(address.family())?;
        if self.handle.has(Flags::BOUND) {
            return Ok(());
        }
        share_port(socket, flags)?;
        if is_ipv6 {
            // It is on by default. Setting it fails on a machine without IPv4, where there is nothing to choose.
            _ = set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, c_int::from(flags & IPV6_ONLY != 0));
        }
        socket::bind(socket, address)?;
        self.handle.set(Flags::BOUND, true);
        Ok(())
    }

    fn connect(self, peer: &SocketAddress) -> Result<()> {
        self.handle.ensure_open()?;
        if self.handle.has(CONNECTED) {
            return Err(Error::EISCONN);
        }
        datagram::connect(self.ensure_bound(peer.family(), 0)?, peer)?;
        self.handle.set(CONNECTED, true);
        Ok(())
    }

    fn disconnect(self) -> Result<()> {
        if !self.handle.has(CONNECTED) {
            return Err(Error::ENOTCONN);
        }
        datagram::disconnect(self.socket()?)?;
        self.handle.set(CONNECTED, false);
        Ok(())
    }

    fn local_address(self) -> Result<SocketAddress> {
        Ok(socket::local_address(self.socket()?)?)
    }

    fn peer_address(self) -> Result<SocketAddress> {
        let socket = self.socket()?;
        if self.handle.has(CONNECTED) { Ok(socket::peer_address(socket)?) } else { Err(Error::ENOTCONN) }
    }
}

impl Udp {
    fn socket(&self) -> Result<SOCKET> {
        Some(self.socket.get()).filter(|&socket| socket != INVALID_SOCKET).ok_or(Error::EBADF)
    }

    fn ensure_socket(&self, family: c_int) -> Result<SOCKET> {
        self.handle.ensure_open()?;
        if !matches!(family, AF_INET | AF_INET6) {
            return Err(Error::EINVAL);
        }
        self.socket().or_else(|_| {
            let socket = socket::new(family, SOCK_DGRAM)?;
            self.attach(socket::raw(&socket), family)?;
            Ok(socket.into_raw_socket() as SOCKET)
        })
    }

    /// Takes over `socket` if it succeeds.
    fn attach(&self, socket: SOCKET, family: c_int) -> Result<()> {
        socket::set_nonblocking(socket)?;
        self.route.set(self.handle.event_loop.driver().port.associate(socket::as_handle(socket)));
        self.socket.set(socket);
        self.handle.set(IS_IPV6, family == AF_INET6);
        Ok(())
    }

    fn deactivate_if_idle(&self) {
        if self.on_received.get().is_none() && self.queued_requests.get() == 0 {
            self.handle.deactivate();
        }
    }
}

impl Ptr<Udp> {
    /// Binds to any address unless that has been done, since Winsock receives only on a bound socket. `family` is
    /// for a handle without a socket.
    fn ensure_bound(self, family: c_int, flags: c_uint) -> Result<SOCKET> {
        match self.socket() {
            Ok(_) if self.handle.has(Flags::BOUND) => {}
            // The program has bound it, perhaps before it gave it to the handle.
            Ok(socket) if socket::local_address(socket).is_ok() => self.handle.set(Flags::BOUND, true),
            Ok(_) => {
                let own_family = if self.handle.has(IS_IPV6) { AF_INET6 } else { AF_INET };
                self.bind(&SocketAddress::unspecified(own_family), flags)?;
            }
            Err(_) => self.bind(&SocketAddress::unspecified(family), flags)?,
        }
        self.socket()
    }
}

fn share_port(socket: SOCKET, flags: c_uint) -> Result<()> {
    if flags & REUSE_PORT != 0 {
        return Err(Error::ENOTSUP);
    }
    if flags & REUSE_ADDRESS != 0 {
        set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1)?;
    }
    Ok(())
}

impl HandleKind for Udp {
    const TYPE: HandleType = UV_UDP;

    fn close(udp: Ptr<Self>) {
        udp.allocate.set(None);
        udp.on_received.set(None);
        udp.receiver.get().inspect(|receiver| receiver.cancel());
        udp.sender.cancel();
        if let Ok(socket) = udp.socket() {
            socket::close(socket);
            udp.socket.set(INVALID_SOCKET);
        }
    }

    fn finish_closing(udp: Ptr<Self>) {
        udp.report_sends();
        free_part(&udp.handle, &udp.receiver);
    }

    fn fd(udp: Ptr<Self>) -> Result<uv_os_fd_t> {
        udp.socket().map(socket::as_handle)
    }
}
