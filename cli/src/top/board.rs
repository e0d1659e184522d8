//! What `gyre top` knows of each loop, brought up to date once per frame.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;

use gyre_page::{Figures, state};

use crate::figures::{Calls, LoopId, Reading, Totals};
use crate::sys::SharedArena;

pub const HISTORY: usize = 60;
const MOST_STALLS: usize = 16;

#[derive(Default)]
pub struct Board {
    pub loops: BTreeMap<LoopId, Row>,
    /// By when they started, the latest first. They outlast their loops.
    pub stalls: BTreeMap<(Reverse<u64>, LoopId), Calls>,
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
        is_shown: impl Fn(u64) -> bool,
        now: u64,
    ) {
        let mut earlier = std::mem::take(&mut self.loops);
        self.stalls.retain(|_, call| call.has_returned);
        for arena in arenas {
            let threshold = arena.header.stall_threshold.get();
            let live =
                arena.used_pages().iter().filter(|page| page.state.load(Ordering::Acquire) == state::LIVE);
            for figures in live.map(|page| &page.figures).filter(|figures| is_shown(figures.pid.get())) {
                let Some(reading) = Reading::take(figures, now, threshold) else { continue };
                self.note_stalls(&reading.id, figures, now, threshold);
                let previous = earlier.remove(&reading.id);
                self.loops.insert(reading.id.clone(), Row::after(previous, reading));
            }
        }
        while self.stalls.len() > MOST_STALLS {
            self.stalls.pop_last();
        }
    }

    fn note_stalls(&mut self, id: &LoopId, figures: &Figures, now: u64, threshold: u64) {
        let finished = figures.recent_stalls.iter().filter_map(|record| Calls::read(figures, record));
        for call in finished.chain(Calls::running(figures, now, threshold)) {
            // One that is going on stays at the top, however long ago it began.
            let order = if call.has_returned { call.started_at } else { u64::MAX };
            self.stalls.insert((Reverse(order), id.clone()), call);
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
