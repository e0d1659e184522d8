//! A loop's one source of file notices, since the kernel allows a user only a few.
//!
//! Notices are first turned into a queue of reports, with no callback running. The reports are then
//! delivered with nothing borrowed, each only if its subscription still exists.
//!
//! Programs often stop a handle in its callback and start it again, to follow a file that was replaced.
//! So a subscription that stops there keeps its watches until the next report, and one that starts
//! meanwhile on the same file inherits its reports.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::ffi::CStr;
use std::ptr::null;

use super::subscription::{Report, Subscription};
use super::watches::{SubscriptionId, Watches};
use super::{FsEvent, HashMap};
use crate::abi::{Error, Result};
use crate::engine::{Loop, Service};
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::{Ptr, embeds};
use crate::sys::inotify::Notice;

const READ_SIZE: usize = 16 * 1024;
/// Enough to empty the kernel's queue at its usual limit, but a flood cannot keep the loop here.
const MOST_READS: usize = 64;

pub struct Hub {
    event_loop: Ptr<Loop>,
    watcher: IoWatcher,
    next_id: Cell<SubscriptionId>,
    state: RefCell<State>,
}

embeds!(Hub, watcher: IoWatcher);

struct State {
    watches: Watches,
    subscriptions: HashMap<SubscriptionId, Subscription>,
    reports: VecDeque<Report>,
    /// Who gets the queued reports of a subscription that was restarted.
    heirs: HashMap<SubscriptionId, SubscriptionId>,
    /// Whose callback is running.
    reporting: Option<SubscriptionId>,
    /// That subscription, once it has stopped.
    lingering: Option<Subscription>,
    /// The kernel's queue overflowed or memory ran out, and the subscribers have yet to be told.
    has_lost_notices: bool,
}

impl Hub {
    pub fn of(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        let hub = event_loop.service(|| {
            Ok(Self {
                event_loop,
                watcher: IoWatcher::new(|watcher, _| watcher.owner::<Self>().on_ready()),
                next_id: Cell::new(0),
                state: RefCell::new(State {
                    watches: Watches::new()?,
                    subscriptions: HashMap::default(),
                    reports: VecDeque::new(),
                    heirs: HashMap::default(),
                    reporting: None,
                    lingering: None,
                    has_lost_notices: false,
                }),
            })
        })?;
        hub.listen()?;
        Ok(hub)
    }

    fn listen(&self) -> Result<()> {
        if self.watcher.fd().is_err() {
            self.event_loop.attach(&self.watcher, self.state.borrow().watches.fd())?;
            self.event_loop.watch(&self.watcher, Ready::READ);
        }
        Ok(())
    }

    pub fn subscribe(&self, handle: Ptr<FsEvent>, path: &CStr, recursive: bool) -> Result<SubscriptionId> {
        let State { watches, subscriptions, heirs, lingering, .. } = &mut *self.state.borrow_mut();
        let id = self.next_id.replace(self.next_id.get() + 1);
        subscriptions.try_reserve(1).and(heirs.try_reserve(1)).map_err(|_| Error::ENOMEM)?;
        let mut subscription = Subscription::new(id, handle, path)?;
        if let Err(error) = subscription.watch(watches, recursive) {
            subscription.release(watches);
            return Err(error);
        }
        if let Some(former) = lingering.as_ref().filter(|former| former.watches_the_same_as(&subscription)) {
            heirs.insert(former.id, id);
        }
        subscriptions.insert(id, subscription);
        Ok(id)
    }

    pub fn unsubscribe(&self, id: SubscriptionId) {
        let State { watches, subscriptions, reporting, lingering, .. } = &mut *self.state.borrow_mut();
        match subscriptions.remove(&id) {
            stopped if *reporting == Some(id) => *lingering = stopped,
            Some(stopped) => stopped.release(watches),
            None => {}
        }
    }

