//! Numbers that differ from one kernel to another.

/// The most buffers that one system call takes.
pub const MOST_BUFFERS: usize = libc::UIO_MAXIOV as usize;

/// How many signals there are, the real-time ones included.
pub const SIGNALS: usize = 64;
