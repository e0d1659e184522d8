//! Carries signals from the handler, on whatever thread, to each loop that wants them.
//!
//! A loop owns a pipe and publishes its write end in a [`Slot`]. Slots are reused but never freed,
//! so the handler walks them without a lock and writes one [`Arrival`] to each that wants the signal.
//!
//! - **Closing.** The handler counts itself into a slot and then checks what it wants; a closer
//!   clears what it wants and then waits for the count to be zero. With sequential consistency one
//!   sees the other, so nothing is written to a closed descriptor.
//! - **Overflow.** When the pipe is full the handler sets the signal's bit in `overflowed` and
//!   writes a blank record. Either that wakes the loop or the pipe is still full, which does too.
//!   So repeats of a signal may merge in a storm, but the last arrival is never lost.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicU64};
use std::{iter, ptr, thread};

use super::{SIGNALS, Signum};
use crate::abi::Result;
use crate::raw::alloc::try_box;
use crate::sys::process_lock::ProcessLock;
use crate::sys::{self, fd, fs, in_forked_children, preserving_errno};

const BLANK_RECORD: u64 = 0;

static TIMES_CAUGHT: [AtomicU64; SIGNALS] = [const { AtomicU64::new(0) }; SIGNALS];
static FIRST_BLOCK: Block = Block::new();
static FORK_HANDLER_IS_SET: ProcessLock<bool> = ProcessLock::new(false);

/// One catch of a signal.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub signum: Signum,
    /// How many times the process had caught this signal, this time included.
    pub serial: u64,
}

impl Arrival {
    pub fn latest(signum: Signum) -> Self {
        Self { signum, serial: TIMES_CAUGHT[signum.index()].load(SeqCst) }
    }

    fn to_record(self) -> u64 {
        self.serial << u8::BITS | u64::from(self.signum.0)
    }

    fn from_record(record: u64) -> Option<Self> {
        Some(Self { signum: Signum::new((record as u8).into()).ok()?, serial: record >> u8::BITS })
    }
}

struct Slot {
    taken: AtomicBool,
    pipe: AtomicI32,
    wanted: AtomicU64,
    overflowed: AtomicU64,
    handlers_inside: AtomicU32,
}

impl Slot {
    const fn new() -> Self {
        Self {
            taken: AtomicBool::new(false),
            pipe: AtomicI32::new(-1),
            wanted: AtomicU64::new(0),
            overflowed: AtomicU64::new(0),
            handlers_inside: AtomicU32::new(0),
        }
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        iter::successors(Some(&FIRST_BLOCK), |block| block.next()).flat_map(|block| &block.slots)
    }

    fn claim() -> Result<&'static Self> {
        loop {
            match Self::all().find(|slot| !slot.taken.swap(true, SeqCst)) {
                Some(slot) => return Ok(slot),
                None => Block::add()?,
            }
        }
    }

    fn wants(&self, signum: Signum) -> bool {
        self.wanted.load(SeqCst) & signum.bit() != 0
    }

    fn post(&self, arrival: Arrival) {
        self.handlers_inside.fetch_add(1, SeqCst);
        if self.wants(arrival.signum) && self.write(arrival.to_record()).is_err() {
            self.overflowed.fetch_or(arrival.signum.bit(), SeqCst);
            let _ = self.write(BLANK_RECORD);
        }
        self.handlers_inside.fetch_sub(1, SeqCst);
    }

    /// A pipe takes a write this small whole or not at all.
    fn write(&self, record: u64) -> Result<usize> {
        fs::write_bytes(self.pipe.load(SeqCst), &record.to_ne_bytes())
    }
}

struct Block {
    slots: [Slot; 16],
    next: AtomicPtr<Block>,
}

impl Block {
    const fn new() -> Self {
        Self { slots: [const { Slot::new() }; _], next: AtomicPtr::new(ptr::null_mut()) }
    }

