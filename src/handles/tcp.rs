//! TCP listeners and connections.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::fd::RawFd;

use libc::{IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET};

use super::stream::{Connect, DUPLEX, Stream, StreamKind};
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::socket::set_option;
use crate::sys::{self, socket};

/// It may be set before there is a socket.
const NO_DELAY: Flags = Flags(0x100_0000);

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

    fn apply(setting: Option<Self>, fd: RawFd) -> Result<()> {
        // This comes before the check below: Node passes zero to mean the system's defaults.
        set_option(fd, SOL_SOCKET, libc::SO_KEEPALIVE, c_int::from(setting.is_some()))?;
        let Some(Self { idle, interval, probes }) = setting else { return Ok(()) };
        if idle == 0 || interval == 0 || probes == 0 {
            return Err(Error::EINVAL);
        }
        set_option(fd, IPPROTO_TCP, libc::TCP_KEEPIDLE, idle)?;
        set_option(fd, IPPROTO_TCP, libc::TCP_KEEPINTVL, interval)?;
        set_option(fd, IPPROTO_TCP, libc::TCP_KEEPCNT, probes)
    }
}

#[repr(C)]
pub struct Tcp {
    pub stream: Stream,
    /// A [`KeepAlive`] for the socket to come. No valid number needs more than 16 bits.
    keep_alive: Cell<Option<[u16; 3]>>,
}

embeds!(Tcp, stream: Stream);
embeds!(Tcp, stream.handle: Handle);

impl Tcp {
    /// With `AF_UNSPEC`, the socket is made when an address shows its family.
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>, family: c_int) -> Result<()> {
        let tcp = Self { stream: Stream::new(Handle::new::<Self>(event_loop)), keep_alive: Cell::new(None) };
        match family {
            libc::AF_UNSPEC => {}
            libc::AF_INET | libc::AF_INET6 => drop(tcp.socket(family)?),
            _ => return Err(Error::EINVAL),
        }
        event_loop.adopt(place, tcp);
        Ok(())
    }

    fn socket(&self, family: c_int) -> Result<RawFd> {
        let create =
            |_| self.stream.open_socket(sys::nonblocking_socket(family, libc::SOCK_STREAM)?, Flags(0));
        self.stream.fd().or_else(create)
    }

    pub(super) fn apply_remembered_options(&self, fd: RawFd) -> Result<()> {
        if self.stream.handle.has(NO_DELAY) {
            set_option(fd, IPPROTO_TCP, libc::TCP_NODELAY, 1)?;
        }
        if let Some([idle, interval, probes]) = self.keep_alive.get().map(|numbers| numbers.map(c_uint::from))
        {
            // libuv forgets the numbers and takes a minute, so bad ones must not fail the connection.
            KeepAlive::apply(Some(KeepAlive { idle, interval, probes }), fd)
                .or_else(|_| KeepAlive::apply(Some(KeepAlive::after(60)), fd))?;
        }
        Ok(())
    }

    pub fn open(&self, fd: RawFd) -> Result<()> {
        self.stream.open_foreign(fd, DUPLEX)
    }

    pub fn set_no_delay(&self, on: bool) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            set_option(fd, IPPROTO_TCP, libc::TCP_NODELAY, c_int::from(on))?;
        }
        self.stream.handle.set(NO_DELAY, on);
        Ok(())
    }

    pub fn set_keep_alive(&self, setting: Option<KeepAlive>) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            KeepAlive::apply(setting, fd)?;
        }
        let narrow = |number: c_uint| number.try_into().unwrap_or(u16::MAX);
        self.keep_alive.set(setting.map(|it| [it.idle, it.interval, it.probes].map(narrow)));
        Ok(())
    }

    /// An address in use is reported by the `listen` or `connect` that follows.
    pub fn bind(&self, address: &SocketAddress, flags: c_uint) -> Result<()> {
        let is_ipv6 = address.family() == libc::AF_INET6;
        let only_ipv6 = flags & UV_TCP_IPV6ONLY as c_uint != 0;
        self.stream.handle.ensure_open()?;
        if only_ipv6 && !is_ipv6 {
            return Err(Error::EINVAL);
        }
        let fd = self.socket(address.family())?;
        set_option(fd, SOL_SOCKET, libc::SO_REUSEADDR, 1)?;
        if flags & UV_TCP_REUSEPORT as c_uint != 0 {
            set_option(fd, SOL_SOCKET, libc::SO_REUSEPORT, 1)?;
        }
        if is_ipv6 {
            set_option(fd, IPPROTO_IPV6, libc::IPV6_V6ONLY, c_int::from(only_ipv6))?;
        }
        match socket::bind(fd, address).err() {
            delayed @ (None | Some(Error::EADDRINUSE)) => self.stream.delayed_error.set(delayed),
            Some(Error::EAFNOSUPPORT) => return Err(Error::EINVAL),
            Some(error) => return Err(error),
        }
        self.stream.handle.set(if is_ipv6 { Flags::BOUND | Flags::IPV6 } else { Flags::BOUND }, true);
        Ok(())
    }

    fn ensure_bind_succeeded(&self) -> Result<()> {
        self.stream.delayed_error.get().map_or(Ok(()), Err)
    }

    pub(super) fn socket_for_listening(&self) -> Result<RawFd> {
        self.ensure_bind_succeeded()?;
        self.socket(libc::AF_INET)
    }

    pub fn local_address(&self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        socket::local_address(self.stream.fd()?)
    }

    pub fn peer_address(&self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        socket::peer_address(self.stream.fd()?)
    }
}

