//! Holds back name lookups, so that stalled ones cannot take every thread.

use std::collections::VecDeque;

use super::queue::Entry;

#[derive(Default)]
pub struct Lookups {
    /// Queued for a worker, or running.
    admitted: usize,
    held: VecDeque<Entry>,
}

impl Lookups {
    pub fn hold(&mut self, lookup: Entry) {
        self.held.push_back(lookup);
    }

    /// The next lookup that may go to a lane of `threads`.
    pub fn admit(&mut self, threads: usize) -> Option<Entry> {
        if self.admitted >= threads.div_ceil(2) {
            return None;
        }
        self.held.pop_front().inspect(|_| self.admitted += 1)
    }

    pub fn finish_one(&mut self) {
        self.admitted -= 1;
    }

    /// Drops the tickets of cancelled lookups, and returns how many.
    pub fn drop_cancelled(&mut self) -> usize {
        let before = self.held.len();
        self.held.retain(|lookup| !lookup.ticket.is_cancelled());
        before - self.held.len()
    }

    pub fn held(&self) -> usize {
        self.held.len()
    }
}
