//! Stalls: the times for which a loop could not have run a timer.

use std::sync::atomic::{Ordering, fence};

use crate::{CallbackRecord, Figure, Recorded};

/// A moment that does not come.
pub const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StallKind {
    /// One callback took most of it.
    Callback,
    /// Shorter callbacks followed each other.
    Callbacks,
    /// The thread did not wake for a timer.
    Overslept,
    /// The loop had not run yet.
    Startup,
}

impl StallKind {
    const ALL: [Self; 4] = [Self::Callback, Self::Callbacks, Self::Overslept, Self::Startup];

    /// For a stall of `duration`, from the part that its last callback took, and the part spent asleep.
    pub fn of(duration: u64, in_callback: u64, asleep: u64) -> Self {
        match duration / 2 {
            half if in_callback > half => Self::Callback,
            half if asleep > half => Self::Overslept,
            _ => Self::Callbacks,
        }
    }

    pub fn name(self) -> &'static str {
        ["callback", "callbacks", "overslept", "startup"][self as usize]
    }
}

pub struct RecordedStall {
    pub started_at: u64,
    pub duration: u64,
    pub kind: StallKind,
    /// The last that ran in it.
    pub callback: Option<Recorded>,
}

#[repr(C)]
#[derive(Default)]
pub struct StallRecord {
    /// One more than the stall's number, and zero while the record is being written.
    stamp: Figure,
    started_at: Figure,
    duration: Figure,
    kind: Figure,
    callback: CallbackRecord,
}

#[repr(C)]
#[derive(Default)]
pub struct Stalls {
    held_since: Figure,
    count: Figure,
    recent: [StallRecord; Self::REMEMBERED as usize],
}

impl Stalls {
    pub const REMEMBERED: u64 = 16;

    /// Since when the loop has been held up. While it waits, this is when it should wake, or [`NEVER`].
    /// A stall is recorded before this moves on.
    #[inline]
    pub fn held_since(&self) -> u64 {
        self.held_since.0.load(Ordering::Acquire)
    }

    #[inline]
    pub fn set_held_since(&self, moment: u64) {
        self.held_since.0.store(moment, Ordering::Release);
    }

    /// How many have ended.
    pub fn count(&self) -> u64 {
        self.count.0.load(Ordering::Acquire)
    }

    pub fn record(&self, stall: &RecordedStall) {
        let (record, count) = (self.place_of(self.count()), self.count().wrapping_add(1));
        record.stamp.set(0);
        fence(Ordering::Release);
        record.started_at.set(stall.started_at);
        record.duration.set(stall.duration);
        record.kind.set(stall.kind as u64);
        record.callback.write(stall.callback.as_ref().unwrap_or(&Recorded::default()));
        record.stamp.0.store(count, Ordering::Release);
        self.count.0.store(count, Ordering::Release);
    }

    /// Stalls are numbered from zero. `None` if this one has been overwritten.
    pub fn read(&self, number: u64) -> Option<RecordedStall> {
        let record = self.place_of(number);
        let stamp = record.stamp.0.load(Ordering::Acquire);
        let stall = RecordedStall {
            started_at: record.started_at.get(),
            duration: record.duration.get(),
            kind: *StallKind::ALL.get(record.kind.get() as usize)?,
            callback: record.callback.read().filter(|callback| callback.function != 0),
        };
        fence(Ordering::Acquire);
        (stamp == number.wrapping_add(1) && record.stamp.get() == stamp).then_some(stall)
    }

    fn place_of(&self, number: u64) -> &StallRecord {
        &self.recent[(number % Self::REMEMBERED) as usize]
    }
}

/// The time from a loop's making until its thread first runs a loop. Any thread may end it.
#[repr(C)]
#[derive(Default)]
pub struct Startup {
    began_at: Figure,
    ended_at: Figure,
}

impl Startup {
    pub fn begin(&self, now: u64) {
        self.began_at.set(now);
    }

    /// Only the first call counts.
    pub fn end(&self, now: u64) {
        _ = self.ended_at.0.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
    }

    /// When it began, and when it ended if it has. `None` for a loop that was made after start-up.
    pub fn read(&self) -> Option<(u64, Option<u64>)> {
        let unless_zero = |moment: &Figure| Some(moment.get()).filter(|&moment| moment != 0);
        Some((unless_zero(&self.began_at)?, unless_zero(&self.ended_at)))
    }
}
