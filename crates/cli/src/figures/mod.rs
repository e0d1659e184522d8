//! Private copies of what pages hold. A page can hold anything, so all arithmetic saturates.

mod calls;
mod delays;
mod jobs;

use std::fmt;
use std::sync::atomic::Ordering;

pub use calls::{Calls, WorstCallbacks};
pub use delays::Delays;
use gyre_page::{Figures, JOB_KINDS, LoopPage, PHASES, StallKind, state};
pub use jobs::Jobs;

pub const OUTSIDE: &str = "outside";
pub const WAITING: &str = "waiting";

/// Which loop a page describes.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId {
    pub pid: u64,
    pub number: u64,
    pub created_at: u64,
    pub program: String,
    /// Empty if there is none.
    pub script: String,
}

impl LoopId {
    pub fn name(&self) -> &str {
        if self.script.is_empty() { &self.program } else { &self.script }
    }

    /// Such as `server.js[4312]`, or `server.js[4312] (thumbnailer thread)`.
    pub fn on_thread(&self, thread: &str) -> String {
        let thread = if thread == "main" { String::new() } else { format!(" ({thread} thread)") };
        format!("{}[{}]{thread}", self.name(), self.pid)
    }
}

impl fmt::Display for LoopId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}[{}] loop {}", self.name(), self.pid, self.number)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Program,
    /// In a process such as `npm start`.
    Launcher,
    /// One that Node keeps for itself.
    Helper,
}

impl Role {
    pub fn name(self) -> &'static str {
        ["program", "launcher", "helper"][self as usize]
    }
}

/// One loop at one moment.
#[derive(Clone)]
pub struct Reading {
    pub id: LoopId,
    pub role: Role,
    pub is_node: bool,
    pub is_on_main_thread: bool,
    pub thread_name: String,
    pub pool_threads: u64,
    pub file_lane_threads: u64,
    pub pool_steals: u64,
    pub has_writers: bool,
    pub totals: Totals,
}

impl Reading {
    /// `now` is on the page's clock. The thread's name and the count of stalls are for the caller to fill in.
    pub fn take(figures: &Figures, id: LoopId, role: Role, now: u64) -> Self {
        Self {
            id,
            role,
            is_node: figures.process.is_node.get() != 0,
            is_on_main_thread: figures.thread.get() == figures.process.pid.get(),
            thread_name: String::new(),
            pool_threads: figures.pool_threads.get(),
            file_lane_threads: figures.pool_file_threads.get(),
            pool_steals: figures.pool_steals.get(),
            has_writers: figures.writer_threads.get() != 0,
            totals: Totals::read(figures, now),
        }
    }

    pub fn who(&self) -> String {
        self.id.on_thread(&self.thread_name)
    }

    pub fn thread(&self) -> &'static str {
        if self.is_on_main_thread { "main" } else { "other" }
    }

    fn activity(&self) -> u64 {
        self.totals.active_time().max(self.totals.delays.max()).max(self.totals.stall_time)
    }

    /// Runtimes keep helper loops that do next to nothing.
    pub fn is_notable(&self) -> bool {
        self.activity() >= 5 * crate::text::MILLISECOND
    }

    /// Among quiet loops, the main thread's is the one that a user looks for.
    pub fn prominence(&self) -> impl Ord + use<> {
        (self.is_notable(), !self.is_notable() && self.is_on_main_thread, self.activity())
    }

    pub fn all_pool_threads(&self) -> u64 {
        self.pool_threads.saturating_add(self.file_lane_threads)
    }

    /// The share of the pool's time that this loop's jobs took.
    pub fn pool_saturation(&self) -> f64 {
        let capacity = sum(self.totals.phase_times).saturating_mul(self.all_pool_threads());
        share(self.totals.all_jobs().run_time, capacity)
    }
}

/// The figures that add up over time and across loops.
#[derive(Clone, Default)]
pub struct Totals {
    pub delays: Delays,
    pub phase_times: [u64; PHASES.len()],
    pub iterations: u64,
    pub callbacks: u64,
    pub sending_time: u64,
    /// These two include a stall that is going on.
    pub stalls: u64,
    pub stall_time: u64,
    pub jobs: [Jobs; JOB_KINDS.len()],
}

