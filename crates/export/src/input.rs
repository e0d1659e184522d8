//! The plain data that the command hands over. Times are in nanoseconds, and text may hold anything.

use std::time::SystemTime;

/// One loop's figures since it began.
#[derive(Clone, Debug, Default)]
pub struct Loop {
    /// With `number` and `created_at`, this tells the loop from every other.
    pub pid: u64,
    pub number: u64,
    /// On any clock.
    pub created_at: u64,
    pub program: String,
    /// Such as `server.js`. Empty if there is none.
    pub script: String,
    pub is_on_main_thread: bool,
    /// A launcher's loop, or a runtime's idle helper. Its samples would water down the delay histogram.
    pub is_auxiliary: bool,

    pub active_time: u64,
    pub idle_time: u64,
    /// In the order of `gyre_page::PHASES`.
    pub phase_times: [u64; gyre_page::PHASES.len()],
    pub iterations: u64,
    pub callbacks: u64,
    /// These two include a stall that is going on.
    pub stalls: u64,
    pub stall_time: u64,
    /// In the order of `gyre_page::JOB_KINDS`.
    pub jobs: [Jobs; gyre_page::JOB_KINDS.len()],
    pub delays: crate::DelayHistogram,

    /// Over the last minute or two: min, max, mean, standard deviation, p50, p90 and p99.
    pub recent_delay: [u64; 7],
    /// Over the same time, from zero to one.
    pub recent_utilization: f64,
    /// How long the stall that is going on has lasted. Zero if there is none.
    pub blocked_for: u64,
    pub pool_threads: u64,
    pub file_lane_threads: u64,
}

/// A loop's pool jobs of one kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jobs {
    pub queued: u64,
    pub running: u64,
    pub finished: u64,
    pub wait_time: u64,
    pub run_time: u64,
}

/// A stall that is over, or that was still going on when its loop or the run ended.
#[derive(Clone, Debug)]
pub struct Stall {
    pub started_at: SystemTime,
    pub duration: u64,
    pub pid: u64,
    pub program: String,
    pub script: String,
    /// The thread's name, as in the report.
    pub thread: String,
    /// `cpu`, `blocked`, `gc`, `no_cpu` or `unknown`.
    pub cause: &'static str,
    /// Where a `blocked` thread waited.
    pub system_call: Option<String>,
    /// The frame that is blamed. Without a stack, the callback's name.
    pub culprit: Frame,
    /// The commonest stack, innermost frame first. May be empty.
    pub stack: Vec<Frame>,
    /// Every stack that was seen, with how often. If this is empty, `stack` stands for the whole stall.
    pub samples: Vec<(Vec<Frame>, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    pub function: String,
    /// Empty if unknown. Best relative to the program's directory.
    pub file: String,
    pub line: Option<u32>,
    /// The program's own code, and not the runtime's or a dependency's.
    pub is_own: bool,
}

/// What the page says of the run as a whole.
#[derive(Clone, Debug, Default)]
pub struct RunSummary {
    /// Such as `node server.js`.
    pub title: String,
    pub duration: u64,
    pub stall_threshold: u64,
    pub loop_count: u64,
    pub delay_p99: u64,
    pub delay_max: u64,
    /// From zero to one.
    pub utilization: f64,
    pub advice: Vec<String>,
}

impl Frame {
    /// Such as `routes/users.js:6`. Empty if the file is unknown.
    pub(crate) fn location(&self) -> String {
        match self.line {
            Some(line) if !self.file.is_empty() => format!("{}:{line}", self.file),
            _ => self.file.clone(),
        }
    }
}

impl Stall {
    /// Such as `server.js[4312]`.
    pub(crate) fn process(&self) -> String {
        format!("{}[{}]", if self.script.is_empty() { &self.program } else { &self.script }, self.pid)
    }
}
