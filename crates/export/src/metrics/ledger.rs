//! What has been shown of each loop, so that `sum(rate(...))` counts nothing twice.
//!
//! `rate()` counts what a series gains from one sample to the next. It never sees a series' first value,
//! nor what a loop did after its last sample. So when a loop ends, `loop="ended"` gains only what the
//! loop's own series could not tell: its last moments, or all of a life too short for two samples.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use super::DelayHistogram;
use super::families::{FAMILIES, Figures};
use crate::text::short_name;
use crate::{Loop, Stall, lock};

/// Series that are not a loop's stay for the whole run. Past these limits, the rest are `other`.
const MOST_SCRIPTS: usize = 64;
const MOST_CULPRITS: usize = 100;
const OTHER: &str = "other";

pub struct Ledger {
    /// Loops past this many are shown together, as `loop="other"`.
    most_rows: usize,
    accounts: Mutex<Accounts>,
}

/// Every series at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub rows: Vec<Row>,
    pub delays: BTreeMap<Script, DelayHistogram>,
    pub culprits: BTreeMap<Culprit, Tally>,
}

/// One loop's series, or the counters of many together.
pub struct Row {
    name: Arc<LoopName>,
    figures: Figures,
}

#[derive(Default)]
struct LoopName {
    number: String,
    /// Empty for many loops together.
    pid: String,
    script: Script,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Script {
    program: String,
    script: String,
    thread: &'static str,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Culprit {
    cause: &'static str,
    function: String,
    location: String,
    script: String,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub stalls: u64,
    pub time: u64,
}

type LoopKey = (u64, u64, u64);

#[derive(Default)]
struct Accounts {
    live: BTreeMap<LoopKey, Account>,
    ended: Figures,
    others: Option<Figures>,
    delays: BTreeMap<Script, DelayHistogram>,
    culprits: BTreeMap<Culprit, Tally>,
    snapshots: u64,
    /// While the live loops are being read, those that have ended since the reading began.
    just_ended: Option<BTreeSet<LoopKey>>,
}

/// A loop as it was last shown.
#[derive(Default)]
struct Account {
    /// `None` for one of the others. It is never changed, since that would begin new series.
    name: Option<Arc<LoopName>>,
    figures: Figures,
    delays: DelayHistogram,
    /// How many snapshots there were before its first.
    first_snapshot: u64,
}

impl Ledger {
    pub fn new(most_rows: usize) -> Self {
        Self { most_rows, accounts: Mutex::default() }
    }

    /// One thread at a time may call this. `live` runs with nothing locked.
    pub fn snapshot(&self, live: impl FnOnce() -> Vec<Loop>) -> Snapshot {
        lock(&self.accounts).just_ended = Some(BTreeSet::new());
        let live = live();
        let accounts = &mut *lock(&self.accounts);
        let just_ended = accounts.just_ended.take().unwrap_or_default();
        let mut named = accounts.live.values().filter(|account| account.name.is_some()).count();
        let (mut rows, mut shown) = (Vec::with_capacity(live.len().min(self.most_rows) + 2), BTreeSet::new());
        // Prometheus refuses two series with the same labels.
        for it in live.iter().filter(|it| !just_ended.contains(&key(it)) && shown.insert((it.pid, it.number)))
        {
            let account = accounts.live.entry(key(it)).or_insert_with(|| {
                let name = (named < self.most_rows).then(|| Arc::new(LoopName::of(it)));
                named += 1;
                Account { name, first_snapshot: accounts.snapshots, ..Account::default() }
            });
            account.count_delays(it, &mut accounts.delays);
            let gain = account.figures.advance(it);
            match &account.name {
                Some(name) => rows.push(Row { name: Arc::clone(name), figures: account.figures.clone() }),
                None => accounts.others.get_or_insert_default().add(&gain),
            }
        }
        rows.push(Row::of_many("ended", &accounts.ended));
        rows.extend(accounts.others.as_ref().map(|figures| Row::of_many(OTHER, figures)));
        accounts.snapshots += 1;
        Snapshot { rows, delays: accounts.delays.clone(), culprits: accounts.culprits.clone() }
    }

