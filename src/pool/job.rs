//! A job, and the ticket that stands for it in the queues.
//!
//! Deques cannot remove an entry, yet the caller may free a cancelled request. So the queues hold
//! tickets. A worker and `uv_cancel` race to take the job out of its ticket, and the winner returns
//! it to the loop. A worker that finds a ticket empty just drops it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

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

/// Nanoseconds that a job spent queued and running.
#[derive(Clone, Copy)]
pub struct JobTimes {
    pub waited: u64,
    pub ran: u64,
}

#[derive(Default)]
pub struct Ticket {
    job: Claim<Job>,
    on_file_lane: AtomicBool,
    /// Zero unless the job is being timed.
    queued_at: AtomicU64,
    waited: AtomicU64,
    ran: AtomicU64,
}

impl Ticket {
    /// Valid once the job has run and come back.
    pub fn times(&self) -> Option<JobTimes> {
        let times = JobTimes { waited: self.waited.load(Relaxed), ran: self.ran.load(Relaxed) };
        (self.queued_at.load(Relaxed) != 0).then_some(times)
    }

    /// Runs the job and returns it to its loop, or says that it had been cancelled.
    pub(super) fn redeem(self: Arc<Self>) -> bool {
        let Some(job) = self.job.take() else { return false };
        match self.queued_at.load(Relaxed) {
            0 => (job.class().run)(job),
            queued_at => {
                let started_at = clock::now();
                (job.class().run)(job);
                self.waited.store(started_at.saturating_sub(queued_at), Relaxed);
                self.ran.store(clock::now() - started_at, Relaxed);
            }
        }
        drop(self);
        job.return_to_loop();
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
    pub fn submit(self, ticket: Arc<Ticket>, timed: bool) -> Result<()> {
        let (pool, kind) = (Pool::get()?, self.class().kind);
        let lane = pool.lane_for(kind);
        lane.start()?;
        ticket.on_file_lane.store(std::ptr::eq(lane, &pool.files), Relaxed);
        ticket.queued_at.store(if timed { clock::now() } else { 0 }, Relaxed);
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
        if let Some(pool) = Pool::if_created() {
            pool.lane(ticket.on_file_lane.load(Relaxed)).note_withdrawal();
        }
        true
    }

    /// The job may be freed at any moment after this.
    pub fn return_to_loop(self) {
        self.reply_to.get().expect("a job is prepared before it is queued").return_job(self.part());
    }

    /// The ticket of a job that has run and come back, fit for reuse.
    pub fn take_ticket(self) -> Option<Arc<Ticket>> {
        self.ticket.take()
    }
}
