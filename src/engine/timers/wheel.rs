//! A hierarchical timing wheel that keeps start order and never pauses for long.
//!
//! A slot of level `n` covers `64^n` milliseconds. Each level has 128 slots: enough for the slot
//! above that the cursor is in, and for the one after it. So a slot can be moved down a level a
//! whole slot's time before it begins, a few thousand timers per iteration.
//!
//! A timer is inserted at the lowest level that reaches its deadline. Among timers with the same
//! deadline, those at higher levels therefore started earlier. Moving them down newest first, one
//! level at a time, to the front of their new slot, keeps every slot in start order.

use std::cell::Cell;

use crate::abi::Result;
use crate::raw::alloc::try_box;
use crate::raw::{Link, List, Ptr, embeds};
use crate::sys::clock::NANOS_PER_MILLI;

const BITS_PER_LEVEL: usize = 6;
const LEVELS: usize = 11;
const SLOTS: usize = 128;

const MOVES_PER_ADVANCE: usize = 2048;

/// A slot with no more timers than this is searched, rather than woken for in order to move it.
const FEW: usize = 8;
const MOST_SEARCHED_FOR_AN_EMBEDDER: usize = 1024;

#[repr(C)]
#[derive(Default)]
pub struct Deadline {
    link: Link,
    /// Nanoseconds past `millis`.
    fraction: Cell<u32>,
    slot: Cell<u16>,
    /// Whether it is in the heap of precise timers.
    pub(super) is_precise: Cell<bool>,
    pub millis: Cell<u64>,
}

embeds!(Deadline, link: Link);

impl Deadline {
    pub(super) fn set(&self, millis: u64, fraction: u64) {
        self.millis.set(millis);
        self.fraction.set(fraction as u32);
    }

    pub fn nanos(&self) -> u64 {
        self.millis.get().saturating_mul(NANOS_PER_MILLI).saturating_add(self.fraction.get().into())
    }

    pub(super) fn is_queued(&self) -> bool {
        self.link.is_linked()
    }
}

/// The `number`th slot of its level since the clock began.
#[derive(Clone, Copy)]
struct Slot {
    level: usize,
    number: u64,
}

impl Slot {
    fn holding(millis: u64, level: usize) -> Self {
        Self { level, number: millis >> (BITS_PER_LEVEL * level) }
    }

    fn plus(self, slots: i64) -> Self {
        Self { number: self.number.saturating_add_signed(slots), ..self }
    }

    fn begins(self) -> u64 {
        self.number << (BITS_PER_LEVEL * self.level)
    }

    fn index(self) -> usize {
        self.level * SLOTS + self.number as usize % SLOTS
    }
}

pub struct Wheel {
    /// No queued deadline is earlier than this millisecond.
    cursor: Cell<u64>,
    /// Whether slots are waiting to be moved down.
    is_behind: Cell<bool>,
    occupied_levels: Cell<u16>,
    occupied: [[Cell<u64>; 2]; LEVELS],
    slots: Box<[List<Deadline>; LEVELS * SLOTS]>,
}

impl Wheel {
    pub fn new() -> Result<Self> {
        Ok(Self {
            cursor: Cell::new(0),
            is_behind: Cell::new(false),
            occupied_levels: Cell::new(0),
            occupied: Default::default(),
            slots: try_box([const { List::new() }; _])?,
        })
    }

    #[inline]
    pub fn is_at(&self, now: u64) -> bool {
        now == self.cursor.get()
    }

    /// Whether the clock has stepped back.
    #[inline]
    pub fn is_past(&self, now: u64) -> bool {
        now < self.cursor.get()
    }

    #[inline]
    pub fn insert(&self, deadline: Ptr<Deadline>) {
        let (millis, cursor) = (deadline.millis.get(), self.cursor.get());
        let level = ((millis - cursor) | 1).ilog2() as usize / BITS_PER_LEVEL;
        let is_near = Slot::holding(millis, level).number - Slot::holding(cursor, level).number <= 1;
        self.occupy(deadline, level.saturating_sub(usize::from(is_near))).push_back(deadline);
    }

