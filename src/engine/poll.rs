//! The poll phase: waiting for descriptors, mail or the next timer, then delivering what came.

use super::{Loop, Phase};
use crate::abi::Error;
use crate::platform::Driver;
use crate::pool::{self, Pool};
use crate::raw::Ptr;
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::sys::time;
use crate::waiting::{self, DOZE_MILLIS, Plan};

/// How long an event can go unnoticed while the loop naps.
const LONGEST_NAP_NANOS: u64 = 100_000;

/// This near to a precise timer, the shortest wait for events could overshoot it.
const NAPPING_NANOS: u64 = NANOS_PER_MILLI + time::TIMEOUT_SLACK_NANOS;

impl Ptr<Loop> {
    /// With `may_sleep`, returns only once it has run a callback or a timer is due.
    pub(super) fn poll(self, may_sleep: bool) {
        self.metrics.count_iteration();
        loop {
            self.driver().flush();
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
        let (driver, mailbox) = (&resources.driver, &resources.mailbox);
        let has_work = !may_sleep || driver.has_events() || mailbox.has_mail() || self.has_collected_mail();
        // To report which events were already waiting, look before sleeping.
        if has_work || self.metrics.is_detailed() {
            // An embedder's descriptor stays readable until the poller is asked.
            if driver.expects_events() || mailbox.doorbell.is_embedded() {
                driver.wait(Some(0));
            }
            if has_work || driver.has_events() {
                return false;
            }
        }
        let deadline = resources.timers.next_wake();
        self.enter(Phase::Waiting { deadline });
        self.metrics.while_idle(|| self.wait(deadline));
        resources.was_woken_by_mail.set(mailbox.has_mail());
        true
    }

    fn wait(self, deadline: Option<u64>) {
        let resources = self.resources();
        let (driver, mailbox) = (&resources.driver, &resources.mailbox);
        let (jobs, had_mail) = (resources.jobs.in_flight(), resources.was_woken_by_mail.get());
        let busy_workers = || Pool::if_created().map_or(0, Pool::busy_workers);
        let plan = waiting::plan_for_loop(jobs, had_mail, &mailbox.sender, busy_workers);
        if let Plan::Spin { nanos } = plan
            && self.spin_for_mail(jobs, nanos, deadline)
        {
            return;
        }
        // A doze that lasted until the next clock tick would hold up finished jobs for too long.
        let dozing = plan == Plan::Doze && time::TIMEOUT_SLACK_NANOS == 0;
        let nanos_until = |deadline: u64| deadline.saturating_sub(clock::now());
        let precise = resources.timers.next_precise().map(nanos_until);
        if let Some(nanos @ 1..NAPPING_NANOS) = precise
            && self.nap(nanos)
        {
            return;
        }
        let millis = [
            deadline.map(|deadline| nanos_until(deadline).div_ceil(NANOS_PER_MILLI)),
            precise.map(|nanos| (nanos.saturating_sub(time::TIMEOUT_SLACK_NANOS) / NANOS_PER_MILLI).max(1)),
            dozing.then_some(DOZE_MILLIS),
        ];
        mailbox.doorbell.sleep_unless(
            dozing,
            || mailbox.has_mail(),
            || driver.wait(millis.into_iter().flatten().min()),
        );
    }

    /// The poller counts in milliseconds, so the last fraction of one before a precise timer is slept apart
    /// from it. Returns false if a sandbox refuses that.
    fn nap(self, nanos: u64) -> bool {
        let driver = self.driver();
        driver.wait(Some(0));
        driver.has_events() || matches!(time::nap(nanos.min(LONGEST_NAP_NANOS)), Ok(()) | Err(Error::EINTR))
    }

    /// Says whether mail or an event came.
    fn spin_for_mail(self, jobs: usize, nanos: u32, deadline: Option<u64>) -> bool {
        let resources = self.resources();
        let spinner = if jobs > 0 { &pool::SPINNER.0 } else { &resources.spinner };
        spinner.spin(nanos, deadline.unwrap_or(u64::MAX), || {
            if resources.driver.expects_events() {
                resources.driver.wait(Some(0));
            }
            resources.driver.has_events() || resources.mailbox.has_mail()
        })
    }

    /// Mail that a callback, or a loop run from one, took from the mailbox but did not deliver.
    pub(super) fn has_collected_mail(self) -> bool {
        self.resources().jobs.has_finished() || self.resources().wakeups.has_ready()
    }

    /// Returns how many events there were.
    fn deliver_events(self) -> u64 {
        // What a descriptor's callback posts waits for the next iteration, as in libuv.
        let had_mail = self.resources().mailbox.has_mail() || self.has_collected_mail();
        let descriptors = self.driver().dispatch();
        let mail =
            if had_mail { self.deliver_finished_jobs().max(u64::from(self.deliver_wakeups())) } else { 0 };
        self.driver().dispatch_last();
        descriptors + mail
    }
}
