//! Following one loop's stalls: those that its page has recorded, and the one that is going on.

use gyre_page::{Figures, RecordedStall, StallKind, Stalls};

use super::suspect::Suspect;
use super::{Context, News};
use crate::figures::{Calls, WAITING, clock_of, kind_so_far, phase_name};
use crate::owner::Owner;
use crate::sys;
use crate::text::{MILLISECOND, SECOND, counted};

const SAMPLE_INTERVAL: u64 = 10 * MILLISECOND;
const LONGEST_SAMPLE_INTERVAL: u64 = 250 * MILLISECOND;
/// A stall that goes on is mentioned again each time it has grown by this factor.
pub const REMINDER_FACTOR: u64 = 10;

/// All moments are on the page's clock.
#[derive(Default)]
pub struct StallWatch {
    /// Those that have ended.
    pub count: u64,
    pub time: u64,
    /// Stalls that ended earlier are from before the command's time.
    since: u64,
    records_seen: u64,
    has_seen_startup: bool,
    suspect: Option<Suspect>,
    /// The start of the latest stall that has been dealt with.
    settled: u64,
    /// The callback that was running when the loop was last seen in a stall.
    pub last_callback: Option<Calls>,
}

/// A helper's loop is part of its thread's own, or of no interest, unless a callback blocks it.
fn matters(figures: &Figures, kind: StallKind) -> bool {
    figures.is_helper.get() == 0 || kind == StallKind::Callback
}

/// When the stall that began at `started_at` ended, if the page has recorded that.
fn end_of(figures: &Figures, started_at: u64) -> Option<u64> {
    if let Some((_, ended_at)) = figures.startup.read().filter(|it| it.0 == started_at) {
        return ended_at;
    }
    let count = figures.stalls.count();
    let mut recent =
        (count.saturating_sub(Stalls::REMEMBERED)..count).filter_map(|it| figures.stalls.read(it));
    recent.find(|it| it.started_at == started_at).map(|it| started_at.saturating_add(it.duration))
}

impl StallWatch {
    pub fn new(figures: &Figures, since: u64) -> Self {
        let is_old = figures.created_at.get() < since;
        let records_seen = if is_old { figures.stalls.count().saturating_sub(Stalls::REMEMBERED) } else { 0 };
        Self { since, records_seen, ..Self::default() }
    }

    /// How long the stall that is going on has lasted.
    pub fn blocked_for(&self) -> Option<u64> {
        self.suspect.as_ref().filter(|it| it.announced.is_some()).map(|it| it.duration)
    }

    pub fn next_sample_at(&self) -> Option<u64> {
        self.suspect.as_ref().map(|it| it.next_sample_at)
    }

    /// Reads only the page.
    pub fn update(&mut self, figures: &Figures, owner: &Owner, now: u64, context: &mut Context) {
        // It is read first, so that a stall that ends meanwhile is found among the records.
        let started_at = figures.held_since();
        if let Some((started_at, Some(ended_at))) = figures.startup.read()
            && !std::mem::replace(&mut self.has_seen_startup, true)
        {
            let duration = ended_at.saturating_sub(started_at);
            self.recorded(
                figures,
                owner,
                RecordedStall { started_at, duration, kind: StallKind::Startup, callback: None },
                context,
            );
        }
        self.read_records(figures, owner, context);
        if let Some(suspect) = self.suspect.as_ref().filter(|it| it.started_at != started_at || it.is_lost) {
            self.settled = suspect.started_at;
            self.settle(figures, owner, suspect.started_at != started_at, context);
        }
        let is_long = now.checked_sub(started_at).is_some_and(|it| it >= context.settings.threshold / 2);
        if is_long && started_at != self.settled && self.suspect.is_none() {
            let kind = kind_so_far(figures, started_at, now);
            self.suspect = matters(figures, kind).then(|| Suspect::new(figures, owner, started_at, kind));
        }
    }

    fn read_records(&mut self, figures: &Figures, owner: &Owner, context: &mut Context) {
        let count = figures.stalls.count();
        let mut unnamed = count.saturating_sub(std::mem::replace(&mut self.records_seen, count));
        for stall in (count - unnamed.min(Stalls::REMEMBERED)..count).filter_map(|it| figures.stalls.read(it))
        {
            unnamed -= 1;
            self.recorded(figures, owner, stall, context);
        }
        // If the page records shorter ones too, nothing is known of those that it has forgotten.
        if unnamed != 0 && context.page_threshold == context.settings.threshold {
            self.count = self.count.saturating_add(unnamed);
            self.time = self.time.saturating_add(unnamed.saturating_mul(context.settings.threshold));
            let who = owner.loop_id(figures).on_thread(&owner.thread_name(figures));
            context.news.push(News::Warning(format!(
                "{who} had {}, too fast to name",
                counted(unnamed, "more stall")
            )));
        }
    }

    fn recorded(&mut self, figures: &Figures, owner: &Owner, stall: RecordedStall, context: &mut Context) {
        let RecordedStall { started_at, duration, kind, callback } = stall;
        let is_news = started_at.saturating_add(duration) >= self.since && started_at != self.settled;
        if duration < context.settings.threshold || !is_news || !matters(figures, kind) {
            return;
        }
        let seen = self.suspect.take_if(|it| it.started_at == started_at);
        let mut suspect = seen.unwrap_or_else(|| Suspect::new(figures, owner, started_at, kind));
        (suspect.duration, suspect.kind) = (duration, kind);
        suspect.callback = callback.map(|callback| Calls::of(callback, owner.pid));
        self.conclude(figures, owner, suspect, true, context);
    }

