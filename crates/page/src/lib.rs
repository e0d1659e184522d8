//! The shared memory in which loops publish their figures, for the `gyre` command to read.
//!
//! An [`Arena`] is a sealed `memfd` named [`MEMFD_NAME`], so it has no name in any file system and
//! vanishes with its last user. `gyre run` makes one and names it in [`ARENA_VARIABLE`]; a process
//! monitored on its own makes its own. Each loop claims one [`LoopPage`] in it.
//!
//! Everything is an `AtomicU64`, so any bytes are a valid value and zeros are the initial one. A
//! reader must not trust any of them. Times are nanoseconds on the `CLOCK_MONOTONIC` of the loop's process.

#![forbid(unsafe_code)]

mod callbacks;
mod delay;
mod jobs;
mod names;
mod process;
mod stalls;

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};

pub use callbacks::{CallbackRecord, Recorded, Running, RunningCallback};
pub use delay::{DEFAULT_RESOLUTION, DelayBuckets, Sampler};
pub use jobs::JobMeter;
pub use names::{JOB_KINDS, PHASES, subject_code, subject_name};
pub use process::{Mapping, Process};
pub use stalls::{NEVER, RecordedStall, StallKind, StallRecord, Stalls, Startup};

pub const MEMFD_NAME: &CStr = c"gyre-monitor";
pub const ARENA_VARIABLE: &CStr = c"GYRE_MONITOR_ARENA";

pub const MAGIC: u64 = u64::from_le_bytes(*b"GYREPAGE");
/// Changes with any change of layout or meaning.
pub const VERSION: u64 = 2;

pub const PAGES: usize = 1024;
pub const DEFAULT_STALL_THRESHOLD: u64 = 100_000_000;

/// Shorter callbacks are not candidates for [`LoopPage::slowest`].
pub const SLOW_CALLBACK: u64 = 1_000_000;

/// A figure that one thread writes and any may read.
#[repr(transparent)]
#[derive(Default)]
pub struct Figure(pub AtomicU64);

impl Figure {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }
}

#[repr(C)]
pub struct Arena {
    pub header: Header,
    pub pages: [LoopPage; PAGES],
}

#[repr(C, align(4096))]
pub struct Header {
    pub magic: Figure,
    pub version: Figure,
    pub stall_threshold: Figure,
    /// Loops record stalls of this length or more. `gyre watch` lowers it to its own threshold.
    pub shortest_recorded: Figure,
    /// Not zero if a reader frees the pages of closed loops. Otherwise each loop frees its own.
    pub has_collector: Figure,
    /// No page from this index on has been used. Reading those would only waste memory.
    pub pages_used: AtomicU64,
    /// Loops that went unmonitored because every page was taken.
    pub loops_missed: AtomicU64,
    /// Unless it is zero, a process that needs each program's leave to read its stacks, as Yama demands.
    pub tracer: Figure,
    pub tracer_pid_namespace: Figure,
}

impl Header {
    pub fn initialise(&self, stall_threshold: u64, has_collector: bool) {
        self.version.set(VERSION);
        self.stall_threshold.set(stall_threshold);
        self.shortest_recorded.set(stall_threshold);
        self.has_collector.set(has_collector.into());
        self.magic.0.store(MAGIC, Ordering::Release);
    }
}

/// The values of [`LoopPage::state`]. A free page keeps its last loop's figures until it is claimed again.
pub mod state {
    pub const FREE: u64 = 0;
    pub const CLAIMED: u64 = 1;
    pub const LIVE: u64 = 2;
    /// A process that exits without closing its loop leaves the page live.
    pub const CLOSED: u64 = 3;
}

#[repr(C, align(4096))]
pub struct LoopPage {
    pub state: AtomicU64,
    pub figures: Figures,
}

#[repr(C)]
#[derive(Default)]
pub struct Figures {
    /// It comes first, so it is the first to be cleared when the page is used again.
    pub created_at: Figure,
    pub process: Process,
    /// Counts a process's loops from zero, in the order they were made. A fork carries on counting.
    pub number: Figure,
    /// Of the `uv_loop_t`.
    pub address: Figure,
    /// The thread that made the loop, and then the one that last entered `uv_run`.
    pub thread: Figure,
    pub has_run: Figure,
    /// Not zero for a loop that Node keeps for itself, and that runs no JavaScript.
    pub is_helper: Figure,
    /// When the loop was closed, or its process called `exit`.
    pub ended_at: Figure,

    /// An index into [`PHASES`].
    pub phase: Figure,
    pub phase_began_at: Figure,
    /// Without the time since `phase_began_at`.
    pub phase_times: [Figure; PHASES.len()],
    pub iterations: Figure,
    pub callbacks: Figure,
    /// Spent by the loop's own thread in the system calls that send TCP bytes.
    pub sending_time: Figure,
    /// As of the last such call.
    pub writer_threads: Figure,
    pub running: Running,

    pub sampler: Sampler,
    pub delay: DelayBuckets,

    pub startup: Startup,
    pub stalls: Stalls,
    /// One record per function, in no order.
    pub slowest: [CallbackRecord; 16],

    /// This loop's jobs, indexed like [`JOB_KINDS`].
    pub jobs: [JobMeter; JOB_KINDS.len()],
    /// These three describe the process's pool, and are zero until it is first used.
    pub pool_threads: Figure,
    pub pool_file_threads: Figure,
    pub pool_steals: Figure,
}

impl Figures {
    /// When the loop's present hold-up began, start-up included. It may be in the future.
    pub fn held_since(&self) -> u64 {
        match self.startup.read() {
            Some((began_at, None)) => began_at,
            _ => self.stalls.held_since(),
        }
    }

    /// Whether some record is half written. One also seems so for the instant that it is being written.
    pub fn is_torn(&self) -> bool {
        self.slowest.iter().any(|record| !record.sequence.get().is_multiple_of(2))
    }
}

/// Packs `text` into `words`, cut short or padded with NUL.
pub fn store_text(words: &[Figure], text: &[u8]) {
    let mut bytes = text.iter().copied();
    for word in words {
        word.set(u64::from_le_bytes(std::array::from_fn(|_| bytes.next().unwrap_or(0))));
    }
}

pub fn load_text(words: &[Figure]) -> Vec<u8> {
    load_bytes(words).take_while(|&byte| byte != 0).collect()
}

fn load_bytes(words: &[Figure]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.get().to_le_bytes())
}
