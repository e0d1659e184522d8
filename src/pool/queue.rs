//! Where jobs wait: an injector, and a deque for each worker.
//!
//! Loops push to the injector. A worker moves a batch from there into its own deque, and the others
//! steal from that deque until it is empty. Only then is the next batch taken.
//!
//! So jobs start in the order they were submitted, as in libuv, where a job may wait for any job
//! queued before it. And with only one deque stocked, a search costs the same for any pool size.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crossbeam_deque::{Injector, Steal, Stealer, Worker};

use super::idle::lock;
use super::{MAX_THREADS, Ticket};
use crate::abi::Result;
use crate::handoff::CacheLine;
use crate::raw::alloc::try_slice;
use crate::raw::sync::{AtomicUsize, Mutex, OnceLock, Ordering};

pub struct Entry {
    pub ticket: Arc<Ticket>,
    pub is_lookup: bool,
}

/// A worker's deque, which outlives the worker.
struct Seat {
    stealer: Stealer<Entry>,
    /// Here while no worker has the seat.
    deque: Mutex<Option<Worker<Entry>>>,
    steals: AtomicU64,
}

/// A worker's own end of its deque.
pub struct Local<'a> {
    index: usize,
    seat: &'a Seat,
    deque: Worker<Entry>,
}

impl Local<'_> {
    /// Any jobs left in the deque stay there for the others to steal.
    pub fn give_back(self) {
        *lock(&self.seat.deque) = Some(self.deque);
    }
}

pub struct Queue {
    injector: Injector<Entry>,
    seats: Box<[OnceLock<Box<CacheLine<Seat>>>]>,
    /// The seat whose deque may hold jobs.
    stocked: CacheLine<AtomicUsize>,
    restocking: CacheLine<Mutex<()>>,
}

impl Queue {
    pub fn new() -> Result<Self> {
        Ok(Self {
            injector: Injector::new(),
            seats: try_slice(MAX_THREADS, OnceLock::new)?,
            stocked: CacheLine::default(),
            restocking: CacheLine::default(),
        })
    }

    pub fn take_seat(&self, index: usize) -> Local<'_> {
        let CacheLine(seat) = &**self.seats[index].get_or_init(|| {
            let deque = Worker::new_fifo();
            let stealer = deque.stealer();
            // The first steal sets up crossbeam's globals, which a fork must not find half done.
            drop(stealer.steal());
            Box::new(CacheLine(Seat { stealer, deque: Mutex::new(Some(deque)), steals: AtomicU64::new(0) }))
        });
        Local { index, seat, deque: lock(&seat.deque).take().expect("a seat has one worker at a time") }
    }

    #[inline]
    pub fn push(&self, entry: Entry) {
        self.injector.push(entry);
    }

    pub fn has_work(&self) -> bool {
        !self.injector.is_empty() || self.stock().is_some()
    }

    pub fn len(&self) -> usize {
        // A batch on its way to a deque is in neither place.
        let _at_rest = lock(&self.restocking.0);
        self.injector.len() + self.stock().map_or(0, Stealer::len)
    }

    pub fn steals(&self) -> u64 {
        self.seats.iter().map_while(OnceLock::get).map(|seat| seat.0.steals.load(Ordering::Relaxed)).sum()
    }

    /// The deque that holds jobs, if one does.
    fn stock(&self) -> Option<&Stealer<Entry>> {
        let seat = self.seats[self.stocked.0.load(Ordering::Acquire)].get()?;
        Some(&seat.0.stealer).filter(|stealer| !stealer.is_empty())
    }

    /// The oldest job.
    pub fn next(&self, local: &Local) -> Option<Entry> {
        if let Some(entry) = local.deque.pop() {
            return Some(entry);
        }
        loop {
            let attempt = match self.stock() {
                Some(stealer) => Self::steal(stealer, local),
                None if self.injector.is_empty() => return None,
                None => self.restock(local),
            };
            if let Steal::Success(entry) = attempt {
                return Some(entry);
            }
        }
    }

    fn steal(stealer: &Stealer<Entry>, thief: &Local) -> Steal<Entry> {
        let attempt = stealer.steal();
        thief.seat.steals.fetch_add(u64::from(attempt.is_success()), Ordering::Relaxed);
        attempt
    }

    fn restock(&self, local: &Local) -> Steal<Entry> {
        let _only_one = lock(&self.restocking.0);
        if self.stock().is_some() {
            return Steal::Retry;
        }
        self.stocked.0.store(local.index, Ordering::Release);
        self.injector.steal_batch_and_pop(&local.deque)
    }
}
