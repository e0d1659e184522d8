//! Signal handles, and the per-loop service that hands each arrival to them.

use std::cell::Cell;
use std::ffi::c_int;

use crate::abi::*;
use crate::engine::{Handle, HandleKind, Loop, Service};
use crate::platform::SignalHandle;
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::{Link, List, Ptr, Vacant, embeds};
pub use crate::sys::signal::Span;
use crate::sys::signal::{self, Arrival, Inbox, SIGNALS, Signum};

#[repr(C)]
pub struct Signal {
    handle: Handle,
    pub on_signal: Cell<uv_signal_cb>,
    /// Zero while stopped.
    pub signum: Cell<c_int>,
    span: Cell<Span>,
    /// The signal that the two serials below belong to.
    counted: Cell<Option<Signum>>,
    /// Arrivals up to this serial came before the handle started.
    started_after: Cell<u64>,
    stopped_after: Cell<u64>,
    notify: fn(Ptr<Signal>),
    link: Link,
}

embeds!(Signal, handle: Handle, kind UV_SIGNAL);
embeds!(Signal, link: Link);

impl SignalHandle for Ptr<Signal> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Signal>) {
        // Programs count on this not to fail. Without descriptors or memory now, `watch` tries again.
        _ = Signals::of(event_loop);
        event_loop.adopt(place, Signal::new(event_loop, Ptr::<Signal>::report));
    }

    fn start(self, on_signal: uv_signal_cb, number: c_int, is_oneshot: bool) -> Result<()> {
        on_signal.ok_or(Error::EINVAL)?;
        self.handle.ensure_open()?;
        self.watch(Signum::new(number)?, if is_oneshot { Span::Once } else { Span::Lasting })?;
        self.on_signal.set(on_signal);
        Ok(())
    }

    fn stop(self) {
        let Some(signum) = self.watched() else { return };
        self.stopped_after.set(Arrival::latest(signum).serial);
        signal::release(signum, self.span.get());
        self.signals().remove_interest(signum);
        self.signum.set(0);
        self.link.unlink();
        self.handle.deactivate();
    }
}

impl Signal {
    /// A watcher for the library's own use, which does not keep the loop alive.
    #[cfg(all(target_os = "linux", not(feature = "kqueue")))]
    pub fn internal(event_loop: Ptr<Loop>, notify: fn(Ptr<Self>)) -> Self {
        let signal = Self::new(event_loop, notify);
        signal.handle.set_referenced(false);
        signal
    }

    fn new(event_loop: Ptr<Loop>, notify: fn(Ptr<Self>)) -> Self {
        Self {
            handle: Handle::new::<Self>(event_loop),
            on_signal: Cell::new(None),
            signum: Cell::new(0),
            span: Cell::new(Span::Lasting),
            counted: Cell::new(None),
            started_after: Cell::new(0),
            stopped_after: Cell::new(0),
            notify,
            link: Link::new(),
        }
    }

    fn watched(&self) -> Option<Signum> {
        Signum::new(self.signum.get()).ok()
    }

    fn awaits(&self, arrival: Arrival) -> bool {
        self.watched() == Some(arrival.signum) && self.started_after.get() < arrival.serial
    }

    /// A handle that missed nothing while it was stopped keeps those that it has yet to hear of.
    fn skip_earlier_arrivals(&self, signum: Signum) {
        let latest = Arrival::latest(signum).serial;
        if self.counted.replace(Some(signum)) != Some(signum) || self.stopped_after.get() != latest {
            self.started_after.set(latest);
        }
    }

    fn signals(&self) -> Ptr<Signals> {
        self.handle.event_loop.existing_service().expect("watching starts the service")
    }
}

impl HandleKind for Signal {
    const TYPE: HandleType = UV_SIGNAL;

    fn close(signal: Ptr<Self>) {
        signal.stop();
    }
}

impl Ptr<Signal> {
    /// Changes nothing if `signum` is being watched already, so no arrival is missed.
    pub fn watch(self, signum: Signum, span: Span) -> Result<()> {
        if self.watched() == Some(signum) {
            return Ok(());
        }
        self.stop();
        let signals = Signals::of(self.handle.event_loop)?;
        self.skip_earlier_arrivals(signum);
        signals.add_interest(signum);
        signal::catch(signum, span).inspect_err(|_| signals.remove_interest(signum))?;
        self.signum.set(signum.number());
        self.span.set(span);
        signals.waiting.push_back(self);
        self.handle.activate();
        Ok(())
    }

    fn report(self) {
        if let Some(on_signal) = self.on_signal.get() {
            self.handle.invoke(on_signal, (self.as_c(), self.signum.get()));
        }
    }
}

/// Each started handle is in one of the three lists.
struct Signals {
    inbox: Inbox,
    watcher: IoWatcher,
    handles_per_signal: [Cell<usize>; SIGNALS],
    waiting: List<Signal>,
    /// Yet to hear of the current arrival.
    due: List<Signal>,
    /// One-shot handles, which stay active until their callback returns.
    spent: List<Signal>,
}

embeds!(Signals, watcher: IoWatcher);

impl Signals {
    fn of(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let signals = event_loop.service(|| {
            let inbox = Inbox::open()?;
            let watcher = IoWatcher::running_last(|watcher, _| watcher.owner::<Self>().deliver());
            event_loop.attach(&watcher, inbox.fd())?;
            Ok(Self {
                inbox,
                watcher,
                handles_per_signal: [const { Cell::new(0) }; _],
                waiting: List::new(),
                due: List::new(),
                spent: List::new(),
            })
        })?;
        event_loop.watch(&signals.watcher, Ready::READ);
        Ok(signals)
    }

    fn add_interest(&self, signum: Signum) {
        self.handles_per_signal[signum.index()].update(|count| count + 1);
        self.inbox.subscribe(signum);
    }

    fn remove_interest(&self, signum: Signum) {
        let handles = &self.handles_per_signal[signum.index()];
        handles.update(|count| count - 1);
        if handles.get() == 0 {
            self.inbox.unsubscribe(signum);
        }
    }
}

impl Ptr<Signals> {
    fn deliver(self) {
        // An outer run of the loop may be part of the way through an arrival.
        self.notify_due();
        for arrival in self.inbox.arrivals() {
            for signal in self.waiting.iter().filter(|signal| signal.awaits(arrival)) {
                signal.link.unlink();
                self.due.push_back(signal);
            }
            self.notify_due();
        }
    }

    fn notify_due(self) {
        while let Some(signal) = self.due.pop_front() {
            match signal.span.get() {
                Span::Lasting | Span::ForChildren => self.waiting.push_back(signal),
                Span::Once => self.spent.push_back(signal),
            }
            (signal.notify)(signal);
            while let Some(spent) = self.spent.front() {
                spent.stop();
            }
        }
    }
}

impl Service for Signals {
    fn after_fork(&self, _: Ptr<Loop>) -> Result<()> {
        self.waiting.append(&self.due);
        self.inbox.renew()
    }

    fn close(&self, event_loop: Ptr<Loop>) {
        event_loop.detach(&self.watcher);
    }
}
