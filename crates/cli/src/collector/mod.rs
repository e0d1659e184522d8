//! Following loops, for `gyre run` and `gyre watch` alike.
//!
//! Each look reads the pages, which costs the programs nothing. Only a loop that is halfway to a stall,
//! or a saturated pool, has its threads sampled.

mod followed;
mod pool;
mod profile;
mod sampler;
mod sampling;
mod source;
mod stalls;
mod summary;
mod suspect;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use followed::Followed;
use gyre_page::{Figures, PAGES};
pub use pool::LONG_WAIT;
use sampler::Sampler;
use source::Source;
pub use summary::{Culprit, Summary};

use crate::discovery::{Finder, Scope};
use crate::figures::{Calls, Reading, Role, Totals, clock_of};
use crate::owner::{Owner, OwnerKey};
use crate::stall::Stall;
use crate::symbols::Names;
use crate::sys::SharedArena;
use crate::text::{MILLISECOND, SECOND};

/// Recent figures cover between one and two of these, so a scrape each minute misses nothing.
const WINDOW: u64 = 60 * SECOND;
const LIVENESS_INTERVAL: u64 = 250 * MILLISECOND;

#[derive(Clone, Copy)]
pub struct Settings {
    pub threshold: u64,
    pub reads_stacks: bool,
    /// If start-up is left out, how long after a loop's making that goes on.
    pub startup_grace: Option<u64>,
}

pub enum News {
    Began(Stall),
    Continues(Stall),
    Ended {
        stall: Stall,
        was_announced: bool,
    },
    LoopEnded(Box<Reading>),
    /// It may come again and again.
    Warning(String),
    /// This and an error come once.
    Notice(String),
    Error(String),
}

/// What following any loop needs.
struct Context {
    settings: Settings,
    /// The shortest stall that the arena at hand records.
    page_threshold: u64,
    sampler: Sampler,
    names: Names,
    news: Vec<News>,
}

struct Process {
    owner: Owner,
    is_wanted: bool,
    is_gone: bool,
    /// When it was last known to be alive.
    seen_at: u64,
}

pub struct Collector {
    /// By inode.
    sources: BTreeMap<u64, Source>,
    finder: Finder,
    processes: BTreeMap<OwnerKey, Process>,
    context: Context,
    summary: Summary,
    started_at: u64,
    window_began_at: u64,
    errors_said: Vec<String>,
}

impl Collector {
    /// Besides `ours`, it follows the arenas that the processes in `scope` have made for themselves.
    pub fn new(ours: Option<SharedArena>, scope: Scope, settings: Settings, now: u64) -> Self {
        let sampler = Sampler::new(settings.reads_stacks);
        Self {
            sources: ours
                .map(|it| (it.inode, Source::new(it, true, settings.threshold)))
                .into_iter()
                .collect(),
            finder: Finder::new(scope),
            processes: BTreeMap::new(),
            context: Context {
                settings,
                page_threshold: 0,
                sampler,
                names: Names::default(),
                news: Vec::new(),
            },
            summary: Summary { stall_threshold: settings.threshold, ..Summary::default() },
            started_at: now,
            window_began_at: now,
            errors_said: Vec::new(),
        }
    }

    pub fn look(&mut self, now: u64) -> Vec<News> {
        self.discover(now);
        for process in self.processes.values_mut() {
            if now.saturating_sub(process.seen_at) >= LIVENESS_INTERVAL && !process.is_gone {
                process.is_gone = !process.owner.is_alive();
                process.seen_at = if process.is_gone { process.seen_at } else { now };
            }
        }
        self.read_pages(now, false);
        self.sample();
        self.move_window(now);
        self.take_news()
    }

    /// Counts the loops that are still running as they stand, and leaves them their pages.
    pub fn finish(&mut self, now: u64) -> (Vec<News>, Summary) {
        self.read_pages(now, true);
        let news = self.take_news();
        self.sources.clear();
        self.summary.duration = now.saturating_sub(self.started_at);
        (news, std::mem::take(&mut self.summary))
    }

