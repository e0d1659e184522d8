//! Carries signals from the handler, on whatever thread, to each loop that wants them.
//!
//! A loop owns a pipe and publishes its write end in a slot of a [`Table`].
//! The handler walks those without a lock and writes one [`Arrival`] to each that wants the signal.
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
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use super::table::{Slot, Table};
use super::{AtomicSignalSet, SIGNALS, Signum};
use crate::abi::Result;
use crate::sys::process_lock::ProcessLock;
use crate::sys::thread::uncancellable;
use crate::sys::time::wait_until;
use crate::sys::tsan;
use crate::sys::{self, fs, in_forked_children, nonblocking_pipe, preserving_errno};

const BLANK_RECORD: u64 = 0;

static TIMES_CAUGHT: [AtomicU64; SIGNALS] = [const { AtomicU64::new(0) }; SIGNALS];
static RECEIVERS: Table<Receiver> = Table::new();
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

#[derive(Default)]
struct Receiver {
    pipe: AtomicI32,
    /// At least as many as the pipe holds: a record is counted before it is written.
    records: AtomicU32,
    wanted: AtomicSignalSet,
    overflowed: AtomicSignalSet,
    handlers_inside: AtomicU32,
}

impl Receiver {
    fn wants(&self, signum: Signum) -> bool {
        self.wanted.contains(signum)
    }

    fn post(&self, arrival: Arrival) {
        self.handlers_inside.fetch_add(1, SeqCst);
        tsan::acquire(self);
        if self.wants(arrival.signum) && self.write(arrival.to_record()).is_err() {
            self.overflowed.insert(arrival.signum);
            let _ = self.write(BLANK_RECORD);
        }
        tsan::release(self);
        self.handlers_inside.fetch_sub(1, SeqCst);
    }

    /// A pipe takes a write this small whole or not at all.
    fn write(&self, record: u64) -> Result<usize> {
        self.records.fetch_add(1, SeqCst);
        fs::write_bytes(self.pipe.load(SeqCst), &record.to_ne_bytes())
            .inspect_err(|_| _ = self.records.fetch_sub(1, SeqCst))
    }
}

/// The signal handler.
pub(super) extern "C" fn post_to_all(number: c_int) {
    let Ok(signum) = Signum::new(number) else { return };
    let arrival = Arrival { signum, serial: TIMES_CAUGHT[signum.index()].fetch_add(1, SeqCst) + 1 };
    let post = || RECEIVERS.values().filter(|it| it.wants(signum)).for_each(|it| it.post(arrival));
    preserving_errno(|| uncancellable(post));
}

/// Handlers that were running on other threads did not come along.
extern "C" fn forget_running_handlers() {
    RECEIVERS.values().for_each(|receiver| receiver.handlers_inside.store(0, SeqCst));
}

/// Where one loop receives signals.
pub struct Inbox {
    slot: Slot<Receiver>,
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
        let slot = RECEIVERS.claim()?;
        slot.records.store(0, SeqCst);
        slot.pipe.store(writer.as_raw_fd(), SeqCst);
        Ok(Self { slot, reader, writer })
    }

    /// Readable while there are [`arrivals`](Self::arrivals).
    pub fn fd(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    pub fn subscribe(&self, signum: Signum) {
        tsan::release(&*self.slot);
        self.slot.wanted.insert(signum);
    }

    pub fn unsubscribe(&self, signum: Signum) {
        self.slot.wanted.remove(signum);
    }

    /// What has arrived by now, in order. Each is taken only when asked for, so none is lost if the
    /// caller stops early, and a storm cannot keep it here.
    pub fn arrivals(&self) -> impl Iterator<Item = Arrival> {
        // A forked child that shares the pipe can write records that are not counted here.
        let records = (0..self.slot.records.load(SeqCst).max(1))
            .map_while(|_| self.read().ok())
            .filter_map(Arrival::from_record);
        records
            .chain(Signum::all().filter(|&signum| self.slot.overflowed.remove(signum)).map(Arrival::latest))
    }

    fn read(&self) -> Result<u64> {
        let mut record = BLANK_RECORD.to_ne_bytes();
        fs::read_bytes(self.fd(), &mut record, None)?;
        _ = self.slot.records.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
        Ok(u64::from_ne_bytes(record))
    }

    /// In a forked child, swaps the parent's pipe for an empty one with the same descriptors.
    pub fn renew(&self) -> Result<()> {
        let [reader, writer] = nonblocking_pipe()?;
        self.slot.records.store(0, SeqCst);
        self.slot.overflowed.clear();
        sys::duplicate_onto(reader.as_raw_fd(), self.reader.as_raw_fd())?;
        sys::duplicate_onto(writer.as_raw_fd(), self.writer.as_raw_fd())
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.slot.wanted.clear();
        wait_until(|| self.slot.handlers_inside.load(SeqCst) == 0);
        tsan::acquire(&*self.slot);
        self.slot.overflowed.clear();
    }
}