impl Ptr<Tcp> {
    pub fn connect(
        self,
        place: Vacant<Connect>,
        address: SocketAddress,
        on_connected: uv_connect_cb,
    ) -> Result<()> {
        let stream: Ptr<Stream> = self.part();
        stream.ensure_can_connect()?;
        let mut attempt = self.ensure_bind_succeeded();
        if attempt.is_ok() {
            let fd = self.socket(address.family())?;
            stream.handle.set(DUPLEX, true);
            attempt = match socket::connect(fd, &with_default_zone(address)) {
                // A refusal goes to the callback whether or not the kernel knows of it at once.
                started @ (Ok(()) | Err(Error::ECONNREFUSED)) => started,
                Err(error) => return Err(error),
            };
        }
        stream.await_connection(place, on_connected, attempt);
        Ok(())
    }

    /// Closes with a reset instead of the usual handshake.
    pub fn close_with_reset(self, on_closed: uv_close_cb) -> Result<()> {
        if self.part::<Stream>().is_shutting_down() {
            return Err(Error::EINVAL);
        }
        set_option(self.stream.fd()?, SOL_SOCKET, libc::SO_LINGER, libc::linger { l_onoff: 1, l_linger: 0 })?;
        self.part::<Handle>().close(on_closed);
        Ok(())
    }
}

/// The kernel refuses a link-local address without a zone. libuv picks the first interface that has one.
fn with_default_zone(mut address: SocketAddress) -> SocketAddress {
    let is_link_local = |address: &libc::sockaddr_in6| {
        c_int::from(address.sin6_family) == libc::AF_INET6
            && address.sin6_addr.s6_addr.starts_with(&[0xfe, 0x80])
    };
    if let Some(target) =
        address.as_ipv6_mut().filter(|target| target.sin6_scope_id == 0 && is_link_local(target))
        && let Ok(interfaces) = sys::interface_addresses()
        && let Some(interface) = interfaces.iter().find(|interface| is_link_local(&interface.address))
    {
        target.sin6_scope_id = interface.address.sin6_scope_id;
    }
    address
}

impl StreamKind for Tcp {
    const TYPE: HandleType = UV_TCP;
}
