//! Deciding which of a TCP stream's writes go to the writer threads.

use std::cell::{Cell, RefCell};
use std::os::fd::RawFd;
use std::rc::Rc;
use std::sync::Arc;

use crate::abi::{Error, Result, UV_TCP};
use crate::engine::{Flags, Service};
use crate::handles::stream::Stream;
use crate::platform::unix::writers::{self, LINGERING_TRIES, Outbox, Writers};
use crate::raw::alloc::try_reserve;
use crate::raw::{Buffer, Ptr};
use crate::sys;

const HAS_OUTBOX: Flags = Flags::private(5);
/// Someone else may write to the socket, and would overtake bytes that a writer holds.
pub const SENDS_DIRECTLY: Flags = Flags::private(6);

const MOST_BYTES_PER_STREAM: usize = 64 << 10;
/// The kernel counts its own bookkeeping against a socket's buffer: this much for each packet, and for small
/// packets more than their bytes again. So only a part of the free space is used.
const OVERHEAD_PER_WRITE: usize = 256;
const SHARE_OF_FREE_SPACE: usize = 4;

struct Entry {
    writers: &'static Writers,
    outbox: Arc<Outbox>,
    /// Bytes that may be accepted before the socket's free space is measured again.
    credit: Cell<usize>,
}

/// A loop's outboxes, indexed by descriptor. `uv_tcp_t` has no room for a pointer.
#[derive(Default)]
struct Outboxes(RefCell<Vec<Option<Rc<Entry>>>>);

impl Service for Outboxes {}

impl Ptr<Stream> {
    #[inline]
    pub(super) fn may_offload(self) -> bool {
        self.handle.has(HAS_OUTBOX) || writers::threads() > 0 && self.handle.kind == UV_TCP
    }

    /// Whether the writers took `buffers`. If not, nothing is ahead of them and the caller sends them.
    pub(super) fn offload(self, fd: RawFd, buffers: &[Buffer]) -> Result<bool> {
        let (entry, len) = (self.entry(), Buffer::total_len(buffers));
        // With little to do, the loop is sooner done than a writer is woken. But it must not wait for one.
        let is_worthwhile =
            self.event_loop().driver().count_write() || entry.as_ref().is_some_and(|it| it.outbox.held() > 0);
        // A null buffer is left to the kernel, which answers `EFAULT`.
        let is_allowed = writers::threads() > 0
            && !self.handle.has(SENDS_DIRECTLY)
            && (1..=MOST_BYTES_PER_STREAM).contains(&len)
            && buffers.iter().filter(|buffer| !buffer.is_empty()).map(Buffer::len).sum::<usize>() == len;
        let entry = entry.or_else(|| (is_worthwhile && is_allowed).then(|| self.create_entry(fd))?);
        let Some(entry) = entry else { return Ok(false) };
        // The writes that follow a failure must fail too, and only the kernel can tell how.
        let stop = |_: &Error| self.handle.set(SENDS_DIRECTLY, true);
        if is_worthwhile && is_allowed && entry.writers.has_room_for(len) && entry.spend_credit(fd, len) {
            let append = |bytes: &mut _| buffers.iter().for_each(|buffer| buffer.append_to(bytes));
            if entry.outbox.accept(len, append).inspect_err(stop)? {
                entry.writers.submit(Arc::clone(&entry.outbox));
                self.event_loop().driver().wake_before_polling.set(Some(entry.writers));
            }
            return Ok(true);
        }
        // What the caller sends uses up the same space.
        entry.credit.set(0);
        if !entry.outbox.flush(false) {
            return Err(Error::EAGAIN);
        }
        entry.outbox.take_error().inspect_err(stop).map(|()| false)
    }

    /// Gives the kernel what the writers hold, and says whether it took all.
    #[inline]
    pub(super) fn flush_outbox(self, by_force: bool) -> bool {
        self.entry().is_none_or(|entry| entry.outbox.flush(by_force))
    }

    /// The failure of a writer's send, which would otherwise have been this call's.
    pub(super) fn outbox_error(self) -> Result<()> {
        self.entry().map_or(Ok(()), |entry| {
            // A writer may have taken the error from the socket, and not yet stored it.
            entry.outbox.flush(false);
            entry.outbox.take_error()
        })
    }

    /// Before the descriptor gets into other hands.
    pub(super) fn stop_offloading(self) {
        self.handle.set(SENDS_DIRECTLY, true);
        self.flush_outbox(true);
    }

    /// Before the descriptor is closed.
    pub(super) fn close_outbox(self) {
        if let (Some(entry), Ok(fd)) = (self.entry(), self.fd()) {
            entry.outbox.close(LINGERING_TRIES, || sys::fd::duplicate(fd).ok());
            self.remove_entry();
        }
    }

    #[inline]
    fn entry(self) -> Option<Rc<Entry>> {
        if !self.handle.has(HAS_OUTBOX) {
            return None;
        }
        let outboxes = self.event_loop().existing_service::<Outboxes>()?;
        let entry = outboxes.0.borrow()[self.fd().ok()? as usize].clone()?;
        if entry.writers.belongs_to_this_process() {
            return Some(entry);
        }
        // This is a forked child. The bytes are the parent's to send, and its writers may have been changing them.
        self.remove_entry();
        self.handle.set(SENDS_DIRECTLY, true);
        std::mem::forget(entry);
        None
    }

    fn create_entry(self, fd: RawFd) -> Option<Rc<Entry>> {
        // Whatever fails here would fail again for the next write.
        self.handle.set(SENDS_DIRECTLY, true);
        // A socket whose connection failed has free space too.
        sys::socket::peer_address(fd).and(sys::free_send_space(fd)).ok()?;
        let (writers, outboxes) =
            (Writers::running()?, self.event_loop().service(|| Ok(Outboxes::default())).ok()?);
        let (mut entries, index) = (outboxes.0.borrow_mut(), fd as usize);
        if let Some(missing) = (index + 1).checked_sub(entries.len()) {
            try_reserve(&mut entries, missing).ok()?;
            entries.resize(index + 1, None);
        }
        self.handle.set(SENDS_DIRECTLY, false);
        self.handle.set(HAS_OUTBOX, true);
        Some(
            entries[index]
                .insert(Rc::new(Entry { writers, outbox: writers.new_outbox(fd), credit: Cell::new(0) }))
                .clone(),
        )
    }

    fn remove_entry(self) {
        self.handle.set(HAS_OUTBOX, false);
        if let (Some(outboxes), Ok(fd)) = (self.event_loop().existing_service::<Outboxes>(), self.fd()) {
            outboxes.0.borrow_mut()[fd as usize] = None;
        }
    }
}

impl Entry {
    /// Whether the socket is sure to have room for `len` more bytes. Its free space only grows while we wait.
    fn spend_credit(&self, fd: RawFd, len: usize) -> bool {
        let cost = len + OVERHEAD_PER_WRITE;
        if self.credit.get() < cost {
            // Read in this order, bytes that a writer sends in between count twice, and never not at all.
            let held = self.outbox.held();
            let room = sys::free_send_space(fd).unwrap_or(0) / SHARE_OF_FREE_SPACE;
            self.credit.set(room.min(MOST_BYTES_PER_STREAM).saturating_sub(held));
        }
        self.credit.get().checked_sub(cost).inspect(|&left| self.credit.set(left)).is_some()
    }
}
