//! Writing. Bytes go out at once if they can; callbacks always wait for the loop.

use std::cell::Cell;
use std::ffi::c_int;

use super::{State, Stream};
use crate::abi::{Error, RequestType, Result, uv_write_cb};
use crate::engine::{Flags, Handle, Request};
use crate::platform::{AnyStream, SystemTransport, Transport};
use crate::raw::{Buffer, BufferList, Link, Ptr, Vacant, embeds};

#[repr(C)]
pub struct Write {
    request: Request,
    #[cfg(windows)]
    _gap: [usize; 2],
    #[cfg(windows)]
    progress: Progress,
    pub on_written: uv_write_cb,
    /// The handle that goes with the first byte, until that has been sent.
    pub passed: Cell<Option<Ptr<Handle>>>,
    pub stream: Ptr<Stream>,
    #[cfg(unix)]
    progress: Progress,
    unsent: BufferList,
}

#[derive(Default)]
struct Progress {
    link: Link,
    bytes_sent: Cell<usize>,
    /// `None` while it is queued.
    status: Cell<Option<c_int>>,
}

embeds!(Write, request: Request, kind UV_WRITE);
embeds!(Write, progress.link: Link);

impl Write {
    #[inline]
    pub fn unsent(&self) -> &[Buffer] {
        self.unsent.remaining()
    }

    pub fn bytes_sent(&self) -> usize {
        self.progress.bytes_sent.get()
    }

    /// From the transport.
    #[inline]
    pub fn note_sent(&self, bytes: usize) {
        self.passed.set(None);
        self.unsent.advance(bytes);
        self.progress.bytes_sent.update(|count| count + bytes);
        self.stream.write_queue_size.update(|size| size.wrapping_sub(bytes));
    }
}

impl Ptr<Write> {
    /// Gives up the bytes that have not gone out. A write that has finished keeps its own result.
    pub fn cancel(self) -> Result<()> {
        // After its callback, its stream may be gone.
        if !self.request.is_outstanding() {
            return Ok(());
        }
        let (stream, state) = (self.stream, self.stream.state());
        if state == State::Closing {
            return Err(Error::EBUSY);
        }
        if self.progress.status.get().is_none() && SystemTransport::withdraw(self) {
            stream.finish_write(self, Err(Error::ECANCELED));
            // Otherwise its callback follows the connect's.
            if state != State::Connecting {
                SystemTransport::defer(stream);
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
            unsent: BufferList::new(buffers)?,
            progress: Progress::default(),
            #[cfg(windows)]
            _gap: [0; _],
        });
        self.event_loop().begin_request(write.part());
        self.queued.push_back(write);
        let bytes_ahead = self.write_queue_size.get();
        self.write_queue_size.set(bytes_ahead.wrapping_add(Buffer::total_len(buffers)));
        if self.state() != State::Connecting {
            SystemTransport::send_queued(self, bytes_ahead == 0);
        }
        Ok(())
    }

    /// Writes what fits now, unless that would overtake queued bytes.
    pub fn try_write(self, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize> {
        if self.connect.get().is_some() {
            return Err(SystemTransport::TRY_WRITE_WHILE_CONNECTING);
        }
        if self.write_queue_size.get() != 0 {
            return Err(Error::EAGAIN);
        }
        self.ensure_writable(passed)?;
        SystemTransport::try_send(self, buffers, passed)
    }

    #[inline]
    fn ensure_writable(self, passed: Option<Ptr<Handle>>) -> Result<()> {
        self.transport.os_handle().or(Err(SystemTransport::WRITE_WITHOUT_HANDLE))?;
        if !self.handle.has(Flags::WRITABLE) {
            return Err(Error::EPIPE);
        }
        passed.map_or(Ok(()), |passed| self.check_passable(passed))
    }

    /// The write whose bytes go next.
    #[inline]
    pub fn first_queued(self) -> Option<Ptr<Write>> {
        self.queued.front()
    }

    /// The newest write that is yet to be sent.
    #[cfg(windows)]
    pub fn last_queued(self) -> Option<Ptr<Write>> {
        self.queued.back()
    }

    /// Whether any write has yet to get its callback.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn has_writes(self) -> bool {
        !self.queued.is_empty() || !self.finished.is_empty()
    }

    /// From the transport. The callback comes with the next [`Self::settle`].
    #[inline]
    pub fn finish_write(self, write: Ptr<Write>, outcome: Result<()>) {
        write.progress.status.set(Some(Error::status(outcome)));
        write.progress.link.unlink();
        self.finished.push_back(write);
    }

    pub(super) fn cancel_queued_writes(self) {
        while let Some(write) = self.queued.front() {
            self.finish_write(write, Err(Error::ECANCELED));
        }
    }

    /// Writes that these callbacks start have theirs in a later round, or one chain could hold the loop.
    #[inline]
    pub(super) fn report_writes(self) {
        let last = self.finished.back();
        while let Some(write) = self.finished.pop_front() {
            self.write_queue_size.update(|size| size.wrapping_sub(Buffer::total_len(write.unsent())));
            write.unsent.release();
            self.event_loop().end_request(write.part());
            if let Some(on_written) = write.on_written {
                let status = write.progress.status.get().unwrap_or_default();
                self.event_loop().invoke(RequestType::UV_WRITE, on_written, (write.as_c(), status));
            }
            if Some(write) == last {
                return;
            }
        }
    }
}
