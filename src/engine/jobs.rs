//! Sending requests to the pool, and giving them their callbacks when they come back.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::{Loop, Request};
use crate::abi::{Error, RequestType, Result};
use crate::pool::{Job, JobClass, JobKind, Ticket};
use crate::raw::alloc::try_push;
use crate::raw::atomic::Batch;
use crate::raw::{Embeds, Ptr};

const MOST_SPARE_TICKETS: usize = 4096;

/// A request whose work is done on the pool.
pub trait PoolRequest: Embeds<Request> + Sized {
    const KIND: JobKind;

    /// Runs on a worker, which has the request to itself meanwhile.
    fn run(this: Ptr<Self>);

    /// Runs on the loop, with `ECANCELED` if `run` did not. The request is no longer outstanding.
    fn finish(this: Ptr<Self>, outcome: Result<()>);
}

#[derive(Default)]
pub(super) struct Jobs {
    in_flight: Cell<usize>,
    finished: Batch,
    spare_tickets: RefCell<Vec<Arc<Ticket>>>,
}

impl Jobs {
    pub fn in_flight(&self) -> usize {
        self.in_flight.get()
    }

    pub fn has_finished(&self) -> bool {
        !self.finished.is_empty()
    }

    fn keep_for_reuse(&self, ticket: Arc<Ticket>) {
        let mut spares = self.spare_tickets.borrow_mut();
        if spares.len() < MOST_SPARE_TICKETS {
            // Without room for it, the ticket is simply freed.
            let _ = try_push(&mut spares, ticket);
        }
    }
}

impl Ptr<Loop> {
    /// Queues `request` on the pool. Unless this fails, `finish` follows exactly once.
    #[inline]
    pub fn submit<T: PoolRequest>(self, request: Ptr<T>) -> Result<()> {
        let job = self.begin_job(request);
        let ticket = self.resources().jobs.spare_tickets.borrow_mut().pop().unwrap_or_default();
        job.submit(ticket, self.observer.get().map(|observer| observer.job_meter(T::KIND)))
            .inspect_err(|_| self.end_job(job))
    }

    /// For a request whose work is done already: `finish` follows in the poll phase.
    pub fn submit_finished<T: PoolRequest>(self, request: Ptr<T>) {
        self.begin_job(request).return_to_loop();
    }

    #[inline]
    fn begin_job<T: PoolRequest>(self, request: Ptr<T>) -> Ptr<Job> {
        let class = &const {
            JobClass {
                kind: T::KIND,
                run: |job| T::run(job.owner::<Request>().owner()),
                finish: |job, outcome| T::finish(job.owner::<Request>().owner(), outcome),
            }
        };
        let (resources, request) = (self.resources(), request.part::<Request>());
        request.part::<Job>().prepare(class, Ptr::to(&resources.mailbox));
        resources.jobs.in_flight.set(resources.jobs.in_flight.get() + 1);
        self.begin_request(request);
        request.part()
    }

    fn end_job(self, job: Ptr<Job>) {
        let in_flight = &self.resources().jobs.in_flight;
        in_flight.set(in_flight.get() - 1);
        self.end_request(job.owner());
    }

    /// Returns how many there were. Those that finish meanwhile wait for the next poll phase.
    pub(super) fn deliver_finished_jobs(self) -> u64 {
        // A nested run finds some left over. It must take the mail too, whose wake-up it has used up.
        let left_over = self.finish_collected_jobs();
        let resources = self.resources();
        resources.mailbox.finished_jobs.collect(&resources.jobs.finished);
        left_over + self.finish_collected_jobs()
    }

    fn finish_collected_jobs(self) -> u64 {
        let mut count = 0;
        while let Some(job) = self.resources().jobs.finished.pop().map(Ptr::owner::<Job>) {
            self.end_job(job);
            if let Some(ticket) = job.take_ticket() {
                self.resources().jobs.keep_for_reuse(ticket);
            }
            let cancelled = job.owner::<Request>().cancelled.take();
            (job.class().finish)(job, if cancelled { Err(Error::ECANCELED) } else { Ok(()) });
            count += 1;
        }
        count
    }
}

impl Ptr<Request> {
    /// Succeeds only for a pool request that no worker has started.
    pub fn cancel(self) -> Result<()> {
        use RequestType::*;
        if !matches!(self.kind, UV_FS | UV_WORK | UV_GETADDRINFO | UV_GETNAMEINFO | UV_RANDOM) {
            return Err(Error::EINVAL);
        }
        if self.cancelled.get() {
            return Ok(());
        }
        let job: Ptr<Job> = self.part();
        if !self.cancellable.get() || !job.withdraw() {
            return Err(Error::EBUSY);
        }
        self.cancelled.set(true);
        job.return_to_loop();
        Ok(())
    }
}
