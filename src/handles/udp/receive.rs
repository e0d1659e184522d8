//! Each buffer from `alloc_cb` goes back through `recv_cb` before the next is asked for.

use std::ffi::c_uint;
use std::ptr::null;

use super::LARGEST_DATAGRAM;
use crate::abi::*;
use crate::engine::{Handle, HandleKind};
use crate::platform::Udp;
use crate::raw::{Buffer, Ptr};
use crate::sys::datagram::Incoming;

impl Ptr<Udp> {
    pub fn ensure_can_receive(self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()> {
        allocate.and(on_received).ok_or(Error::EINVAL)?;
        self.part::<Handle>().ensure_open()?;
        if self.on_received.get().is_some() { Err(Error::EALREADY) } else { Ok(()) }
    }

    /// Gives the socket and a buffer, but only if the handle is still receiving after `alloc_cb`.
    #[inline]
    pub fn borrow_buffer(self) -> Option<(uv_os_fd_t, Buffer)> {
        let handle: Ptr<Handle> = self.part();
        let (allocate, on_received) = self.allocate.get().zip(self.on_received.get())?;
        let buffer = Buffer::from_callback(|buffer| {
            handle.event_loop.observe(UV_UDP, allocate, (handle.as_c(), LARGEST_DATAGRAM, buffer));
        });
        let status = match self.on_received.get().and(Udp::fd(self).ok()) {
            _ if buffer.is_empty() => Error::ENOBUFS.code(),
            Some(fd) => return Some((fd, buffer)),
            None => 0,
        };
        handle.invoke(on_received, (self.as_c(), status as isize, buffer.as_c(), null(), 0));
        None
    }

    pub fn return_unused(self, buffer: &Buffer, cause: Error) {
        self.deliver(if cause == Error::EAGAIN { 0 } else { cause.code() as isize }, buffer, None, 0);
    }

    /// Does nothing once the program has stopped receiving, which it may do within a batch.
    #[inline]
    pub fn deliver(
        self,
        length_or_error: isize,
        buffer: &Buffer,
        incoming: Option<&Incoming>,
        mut flags: c_uint,
    ) {
        let Some(on_received) = self.on_received.get() else { return };
        if incoming.is_some_and(|incoming| incoming.truncated) {
            flags |= UV_UDP_PARTIAL as c_uint;
        }
        let sender = incoming.map_or(null(), Incoming::sender);
        let arguments = (self.as_c(), length_or_error, buffer.as_c(), sender, flags);
        self.part::<Handle>().invoke(on_received, arguments);
    }
}
