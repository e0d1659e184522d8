//! The samples of one stall, and what they add up to.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use gyre_page::StallKind;
use gyre_stacks::{Frame, State, Status};

use crate::frames::{self, Stack};
use crate::stall::Cause;
use crate::text::MILLISECOND;

/// Past this many, a new stack counts as an earlier one with the same culprit.
const MOST_STACKS: usize = 200;
const MOST_ENTRIES: usize = 2 * MOST_STACKS;
/// A runnable thread that gets less than one part in this many of a core is starved, not computing.
const STARVED_BELOW: u64 = 4;
/// The kernel counts CPU time in ticks, so a shorter time says nothing of starvation.
const SHORTEST_MEASURED: u64 = 30 * MILLISECOND;

#[derive(Default)]
pub struct Profile {
    entries: Vec<Entry>,
    /// When the thread was last seen, with its CPU time, if it was runnable.
    last_runnable: Option<(u64, u64)>,
    runnable_time: u64,
    cpu_time: u64,
}

struct Entry {
    /// Empty if only the thread's state could be read.
    stack: Stack,
    culprit: Option<Arc<Frame>>,
    cause: Cause,
    weight: u64,
}

impl Entry {
    fn function(&self) -> Option<(&str, Option<&str>)> {
        self.culprit.as_ref().map(|frame| (frame.function.as_str(), frame.file.as_deref()))
    }
}

pub struct Observation {
    pub at: u64,
    /// All that it says of the thread is from before this.
    pub seen_by: u64,
    pub status: Status,
    pub in_gc: bool,
    pub stack: Stack,
}

impl Profile {
    pub fn add(
        &mut self,
        Observation { at, status, in_gc, stack, .. }: Observation,
        kind: StallKind,
        weight: u64,
    ) {
        let runnable = (status.state == State::Running).then_some((at, status.cpu_time.as_nanos() as u64));
        if let (Some(before), Some(now)) = (std::mem::replace(&mut self.last_runnable, runnable), runnable) {
            self.runnable_time += now.0.saturating_sub(before.0);
            self.cpu_time += now.1.saturating_sub(before.1);
        }
        let cause = Cause::of(status.state, in_gc);
        let culprit = frames::culprit(frames::within_loop(&stack, kind)).cloned();
        let (new, count) = (Entry { stack, culprit, cause, weight }, self.entries.len());
        let is_alike = |entry: &&mut Entry| {
            entry.cause == cause
                && (entry.stack == new.stack || count >= MOST_STACKS && entry.function() == new.function())
        };
        match self.entries.iter_mut().find(is_alike) {
            Some(entry) => entry.weight += weight,
            None if count < MOST_ENTRIES => self.entries.push(new),
            None => {}
        }
    }

    /// The commonest stack of the function that is blamed most often, that frame, and the cause there.
    pub fn verdict(&self) -> (Stack, Option<Arc<Frame>>, Cause) {
        let mut entries = Vec::from_iter(&self.entries);
        if entries.iter().any(|entry| entry.culprit.is_some()) {
            entries.retain(|entry| entry.culprit.is_some());
        }
        keep_commonest(&mut entries, Entry::function);
        keep_commonest(&mut entries, |entry| entry.cause.name());
        keep_commonest(&mut entries, |entry| entry.cause);
        keep_commonest(&mut entries, |entry| &entry.culprit);
        let Some(commonest) = entries.iter().max_by_key(|entry| entry.weight) else {
            return (Stack::default(), None, Cause::Unknown);
        };
        let is_starved =
            self.runnable_time >= SHORTEST_MEASURED && self.cpu_time < self.runnable_time / STARVED_BELOW;
        let cause = if commonest.cause == Cause::Cpu && is_starved { Cause::NoCpu } else { commonest.cause };
        (commonest.stack.clone(), commonest.culprit.clone(), cause)
    }

    pub fn samples(&self) -> Vec<(Stack, u64)> {
        let with_stacks = self.entries.iter().filter(|entry| !entry.stack.is_empty());
        with_stacks.map(|entry| (entry.stack.clone(), entry.weight)).collect()
    }
}

fn keep_commonest<'a, K: Eq + Hash>(entries: &mut Vec<&'a Entry>, key: impl Fn(&'a Entry) -> K) {
    let mut weights = HashMap::<K, u64>::new();
    entries.iter().for_each(|entry| *weights.entry(key(entry)).or_default() += entry.weight);
    let commonest = entries.iter().map(|entry| key(entry)).max_by_key(|it| weights[it]);
    entries.retain(|entry| Some(key(entry)) == commonest);
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::frames::tests::stack;

    /// Samples 10 ms apart, of a thread that gets `percent` of a core.
    fn profile<'a>(samples: impl IntoIterator<Item = (&'a str, State)>, percent: u64) -> Profile {
        let mut profile = Profile::default();
        for (at, (words, state)) in (0..).step_by(10 * MILLISECOND as usize).zip(samples) {
            let cpu_time = Duration::from_nanos(at * percent / 100);
            let status = Status { name: String::new(), state, cpu_time, is_exiting: false, inner_tid: 1 };
            let observation =
                Observation { at, seen_by: at, status, in_gc: words.starts_with("gc "), stack: stack(words) };
            profile.add(observation, StallKind::Callback, 1);
        }
        profile
    }

    fn verdict(profile: &Profile) -> (String, &'static str) {
        let (_, culprit, cause) = profile.verdict();
        (culprit.map(|frame| frame.function.clone()).unwrap_or_default(), cause.name())
    }

    #[test]
    fn the_commonest_function_is_blamed_though_its_stacks_differ() {
        let waits = [("read first@a.js", State::Blocked(None)); 2];
        let computes = ["x second@a.js", "y second@a.js", "z second@a.js"].map(|it| (it, State::Running));
        assert_eq!(verdict(&profile(waits.into_iter().chain(computes), 100)), ("second".into(), "cpu"));
    }

    #[test]
    fn each_cause_is_told_apart() {
        for (words, state, percent, cause) in [
            ("f@a.js", State::Running, 50, "cpu"),
            ("f@a.js", State::Running, 10, "no_cpu"),
            ("f@a.js", State::Stopped, 0, "no_cpu"),
            ("f@a.js", State::Blocked(None), 0, "blocked"),
            ("gc f@a.js", State::Blocked(None), 0, "gc"),
            ("", State::Running, 100, "cpu"),
        ] {
            assert_eq!(verdict(&profile([(words, state); 10], percent)).1, cause);
        }
        assert_eq!(verdict(&Profile::default()).1, "unknown");
    }

    #[test]
    fn an_endless_stall_takes_bounded_memory_and_keeps_its_culprit() {
        let stacks =
            Vec::from_iter((0..3000).map(|it| format!("n{it} f{}@a.js", if it % 2 == 0 { 0 } else { it })));
        let profile = profile(stacks.iter().map(|it| (it.as_str(), State::Running)), 100);
        assert_eq!((profile.entries.len(), verdict(&profile).0), (MOST_ENTRIES, "f0".into()));
    }
}
