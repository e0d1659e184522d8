//! Looking at other processes' threads: at their stacks if we may, and otherwise at their state.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};

use gyre_stacks::{Error, Refusal, Runtime, Status, Target};

use super::profile::Observation;
use crate::frames::{Interner, Stack};
use crate::{process, sys};

/// What is known of a process's memory is kept for this many of those that were sampled last.
const MOST_TARGETS: usize = 32;
const MOST_NOTICES: usize = 16;

#[derive(Default)]
pub struct Sampler {
    reads_stacks: bool,
    targets: VecDeque<(u32, Target)>,
    interner: Interner,
    /// Why the latest sample has no stack, or only part of one.
    obstacle: Option<String>,
    said: BTreeSet<String>,
}

impl Sampler {
    pub fn new(reads_stacks: bool) -> Self {
        Self { reads_stacks, ..Self::default() }
    }

    /// `None` if the thread has ended, or is ending.
    pub fn observe(&mut self, pid: u32, tid: u32, wants_stack: bool) -> Option<Observation> {
        // Reading a stack may take long, and the CPU time is read first.
        let at = sys::now();
        let sample = (wants_stack && self.reads_stacks).then(|| self.sample(pid, tid)).flatten();
        let observation = match sample {
            Some(it) => {
                let age = it.copied_by.elapsed().as_nanos() as u64;
                let (seen_by, stack) = (sys::now().saturating_sub(age), self.interner.stack(it.frames));
                Observation { at, seen_by, status: it.status, in_gc: it.in_gc, stack }
            }
            None => {
                let status = Status::read(pid, tid).ok()?;
                let at = sys::now();
                Observation { at, seen_by: at, status, in_gc: false, stack: Stack::default() }
            }
        };
        Some(observation).filter(|it| !it.status.is_exiting)
    }

    fn sample(&mut self, pid: u32, tid: u32) -> Option<gyre_stacks::Sample> {
        if process::our_namespace().is_none() {
            self.obstacle = Some(without_stacks("/proc is another PID namespace's. Mount this one's"));
            return None;
        }
        let known =
            self.targets.iter().position(|it| it.0 == pid).and_then(|index| self.targets.remove(index));
        let (is_new, mut target) = (known.is_none(), known.map_or_else(|| Target::new(pid), |it| it.1));
        // A fault in one sample must not end the collecting. The target is dropped with what it knew.
        let (sample, runtime) =
            catch_unwind(AssertUnwindSafe(|| (target.sample(tid), is_new.then(|| target.runtime())))).ok()?;
        self.targets.push_front((pid, target));
        self.targets.truncate(MOST_TARGETS);
        match (&sample, runtime) {
            (Err(Error::Refused(refusal)), _) if !is_fellow_collector(refusal) => {
                self.obstacle = Some(without_stacks(refusal));
            }
            (Ok(_), Some(Ok(Runtime::Unknown(remedy)))) => self.obstacle = Some(remedy),
            _ => {}
        }
        sample.ok()
    }

    pub fn forget(&mut self, pid: u32) {
        self.targets.retain(|it| it.0 != pid);
    }

    /// What is in the way of stacks, unless that has been said before.
    pub fn take_notice(&mut self) -> Option<String> {
        self.obstacle.take().filter(|it| self.said.len() < MOST_NOTICES && self.said.insert(it.clone()))
    }
}

fn without_stacks(reason: impl std::fmt::Display) -> String {
    format!("stalls are named only by their callback, because {reason}")
}

/// Another `gyre` that watches the same process holds it only for an instant.
fn is_fellow_collector(refusal: &Refusal) -> bool {
    let executable = |pid: &str| std::fs::read_link(format!("/proc/{pid}/exe")).ok();
    matches!(refusal, Refusal::Traced(it) if !process::is_alive(*it) || executable(&it.to_string()) == executable("self"))
}
