//! Start-up: the time from a thread's making a loop until it first runs one. Events wait meanwhile.
//!
//! A thread may make several loops, and never run some. Only its newest counts as starting up, and running
//! any ends that. Node is the exception: the top level of a script makes and runs a loop for each
//! `execSync`, while the loop that matters has still not run.

use std::cell::Cell;

use gyre_page::Figures;

use super::Monitor;
use crate::abi::HandleType::{UV_ASYNC, UV_NAMED_PIPE, UV_PROCESS, UV_TIMER};

#[derive(Clone, Copy)]
enum Progress {
    NoLoopYet,
    /// The time of making tells whether the page still describes that loop.
    Starting {
        figures: &'static Figures,
        created_at: u64,
    },
    Started,
}

thread_local! {
    static PROGRESS: Cell<Progress> = const { Cell::new(Progress::NoLoopYet) };
}

pub fn note_new_loop(figures: &'static Figures, is_node: bool, is_default: bool) {
    let created_at = figures.created_at.get();
    match PROGRESS.get() {
        Progress::Started => return,
        Progress::Starting { .. } if is_node && !is_default => return,
        _ => end_startup(created_at),
    }
    figures.startup.begin(created_at);
    PROGRESS.set(Progress::Starting { figures, created_at });
}

fn end_startup(now: u64) {
    // The child of a fork inherits its parent's progress.
    if let Progress::Starting { figures, created_at } = PROGRESS.replace(Progress::Started)
        && figures.created_at.get() == created_at
        && figures.process.pid.get() == u64::from(std::process::id())
    {
        figures.startup.end(now);
    }
}

impl Monitor {
    /// `uv_run` has returned without a turn, since there was nothing to do. So nothing waits for the loop.
    pub(super) fn note_empty_run(&self, now: u64) {
        let figures = self.figures();
        figures.startup.end(now);
        if figures.process.is_node.get() == 0 {
            end_startup(now);
        }
    }

    #[cold]
    pub(super) fn note_first_run(&self, now: u64) {
        let figures = self.figures();
        // Each loop that runs JavaScript has a check handle and an idle one.
        let mut kinds = self.event_loop.handles().map(|handle| handle.kind);
        let is_helper = figures.process.is_node.get() != 0
            && kinds.all(|kind| matches!(kind, UV_ASYNC | UV_NAMED_PIPE | UV_PROCESS | UV_TIMER));
        figures.is_helper.set(is_helper.into());
        figures.has_run.set(1);
        figures.startup.end(now);
        if !is_helper {
            end_startup(now);
        }
    }
}
