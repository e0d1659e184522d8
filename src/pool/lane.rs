//! A queue and the threads that serve it.
//!
//! Workers are numbered, and those numbered `size` or higher retire after their current job. A
//! worker decides that under the roster's lock, so a lane that grows again either keeps the worker
//! or finds its place vacant.

use std::ffi::CStr;
use std::sync::atomic::AtomicIsize;

use super::idle::Idle;
use super::lookups::Lookups;
use super::queue::{Entry, Local, Queue};
use super::reads::Reads;
use super::worker;
use crate::abi::{Error, Result, gyre_pool_stats_t};
use crate::handoff::CacheLine;
use crate::raw::alloc::{try_reserve, with_system_allocator};
use crate::raw::sync::{AtomicBool, AtomicUsize, Condvar, Mutex, Ordering};
use crate::raw::{Guard, lock};
use crate::sys::time;
use crate::sys::worker_thread::WorkerThread;

const STACK_SIZE: usize = 8 << 20;
/// This many tickets of cancelled jobs may always stay in the queue.
const FEW_CANCELLED: isize = 64;
/// How long `exit` lets reads go on when nothing else is left.
const MILLIS_FOR_LAST_READS: usize = 20;
const EVERY_JOB: isize = isize::MAX;

#[derive(Default)]
struct Roster {
    threads: Vec<Option<WorkerThread>>,
    starting: usize,
}

#[repr(C)]
pub struct Lane {
    pub(super) idle: Idle,
    pub(super) queue: Queue,
    pub(super) thread_name: &'static CStr,
    /// Only a hint for others about to spin, so the models need not explore it.
    pub(super) spinning: CacheLine<std::sync::atomic::AtomicUsize>,
    pub(super) reads: Reads,
    size: AtomicUsize,
    started: AtomicBool,
    shutting_down: AtomicBool,
    /// How many more jobs a shutdown waits for. Other threads may never stop adding new ones.
    jobs_owed: AtomicIsize,
    /// Tickets still queued whose jobs were cancelled.
    withdrawn: AtomicIsize,
    lookups: Mutex<Lookups>,
    roster: Mutex<Roster>,
    all_started: Condvar,
}

impl Lane {
    pub fn new(size: usize, thread_name: &'static CStr) -> Result<Self> {
        Ok(Self {
            idle: Idle::default(),
            queue: Queue::new()?,
            thread_name,
            spinning: CacheLine::default(),
            reads: Reads::default(),
            size: AtomicUsize::new(size),
            started: AtomicBool::new(false),
            shutting_down: AtomicBool::new(false),
            jobs_owed: AtomicIsize::new(EVERY_JOB),
            withdrawn: AtomicIsize::new(0),
            lookups: Mutex::default(),
            roster: Mutex::default(),
            all_started: Condvar::new(),
        })
    }

