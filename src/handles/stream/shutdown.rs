//! Ending the writing side of a stream, once its queue is empty.

use super::{SHUT_DOWN, Stream};
use crate::abi::{Error, RequestType, Result, uv_shutdown_cb};
use crate::engine::{Flags, Request};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys;

#[repr(C)]
pub struct Shutdown {
    request: Request,
    pub stream: Ptr<Stream>,
    pub on_shut_down: uv_shutdown_cb,
}

embeds!(Shutdown, request: Request);

impl Ptr<Stream> {
    pub fn shut_down(self, place: Vacant<Shutdown>, on_shut_down: uv_shutdown_cb) -> Result<()> {
        if !self.handle.has(Flags::WRITABLE) || self.handle.has(SHUT_DOWN) || self.is_shutting_down() {
            return Err(Error::ENOTCONN);
        }
        let request = Request::new(RequestType::UV_SHUTDOWN);
        let shutdown = place.fill(Shutdown { request, stream: self, on_shut_down });
        self.event_loop().begin_request(shutdown.part());
        self.shutting_down.set(Some(shutdown));
        self.handle.set(Flags::WRITABLE, false);
        self.schedule_shutdown();
        Ok(())
    }

    pub fn is_shutting_down(self) -> bool {
        self.shutting_down.get().is_some()
    }

    /// If a connection or a write is still to come, its end leads to the shutdown instead.
    pub(super) fn schedule_shutdown(self) {
        if self.is_shutting_down() && self.connecting.get().is_none() && self.unwritten.is_empty() {
            self.event_loop().defer(&self.watcher);
        }
    }

    #[inline]
    pub(super) fn finish_shutdown(self) {
        // The callbacks of earlier writes come first.
        let Some(shutdown) = self.shutting_down.get().filter(|_| self.written.is_empty()) else { return };
        self.shutting_down.set(None);
        self.event_loop().end_request(shutdown.part());
        let outcome = self.fd().map_err(|_| Error::ECANCELED).and_then(sys::socket::shut_down_writing);
        self.handle.set(SHUT_DOWN, outcome.is_ok());
        if let Some(on_shut_down) = shutdown.on_shut_down {
            let arguments = (shutdown.as_c(), Error::status(outcome));
            self.event_loop().invoke(RequestType::UV_SHUTDOWN, on_shut_down, arguments);
        }
    }
}
