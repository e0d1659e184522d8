//! Receiving: one by one, in batches, and from the error queue.

use std::array;
use std::ffi::c_uint;
use std::os::fd::RawFd;

use super::{ERROR_QUEUE, RECEIVES_BATCHES, Udp};
use crate::abi::*;
use crate::handles::udp::{DATAGRAMS_PER_TURN, LARGEST_DATAGRAM};
use crate::platform::UdpReceiver;
use crate::platform::unix::poller::Ready;
use crate::raw::{Buffer, Ptr};
use crate::sys::datagram::{self, BATCH, Incoming};

impl UdpReceiver for Ptr<Udp> {
    fn start_receiving(self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()> {
        self.ensure_can_receive(allocate, on_received)?;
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
}
