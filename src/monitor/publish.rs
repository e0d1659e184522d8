//! Giving each loop a page in shared memory, where `gyre` can read it even if the loop is stuck.

use std::sync::atomic::{AtomicU64, Ordering};

use gyre_page::{
    ARENA_VARIABLE, Arena, DEFAULT_STALL_THRESHOLD, Header, LoopPage, MAGIC, NEVER, VERSION, state,
    store_text,
};

use super::{Monitor, startup};
use crate::engine::Loop;
use crate::raw::Ptr;
use crate::raw::atomic::PerProcess;
use crate::sys::process_lock::ProcessLock;
use crate::sys::{self, clock, identity, settings};

/// A closed loop's page is left alone for this long if possible, so that `gyre watch` sees its last figures.
const LINGER: u64 = clock::NANOS_PER_SECOND / 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Publication {
    None,
    Page {
        page: Ptr<LoopPage>,
        header: Ptr<Header>,
    },
    /// In a forked child, which gets a page of its own only if it goes on to run the loop.
    Postponed,
}

/// What a monitored process keeps. A forked child shares its parent's arena.
struct Publisher {
    arena: &'static Arena,
    began_at: u64,
    /// As it was at the first loop, before the program could set a title.
    command_line: Vec<u8>,
    is_node: bool,
}

/// Holds `None` if the process is not monitored.
static PUBLISHER: PerProcess<Option<Publisher>> = PerProcess::new();
static LOOPS_PUBLISHED: AtomicU64 = AtomicU64::new(0);

/// Called for each new loop. Monitoring never makes `uv_loop_init` fail.
pub fn publish_if_asked(event_loop: Ptr<Loop>, is_default: bool) {
    if let Some(publisher) = publisher()
        && let Ok(monitor) = Monitor::of(event_loop)
        && let Some(page) = monitor.reconfigure(|| monitor.claim_page())
    {
        startup::note_new_loop(&page.figures, publisher.is_node, is_default);
    }
}

/// Called as the process exits. The time that it then takes to go is not a stall.
pub fn note_exit() {
    let Some(Some(publisher)) = PUBLISHER.get() else { return };
    let now = clock::now();
    own_live_pages(publisher.arena).for_each(|page| page.figures.ended_at.set(now));
}

fn publisher() -> Option<&'static Publisher> {
    if let Some(publisher) = PUBLISHER.get() {
        return publisher.as_ref();
    }
    // An unmonitored process allocates nothing here.
    let is_asked = settings::text(c"GYRE_MONITOR").is_some() && !sys::is_privileged();
    if !is_asked {
        return None;
    }
    let set_up = || {
        let arena = find_or_create_arena()?;
        let is_node = sys::executable_name().starts_with(b"node");
        Some(Publisher { arena, began_at: clock::now(), command_line: sys::command_line(), is_node })
    };
    // A second thread would make a second arena, or take the first one's page for one from before exec.
    static SETTING_UP: ProcessLock<()> = ProcessLock::new(());
    SETTING_UP.with(|()| PUBLISHER.get().unwrap_or_else(|| PUBLISHER.install(Box::new(set_up())))).as_ref()
}

fn find_or_create_arena() -> Option<&'static Arena> {
    settings::switch(c"GYRE_MONITOR").filter(|&on| on)?;
    // The `gyre run` that started an ancestor may be long gone, or out of reach, so a failure is no error.
    let is_ours = |arena: &Arena| (arena.header.magic.get(), arena.header.version.get()) == (MAGIC, VERSION);
    if let Some(arena) = settings::text(ARENA_VARIABLE).and_then(|path| sys::open_arena(&path, is_ours).ok())
    {
        // Any page with our id is from before an exec.
        own_live_pages(arena)
            .for_each(|page| _ = change_state(page, state::LIVE, closed_state(&arena.header)));
        return Some(arena);
    }
    let created =
        sys::create_arena().inspect(|arena| arena.header.initialise(DEFAULT_STALL_THRESHOLD, false));
    let warn = |error: &crate::abi::Error| {
        let cause = sys::explain(*error);
        settings::warn(format_args!("GYRE_MONITOR is set, but shared memory cannot be made: {cause}"));
    };
    created.inspect_err(warn).ok()
}

fn this_process() -> u64 {
    std::process::id().into()
}