    /// For a suspect that the page will not record. It is a stall only if it was seen to be one.
    fn settle(&mut self, figures: &Figures, owner: &Owner, is_over: bool, context: &mut Context) {
        if let Some(suspect) = self.suspect.take_if(|it| it.duration >= context.settings.threshold) {
            self.conclude(figures, owner, suspect, is_over, context);
        }
        self.suspect = None;
    }

    fn conclude(
        &mut self,
        figures: &Figures,
        owner: &Owner,
        suspect: Suspect,
        is_over: bool,
        context: &mut Context,
    ) {
        self.settled = suspect.started_at;
        let Some(stall) = suspect.describe(figures, owner, is_over, context) else { return };
        self.count = self.count.saturating_add(1);
        self.time = self.time.saturating_add(stall.duration);
        context.news.extend(context.sampler.take_notice().map(News::Notice));
        context.news.push(News::Ended { stall, was_announced: suspect.announced.is_some() });
    }

    /// The loop is no longer followed. `exited_at` is known if its process called `exit`.
    pub fn finish(
        &mut self,
        figures: &Figures,
        owner: &Owner,
        exited_at: Option<u64>,
        context: &mut Context,
    ) {
        if let Some((suspect, exited_at)) = self.suspect.as_mut().zip(exited_at) {
            suspect.duration = exited_at.saturating_sub(suspect.started_at);
            if suspect.callback.is_none() {
                suspect.callback = Calls::running(figures, owner.pid, exited_at, 0);
            }
        }
        self.settle(figures, owner, false, context);
    }

    /// Samples the suspect's thread. Returns false if the process turns out to be another program now.
    pub fn sample(&mut self, figures: &Figures, owner: &Owner, context: &mut Context) -> bool {
        let Some(suspect) = &mut self.suspect else { return true };
        let (threshold, so_far) =
            (context.settings.threshold, clock_of(figures, sys::now()).saturating_sub(suspect.started_at));
        let is_due = so_far >= suspect.announced.map_or(threshold, |it| it.saturating_mul(REMINDER_FACTOR));
        if suspect.verified.is_none_or(|it| so_far >= it.saturating_add(SECOND) || it < threshold && is_due) {
            if !owner.is_publishing() {
                return false;
            }
            suspect.verified = Some(so_far);
        }
        let is_ignored = suspect.kind == StallKind::Startup && context.settings.startup_grace.is_some();
        let wants_stack = phase_name(figures.phase.get()) != WAITING && !is_ignored;
        let place = owner.pid.zip(suspect.tid);
        // A process's first stack may take longer to read than the stall lasts. The cause is quick to get.
        if suspect.next_sample_at == 0
            && let Some(observation) = place.and_then(|(pid, tid)| context.sampler.observe(pid, tid, false))
            && figures.held_since() == suspect.started_at
        {
            suspect.profile.add(observation, suspect.kind, 1);
        }
        let Some(observation) = place.and_then(|(pid, tid)| context.sampler.observe(pid, tid, wants_stack))
        else {
            // The thread has ended, perhaps just after recording this stall.
            suspect.is_lost = true;
            return true;
        };
        let now = clock_of(figures, sys::now());
        let kind = kind_so_far(figures, suspect.started_at, now);
        let callback = figures.running.read().map(|callback| callback.started_at);
        let is_new_callback = callback != suspect.callback.as_ref().map(|it| it.started_at);
        let callback = (is_new_callback && (is_due || suspect.callback.is_none()))
            .then(|| Calls::running(figures, owner.pid, now, 0));
        // The loop may have moved on to innocent code while it was being looked at.
        if figures.held_since() != suspect.started_at || figures.ended_at.get() != 0 {
            if end_of(figures, suspect.started_at)
                .is_some_and(|it| clock_of(figures, observation.seen_by) < it)
            {
                suspect.profile.add(observation, suspect.kind, SAMPLE_INTERVAL / MILLISECOND);
            }
            return true;
        }
        (suspect.duration, suspect.kind) = (now.saturating_sub(suspect.started_at), kind);
        if let Some(callback) = callback.flatten() {
            self.last_callback = Some(callback.clone());
            suspect.callback = Some(callback);
        }
        let interval = (suspect.duration / 100).clamp(SAMPLE_INTERVAL, LONGEST_SAMPLE_INTERVAL);
        suspect.profile.add(observation, kind, interval / MILLISECOND);
        suspect.next_sample_at = sys::now() + interval.min(suspect.duration / 4);
        if is_due && let Some(stall) = suspect.describe(figures, owner, false, context) {
            context.news.extend(context.sampler.take_notice().map(News::Notice));
            let is_first = suspect.announced.replace(suspect.duration).is_none();
            context.news.push(if is_first { News::Began(stall) } else { News::Continues(stall) });
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recorded_stall_has_an_end() {
        let figures = Figures::default();
        figures.startup.begin(1);
        assert_eq!(end_of(&figures, 1), None);
        figures.startup.end(5);
        for started_at in [10, 20] {
            let kind = StallKind::Callback;
            figures.stalls.record(&RecordedStall { started_at, duration: 3, kind, callback: None });
        }
        assert_eq!([1, 10, 20, 30].map(|it| end_of(&figures, it)), [Some(5), Some(13), Some(23), None]);
    }
}
