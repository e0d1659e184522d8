//! One arena, and the loops that are followed in it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use gyre_page::{Figures, state};

use super::followed::Followed;
use crate::figures::flaw;
use crate::sys::SharedArena;

pub struct Source {
    pub arena: SharedArena,
    /// We made it, so every loop in it is of interest, and it is we who free the pages.
    pub is_ours: bool,
    /// By the index of their page.
    pub loops: BTreeMap<usize, Followed>,
    /// When the loop that was last seen in each page was made.
    seen: Vec<u64>,
    /// What it recorded before we lowered that.
    earlier_threshold: Option<u64>,
}

impl Source {
    pub fn new(arena: SharedArena, is_ours: bool, threshold: u64) -> Self {
        let earlier = arena.header.shortest_recorded.0.fetch_min(threshold, Ordering::Relaxed);
        let earlier_threshold = Some(earlier).filter(|&earlier| earlier > threshold);
        Self { arena, is_ours, loops: BTreeMap::new(), seen: Vec::new(), earlier_threshold }
    }

    /// The pages that have a loop which has not been seen before. It may have ended already.
    pub fn new_pages(&mut self) -> Vec<usize> {
        let pages = self.arena.used_pages();
        self.seen.resize(pages.len().max(self.seen.len()), 0);
        let is_new = |&index: &usize| {
            let is_ready = pages[index].state.load(Ordering::Acquire) != state::CLAIMED;
            let created_at = pages[index].figures.created_at.get();
            is_ready && created_at != 0 && std::mem::replace(&mut self.seen[index], created_at) != created_at
        };
        (0..pages.len()).filter(is_new).collect()
    }

    /// `None` if the page has gone to another loop.
    pub fn figures(&self, index: usize) -> Option<&Figures> {
        Some(&self.arena.pages[index].figures).filter(|figures| figures.created_at.get() == self.seen[index])
    }

    pub fn followed(&self) -> impl Iterator<Item = (&Figures, &Followed)> {
        self.loops.iter().filter_map(|(&index, followed)| Some((self.figures(index)?, followed)))
    }

    pub fn is_closed(&self, index: usize) -> bool {
        self.arena.pages[index].state.load(Ordering::Acquire) != state::LIVE
    }

    pub fn free(&self, index: usize) {
        if self.is_ours {
            self.arena.pages[index].state.store(state::FREE, Ordering::Release);
        }
    }

    /// A record seems torn while it is being written, so only the pages of closed loops are judged by that.
    pub fn damage(&self) -> Option<String> {
        let pages = self.arena.used_pages().iter();
        let mut settled = pages.filter(|page| page.state.load(Ordering::Acquire) != state::LIVE);
        self.arena
            .check_header()
            .err()
            .map(|it| it.to_string())
            .or_else(|| settled.find_map(flaw).map(String::from))
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.earlier_threshold.inspect(|&earlier| self.arena.header.shortest_recorded.set(earlier));
        if self.is_ours {
            self.arena.header.has_collector.set(0);
            self.arena.header.tracer.set(0);
        }
    }
}
