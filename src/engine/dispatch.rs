//! The one door through which callbacks leave the library.

use super::Loop;
use crate::abi::{HandleType, RequestType};
use crate::pool::{JobKind, JobTimes};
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
pub enum Subject {
    Handle(HandleType),
    Request(RequestType),
}

impl From<HandleType> for Subject {
    fn from(kind: HandleType) -> Self {
        Self::Handle(kind)
    }
}

impl From<RequestType> for Subject {
    fn from(kind: RequestType) -> Self {
        Self::Request(kind)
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
    /// Returns the time, to be handed to `callback_ended`.
    fn callback_started(&self, site: Site) -> u64;
    fn callback_ended(&self, site: Site, started_at: u64);
    fn job_finished(&self, kind: JobKind, times: JobTimes);
}

impl Ptr<Loop> {
    /// Runs an event callback. It may free its object, so read what is needed beforehand.
    #[inline(always)]
    pub fn invoke<A>(
        self,
        subject: impl Into<Subject>,
        callback: impl Callback<A, Output = ()>,
        arguments: A,
    ) {
        self.observe(subject, callback, arguments);
    }

    /// Runs a callback that is not an event of its own, such as `alloc_cb`.
    #[inline(always)]
    pub fn observe<A, C: Callback<A>>(
        self,
        subject: impl Into<Subject>,
        callback: C,
        arguments: A,
    ) -> C::Output {
        let Some(observer) = self.observer.get() else { return callback.call(arguments) };
        let site = Site { subject: subject.into(), function: callback.address() };
        let started_at = observer.callback_started(site);
        let output = callback.call(arguments);
        // The callback may have closed the loop, and the observer with it.
        if let Some(observer) = self.observer.get() {
            observer.callback_ended(site, started_at);
        }
        output
    }

    #[inline]
    pub(super) fn enter(self, phase: Phase) {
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