    pub fn path(&self, id: SubscriptionId) -> Option<Ref<'_, CStr>> {
        Ref::filter_map(self.state.borrow(), |state| Some(state.subscriptions.get(&id)?.path.as_c_str())).ok()
    }

    fn next_report(&self) -> Option<(Ptr<FsEvent>, Report)> {
        let State { watches, subscriptions, reports, heirs, reporting, lingering, .. } =
            &mut *self.state.borrow_mut();
        if let Some(stopped) = lingering.take() {
            stopped.release(watches);
        }
        let next = std::iter::from_fn(|| reports.pop_front()).find_map(|mut report| {
            report.subscriber = last_heir(heirs, report.subscriber);
            Some((subscriptions.get(&report.subscriber)?.handle, report))
        });
        *reporting = next.as_ref().map(|(_, report)| report.subscriber);
        // The callback may run the loop again or leave by a jump, and the rest must not be stranded.
        if !reports.is_empty() {
            self.event_loop.defer(&self.watcher);
        } else if !heirs.is_empty() {
            *heirs = HashMap::default();
        }
        next
    }
}

/// Also shortens the chain of heirs, so that the next report need not follow it again.
fn last_heir(heirs: &mut HashMap<SubscriptionId, SubscriptionId>, first: SubscriptionId) -> SubscriptionId {
    let last = std::iter::successors(Some(first), |id| heirs.get(id).copied()).last().unwrap_or(first);
    if let Some(heir) = heirs.get_mut(&first) {
        *heir = last;
    }
    last
}

impl Ptr<Hub> {
    fn on_ready(self) {
        self.state.borrow_mut().collect_reports();
        while let Some((watcher, Report { name, events, outcome, .. })) = self.next_report() {
            if let Some(on_event) = watcher.on_event.get() {
                let name = name.as_deref().map_or(null(), CStr::as_ptr);
                watcher.handle.invoke(on_event, (watcher.as_c(), name, events, Error::status(outcome)));
            }
        }
    }
}

impl Service for Hub {
    /// The old watches are shared with the parent, which would lose each notice that the child reads.
    fn after_fork(&self, event_loop: Ptr<Loop>) -> Result<()> {
        let fresh = Watches::new()?;
        event_loop.detach(&self.watcher);
        let watched = {
            let State { watches, subscriptions, lingering, .. } = &mut *self.state.borrow_mut();
            (*watches, *lingering) = (fresh, None);
            // All must let go of their old watches, even after one has failed.
            subscriptions.values_mut().map(|it| it.watch_again(watches)).fold(Ok(()), Result::and)
        };
        self.listen().and(watched)
    }

    fn close(&self, event_loop: Ptr<Loop>) {
        event_loop.detach(&self.watcher);
    }
}

impl State {
    fn collect_reports(&mut self) {
        let mut buffer = [0; READ_SIZE];
        for _ in 0..MOST_READS {
            let Ok(notices) = self.watches.read(&mut buffer) else { break };
            notices.for_each(|notice| self.distribute(notice));
        }
        if self.has_lost_notices && self.reports.try_reserve(self.subscriptions.len()).is_ok() {
            self.has_lost_notices = false;
            self.reports.extend(self.subscriptions.values_mut().map(|it| it.handle_loss(&mut self.watches)));
        }
    }

    fn distribute(&mut self, notice: Notice) {
        self.has_lost_notices |= notice.is_overflow();
        // Following a tree changes the list of subscribers, so each is looked up afresh.
        let mut least = 0;
        while let Some(id) = self.watches.subscriber_from(notice.watch, least) {
            least = id + 1;
            let Some(subscription) = self.subscriptions.get_mut(&id) else { continue };
            let queued = subscription.handle_notice(&mut self.watches, notice, |report| {
                self.reports.try_reserve(1).map_err(|_| Error::ENOMEM)?;
                self.reports.push_back(report);
                Ok(())
            });
            self.has_lost_notices |= queued.is_err();
        }
    }
}
