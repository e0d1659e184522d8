//! Slow callbacks, finished or not.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use gyre_page::{CallbackRecord, Figures, subject_name};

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
    /// `None` if the record is unused or torn.
    pub fn read(figures: &Figures, record: &CallbackRecord) -> Option<Self> {
        let recorded = record.read()?;
        let file = PathBuf::from(OsString::from_vec(recorded.file));
        // The page has the loader's name for the file, which may be relative, and only its start.
        let function = match file.canonicalize() {
            Ok(canonical) if file.is_absolute() => {
                Function { file: canonical, address: recorded.address_in_file }
            }
            _ => Some(Function::locate(figures.pid.get(), recorded.function))
                .filter(|located| located.file.is_absolute() || recorded.address_in_file == 0)
                .unwrap_or(Function { file, address: recorded.address_in_file }),
        };
        Some(Self {
            function,
            count: recorded.calls,
            total_time: recorded.total_time,
            longest: recorded.longest,
            started_at: recorded.started_at,
            subject: subject_name(recorded.subject),
            phase: phase_name(recorded.phase),
            has_returned: true,
        })
    }

    /// The callback that the loop is in, if it has run for `at_least` by `now`.
    pub fn running(figures: &Figures, now: u64, at_least: u64) -> Option<Self> {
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
            function: Function::locate(figures.pid.get(), callback.function),
        })
    }

    /// Such as "timer callback, timers phase".
    pub fn context(&self) -> String {
        format!("{} callback, {} phase", self.subject, self.phase)
    }

    pub fn ended_at(&self) -> u64 {
        self.started_at.saturating_add(self.longest)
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