    /// How long to wait before the next look.
    pub fn pause(&self, now: u64) -> u64 {
        let usual = (self.context.settings.threshold / 4).clamp(2 * MILLISECOND, 25 * MILLISECOND);
        let samples = self
            .followed()
            .filter(|(figures, _)| figures.ended_at.get() == 0)
            .filter_map(|(_, followed)| followed.stalls.next_sample_at());
        samples.map(|at| at.saturating_sub(now)).fold(usual, u64::min).max(MILLISECOND)
    }

    pub fn is_deserted(&self) -> bool {
        self.finder.is_deserted()
    }

    /// Each loop that is running, with its totals over the last minute or two, and how long it has been stuck.
    pub fn live(&self, now: u64) -> impl Iterator<Item = (Reading, Totals, u64)> {
        self.of_programs().filter_map(move |(figures, followed)| {
            let reading = followed.reading(figures, moment(figures, now))?;
            let recent = reading.totals.since(&followed.baselines[0]);
            Some((reading, recent, followed.stalls.blocked_for().unwrap_or(0)))
        })
    }

    pub fn greatest_delay(&self, now: u64) -> u64 {
        let delays =
            self.of_programs().map(|(figures, _)| figures.sampler.clone().overdue(moment(figures, now)));
        delays.max().unwrap_or(0)
    }

    fn followed(&self) -> impl Iterator<Item = (&Figures, &Followed)> {
        self.sources.values().flat_map(Source::followed)
    }

    fn of_programs(&self) -> impl Iterator<Item = (&Figures, &Followed)> {
        self.followed().filter(|(figures, followed)| followed.role(figures) == Role::Program)
    }

    fn discover(&mut self, now: u64) {
        let publishes = |pid| self.processes.values().any(|it| it.owner.pid == Some(pid) && !it.is_gone);
        let found = self.finder.search(now, publishes, |inode| self.sources.contains_key(&inode));
        found.problems.into_iter().for_each(|problem| self.say_once(problem));
        let is_running_program = self.sources.values().any(|source| source.is_ours);
        // Under a second `gyre run` inside this one, each stall would be reported twice.
        let arenas = found
            .arenas
            .into_iter()
            .filter(|(_, it)| !is_running_program || it.header.has_collector.get() == 0);
        let threshold = self.context.settings.threshold;
        self.sources.extend(arenas.map(|(inode, arena)| (inode, Source::new(arena, false, threshold))));
    }

    fn read_pages(&mut self, now: u64, is_last: bool) {
        let mut sources = std::mem::take(&mut self.sources);
        for source in sources.values_mut() {
            self.context.page_threshold = source.arena.header.shortest_recorded.get();
            if let Some(damage) = source.damage() {
                self.say_once(format!(
                    "figures may be wrong, because the shared memory is damaged: {damage}"
                ));
            }
            source.new_pages().into_iter().for_each(|index| self.follow(source, index, now));
            let mut loops = std::mem::take(&mut source.loops);
            loops.retain(|&index, followed| self.update(source, index, followed, now, is_last));
            source.loops = loops;
        }
        sources.retain(|&inode, source| {
            source.is_ours || !source.loops.is_empty() || self.finder.is_held(inode)
        });
        let missed = sources.values().map(|source| source.arena.header.loops_missed.load(Ordering::Relaxed));
        self.summary.loops_missed = self.summary.loops_missed.max(crate::figures::sum(missed));
        if self.summary.loops_missed != 0 {
            self.say_once(format!(
                "some loops are not monitored, because there were more than {PAGES} at once"
            ));
        }
        self.sources = sources;
        let in_use =
            std::collections::BTreeSet::from_iter(self.followed().map(|(_, followed)| followed.owner));
        for (_, process) in self.processes.extract_if(.., |key, _| !in_use.contains(key)) {
            process.owner.pid.into_iter().for_each(|pid| self.context.sampler.forget(pid));
        }
    }

