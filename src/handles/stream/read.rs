//! Reading. Each buffer from `alloc_cb` goes back through `read_cb`, whatever happens in between.

use super::Stream;
use crate::abi::{Error, Result, uv_alloc_cb, uv_read_cb};
use crate::engine::{Flags, Handle};
use crate::platform::{SystemTransport, Transport};
use crate::raw::{Buffer, Ptr};

const SUGGESTED_BUFFER_SIZE: usize = 64 << 10;

impl Ptr<Stream> {
    #[inline]
    pub fn is_reading(self) -> bool {
        self.on_read.get().is_some()
    }

    pub fn start_reading(self, on_alloc: uv_alloc_cb, on_read: uv_read_cb) -> Result<()> {
        on_alloc.and(on_read).ok_or(Error::EINVAL)?;
        self.handle.ensure_open()?;
        if self.is_reading() {
            return Err(Error::EALREADY);
        }
        if !self.handle.has(Flags::READABLE) || self.transport.os_handle().is_err() {
            return Err(Error::ENOTCONN);
        }
        self.on_alloc.set(on_alloc);
        self.on_read.set(on_read);
        SystemTransport::set_reading(self, true);
        self.handle.activate();
        Ok(())
    }

    pub fn stop_reading(self) {
        if self.on_read.take().is_some() {
            self.on_alloc.set(None);
            SystemTransport::set_reading(self, false);
            self.handle.deactivate();
        }
    }

    /// From the transport: has `receive` fill a buffer of the program's, without waiting, and reports the result.
    /// Returns whether the buffer was filled, so that there may be more.
    #[inline]
    pub fn read_with(self, receive: impl FnOnce(&Buffer) -> Result<usize>) -> bool {
        let (Some(on_alloc), Some(on_read)) = (self.on_alloc.get(), self.on_read.get()) else { return false };
        let buffer = Buffer::from_callback(|buffer| {
            let arguments = (self.part::<Handle>().as_c(), SUGGESTED_BUFFER_SIZE, buffer);
            self.event_loop().observe(self.handle.kind, on_alloc, arguments);
        });
        // `alloc_cb` may have changed the callback, or stopped the stream.
        let on_read = self.on_read.get().unwrap_or(on_read);
        let report = |count: isize| self.handle.invoke(on_read, (self.as_c(), count, buffer.as_c()));
        let capacity = buffer.len();
        if buffer.is_empty() {
            report(Error::ENOBUFS.code() as isize);
            return false;
        }
        let received = if self.is_reading() { receive(&buffer) } else { Err(Error::EAGAIN) };
        match received {
            Err(Error::EAGAIN) => report(0),
            Ok(0) => {
                self.stop_reading();
                report(Error::EOF.code() as isize);
            }
            Ok(count) => report(count.cast_signed()),
            Err(error) => {
                self.handle.set(Flags::DUPLEX, false);
                report(error.code() as isize);
                self.stop_reading();
            }
        }
        received == Ok(capacity)
    }
}
