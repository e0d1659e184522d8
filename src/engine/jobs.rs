//! Sending requests to the pool, and giving them their callbacks when they come back.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::request::Outstanding;
use super::{Loop, Request};
use crate::abi::{Error, Result};
use crate::pool::{Job, JobClass, JobKind, Pool, Ticket};
use crate::raw::atomic::Batch;
use crate::raw::{Embeds, Ptr};

/// The work that the loop does in place of the pool in one iteration, in bytes copied: about 200 µs.
const INLINE_BUDGET: usize = 1 << 20;
const MOST_SPARE_TICKETS: usize = 4096;

/// A request whose work is done on the pool.
pub trait PoolRequest: Embeds<Request> + Sized {
    const KIND: JobKind;

    /// Whether it only reads a file, so that `exit` need not wait for it.
    fn is_read(&self) -> bool {
        false
    }

    /// Runs on a worker, which has the request to itself meanwhile.
    fn run(this: Ptr<Self>);

    /// Runs on the loop, with `ECANCELED` if `run` did not. The request is no longer outstanding.
    fn finish(this: Ptr<Self>, outcome: Result<()>);
}

/// The methods that take an [`Outstanding`] change what its lock guards.
#[derive(Default)]
pub(super) struct Jobs {
    in_flight: AtomicUsize,
    /// Those of them that the pool has been given, and that were not cancelled.
    on_pool: AtomicUsize,
    spare_tickets: RefCell<Vec<Arc<Ticket>>>,
    inline_work: AtomicUsize,
    finished: Batch,
}

fn adjust(_: &Outstanding, count: &AtomicUsize, change: isize) {
    count.store(count.load(Relaxed).wrapping_add_signed(change), Relaxed);
}

impl Jobs {
    pub fn in_flight(&self) -> usize {
        self.in_flight.load(Relaxed)
    }

    pub fn has_finished(&self) -> bool {
        !self.finished.is_empty()
    }

    fn begin(&self, outstanding: &Outstanding, job: Ptr<Job>) {
        adjust(outstanding, &self.in_flight, 1);
        outstanding.add(job.owner());
    }

    fn end(&self, outstanding: &Outstanding, job: Ptr<Job>) {
        adjust(outstanding, &self.in_flight, -1);
        outstanding.remove(job.owner());
    }

    fn take_ticket(&self, outstanding: &Outstanding) -> Arc<Ticket> {
        adjust(outstanding, &self.on_pool, 1);
        self.spare_tickets.borrow_mut().pop().unwrap_or_default()
    }

    /// `None` if the ticket is still in a queue, or gone.
    fn return_ticket(&self, outstanding: &Outstanding, ticket: Option<Arc<Ticket>>) {
        adjust(outstanding, &self.on_pool, -1);
        let mut spares = self.spare_tickets.borrow_mut();
        // Without room for it, the ticket is simply freed.
        if spares.len() < MOST_SPARE_TICKETS && spares.try_reserve(1).is_ok() {
            spares.extend(ticket);
        }
    }
}

impl Ptr<Loop> {
    /// Queues `request` on the pool. Unless this fails, `finish` follows exactly once.
    #[inline]
    pub fn submit<T: PoolRequest>(self, request: Ptr<T>) -> Result<()> {
        let (jobs, job) = (&self.resources().jobs, self.prepare_job(request));
        let ticket = {
            let outstanding = self.outstanding();
            jobs.begin(&outstanding, job);
            jobs.take_ticket(&outstanding)
        };
        let meter = self.observer.get().map(|observer| observer.job_meter(T::KIND));
        job.submit(ticket, request.is_read(), meter).inspect_err(|_| {
            let outstanding = self.outstanding();
            jobs.return_ticket(&outstanding, None);
            jobs.end(&outstanding, job);
        })
    }

    /// Whether a job that copies `bytes` may be done here and now. It must not pass an earlier job, which
    /// could write or close its file, and it counts against this iteration's budget.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn may_run_inline(self, kind: JobKind, bytes: usize) -> bool {
        let jobs = &self.resources().jobs;
        let work = jobs.inline_work.load(Relaxed) + bytes;
        let may_run = work <= INLINE_BUDGET
            && jobs.on_pool.load(Relaxed) == 0
            && Pool::get().is_ok_and(|pool| pool.has_spare_worker(kind));
        if may_run {
            jobs.inline_work.store(work, Relaxed);
        }
        may_run
    }

    /// For a request whose work is done already: `finish` follows in the poll phase.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn submit_finished<T: PoolRequest>(self, request: Ptr<T>) {
        let job = self.prepare_job(request);
        self.resources().jobs.begin(&self.outstanding(), job);
        job.return_to_loop();
    }

    #[inline]
    fn prepare_job<T: PoolRequest>(self, request: Ptr<T>) -> Ptr<Job> {
        let class = &const {
            JobClass {
                kind: T::KIND,
                run: |job| T::run(job.owner::<Request>().owner()),
                finish: |job, outcome| T::finish(job.owner::<Request>().owner(), outcome),
            }
        };
        let job = request.part::<Request>().part::<Job>();
        job.prepare(class, Ptr::to(&self.resources().mailbox));
        job
    }

    /// Returns how many there were. Those that finish meanwhile wait for the next poll phase.
    pub(super) fn deliver_finished_jobs(self) -> u64 {
        // A nested run finds some left over. It must take the mail too, whose wake-up it has used up.
        let left_over = self.finish_collected_jobs();
        let resources = self.resources();
        resources.jobs.inline_work.store(0, Relaxed);
        resources.mailbox.finished_jobs.collect(&resources.jobs.finished);
        left_over + self.finish_collected_jobs()
    }

    fn finish_collected_jobs(self) -> u64 {
        let mut count = 0;
        while let Some(job) = self.resources().jobs.finished.pop().map(Ptr::owner::<Job>) {
            let cancelled = self.receive_job(job);
            (job.class().finish)(job, if cancelled { Err(Error::ECANCELED) } else { Ok(()) });
            count += 1;
        }
        count
    }

    /// Returns whether the job was cancelled.
    fn receive_job(self, job: Ptr<Job>) -> bool {
        let (jobs, outstanding) = (&self.resources().jobs, self.outstanding());
        if let ticket @ Some(_) = job.receive() {
            jobs.return_ticket(&outstanding, ticket);
        }
        jobs.end(&outstanding, job);
        job.owner::<Request>().cancelled.take()
    }

    /// Succeeds only for a pool request of this loop that no worker has started.
    pub fn cancel_job(self, request: Ptr<Request>) -> Result<()> {
        let (outstanding, job) = (self.outstanding(), request.part::<Job>());
        if request.cancelled.get() {
            return Ok(());
        }
        if !job.withdraw() {
            return Err(Error::EBUSY);
        }
        self.resources().jobs.return_ticket(&outstanding, None);
        request.cancelled.set(true);
        job.return_to_loop();
        Ok(())
    }
}
