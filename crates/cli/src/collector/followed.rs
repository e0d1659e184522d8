//! What the collector keeps about one loop.

use gyre_page::Figures;

use super::pool::PoolWatch;
use super::stalls::{REMINDER_FACTOR, StallWatch};
use super::{Context, News};
use crate::figures::{LoopId, OUTSIDE, Reading, Role, Totals, clock_of, phase_name};
use crate::owner::{Owner, OwnerKey};
use crate::text::duration;

pub struct Followed {
    pub owner: OwnerKey,
    id: LoopId,
    /// Read while the thread lives, once the loop has run and so has its final name.
    thread: Option<String>,
    is_launcher: bool,
    pub stalls: StallWatch,
    pub pool: PoolWatch,
    /// When the loop fell behind outside `uv_run`, and by how much at the last warning.
    late: (u64, u64),
    /// The totals when the previous window began, and when this one did.
    pub baselines: [Totals; 2],
}

impl Followed {
    pub fn new(figures: &Figures, key: OwnerKey, owner: &Owner, since: u64) -> Self {
        Self {
            owner: key,
            id: owner.loop_id(figures),
            thread: None,
            is_launcher: owner.script.is_launcher,
            stalls: StallWatch::new(figures, clock_of(figures, since)),
            pool: PoolWatch::default(),
            late: (0, 0),
            baselines: Default::default(),
        }
    }

    pub fn role(&self, figures: &Figures) -> Role {
        match (self.is_launcher, figures.is_helper.get() != 0 && self.stall_count() == 0) {
            (true, _) => Role::Launcher,
            (false, true) => Role::Helper,
            (false, false) => Role::Program,
        }
    }

    pub fn stall_count(&self) -> u64 {
        self.stalls.count.saturating_add(self.stalls.blocked_for().is_some().into())
    }

    /// `None` for a loop that has neither run nor stalled. `now` is on the page's clock, as below.
    pub fn reading(&self, figures: &Figures, now: u64) -> Option<Reading> {
        (figures.has_run.get() != 0 || self.stall_count() != 0).then(|| {
            let mut reading = Reading::take(figures, self.id.clone(), self.role(figures), now);
            reading.thread_name = self.thread.clone().unwrap_or_else(|| reading.thread().into());
            reading.totals.stalls = self.stall_count();
            reading.totals.stall_time =
                self.stalls.time.saturating_add(self.stalls.blocked_for().unwrap_or(0));
            reading
        })
    }

    pub fn update(&mut self, figures: &Figures, owner: &Owner, now: u64, context: &mut Context) {
        if self.thread.is_none() && figures.has_run.get() != 0 {
            self.thread = Some(owner.thread_name(figures));
        }
        if !self.is_launcher {
            self.stalls.update(figures, owner, now, context);
        }
    }

    /// Time outside `uv_run` is no stall, since many programs run their loop only now and then.
    pub fn lateness(&mut self, figures: &Figures, now: u64, threshold: u64) -> Option<News> {
        let by = figures.sampler.clone().overdue(now);
        if phase_name(figures.phase.get()) != OUTSIDE || self.role(figures) != Role::Program {
            return None;
        }
        let worth_saying =
            if now - by == self.late.0 { self.late.1.saturating_mul(REMINDER_FACTOR) } else { threshold };
        (by >= worth_saying).then(|| {
            self.late = (now - by, by);
            let who = self.id.on_thread(self.thread.as_deref().unwrap_or("main"));
            News::Warning(format!(
                "{who} is {} late: it has work to do, but the program is outside uv_run",
                duration(by)
            ))
        })
    }
}
