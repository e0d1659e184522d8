//! `uv_run`: the phases of an iteration, and when the loop may sleep or return.

use std::ffi::c_int;

use super::{Loop, Phase};
use crate::abi::RunMode;
use crate::platform::Driver;
use crate::raw::Ptr;

/// Finished writes often start new ones. This bounds how long that can keep the loop from moving on.
const PENDING_ROUNDS_AFTER_POLL: usize = 8;

impl Ptr<Loop> {
    /// Returns whether the loop is still alive.
    pub fn run(self, mode: RunMode) -> bool {
        let outer_phase = self.phase.get();
        if self.tasks.needs_drain.get() {
            self.enter(Phase::Pending);
            self.drain_tasks();
        }
        let mut alive = self.is_alive();
        if !alive {
            self.update_time();
        } else if mode == RunMode::UV_RUN_DEFAULT && !self.is_stopping() {
            self.run_timers();
        }
        while alive && !self.is_stopping() {
            self.iterate(mode);
            alive = self.is_alive();
            if mode != RunMode::UV_RUN_DEFAULT {
                break;
            }
        }
        self.stop_requested.set(0);
        self.enter(outer_phase);
        alive
    }

    fn iterate(self, mode: RunMode) {
        let may_sleep = match mode {
            RunMode::UV_RUN_DEFAULT => true,
            RunMode::UV_RUN_ONCE => !self.driver().has_deferred() && self.idle.is_empty(),
            RunMode::UV_RUN_NOWAIT => false,
        };
        self.run_pending(1);
        self.idle.run(self, Phase::Idle);
        self.prepare.run(self, Phase::Prepare);
        self.poll(may_sleep && self.has_nothing_to_do());
        self.run_pending(PENDING_ROUNDS_AFTER_POLL);
        self.check.run(self, Phase::Check);
        self.call_task_hook(|hooks| hooks.check_phase);
        self.finish_closing_handles();
        // Programs close the loop from the callback of their last handle.
        if self.is_closed() {
            return;
        }
        self.run_timers();
        self.call_task_hook(|hooks| hooks.end_of_iteration);
    }

    #[inline(always)]
    fn run_pending(self, most_rounds: usize) {
        for _ in (0..most_rounds).take_while(|_| self.driver().has_deferred()) {
            self.enter(Phase::Pending);
            self.driver().run_deferred();
        }
    }

    fn is_stopping(self) -> bool {
        self.stop_requested.get() != 0
    }

    fn awaits_events(self) -> bool {
        self.active_handles.get() > 0 || self.has_requests() || self.held_closes.get() > 0
    }

    fn has_work_in_hand(self) -> bool {
        !self.closing.is_empty()
            || !self.closing_now.is_empty()
            || self.driver().has_deferred()
            || self.tasks.referenced.get() > 0
    }

    pub fn is_alive(self) -> bool {
        !self.is_closed() && (self.awaits_events() || self.has_work_in_hand())
    }

    /// Whether all that is left is to wait for an event or a timer.
    fn has_nothing_to_do(self) -> bool {
        self.awaits_events() && self.idle.is_empty() && !self.is_stopping() && !self.has_work_in_hand()
    }

    /// How many milliseconds an embedder may wait on the back end's descriptor, or -1 for ever.
    pub fn backend_timeout(self) -> c_int {
        if !self.has_nothing_to_do() || self.driver().has_changes() || self.has_collected_mail() {
            return 0;
        }
        self.millis_to_next_timer().map_or(-1, |millis| millis.try_into().unwrap_or(c_int::MAX))
    }
}
