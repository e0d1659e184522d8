//! Shutting down. A pipe cannot be closed in one direction, so the peer sees the end only when all of it closes.
//!
//! First the peer must have read everything. Then a pipe that only writes is closed at once. One that reads too is
//! closed once it has been reading for [`QUIET_MILLIS`] with nothing coming, and reports the end itself. libuv does
//! the same, so that two ends that have both shut down do not wait for each other for ever.

use std::cell::Cell;

use windows_sys::Win32::Foundation::HANDLE;

use super::Pipe;
use super::connection::Mode;
use crate::abi::{Error, HandleType, Result, UV_TIMER};
use crate::engine::{Flags, Handle, HandleKind, TimerEntry};
use crate::handles::stream::{State, Stream};
use crate::raw::{Ptr, embeds};
use crate::sys::operation::Operation;
use crate::sys::pipe;

const QUIET_MILLIS: u64 = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Writing,
    Flushed,
    /// The shutdown has had its callback, and the timer runs whenever the pipe is reading.
    Lingering,
}

#[repr(C)]
pub struct Ending {
    timer: TimerEntry,
    pipe: Ptr<Pipe>,
    stage: Cell<Stage>,
    flush: Operation,
    /// For the thread that flushes.
    file: Cell<HANDLE>,
}

embeds!(Ending, timer: TimerEntry);
embeds!(Ending, timer.handle: Handle, kind UV_TIMER);
embeds!(Ending, flush: Operation);

impl Ending {
    pub fn new(pipe: Ptr<Pipe>) -> Self {
        Self {
            timer: TimerEntry::new(Handle::new::<Self>(pipe.stream.event_loop())),
            pipe,
            stage: Cell::new(Stage::Writing),
            flush: Operation::new(|done| done.operation.owner::<Self>().on_flushed()),
            file: Cell::default(),
        }
    }

    pub fn is_flushing(&self) -> bool {
        self.flush.is_pending()
    }

    pub fn restart_timer(&self) {
        if self.stage.get() == Stage::Lingering {
            Ptr::to(&self.timer).schedule(QUIET_MILLIS);
        }
    }

    pub fn stop_timer(&self) {
        Ptr::to(&self.timer).cancel();
    }

    pub fn cancel(&self) {
        self.flush.cancel();
        self.stop_timer();
    }

    /// A flush fails if the peer has gone, and that is no failure of the shutdown.
    fn on_flushed(&self) {
        self.stage.set(Stage::Flushed);
        if self.pipe.stream.state() != State::Closing {
            self.pipe.part::<Stream>().settle();
        }
    }
}

impl HandleKind for Ending {
    const TYPE: HandleType = UV_TIMER;

    fn fire(ending: Ptr<Self>) {
        let pipe = ending.pipe;
        let connection = pipe.connection.get().expect("the timer lies in it");
        connection.make_way();
        // Bytes may have come while the loop was busy.
        if connection.available().is_ok_and(|count| count > 0) {
            return ending.restart_timer();
        }
        connection.close_file();
        pipe.report_read(|_| Err(Error::EOF));
        // The program had no buffer, and is yet to hear of the end.
        if pipe.part::<Stream>().is_reading() {
            ending.restart_timer();
        }
    }

    fn close(ending: Ptr<Self>) {
        ending.stop_timer();
    }
}

impl Ptr<Pipe> {
    /// Returns whether the peer has read everything. If not, the stream is settled when it has.
    pub(super) fn await_flush(self) -> bool {
        let Some(connection) = self.open_connection().filter(|it| it.mode.get() != Mode::Disk) else {
            return true;
        };
        let ending = &connection.ending;
        if ending.stage.get() == Stage::Writing && !ending.is_flushing() {
            connection.make_way();
            ending.file.set(connection.file());
            // Without a thread the shutdown goes ahead. The peer can still read what is in a closed pipe.
            _ = ending
                .flush
                .start_on_thread(self.part(), |flush| pipe::flush(flush.owner::<Ending>().file.get()));
        }
        !ending.is_flushing()
    }

    pub(super) fn end_writing(self) -> Result<()> {
        let connection = self.open_connection().ok_or(Error::ENOTCONN)?;
        if !self.stream.handle.has(Flags::READABLE) {
            connection.close_file();
        } else if connection.mode.get() != Mode::Disk {
            connection.ending.stage.set(Stage::Lingering);
            self.await_data();
        }
        Ok(())
    }
}
