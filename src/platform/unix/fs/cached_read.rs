//! Reads that the page cache can answer are made on the loop's thread, which spares two thread switches.
//!
//! The callback still comes from the poll phase, and the result is one that the pool could have given:
//!
//! - Only a read at an offset qualifies. The file position may be shared with other threads and processes,
//!   and asking for it waits behind their calls.
//! - It passes no earlier job, and an iteration does only so many ([`Ptr::may_run_inline`]).
//! - It is all or nothing. A short count may only mean that the rest is not cached, so unless the file ended
//!   there, the pool reads all of it again. Errors too are for the pool to find again.
//! - The loop never waits for a device. `O_DIRECT` reads would, even when told not to.
//! - libuv never calls `preadv2`, so a sandbox might kill the process for it. In one, the pool does every read.

use std::os::fd::RawFd;

use crate::engine::Loop;
use crate::pool::JobKind;
use crate::raw::{Buffer, Ptr};
use crate::sys::{self, MOST_BUFFERS, file_shortcuts, file_status, settings};

/// Copying more would hold the loop up for longer than the trip to the pool takes.
const LARGEST_READ: usize = 128 * 1024;
/// A read's system calls take about as long as copying this many bytes.
const COST_OF_A_READ: usize = 4096;

/// The number of bytes read, or `None` if the pool has to do it.
pub fn try_read(event_loop: Ptr<Loop>, file: RawFd, buffers: &[Buffer], offset: i64) -> Option<usize> {
    let wanted = Buffer::total_len(buffers);
    let is_suitable = (1..=LARGEST_READ).contains(&wanted)
        && buffers.len() <= MOST_BUFFERS
        && !settings::is_plain()
        && event_loop.may_run_inline(JobKind::File, wanted + COST_OF_A_READ)
        && !sys::is_sandboxed()
        && file_shortcuts::bypasses_cache(file) == Ok(false);
    let count = is_suitable.then(|| file_shortcuts::read_cached(file, buffers, offset))?.ok()?;
    let end = offset.cast_unsigned().saturating_add(count as u64);
    (count == wanted || is_final(file, end, count)).then_some(count)
}

/// Whether a read that waits would also have stopped at `end`, after `count` bytes.
fn is_final(file: RawFd, end: u64, count: usize) -> bool {
    file_status::at_hand(file).is_ok_and(|status| match status.kind() {
        // Generated files claim to be empty.
        libc::S_IFREG => status.st_size > 0 && end >= status.st_size,
        libc::S_IFBLK => false,
        // Anything else gives what it has, and a second read might block.
        _ => count > 0,
    })
}
