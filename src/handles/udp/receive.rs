//! Receiving. Each buffer from `alloc_cb` goes back through `recv_cb` before the next is asked for.

use std::array;
use std::cell::Cell;
use std::ffi::c_uint;
use std::os::fd::RawFd;
use std::ptr::null;

use super::{ERROR_QUEUE, RECEIVES_BATCHES, Udp};
use crate::abi::*;
use crate::engine::Handle;
use crate::raw::{Buffer, Ptr};
use crate::sys::Ready;
use crate::sys::datagram::{self, BATCH, Incoming};

const LARGEST_DATAGRAM: usize = 64 * 1024;

/// After this many datagrams, a flooded socket lets the rest of the loop have a turn.
const DATAGRAMS_PER_TURN: usize = 32;

/// Decides whether to ask the socket for a second datagram in one turn.
///
/// In an exchange of questions and answers there never is one, and asking is a third of the system
/// calls. So after a streak of lone datagrams the program is told that the socket is drained without
/// asking; if that was wrong, the next poll phase reports it again. The first turn of each loop
/// millisecond does ask, so slow traffic always gets the true answer and a flood is soon noticed.
#[derive(Default)]
pub(super) struct Pace {
    millisecond: Cell<u16>,
    lone_datagrams: Cell<u8>,
}

impl Pace {
    const STREAK: u8 = 8;

    fn expects_one(&self, now: u64) -> bool {
        self.millisecond.replace(now as u16) == now as u16 && self.lone_datagrams.get() >= Self::STREAK
    }

    fn note_turn(&self, datagrams: usize) {
        self.lone_datagrams.set(if datagrams == 1 { self.lone_datagrams.get().saturating_add(1) } else { 0 });
    }
}

impl Udp {
    pub fn start_receiving(&self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()> {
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

    pub fn stop_receiving(&self) {
        self.allocate.set(None);
        self.on_received.set(None);
        self.handle.event_loop.unwatch(&self.watcher, Ready::READ);
        self.deactivate_if_idle();
    }

    pub fn receives_batches(&self) -> bool {
        self.handle.has(RECEIVES_BATCHES)
    }
}

impl Ptr<Udp> {
    pub(super) fn receive_datagrams(self) {
        let expects_one = self.pace.expects_one(self.handle.event_loop.now());
        let mut received = 0;
        while received < DATAGRAMS_PER_TURN
            && let Some((fd, buffer)) = self.borrow_buffer()
        {
            let count = if expects_one && received == 1 {
                Err(Error::EAGAIN)
            } else if self.receives_batches() && buffer.len() >= LARGEST_DATAGRAM {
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
        self.pace.note_turn(received);
    }

    fn receive_batch(self, fd: RawFd, buffer: &Buffer) -> Result<usize> {
        let chunks: [_; BATCH] =
            array::from_fn(|index| buffer.window(index * LARGEST_DATAGRAM, LARGEST_DATAGRAM));
        let whole_chunks = &chunks[..BATCH.min(buffer.len() / LARGEST_DATAGRAM)];
        let mut batch = [Incoming::NONE; BATCH];
        let count = datagram::receive_batch(fd, whole_chunks, &mut batch)?;
        for (chunk, incoming) in chunks.iter().zip(&batch[..count]).take_while(|_| !self.handle.is_closing())
        {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of `turns` lone datagrams within one millisecond make the handle ask for another.
    fn questions(pace: &Pace, now: u64, turns: usize) -> usize {
        (0..turns).map(|_| pace.expects_one(now)).inspect(|_| pace.note_turn(1)).filter(|&one| !one).count()
    }

    #[test]
    fn a_steady_exchange_asks_once_a_millisecond_until_a_burst() {
        let pace = Pace::default();
        assert_eq!(questions(&pace, 1, 1000), Pace::STREAK.into());
        assert_eq!(questions(&pace, 2, 1000), 1);
        pace.note_turn(2);
        assert_eq!(questions(&pace, 2, 1000), Pace::STREAK.into());
    }
}
