//! Waiting for a connection to be made.

use std::cell::Cell;

use super::Stream;
use crate::abi::{Error, RequestType, Result, uv_connect_cb};
use crate::engine::Request;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::{self, Ready};

#[repr(C)]
pub struct Connect {
    request: Request,
    pub on_connected: uv_connect_cb,
    pub stream: Ptr<Stream>,
    /// `uv_pipe_connect` cannot refuse a second request, so that one waits here to fail.
    next: Cell<Option<Ptr<Connect>>>,
    /// Set if the attempt failed at once.
    error: Option<Error>,
}

embeds!(Connect, request: Request);

impl Ptr<Stream> {
    pub fn ensure_can_connect(self) -> Result<()> {
        self.handle.ensure_open()?;
        if self.connecting.get().is_some() { Err(Error::EALREADY) } else { Ok(()) }
    }

    /// Accepts a request for a connection that `attempt` has started, or has failed to.
    pub fn await_connection(self, place: Vacant<Connect>, on_connected: uv_connect_cb, attempt: Result<()>) {
        let request = Request::new(RequestType::UV_CONNECT);
        let connect = place.fill(Connect {
            request,
            on_connected,
            stream: self,
            next: Cell::new(None),
            error: attempt.err(),
        });
        self.event_loop().begin_request(connect.part());
        if let Some(last) = std::iter::successors(self.connecting.get(), |earlier| earlier.next.get()).last()
        {
            return last.next.set(Some(connect));
        }
        self.connecting.set(Some(connect));
        match attempt {
            Ok(()) => self.event_loop().watch(&self.watcher, Ready::WRITE),
            Err(_) if self.handle.is_closing() => {}
            Err(_) => self.event_loop().defer(&self.watcher),
        }
    }

    pub(super) fn finish_connecting(self) {
        let failed_at_once = self.connecting.get().and_then(|connect| connect.error);
        let outcome = failed_at_once.map_or_else(|| self.pending_socket_error(), Err);
        self.delayed_error.set(None);
        if outcome.is_err() || self.unwritten.is_empty() && self.written.is_empty() {
            self.event_loop().unwatch(&self.watcher, Ready::WRITE);
        }
        self.report_connect(outcome);
        if outcome.is_err() && !self.handle.is_closing() {
            self.cancel_writes();
        }
        if !self.handle.is_closing() {
            self.schedule_shutdown();
        }
    }

    fn pending_socket_error(self) -> Result<()> {
        sys::check_returned(sys::socket::option(self.fd()?, libc::SOL_SOCKET, libc::SO_ERROR)?)
    }

    pub(super) fn report_connect(self, mut outcome: Result<()>) {
        let mut next = self.connecting.take();
        while let Some(connect) = next {
            next = connect.next.get();
            self.event_loop().end_request(connect.part());
            if let Some(on_connected) = connect.on_connected {
                let arguments = (connect.as_c(), Error::status(outcome));
                self.event_loop().invoke(RequestType::UV_CONNECT, on_connected, arguments);
            }
            outcome = Err(next.and_then(|refused| refused.error).unwrap_or(Error::EALREADY));
        }
    }
}
