//! The work-stealing thread pool, shared by every loop in the process.
//!
//! It starts with the first job. A forked child gets a fresh one.

mod idle;
mod job;
mod lane;
mod lookups;
mod queue;
mod reads;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use job::{Job, JobClass, JobKind, Ticket};
use lane::Lane;

use crate::abi::{Error, Result, gyre_pool_stats_t};
use crate::handoff::CacheLine;
use crate::raw::alloc::{try_box, with_system_allocator};
use crate::raw::atomic::PerProcess;
use crate::sys::{self, settings};
use crate::waiting::{self, Spinner};

pub const MAX_THREADS: usize = 1024;
const DEFAULT_THREADS: usize = 4;

static POOL: PerProcess<Pool> = PerProcess::new();

/// One account for loops that wait for jobs and workers that wait for loops, so that they spin together.
pub static SPINNER: CacheLine<Spinner> = CacheLine(Spinner::new());

/// Sizes set from code, which a forked child keeps in preference to the environment's.
static CHOSEN_THREADS: AtomicUsize = AtomicUsize::new(NOT_CHOSEN);
static CHOSEN_FILE_THREADS: AtomicUsize = AtomicUsize::new(NOT_CHOSEN);
const NOT_CHOSEN: usize = usize::MAX;

pub struct Pool {
    main: Lane,
    /// Once started it keeps one thread even if turned off, so that no job can be stranded in it.
    files: Lane,
    uses_file_lane: AtomicBool,
}

impl Pool {
    #[inline]
    pub fn get() -> Result<&'static Self> {
        POOL.get().map_or_else(|| with_system_allocator(Self::create), Ok)
    }

    pub fn if_created() -> Option<&'static Self> {
        POOL.get()
    }

    #[cold]
    fn create() -> Result<&'static Self> {
        let size = |chosen: &AtomicUsize, variable, default| match chosen.load(Ordering::Relaxed) {
            NOT_CHOSEN => settings::whole_number(variable, default).min(MAX_THREADS),
            chosen => chosen,
        };
        let threads = size(&CHOSEN_THREADS, c"UV_THREADPOOL_SIZE", DEFAULT_THREADS);
        let file_threads = size(&CHOSEN_FILE_THREADS, c"GYRE_FS_THREADS", 0);
        // Counting opens files. On a worker, that would take a descriptor's number when the program least expects it.
        waiting::cores();
        forget_pool_in_forked_children()?;
        Ok(POOL.install(try_box(Self {
            main: Lane::new(threads.max(1), c"libuv-worker")?,
            files: Lane::new(file_threads.max(1), c"gyre-fs-worker")?,
            uses_file_lane: AtomicBool::new(file_threads > 0),
        })?))
    }

    #[inline]
    fn lane_for(&self, kind: JobKind) -> &Lane {
        self.lane(kind == JobKind::File && self.uses_file_lane.load(Ordering::Relaxed))
    }

    fn lane(&self, files: bool) -> &Lane {
        if files { &self.files } else { &self.main }
    }

    pub fn resize(&'static self, threads: usize) -> Result<()> {
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::EINVAL);
        }
        self.main.resize(threads)?;
        CHOSEN_THREADS.store(threads, Ordering::Relaxed);
        Ok(())
    }

    /// Zero sends file requests to the main lane.
    pub fn resize_file_lane(&'static self, threads: usize) -> Result<()> {
        if threads > MAX_THREADS {
            return Err(Error::EINVAL);
        }
        self.files.resize(threads.max(1))?;
        self.uses_file_lane.store(threads > 0, Ordering::Relaxed);
        CHOSEN_FILE_THREADS.store(threads, Ordering::Relaxed);
        Ok(())
    }

    pub fn statistics(&self) -> gyre_pool_stats_t {
        self.main.statistics()
    }

    pub fn file_lane_statistics(&self) -> gyre_pool_stats_t {
        let statistics = self.files.statistics();
        let in_use = self.uses_file_lane.load(Ordering::Relaxed);
        gyre_pool_stats_t { threads: if in_use { statistics.threads } else { 0 }, ..statistics }
    }

    pub fn busy_workers(&self) -> usize {
        self.main.idle.busy() + self.files.idle.busy()
    }

    /// Whether a job of this kind would start at once.
    pub fn has_spare_worker(&self, kind: JobKind) -> bool {
        self.lane_for(kind).has_spare_worker()
    }

    /// Lets queued jobs finish and ends the threads. A later job starts them again.
    pub fn shut_down(&self) {
        self.main.shut_down(false);
        self.files.shut_down(false);
    }

    /// The same, but does not wait for reads that are blocked.
    pub fn shut_down_at_exit(&self) {
        self.main.shut_down(true);
        self.files.shut_down(true);
    }
}

fn forget_pool_in_forked_children() -> Result<()> {
    static REGISTERED: AtomicBool = AtomicBool::new(false);

    // The child has none of the threads, and any of the locks may be held.
    extern "C" fn forget_pool() {
        POOL.forget();
    }

    // Racing threads may both register, which is harmless.
    if !REGISTERED.load(Ordering::Acquire) {
        sys::in_forked_children(forget_pool)?;
        REGISTERED.store(true, Ordering::Release);
    }
    Ok(())
}
