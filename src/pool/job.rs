//! A job, and the ticket that stands for it in the queues.
//!
//! Deques cannot remove an entry, yet the caller may free a cancelled request. So the queues hold
//! tickets. A worker and `uv_cancel` race to take the job out of its ticket, and the winner returns
//! it to the loop. A worker that finds a ticket empty just drops it, and a lane drops empty ones
//! itself once they outnumber its jobs.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use gyre_page::JobMeter;

use super::Pool;
use super::queue::Entry;
use super::reads::Reads;
use crate::abi::Result;
use crate::handoff::Mailbox;
use crate::raw::alloc::with_system_allocator;
use crate::raw::atomic::{Claim, Letter};
use crate::raw::{Ptr, embeds};
use crate::sys::clock;
use crate::sys::tsan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobKind {
    /// `uv_queue_work`.
    Work,
    File,
    /// Name lookups can stall for long, so they get at most half the threads, rounded up.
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
    is_read: AtomicBool,
    /// Zero unless the job is being measured.
    queued_at: AtomicU64,
    meter: Claim<JobMeter>,
}

impl Ticket {
    /// For whoever has taken the job.
    fn take_meter(&self) -> Option<Ptr<JobMeter>> {
        if self.queued_at.load(Relaxed) == 0 { None } else { self.meter.take() }
    }

    /// For a ticket that is still queued.
    pub(super) fn is_cancelled(&self) -> bool {
        self.job.is_taken()
    }

    /// Runs the job and returns it to its loop, or says that it had been cancelled.
    pub(super) fn redeem(self: Arc<Self>, reads: &Reads, more_will_follow: impl FnOnce() -> bool) -> bool {
        tsan::acquire(&*self);
        let Some(job) = self.job.take() else { return false };
        let (meter, queued_at, is_read) =
            (self.take_meter(), self.queued_at.load(Relaxed), self.is_read.load(Relaxed));
        drop(self);
        let run = || if is_read { reads.run(|| job.run()) } else { job.run() };
        if let Some(meter) = meter {
            let started_at = clock::now();
            meter.note_started(started_at.saturating_sub(queued_at));
            run();
            meter.note_finished(clock::now().saturating_sub(started_at));
        } else {
            run();
        }
        job.post_to_loop(more_will_follow);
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

    fn run(self) {
        match self.class() {
            JobClass { kind: JobKind::Work, run, .. } => run(self),
            JobClass { run, .. } => with_system_allocator(|| run(self)),
        }
    }

    /// Queues a prepared job under a ticket that is in no queue. `exit` does not wait for one that `is_read`.
    #[inline]
    pub fn submit(self, ticket: Arc<Ticket>, is_read: bool, meter: Option<Ptr<JobMeter>>) -> Result<()> {
        let (pool, kind) = (Pool::get()?, self.class().kind);
        let lane = pool.lane_for(kind);
        lane.start()?;
        ticket.on_file_lane.store(std::ptr::eq(lane, &pool.files), Relaxed);
        ticket.is_read.store(is_read, Relaxed);
        if is_read {
            lane.reads.note_queued();
        }
        ticket.queued_at.store(meter.map_or(0, |_| clock::now().max(1)), Relaxed);
        if let Some(meter) = meter {
            meter.note_queued();
            ticket.meter.offer(meter);
        }
        self.ticket.set(Some(Arc::clone(&ticket)));
        tsan::release(&*ticket);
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
            pool.lane(ticket.on_file_lane.load(Relaxed)).note_withdrawal(ticket.is_read.load(Relaxed));
        }
        true
    }

    fn reply_to(self) -> Ptr<Mailbox> {
        self.reply_to.get().expect("a job is prepared before it is queued")
    }

    fn post_to_loop(self, more_will_follow: impl FnOnce() -> bool) {
        tsan::release(&*self);
        self.reply_to().return_job(self.part(), more_will_follow);
    }

    /// For a job that no worker will run.
    pub fn return_to_loop(self) {
        self.post_to_loop(|| false);
    }

    /// Called when the job has come back. Gives its ticket for reuse, if it went through a queue and ran.
    pub fn receive(self) -> Option<Arc<Ticket>> {
        tsan::acquire(&*self);
        self.ticket.take()
    }
}
