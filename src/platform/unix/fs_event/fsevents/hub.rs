//! A loop's FSEvents subscriptions.
//!
//! Events are first turned into a queue of reports, with no callback running. The reports are then
//! delivered with nothing borrowed. Stopping a handle takes its reports out of the queue.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use super::streams::Streams;
use super::subscription::{LOSS, Report, Subscription};
use super::vnode::FsEvent;
use crate::abi::{Error, Result};
use crate::engine::{Loop, Service};
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::alloc::try_reserve;
use crate::raw::{Ptr, embeds};
use crate::sys::fsevents::{self, Inbox};

pub struct Hub {
    event_loop: Ptr<Loop>,
    watcher: IoWatcher,
    inbox: Arc<Inbox>,
    state: RefCell<State>,
}

embeds!(Hub, watcher: IoWatcher);

#[derive(Default)]
struct State {
    streams: Streams,
    /// Each with the number of its stream.
    subscriptions: Vec<(u64, Subscription)>,
    reports: VecDeque<(Ptr<FsEvent>, Report)>,
    /// Events were dropped, and the subscribers have yet to be told.
    has_lost_events: bool,
}

impl Hub {
    pub fn of(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let hub = event_loop.service(|| {
            let watcher = IoWatcher::new(|watcher, _| watcher.owner::<Self>().on_ready());
            Ok(Self { event_loop, watcher, inbox: Inbox::open()?, state: RefCell::default() })
        })?;
        if hub.watcher.fd().is_err() {
            event_loop.attach(&hub.watcher, hub.inbox.fd())?;
            event_loop.watch(&hub.watcher, Ready::READ);
        }
        Ok(hub)
    }

    pub fn add(&self, subscription: Subscription) -> Result<()> {
        let State { streams, subscriptions, .. } = &mut *self.state.borrow_mut();
        try_reserve(subscriptions, 1)?;
        subscriptions.push((streams.acquire(&subscription.root, &self.inbox)?, subscription));
        Ok(())
    }

    pub fn remove(&self, handle: Ptr<FsEvent>) {
        let State { streams, subscriptions, reports, .. } = &mut *self.state.borrow_mut();
        if let Some(index) = subscriptions.iter().position(|(_, it)| it.handle == handle) {
            streams.release(subscriptions.remove(index).0);
            reports.retain(|&(receiver, _)| receiver != handle);
        }
    }

    fn on_ready(&self) {
        self.state.borrow_mut().collect_reports(&self.inbox);
        while let Some((handle, (name, events))) = self.next_report() {
            handle.report(name.as_deref(), events);
        }
    }

    fn next_report(&self) -> Option<(Ptr<FsEvent>, Report)> {
        let reports = &mut self.state.borrow_mut().reports;
        // The callback may run the loop again or leave by a jump, and the rest must not be stranded.
        if reports.len() > 1 {
            self.event_loop.defer(&self.watcher);
        }
        reports.pop_front()
    }
}

impl State {
    fn collect_reports(&mut self, inbox: &Inbox) {
        let arrivals = inbox.take();
        self.has_lost_events |= arrivals.are_incomplete;
        for event in &arrivals.events {
            for (_, subscription) in self.subscriptions.iter().filter(|(stream, _)| *stream == event.stream) {
                match subscription.report_for(event) {
                    Some(_) if self.reports.try_reserve(1).is_err() => self.has_lost_events = true,
                    Some(report) => self.reports.push_back((subscription.handle, report)),
                    None => {}
                }
            }
        }
        if self.has_lost_events && self.reports.try_reserve(self.subscriptions.len()).is_ok() {
            self.has_lost_events = false;
            self.reports.extend(self.subscriptions.iter().map(|(_, it)| (it.handle, LOSS)));
        }
    }
}

impl Service for Hub {
    /// The streams and the inbox are the parent's, so each handle goes on as a vnode watch.
    fn after_fork(&self, event_loop: Ptr<Loop>) -> Result<()> {
        // A program may also call `uv_loop_fork` without having forked.
        if fsevents::current_event_id().is_ok() {
            return Ok(());
        }
        event_loop.detach(&self.watcher);
        let State { subscriptions, .. } = take(&mut *self.state.borrow_mut());
        let outcomes = subscriptions.iter().map(|(_, it)| it.handle.watch_vnode(&it.root));
        // A directory that has gone since has nothing more to report.
        outcomes.filter(|&outcome| outcome != Err(Error::ENOENT)).fold(Ok(()), Result::and)
    }

    fn close(&self, event_loop: Ptr<Loop>) {
        event_loop.detach(&self.watcher);
    }
}