    pub fn end_loop(&self, ended: &Loop) {
        let accounts = &mut *lock(&self.accounts);
        let mut account = accounts.live.remove(&key(ended)).unwrap_or_default();
        account.count_delays(ended, &mut accounts.delays);
        // What came before the very first snapshot belongs to no interval, so it is left out.
        let began_since_first = account.first_snapshot != 0;
        if account.name.is_some() && began_since_first && accounts.snapshots == account.first_snapshot + 1 {
            account.figures = Figures::default();
        }
        accounts.ended.add(&account.figures.advance(ended));
        if let Some(just_ended) = accounts.just_ended.as_mut().filter(|it| it.len() < 4 * gyre_page::PAGES) {
            just_ended.insert(key(ended));
        }
    }

    pub fn count_stall(&self, stall: &Stall) {
        let (cause, culprits) = (stall.cause, &mut lock(&self.accounts).culprits);
        let culprit = Culprit {
            cause,
            function: short_name(&stall.culprit.function),
            location: short_name(&stall.culprit.location()),
            script: short_name(&stall.script),
        };
        let other =
            || Culprit { cause, function: OTHER.into(), location: String::new(), script: String::new() };
        let tally = entry_within(MOST_CULPRITS, culprits, culprit, other);
        *tally = Tally { stalls: tally.stalls + 1, time: tally.time.saturating_add(stall.duration) };
    }
}

fn key(of: &Loop) -> LoopKey {
    (of.pid, of.number, of.created_at)
}

fn entry_within<K: Ord, V: Default>(
    limit: usize,
    map: &mut BTreeMap<K, V>,
    key: K,
    other: impl FnOnce() -> K,
) -> &mut V {
    let key = if map.len() < limit || map.contains_key(&key) { key } else { other() };
    map.entry(key).or_default()
}

impl Account {
    fn count_delays(&mut self, now: &Loop, by_script: &mut BTreeMap<Script, DelayHistogram>) {
        let gain = self.delays.advance(&now.delays);
        if !now.is_auxiliary {
            let script = Script::of(now);
            let thread = script.thread;
            let other = || Script { program: OTHER.into(), script: OTHER.into(), thread };
            entry_within(MOST_SCRIPTS, by_script, script, other).add(&gain);
        }
    }
}

impl LoopName {
    fn of(it: &Loop) -> Self {
        Self { number: it.number.to_string(), pid: it.pid.to_string(), script: Script::of(it) }
    }
}

impl Row {
    fn of_many(name: &str, figures: &Figures) -> Self {
        Self {
            name: Arc::new(LoopName { number: name.into(), ..LoopName::default() }),
            figures: figures.clone(),
        }
    }

    /// The labels and the value of each of its series in `FAMILIES[family]`.
    pub fn series(&self, family: usize) -> impl Iterator<Item = (Vec<(&'static str, &str)>, f64)> {
        let (name, metric) = (&*self.name, &FAMILIES[family].metric);
        let figures =
            if name.pid.is_empty() && !metric.is_counter() { &[] } else { self.figures.starting_at(family) };
        FAMILIES[family].series().zip(figures).map(|(further, &figure)| {
            let own = [("loop", &*name.number), ("pid", &name.pid)];
            let mut labels = Vec::from_iter(own.into_iter().chain(name.script.labels()).chain(further));
            labels.sort_unstable_by_key(|&(key, _)| key);
            (labels, metric.value(figure))
        })
    }
}

impl Script {
    fn of(it: &Loop) -> Self {
        let thread = if it.is_on_main_thread { "main" } else { OTHER };
        Self { program: short_name(&it.program), script: short_name(&it.script), thread }
    }

    pub fn labels(&self) -> [(&'static str, &str); 3] {
        [("program", &self.program), ("script", &self.script), ("thread", self.thread)]
    }
}

impl Culprit {
    pub fn labels(&self) -> [(&'static str, &str); 4] {
        [
            ("cause", self.cause),
            ("culprit", &self.function),
            ("location", &self.location),
            ("script", &self.script),
        ]
    }
}
