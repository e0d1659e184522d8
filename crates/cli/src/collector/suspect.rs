//! A stall, or what is halfway to one. Sampling begins early so that the shortest stall has a stack.

use std::time::{Duration, SystemTime};

use gyre_page::{Figures, StallKind};
use gyre_stacks::Origin;

use super::Context;
use super::profile::Profile;
use crate::figures::{Calls, clock_of};
use crate::frames::{self, Stack};
use crate::owner::Owner;
use crate::stall::{Cause, Stall};
use crate::sys;
use crate::text::SECOND;

/// Node loads an ES module with the loop running, so its top level can be this much later.
const LONGEST_MODULE_LOADING: u64 = 10 * SECOND;

pub struct Suspect {
    pub started_at: u64,
    started_on_wall: SystemTime,
    /// As of when its thread was last seen alive.
    pub duration: u64,
    pub kind: StallKind,
    pub callback: Option<Calls>,
    pub tid: Option<u32>,
    thread: String,
    pub profile: Profile,
    pub next_sample_at: u64,
    pub is_lost: bool,
    /// Its duration when it was last mentioned, and when its process was last found to be publishing.
    pub announced: Option<u64>,
    pub verified: Option<u64>,
}

impl Suspect {
    pub fn new(figures: &Figures, owner: &Owner, started_at: u64, kind: StallKind) -> Self {
        let age = Duration::from_nanos(clock_of(figures, sys::now()).saturating_sub(started_at));
        Self {
            started_at,
            started_on_wall: SystemTime::now()
                .checked_sub(age)
                .unwrap_or(SystemTime::UNIX_EPOCH)
                .max(SystemTime::UNIX_EPOCH),
            duration: 0,
            kind,
            callback: None,
            tid: owner.tid(figures),
            thread: owner.thread_name(figures),
            profile: Profile::default(),
            next_sample_at: 0,
            is_lost: false,
            announced: None,
            verified: None,
        }
    }

    /// `None` if it is start-up, and that is to be left out.
    pub(super) fn describe(
        &self,
        figures: &Figures,
        owner: &Owner,
        is_over: bool,
        context: &mut Context,
    ) -> Option<Stall> {
        let (mut stack, mut culprit, mut cause) = self.profile.verdict();
        let (age, subject) = (
            self.started_at.saturating_sub(figures.created_at.get()),
            self.callback.as_ref().map(|it| it.subject),
        );
        let is_loading = age < LONGEST_MODULE_LOADING && subject == Some("fs") && is_in_module_loader(&stack);
        let kind = if is_loading { StallKind::Startup } else { self.kind };
        let is_early = |grace| kind == StallKind::Startup || age < grace;
        if self.announced.is_none() && context.settings.startup_grace.is_some_and(is_early) {
            return None;
        }
        if kind == StallKind::Overslept {
            cause = Cause::NoCpu;
        }
        let callback = self.callback.as_ref().filter(|_| stack.is_empty());
        if let Some(callback) = callback {
            let frame = context.names.frame(&callback.function);
            (stack, culprit) = (Stack::from([frame.clone()]), Some(frame));
        }
        let nobody = || {
            frames::named(
                if kind == StallKind::Startup { "(start-up)" } else { "(no callback)" },
                Origin::Runtime,
            )
        };
        Some(Stall {
            id: owner.loop_id(figures),
            tid: self.tid,
            thread: self.thread.clone(),
            started_at: self.started_on_wall,
            duration: self.duration,
            is_over,
            kind,
            cause,
            stack,
            callback_type: callback.map(|callback| callback.subject),
            culprit: culprit.unwrap_or_else(nobody),
            samples: self.profile.samples(),
        })
    }
}

fn is_in_module_loader(stack: &Stack) -> bool {
    stack
        .iter()
        .any(|frame| frame.file.as_ref().is_some_and(|file| file.starts_with("node:internal/modules/esm/")))
}
