//! Choosing which threads to sample at each look.

use super::source::Source;
use super::{Collector, Process};
use crate::sys;
use crate::text::MILLISECOND;

/// When very many loops stall at once, those that this leaves out go first at the next look.
const SAMPLING_BUDGET: u64 = 20 * MILLISECOND;

impl Collector {
    pub(super) fn sample(&mut self) {
        let (began_at, mut due) = (sys::now(), Vec::new());
        for (&inode, source) in &self.sources {
            let loops = source
                .loops
                .iter()
                .filter_map(|(&index, it)| Some((it.stalls.next_sample_at()?, inode, index)));
            due.extend(loops.filter(|&(at, ..)| at <= began_at));
        }
        due.sort_unstable();
        for (_, inode, index) in due.into_iter().take_while(|_| sys::now() - began_at < SAMPLING_BUDGET) {
            let Some(Source { arena, loops, .. }) = self.sources.get_mut(&inode) else { continue };
            let Some(followed) = loops.get_mut(&index) else { continue };
            let Some(process) = self.processes.get_mut(&followed.owner).filter(|it| !it.is_gone) else {
                continue;
            };
            let (figures, now) = (&arena.pages[index].figures, sys::now());
            if figures.ended_at.get() == 0 {
                process.is_gone = !followed.stalls.sample(figures, &process.owner, &mut self.context);
                process.seen_at = if process.is_gone { process.seen_at } else { now };
            }
        }
        self.sample_pools(began_at);
    }

    fn sample_pools(&mut self, began_at: u64) {
        for Source { arena, loops, .. } in self.sources.values_mut() {
            for (&index, followed) in loops {
                let Some(Process { owner, is_gone: false, .. }) = self.processes.get(&followed.owner) else {
                    continue;
                };
                if followed.pool.update(
                    &arena.pages[index].figures,
                    began_at,
                    self.context.settings.threshold,
                ) && sys::now() - began_at < 2 * SAMPLING_BUDGET
                    && !owner.script.is_launcher
                    && let Some(job) = followed.pool.sample(owner, &mut self.context.sampler)
                {
                    self.summary.pool_fillers.add(job);
                }
            }
        }
    }
}
