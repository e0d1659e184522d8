//! The one door through which callbacks leave the library.

use std::ffi::CStr;

use gyre_page::JobMeter;

use super::Loop;
use crate::abi::*;
use crate::pool::JobKind;
use crate::raw::{Callback, Ptr};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    /// Not in `uv_run`.
    #[default]
    Outside,
    Timers,
    Pending,
    Idle,
    Prepare,
    /// Asleep or spinning, until an event or the `deadline` on the monotonic clock.
    Waiting {
        deadline: Option<u64>,
    },
    Poll,
    Check,
    Close,
}

/// What a callback belongs to.
#[derive(Clone, Copy)]
pub struct Subject {
    pub source: gyre_source,
    /// The type of the handle or request.
    pub kind: u32,
}

impl Subject {
    pub fn name(self) -> &'static CStr {
        let described = match self.source {
            GYRE_SOURCE_HANDLE => HandleType::describe(self.kind),
            GYRE_SOURCE_REQUEST => RequestType::describe(self.kind),
            GYRE_SOURCE_TICK => return c"tick",
            GYRE_SOURCE_MICROTASK => return c"microtask",
            GYRE_SOURCE_IMMEDIATE => return c"immediate",
            GYRE_SOURCE_SLICED_JOB => return c"sliced job",
        };
        described.map_or(c"unknown", |(name, _)| name)
    }
}

impl From<HandleType> for Subject {
    fn from(kind: HandleType) -> Self {
        Self { source: GYRE_SOURCE_HANDLE, kind: kind as u32 }
    }
}

impl From<RequestType> for Subject {
    fn from(kind: RequestType) -> Self {
        Self { source: GYRE_SOURCE_REQUEST, kind: kind as u32 }
    }
}

impl From<gyre_source> for Subject {
    fn from(source: gyre_source) -> Self {
        Self { source, kind: 0 }
    }
}

/// A callback, as far as it can be described after its object is gone.
#[derive(Clone, Copy)]
pub struct Site {
    pub subject: Subject,
    pub function: usize,
}

/// Measures a loop. A callback that unwinds or jumps never reports its end.
pub trait Observer {
    fn enter_phase(&self, phase: Phase);
    fn callback_started(&self, site: Site);
    fn callback_ended(&self, site: Site);
    /// The loop's own thread has spent `nanos` giving TCP bytes to the kernel.
    #[cfg(unix)]
    fn add_sending_time(&self, nanos: u64);
    /// It must stay in place until the loop closes.
    fn job_meter(&self, kind: JobKind) -> Ptr<JobMeter>;
}

impl Ptr<Loop> {
    /// Runs an event callback, then the ticks and microtasks. The callback may free its object, so
    /// read what is needed beforehand.
    #[inline(always)]
    pub fn invoke<A>(
        self,
        subject: impl Into<Subject>,
        callback: impl Callback<A, Output = ()>,
        arguments: A,
    ) {
        self.observe(subject, callback, arguments);
        self.drain_tasks();
    }

    /// Runs a callback that is not an event of its own, such as `alloc_cb` or a tick.
    #[inline(always)]
    pub fn observe<A, C: Callback<A>>(
        self,
        subject: impl Into<Subject>,
        callback: C,
        arguments: A,
    ) -> C::Output {
        self.observe_as(Site { subject: subject.into(), function: callback.address() }, || {
            callback.call(arguments)
        })
    }

    /// Has all that `run` does count as one call of `site`.
    #[inline(always)]
    pub fn observe_as<T>(self, site: Site, run: impl FnOnce() -> T) -> T {
        let Some(observer) = self.observer.get() else { return run() };
        observer.callback_started(site);
        let output = run();
        // The callback may have turned the observer off.
        if let Some(observer) = self.observer.get() {
            observer.callback_ended(site);
        }
        output
    }

    /// The observer hears how long `send` took, so that the `gyre` command can advise writer threads.
    #[cfg(unix)]
    #[inline(always)]
    pub fn observe_send<T>(self, send: impl FnOnce() -> T) -> T {
        use crate::sys::clock;

        let started = self.observer.get().map(|observer| (observer, clock::now()));
        let output = send();
        started.inspect(|(observer, at)| observer.add_sending_time(clock::now().saturating_sub(*at)));
        output
    }

    #[inline]
    pub fn enter(self, phase: Phase) {
        self.phase.set(phase);
        if let Some(observer) = self.observer.get() {
            observer.enter_phase(phase);
        }
    }

    pub fn phase(self) -> Phase {
        self.phase.get()
    }

    /// The observer must live until the loop closes.
    pub fn set_observer(self, observer: Option<Ptr<dyn Observer>>) {
        self.observer.set(observer);
    }
}
