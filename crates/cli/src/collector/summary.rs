//! All that the report needs, in bounded memory however long the run.

use std::cmp::Reverse;

use super::pool::PoolFillers;
use crate::figures::{Reading, Role, Totals, WorstCallbacks};
use crate::stall::Stall;

/// Of the loops that have ended, only this many of the busiest are kept apart.
const MOST_LOOPS: usize = 64;
const MOST_STALLS: usize = 1000;
const MOST_CULPRITS: usize = 256;

#[derive(Default)]
pub struct Summary {
    pub stall_threshold: u64,
    pub duration: u64,
    /// Whether any process made a loop, even one that never ran.
    pub has_seen_loop: bool,
    /// The busiest first.
    pub loops: Vec<Reading>,
    /// Launchers' and helpers', which are in no total.
    pub background_loops: Vec<Reading>,
    /// These two also cover the loops that were not kept.
    pub loop_count: u64,
    pub totals: Totals,
    pub loops_missed: u64,
    pub worst: WorstCallbacks,
    /// The longest, in the order that they ended.
    pub stalls: Vec<Stall>,
    /// The one that cost the most time first.
    pub culprits: Vec<Culprit>,
    pub pool_fillers: PoolFillers,
}

/// The stalls that blame one function for one cause.
pub struct Culprit {
    pub count: u64,
    pub total_time: u64,
    pub longest: Stall,
}

impl Summary {
    pub fn add_loop(&mut self, reading: Reading) {
        let list = if reading.role == Role::Program {
            self.loop_count += 1;
            self.totals.add(&reading.totals);
            &mut self.loops
        } else {
            &mut self.background_loops
        };
        list.push(reading);
        list.sort_by_cached_key(|it| Reverse(it.prominence()));
        list.truncate(MOST_LOOPS);
    }

    pub fn add_stall(&mut self, stall: &Stall) {
        let (stall, signature) = (Stall { samples: Vec::new(), ..stall.clone() }, stall.signature());
        match self.culprits.iter_mut().find(|it| it.longest.signature() == signature) {
            Some(culprit) => {
                culprit.count += 1;
                culprit.total_time = culprit.total_time.saturating_add(stall.duration);
                if stall.duration > culprit.longest.duration {
                    culprit.longest = stall.clone();
                }
            }
            None => {
                self.culprits.truncate(MOST_CULPRITS - 1);
                self.culprits.push(Culprit { count: 1, total_time: stall.duration, longest: stall.clone() });
            }
        }
        self.culprits.sort_by_key(|it| Reverse(it.total_time));
        self.stalls.push(stall);
        if self.stalls.len() > MOST_STALLS {
            let shortest = (0..self.stalls.len()).min_by_key(|&it| self.stalls[it].duration);
            self.stalls.remove(shortest.unwrap_or_default());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_of_stalls_keeps_the_longest_and_the_costliest() {
        let mut summary = Summary::default();
        summary.add_stall(&Stall::example("worst", 1_000_000));
        (0..3000).for_each(|it| summary.add_stall(&Stall::example(&format!("f{it}"), it % 100)));
        assert_eq!((summary.stalls.len(), summary.culprits.len()), (MOST_STALLS, MOST_CULPRITS));
        assert_eq!([&summary.stalls[0], &summary.culprits[0].longest].map(|it| it.duration), [1_000_000; 2]);
    }
}