    fn follow(&mut self, source: &mut Source, index: usize, now: u64) {
        source.loops.remove(&index);
        let (figures, inode) = (&source.arena.pages[index].figures, source.arena.inode);
        let key = Owner::key(figures, inode);
        let process = self.processes.entry(key).or_insert_with(|| {
            let owner = Owner::find(figures, inode);
            let is_gone = !owner.is_alive();
            let is_wanted =
                source.is_ours || is_gone || owner.pid.is_some_and(|pid| self.finder.includes(pid));
            Process { owner, is_wanted, is_gone, seen_at: now }
        });
        let is_history = (process.is_gone || source.is_closed(index))
            && figures.created_at.get() < clock_of(figures, self.started_at);
        if source.is_ours || process.is_wanted && !is_history {
            self.summary.has_seen_loop |= !process.owner.script.is_launcher;
            source.loops.insert(index, Followed::new(figures, key, &process.owner, self.started_at));
        }
    }

    /// Returns whether the loop goes on.
    fn update(
        &mut self,
        source: &Source,
        index: usize,
        followed: &mut Followed,
        now: u64,
        is_last: bool,
    ) -> bool {
        let is_closed = source.is_closed(index);
        let (Some(figures), Some(process)) = (source.figures(index), self.processes.get_mut(&followed.owner))
        else {
            return false;
        };
        let (owner, exited_at) = (&process.owner, Some(figures.ended_at.get()).filter(|&it| it != 0));
        if (exited_at.is_some() && !is_closed || is_last) && !process.is_gone {
            process.is_gone = !owner.is_alive();
        }
        let now = moment(figures, if process.is_gone { process.seen_at } else { now });
        followed.update(figures, owner, now, &mut self.context);
        if !is_closed && !process.is_gone && !is_last {
            let lateness = followed.lateness(figures, now, self.context.settings.threshold);
            process.is_gone = lateness.is_some() && !owner.is_publishing();
            self.context.news.extend(lateness.filter(|_| !process.is_gone));
            return true;
        }
        followed.stalls.finish(figures, owner, exited_at, &mut self.context);
        if let Some(reading) = followed.reading(figures, now) {
            if reading.role == Role::Program {
                let calls =
                    figures.slowest.iter().filter_map(|record| Some(Calls::of(record.read()?, owner.pid)));
                calls
                    .chain(unfinished_call(figures, followed, now))
                    .for_each(|it| self.summary.worst.add(it));
                self.context.news.push(News::LoopEnded(Box::new(reading.clone())));
            }
            self.summary.add_loop(reading);
        }
        if is_closed || process.is_gone {
            source.free(index);
        }
        false
    }

    fn move_window(&mut self, now: u64) {
        if now.saturating_sub(self.window_began_at) < WINDOW {
            return;
        }
        self.window_began_at = now;
        for Source { arena, loops, .. } in self.sources.values_mut() {
            for (&index, followed) in loops {
                let figures = &arena.pages[index].figures;
                let reading = followed.reading(figures, moment(figures, now));
                followed.baselines.rotate_left(1);
                followed.baselines[1] = reading.map(|reading| reading.totals).unwrap_or_default();
            }
        }
    }

    fn take_news(&mut self) -> Vec<News> {
        for news in &self.context.news {
            if let News::Ended { stall, .. } = news {
                self.summary.add_stall(stall);
            }
        }
        std::mem::take(&mut self.context.news)
    }

    fn say_once(&mut self, error: String) {
        const MOST_ERRORS: usize = 32;
        if self.errors_said.len() < MOST_ERRORS && !self.errors_said.contains(&error) {
            self.errors_said.push(error.clone());
            self.context.news.push(News::Error(error));
        }
    }
}

/// `now` on the page's clock, which stands still once the loop has ended.
fn moment(figures: &Figures, now: u64) -> u64 {
    Some(figures.ended_at.get()).filter(|&it| it != 0).unwrap_or(clock_of(figures, now))
}

/// The stalled callback that a loop ended in. Its function could be found only while the process lived.
fn unfinished_call(figures: &Figures, followed: &Followed, now: u64) -> Option<Calls> {
    let started_at = figures.running.read()?.started_at;
    let call = followed.stalls.last_callback.clone().filter(|call| call.started_at == started_at)?;
    let duration = now.saturating_sub(started_at).max(call.longest);
    Some(Calls { total_time: duration, longest: duration, ..call })
}

#[cfg(test)]
mod tests;
