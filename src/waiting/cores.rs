//! How many threads can run at once, and where the other thread last ran.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use crate::host::capacity;
use crate::sys::{self, settings};

const UNKNOWN: usize = usize::MAX;

/// How many threads can run at once, or zero if `GYRE_SPIN=0` or `GYRE_PLAIN=1` asks for plain sleeps.
/// Spinning uses up a cgroup's CPU quota like any other work, so the quota counts.
pub fn cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(UNKNOWN);
    let mut cores = CORES.load(Relaxed);
    if cores == UNKNOWN {
        let is_off = settings::is_plain() || settings::switch(c"GYRE_SPIN") == Some(false);
        cores = if is_off { 0 } else { capacity::parallelism() as usize };
        CORES.store(cores, Relaxed);
    }
    cores
}

/// The core on which the other thread was last seen. It cannot answer while we spin there.
pub struct LastCpu(AtomicI32);

impl Default for LastCpu {
    fn default() -> Self {
        Self(AtomicI32::new(-1))
    }
}

impl LastCpu {
    /// Safe in a signal handler.
    pub fn note_here(&self) {
        let here = sys::preserving_errno(sys::current_cpu).unwrap_or(-1);
        // Writing would take the cache line from the other thread.
        if self.0.load(Relaxed) != here {
            self.0.store(here, Relaxed);
        }
    }

    pub(super) fn is_here(&self) -> bool {
        sys::current_cpu() == Ok(self.0.load(Relaxed))
    }
}
