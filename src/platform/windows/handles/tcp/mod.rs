//! TCP handles: the socket, its options and its addresses.

mod listener;
mod sharing;
mod transfer;

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::windows::io::{IntoRawSocket, OwnedSocket};

pub use sharing::SharedSocket;
use windows_sys::Win32::Networking::WinSock::{
    INVALID_SOCKET, IPPROTO_IPV6, IPPROTO_TCP, IPV6_V6ONLY, LINGER, SO_KEEPALIVE, SO_LINGER, SOCK_STREAM,
    SOCKET, SOL_SOCKET, TCP_NODELAY, WSAEADDRINUSE,
};

use self::listener::Listener;
use self::transfer::Transfers;
use super::Channel;
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Connect, Stream, StreamKind};
use crate::platform::{KeepAlive, TcpHandle};
use crate::raw::alloc::try_box;
use crate::raw::{Owned, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::operation::{Target, free_part};
use crate::sys::port::Route;
use crate::sys::socket::{self, set_option};
use crate::sys::tcp;

/// It may be set before there is a socket.
const NO_DELAY: Flags = Flags::private(0);
/// `bind` found the address in use, which libuv reports from the next call instead.
const ADDRESS_IN_USE: Flags = Flags::private(1);
const SINGLE_ACCEPT: Flags = Flags::private(2);
const CONNECTED: Flags = Flags::private(3);

#[repr(C)]
pub struct Tcp {
    pub stream: Stream,
    socket: Cell<SOCKET>,
    route: Cell<Route>,
    /// For the socket to come.
    keep_alive: Cell<Option<KeepAlive>>,
    /// There whenever the socket is.
    transfers: Owned<Transfers>,
    listener: Owned<Listener>,
}

embeds!(Tcp, stream: Stream, handle.kind UV_TCP);
embeds!(Tcp, stream.handle: Handle, kind UV_TCP);

impl KeepAlive {
    fn apply(setting: Option<Self>, socket: SOCKET) -> Result<()> {
        // This comes before the check below: Node passes zero to mean the system's defaults.
        set_option(socket, SOL_SOCKET, SO_KEEPALIVE, c_int::from(setting.is_some()))?;
        let Some(Self { idle, interval, probes }) = setting else { return Ok(()) };
        if idle == 0 || interval == 0 || probes == 0 {
            return Err(Error::EINVAL);
        }
        Ok(tcp::set_keep_alive_timing(socket, idle, interval, probes)?)
    }
}

impl TcpHandle for Ptr<Tcp> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Tcp>, family: c_int) -> Result<()> {
        let tcp = Tcp {
            stream: Stream::new(Handle::new::<Tcp>(event_loop), Channel::default()),
            socket: Cell::new(INVALID_SOCKET),
            route: Cell::default(),
            keep_alive: Cell::new(None),
            transfers: Owned::default(),
            listener: Owned::default(),
        };
        match family {
            AF_UNSPEC => {}
            AF_INET | AF_INET6 => drop(tcp.socket_for(family)?),
            _ => return Err(Error::EINVAL),
        }
        event_loop.adopt(place, tcp);
        Ok(())
    }

    fn open(self, socket: uv_os_sock_t) -> Result<()> {
        socket::describe(socket)?;
        self.attach(socket)?;
        self.stream.handle.set(Flags::BOUND, socket::local_address(socket).is_ok());
        if socket::peer_address(socket).is_ok() {
            self.note_connected();
        }
        Ok(())
    }

    fn set_no_delay(self, on: bool) -> Result<()> {
        if let Ok(socket) = self.socket() {
            set_option(socket, IPPROTO_TCP, TCP_NODELAY, c_int::from(on))?;
        }
        self.stream.handle.set(NO_DELAY, on);
        Ok(())
    }

    fn set_keep_alive(self, setting: Option<KeepAlive>) -> Result<()> {
        if let Ok(socket) = self.socket() {
            KeepAlive::apply(setting, socket)?;
        }
        self.keep_alive.set(setting);
        Ok(())
    }

    fn set_simultaneous_accepts(self, on: bool) -> Result<()> {
        if self.stream.handle.has(CONNECTED) {
            return Err(Error::EINVAL);
        }
        self.stream.handle.set(SINGLE_ACCEPT, !on);
        Ok(())
    }

    /// `SO_REUSEADDR` is not set: here it would let one server take a port from another.
    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()> {
        let is_ipv6 = address.family() == AF_INET6;
        let only_ipv6 = flags & UV_TCP_IPV6ONLY as c_uint != 0;
        self.stream.handle.ensure_open()?;
        if flags & UV_TCP_REUSEPORT as c_uint != 0 {
            return Err(Error::ENOTSUP);
        }
        if only_ipv6 && !is_ipv6 {
            return Err(Error::EINVAL);
        }
        let socket = self.socket_for(address.family())?;
        if is_ipv6 {
            // It fails on a machine without IPv4, where there is nothing to choose.
            _ = set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, c_int::from(only_ipv6));
        }
        match socket::bind(socket, address) {
            Err(error) if !error.is(WSAEADDRINUSE) => return Err(error.into()),
            bound => self.stream.handle.set(ADDRESS_IN_USE, bound.is_err()),
        }
        self.stream.handle.set(Flags::BOUND, true);
        Ok(())
    }

    fn connect(
        self,
        place: Vacant<Connect>,
        address: SocketAddress,
        on_connected: uv_connect_cb,
    ) -> Result<()> {
        let stream: Ptr<Stream> = self.part();
        stream.ensure_can_connect()?;
        let attempt = self.ensure_bind_succeeded();
        if attempt.is_ok() {
            // `ConnectEx` takes only a bound socket, and no unspecified address.
            self.ensure_bound(address.family())?;
            let peer = address.or_loopback();
            if peer.is_loopback() {
                tcp::give_up_at_first_refusal(self.socket()?);
            }
            self.start_connect(&peer)?;
            stream.handle.set(Flags::DUPLEX, true);
        }
        stream.start_connecting(place, on_connected, attempt);
        Ok(())
    }

    fn local_address(self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        Ok(socket::local_address(self.socket()?)?)
    }

    fn peer_address(self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        Ok(socket::peer_address(self.socket()?)?)
    }

    fn close_with_reset(self, on_closed: uv_close_cb) -> Result<()> {
        if self.part::<Stream>().is_shutting_down() {
            return Err(Error::EINVAL);
        }
        set_option(self.socket.get(), SOL_SOCKET, SO_LINGER, LINGER { l_onoff: 1, l_linger: 0 })?;
        self.part::<Handle>().close(on_closed);
        Ok(())
    }
}