    /// Also takes a deadline out of the list that [`Self::advance`] moved it to.
    #[inline]
    pub fn remove(&self, deadline: Ptr<Deadline>) {
        deadline.link.unlink();
        self.vacate_if_empty(deadline.slot.get().into());
    }

    #[inline]
    fn occupy(&self, deadline: Ptr<Deadline>, level: usize) -> &List<Deadline> {
        let index = Slot::holding(deadline.millis.get(), level).index();
        deadline.slot.set(index as u16);
        self.occupied.as_flattened()[index / 64].update(|bits| bits | 1 << (index % 64));
        self.occupied_levels.update(|levels| levels | 1 << level);
        &self.slots[index]
    }

    #[inline]
    fn vacate_if_empty(&self, index: usize) {
        let is_empty = u64::from(self.slots[index].is_empty());
        self.occupied.as_flattened()[index / 64].update(|bits| bits & !(is_empty << (index % 64)));
    }

    fn occupancy(&self, level: usize) -> u128 {
        let [low, high] = &self.occupied[level];
        u128::from(high.get()) << 64 | u128::from(low.get())
    }

    /// The earliest occupied slot of each level, lowest level first.
    fn first_slots(&self) -> impl Iterator<Item = Slot> {
        let levels = self.occupied_levels.get();
        (0..LEVELS).take_while(move |level| levels >> level != 0).filter_map(|level| {
            let current = Slot::holding(self.cursor.get(), level);
            let ahead = self.occupancy(level).rotate_right((current.number % SLOTS as u64) as u32);
            if ahead == 0 {
                self.occupied_levels.update(|levels| levels & !(1 << level));
                return None;
            }
            Some(current.plus(ahead.trailing_zeros().into()))
        })
    }

    /// Moves every deadline up to the millisecond `now` to the back of `due`, in firing order.
    #[inline(always)]
    pub fn advance(&self, now: u64, due: &List<Deadline>) {
        let is_current = self.is_at(now) && self.slots[Slot::holding(now, 0).index()].is_empty();
        if !is_current || self.is_behind.get() {
            self.catch_up(now, due);
        }
    }

    #[inline(never)]
    fn catch_up(&self, now: u64, due: &List<Deadline>) {
        if self.is_past(now) {
            self.rewind(now, due);
        }
        // At equal times the higher level goes first, since it holds the older timers.
        let earliest = || self.first_slots().min_by_key(|slot| (slot.begins(), LEVELS - slot.level));
        while let Some(slot) = earliest().filter(|slot| slot.begins() <= now) {
            self.cursor.set(self.cursor.get().max(slot.begins()));
            if slot.level == 0 {
                due.append(&self.slots[slot.index()]);
                self.vacate_if_empty(slot.index());
            } else {
                self.move_down(slot, usize::MAX);
            }
        }
        self.cursor.set(now);

        let next_to_move = || self.first_slots().find(|slot| slot.level > 0 && slot.plus(-1).begins() <= now);
        let mut budget = MOVES_PER_ADVANCE;
        while let Some(slot) = next_to_move().filter(|_| budget > 0) {
            budget -= self.move_down(slot, budget);
        }
        self.is_behind.set(budget == 0);
    }

    /// Files every deadline anew, those in `due` too, after the clock has stepped back to `now`.
    #[cold]
    fn rewind(&self, now: u64, due: &List<Deadline>) {
        let all = List::new();
        all.append(due);
        self.catch_up(u64::MAX, &all);
        self.cursor.set(now);
        while let Some(deadline) = all.pop_front() {
            if deadline.millis.get() < now { due.push_back(deadline) } else { self.insert(deadline) }
        }
    }

    /// Returns how many were moved.
    fn move_down(&self, slot: Slot, most: usize) -> usize {
        let mut moved = 0;
        while moved < most
            && let Some(deadline) = self.slots[slot.index()].pop_back()
        {
            self.occupy(deadline, slot.level - 1).push_front(deadline);
            moved += 1;
        }
        self.vacate_if_empty(slot.index());
        moved
    }

