//! The outboxes that wait for a writer, and the life of a writer thread.
//!
//! Waking a thread costs about as much as the send that it saves. So a writer that has just worked only dozes, and
//! is woken for a batch of outboxes or when a loop goes to poll. If a callback blocks first, the doze's end finds
//! the bytes. The invariant: **while an outbox waits, some writer is working, dozing or being woken.**

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::outbox::{Next, Outbox};
use crate::raw::lock;
use crate::raw::sync::{Condvar, Mutex};
use crate::sys::clock;

const BATCH: usize = 16;
const DOZE: Duration = Duration::from_millis(1);
pub const RETRY_NANOS: u64 = 10_000_000;

#[derive(Default)]
struct State {
    ready: VecDeque<Arc<Outbox>>,
    /// Those whose socket was full after all. That is rare, so they are simply tried again at `retry_at`.
    stalled: Vec<Arc<Outbox>>,
    retry_at: u64,
    /// Some writer will look at the queue without being woken.
    is_watched: bool,
    /// How many writers are to end.
    surplus: usize,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    alarm: Condvar,
}

impl Queue {
    pub fn push(&self, outbox: Arc<Outbox>) {
        let mut state = lock(&self.state);
        state.ready.push_back(outbox);
        let must_wake =
            !std::mem::replace(&mut state.is_watched, true) || state.ready.len().is_multiple_of(BATCH);
        drop(state);
        if must_wake {
            self.wake_writer();
        }
    }

    /// Ends a doze. It takes no lock.
    pub fn wake_writer(&self) {
        self.alarm.notify_one();
    }

    pub fn retire_writers(&self, count: usize) {
        lock(&self.state).surplus += count;
        self.alarm.notify_all();
    }

    /// Returns when this writer is retired. `is_urgent` says that the process is about to fork or exit.
    pub fn serve(&self, is_urgent: impl Fn() -> bool) {
        let (mut state, mut has_dozed) = (lock(&self.state), false);
        loop {
            if !state.stalled.is_empty() && clock::now() >= state.retry_at {
                let stalled = std::mem::take(&mut state.stalled);
                state.ready.extend(stalled);
                state.retry_at = clock::now() + RETRY_NANOS;
            }
            if let Some(outbox) = state.ready.pop_front() {
                drop(state);
                let next = outbox.take_turn(is_urgent());
                (state, has_dozed) = (lock(&self.state), false);
                state.is_watched = true;
                match next {
                    Next::Nothing => {}
                    Next::SendAgain => state.ready.push_back(outbox),
                    Next::RetryLater => state.stalled.push(outbox),
                }
            } else if state.surplus > 0 && state.stalled.is_empty() {
                (state.surplus, state.is_watched) = (state.surplus - 1, false);
                return;
            } else if has_dozed && state.stalled.is_empty() {
                state.is_watched = false;
                (state, has_dozed) = (state.wait(&self.alarm), false);
            } else {
                (state, has_dozed) = (state.wait_at_most(&self.alarm, DOZE), true);
            }
        }
    }
}
