//! Where jobs wait: a shared queue, and a deque for each worker.
//!
//! Loops push to the shared queue. A worker moves a batch from there into its own deque, and the others
//! steal from that deque until it is empty. Only then is the next batch taken.
//!
//! So jobs start in the order they were submitted, as in libuv, where a job may wait for any job
//! queued before it. And with only one deque stocked, a search costs the same for any pool size.
//!
//! The shared queue is behind a mutex. crossbeam's lock-free injector cannot drop cancelled jobs, and spins
//! while it waits for a preempted thread, which under a real-time policy may never run again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crossbeam_deque::{Steal, Stealer, Worker};

use super::{MAX_THREADS, Ticket};
use crate::abi::Result;
use crate::handoff::CacheLine;
use crate::raw::alloc::try_slice;
use crate::raw::lock;
use crate::raw::sync::{AtomicUsize, Mutex, OnceLock, Ordering};

const LARGEST_BATCH: usize = 32;
/// After a burst, an empty queue gives back the room beyond this many jobs.
const ROOM_KEPT: usize = 4096;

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

#[derive(Default)]
struct Shared {
    entries: Mutex<VecDeque<Entry>>,
    /// Their number, for looking without the lock.
    len: AtomicUsize,
}

pub struct Queue {
    shared: CacheLine<Shared>,
    seats: Box<[OnceLock<Box<CacheLine<Seat>>>]>,
    /// The seat whose deque may hold jobs.
    stocked: CacheLine<AtomicUsize>,
}

impl Queue {
    pub fn new() -> Result<Self> {
        Ok(Self {
            shared: CacheLine::default(),
            seats: try_slice(MAX_THREADS, OnceLock::new)?,
            stocked: CacheLine::default(),
        })
    }

    #[inline]
    fn change_shared<T>(&self, change: impl FnOnce(&mut VecDeque<Entry>) -> T) -> T {
        let mut entries = lock(&self.shared.0.entries);
        let result = change(&mut entries);
        self.shared.0.len.store(entries.len(), Ordering::Release);
        result
    }

    fn shared_is_empty(&self) -> bool {
        self.shared.0.len.load(Ordering::Acquire) == 0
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
        self.change_shared(|entries| entries.push_back(entry));
    }

    pub fn has_work(&self) -> bool {
        !self.shared_is_empty() || self.stock().is_some()
    }

    pub fn len(&self) -> usize {
        // Holding the lock keeps a batch from being counted in both places.
        let entries = lock(&self.shared.0.entries);
        entries.len() + self.stock().map_or(0, Stealer::len)
    }

    /// Drops the tickets of cancelled jobs, and returns how many. Lookups stay: a worker must free their place.
    pub fn drop_cancelled(&self) -> usize {
        self.change_shared(|entries| {
            let before = entries.len();
            entries.retain(|entry| entry.is_lookup || !entry.ticket.is_cancelled());
            before - entries.len()
        })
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
                None if self.shared_is_empty() => return None,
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
        self.change_shared(|entries| {
            if self.stock().is_some() {
                return Steal::Retry;
            }
            let Some(first) = entries.pop_front() else { return Steal::Empty };
            let batch = entries.len().div_ceil(2).min(LARGEST_BATCH);
            if batch > 0 {
                self.stocked.0.store(local.index, Ordering::Release);
                entries.drain(..batch).for_each(|entry| local.deque.push(entry));
            }
            if entries.is_empty() {
                entries.shrink_to(ROOM_KEPT);
            }
            Steal::Success(first)
        })
    }
}
