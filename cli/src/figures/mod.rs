//! Private copies of what pages hold. A page can hold anything, so all arithmetic saturates.

mod calls;
mod delays;
mod jobs;

use std::fmt;
use std::sync::atomic::Ordering;

pub use calls::{Calls, WorstCallbacks};
pub use delays::Delays;
use gyre_page::{Figures, JOB_KINDS, LoopPage, PHASES, load_text, state};
pub use jobs::Jobs;

pub const OUTSIDE: &str = "outside";
pub const WAITING: &str = "waiting";

/// Which loop a page describes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopId {
    pub pid: u64,
    pub number: u64,
    pub created_at: u64,
    pub program: String,
}

impl LoopId {
    pub fn read(figures: &Figures) -> Self {
        Self {
            pid: figures.pid.get(),
            number: figures.number.get(),
            created_at: figures.created_at.get(),
            program: String::from_utf8_lossy(&load_text(&figures.program)).into(),
        }
    }
}

impl fmt::Display for LoopId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}[{}] loop {}", crate::text::printable(&self.program), self.pid, self.number)
    }
}

/// One loop at one moment.
#[derive(Clone)]
pub struct Reading {
    pub id: LoopId,
    pub is_on_main_thread: bool,
    pub pool_threads: u64,
    pub file_lane_threads: u64,
    pub pool_steals: u64,
    pub totals: Totals,
}

impl Reading {
    /// `None` for a loop that has never run.
    pub fn take(figures: &Figures, now: u64, stall_threshold: u64) -> Option<Self> {
        (figures.thread.get() != 0).then(|| Self {
            id: LoopId::read(figures),
            is_on_main_thread: figures.thread.get() == figures.pid.get(),
            pool_threads: figures.pool_threads.get(),
            file_lane_threads: figures.pool_file_threads.get(),
            pool_steals: figures.pool_steals.get(),
            totals: Totals::read(figures, now, stall_threshold),
        })
    }

    pub fn thread(&self) -> &'static str {
        if self.is_on_main_thread { "main" } else { "other" }
    }

    fn activity(&self) -> u64 {
        self.totals.active_time().max(self.totals.delays.max())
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
    /// These two include a stall that is going on.
    pub stalls: u64,
    pub stall_time: u64,
    pub jobs: [Jobs; JOB_KINDS.len()],
}

impl Totals {
    fn read(figures: &Figures, now: u64, stall_threshold: u64) -> Self {
        let mut totals = Self {
            delays: Delays::read(figures, now),
            phase_times: figures.phase_times.each_ref().map(|time| time.get()),
            iterations: figures.iterations.get(),
            callbacks: figures.callbacks.get(),
            stalls: figures.stalls.get(),
            stall_time: figures.stall_time.get(),
            jobs: figures.jobs.each_ref().map(Jobs::read),
        };
        if let Some(time) = totals.phase_times.get_mut(figures.phase.get() as usize) {
            increase(time, now.saturating_sub(figures.phase_began_at.get()));
        }
        let running_for = figures.running.read().map(|callback| now.saturating_sub(callback.started_at));
        if let Some(duration) = running_for.filter(|&duration| duration >= stall_threshold) {
            increase(&mut totals.stalls, 1);
            increase(&mut totals.stall_time, duration);
        }
        totals
    }

    pub fn add(&mut self, other: &Self) {
        self.delays.add(&other.delays);
        self.phase_times.iter_mut().zip(other.phase_times).for_each(|(time, more)| increase(time, more));
        increase(&mut self.iterations, other.iterations);
        increase(&mut self.callbacks, other.callbacks);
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
    let mut records = figures.recent_stalls.iter().chain(&figures.slowest);
    match page.state.load(Ordering::Acquire) {
        state::FREE | state::CLAIMED => None,
        state::LIVE | state::CLOSED if figures.phase.get() >= PHASES.len() as u64 => {
            Some("a loop is in no known phase")
        }
        state::LIVE | state::CLOSED => {
            records.any(|it| it.sequence.get() % 2 == 1).then_some("a callback's record is torn")
        }
        _ => Some("a page is in no known state"),
    }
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