    pub(super) fn size(&self) -> usize {
        self.size.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn start(&'static self) -> Result<()> {
        if self.started.load(Ordering::Acquire) { Ok(()) } else { self.start_threads() }
    }

    /// Makes do with fewer threads if the system refuses some.
    #[cold]
    fn start_threads(&'static self) -> Result<()> {
        let mut roster = lock(&self.roster);
        if let Err((running, error)) = with_system_allocator(|| self.fill_vacancies(&mut roster)) {
            if running == 0 {
                return Err(error);
            }
            self.size.store(running, Ordering::Relaxed);
        }
        self.started.store(true, Ordering::Release);
        self.wait_until_all_started(roster);
        Ok(())
    }

    /// Keeps the old size if the system refuses a thread.
    pub fn resize(&'static self, size: usize) -> Result<()> {
        let mut roster = lock(&self.roster);
        let old_size = self.size.swap(size, Ordering::Relaxed);
        if !self.started.load(Ordering::Relaxed) || self.is_shutting_down() {
            return Ok(());
        }
        let result = with_system_allocator(|| self.fill_vacancies(&mut roster)).map_err(|(_, error)| error);
        if result.is_err() {
            self.size.store(old_size, Ordering::Relaxed);
        }
        self.wait_until_all_started(roster);
        self.idle.wake_all();
        self.admit_lookups(lock(&self.lookups));
        result
    }

    /// On failure, also says how many of the first places have a thread.
    fn fill_vacancies(&'static self, roster: &mut Roster) -> std::result::Result<(), (usize, Error)> {
        let missing = self.size().saturating_sub(roster.threads.len());
        try_reserve(&mut roster.threads, missing).map_err(|error| (0, error))?;
        roster.threads.extend((0..missing).map(|_| None));
        for (index, place) in roster.threads.iter_mut().enumerate().take(self.size()) {
            if place.is_none() {
                let thread = WorkerThread::spawn(STACK_SIZE, move || worker::serve(self, index));
                *place = Some(thread.map_err(|error| (index, error))?);
                roster.starting += 1;
            }
        }
        Ok(())
    }

    fn wait_until_all_started(&self, mut roster: Guard<Roster>) {
        while roster.starting > 0 {
            roster = roster.wait(&self.all_started);
        }
    }

    pub(super) fn report_started(&self) {
        let mut roster = lock(&self.roster);
        roster.starting -= 1;
        if roster.starting == 0 {
            self.all_started.notify_all();
        }
    }

    pub(super) fn is_surplus(&self, index: usize) -> bool {
        index >= self.size()
    }

    pub(super) fn is_shutting_down(&self) -> bool {
        self.shutting_down.load(Ordering::Relaxed)
    }

    pub(super) fn owes_no_more_jobs(&self) -> bool {
        self.jobs_owed.load(Ordering::Relaxed) <= 0
    }

    /// Vacates a surplus worker's place, or returns its deque if it is wanted after all.
    pub(super) fn retire<'a>(&self, index: usize, local: Local<'a>) -> Option<Local<'a>> {
        let mut roster = lock(&self.roster);
        if !self.is_surplus(index) {
            return Some(local);
        }
        local.give_back();
        if let Some(thread) = roster.threads.get_mut(index).and_then(Option::take) {
            thread.detach();
        }
        None
    }

    /// A worker that calls this, by `exit` in a job, keeps its place.
    pub fn shut_down(&self, is_exit: bool) {
        if !self.started.load(Ordering::Acquire) || self.shutting_down.swap(true, Ordering::Relaxed) {
            return;
        }
        // Each worker may also hold a job that it has yet to count.
        self.jobs_owed.store((self.tickets() + self.size()).cast_signed(), Ordering::Relaxed);
        self.idle.wake_all();
        if is_exit && self.gives_up_reads() {
            return;
        }
        let take_other = |place: &mut Option<WorkerThread>| place.take_if(|thread| !thread.is_current());
        let take_thread = || lock(&self.roster).threads.iter_mut().rev().find_map(take_other);
        while let Some(thread) = take_thread() {
            thread.join();
        }
        self.jobs_owed.store(EVERY_JOB, Ordering::Relaxed);
        self.shutting_down.store(false, Ordering::Relaxed);
        self.started.store(false, Ordering::Release);
    }

    /// Waits until no read is outstanding, or until blocked reads are all that is left, and says which.
    fn gives_up_reads(&self) -> bool {
        let is_worker = lock(&self.roster).threads.iter().flatten().any(WorkerThread::is_current);
        let mut millis_alone = 0;
        while self.reads.are_outstanding() {
            let workers = self.idle.present() - usize::from(is_worker);
            millis_alone += usize::from(self.reads.are_all_that_is_left(workers, || self.queued_jobs()));
            if millis_alone > MILLIS_FOR_LAST_READS {
                return true;
            }
            time::sleep(1);
        }
        false
    }

    #[inline]
    pub fn submit(&self, entry: Entry) {
        if entry.is_lookup {
            let mut lookups = lock(&self.lookups);
            lookups.hold(entry);
            self.admit_lookups(lookups);
        } else {
            self.queue.push(entry);
            self.idle.ensure_searcher(|| true);
        }
    }

    fn admit_lookups(&self, mut lookups: Guard<Lookups>) {
        while let Some(lookup) = lookups.admit(self.size()) {
            self.queue.push(lookup);
        }
        drop(lookups);
        self.idle.ensure_searcher(|| self.queue.has_work());
    }

    pub(super) fn run(&self, entry: Entry) {
        if self.jobs_owed.load(Ordering::Relaxed) != EVERY_JOB {
            self.jobs_owed.fetch_sub(1, Ordering::Relaxed);
        }
        if !entry.ticket.redeem(&self.reads, || self.queue.has_work()) {
            self.withdrawn.fetch_sub(1, Ordering::Relaxed);
        }
        if entry.is_lookup {
            let mut lookups = lock(&self.lookups);
            lookups.finish_one();
            self.admit_lookups(lookups);
        }
    }

    /// While every worker is stuck, nobody takes tickets. So the empty ones are dropped once they are the majority.
    pub fn note_withdrawal(&self, is_read: bool) {
        if is_read {
            self.reads.note_cancelled();
        }
        let withdrawn = self.withdrawn.fetch_add(1, Ordering::Relaxed) + 1;
        if withdrawn > FEW_CANCELLED && withdrawn.cast_unsigned() > self.tickets() / 2 {
            let dropped = self.queue.drop_cancelled() + lock(&self.lookups).drop_cancelled();
            self.withdrawn.fetch_sub(dropped.cast_signed(), Ordering::Relaxed);
        }
    }

    /// Whether a new job would start at once, beside any that are running. With one thread, jobs run strictly
    /// in order, and its worker is not counted as busy quite from the start.
    pub(super) fn has_spare_worker(&self) -> bool {
        self.size() > 1 && self.idle.busy() < self.size() && !self.queue.has_work()
    }

    fn queued_jobs(&self) -> usize {
        self.tickets().saturating_sub(self.withdrawn.load(Ordering::Relaxed).max(0).cast_unsigned())
    }

    fn tickets(&self) -> usize {
        let lookups = lock(&self.lookups);
        lookups.held() + self.queue.len()
    }

    pub fn statistics(&self) -> gyre_pool_stats_t {
        gyre_pool_stats_t {
            threads: self.size() as u64,
            busy: self.idle.busy() as u64,
            queued: self.queued_jobs() as u64,
            steals: self.queue.steals(),
            ..Default::default()
        }
    }
}
