//! Writing to a stream. Bytes go out at once if they can; callbacks always wait for the loop.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

use super::{BLOCKING_WRITES, LENT, Stream};
use crate::abi::{Error, RequestType, Result, uv_write_cb};
use crate::engine::{Flags, Handle, Request};
use crate::raw::{Buffer, BufferList, Link, Ptr, Vacant, embeds};
use crate::sys::{self, Ready};

/// Keeps one long queue from holding the loop.
const WRITES_PER_EVENT: usize = 32;

#[repr(C)]
pub struct Write {
    request: Request,
    pub on_written: uv_write_cb,
    /// The handle whose descriptor goes with the first byte.
    pub passed: Cell<Option<Ptr<Handle>>>,
    pub stream: Ptr<Stream>,
    link: Link,
    unsent: BufferList,
    pub bytes_sent: Cell<usize>,
    /// `None` while it is in the queue of unwritten requests.
    status: Cell<Option<c_int>>,
}

embeds!(Write, request: Request);
embeds!(Write, link: Link);

impl Ptr<Write> {
    /// Gives up the bytes that have not gone out. A write that has finished keeps its own result.
    pub fn cancel(self) -> Result<()> {
        // After its callback, its stream may be gone.
        if !self.request.is_outstanding() {
            return Ok(());
        }
        let stream = self.stream;
        if stream.handle.is_closing() {
            return Err(Error::EBUSY);
        }
        if self.status.get().is_none() {
            stream.finish_write(self, Err(Error::ECANCELED));
            // While it connects, a turn in the pending phase would be taken for the connection's result.
            if stream.connecting.get().is_none() {
                stream.event_loop().defer(&stream.watcher);
            }
        }
        Ok(())
    }
}

impl Ptr<Stream> {
    #[inline]
    pub fn write(
        self,
        place: Vacant<Write>,
        buffers: &[Buffer],
        passed: Option<Ptr<Handle>>,
        on_written: uv_write_cb,
    ) -> Result<()> {
        self.ensure_writable(passed)?;
        let write = place.fill(Write {
            request: Request::new(RequestType::UV_WRITE),
            on_written,
            passed: Cell::new(passed),
            stream: self,
            link: Link::new(),
            unsent: BufferList::new(buffers)?,
            bytes_sent: Cell::new(0),
            status: Cell::new(None),
        });
        self.event_loop().begin_request(write.part());
        self.unwritten.push_back(write);
        let queued_before = self.write_queue_size.get();
        self.write_queue_size.set(queued_before.wrapping_add(Buffer::total_len(buffers)));
        match self.connecting.get() {
            Some(_) => {}
            None if queued_before == 0 => self.write_queued(),
            None => self.event_loop().watch(&self.watcher, Ready::WRITE),
        }
        Ok(())
    }

    /// Writes what fits now, unless that would overtake queued bytes.
    pub fn try_write(self, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize> {
        if self.connecting.get().is_some() || self.write_queue_size.get() != 0 {
            return Err(Error::EAGAIN);
        }
        self.send(self.ensure_writable(passed)?, buffers, passed)
    }

    #[inline]
    fn ensure_writable(self, passed: Option<Ptr<Handle>>) -> Result<RawFd> {
        let fd = self.fd()?;
        if !self.handle.has(Flags::WRITABLE) {
            return Err(Error::EPIPE);
        }
        if let Some(passed) = passed {
            if !self.is_ipc() {
                return Err(Error::EINVAL);
            }
            if !passed.can_be_socket() || passed.fd().is_err() {
                return Err(Error::EBADF);
            }
        }
        Ok(fd)
    }

    #[inline]
    fn send(self, fd: RawFd, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize> {
        let sent = match passed {
            Some(passed) => sys::send_with_descriptor(fd, buffers, passed.fd()?, self.message_flags()),
            None if self.handle.has(LENT) => sys::lending::write(fd, buffers),
            None => sys::fd::write(fd, buffers),
        };
        sent.map_err(|error| if error == Error::ENOBUFS { Error::EAGAIN } else { error })
    }

    #[inline]
    pub(super) fn write_queued(self) {
        for _ in 0..WRITES_PER_EVENT {
            let Some(write) = self.unwritten.front() else { return };
            let outcome = self.write_out(write);
            if outcome == Err(Error::EAGAIN) {
                break;
            }
            self.finish_write(write, outcome);
            self.event_loop().defer(&self.watcher);
            if outcome.is_err() {
                return self.event_loop().unwatch(&self.watcher, Ready::WRITE);
            }
        }
        if !self.unwritten.is_empty() {
            self.event_loop().watch(&self.watcher, Ready::WRITE);
        }
    }

    /// `EAGAIN` if some of it has to wait.
    #[inline]
    fn write_out(self, write: Ptr<Write>) -> Result<()> {
        let fd = self.fd()?;
        loop {
            match self.send(fd, write.unsent.remaining(), write.passed.get()) {
                Ok(sent) => {
                    write.passed.set(None);
                    write.unsent.advance(sent);
                    write.bytes_sent.update(|count| count + sent);
                    self.write_queue_size.update(|size| size.wrapping_sub(sent));
                    if write.unsent.remaining().is_empty() {
                        return Ok(());
                    }
                }
                Err(Error::EAGAIN) => {}
                Err(error) => return Err(error),
            }
            if !self.handle.has(BLOCKING_WRITES) {
                return Err(Error::EAGAIN);
            }
            sys::fd::wait_until_writable(fd)?;
        }
    }

    #[inline]
    fn finish_write(self, write: Ptr<Write>, outcome: Result<()>) {
        write.status.set(Some(Error::status(outcome)));
        write.link.unlink();
        self.written.push_back(write);
    }

    pub(super) fn cancel_writes(self) {
        while let Some(write) = self.unwritten.front() {
            self.finish_write(write, Err(Error::ECANCELED));
        }
        self.report_writes();
    }

    /// Writes that these callbacks start have theirs in a later round.
    #[inline]
    pub(super) fn report_writes(self) {
        let last = self.written.back();
        while let Some(write) = self.written.pop_front() {
            self.write_queue_size
                .update(|size| size.wrapping_sub(Buffer::total_len(write.unsent.remaining())));
            write.unsent.release();
            self.event_loop().end_request(write.part());
            if let Some(on_written) = write.on_written {
                let status = write.status.get().unwrap_or_default();
                self.event_loop().invoke(RequestType::UV_WRITE, on_written, (write.as_c(), status));
            }
            if Some(write) == last {
                return;
            }
        }
    }
}
