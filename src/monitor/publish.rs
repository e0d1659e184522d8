//! Giving each loop a page in shared memory, where `gyre` can read it even if the loop is stuck.

use std::sync::atomic::{AtomicU64, Ordering};

use gyre_page::{
    ARENA_VARIABLE, Arena, DEFAULT_STALL_THRESHOLD, LoopPage, MAGIC, VERSION, state, store_text,
};

use super::Monitor;
use crate::engine::Loop;
use crate::raw::Ptr;
use crate::raw::atomic::PerProcess;
use crate::sys::process_lock::ProcessLock;
use crate::sys::{self, clock, process, settings};

#[derive(Clone, Copy, PartialEq)]
pub enum Publication {
    None,
    Page {
        page: Ptr<LoopPage>,
        stall_threshold: u64,
    },
    /// In a forked child, which gets a page of its own only if it goes on to run the loop.
    Postponed,
}

/// Holds `None` if the process is not monitored. A forked child shares its parent's arena.
static ARENA: PerProcess<Option<&'static Arena>> = PerProcess::new();
static LOOPS_PUBLISHED: AtomicU64 = AtomicU64::new(0);

/// Called for each new loop. Monitoring never makes `uv_loop_init` fail.
pub fn publish_if_asked(event_loop: Ptr<Loop>) {
    if arena().is_some()
        && let Ok(monitor) = Monitor::of(event_loop)
    {
        monitor.reconfigure(|| monitor.claim_page());
    }
}

fn arena() -> Option<&'static Arena> {
    if let Some(&arena) = ARENA.get() {
        return arena;
    }
    // An unmonitored process allocates nothing here.
    let is_asked = settings::text(c"GYRE_MONITOR").is_some() && !sys::is_privileged();
    if !is_asked {
        return None;
    }
    // A second thread would make a second arena, or take the first one's page for one from before exec.
    static SETTING_UP: ProcessLock<()> = ProcessLock::new(());
    *SETTING_UP.with(|()| ARENA.get().unwrap_or_else(|| ARENA.install(Box::new(find_or_create_arena()))))
}

fn find_or_create_arena() -> Option<&'static Arena> {
    settings::switch(c"GYRE_MONITOR").filter(|&on| on)?;
    // The `gyre run` that started an ancestor may be long gone, so a failure to open is no error.
    if let Some(arena) = settings::text(ARENA_VARIABLE).and_then(|path| sys::open_arena(&path).ok())
        && (arena.header.magic.get(), arena.header.version.get()) == (MAGIC, VERSION)
    {
        close_pages_from_before_exec(arena);
        return Some(arena);
    }
    let created =
        sys::create_arena().inspect(|arena| arena.header.initialise(DEFAULT_STALL_THRESHOLD, false));
    let warn = |error: &crate::abi::Error| {
        let cause = std::io::Error::from_raw_os_error(-error.code());
        settings::warn(format_args!("GYRE_MONITOR is set, but shared memory cannot be made: {cause}"));
    };
    created.inspect_err(warn).ok()
}

fn this_process() -> u64 {
    std::process::id().into()
}

fn close_pages_from_before_exec(arena: &Arena) {
    let used = arena.pages.iter().take(arena.header.pages_used.load(Ordering::Acquire) as usize);
    for page in used.filter(|page| page.figures.pid.get() == this_process()) {
        change_state(page, state::LIVE, state::CLOSED);
    }
}

fn change_state(page: &LoopPage, from: u64, to: u64) -> bool {
    page.state.compare_exchange(from, to, Ordering::AcqRel, Ordering::Relaxed).is_ok()
}

fn claim(arena: &'static Arena) -> Option<&'static LoopPage> {
    let is_abandoned = |page: &LoopPage| {
        arena.header.has_collector.get() == 0 && !page.figures.pid.get().try_into().is_ok_and(process::exists)
    };
    let index = (arena.pages.iter().position(|page| change_state(page, state::FREE, state::CLAIMED)))
        .or_else(|| {
            arena
                .pages
                .iter()
                .position(|page| is_abandoned(page) && change_state(page, state::LIVE, state::CLAIMED))
        })?;
    arena.header.pages_used.fetch_max(index as u64 + 1, Ordering::Release);
    Some(&arena.pages[index])
}

impl Monitor {
    fn claim_page(&self) {
        self.publication.set(Publication::None);
        let Some(arena) = arena() else { return };
        let Some(page) = claim(arena) else {
            arena.header.loops_missed.fetch_add(1, Ordering::Relaxed);
            return;
        };
        let (figures, now) = (&page.figures, clock::now());
        sys::clear_figures(figures);
        figures.pid.set(this_process());
        store_text(&figures.program, &sys::program_name());
        figures.number.set(LOOPS_PUBLISHED.fetch_add(1, Ordering::Relaxed));
        figures.created_at.set(now);
        figures.phase_began_at.set(now);
        page.state.store(state::LIVE, Ordering::Release);
        self.figures.set(Ptr::to(figures));
        let stall_threshold = arena.header.stall_threshold.get();
        self.publication.set(Publication::Page { page: Ptr::to(page), stall_threshold });
    }

    pub(super) fn leave_parents_page(&self) {
        if let (Publication::Page { page, .. }, Some(unpublished)) =
            (self.publication.get(), self.unpublished.get())
            && page.figures.pid.get() != this_process()
        {
            self.figures.set(unpublished);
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
        if let (Publication::Page { page, .. }, Some(arena)) = (self.publication.get(), arena()) {
            let now = clock::now();
            self.end_phase(now);
            self.publish_pool();
            page.figures.sampler.take_punctual(now, |delay, count| page.figures.delay.record(delay, count));
            page.figures.sampler.stop();
            let has_collector = arena.header.has_collector.get() != 0;
            change_state(&page, state::LIVE, if has_collector { state::CLOSED } else { state::FREE });
        }
    }
}
