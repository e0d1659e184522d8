//! The loop's state, and its life from `uv_loop_init` to `uv_loop_close`.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use super::dispatch::{Observer, Phase};
use super::handle::{Handle, Member};
use super::jobs::Jobs;
use super::metrics::Metrics;
use super::services::Services;
use super::task_hooks::TaskLink;
use super::timers::Timers;
use super::wakeups::Wakeups;
use super::{PhaseList, Request};
use crate::abi::{Error, Result};
use crate::handoff::Mailbox;
use crate::platform::{Driver, SystemDriver};
use crate::raw::alloc::try_box;
use crate::raw::{List, Owned, Ptr, Sibling, UserData};
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::waiting::Spinner;

#[repr(C)]
#[derive(Default)]
pub struct Loop {
    pub data: UserData,
    /// Handles that are both active and referenced. Programs have been seen to change it.
    pub active_handles: Cell<u32>,
    pub(super) handles: List<Handle, Member>,
    pub active_requests: AtomicU32,
    pub resources: Owned<Resources>,
    pub stop_requested: Cell<u32>,

    pub(super) phase: Cell<Phase>,
    pub(super) observer: Cell<Option<Ptr<dyn Observer>>>,
    pub tasks: TaskLink,
    now_nanos: Cell<u64>,
    now_millis: Cell<u64>,

    pub idle: PhaseList,
    pub prepare: PhaseList,
    pub check: PhaseList,
    pub(super) closing: List<Handle, Sibling>,
    pub(super) closing_now: List<Handle, Sibling>,
    /// Handles that are closing, and wait for some operation before they join those lists.
    pub(super) held_closes: Cell<u32>,
    pub(super) handles_created: Cell<u64>,
    pub(super) handles_removed: Cell<u64>,
    pub(super) requests: Mutex<List<Request>>,
    pub metrics: Metrics,
}

/// What `uv_loop_close` frees. The rest stays readable, as programs expect of a closed loop.
pub struct Resources {
    pub(super) mailbox: Mailbox,
    pub(super) driver: SystemDriver,
    pub(super) timers: Timers,
    pub(super) jobs: Jobs,
    pub(super) services: Services,
    pub(super) wakeups: Wakeups,
    pub(super) spinner: Spinner,
    pub(super) was_woken_by_mail: Cell<bool>,
}

impl Loop {
    /// It may move until it is first used.
    pub fn new() -> Result<Self> {
        let (driver, waker) = SystemDriver::new()?;
        let resources = try_box(Resources {
            mailbox: Mailbox::new(waker),
            driver,
            timers: Timers::new()?,
            jobs: Jobs::default(),
            services: Services::default(),
            wakeups: Wakeups::default(),
            spinner: Spinner::default(),
            was_woken_by_mail: Cell::new(false),
        })?;
        let event_loop = Self { resources: Owned::new(resources), ..Self::default() };
        event_loop.update_time();
        Ok(event_loop)
    }

    #[inline]
    pub fn driver(&self) -> Ptr<SystemDriver> {
        Ptr::to(&self.resources().driver)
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
    pub fn backend_fd(&self) -> Option<c_int> {
        let resources = self.resources.get()?;
        resources.mailbox.embed();
        Some(resources.driver.backend_fd())
    }

    pub fn is_embedded(&self) -> bool {
        self.resources().mailbox.doorbell.is_embedded()
    }

    /// Run no callback meanwhile; [`Ptr::walk`] allows that.
    pub fn handles(&self) -> impl Iterator<Item = Ptr<Handle>> {
        self.handles.iter()
    }
}

impl Ptr<Loop> {
    /// After this, all that is left to do is to free [`Loop::resources`].
    pub fn close(self) -> Result<()> {
        // netdata 1.37 closes its loop again and again until it gets `EBUSY`.
        if self.is_closed() || self.has_requests() || !self.handles.is_empty() || self.has_tasks() {
            return Err(Error::EBUSY);
        }
        self.close_services();
        self.observer.set(None);
        self.resources().mailbox.wait_for_visitors();
        Ok(())
    }

    /// Gives a forked child its own kernel objects in place of those it shares with its parent.
    pub fn after_fork(self) -> Result<()> {
        let resources = self.resources();
        resources.driver.after_fork(&resources.mailbox.waker)?;
        self.forget_wakeups();
        resources.mailbox.reset_after_fork();
        self.fork_services()
    }
}
