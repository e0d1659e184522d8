//! The state of the thread pool.

/// One lane of the pool, at one moment.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gyre_pool_stats_t {
    pub threads: u64,
    /// Threads that are running a job.
    pub busy: u64,
    /// Jobs that are waiting for a thread.
    pub queued: u64,
    /// Jobs that one thread has taken from another's deque, ever.
    pub steals: u64,
    pub reserved: [u64; 12],
}
