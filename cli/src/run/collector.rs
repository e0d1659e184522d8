//! Following every loop of a run, and freeing the pages of those that have ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use gyre_page::{Figures, PAGES, state};

use super::stalls::{StallWatch, Warning};
use crate::figures::{Calls, Reading, Totals, WorstCallbacks, flaw};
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
            if ![state::LIVE, state::CLOSED].contains(&page_state) {
                damage = damage.or(flaw(page).map(String::from));
                continue;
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
            damage = damage.or(flaw(page).map(String::from));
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
            damage.map(|it| format!("figures may be wrong, because the shared memory is damaged: {it}"));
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
        self.loops.sort_by_cached_key(|it| Reverse(it.prominence()));
        self.loops.truncate(MOST_LOOPS_KEPT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::Names;

    /// With one loop, which this process is waiting in.
    fn collector() -> Collector {
        let (arena, _) = SharedArena::create(SECOND).unwrap();
        let page = &arena.pages[0];
        page.figures.pid.set(std::process::id().into());
        page.figures.thread.set(1);
        page.state.store(state::LIVE, Ordering::Release);
        arena.header.pages_used.store(1, Ordering::Release);
        Collector::new(arena, SECOND, 0)
    }

    #[test]
    fn a_delay_is_recent_for_one_to_two_minutes() {
        let mut collector = collector();
        collector.arena.pages[0].figures.delay.record(SECOND, 1);
        let recent = [WINDOW - 1, WINDOW, 2 * WINDOW - 1, 2 * WINDOW].map(|now| {
            collector.poll(now);
            collector.snapshot(now).live[0].1.delays.max()
        });
        assert_eq!(recent, [SECOND, SECOND, SECOND, 0]);
        assert_eq!(collector.finish(2 * WINDOW).totals.delays.max(), SECOND);
    }

    #[test]
    fn damage_is_mentioned_once() {
        let tear = |arena: &SharedArena| {
            arena.pages[0].figures.slowest[0].sequence.set(1);
            arena.pages[0].state.store(state::CLOSED, Ordering::Release);
        };
        let cases: [(fn(&SharedArena), _); 3] = [
            (tear, "record is torn"),
            (|arena| arena.pages[0].state.store(77, Ordering::Release), "no known state"),
            (|arena| arena.header.magic.set(0), "not in Gyre's format"),
        ];
        for (damage, message) in cases {
            let mut collector = collector();
            damage(&collector.arena);
            let warnings: Vec<_> = [1, 2].into_iter().flat_map(|now| collector.poll(now)).collect();
            let [warning] = &warnings[..] else { panic!("{} warnings for {message}", warnings.len()) };
            assert!(warning.describe(&mut Names::default()).contains(message));
        }
    }
}
