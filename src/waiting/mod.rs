//! How a loop or a worker waits for another thread. The whole policy is in this file.
//!
//! Sleeping and being woken costs two system calls and two context switches. There are three ways to save them:
//!
//! | Way | When | What it does |
//! |---|---|---|
//! | Spin | An answer is likely soon, and a core is free | Checks in a busy loop for a few microseconds |
//! | Yield | A worker on the only core | Lets the loop submit a whole batch, instead of preempting it for each job |
//! | Doze | A loop has many jobs out, and no core is free | Sleeps briefly, so that one wake-up serves many jobs |
//!
//! A [`Spinner`] stops spinning and yielding when they do not pay. None of the three can lose a wake-up: each is
//! followed by the same checks as a plain sleep.

mod cores;
mod spinner;

pub use cores::{LastCpu, cores};
pub use spinner::Spinner;
use spinner::{GLANCE, LONGEST_SPIN};

const JOBS_WORTH_DOZING_FOR: usize = 8;
pub const DOZE_MILLIS: u64 = 1;

/// What a loop does before it sleeps, or instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plan {
    Spin { nanos: u32 },
    Doze,
    Sleep,
}

/// `jobs` are those that the loop has in the pool. `had_mail` says whether another thread, last seen on `sender`,
/// ended its previous wait.
#[inline]
pub fn plan_for_loop(
    jobs: usize,
    had_mail: bool,
    sender: &LastCpu,
    busy_workers: impl FnOnce() -> usize,
) -> Plan {
    if jobs == 0 && !had_mail || cores() == 0 {
        Plan::Sleep
    } else if !has_core_beside(busy_workers().max(1)) {
        if had_mail && jobs >= JOBS_WORTH_DOZING_FOR { Plan::Doze } else { Plan::Sleep }
    } else if sender.is_here() {
        Plan::Sleep
    } else {
        // With more jobs than cores, a worker could soon use this one.
        Plan::Spin { nanos: if has_core_beside(jobs) { LONGEST_SPIN } else { GLANCE } }
    }
}

/// Keeps a worker that has no job awake for a moment, and says whether one came. `awake_workers` are the others
/// that need a core, `waker` is where the loop was last seen, and `queued` counts the jobs, which
/// takes a lock that `has_job` does not.
pub fn wait_for_job(
    spinner: &Spinner,
    awake_workers: usize,
    waker: &LastCpu,
    has_job: impl Fn() -> bool,
    queued: impl FnOnce() -> usize,
) -> bool {
    if cores() == 1 {
        return spinner.yield_for_batch(queued);
    }
    // The loop needs a core too.
    has_core_beside(awake_workers + 1) && !waker.is_here() && spinner.spin(LONGEST_SPIN, u64::MAX, has_job)
}

/// Whether the calling thread can spin without keeping one of `others` from a core.
fn has_core_beside(others: usize) -> bool {
    others < cores()
}
