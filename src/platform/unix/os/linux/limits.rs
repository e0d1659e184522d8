//! Numbers that differ from one kernel to another.

/// The most buffers that one system call takes.
pub const MOST_BUFFERS: usize = libc::UIO_MAXIOV as usize;

/// How many signals there are, the real-time ones included.
pub const SIGNALS: usize = 64;

/// The most that a read may ask for, if the kernel refuses more instead of reading less.
pub const LONGEST_READ: Option<usize> = None;
