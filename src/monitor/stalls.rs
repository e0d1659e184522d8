//! What held the loop up: telling the program's hook of long callbacks, and recording stalls in the page.
//!
//! A stretch is the time for which the loop could not have run a timer. It ends when the loop reaches its
//! timers, begins to wait, or leaves `uv_run`. A stall is a long stretch. A callback that is a stall by
//! itself also ends one, so that each such callback is reported on its own.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use gyre_page::{CallbackRecord, Figures, NEVER, Recorded, RecordedStall, SLOW_CALLBACK, StallKind};

use super::{Monitor, Publication, code_on_page, public_phase};
use crate::abi::{GYRE_PHASE_OUTSIDE, GYRE_PHASE_WAITING, Result, gyre_stall_cb, gyre_stall_t};
use crate::engine::{Loop, Phase, Site};
use crate::raw::Ptr;
use crate::sys;

pub fn set_stall_hook(
    event_loop: Ptr<Loop>,
    threshold: u64,
    hook: gyre_stall_cb,
    argument: *mut c_void,
) -> Result<()> {
    let monitor = Monitor::of(event_loop)?;
    monitor.stall_threshold.set(threshold);
    monitor.reconfigure(|| monitor.on_stall.set((hook, argument)));
    Ok(())
}

/// What is known of the current stretch, besides its start.
#[derive(Default)]
pub(super) struct Stretch {
    woke_at: Cell<u64>,
    last_callback: Cell<Option<Site>>,
}

impl Monitor {
    /// Called before the page is told of the new `phase`.
    #[inline]
    pub(super) fn follow_stretch(&self, phase: Phase, now: u64) {
        let figures = self.figures();
        match figures.phase.get() {
            previous if previous == GYRE_PHASE_WAITING as u64 => self.stretch.woke_at.set(now),
            // A loop may move to another thread between runs.
            previous if previous == GYRE_PHASE_OUTSIDE as u64 => figures.thread.set(sys::thread_id()),
            _ => {}
        }
        match phase {
            Phase::Timers => self.end_stretch(now, 0, now),
            // Sleeping past a timer holds the loop up too.
            Phase::Waiting { deadline } => self.end_stretch(now, 0, deadline.map_or(NEVER, |it| it.max(now))),
            Phase::Outside => self.end_stretch(now, 0, NEVER),
            _ if figures.stalls.held_since() > now => figures.stalls.set_held_since(now),
            _ => {}
        }
    }

    #[inline]
    fn shortest_recorded(&self) -> u64 {
        match self.publication.get() {
            Publication::Page { header, .. } => header.shortest_recorded.get(),
            _ => NEVER,
        }
    }

    /// `callback_time` is that of the callback that has just returned, if one has.
    #[inline]
    fn end_stretch(&self, now: u64, callback_time: u64, next_begins_at: u64) {
        let stalls = &self.figures().stalls;
        let started_at = stalls.held_since();
        if now.saturating_sub(started_at) >= self.shortest_recorded() {
            self.record_stall(started_at, now - started_at, callback_time);
        }
        self.stretch.last_callback.set(None);
        stalls.set_held_since(next_begins_at);
    }

    #[cold]
    fn record_stall(&self, started_at: u64, duration: u64, callback_time: u64) {
        let (figures, overslept) = (self.figures(), self.stretch.woke_at.get().saturating_sub(started_at));
        let kind = StallKind::of(duration, callback_time, overslept);
        let site = self.stretch.last_callback.get().filter(|_| kind != StallKind::Overslept);
        let callback = site.map(|site| describe(&figures, site, started_at, callback_time));
        figures.stalls.record(&RecordedStall { started_at, duration, kind, callback });
    }

    #[inline]
    pub(super) fn check_for_stall(&self, site: Site, started_at: u64, duration: u64) {
        if matches!(self.publication.get(), Publication::Page { .. }) {
            self.stretch.last_callback.set(Some(site));
            let shortest = self.shortest_recorded();
            if duration >= shortest.min(SLOW_CALLBACK) {
                record_slow_call(&self.figures(), site, started_at, duration);
            }
            if duration >= shortest {
                self.end_stretch(started_at + duration, duration, started_at + duration);
            }
        }
        if let (Some(hook), argument) = self.on_stall.get()
            && duration >= self.stall_threshold.get()
        {
            let stall = gyre_stall_t {
                phase: public_phase(self.event_loop.phase()),
                source: site.subject.source,
                r#type: site.subject.kind as c_int,
                type_name: site.subject.name().as_ptr(),
                function: site.function as *const c_void,
                started_at,
                duration,
            };
            hook(self.event_loop.as_c(), &stall, argument);
        }
    }
}

fn earlier_calls(figures: &Figures, site: Site) -> Option<(&CallbackRecord, Recorded)> {
    let record = figures.slowest.iter().find(|record| record.function.get() == site.function as u64)?;
    Some((record, record.read()?))
}

/// One call. Finding its file takes system calls, so an earlier answer is used again.
fn describe(figures: &Figures, site: Site, started_at: u64, duration: u64) -> Recorded {
    let (file, offset_in_file) = match earlier_calls(figures, site) {
        Some((_, earlier)) => (earlier.file, earlier.offset_in_file),
        None => sys::mapped_file(site.function).unwrap_or_default(),
    };
    Recorded {
        function: site.function as u64,
        file,
        offset_in_file,
        calls: 1,
        total_time: duration,
        longest: duration,
        started_at,
        subject: code_on_page(site.subject),
        phase: figures.phase.get(),
    }
}

#[cold]
fn record_slow_call(figures: &Figures, site: Site, started_at: u64, duration: u64) {
    let call = || describe(figures, site, started_at, duration);
    if let Some((record, earlier)) = earlier_calls(figures, site) {
        let (calls, total_time) = (earlier.calls.wrapping_add(1), earlier.total_time.wrapping_add(duration));
        record.write(&Recorded {
            calls,
            total_time,
            ..if duration > earlier.longest { call() } else { earlier }
        });
    } else if let Some(mildest) = figures.slowest.iter().min_by_key(|record| record.longest.get())
        && mildest.longest.get() < duration
    {
        mildest.write(&call());
    }
}
