//! The `Connecting` state.

use std::cell::Cell;
use std::iter::successors;

use super::{State, Stream};
use crate::abi::{Error, RequestType, Result, uv_connect_cb};
use crate::engine::Request;
use crate::platform::{SystemTransport, Transport};
use crate::raw::{Ptr, Vacant, embeds};

#[repr(C)]
pub struct Connect {
    request: Request,
    #[cfg(windows)]
    _gap: [usize; 4],
    #[cfg(windows)]
    state: ConnectState,
    pub on_connected: uv_connect_cb,
    pub stream: Ptr<Stream>,
    #[cfg(unix)]
    state: ConnectState,
}

struct ConnectState {
    /// `uv_pipe_connect` has no way to refuse a second request, so that one waits here for its error.
    next: Cell<Option<Ptr<Connect>>>,
    /// Set if the attempt failed at once.
    error: Option<Error>,
}

embeds!(Connect, request: Request, kind UV_CONNECT);

impl Ptr<Stream> {
    pub fn ensure_can_connect(self) -> Result<()> {
        match self.state() {
            State::Closing => Err(Error::EINVAL),
            State::Connecting => Err(Error::EALREADY),
            State::Listening | State::Open => Ok(()),
        }
    }

    /// Accepts a request for a connection that `attempt` has started, or has failed to.
    pub fn start_connecting(self, place: Vacant<Connect>, on_connected: uv_connect_cb, attempt: Result<()>) {
        let request = Request::new(RequestType::UV_CONNECT);
        let connect = place.fill(Connect {
            request,
            on_connected,
            stream: self,
            state: ConnectState { next: Cell::new(None), error: attempt.err() },
            #[cfg(windows)]
            _gap: [0; _],
        });
        self.event_loop().begin_request(connect.part());
        if let Some(last) = successors(self.connect.get(), |earlier| earlier.state.next.get()).last() {
            return last.state.next.set(Some(connect));
        }
        self.connect.set(Some(connect));
        match (self.state(), attempt) {
            (State::Closing, _) => {}
            (_, Ok(())) => SystemTransport::await_connection(self),
            (_, Err(_)) => SystemTransport::defer(self),
        }
    }

    /// Why the attempt failed, if it did so before the system could begin.
    pub fn early_connect_error(self) -> Option<Error> {
        self.connect.get()?.state.error
    }

    /// From the transport. After a success, it goes on to send the writes that were held back.
    pub fn connected(self, outcome: Result<()>) {
        self.report_connect(outcome);
        if outcome.is_err() && self.state() != State::Closing {
            self.cancel_queued_writes();
            self.report_writes();
        }
        self.schedule_shutdown();
    }

    /// Runs the callbacks alone, and leaves the writes as they are.
    pub fn report_connect(self, mut outcome: Result<()>) {
        let mut next = self.connect.take();
        while let Some(connect) = next {
            next = connect.state.next.get();
            self.event_loop().end_request(connect.part());
            if let Some(on_connected) = connect.on_connected {
                let arguments = (connect.as_c(), Error::status(outcome));
                self.event_loop().invoke(RequestType::UV_CONNECT, on_connected, arguments);
            }
            outcome = Err(next.and_then(|refused| refused.state.error).unwrap_or(Error::EALREADY));
        }
    }
}
