//! Records of callbacks. Each has several fields, so a reader checks that none changed under it.

use std::sync::atomic::{Ordering, fence};

use crate::{Figure, load_text, store_text};

/// The callback that the loop is in.
#[repr(C)]
#[derive(Default)]
pub struct Running {
    /// Zero between callbacks.
    started_at: Figure,
    function: Figure,
    subject: Figure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunningCallback {
    pub started_at: u64,
    /// An address in the loop's process.
    pub function: u64,
    pub subject: u64,
}

impl Running {
    #[inline]
    pub fn begin(&self, callback: RunningCallback) {
        fence(Ordering::Release);
        self.function.set(callback.function);
        self.subject.set(callback.subject);
        self.started_at.0.store(callback.started_at, Ordering::Release);
    }

    /// Returns when the callback started, if one had.
    #[inline]
    pub fn end(&self) -> Option<u64> {
        let started_at = self.started_at.get();
        self.started_at.set(0);
        (started_at != 0).then_some(started_at)
    }

    /// `None` between callbacks, or if the loop moved on while this was reading.
    pub fn read(&self) -> Option<RunningCallback> {
        let started_at = self.started_at.0.load(Ordering::Acquire);
        let callback =
            RunningCallback { started_at, function: self.function.get(), subject: self.subject.get() };
        fence(Ordering::Acquire);
        (started_at != 0 && self.started_at.get() == started_at).then_some(callback)
    }
}

/// One or more finished calls of a function. It can be named even after the process has gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recorded {
    /// An address in the loop's process.
    pub function: u64,
    /// The executable or library that holds the function. Empty for generated code.
    pub file: Vec<u8>,
    pub offset_in_file: u64,
    pub calls: u64,
    pub total_time: u64,
    /// This and the rest describe the longest call.
    pub longest: u64,
    pub started_at: u64,
    pub subject: u64,
    pub phase: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct CallbackRecord {
    /// Odd while the record is being written, and zero if it never was.
    pub sequence: Figure,
    pub function: Figure,
    offset_in_file: Figure,
    calls: Figure,
    total_time: Figure,
    pub longest: Figure,
    started_at: Figure,
    subject: Figure,
    phase: Figure,
    file: [Figure; 32],
}

impl CallbackRecord {
    pub fn write(&self, recorded: &Recorded) {
        self.sequence.add(1);
        fence(Ordering::Release);
        self.function.set(recorded.function);
        self.offset_in_file.set(recorded.offset_in_file);
        self.calls.set(recorded.calls);
        self.total_time.set(recorded.total_time);
        self.longest.set(recorded.longest);
        self.started_at.set(recorded.started_at);
        self.subject.set(recorded.subject);
        self.phase.set(recorded.phase);
        store_text(&self.file, &recorded.file);
        fence(Ordering::Release);
        self.sequence.add(1);
    }

    /// `None` if the record is unused or torn.
    pub fn read(&self) -> Option<Recorded> {
        let sequence = self.sequence.0.load(Ordering::Acquire);
        let recorded = Recorded {
            function: self.function.get(),
            file: load_text(&self.file),
            offset_in_file: self.offset_in_file.get(),
            calls: self.calls.get(),
            total_time: self.total_time.get(),
            longest: self.longest.get(),
            started_at: self.started_at.get(),
            subject: self.subject.get(),
            phase: self.phase.get(),
        };
        fence(Ordering::Acquire);
        (sequence != 0 && sequence.is_multiple_of(2) && self.sequence.get() == sequence).then_some(recorded)
    }
}
