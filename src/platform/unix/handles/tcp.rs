//! TCP listeners and connections.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use libc::{IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET};

use super::offload::SENDS_DIRECTLY;
use super::transport::{Descriptor, Receive};
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Connect, State, Stream, StreamKind};
use crate::platform::{KeepAlive, TcpHandle};
use crate::raw::{Buffer, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::socket::set_option;
use crate::sys::{self, socket};

/// It may be set before there is a socket.
const NO_DELAY: Flags = Flags::private(2);
/// `bind` found the address in use, which libuv reports from the next call instead.
const ADDRESS_IN_USE: Flags = Flags::private(3);
/// The same, once a connect has taken it on. Other calls report it until that one's callback.
const REPORTING_ADDRESS_IN_USE: Flags = Flags::private(4);

impl KeepAlive {
    fn apply(setting: Option<Self>, fd: RawFd) -> Result<()> {
        // This comes before the check below: Node passes zero to mean the system's defaults.
        set_option(fd, SOL_SOCKET, libc::SO_KEEPALIVE, c_int::from(setting.is_some()))?;
        let Some(Self { idle, interval, probes }) = setting else { return Ok(()) };
        if idle == 0 || interval == 0 || probes == 0 {
            return Err(Error::EINVAL);
        }
        set_option(fd, IPPROTO_TCP, sys::TCP_KEEPIDLE, idle)?;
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

embeds!(Tcp, stream: Stream, handle.kind UV_TCP);
embeds!(Tcp, stream.handle: Handle, kind UV_TCP);

impl TcpHandle for Ptr<Tcp> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Tcp>, family: c_int) -> Result<()> {
        let tcp = Tcp {
            stream: Stream::new(Handle::new::<Tcp>(event_loop), Descriptor::new::<Tcp>()),
            keep_alive: Cell::new(None),
        };
        match family {
            libc::AF_UNSPEC => {}
            libc::AF_INET | libc::AF_INET6 => drop(tcp.socket(family)?),
            _ => return Err(Error::EINVAL),
        }
        event_loop.adopt(place, tcp);
        Ok(())
    }

    fn open(self, fd: uv_os_sock_t) -> Result<()> {
        self.stream.prepare_foreign(fd)?;
        self.apply_remembered_options(fd)?;
        self.stream.open(fd, Flags::DUPLEX | SENDS_DIRECTLY)
    }

    fn set_no_delay(self, on: bool) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            set_option(fd, IPPROTO_TCP, libc::TCP_NODELAY, c_int::from(on))?;
        }
        self.stream.handle.set(NO_DELAY, on);
        Ok(())
    }

    fn set_keep_alive(self, setting: Option<KeepAlive>) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            KeepAlive::apply(setting, fd)?;
        }
        let narrow = |number: c_uint| number.try_into().unwrap_or(u16::MAX);
        self.keep_alive.set(setting.map(|it| [it.idle, it.interval, it.probes].map(narrow)));
        Ok(())
    }

    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()> {
        let is_ipv6 = address.family() == libc::AF_INET6;
        let only_ipv6 = flags & UV_TCP_IPV6ONLY as c_uint != 0;
        self.stream.handle.ensure_open()?;
        if only_ipv6 && !is_ipv6 {
            return Err(Error::EINVAL);
        }
        let fd = self.socket(address.family())?;
        set_option(fd, SOL_SOCKET, libc::SO_REUSEADDR, 1)?;
        if flags & UV_TCP_REUSEPORT as c_uint != 0 {
            socket::balance_port(fd)?;
        }
        if is_ipv6 {
            set_option(fd, IPPROTO_IPV6, libc::IPV6_V6ONLY, c_int::from(only_ipv6))?;
        }
        match socket::bind(fd, address).err() {
            delayed @ (None | Some(Error::EADDRINUSE)) => {
                self.stream.handle.set(ADDRESS_IN_USE, delayed.is_some())
            }
            Some(Error::EAFNOSUPPORT) => return Err(Error::EINVAL),
            Some(error) => return Err(error),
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
        let mut attempt = self.ensure_bind_succeeded();
        stream.handle.set(ADDRESS_IN_USE, false);
        stream.handle.set(REPORTING_ADDRESS_IN_USE, attempt.is_err());
        if attempt.is_ok() {
            let fd = self.socket(address.family())?;
            stream.handle.set(Flags::DUPLEX, true);
            attempt = match socket::connect(fd, &with_default_zone(address)) {
                // A refusal goes to the callback whether or not the kernel knows of it at once.
                started @ (Ok(()) | Err(Error::ECONNREFUSED)) => started,
                Err(error) => return Err(error),
            };
        }
        stream.start_connecting(place, on_connected, attempt);
        Ok(())
    }

    fn local_address(self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        socket::local_address(self.stream.fd()?)
    }

    fn peer_address(self) -> Result<SocketAddress> {
        self.ensure_bind_succeeded()?;
        socket::peer_address(self.stream.fd()?)
    }

    fn close_with_reset(self, on_closed: uv_close_cb) -> Result<()> {
        if self.part::<Stream>().is_shutting_down() {
            return Err(Error::EINVAL);
        }
        socket::reset_on_close(self.stream.fd()?)?;
        self.part::<Handle>().close(on_closed);
        Ok(())
    }
}

impl Tcp {
    fn socket(&self, family: c_int) -> Result<RawFd> {
        let create = |_| self.open_owned(sys::nonblocking_socket(family, libc::SOCK_STREAM)?, Flags::NONE);
        self.stream.fd().or_else(create)
    }

    pub(super) fn open_owned(&self, socket: OwnedFd, flags: Flags) -> Result<RawFd> {
        self.apply_remembered_options(socket.as_raw_fd())?;
        self.stream.open_owned(socket, flags)
    }

    fn apply_remembered_options(&self, fd: RawFd) -> Result<()> {
        self.stream.ensure_can_open(fd)?;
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

    fn ensure_bind_succeeded(&self) -> Result<()> {
        let is_reporting =
            self.stream.handle.has(REPORTING_ADDRESS_IN_USE) && self.stream.state() == State::Connecting;
        if self.stream.handle.has(ADDRESS_IN_USE) || is_reporting { Err(Error::EADDRINUSE) } else { Ok(()) }
    }

    pub(super) fn socket_for_listening(&self) -> Result<RawFd> {
        self.ensure_bind_succeeded()?;
        self.socket(libc::AF_INET)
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

impl Receive for Tcp {
    #[inline]
    fn receive(stream: Ptr<Stream>, buffer: &Buffer) -> Result<usize> {
        // If a writer thread was told of a reset, the socket shows only an ordinary end.
        stream
            .read_bytes(buffer)
            .and_then(|count| if count == 0 { stream.outbox_error().map(|()| 0) } else { Ok(count) })
    }
}