impl Totals {
    fn read(figures: &Figures, now: u64) -> Self {
        let mut totals = Self {
            delays: Delays::read(figures, now),
            phase_times: figures.phase_times.each_ref().map(|time| time.get()),
            iterations: figures.iterations.get(),
            callbacks: figures.callbacks.get(),
            sending_time: figures.sending_time.get(),
            stalls: 0,
            stall_time: 0,
            jobs: figures.jobs.each_ref().map(Jobs::read),
        };
        if let Some(time) = totals.phase_times.get_mut(figures.phase.get() as usize) {
            increase(time, now.saturating_sub(figures.phase_began_at.get()));
        }
        totals
    }

    pub fn add(&mut self, other: &Self) {
        self.delays.add(&other.delays);
        self.phase_times.iter_mut().zip(other.phase_times).for_each(|(time, more)| increase(time, more));
        increase(&mut self.iterations, other.iterations);
        increase(&mut self.callbacks, other.callbacks);
        increase(&mut self.sending_time, other.sending_time);
        increase(&mut self.stalls, other.stalls);
        increase(&mut self.stall_time, other.stall_time);
        self.jobs.iter_mut().zip(&other.jobs).for_each(|(jobs, more)| jobs.add(more));
    }

    /// Delays and phases from after `earlier` was read. The other figures stay as they are.
    pub fn since(&self, earlier: &Self) -> Self {
        let phase_times =
            std::array::from_fn(|it| self.phase_times[it].saturating_sub(earlier.phase_times[it]));
        Self { delays: self.delays.since(&earlier.delays), phase_times, ..*self }
    }

    pub fn phases(&self) -> impl Iterator<Item = (&'static str, u64)> {
        PHASES.into_iter().zip(self.phase_times)
    }

    pub fn active_phases(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.phases().filter(|(phase, _)| ![OUTSIDE, WAITING].contains(phase))
    }

    pub fn active_time(&self) -> u64 {
        sum(self.active_phases().map(|(_, time)| time))
    }

    pub fn idle_time(&self) -> u64 {
        self.phases().find(|&(phase, _)| phase == WAITING).map_or(0, |(_, time)| time)
    }

    pub fn utilisation(&self) -> f64 {
        share(self.active_time(), self.active_time().saturating_add(self.idle_time()))
    }

    pub fn jobs_by_kind(&self) -> impl Iterator<Item = (&'static str, Jobs)> {
        JOB_KINDS.into_iter().zip(self.jobs)
    }

    pub fn all_jobs(&self) -> Jobs {
        let mut all = Jobs::default();
        self.jobs.iter().for_each(|jobs| all.add(jobs));
        all
    }
}

/// What is plainly wrong with a page. A record also seems torn for the instant that it is being written.
pub fn flaw(page: &LoopPage) -> Option<&'static str> {
    let figures = &page.figures;
    match page.state.load(Ordering::Acquire) {
        state::FREE | state::CLAIMED => None,
        state::LIVE | state::CLOSED if figures.phase.get() >= PHASES.len() as u64 => {
            Some("a loop is in no known phase")
        }
        state::LIVE | state::CLOSED => figures.is_torn().then_some("a callback's record is torn"),
        _ => Some("a page is in no known state"),
    }
}

/// `now` as the loop's process has it, which may be in another time namespace.
pub fn clock_of(figures: &Figures, now: u64) -> u64 {
    now.wrapping_add(figures.process.clock_offset.get())
}

/// The kind of the hold-up that has lasted from `started_at` until `now`.
pub fn kind_so_far(figures: &Figures, started_at: u64, now: u64) -> StallKind {
    if matches!(figures.startup.read(), Some((_, None))) {
        return StallKind::Startup;
    }
    let duration = now.saturating_sub(started_at);
    let in_callback = figures.running.read().map_or(0, |callback| now.saturating_sub(callback.started_at));
    StallKind::of(
        duration,
        in_callback,
        if phase_name(figures.phase.get()) == WAITING { duration } else { 0 },
    )
}

pub fn phase_name(code: u64) -> &'static str {
    PHASES.get(code as usize).unwrap_or(&"unknown")
}

/// From zero to one.
pub fn share(part: u64, whole: u64) -> f64 {
    part.min(whole) as f64 / whole.max(1) as f64
}

pub fn sum(figures: impl IntoIterator<Item = u64>) -> u64 {
    figures.into_iter().fold(0, u64::saturating_add)
}

fn increase(figure: &mut u64, amount: u64) {
    *figure = figure.saturating_add(amount);
}