impl Tcp {
    fn socket(&self) -> Result<SOCKET> {
        Some(self.socket.get()).filter(|&socket| socket != INVALID_SOCKET).ok_or(Error::EBADF)
    }

    fn target(&self) -> Target {
        Target { file: socket::as_handle(self.socket.get()), route: self.route.get() }
    }

    /// Makes the socket if there is none.
    fn socket_for(&self, family: c_int) -> Result<SOCKET> {
        self.socket().or_else(|_| self.attach_owned(socket::new(family, SOCK_STREAM)?))
    }

    /// Takes over `socket` if it succeeds.
    fn attach(&self, socket: SOCKET) -> Result<()> {
        self.stream.handle.ensure_open()?;
        if self.socket().is_ok() {
            return Err(Error::EBUSY);
        }
        socket::set_nonblocking(socket)?;
        if self.stream.handle.has(NO_DELAY) {
            set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1)?;
        }
        if let setting @ Some(_) = self.keep_alive.get() {
            // libuv forgets the numbers and takes a minute, so bad ones must not fail the connection.
            _ = KeepAlive::apply(setting, socket)
                .or_else(|_| KeepAlive::apply(Some(KeepAlive::after(60)), socket));
        }
        self.transfers.get_or_create(|| try_box(Transfers::default()))?;
        self.route.set(self.stream.event_loop().driver().port.associate(socket::as_handle(socket)));
        self.socket.set(socket);
        Ok(())
    }

    fn attach_owned(&self, socket: OwnedSocket) -> Result<SOCKET> {
        self.attach(socket::raw(&socket)).map(|()| socket.into_raw_socket() as SOCKET)
    }

    fn note_connected(&self) {
        self.stream.handle.set(CONNECTED | Flags::BOUND | Flags::DUPLEX, true);
    }

    fn ensure_bind_succeeded(&self) -> Result<()> {
        if self.stream.handle.has(ADDRESS_IN_USE) { Err(Error::EADDRINUSE) } else { Ok(()) }
    }
}

impl Ptr<Tcp> {
    fn ensure_bound(self, family: c_int) -> Result<()> {
        if self.stream.handle.has(Flags::BOUND) {
            Ok(())
        } else {
            self.bind(&SocketAddress::unspecified(family), 0)
        }
    }
}

impl StreamKind for Tcp {
    const TYPE: HandleType = UV_TCP;

    fn after_closing(&self) {
        free_part(&self.stream.handle, &self.transfers);
        free_part(&self.stream.handle, &self.listener);
    }
}
