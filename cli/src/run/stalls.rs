//! Deciding when a loop deserves a warning.

use std::sync::atomic::Ordering;

use gyre_page::Figures;

use crate::figures::{Calls, LoopId, OUTSIDE, WAITING, phase_name};
use crate::symbols::Names;
use crate::text::{counted, duration};

/// A stall that goes on is mentioned again each time it has grown by this factor.
const REMINDER_FACTOR: u64 = 10;

pub enum Warning {
    Stall(LoopId, Calls),
    /// More stalls ended between two looks than a page remembers.
    Unnamed(LoopId, u64),
    /// The loop is overdue, though no one callback is to blame.
    Late {
        id: LoopId,
        by: u64,
        phase: &'static str,
        now_in: Option<Calls>,
    },
    Other(String),
}

impl Warning {
    pub fn describe(&self, names: &mut Names) -> String {
        match self {
            Self::Stall(id, call) => {
                let (time, name, context) =
                    (duration(call.longest), names.of(&call.function), call.context());
                if call.has_returned {
                    format!("{id} was blocked for {time} by {name} ({context})")
                } else {
                    format!("{id} is blocked, {time} so far, by {name} ({context})")
                }
            }
            Self::Unnamed(id, count) => {
                format!("{id} had {}, too fast to name", counted(*count, "more stall"))
            }
            Self::Late { id, by, phase, now_in } => {
                let cause = match (*phase, now_in) {
                    (OUTSIDE, _) => "it has work to do, but the program is outside uv_run".into(),
                    (WAITING, _) => "its thread is stopped, or is getting no CPU".into(),
                    (_, Some(call)) => {
                        format!(
                            "a run of shorter callbacks, now {} ({})",
                            names.of(&call.function),
                            call.context()
                        )
                    }
                    (_, None) => format!("a run of shorter callbacks in the {phase} phase"),
                };
                format!("{id} is {} late: {cause}", duration(*by))
            }
            Self::Other(message) => message.clone(),
        }
    }
}

/// What has been said about one loop.
#[derive(Default)]
pub struct StallWatch {
    stalls_seen: u64,
    /// The callback last found stalling, as it was at the last warning.
    pub ongoing: Option<Calls>,
    /// Lateness that began before this moment is put down to a stall.
    explained_until: u64,
    /// When the loop fell behind, and by how much at the last warning.
    late: (u64, u64),
}

impl StallWatch {
    /// The stalls that have ended since the last call.
    pub fn finished(&mut self, figures: &Figures) -> Vec<Warning> {
        let (stalls, ring) = (figures.stalls.0.load(Ordering::Acquire), &figures.recent_stalls);
        let new = stalls.saturating_sub(std::mem::replace(&mut self.stalls_seen, stalls));
        let remembered = stalls - new.min(ring.len() as u64)..stalls;
        let mut warnings = Vec::new();
        for call in remembered.filter_map(|number| Calls::read(figures, &ring[number as usize % ring.len()]))
        {
            self.explained_until = call.ended_at();
            warnings.push(Warning::Stall(LoopId::read(figures), call));
        }
        let unnamed = new - warnings.len() as u64;
        warnings.extend((unnamed != 0).then(|| Warning::Unnamed(LoopId::read(figures), unnamed)));
        warnings
    }

    /// What is holding the loop up at this moment, unless that has been said lately.
    pub fn current(&mut self, figures: &Figures, now: u64, threshold: u64) -> Option<Warning> {
        let started_at = figures.running.read().map(|callback| callback.started_at);
        let warned_at = self.ongoing.as_ref().filter(|call| Some(call.started_at) == started_at);
        let worth_saying = warned_at.map_or(threshold, |call| call.longest.saturating_mul(REMINDER_FACTOR));
        if let Some(call) = Calls::running(figures, now, worth_saying) {
            self.explained_until = now;
            self.ongoing = Some(call.clone());
            return Some(Warning::Stall(LoopId::read(figures), call));
        }
        // A callback that is well on the way to the threshold will soon be named instead.
        if started_at.is_some_and(|started_at| now.saturating_sub(started_at) >= threshold / 2) {
            return None;
        }
        let by = figures.sampler.clone().overdue(now);
        let since = (now - by).max(self.explained_until);
        let worth_saying = if since == self.late.0 { self.late.1.saturating_mul(REMINDER_FACTOR) } else { 0 };
        // A stall that has only just ended is named at the next look.
        let is_news = by >= worth_saying && figures.stalls.get() == self.stalls_seen;
        (is_news && now.saturating_sub(since) >= threshold).then(|| {
            self.late = (since, by);
            let (phase, now_in) =
                (phase_name(figures.phase.get()), Calls::running(figures, crate::sys::now(), 0));
            Warning::Late { id: LoopId::read(figures), by, phase, now_in }
        })
    }
}
