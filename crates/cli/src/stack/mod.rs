//! `gyre stack`: where each loop of a process is at this moment, and what keeps it alive.

mod holders;
mod sockets;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use gyre_page::{Figures, state, subject_name};
use gyre_stacks::{Error, Language, Origin, Runtime, Sample, State, Status, Target};
use holders::Place;

use crate::discovery::{Finder, Scope};
use crate::figures::{Calls, Jobs, OUTSIDE, WAITING, clock_of, phase_name};
use crate::frames::{self, Interner};
use crate::output::{print, warn};
use crate::owner::Owner;
use crate::script::{Script, file_name};
use crate::symbols::Names;
use crate::text::{duration, printable, table};
use crate::{Failure, process, sys};

const MOST_FRAMES: usize = 30;
const NOT_MONITORED: &str =
    "It is not monitored. Start it with `gyre run` to see what keeps its loops alive.";
const ATTEMPTS: usize = 5;

pub fn stack(pid: u32, shows_all: bool) -> Result<(), Failure> {
    process::require(pid)?;
    sys::Signals::hold_stops();
    let mut printer =
        Printer { shows_all, target: Target::new(pid), problems: BTreeSet::new(), has_read_stack: false };
    let (found, mut paragraphs, mut loop_threads) =
        (Finder::find_all(Scope::Family(pid)), Vec::new(), BTreeSet::new());
    let mut children = BTreeSet::new();
    for arena in found.arenas.values() {
        let live = arena.used_pages().iter().filter(|page| page.state.load(Ordering::Acquire) == state::LIVE);
        for figures in live.map(|page| &page.figures) {
            let owner = Owner::find(figures, arena.inode);
            let is_starting = matches!(figures.startup.read(), Some((_, None)));
            let is_in_use = is_starting || figures.has_run.get() != 0 && figures.is_helper.get() == 0;
            let Some(its_pid) = owner.pid.filter(|_| (is_in_use || shows_all) && owner.is_publishing())
            else {
                continue;
            };
            if its_pid == pid {
                loop_threads.extend(owner.tid(figures));
                paragraphs.push(printer.one_loop(pid, figures, &owner));
            } else if Scope::Family(pid).includes(its_pid) {
                children.insert(format!("{}[{its_pid}]", printable(owner.loop_id(figures).name())));
            }
        }
    }
    let has_loops = !paragraphs.is_empty();
    let threads = gyre_stacks::threads(pid).map_err(|error| error.to_string())?;
    let others = threads.into_iter().filter(|tid| !loop_threads.contains(tid));
    paragraphs.extend(others.filter_map(|tid| printer.other_thread(pid, tid, !has_loops && tid == pid)));
    if !has_loops {
        let is_node = printer.target.runtime() == Ok(Runtime::Node);
        let place = holders::default_loop(pid).map(|address| Place {
            pid,
            address,
            is_node,
            now: sys::now(),
            jobs: Vec::new(),
        });
        match place.zip(paragraphs.first_mut()) {
            Some((place, main_thread)) => main_thread.extend(printer.holders(&place, "its default loop")),
            None if children.is_empty() => paragraphs.push(vec![NOT_MONITORED.into()]),
            None => {}
        }
    }
    if !children.is_empty() {
        paragraphs
            .push(vec![format!("Its descendants have loops too: {}", Vec::from_iter(children).join(", "))]);
    }
    if let Ok(Runtime::Unknown(remedy)) = printer.target.runtime() {
        printer.problems.insert(remedy);
    }
    if !has_loops && !printer.has_read_stack {
        let problem = printer.problems.pop_first().unwrap_or_else(|| Error::Gone.to_string());
        return Err(format!("cannot read the stacks of process {pid}: {problem}").into());
    }
    let text = Vec::from_iter(paragraphs.iter().map(|lines| lines.join("\n") + "\n")).join("\n");
    let written = print(&text);
    printer.problems.iter().chain(&found.problems).for_each(|problem| warn(problem));
    written
}

struct Printer {
    shows_all: bool,
    target: Target,
    problems: BTreeSet<String>,
    has_read_stack: bool,
}

