//! Timers.

use crate::abi::{Error, HandleType, Result, uv_timer_cb};
use crate::engine::{Flags, Handle, HandleKind, Loop, TimerEntry};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::clock::{self, NANOS_PER_MILLI};

/// The timer was last started in nanoseconds, and `repeat` is in that unit.
const IN_NANOSECONDS: Flags = Flags::private(0);

#[repr(C)]
pub struct Timer {
    pub entry: TimerEntry,
}

embeds!(Timer, entry: TimerEntry);
embeds!(Timer, entry.handle: Handle, kind UV_TIMER);

impl Timer {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>) {
        event_loop.adopt(place, Self { entry: TimerEntry::new(Handle::new::<Self>(event_loop)) });
    }
}

impl HandleKind for Timer {
    const TYPE: HandleType = HandleType::UV_TIMER;

    fn fire(timer: Ptr<Self>) {
        match timer.entry.repeat.get() {
            0 => timer.entry.handle.deactivate(),
            repeat => timer.schedule(repeat),
        }
        if let Some(on_due) = timer.entry.on_due.get() {
            timer.entry.handle.invoke(on_due, (timer.as_c(),));
        }
    }

    fn close(timer: Ptr<Self>) {
        timer.stop();
    }
}

impl Ptr<Timer> {
    #[inline]
    pub fn start(self, on_due: uv_timer_cb, timeout: u64, repeat: u64) -> Result<()> {
        self.configure(on_due, repeat, false)?;
        self.schedule(timeout);
        Ok(())
    }

    /// Counts from this moment rather than from the loop's time, which may be far older than `timeout`.
    pub fn start_in_nanoseconds(self, on_due: uv_timer_cb, timeout: u64, repeat: u64) -> Result<()> {
        self.configure(on_due, repeat, true)?;
        self.schedule(timeout);
        Ok(())
    }

    #[inline]
    fn configure(self, on_due: uv_timer_cb, repeat: u64, in_nanoseconds: bool) -> Result<()> {
        self.entry.handle.ensure_open()?;
        self.entry.on_due.set(Some(on_due.ok_or(Error::EINVAL)?));
        self.entry.repeat.set(repeat);
        self.entry.handle.set(IN_NANOSECONDS, in_nanoseconds);
        Ok(())
    }

    #[inline(always)]
    fn schedule(self, timeout: u64) {
        let entry: Ptr<TimerEntry> = self.part();
        if entry.handle.has(IN_NANOSECONDS) {
            entry.schedule_precisely(clock::now().saturating_add(timeout));
        } else {
            entry.schedule(timeout);
        }
        entry.handle.activate();
    }

    pub fn stop(self) {
        self.part::<TimerEntry>().cancel();
        self.entry.handle.deactivate();
    }

    pub fn again(self) -> Result<()> {
        self.entry.on_due.get().ok_or(Error::EINVAL)?;
        if self.entry.repeat.get() != 0 && !self.entry.handle.is_closing() {
            self.schedule(self.entry.repeat.get());
        }
        Ok(())
    }

    fn units_per_milli(self) -> u64 {
        if self.entry.handle.has(IN_NANOSECONDS) { NANOS_PER_MILLI } else { 1 }
    }

    pub fn repeat(self) -> u64 {
        self.entry.repeat.get().div_ceil(self.units_per_milli())
    }

    pub fn set_repeat(self, millis: u64) {
        self.entry.repeat.set(millis.saturating_mul(self.units_per_milli()));
    }

    pub fn due_in(self) -> u64 {
        self.entry.deadline.millis.get().saturating_sub(self.entry.handle.event_loop.now())
    }
}
