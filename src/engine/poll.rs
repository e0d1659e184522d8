//! The poll phase: waiting for descriptors, mail or the next timer, then delivering what came.

use super::{Loop, Phase};
use crate::abi::Error;
use crate::handoff::{GLANCE, LONGEST_SPIN, has_core_beside, is_waiting_plainly};
use crate::pool::{self, Pool};
use crate::raw::Ptr;
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::sys::time;

const JOBS_WORTH_DOZING_FOR: usize = 8;
const DOZE_MILLIS: u64 = 1;
/// How long an event can go unnoticed while the loop naps.
const LONGEST_NAP_NANOS: u64 = 100_000;

impl Ptr<Loop> {
    /// With `may_sleep`, returns only once it has run a callback or a timer is due.
    pub(super) fn poll(self, may_sleep: bool) {
        self.metrics.count_iteration();
        loop {
            self.resources().io.apply_changes();
            let slept = self.gather_events(may_sleep);
            self.update_time();
            self.enter(Phase::Poll);
            let events = self.deliver_events();
            self.metrics.count_events(events, slept);
            if events > 0 || !may_sleep || self.has_due_timer() {
                return;
            }
        }
    }

    /// Returns whether the loop had to wait.
    fn gather_events(self, may_sleep: bool) -> bool {
        let resources = self.resources();
        let (io, mailbox) = (&resources.io, &resources.mailbox);
        let has_work = !may_sleep || io.has_events() || mailbox.has_mail() || self.has_collected_mail();
        // To report which events were already waiting, look before sleeping.
        if has_work || self.metrics.is_detailed() {
            // An embedder's descriptor stays readable until the poller is asked.
            if io.watches_anything() || mailbox.doorbell.is_embedded() {
                io.wait(Some(0));
            }
            if has_work || io.has_events() {
                return false;
            }
        }
        let deadline = resources.timers.next_wake();
        self.enter(Phase::Waiting { deadline });
        self.metrics.while_idle(|| self.wait(deadline));
        self.was_woken_by_mail.set(mailbox.has_mail());
        true
    }

    /// Spins first if another thread is likely to answer, and has a core to do it on.
    fn wait(self, deadline: Option<u64>) {
        let resources = self.resources();
        let (io, mailbox) = (&resources.io, &resources.mailbox);
        let (jobs, had_mail) = (resources.jobs.in_flight(), self.was_woken_by_mail.get());
        let busy_workers = || Pool::if_created().map_or(0, Pool::busy_workers);
        let may_spin = (jobs > 0 || had_mail) && has_core_beside(busy_workers().max(1));
        if may_spin && !mailbox.sender.is_here() && self.spin_for_mail(jobs, deadline) {
            return;
        }
        // With every core taken, waking for each job would interrupt a worker each time.
        let dozing = !may_spin && had_mail && jobs >= JOBS_WORTH_DOZING_FOR && !is_waiting_plainly();
        let nanos_until = |deadline: u64| deadline.saturating_sub(clock::now());
        let precise = resources.timers.next_precise().map(nanos_until);
        if let Some(nanos @ 1..NANOS_PER_MILLI) = precise
            && self.nap(nanos)
        {
            return;
        }
        let millis = [
            deadline.map(|deadline| nanos_until(deadline).div_ceil(NANOS_PER_MILLI)),
            precise.map(|nanos| (nanos / NANOS_PER_MILLI).max(1)),
            dozing.then_some(DOZE_MILLIS),
        ];
        mailbox.doorbell.sleep_unless(
            dozing,
            || mailbox.has_mail(),
            || io.wait(millis.into_iter().flatten().min()),
        );
    }

    /// The poller counts in milliseconds, so the last fraction of one before a precise timer is slept apart
    /// from it. Returns false if a sandbox refuses that.
    fn nap(self, nanos: u64) -> bool {
        let io = &self.resources().io;
        io.wait(Some(0));
        io.has_events() || matches!(time::nap(nanos.min(LONGEST_NAP_NANOS)), Ok(()) | Err(Error::EINTR))
    }

    /// Says whether mail or an event came.
    fn spin_for_mail(self, jobs: usize, deadline: Option<u64>) -> bool {
        let resources = self.resources();
        let spinner = if jobs > 0 { &pool::SPINNER.0 } else { &self.spinner };
        // With more jobs than cores, a worker could use this one.
        let patience = if has_core_beside(jobs) { LONGEST_SPIN } else { GLANCE };
        spinner.wait(patience, deadline.unwrap_or(u64::MAX), || {
            if resources.io.watches_anything() {
                resources.io.wait(Some(0));
            }
            resources.io.has_events() || resources.mailbox.has_mail()
        })
    }

    /// Mail that a callback, or a loop run from one, took from the mailbox but did not deliver.
    pub(super) fn has_collected_mail(self) -> bool {
        self.resources().jobs.has_finished() || self.wakeups.has_ready()
    }

    /// Returns how many events there were.
    fn deliver_events(self) -> u64 {
        // What a descriptor's callback posts waits for the next iteration, as in libuv.
        let had_mail = self.resources().mailbox.has_mail() || self.has_collected_mail();
        let descriptors = self.deliver_readiness();
        let mail =
            if had_mail { self.deliver_finished_jobs().max(u64::from(self.deliver_wakeups())) } else { 0 };
        self.deliver_late_readiness();
        descriptors + mail
    }
}
