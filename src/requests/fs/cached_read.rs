//! Reads that the page cache can answer are made on the loop's thread, which spares two thread switches.
//!
//! The callback still comes from the poll phase, and the result is the one that the pool would give:
//!
//! - A read does not pass a queued request that could change it. Any two descriptors may share a file,
//!   or even a position, so the loop counts such requests without asking whose they are.
//! - The loop never waits for a device. `O_DIRECT` reads would, even when told not to.
//! - Pipes, sockets and terminals are left to the pool, since even a failed read takes something from
//!   a socket: its pending error.
//! - A short count may only mean that the rest is not cached. The pool finishes such a read, unless it
//!   stopped at the end of the file. Errors are for the pool to find again.

use std::cell::Cell;
use std::os::fd::RawFd;

use super::{FsRequest, Input, Operation};
use crate::abi::{Error, Result};
use crate::engine::{Loop, Request, Service};
use crate::raw::{Buffer, BufferList, Ptr};
use crate::sys::{MOST_BUFFERS, file_shortcuts, file_status, fs};

/// Copying more would hold the loop up for longer than the trip to the pool takes.
const LARGEST_READ: usize = 128 * 1024;
/// How many reads go straight to the pool after a descriptor has proved unsuitable.
const PAUSE: u8 = 63;
const PAUSE_SLOTS: usize = 32;

/// Which later reads a request on the pool holds back.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hindrance {
    None = 0,
    ReadsAtPosition,
    AllReads,
}

enum Attempt {
    Complete(usize),
    /// The position has moved by this much, and the pool is to read on from there.
    Begun(usize),
    /// Nothing has changed.
    Failed,
    /// The descriptor has no position to share.
    Stream,
}

#[derive(Default)]
pub(super) struct ReadOrder {
    queued_changes: Cell<usize>,
    queued_position_reads: Cell<usize>,
    /// By descriptor number. Descriptors are closed behind the loop's back, so a verdict must expire.
    pauses: [Cell<u8>; PAUSE_SLOTS],
}

impl Service for ReadOrder {}

impl ReadOrder {
    /// Starts a request that reads or changes a file's content.
    pub fn submit(&self, event_loop: Ptr<Loop>, request: Ptr<FsRequest>) -> Result<()> {
        let Operation::Read { offset } = request.operation else {
            return self.queue(event_loop, request, Hindrance::AllReads);
        };
        let attempt = match &*request.input.borrow() {
            Input::Buffers(buffers) => self.attempt(request.file, buffers, offset),
            _ => Attempt::Failed,
        };
        let count = match attempt {
            Attempt::Complete(count) => count,
            Attempt::Begun(count) => {
                request.already_read.set(count as u32);
                request.part::<Request>().forbid_cancelling();
                if self.queue(event_loop, request, Hindrance::ReadsAtPosition).is_ok() {
                    return Ok(());
                }
                count
            }
            Attempt::Failed if offset.is_none() => {
                return self.queue(event_loop, request, Hindrance::ReadsAtPosition);
            }
            Attempt::Failed | Attempt::Stream => return event_loop.submit(request),
        };
        request.set_result(Ok(count));
        event_loop.submit_finished(request);
        Ok(())
    }

    pub fn note_finished(event_loop: Ptr<Loop>, hindrance: Hindrance) {
        if hindrance != Hindrance::None
            && let Some(order) = event_loop.existing_service::<Self>()
        {
            order.count_of(hindrance).update(|count| count - 1);
        }
    }

    fn queue(&self, event_loop: Ptr<Loop>, request: Ptr<FsRequest>, hindrance: Hindrance) -> Result<()> {
        request.hindrance.set(hindrance);
        event_loop.submit(request).inspect_err(|_| request.hindrance.set(Hindrance::None))?;
        self.count_of(hindrance).update(|count| count + 1);
        Ok(())
    }

    fn count_of(&self, hindrance: Hindrance) -> &Cell<usize> {
        if hindrance == Hindrance::AllReads { &self.queued_changes } else { &self.queued_position_reads }
    }

    fn attempt(&self, file: RawFd, buffers: &BufferList, offset: Option<i64>) -> Attempt {
        // Even asking for the position would wait while a worker is reading or writing at it.
        if self.queued_changes.get() > 0 || offset.is_none() && self.queued_position_reads.get() > 0 {
            return Attempt::Failed;
        }
        let pause = &self.pauses[file.cast_unsigned() as usize % PAUSE_SLOTS];
        if pause.replace(pause.get().saturating_sub(1)) > 0 {
            return Attempt::Failed;
        }
        match read_from_cache(file, buffers, offset) {
            Ok(attempt) => attempt,
            Err(Error::ESPIPE) => Attempt::Stream,
            Err(Error::EAGAIN) => Attempt::Failed,
            Err(_) => {
                pause.set(PAUSE);
                Attempt::Failed
            }
        }
    }
}

fn read_from_cache(file: RawFd, buffers: &BufferList, offset: Option<i64>) -> Result<Attempt> {
    // With an offset, the read itself refuses streams.
    let start = offset.map_or_else(|| fs::position(file), Ok)?;
    let wanted = Buffer::total_len(buffers.remaining());
    if !(1..=LARGEST_READ).contains(&wanted) || buffers.remaining().len() > MOST_BUFFERS {
        return Ok(Attempt::Failed);
    }
    if file_shortcuts::bypasses_cache(file)? {
        return Err(Error::ENOTSUP);
    }
    let count = file_shortcuts::read_cached(file, buffers.remaining(), offset)?;
    if count == wanted || is_final(file, start.cast_unsigned().saturating_add(count as u64), count) {
        return Ok(Attempt::Complete(count));
    }
    if count == 0 || offset.is_some() {
        return Ok(Attempt::Failed);
    }
    buffers.advance(count);
    Ok(Attempt::Begun(count))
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
