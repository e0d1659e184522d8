//! A job, and the ticket that stands for it in the queues.
//!
//! Deques cannot remove an entry, yet the caller may free a cancelled request. So the queues hold
//! tickets. A worker and `uv_cancel` race to take the job out of its ticket, and the winner returns
//! it to the loop. A worker that finds a ticket empty just drops it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use gyre_page::JobMeter;

use super::Pool;
use super::queue::Entry;
use crate::abi::Result;
use crate::handoff::Mailbox;
use crate::raw::atomic::{Claim, Letter};
use crate::raw::{Ptr, embeds};
use crate::sys::clock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobKind {
    /// `uv_queue_work`.
    Work,
    File,
    /// Name lookups can stall for long, so they get at most half the threads.
    Lookup,
    Random,
}

pub struct JobClass {
    pub kind: JobKind,
    /// Runs on a worker.
    pub run: fn(Ptr<Job>),
    /// Runs on the loop, with `ECANCELED` if `run` did not.
    pub finish: fn(Ptr<Job>, Result<()>),
}

/// The pool's part of a request.
#[repr(C)]
#[derive(Default)]
pub struct Job {
    letter: Letter,
    class: Cell<Option<&'static JobClass>>,
    reply_to: Cell<Option<Ptr<Mailbox>>>,
    /// Only the loop's thread touches this field.
    ticket: Cell<Option<Arc<Ticket>>>,
}

embeds!(Job, letter: Letter);

#[derive(Default)]
pub struct Ticket {
    job: Claim<Job>,
    on_file_lane: AtomicBool,
    /// Zero unless the job is being measured.
    queued_at: AtomicU64,
    meter: Claim<JobMeter>,
}

impl Ticket {
    /// For whoever has taken the job.
    fn take_meter(&self) -> Option<Ptr<JobMeter>> {
        if self.queued_at.load(Relaxed) == 0 { None } else { self.meter.take() }
    }

    /// Runs the job and returns it to its loop, or says that it had been cancelled.
    pub(super) fn redeem(self: Arc<Self>, more_will_follow: impl FnOnce() -> bool) -> bool {
        let Some(job) = self.job.take() else { return false };
        let (meter, queued_at) = (self.take_meter(), self.queued_at.load(Relaxed));
        drop(self);
        if let Some(meter) = meter {
            let started_at = clock::now();
            meter.note_started(started_at.saturating_sub(queued_at));
            (job.class().run)(job);
            meter.note_finished(clock::now() - started_at);
        } else {
            (job.class().run)(job);
        }
        job.reply_to().return_job(job.part(), more_will_follow);
        true
    }
}

impl Ptr<Job> {
    pub fn prepare(self, class: &'static JobClass, reply_to: Ptr<Mailbox>) {
        self.class.set(Some(class));
        self.reply_to.set(Some(reply_to));
    }

    pub fn class(self) -> &'static JobClass {
        self.class.get().expect("a job is prepared before it is queued")
    }

    /// Queues a prepared job under a ticket that is in no queue.
    #[inline]
    pub fn submit(self, ticket: Arc<Ticket>, meter: Option<Ptr<JobMeter>>) -> Result<()> {
        let (pool, kind) = (Pool::get()?, self.class().kind);
        let lane = pool.lane_for(kind);
        lane.start()?;
        ticket.on_file_lane.store(std::ptr::eq(lane, &pool.files), Relaxed);
        ticket.queued_at.store(meter.map_or(0, |_| clock::now()), Relaxed);
        if let Some(meter) = meter {
            meter.note_queued();
            ticket.meter.offer(meter);
        }
        self.ticket.set(Some(Arc::clone(&ticket)));
        ticket.job.offer(self);
        lane.submit(Entry { ticket, is_lookup: kind == JobKind::Lookup });
        Ok(())
    }

    /// Takes the job out of its queue, unless a worker has it already.
    pub fn withdraw(self) -> bool {
        let Some(ticket) = self.ticket.take() else { return false };
        if ticket.job.take().is_none() {
            self.ticket.set(Some(ticket));
            return false;
        }
        ticket.take_meter().inspect(|meter| meter.note_cancelled());
        if let Some(pool) = Pool::if_created() {
            pool.lane(ticket.on_file_lane.load(Relaxed)).note_withdrawal();
        }
        true
    }

    fn reply_to(self) -> Ptr<Mailbox> {
        self.reply_to.get().expect("a job is prepared before it is queued")
    }

    /// For a job that no worker will run.
    pub fn return_to_loop(self) {
        self.reply_to().return_job(self.part(), || false);
    }

    /// The ticket of a job that has run and come back, fit for reuse.
    pub fn take_ticket(self) -> Option<Arc<Ticket>> {
        self.ticket.take()
    }
}
