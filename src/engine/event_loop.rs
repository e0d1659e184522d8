//! The loop's state, and its life from `uv_loop_init` to `uv_loop_close`.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use super::dispatch::{Observer, Phase};
use super::handle::{Handle, Member};
use super::io::Io;
use super::jobs::Jobs;
use super::metrics::Metrics;
use super::services::Services;
use super::task_queues::TaskQueues;
use super::timers::Timers;
use super::wakeups::Wakeups;
use super::{PhaseList, Request};
use crate::abi::{Error, Result};
use crate::handoff::{Mailbox, Spinner};
use crate::raw::alloc::try_box;
use crate::raw::{List, Owned, Ptr, Sibling, UserData, Vacant};
use crate::sys::Poller;
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::sys::thread::uncancellable;

#[repr(C)]
#[derive(Default)]
pub struct Loop {
    pub data: UserData,
    /// Handles that are both active and referenced. Programs have been seen to change it.
    pub active_handles: Cell<u32>,
    pub(super) handles: List<Handle, Member>,
    pub active_requests: AtomicU32,
    resources: Owned<Resources>,
    pub stop_requested: Cell<u32>,

    pub(super) phase: Cell<Phase>,
    pub(super) observer: Cell<Option<Ptr<dyn Observer>>>,
    pub tasks: TaskQueues,
    now_nanos: Cell<u64>,
    now_millis: Cell<u64>,

    pub idle: PhaseList,
    pub prepare: PhaseList,
    pub check: PhaseList,
    pub(super) closing: List<Handle, Sibling>,
    pub(super) closing_now: List<Handle, Sibling>,
    pub(super) handles_created: Cell<u64>,
    pub(super) handles_removed: Cell<u64>,
    pub(super) requests: Mutex<List<Request>>,
    pub(super) wakeups: Wakeups,
    pub(super) spinner: Spinner,
    pub(super) was_woken_by_mail: Cell<bool>,
    pub metrics: Metrics,
}

/// What `uv_loop_close` frees. The rest stays readable, as programs expect of a closed loop.
pub(super) struct Resources {
    pub mailbox: Mailbox,
    pub io: Io,
    pub timers: Timers,
    pub jobs: Jobs,
    pub services: Services,
}

impl Loop {
    pub fn init(place: Vacant<Self>) -> Result<Ptr<Self>> {
        let (poller, waker) = Poller::new()?;
        let resources = try_box(Resources {
            mailbox: Mailbox::new(try_box(waker)?),
            io: Io::new(poller)?,
            timers: Timers::new()?,
            jobs: Jobs::default(),
            services: Services::default(),
        })?;
        let event_loop = place.fill(Self { resources: Owned::new(resources), ..Self::default() });
        event_loop.update_time();
        Ok(event_loop)
    }

    #[inline]
    pub(super) fn resources(&self) -> Ptr<Resources> {
        self.resources.get().expect("the loop is used after uv_loop_close")
    }

    pub fn is_closed(&self) -> bool {
        self.resources.get().is_none()
    }

    /// The time that timers count from, in milliseconds.
    pub fn now(&self) -> u64 {
        self.now_millis.get()
    }

    /// The same moment in nanoseconds.
    pub fn now_nanos(&self) -> u64 {
        self.now_nanos.get()
    }

    #[inline]
    pub fn update_time(&self) {
        self.now_nanos.set(clock::now());
        self.now_millis.set(self.now_nanos() / NANOS_PER_MILLI);
    }

    pub fn stop(&self) {
        self.stop_requested.set(1);
    }

    /// The descriptor that becomes readable when the loop has events, for embedding it in another.
    pub fn backend_fd(&self) -> Option<RawFd> {
        let resources = self.resources.get()?;
        resources.mailbox.embed();
        Some(resources.io.poller_fd())
    }

    pub fn is_embedded(&self) -> bool {
        self.resources().mailbox.doorbell.is_embedded()
    }

    /// Run no callback meanwhile; [`Ptr::walk`] allows that.
    pub fn handles(&self) -> impl Iterator<Item = Ptr<Handle>> {
        self.handles.iter()
    }

    /// Keeps a profiler's signal from interrupting the wait for events. libuv allows only SIGPROF.
    pub fn block_signal_while_waiting(&self, signal: c_int) -> Result<()> {
        if signal != libc::SIGPROF {
            return Err(Error::EINVAL);
        }
        self.resources().io.blocked_signal.set(Some(signal));
        Ok(())
    }
}

impl Ptr<Loop> {
    pub fn close(self) -> Result<()> {
        // netdata 1.37 closes its loop again and again until it gets `EBUSY`.
        if self.is_closed() || self.has_requests() || !self.handles.is_empty() || self.tasks.is_in_use() {
            return Err(Error::EBUSY);
        }
        uncancellable(|| {
            self.close_services();
            self.observer.set(None);
            self.resources().mailbox.wait_for_visitors();
            self.resources.take();
        });
        Ok(())
    }

    /// Gives a forked child its own kernel objects in place of those it shares with its parent.
    pub fn after_fork(self) -> Result<()> {
        let resources = self.resources();
        let (poller, waker) = Poller::new()?;
        let waker = try_box(waker)?;
        self.forget_wakeups();
        resources.io.replace_poller(poller);
        resources.mailbox.reset_after_fork(waker);
        self.fork_services()
    }
}