impl Printer {
    fn one_loop(&mut self, pid: u32, figures: &Figures, owner: &Owner) -> Vec<String> {
        let (now, phase) = (clock_of(figures, sys::now()), phase_name(figures.phase.get()));
        let since = |moment| duration(now.saturating_sub(moment));
        let doing = match (figures.startup.read(), figures.running.read(), phase) {
            (Some((began_at, None)), ..) => format!("has been starting up for {}", since(began_at)),
            (_, Some(it), _) => {
                format!("has been in one {} callback for {}", subject_name(it.subject), since(it.started_at))
            }
            (_, None, WAITING) => {
                format!("has been waiting for events for {}", since(figures.phase_began_at.get()))
            }
            (_, None, OUTSIDE) => {
                format!("has been outside uv_run for {}", since(figures.phase_began_at.get()))
            }
            (_, None, _) => format!("is in its {phase} phase"),
        };
        let mut lines = vec![printable(&format!(
            "{} {doing}",
            owner.loop_id(figures).on_thread(&owner.thread_name(figures))
        ))];
        match owner
            .tid(figures)
            .filter(|_| phase != WAITING || self.shows_all)
            .and_then(|tid| self.sample(tid))
        {
            Some(sample) => {
                lines[0] += &format!(", and is {} in", activity(&sample.status, sample.in_gc));
                lines.extend(self.frames(sample));
            }
            None => lines.extend(
                Calls::running(figures, Some(pid), now, 0)
                    .map(|it| format!("    {}", Names::default().of(&it.function))),
            ),
        }
        let (address, jobs) = (figures.address.get(), figures.jobs.iter().map(Jobs::read).collect());
        lines.extend(self.holders(&Place { pid, address, is_node: owner.is_node, now, jobs }, "it"));
        lines
    }

    fn holders(&mut self, place: &Place, name: &str) -> Vec<String> {
        match holders::read(place) {
            Ok(holders) if holders.is_empty() => vec![format!("  Nothing else keeps {name} alive.")],
            Ok(holders) => {
                let rows = table(["", ""], holders).into_iter().skip(1).map(|line| format!("    {line}"));
                std::iter::once(format!("  What keeps {name} alive:")).chain(rows).collect()
            }
            Err(error) => {
                self.problems.insert(format!("cannot read what keeps a loop alive: {error}"));
                Vec::new()
            }
        }
    }

    /// A thread is shown if it is running an interpreter's code or the program's, or if `is_main`.
    fn other_thread(&mut self, pid: u32, tid: u32, is_main: bool) -> Option<Vec<String>> {
        let sample = self.sample(tid)?;
        let has = |test: &dyn Fn(&gyre_stacks::Frame) -> bool| sample.frames.iter().any(test);
        let is_of_note = has(&|it| {
            it.origin != Origin::Runtime
                || it.language != Language::Native
                || it.function.contains("SpinEventLoop")
        });
        if !(is_of_note || is_main || self.shows_all) {
            return None;
        }
        let arguments = Vec::from_iter(process::read(pid, "cmdline")?.split('\0').map(String::from));
        let script = Script::of(&arguments, self.target.runtime() == Ok(Runtime::Node)).name;
        let name = if script.is_empty() { file_name(&arguments[0]) } else { &script };
        let thread =
            if tid == pid { String::new() } else { format!(" thread {} ({tid})", sample.status.name) };
        // The innermost frames are the C library's, libuv's and the runtime's alone.
        let callees = sample
            .frames
            .iter()
            .take_while(|it| it.origin == Origin::Runtime && it.language == Language::Native);
        let is_idle = matches!(sample.status.state, State::Blocked(Some(call)) if call.to_string().starts_with("epoll"))
            && callees.count() == sample.frames.len();
        if is_idle && !self.shows_all {
            return Some(vec![printable(&format!("{name}[{pid}]{thread} is waiting for events"))]);
        }
        let heading =
            printable(&format!("{name}[{pid}]{thread} is {} in", activity(&sample.status, sample.in_gc)));
        Some([vec![heading], self.frames(sample)].concat())
    }

    fn sample(&mut self, tid: u32) -> Option<Sample> {
        let attempts = (0..ATTEMPTS).map(|_| self.target.sample(tid));
        match attempts.into_iter().find(|it| !matches!(it, Err(Error::Missed))).unwrap_or(Err(Error::Missed))
        {
            Ok(sample) => {
                self.has_read_stack = true;
                return Some(sample);
            }
            Err(Error::Gone) => {}
            Err(error) => _ = self.problems.insert(error.to_string()),
        }
        None
    }

    fn frames(&self, sample: Sample) -> Vec<String> {
        let lines = if self.shows_all {
            let rows = sample
                .frames
                .iter()
                .map(|it| [format!("{} ", it.function), frames::place(it).unwrap_or_default()]);
            table(["", ""], rows).split_off(1)
        } else {
            frames::folded(&Interner::default().stack(sample.frames), MOST_FRAMES)
        };
        lines.iter().map(|line| format!("    {line}")).collect()
    }
}

fn activity(status: &Status, in_gc: bool) -> String {
    match status.state {
        State::Stopped => "stopped".into(),
        _ => crate::stall::Cause::of(status.state, in_gc).activity().unwrap_or_default(),
    }
}
