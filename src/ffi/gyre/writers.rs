use std::ffi::{c_int, c_uint};

use crate::ffi::convert::status;
use crate::platform::{SystemTransport, Transport};

/// Has `threads` threads, at most 64, make the `send` calls for small TCP writes while a loop is busy. With zero,
/// the default, loops send for themselves. It takes the place of `GYRE_WRITER_THREADS`, and may be called at any
/// time and from any thread. On Windows it gives `UV_ENOTSUP`.
///
/// A write then counts as done once it has been copied. If the process is killed or calls `_exit`, it loses the bytes
/// that no writer has sent yet: usually the last millisecond's, and at most 64 KiB for each stream.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_writers_set_size(threads: c_uint) -> c_int {
    status(|| SystemTransport::set_writer_threads(threads as usize))
}

/// The number of writer threads, whether or not they have started yet. Under `GYRE_PLAIN=1` it is zero.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_writers_size() -> c_int {
    SystemTransport::writer_threads() as c_int
}
