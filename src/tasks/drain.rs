//! Emptying the tick and microtask queues, and the guards against one that never empties.

use std::ffi::c_void;

use super::queues::{PausedDrain, Queues};
use crate::abi::{gyre_starvation_cb, gyre_task_cb};
use crate::engine::Loop;
use crate::raw::{Callback, Ptr};
use crate::sys::clock::{self, NANOS_PER_SECOND};
use crate::sys::{self, settings};
use crate::text::symbol;

const STARVATION_NANOS: u64 = NANOS_PER_SECOND;

pub fn set_budget(event_loop: Ptr<Loop>, nanos: u64) {
    Queues::of(event_loop).budget.set(nanos);
}

pub fn set_starvation_hook(event_loop: Ptr<Loop>, hook: gyre_starvation_cb, argument: *mut c_void) {
    Queues::of(event_loop).on_starvation.set((hook, argument));
}

/// A paused drain is not restarted by each callback, or every event would cost another budget.
pub(super) fn drain(event_loop: Ptr<Loop>) {
    if Queues::of(event_loop).paused.get().is_none() {
        drain_from(event_loop, false);
    }
}

/// Carries on with a paused drain, once both I/O and timers have had a turn.
pub(super) fn resume(event_loop: Ptr<Loop>) {
    let queues = Queues::of(event_loop);
    let paused = &queues.paused;
    match paused.get() {
        Some(pause) if pause.iteration == event_loop.metrics.iterations() => {}
        Some(pause) => {
            paused.set(None);
            drain_from(event_loop, pause.among_microtasks);
        }
        // An `alloc_cb` that stops reading is followed by no event callback.
        None => event_loop.drain_tasks(),
    }
}

/// A pause ends with the last task that it held back, or it would hold back later ones too.
pub(super) fn forget_empty_pause(event_loop: Ptr<Loop>) {
    let queues = Queues::of(event_loop);
    if queues.ticks.is_empty() && queues.microtasks.is_empty() {
        queues.paused.set(None);
    }
}

/// All ticks, then all microtasks, and again until both queues are empty.
fn drain_from(event_loop: Ptr<Loop>, mut among_microtasks: bool) {
    let queues = Queues::of(event_loop);
    let started_at = clock::now();
    let mut starves_at = started_at + STARVATION_NANOS;
    let mut is_over_budget = false;
    loop {
        among_microtasks = !queues.microtasks.is_empty() && (among_microtasks || queues.ticks.is_empty());
        let Some(task) = (if among_microtasks { &queues.microtasks } else { &queues.ticks }).front() else {
            return event_loop.tasks.needs_drain.set(false);
        };
        if is_over_budget {
            return queues
                .paused
                .set(Some(PausedDrain { iteration: event_loop.metrics.iterations(), among_microtasks }));
        }
        let callback = task.callback.get();
        task.run();

        // The precise clock would cost more than a short tick does.
        let budget = queues.budget.get();
        let now = if budget == 0 { sys::coarse_now() } else { clock::now() };
        is_over_budget = budget != 0 && now.saturating_sub(started_at) >= budget;
        if now >= starves_at {
            starves_at = u64::MAX;
            report_starvation(event_loop, callback, now.saturating_sub(started_at));
        }
    }
}

#[cold]
fn report_starvation(event_loop: Ptr<Loop>, culprit: gyre_task_cb, nanos: u64) {
    if let (Some(hook), argument) = Queues::of(event_loop).on_starvation.get() {
        return hook(event_loop.as_c(), culprit, nanos, argument);
    }
    settings::warn(format_args!(
        "ticks and microtasks have starved the loop for {:.1} s, last in {}; \
         use gyre_set_immediate or gyre_set_tick_budget",
        nanos as f64 / NANOS_PER_SECOND as f64,
        symbol::function_name(culprit.map_or(0, Callback::address)).escape_debug(),
    ));
}
