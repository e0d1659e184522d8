//! The warnings on stderr, with repeats folded.

use std::collections::HashMap;

use crate::collector::News;
use crate::figures::LoopId;
use crate::output::line;
use crate::stall::{Signature, Stall};
use crate::text::{SECOND, counted, duration};

/// This many stalls are shown in a row, and after that one more for each `REFILL` that passes.
const BURST: u64 = 12;
const REFILL: u64 = 15 * SECOND;
const DIGEST_INTERVAL: u64 = 60 * SECOND;
/// A culprit is shown again after this long.
const MEMORY: u64 = 10 * 60 * SECOND;
/// A stall that is this many times longer than any that was shown is news, whoever is to blame.
const FAR_LONGER: u64 = 5;

#[derive(Default)]
pub struct Warnings {
    folds: bool,
    /// When each culprit was last shown.
    shown: HashMap<Signature, u64>,
    longest_shown: u64,
    /// The loops whose stall has been shown while it goes on, with what was blamed.
    open: HashMap<LoopId, Signature>,
    /// Each warning moves this on by `REFILL`. It may be at most a burst ahead of the clock.
    paid_until: u64,
    folded: Option<Folded>,
    has_explained: bool,
}

struct Folded {
    since: u64,
    count: u64,
    time: u64,
    longest: Stall,
}

impl Warnings {
    pub fn new(folds: bool) -> Self {
        Self { folds, ..Self::default() }
    }

    /// Whole lines, or nothing.
    pub fn text(&mut self, news: &News, now: u64) -> String {
        match news {
            News::Began(stall) | News::Continues(stall) => {
                let earlier = self.open.get(&stall.id).cloned();
                if earlier.is_none() && !self.admit_stall(stall, now) {
                    return String::new();
                }
                self.open.insert(stall.id.clone(), stall.signature());
                self.show(stall, true, earlier, now)
            }
            News::Ended { stall, .. } => match self.open.remove(&stall.id) {
                None if !self.admit_stall(stall, now) => self.fold(stall, now),
                earlier => self.show(stall, false, earlier, now),
            },
            News::Warning(message)
                if !self.folds || self.admit((without_figures(message), None, ""), now) =>
            {
                line(message)
            }
            News::Notice(message) => line(message),
            _ => String::new(),
        }
    }

    /// A line about the stalls that were folded, if one is due.
    pub fn digest(&mut self, now: u64) -> String {
        let Some(Folded { count, time, longest, .. }) =
            self.folded.take_if(|it| now - it.since >= DIGEST_INTERVAL)
        else {
            return String::new();
        };
        let (stalls, time) = (counted(count, "more stall"), duration(time));
        line(&format!(
            "{stalls} in the last minute, {time} in all. The longest: {}",
            longest.in_one_line(false)
        ))
    }

    fn admit_stall(&mut self, stall: &Stall, now: u64) -> bool {
        !self.folds || self.admit(stall.signature(), now) || stall.duration / FAR_LONGER > self.longest_shown
    }

    fn admit(&mut self, signature: Signature, now: u64) -> bool {
        self.shown.retain(|_, shown_at| now - *shown_at < MEMORY);
        if self.shown.is_empty() {
            self.longest_shown = 0;
        }
        let paid_until = self.paid_until.max(now) + REFILL;
        let is_admitted = !self.shown.contains_key(&signature) && paid_until <= now + BURST * REFILL;
        if is_admitted {
            self.paid_until = paid_until;
            self.shown.insert(signature, now);
        }
        is_admitted
    }

    /// The stack is left out if it has just been shown.
    fn show(&mut self, stall: &Stall, is_going_on: bool, earlier: Option<Signature>, now: u64) -> String {
        self.longest_shown = self.longest_shown.max(stall.duration);
        if self.folds {
            self.shown.insert(stall.signature(), now);
        }
        if earlier == Some(stall.signature()) {
            return line(&stall.in_one_line(is_going_on));
        }
        let (first, stack) = stall.in_full(is_going_on);
        stack.iter().fold(line(&first), |text, frame| text + "    " + frame + "\n")
    }

    fn fold(&mut self, stall: &Stall, now: u64) -> String {
        let folded = self.folded.get_or_insert_with(|| Folded {
            since: now,
            count: 0,
            time: 0,
            longest: stall.clone(),
        });
        folded.count += 1;
        folded.time = folded.time.saturating_add(stall.duration);
        if stall.duration > folded.longest.duration {
            folded.longest = stall.clone();
        }
        if std::mem::replace(&mut self.has_explained, true) {
            return String::new();
        }
        line("further stalls like these are counted, not shown (--all-warnings shows each)")
    }
}

fn without_figures(message: &str) -> String {
    let is_figure = |word: &&str| word.contains(|it: char| it.is_ascii_digit());
    message.split(' ').filter(|word| !is_figure(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warn(warnings: &mut Warnings, function: &str, duration: u64, now: u64) -> String {
        warnings.text(&News::Ended { stall: Stall::example(function, duration), was_announced: false }, now)
    }

    #[test]
    fn repeats_are_counted_unless_they_are_far_longer() {
        let mut warnings = Warnings::new(true);
        let said = [1, 1, 2, 6].map(|seconds| warn(&mut warnings, "f", seconds * SECOND, 0));
        assert_eq!(said.each_ref().map(|it| it.contains("was blocked")), [true, false, false, true]);
        assert!(said[1].contains("--all-warnings") && said[2].is_empty());
        assert_eq!(warnings.digest(DIGEST_INTERVAL - 1), "");
        assert!(warnings.digest(DIGEST_INTERVAL).contains("2 more stalls in the last minute, 3.0 s in all"));
        assert!(warn(&mut warnings, "f", SECOND, MEMORY).contains("was blocked"));
    }

    #[test]
    fn a_flood_of_different_culprits_is_limited() {
        let shown = |folds| {
            let mut warnings = Warnings::new(folds);
            (0..368)
                .filter(|it| warn(&mut warnings, &format!("f{it}"), SECOND, 0).contains("was blocked"))
                .count()
        };
        assert_eq!([shown(true), shown(false)], [BURST as usize, 368]);
    }
}