/// Processes in other PID namespaces may have the same id.
fn own_live_pages(arena: &Arena) -> impl Iterator<Item = &LoopPage> {
    let us = (this_process(), sys::pid_namespace());
    let used = arena.pages.iter().take(arena.header.pages_used.load(Ordering::Acquire) as usize);
    used.filter(move |page| {
        let process = &page.figures.process;
        page.state.load(Ordering::Acquire) == state::LIVE
            && (process.pid.get(), process.pid_namespace.get()) == us
    })
}

fn closed_state(header: &Header) -> u64 {
    if header.has_collector.get() != 0 { state::CLOSED } else { state::FREE }
}

fn change_state(page: &LoopPage, from: u64, to: u64) -> bool {
    page.state.compare_exchange(from, to, Ordering::AcqRel, Ordering::Relaxed).is_ok()
}

fn claim(arena: &'static Arena, pid_namespace: u64, now: u64) -> Option<&'static LoopPage> {
    let has_collector = arena.header.has_collector.get() != 0;
    let is_forgotten = |page: &LoopPage| has_collector || now.abs_diff(page.figures.ended_at.get()) >= LINGER;
    let is_abandoned = |page: &LoopPage| {
        let process = &page.figures.process;
        !has_collector
            && process.pid_namespace.get() == pid_namespace
            && !process.pid.get().try_into().is_ok_and(identity::process_exists)
    };
    let take = |from, may_take: &dyn Fn(&LoopPage) -> bool| {
        arena.pages.iter().position(|page| may_take(page) && change_state(page, from, state::CLAIMED))
    };
    let index = take(state::FREE, &is_forgotten)
        .or_else(|| take(state::FREE, &|_| true))
        .or_else(|| take(state::LIVE, &is_abandoned))?;
    arena.header.pages_used.fetch_max(index as u64 + 1, Ordering::Release);
    Some(&arena.pages[index])
}

impl Monitor {
    fn claim_page(&self) -> Option<&'static LoopPage> {
        self.publication.set(Publication::None);
        let (publisher, pid_namespace, now) = (publisher()?, sys::pid_namespace(), clock::now());
        let header = &publisher.arena.header;
        let Some(page) = claim(publisher.arena, pid_namespace, now) else {
            header.loops_missed.fetch_add(1, Ordering::Relaxed);
            return None;
        };
        let (figures, process) = (&page.figures, &page.figures.process);
        sys::clear_figures(figures);
        process.pid.set(this_process());
        process.pid_namespace.set(pid_namespace);
        process.began_at.set(publisher.began_at);
        process.clock_offset.set(gyre_page::Process::read_clock_offset());
        process.is_node.set(publisher.is_node.into());
        store_text(&process.program, &sys::program_name());
        store_text(&process.command_line, &publisher.command_line);
        figures.number.set(LOOPS_PUBLISHED.fetch_add(1, Ordering::Relaxed));
        figures.address.set(self.event_loop.as_raw().addr() as u64);
        figures.thread.set(sys::thread_id());
        figures.stalls.set_held_since(NEVER);
        figures.phase_began_at.set(now);
        figures.created_at.set(now);
        page.state.store(state::LIVE, Ordering::Release);
        if header.tracer.get() != 0 && header.tracer_pid_namespace.get() == pid_namespace {
            sys::allow_tracer(header.tracer.get());
        }
        self.publication.set(Publication::Page { page: Ptr::to(page), header: Ptr::to(header) });
        Some(page)
    }

    pub(super) fn leave_parents_page(&self) {
        if let Publication::Page { page, .. } = self.publication.get()
            && page.figures.process.pid.get() != this_process()
        {
            self.publication.set(Publication::Postponed);
        }
    }

    #[inline]
    pub(super) fn publish_after_fork(&self) {
        if self.publication.get() == Publication::Postponed {
            self.claim_page();
        }
    }

    pub(super) fn withdraw_page(&self) {
        self.leave_parents_page();
        if let Publication::Page { page, header } = self.publication.get() {
            let now = clock::now();
            self.end_phase(now);
            self.publish_pool();
            page.figures.sampler.take_punctual(now, |delay, count| page.figures.delay.record(delay, count));
            page.figures.sampler.stop();
            page.figures.startup.end(now);
            page.figures.ended_at.set(now);
            change_state(&page, state::LIVE, closed_state(&header));
        }
    }
}