    /// In nanoseconds: when a timer is due, or else when a crowded slot should start moving down.
    pub fn next_wake(&self) -> Option<u64> {
        let wake_for = |slot: Slot| {
            let is_alone = slot.level == 0 || self.slots[slot.plus(1).index()].is_empty();
            let exact = if is_alone { self.earliest_in(slot, FEW) } else { None };
            exact.unwrap_or(slot.plus(-1).begins().saturating_mul(NANOS_PER_MILLI))
        };
        self.first_slots().map(wake_for).min()
    }

    /// In nanoseconds: the earliest deadline, or a little before it if its slot is crowded.
    pub fn earliest(&self) -> Option<u64> {
        let earliest_in = |slot: Slot| {
            let exact = self.earliest_in(slot, MOST_SEARCHED_FOR_AN_EMBEDDER);
            exact.unwrap_or(slot.begins().saturating_mul(NANOS_PER_MILLI))
        };
        self.first_slots().map(earliest_in).min()
    }

    /// `None` if that would mean looking at more than `most` timers.
    fn earliest_in(&self, slot: Slot, most: usize) -> Option<u64> {
        let mut deadlines = self.slots[slot.index()].iter().map(|deadline| deadline.nanos());
        if slot.level == 0 {
            return deadlines.next();
        }
        deadlines.by_ref().take(most).min().filter(|_| deadlines.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::testing::Random;

    /// A span of any magnitude up to `2^bits`.
    fn span(random: &mut Random, bits: u64) -> u64 {
        let limit = 1 << random.below(bits);
        random.below(limit + 1)
    }

    #[test]
    fn fires_by_deadline_then_by_start() {
        for seed in 0..40 {
            let mut random = Random::new(seed);
            let (wheel, due) = (Wheel::new().unwrap(), List::new());
            let timers: Vec<_> = (0..6000).map(|_| Deadline::default()).collect();
            let (mut model, mut keys) = (BTreeMap::new(), vec![None; timers.len()]);
            let (mut now, mut starts, bits) = (span(&mut random, 40), 0, 8 + seed % 5 * 6);
            // Shared deadlines make slots crowded enough to be moved in several steps.
            let mut popular = now;
            for _ in 0..200 {
                wheel.advance(now, &due);
                while let Some(fired) = due.pop_front() {
                    let ((millis, _), index): ((u64, u64), usize) = model.pop_first().unwrap();
                    assert!(fired == Ptr::to(&timers[index]) && millis <= now, "seed {seed}");
                }
                let next = model.keys().next().map(|&(millis, _)| millis * NANOS_PER_MILLI);
                assert!(next.is_none_or(|next| next > now * NANOS_PER_MILLI), "seed {seed}");
                assert_eq!(wheel.next_wake().is_some(), next.is_some());
                assert!(wheel.next_wake() <= next && wheel.earliest() <= next, "seed {seed}");

                if popular <= now {
                    popular = now + span(&mut random, bits + 4);
                }
                for _ in 0..span(&mut random, 13) {
                    let index = random.below(timers.len() as u64) as usize;
                    let timer = Ptr::to(&timers[index]);
                    if keys[index].and_then(|key| model.remove(&key)).is_some() {
                        wheel.remove(timer);
                    }
                    let millis =
                        if random.below(4) > 0 { popular } else { now + span(&mut random, bits + 4) };
                    timer.set(millis, 0);
                    wheel.insert(timer);
                    starts += 1;
                    keys[index] = Some((millis, starts));
                    model.insert((millis, starts), index);
                }
                now += span(&mut random, bits);
                if random.below(20) == 0 {
                    now = now.saturating_sub(span(&mut random, bits + 4));
                }
            }
        }
    }

    #[test]
    fn moves_a_crowded_slot_in_bounded_steps_before_it_begins() {
        let (wheel, due) = (Wheel::new().unwrap(), List::new());
        let timers: Vec<_> = (0..10 * MOVES_PER_ADVANCE).map(|_| Deadline::default()).collect();
        for timer in &timers {
            timer.set(1000, 0);
            wheel.insert(Ptr::to(timer));
        }
        let wake = wheel.next_wake().unwrap() / NANOS_PER_MILLI;
        assert!(wake <= 1000 - 64);
        wheel.advance(wake, &due);
        assert_eq!(wheel.slots[Slot::holding(1000, 0).index()].iter().count(), MOVES_PER_ADVANCE);
    }
}
