//! The timer queue.
//!
//! Timers fire in libuv's order: by deadline in whole loop milliseconds, then by start. So as never
//! to be early, each also remembers the fraction of a millisecond at which it started, and the first
//! in line waits that out. Timers given in nanoseconds are in a heap, and do not wait in that line.
//!
//! A timer with no timeout must fire in the next iteration, and in libuv's order. So those ahead of it in
//! its millisecond do not wait out their fractions.

mod wheel;

use std::cell::Cell;

use wheel::{Deadline, Wheel};

use super::{Handle, Loop, Phase};
use crate::abi::{Result, uv_timer_cb};
use crate::raw::{Heap, HeapNode, List, Ptr, Ranked, embeds};
use crate::sys::clock::NANOS_PER_MILLI;
use crate::sys::settings;

/// The engine's part of a timer.
#[repr(C)]
pub struct TimerEntry {
    pub handle: Handle,
    pub on_due: Cell<uv_timer_cb>,
    pub deadline: Deadline,
    pub repeat: Cell<u64>,
    /// Breaks ties between precise timers.
    sequence: Cell<u64>,
}

embeds!(TimerEntry, deadline: Deadline);
embeds!(TimerEntry, handle: Handle, kind UV_TIMER);
embeds!(TimerEntry, handle.queue: HeapNode);

impl Ranked for TimerEntry {
    fn rank(&self) -> impl Ord {
        (self.deadline.nanos(), self.sequence.get())
    }
}

impl TimerEntry {
    pub fn new(handle: Handle) -> Self {
        Self {
            handle,
            on_due: Cell::new(None),
            deadline: Deadline::default(),
            repeat: Cell::new(0),
            sequence: Cell::new(0),
        }
    }
}

impl Ptr<TimerEntry> {
    /// Has the handle fire `timeout` milliseconds after the loop's time, and not at any earlier setting.
    #[inline(always)]
    pub fn schedule(self, timeout: u64) {
        self.cancel();
        let event_loop = self.handle.event_loop;
        let timers = &event_loop.resources().timers;
        let fraction = event_loop.now_nanos() - event_loop.now() * NANOS_PER_MILLI;
        self.deadline
            .set(event_loop.now().saturating_add(timeout), if timers.is_plain { 0 } else { fraction });
        // Seen from an old cursor the deadline would land in a slot that has begun, and those are moved
        // in one go. The timers phase has just advanced the wheel, and must not gain timers as it runs.
        if !timers.wheel.is_at(event_loop.now())
            && (event_loop.phase() != Phase::Timers || timers.wheel.is_past(event_loop.now()))
        {
            timers.wheel.advance(event_loop.now(), &timers.line);
        }
        if timeout == 0 {
            timers.hurried.set(Some(event_loop.now()));
        }
        timers.wheel.insert(self.part());
    }

    /// Has the handle fire when the monotonic clock reaches `nanos`.
    pub fn schedule_precisely(self, nanos: u64) {
        self.cancel();
        let timers = &self.handle.event_loop.resources().timers;
        self.deadline.set(nanos / NANOS_PER_MILLI, nanos % NANOS_PER_MILLI);
        self.sequence.set(timers.precise_starts.replace(timers.precise_starts.get() + 1));
        self.deadline.is_precise.set(true);
        timers.precise.push(self);
    }

    #[inline(always)]
    pub fn cancel(self) {
        if self.deadline.is_queued() {
            self.handle.event_loop.resources().timers.wheel.remove(self.part());
        } else if self.deadline.is_precise.take() {
            Heap::remove(self);
        }
    }
}

pub(super) struct Timers {
    wheel: Wheel,
    /// Timers whose millisecond has come, in firing order.
    line: List<Deadline>,
    precise: Heap<TimerEntry>,
    precise_starts: Cell<u64>,
    /// The last millisecond in which a timer with no timeout was started.
    hurried: Cell<Option<u64>>,
    is_plain: bool,
}

impl Timers {
    pub fn new() -> Result<Self> {
        Ok(Self {
            wheel: Wheel::new()?,
            line: List::new(),
            precise: Heap::default(),
            precise_starts: Cell::new(0),
            hurried: Cell::new(None),
            is_plain: settings::is_plain(),
        })
    }

    /// When `timer` may fire, on the monotonic clock.
    #[inline]
    fn due_at(&self, timer: Ptr<TimerEntry>) -> u64 {
        match self.hurried.get() {
            Some(millis) if millis == timer.deadline.millis.get() && !timer.deadline.is_precise.get() => {
                millis * NANOS_PER_MILLI
            }
            _ => timer.deadline.nanos(),
        }
    }

    /// The next to fire, among those that are not in the wheel.
    #[inline]
    fn first(&self) -> Option<Ptr<TimerEntry>> {
        match (self.line.front().map(Ptr::owner::<TimerEntry>), self.precise.peek()) {
            (Some(coarse), Some(precise)) if precise.deadline.nanos() < self.due_at(coarse) => Some(precise),
            (coarse, precise) => coarse.or(precise),
        }
    }

    /// When the loop must be awake again, on the monotonic clock.
    pub fn next_wake(&self) -> Option<u64> {
        let wheel = if self.line.is_empty() { self.wheel.next_wake() } else { None };
        self.first().map(|first| self.due_at(first)).into_iter().chain(wheel).min()
    }

    /// When the first timer that was given in nanoseconds is due.
    pub fn next_precise(&self) -> Option<u64> {
        self.precise.peek().map(|first| first.deadline.nanos())
    }
}

impl Ptr<Loop> {
    #[inline]
    pub(super) fn has_due_timer(self) -> bool {
        let timers = &self.resources().timers;
        timers.wheel.advance(self.now(), &timers.line);
        timers.first().is_some_and(|first| timers.due_at(first) <= self.now_nanos())
    }

    /// A timer that one of the callbacks starts waits for the next iteration.
    #[inline]
    pub(super) fn run_timers(self) {
        self.update_time();
        self.enter(Phase::Timers);
        let (timers, now) = (&self.resources().timers, self.now_nanos());
        timers.wheel.advance(self.now(), &timers.line);
        while let Some(timer) = timers.first().filter(|&first| timers.due_at(first) <= now) {
            timer.cancel();
            timer.part::<Handle>().fire();
        }
    }

    pub(super) fn millis_to_next_timer(self) -> Option<u64> {
        let timers = &self.resources().timers;
        let first = timers.first().map(|first| timers.due_at(first));
        let nanos = first.into_iter().chain(timers.wheel.earliest()).min()?;
        // A fraction of a millisecond counts as one, or an embedder would spin through it.
        let millis = (nanos / NANOS_PER_MILLI).saturating_sub(self.now());
        Some(millis.max(u64::from(nanos > self.now_nanos())))
    }
}
