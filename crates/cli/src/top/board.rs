//! What `gyre top` knows of each loop, brought up to date once per frame.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;

use gyre_page::{Figures, StallKind, Stalls, state};

use crate::figures::{Calls, LoopId, Reading, Role, Totals, clock_of, kind_so_far};
use crate::owner::Owner;
use crate::sys::SharedArena;

pub const HISTORY: usize = 60;
const MOST_STALLS: usize = 16;

#[derive(Default)]
pub struct Board {
    pub loops: BTreeMap<LoopId, Row>,
    /// By when they started, the latest first. They outlast their loops.
    pub stalls: BTreeMap<(Reverse<u64>, LoopId), StallRow>,
}

pub struct StallRow {
    /// On our clock. `None` while it goes on.
    pub ended_at: Option<u64>,
    pub duration: u64,
    pub kind: StallKind,
    pub callback: Option<Calls>,
}

pub struct Row {
    pub reading: Reading,
    /// Since the previous frame, or else since the loop was made.
    pub recent: Totals,
    /// The greatest delay of each frame, the latest last.
    pub delays: VecDeque<u64>,
}

impl Board {
    pub fn update<'a>(
        &mut self,
        arenas: impl IntoIterator<Item = &'a SharedArena>,
        is_shown: impl Fn(&Owner) -> bool,
        now: u64,
    ) {
        let mut earlier = std::mem::take(&mut self.loops);
        self.stalls.retain(|_, stall| stall.ended_at.is_some());
        for arena in arenas {
            let threshold = arena.header.stall_threshold.get();
            let live =
                arena.used_pages().iter().filter(|page| page.state.load(Ordering::Acquire) == state::LIVE);
            for figures in live.map(|page| &page.figures).filter(|figures| figures.ended_at.get() == 0) {
                let (owner, is_starting) =
                    (Owner::find(figures, arena.inode), matches!(figures.startup.read(), Some((_, None))));
                if !(is_starting || figures.has_run.get() != 0 && figures.is_helper.get() == 0)
                    || !is_shown(&owner)
                {
                    continue;
                }
                let mut reading =
                    Reading::take(figures, owner.loop_id(figures), Role::Program, clock_of(figures, now));
                reading.thread_name = owner.thread_name(figures);
                self.note_stalls(&owner, figures, now, threshold);
                let previous = earlier.remove(&reading.id);
                self.loops.insert(reading.id.clone(), Row::after(previous, reading));
            }
        }
        while self.stalls.len() > MOST_STALLS {
            self.stalls.pop_last();
        }
    }

    fn note_stalls(&mut self, owner: &Owner, figures: &Figures, now: u64, threshold: u64) {
        let (id, count, its_now) = (owner.loop_id(figures), figures.stalls.count(), clock_of(figures, now));
        let recorded =
            (count.saturating_sub(Stalls::REMEMBERED)..count).filter_map(|it| figures.stalls.read(it));
        for stall in recorded.filter(|stall| stall.duration >= threshold) {
            let started_at = stall.started_at.wrapping_sub(figures.process.clock_offset.get());
            self.stalls.entry((Reverse(started_at), id.clone())).or_insert_with(|| StallRow {
                ended_at: Some(started_at.saturating_add(stall.duration)),
                duration: stall.duration,
                kind: stall.kind,
                callback: stall.callback.map(|callback| Calls::of(callback, owner.pid)),
            });
        }
        let started_at = figures.held_since();
        if let Some(duration) = its_now.checked_sub(started_at).filter(|&duration| duration >= threshold) {
            let (kind, callback) =
                (kind_so_far(figures, started_at, its_now), Calls::running(figures, owner.pid, its_now, 0));
            // One that is going on stays at the top, however long ago it began.
            self.stalls
                .insert((Reverse(u64::MAX), id), StallRow { ended_at: None, duration, kind, callback });
        }
    }
}

impl Row {
    fn after(previous: Option<Self>, reading: Reading) -> Self {
        let Some(Self { reading: earlier, mut delays, .. }) = previous else {
            return Self { recent: reading.totals.clone(), reading, delays: VecDeque::new() };
        };
        let recent = reading.totals.since(&earlier.totals);
        delays.push_back(recent.delays.max());
        delays.drain(..delays.len().saturating_sub(HISTORY));
        Self { reading, recent, delays }
    }
}
