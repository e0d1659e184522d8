//! Ending the writing side of a stream, once every write has had its callback.

use super::{State, Stream};
use crate::abi::{Error, RequestType, Result, uv_shutdown_cb};
use crate::engine::{Flags, Gap, Request};
use crate::platform::{SystemTransport, Transport};
use crate::raw::{Ptr, Vacant, embeds};

#[repr(C)]
pub struct Shutdown {
    request: Request,
    _gap: Gap,
    pub stream: Ptr<Stream>,
    pub on_shut_down: uv_shutdown_cb,
}

embeds!(Shutdown, request: Request, kind UV_SHUTDOWN);

impl Ptr<Stream> {
    pub fn shut_down(self, place: Vacant<Shutdown>, on_shut_down: uv_shutdown_cb) -> Result<()> {
        if !self.handle.has(Flags::WRITABLE) || self.is_shutting_down() {
            return Err(Error::ENOTCONN);
        }
        let request = Request::new(RequestType::UV_SHUTDOWN);
        let shutdown = place.fill(Shutdown { request, _gap: Gap::default(), stream: self, on_shut_down });
        self.event_loop().begin_request(shutdown.part());
        self.shutdown.set(Some(shutdown));
        self.handle.set(Flags::WRITABLE, false);
        self.schedule_shutdown();
        Ok(())
    }

    pub fn is_shutting_down(self) -> bool {
        self.shutdown.get().is_some()
    }

    /// If a connection or a write is still to come, its end leads to the shutdown instead.
    pub(super) fn schedule_shutdown(self) {
        if self.is_shutting_down() && self.state() == State::Open && self.queued.is_empty() {
            SystemTransport::defer(self);
        }
    }

    #[inline]
    pub(super) fn finish_shutdown(self) {
        let is_due = || self.state() == State::Closing || SystemTransport::flush(self);
        let Some(shutdown) = self.shutdown.get().filter(|_| is_due()) else { return };
        self.shutdown.set(None);
        self.event_loop().end_request(shutdown.part());
        let outcome = match self.state() {
            State::Closing => Err(Error::ECANCELED),
            _ => SystemTransport::shut_down(self),
        };
        if let Some(on_shut_down) = shutdown.on_shut_down {
            let arguments = (shutdown.as_c(), Error::status(outcome));
            self.event_loop().invoke(RequestType::UV_SHUTDOWN, on_shut_down, arguments);
        }
    }
}
