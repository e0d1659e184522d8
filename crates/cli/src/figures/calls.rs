//! Slow callbacks, finished or not.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use gyre_page::{Figures, Recorded, subject_name};

use super::{increase, phase_name};
use crate::symbols::Function;

/// One or more calls of a function. The fields after `total_time` describe the longest.
#[derive(Clone)]
pub struct Calls {
    pub function: Function,
    pub count: u64,
    pub total_time: u64,
    pub longest: u64,
    pub started_at: u64,
    pub subject: &'static str,
    pub phase: &'static str,
    pub has_returned: bool,
}

impl Calls {
    /// `pid` is that of the process, if it could be found.
    pub fn of(recorded: Recorded, pid: Option<u32>) -> Self {
        // The page has only the start of a long path, and none if the process has no /proc.
        let file = PathBuf::from(OsString::from_vec(recorded.file));
        let located = pid.filter(|_| !file.exists()).and_then(|pid| Function::locate(pid, recorded.function));
        let function = located.unwrap_or_else(|| match file.is_absolute() {
            true => Function::in_file(file, recorded.offset_in_file),
            false => Function::generated(recorded.function),
        });
        Self {
            function,
            count: recorded.calls,
            total_time: recorded.total_time,
            longest: recorded.longest,
            started_at: recorded.started_at,
            subject: subject_name(recorded.subject),
            phase: phase_name(recorded.phase),
            has_returned: true,
        }
    }

    /// The callback that the loop is in, if it has run for `at_least` by `now`.
    pub fn running(figures: &Figures, pid: Option<u32>, now: u64, at_least: u64) -> Option<Self> {
        let callback = figures.running.read()?;
        let duration = now.checked_sub(callback.started_at).filter(|&duration| duration >= at_least)?;
        Some(Self {
            count: 1,
            total_time: duration,
            longest: duration,
            started_at: callback.started_at,
            subject: subject_name(callback.subject),
            phase: phase_name(figures.phase.get()),
            has_returned: false,
            function: pid
                .and_then(|pid| Function::locate(pid, callback.function))
                .unwrap_or(Function::generated(callback.function)),
        })
    }
}

/// The functions with the longest calls, worst first.
#[derive(Default)]
pub struct WorstCallbacks(Vec<Calls>);

impl WorstCallbacks {
    const MOST_KEPT: usize = 64;

    pub fn add(&mut self, mut calls: Calls) {
        if let Some(index) = self.0.iter().position(|known| known.function == calls.function) {
            let mut milder = self.0.remove(index);
            if milder.longest > calls.longest {
                std::mem::swap(&mut milder, &mut calls);
            }
            increase(&mut calls.count, milder.count);
            increase(&mut calls.total_time, milder.total_time);
        }
        self.0.insert(self.0.partition_point(|known| known.longest >= calls.longest), calls);
        self.0.truncate(Self::MOST_KEPT);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Calls> {
        self.0.iter()
    }
}
