//! Reading from a stream.

use std::os::fd::RawFd;

use super::{DUPLEX, LENT, Stream};
use crate::abi::{Error, Result, uv_alloc_cb, uv_read_cb};
use crate::engine::{Flags, Handle};
use crate::raw::{Buffer, Ptr};
use crate::sys::{self, Ready};

const SUGGESTED_BUFFER_SIZE: usize = 64 << 10;

/// Keeps one fast sender from holding the loop.
const READS_PER_EVENT: usize = 32;

impl Ptr<Stream> {
    pub fn start_reading(self, on_alloc: uv_alloc_cb, on_read: uv_read_cb) -> Result<()> {
        on_alloc.and(on_read).ok_or(Error::EINVAL)?;
        self.handle.ensure_open()?;
        if self.handle.has(Flags::READING) {
            return Err(Error::EALREADY);
        }
        if !self.handle.has(Flags::READABLE) || self.fd().is_err() {
            return Err(Error::ENOTCONN);
        }
        self.on_alloc.set(on_alloc);
        self.on_read.set(on_read);
        self.handle.set(Flags::READING, true);
        self.event_loop().watch(&self.watcher, Ready::READ);
        self.handle.activate();
        Ok(())
    }

    pub fn stop_reading(self) {
        if !self.handle.has(Flags::READING) {
            return;
        }
        self.on_alloc.set(None);
        self.on_read.set(None);
        self.handle.set(Flags::READING, false);
        self.event_loop().unwatch(&self.watcher, Ready::READ);
        self.handle.deactivate();
    }

    #[inline]
    pub(super) fn read(self) {
        for _ in 0..READS_PER_EVENT {
            if !self.handle.has(Flags::READING) || !self.read_once() {
                return;
            }
        }
    }

    /// Returns whether there may be more.
    #[inline]
    fn read_once(self) -> bool {
        let (Some(on_alloc), Some(on_read)) = (self.on_alloc.get(), self.on_read.get()) else { return false };
        let buffer = Buffer::from_callback(|buffer| {
            let arguments = (self.part::<Handle>().as_c(), SUGGESTED_BUFFER_SIZE, buffer);
            self.event_loop().observe(self.handle.kind, on_alloc, arguments);
        });
        // `alloc_cb` may have changed the callback. If it stopped the stream, it still gets its buffer back.
        let on_read = self.on_read.get().unwrap_or(on_read);
        let report = |count: isize| self.handle.invoke(on_read, (self.as_c(), count, buffer.as_c()));
        if buffer.is_empty() {
            report(Error::ENOBUFS.code() as isize);
            return false;
        }
        let fd = self.fd().ok().filter(|_| self.handle.has(Flags::READING));
        let capacity = buffer.len();
        match fd.map_or(Err(Error::EAGAIN), |fd| self.receive(fd, &buffer)) {
            Ok(0) => {
                self.stop_reading();
                report(Error::EOF.code() as isize);
            }
            Ok(count) => {
                report(count as isize);
                // Whatever follows a short read, even the end, is reported by the next poll.
                return count == capacity;
            }
            Err(Error::EAGAIN) => report(0),
            Err(error) => {
                self.handle.set(DUPLEX, false);
                report(error.code() as isize);
                self.stop_reading();
            }
        }
        false
    }

    #[inline]
    fn receive(self, fd: RawFd, buffer: &Buffer) -> Result<usize> {
        if self.is_ipc() {
            let mut kept = Ok(());
            let count = sys::receive_with_descriptors(fd, buffer, self.message_flags(), |fd| {
                kept = kept.and(self.keep_arrival(fd))
            })?;
            kept.map(|()| count)
        } else if self.handle.has(LENT) {
            sys::lending::read(fd, buffer)
        } else {
            sys::fd::read(fd, buffer)
        }
    }
}
