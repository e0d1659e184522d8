//! UDP handles: their socket, and how it is bound, connected and closed.

mod options;
mod receive;
mod send;

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};

use libc::{AF_INET, AF_INET6, AF_UNSPEC, SOL_SOCKET};

pub use self::send::SendRequest;
use crate::abi::*;
use crate::engine::{Flags, Handle, HandleKind, Loop};
use crate::handles::udp::*;
use crate::platform::UdpHandle;
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::{List, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::socket;
use crate::sys::{self, datagram};

const RECEIVES_BATCHES: Flags = Flags::private(1);
const BOUND_TO_IPV6: Flags = Flags::private(2);

const ERROR_QUEUE: c_uint = UV_UDP_LINUX_RECVERR as c_uint;

/// BIND copies `flags` from one handle to another, so they describe only the socket.
#[repr(C)]
pub struct Udp {
    handle: Handle,
    pub queued_bytes: Cell<usize>,
    pub queued_requests: Cell<usize>,
    pub allocate: Cell<uv_alloc_cb>,
    /// Set while the handle is receiving. Closing leaves it, so that a batch's buffer can go back.
    pub on_received: Cell<uv_udp_recv_cb>,
    pub watcher: IoWatcher,
    /// Requests without their callback yet. Those before `first_unsent` have their outcome.
    requests: List<SendRequest>,
    first_unsent: Cell<Option<Ptr<SendRequest>>>,
    reporting_sends: Cell<bool>,
}

embeds!(Udp, handle: Handle, kind UV_UDP);
embeds!(Udp, watcher: IoWatcher);

impl UdpHandle for Ptr<Udp> {
    const OPEN_FLAGS: c_uint = REUSE_ADDRESS;

    fn init(event_loop: Ptr<Loop>, place: Vacant<Udp>, flags: c_uint) -> Result<()> {
        allow_only(FAMILY_BITS | RECVMMSG, flags)?;
        let udp = Udp {
            handle: Handle::new::<Udp>(event_loop),
            queued_bytes: Cell::new(0),
            queued_requests: Cell::new(0),
            allocate: Cell::new(None),
            on_received: Cell::new(None),
            watcher: IoWatcher::new(|watcher, ready| watcher.owner::<Udp>().on_ready(ready)),
            requests: List::new(),
            first_unsent: Cell::new(None),
            reporting_sends: Cell::new(false),
        };
        udp.handle.set(RECEIVES_BATCHES, flags & RECVMMSG != 0);
        let family = (flags & FAMILY_BITS) as c_int;
        if family != AF_UNSPEC {
            udp.ensure_socket(family)?;
        }
        event_loop.adopt(place, udp);
        Ok(())
    }

    fn open(self, fd: uv_os_sock_t, flags: c_uint) -> Result<()> {
        allow_only(REUSE_ADDRESS | REUSE_PORT, flags)?;
        self.handle.ensure_open()?;
        if self.watcher.fd().is_ok() {
            return Err(Error::EBUSY);
        }
        if self.handle.event_loop.is_watching(fd) {
            return Err(Error::EEXIST);
        }
        sys::fd::set_nonblocking(fd, true)?;
        share_port(fd, flags)?;
        self.handle.event_loop.attach(&self.watcher, fd)?;
        self.handle.set(CONNECTED, socket::peer_address(fd).is_ok());
        Ok(())
    }

    fn bind(self, address: &SocketAddress, flags: c_uint) -> Result<()> {
        let is_ipv6 = address.family() == AF_INET6;
        allow_only(REUSE_ADDRESS | REUSE_PORT | ERROR_QUEUE | if is_ipv6 { IPV6_ONLY } else { 0 }, flags)?;
        let fd = self.ensure_socket(address.family())?;
        if flags & ERROR_QUEUE != 0 {
            datagram::enable_error_queue(fd, address.family())?;
        }
        share_port(fd, flags)?;
        if flags & IPV6_ONLY != 0 {
            socket::set_option(fd, libc::IPPROTO_IPV6, libc::IPV6_V6ONLY, 1)?;
        }
        socket::bind(fd, address)
            .map_err(|error| if error == Error::EAFNOSUPPORT { Error::EINVAL } else { error })?;
        self.handle.set(if is_ipv6 { Flags::BOUND | BOUND_TO_IPV6 } else { Flags::BOUND }, true);
        Ok(())
    }

    fn connect(self, peer: &SocketAddress) -> Result<()> {
        self.handle.ensure_open()?;
        if self.handle.has(CONNECTED) {
            return Err(Error::EISCONN);
        }
        socket::connect(self.ensure_bound(peer.family(), 0)?, peer)?;
        self.handle.set(CONNECTED, true);
        Ok(())
    }

    fn disconnect(self) -> Result<()> {
        if !self.handle.has(CONNECTED) {
            return Err(Error::ENOTCONN);
        }
        socket::disconnect(self.watcher.fd()?)?;
        self.handle.set(CONNECTED, false);
        Ok(())
    }

    fn local_address(self) -> Result<SocketAddress> {
        socket::local_address(self.watcher.fd()?)
    }

    fn peer_address(self) -> Result<SocketAddress> {
        socket::peer_address(self.watcher.fd()?)
    }
}

impl Udp {
    fn ensure_socket(&self, family: c_int) -> Result<RawFd> {
        self.handle.ensure_open()?;
        if !matches!(family, AF_INET | AF_INET6) {
            return Err(Error::EINVAL);
        }
        self.watcher.fd().or_else(|_| {
            let socket = sys::nonblocking_socket(family, libc::SOCK_DGRAM)?;
            self.handle.event_loop.attach(&self.watcher, socket.as_raw_fd())?;
            Ok(socket.into_raw_fd())
        })
    }

    /// Gives a handle without a socket one that is bound to any address. A socket that exists is
    /// left alone, since the program may still mean to bind it.
    #[inline]
    fn ensure_bound(&self, family: c_int, flags: c_uint) -> Result<RawFd> {
        self.watcher.fd().or_else(|_| {
            Ptr::to(self).bind(&SocketAddress::unspecified(family), flags)?;
            self.watcher.fd()
        })
    }

    /// Takes over a socket that arrived through an IPC pipe.
    pub fn accept(&self, socket: OwnedFd) -> Result<()> {
        Ptr::to(self).open(socket.as_raw_fd(), REUSE_ADDRESS).map(|()| std::mem::forget(socket))
    }

    fn deactivate_if_idle(&self) {
        if self.on_received.get().is_none() && self.first_unsent.get().is_none() {
            self.handle.deactivate();
        }
    }
}

fn share_port(fd: RawFd, flags: c_uint) -> Result<()> {
    if flags & REUSE_PORT != 0 {
        socket::balance_port(fd)?;
    }
    if flags & REUSE_ADDRESS != 0 {
        socket::set_option(fd, SOL_SOCKET, sys::SHARE_DATAGRAM_PORT, 1)?;
    }
    Ok(())
}

impl Ptr<Udp> {
    fn on_ready(self, ready: Ready) {
        if ready.intersects(Ready::READ) {
            self.receive_datagrams();
        }
        if ready.intersects(Ready::ERROR) {
            self.receive_errors();
        }
        if ready.intersects(Ready::WRITE) && !self.handle.is_closing() {
            self.send_queued();
            self.report_sends();
        }
    }
}

impl HandleKind for Udp {
    const TYPE: HandleType = UV_UDP;

    fn close(udp: Ptr<Self>) {
        udp.allocate.set(None);
        if let Some(fd) = udp.handle.event_loop.detach(&udp.watcher) {
            // Unlike a stream, libuv's UDP handle closes even one of the standard three.
            _ = sys::fs::close(fd);
        }
    }

    fn finish_closing(udp: Ptr<Self>) {
        udp.cancel_sends();
    }

    fn fd(udp: Ptr<Self>) -> Result<RawFd> {
        udp.watcher.fd()
    }
}
