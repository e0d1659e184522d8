//! Numbers that differ from one kernel to another.

/// The most buffers that one system call takes.
pub const MOST_BUFFERS: usize = libc::UIO_MAXIOV as usize;

/// The most bytes that one system call moves. libuv refuses a larger write.
pub const MOST_BYTES: usize = 0x7fff_f000;

/// How many signals there are, the real-time ones included.
pub const SIGNALS: usize = 64;
