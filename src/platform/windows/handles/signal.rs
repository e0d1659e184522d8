//! Signal handles. Each has an operation that awaits a post, and gets one callback for each arrival.

use std::cell::Cell;
use std::ffi::c_int;

use crate::abi::*;
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::SignalHandle;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::signal::{NSIG, Subscription};

#[repr(C)]
pub struct Signal {
    handle: Handle,
    pub on_signal: Cell<uv_signal_cb>,
    /// Zero while stopped.
    pub signum: Cell<c_int>,
    subscription: Subscription,
}

embeds!(Signal, handle: Handle, kind UV_SIGNAL);

impl SignalHandle for Ptr<Signal> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Signal>) {
        let signal = Signal {
            handle: Handle::new::<Signal>(event_loop),
            on_signal: Cell::new(None),
            signum: Cell::new(0),
            subscription: Subscription::new(|done| done.handle.owner::<Signal>().on_posted()),
        };
        event_loop.adopt(place, signal);
    }

    fn start(self, on_signal: uv_signal_cb, number: c_int, is_oneshot: bool) -> Result<()> {
        self.handle.ensure_open()?;
        if on_signal.is_none() || !(1..NSIG).contains(&number) {
            return Err(Error::EINVAL);
        }
        // For the same signal only the callback changes, so that no arrival is missed.
        if self.signum.get() != number {
            self.stop();
            self.await_arrival();
            self.subscription.start(number, is_oneshot)?;
            self.signum.set(number);
            self.handle.activate();
        }
        self.on_signal.set(on_signal);
        Ok(())
    }

    /// The operation stays pending. If it has been posted already, it will find no arrival.
    fn stop(self) {
        self.subscription.stop();
        self.signum.set(0);
        self.handle.deactivate();
    }
}

impl HandleKind for Signal {
    const TYPE: HandleType = UV_SIGNAL;

    fn close(signal: Ptr<Self>) {
        signal.stop();
        signal.subscription.operation.cancel();
    }
}

impl Ptr<Signal> {
    fn await_arrival(self) {
        if !self.subscription.operation.is_pending() {
            self.subscription.operation.await_post(self.part());
        }
    }

    fn on_posted(self) {
        let Some(on_signal) = self.on_signal.get().filter(|_| self.handle.is_active()) else { return };
        // This comes first, so that an arrival is either counted by now or posts the operation.
        self.await_arrival();
        if self.subscription.take_arrival() {
            self.handle.invoke(on_signal, (self.as_c(), self.signum.get()));
            if self.subscription.is_spent() {
                self.stop();
            }
        }
    }
}
