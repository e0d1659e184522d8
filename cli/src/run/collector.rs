//! Following every loop of a run, and freeing the pages of those that have ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use gyre_page::{Figures, PAGES, state};

use super::stalls::{StallWatch, Warning};
use crate::figures::{Calls, Reading, Totals, WorstCallbacks};
use crate::process;
use crate::sys::SharedArena;
use crate::text::SECOND;

/// Of the loops that have ended, only this many of the busiest are kept apart.
const MOST_LOOPS_KEPT: usize = 64;
/// Recent figures cover between one and two of these, so a scrape each minute misses nothing.
const WINDOW: u64 = 60 * SECOND;

pub struct Collector {
    arena: SharedArena,
    /// By the index of their page.
    followed: BTreeMap<usize, Followed>,
    summary: Summary,
    started_at: u64,
    polled_at: u64,
    window_began_at: u64,
    has_reported_damage: bool,
    has_reported_no_room: bool,
}

#[derive(Default)]
struct Followed {
    watch: StallWatch,
    /// The totals when the previous window began, and when this one did.
    baselines: [Totals; 2],
}

/// The loops that have ended.
#[derive(Default)]
pub struct Summary {
    pub stall_threshold: u64,
    pub duration: u64,
    /// The busiest first.
    pub loops: Vec<Reading>,
    /// These two also cover the loops that were not kept.
    pub loop_count: u64,
    pub totals: Totals,
    pub loops_missed: u64,
    pub worst: WorstCallbacks,
}

pub struct Snapshot {
    /// Each with its totals over the last minute or two.
    pub live: Vec<(Reading, Totals)>,
    pub ended: Totals,
}

impl Collector {
    pub fn new(arena: SharedArena, stall_threshold: u64, now: u64) -> Self {
        Self {
            arena,
            followed: BTreeMap::new(),
            summary: Summary { stall_threshold, ..Summary::default() },
            started_at: now,
            polled_at: now,
            window_began_at: now,
            has_reported_damage: false,
            has_reported_no_room: false,
        }
    }

    pub fn poll(&mut self, now: u64) -> Vec<Warning> {
        let (mut warnings, threshold) = (Vec::new(), self.summary.stall_threshold);
        let mut damage = self.arena.check_header().err().map(|error| error.to_string());
        let mut alive = BTreeMap::new();
        for (index, page) in self.arena.used_pages().iter().enumerate() {
            let (figures, page_state) = (&page.figures, page.state.load(Ordering::Acquire));
            match page_state {
                state::FREE | state::CLAIMED => continue,
                state::LIVE | state::CLOSED => {}
                _ => {
                    damage = Some(format!("page {index} is in no known state"));
                    continue;
                }
            }
            let (pid, watch) = (figures.pid.get(), &mut self.followed.entry(index).or_default().watch);
            let is_live =
                page_state == state::LIVE && *alive.entry(pid).or_insert_with(|| process::is_alive(pid));
            warnings.extend(watch.finished(figures));
            let current = is_live.then(|| watch.current(figures, now, threshold)).flatten();
            // A loop also seems stuck if its process has gone on to another program.
            if is_live && (current.is_none() || process::may_be_publishing(pid)) {
                warnings.extend(current);
                continue;
            }
            let ended_at =
                if page_state == state::CLOSED { figures.phase_began_at.get() } else { self.polled_at };
            self.summary.add(figures, ended_at, watch);
            self.followed.remove(&index);
            page.state.store(state::FREE, Ordering::Release);
        }
        self.polled_at = now;
        self.move_window(now);
        warnings.extend(self.troubles(damage));
        warnings
    }

    /// Each is mentioned once.
    fn troubles(&mut self, damage: Option<String>) -> impl Iterator<Item = Warning> + use<> {
        let damage = damage.filter(|_| !std::mem::replace(&mut self.has_reported_damage, true));
        let damage =
            damage.map(|it| format!("the shared memory was overwritten ({it}); figures may be wrong"));
        self.summary.loops_missed = self.arena.header.loops_missed.load(Ordering::Relaxed);
        let no_room = (self.summary.loops_missed != 0
            && !std::mem::replace(&mut self.has_reported_no_room, true))
        .then(|| format!("some loops are not monitored, because there were more than {PAGES} at once"));
        damage.into_iter().chain(no_room).map(Warning::Other)
    }

    fn move_window(&mut self, now: u64) {
        if now.saturating_sub(self.window_began_at) < WINDOW {
            return;
        }
        self.window_began_at = now;
        for (&index, followed) in &mut self.followed {
            let reading = Reading::take(&self.arena.pages[index].figures, now, self.summary.stall_threshold);
            followed.baselines.rotate_left(1);
            followed.baselines[1] = reading.map(|reading| reading.totals).unwrap_or_default();
        }
    }

    pub fn snapshot(&self, now: u64) -> Snapshot {
        let live = self.followed.iter().filter_map(|(&index, followed)| {
            let reading = Reading::take(&self.arena.pages[index].figures, now, self.summary.stall_threshold)?;
            let recent = reading.totals.since(&followed.baselines[0]);
            Some((reading, recent))
        });
        Snapshot { live: live.collect(), ended: self.summary.totals.clone() }
    }

    /// Counts the loops of processes that outlive the program as they stand, and leaves them their pages.
    pub fn finish(&mut self, now: u64) -> Summary {
        for (index, followed) in std::mem::take(&mut self.followed) {
            self.summary.add(&self.arena.pages[index].figures, now, &followed.watch);
        }
        self.arena.header.has_collector.set(0);
        self.summary.duration = now.saturating_sub(self.started_at);
        std::mem::take(&mut self.summary)
    }
}

impl Summary {
    fn add(&mut self, figures: &Figures, ended_at: u64, watch: &StallWatch) {
        let Some(reading) = Reading::take(figures, ended_at, self.stall_threshold) else { return };
        for calls in figures.slowest.iter().filter_map(|record| Calls::read(figures, record)) {
            self.worst.add(calls);
        }
        if let Some(mut last) = Calls::running(figures, ended_at, self.stall_threshold) {
            // Only while the process lived could the function be found.
            if let Some(seen) = watch.ongoing.as_ref().filter(|seen| seen.started_at == last.started_at) {
                last.function = seen.function.clone();
            }
            self.worst.add(last);
        }
        self.loop_count += 1;
        self.totals.add(&reading.totals);
        self.loops.push(reading);
        self.loops.sort_by_cached_key(|it| Reverse(it.totals.active_time().max(it.totals.delays.max())));
        self.loops.truncate(MOST_LOOPS_KEPT);
    }
}
