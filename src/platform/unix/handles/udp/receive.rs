//! Receiving. Each buffer from `alloc_cb` goes back through `recv_cb` before the next is asked for.

use std::array;
use std::ffi::c_uint;
use std::os::fd::RawFd;
use std::ptr::null;

use super::{ERROR_QUEUE, RECEIVES_BATCHES, Udp};
use crate::abi::*;
use crate::engine::Handle;
use crate::platform::UdpReceiver;
use crate::platform::unix::poller::Ready;
use crate::raw::{Buffer, Ptr};
use crate::sys::datagram::{self, BATCH, Incoming};

const LARGEST_DATAGRAM: usize = 64 * 1024;

/// After this many datagrams, a flooded socket lets the rest of the loop have a turn.
const DATAGRAMS_PER_TURN: usize = 32;

impl UdpReceiver for Ptr<Udp> {
    fn start_receiving(self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()> {
        allocate.and(on_received).ok_or(Error::EINVAL)?;
        self.handle.ensure_open()?;
        if self.on_received.get().is_some() {
            return Err(Error::EALREADY);
        }
        self.ensure_bound(libc::AF_INET, 0)?;
        self.allocate.set(allocate);
        self.on_received.set(on_received);
        self.handle.event_loop.watch(&self.watcher, Ready::READ);
        self.handle.activate();
        Ok(())
    }

    fn stop_receiving(self) {
        self.allocate.set(None);
        self.on_received.set(None);
        self.handle.event_loop.unwatch(&self.watcher, Ready::READ);
        self.deactivate_if_idle();
    }

    fn receives_batches(self) -> bool {
        self.handle.has(RECEIVES_BATCHES)
    }
}

impl Ptr<Udp> {
    pub(super) fn receive_datagrams(self) {
        let mut received = 0;
        while received < DATAGRAMS_PER_TURN
            && let Some((fd, buffer)) = self.borrow_buffer()
        {
            let count = if self.receives_batches() {
                self.receive_batch(fd, &buffer)
            } else {
                datagram::receive(fd, &buffer).map(|incoming| {
                    self.deliver(incoming.length.cast_signed(), &buffer, Some(&incoming), 0);
                    1
                })
            };
            match count {
                Ok(count) => received += count,
                Err(error) => {
                    self.return_unused(&buffer, error);
                    break;
                }
            }
        }
    }

    fn receive_batch(self, fd: RawFd, buffer: &Buffer) -> Result<usize> {
        // Each datagram of a batch gets room for the largest. libuv 1.53 refuses a buffer without that.
        if buffer.len() < LARGEST_DATAGRAM {
            return Err(Error::EINVAL);
        }
        let chunks: [_; BATCH] =
            array::from_fn(|index| buffer.window(index * LARGEST_DATAGRAM, LARGEST_DATAGRAM));
        let whole_chunks = &chunks[..BATCH.min(buffer.len() / LARGEST_DATAGRAM)];
        let mut batch = [Incoming::NONE; BATCH];
        let count = datagram::receive_batch(fd, whole_chunks, &mut batch)?;
        for (chunk, incoming) in chunks.iter().zip(&batch[..count]) {
            self.deliver(incoming.length.cast_signed(), chunk, Some(incoming), UV_UDP_MMSG_CHUNK as c_uint);
        }
        self.deliver(0, buffer, None, UV_UDP_MMSG_FREE as c_uint);
        Ok(count)
    }

    pub(super) fn receive_errors(self) {
        for _ in 0..DATAGRAMS_PER_TURN {
            let Some((fd, buffer)) = self.borrow_buffer() else { return };
            match datagram::receive_error(fd, &buffer) {
                Ok((error, report)) => {
                    self.deliver(error.code() as isize, &buffer, Some(&report), ERROR_QUEUE)
                }
                Err(error) => return self.return_unused(&buffer, error),
            }
        }
    }

    /// Gives a buffer only if the handle is still receiving afterwards.
    #[inline]
    fn borrow_buffer(self) -> Option<(RawFd, Buffer)> {
        let (allocate, on_received) = self.allocate.get().zip(self.on_received.get())?;
        let buffer = Buffer::from_callback(|buffer| {
            let arguments = (self.part::<Handle>().as_c(), LARGEST_DATAGRAM, buffer);
            self.handle.event_loop.observe(UV_UDP, allocate, arguments);
        });
        let status = match self.on_received.get().and(self.watcher.fd().ok()) {
            _ if buffer.is_empty() => Error::ENOBUFS.code(),
            Some(fd) => return Some((fd, buffer)),
            None => 0,
        };
        self.handle.invoke(on_received, (self.as_c(), status as isize, buffer.as_c(), null(), 0));
        None
    }

    fn return_unused(self, buffer: &Buffer, cause: Error) {
        self.deliver(if cause == Error::EAGAIN { 0 } else { cause.code() as isize }, buffer, None, 0);
    }

    /// Does nothing once the program has stopped receiving, which it may do within a batch.
    #[inline]
    fn deliver(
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
        self.handle.invoke(on_received, (self.as_c(), length_or_error, buffer.as_c(), sender, flags));
    }
}
