//! Writer threads: they make the `send` calls of busy loops. `docs/writers.md` says what a program sees.
//!
//! A loop copies a small write into its stream's [`Outbox`] and goes on. It accepts only what the socket has room
//! for, so anyone can empty an outbox at once, without waiting for the peer. That is what makes closing, forking and
//! exiting as safe as they are without writers.

mod outbox;
mod queue;

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

pub use outbox::Outbox;
use queue::Queue;

use crate::abi::{Error, Result};
use crate::raw::alloc::{try_box, with_system_allocator};
use crate::raw::atomic::PerProcess;
use crate::raw::lock;
use crate::sys::time::wait_until;
use crate::sys::worker_thread::WorkerThread;
use crate::sys::{self, settings};

const MOST_THREADS: usize = 64;
const MOST_BYTES_HELD: usize = 16 << 20;
/// The C library takes a thread's thread-local storage out of its stack, and programs may have a lot.
const STACK_BYTES: usize = 8 << 20;
/// A minute, as for a closed connection in the kernel.
pub const LINGERING_TRIES: u32 = (60_000_000_000 / queue::RETRY_NANOS) as u32;

const UNREAD: usize = usize::MAX;
/// A forked child keeps it.
static THREADS: AtomicUsize = AtomicUsize::new(UNREAD);
static WRITERS: PerProcess<Writers> = PerProcess::new();

/// How many writer threads are asked for. Zero means that loops send for themselves.
#[inline]
pub fn threads() -> usize {
    match THREADS.load(Relaxed) {
        UNREAD => read_setting(),
        threads => threads,
    }
}

#[cold]
fn read_setting() -> usize {
    let asked = if settings::is_plain() { 0 } else { settings::whole_number(c"GYRE_WRITER_THREADS", 0) };
    _ = THREADS.compare_exchange(UNREAD, asked.min(MOST_THREADS), Relaxed, Relaxed);
    THREADS.load(Relaxed)
}

pub fn set_threads(threads: usize) -> Result<()> {
    if threads > MOST_THREADS {
        return Err(Error::EINVAL);
    }
    let threads = if settings::is_plain() { 0 } else { threads };
    if threads > 0 || WRITERS.get().is_some() {
        // One stays, for what has been accepted already.
        Writers::get()?.resize(threads.max(1))?;
    }
    THREADS.store(threads, Relaxed);
    Ok(())
}

/// Returns when the kernel has every accepted byte. From then on loops send for themselves.
pub fn shut_down() {
    THREADS.store(0, Relaxed);
    WRITERS.get().inspect(|writers| writers.pause());
}

#[derive(Default)]
pub struct Writers {
    queue: Queue,
    started: Mutex<usize>,
    has_thread: AtomicBool,
    held: AtomicUsize,
    /// While this is not zero, nothing is accepted.
    pauses: AtomicUsize,
}

impl Writers {
    fn get() -> Result<&'static Self> {
        let create = || watch_forks().and_then(|()| Ok(WRITERS.install(try_box(Self::default())?)));
        WRITERS.get().map_or_else(|| with_system_allocator(create), Ok)
    }

    /// Starts the threads if need be. `None` if there can be none.
    pub fn running() -> Option<&'static Self> {
        let writers = Self::get().ok()?;
        if !writers.has_thread.load(Relaxed) {
            _ = writers.resize(threads().max(1));
        }
        writers.has_thread.load(Relaxed).then_some(writers)
    }

    /// False in a forked child, which has none of these threads and may find any of their locks held.
    pub fn belongs_to_this_process(&'static self) -> bool {
        WRITERS.get().is_some_and(|current| std::ptr::eq(current, self))
    }

    pub fn new_outbox(&'static self, fd: std::os::fd::RawFd) -> Arc<Outbox> {
        Arc::new(Outbox::new(fd, &self.held))
    }

    pub fn has_room_for(&self, len: usize) -> bool {
        self.held.load(Relaxed) + len <= MOST_BYTES_HELD && !self.is_paused()
    }

    pub fn submit(&self, outbox: Arc<Outbox>) {
        self.queue.push(outbox);
    }

    /// A loop has no more to add for now.
    pub fn end_batch(&self) {
        if self.held.load(Relaxed) > 0 {
            self.queue.wake_writer();
        }
    }

    fn is_paused(&self) -> bool {
        self.pauses.load(Relaxed) > 0
    }

    fn resize(&'static self, threads: usize) -> Result<()> {
        let mut started = lock(&self.started);
        while *started < threads {
            let serve = || {
                sys::name_this_thread(c"gyre-writer");
                self.queue.serve(|| self.is_paused());
            };
            with_system_allocator(|| WorkerThread::spawn(STACK_BYTES, serve))?.detach();
            *started += 1;
            self.has_thread.store(true, Relaxed);
        }
        self.queue.retire_writers(*started - threads);
        *started = threads;
        Ok(())
    }

    /// Waits for the writers to send everything. It takes no lock, and gives up after a second or two without
    /// progress, because a signal handler may call `exit` or `fork` while its own thread holds one.
    fn pause(&self) {
        const MOST_IDLE_ROUNDS: usize = 20_000;
        self.pauses.fetch_add(1, Relaxed);
        self.end_batch();
        let (mut last_held, mut idle_rounds) = (0, 0);
        wait_until(|| {
            let held = self.held.load(Acquire);
            idle_rounds = if held == last_held { idle_rounds + 1 } else { 0 };
            last_held = held;
            held == 0 || idle_rounds > MOST_IDLE_ROUNDS
        });
    }
}

/// A child may write to the same sockets, and the parent may end at once with `_exit`.
fn watch_forks() -> Result<()> {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);

    extern "C" fn before() {
        WRITERS.get().inspect(|writers| writers.pause());
    }

    extern "C" fn in_parent() {
        // Another thread may have made the writers since `before`.
        WRITERS.get().inspect(|writers| {
            _ = writers.pauses.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
        });
    }

    extern "C" fn in_child() {
        WRITERS.forget();
    }

    // Racing threads may both register, which the handlers allow for.
    if !IS_WATCHING.load(Acquire) {
        sys::around_forks(before, in_parent, in_child)?;
        IS_WATCHING.store(true, Relaxed);
    }
    Ok(())
}