    fn next(&self) -> Option<&'static Self> {
        // SAFETY: the pointer is null or a block that `add` leaked.
        unsafe { self.next.load(SeqCst).as_ref() }
    }

    fn add() -> Result<()> {
        let block: &Self = Box::leak(try_box(Self::new())?);
        let _ = FIRST_BLOCK.next.fetch_update(SeqCst, SeqCst, |second| {
            block.next.store(second, SeqCst);
            Some(ptr::from_ref(block).cast_mut())
        });
        Ok(())
    }
}

/// The signal handler.
pub(super) extern "C" fn post_to_all(number: c_int) {
    let Ok(signum) = Signum::new(number) else { return };
    let arrival = Arrival { signum, serial: TIMES_CAUGHT[signum.index()].fetch_add(1, SeqCst) + 1 };
    preserving_errno(|| Slot::all().filter(|slot| slot.wants(signum)).for_each(|slot| slot.post(arrival)));
}

/// Handlers that were running on other threads did not come along.
extern "C" fn forget_running_handlers() {
    Slot::all().for_each(|slot| slot.handlers_inside.store(0, SeqCst));
}

fn nonblocking_pipe() -> Result<[OwnedFd; 2]> {
    let ends = sys::pipe()?;
    ends.iter().try_for_each(|end| fd::set_nonblocking(end.as_raw_fd(), true))?;
    Ok(ends)
}

/// Where one loop receives signals.
pub struct Inbox {
    slot: &'static Slot,
    reader: OwnedFd,
    writer: OwnedFd,
}

impl Inbox {
    pub fn open() -> Result<Self> {
        FORK_HANDLER_IS_SET.with(|is_set| {
            if *is_set {
                Ok(())
            } else {
                in_forked_children(forget_running_handlers).map(|()| *is_set = true)
            }
        })?;
        let [reader, writer] = nonblocking_pipe()?;
        let slot = Slot::claim()?;
        slot.pipe.store(writer.as_raw_fd(), SeqCst);
        Ok(Self { slot, reader, writer })
    }

    /// Readable while there are [`arrivals`](Self::arrivals).
    pub fn fd(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    pub fn subscribe(&self, signum: Signum) {
        self.slot.wanted.fetch_or(signum.bit(), SeqCst);
    }

    pub fn unsubscribe(&self, signum: Signum) {
        self.slot.wanted.fetch_and(!signum.bit(), SeqCst);
    }

    /// What has arrived by now, in order. Each is taken only when asked for, so none is lost if the
    /// caller stops early, and a storm cannot keep it here.
    pub fn arrivals(&self) -> impl Iterator<Item = Arrival> {
        let records = (0..self.backlog()).map_while(|_| self.read().ok()).filter_map(Arrival::from_record);
        records.chain(Signum::all().filter(|&signum| self.take_overflow(signum)).map(Arrival::latest))
    }

    fn backlog(&self) -> usize {
        let mut bytes: c_int = 0;
        // SAFETY: FIONREAD writes one `int`.
        unsafe { libc::ioctl(self.fd(), libc::FIONREAD, &mut bytes) };
        bytes as usize / size_of::<u64>()
    }

    fn read(&self) -> Result<u64> {
        let mut record = BLANK_RECORD.to_ne_bytes();
        fs::read_bytes(self.fd(), &mut record, None).map(|_| u64::from_ne_bytes(record))
    }

    fn take_overflow(&self, signum: Signum) -> bool {
        self.slot.overflowed.fetch_and(!signum.bit(), SeqCst) & signum.bit() != 0
    }

    /// In a forked child, swaps the parent's pipe for an empty one with the same descriptors.
    pub fn renew(&self) -> Result<()> {
        let [reader, writer] = nonblocking_pipe()?;
        self.slot.overflowed.store(0, SeqCst);
        sys::duplicate_onto(reader.as_raw_fd(), self.reader.as_raw_fd())?;
        sys::duplicate_onto(writer.as_raw_fd(), self.writer.as_raw_fd())
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.slot.wanted.store(0, SeqCst);
        while self.slot.handlers_inside.load(SeqCst) != 0 {
            thread::yield_now();
        }
        self.slot.overflowed.store(0, SeqCst);
        self.slot.taken.store(false, SeqCst);
    }
}
