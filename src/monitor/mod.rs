//! Seeing where a loop's time goes: delay, utilisation, stalls, and what keeps it alive.
//!
//! A loop has at most one [`Monitor`]. It observes the loop only while some feature is on.

mod delay;
mod fork_gate;
mod holders;
mod publish;
mod stalls;
mod startup;
mod statistics;

use std::cell::Cell;
use std::ffi::c_void;

pub use delay::{DelayMonitor, Delays};
use gyre_page::{DEFAULT_RESOLUTION, Figures, JobMeter, RunningCallback, subject_code};
pub use holders::holders;
use publish::Publication;
pub use publish::{note_exit, publish_if_asked};
use stalls::Stretch;
pub use stalls::set_stall_hook;
pub use statistics::{loop_statistics, set_statistics_enabled};

use crate::abi::*;
use crate::engine::{Loop, Observer, Phase, Service, Site, Subject};
use crate::pool::{JobKind, Pool};
use crate::raw::alloc::try_box;
use crate::raw::{List, Ptr};
use crate::sys::clock;

pub struct Monitor {
    event_loop: Ptr<Loop>,
    /// Where the figures go while the loop has no page.
    unpublished: Box<Figures>,
    publication: Cell<Publication>,
    stretch: Stretch,
    wants_statistics: Cell<bool>,
    /// The loop's own count of iterations, when it was last observed.
    iterations_seen: Cell<u64>,
    delay_monitors: List<DelayMonitor>,
    stall_threshold: Cell<u64>,
    on_stall: Cell<(gyre_stall_cb, *mut c_void)>,
}

impl Monitor {
    fn of(event_loop: Ptr<Loop>) -> Result<Ptr<Self>> {
        if event_loop.is_closed() {
            return Err(Error::EINVAL);
        }
        event_loop.service(|| {
            Ok(Self {
                event_loop,
                unpublished: try_box(Figures::default())?,
                publication: Cell::new(Publication::None),
                stretch: Stretch::default(),
                wants_statistics: Cell::new(false),
                iterations_seen: Cell::new(0),
                delay_monitors: List::new(),
                stall_threshold: Cell::new(0),
                on_stall: Cell::default(),
            })
        })
    }

    #[inline]
    fn figures(&self) -> Ptr<Figures> {
        match self.publication.get() {
            Publication::Page { page, .. } => Ptr::to(&page.figures),
            _ => Ptr::to(&self.unpublished),
        }
    }

    fn is_needed(&self) -> bool {
        self.publication.get() != Publication::None
            || self.wants_statistics.get()
            || self.on_stall.get().0.is_some()
            || self.delay_monitors.iter().any(|delay| delay.is_enabled())
    }

    /// Makes a `change` that may turn the first feature on, or the last one off.
    fn reconfigure<T>(&self, change: impl FnOnce() -> T) -> T {
        let was_needed = self.is_needed();
        let changed = change();
        match (was_needed, self.is_needed()) {
            (false, true) => {
                self.iterations_seen.set(self.event_loop.metrics.iterations());
                self.begin_phase(self.event_loop.phase(), clock::now());
            }
            (true, false) => self.end_phase(clock::now()),
            _ => {}
        }
        self.event_loop.set_observer(self.is_needed().then(|| Ptr::to(self as &dyn Observer)));
        changed
    }

    fn end_phase(&self, now: u64) {
        let figures = self.figures();
        if let Some(total) = figures.phase_times.get(figures.phase.get() as usize) {
            total.add(now.saturating_sub(figures.phase_began_at.get()));
        }
        figures.phase_began_at.set(now);
        // A callback that runs the loop is not blocking it.
        figures.running.end();
    }

    fn begin_phase(&self, phase: Phase, now: u64) {
        let figures = self.figures();
        figures.phase.set(public_phase(phase) as u64);
        figures.phase_began_at.set(now);
    }

    fn sample_published_delay(&self, phase: Phase, now: u64) {
        let figures = self.figures();
        if !figures.sampler.is_running() {
            if phase == Phase::Outside {
                return self.note_empty_run(now);
            }
            // Start-up, before the loop first runs, is not delay.
            figures.sampler.start(now, DEFAULT_RESOLUTION);
            self.note_first_run(now);
        }
        // Nobody is waiting for a loop that has nothing to do.
        let is_unused = phase == Phase::Outside && !self.event_loop.is_alive();
        let moment = if is_unused { Moment::WAITING_FOR_EVER } else { Moment::of(phase, self.event_loop) };
        if figures.sampler.is_due(now) {
            moment.take_samples(&figures.sampler, now, |delay, count| figures.delay.record(delay, count));
            self.publish_pool();
        }
        figures.sampler.set_idle_until(moment.idle_until);
    }

    fn publish_pool(&self) {
        if let Some(pool) = Pool::if_created() {
            let (figures, main, files) = (self.figures(), pool.statistics(), pool.file_lane_statistics());
            figures.pool_threads.set(main.threads);
            figures.pool_file_threads.set(files.threads);
            figures.pool_steals.set(main.steals + files.steals);
        }
    }
}

/// What entering a phase means for a timer that is due.
#[derive(Clone, Copy)]
struct Moment {
    would_fire: bool,
    idle_until: Option<u64>,
}

impl Moment {
    const WAITING_FOR_EVER: Self = Self { would_fire: true, idle_until: Some(u64::MAX) };

    fn of(phase: Phase, event_loop: Ptr<Loop>) -> Self {
        match phase {
            Phase::Waiting { deadline: None } => Self::WAITING_FOR_EVER,
            Phase::Waiting { deadline } => Self { would_fire: true, idle_until: deadline },
            // An embedder does its waiting outside.
            Phase::Outside if event_loop.is_embedded() => Self::WAITING_FOR_EVER,
            _ => Self { would_fire: matches!(phase, Phase::Timers | Phase::Outside), idle_until: None },
        }
    }

    fn take_samples(self, sampler: &gyre_page::Sampler, now: u64, record: impl FnMut(u64, u64)) {
        if self.would_fire { sampler.take_all(now, record) } else { sampler.take_punctual(now, record) }
    }
}

impl Observer for Monitor {
    fn enter_phase(&self, phase: Phase) {
        self.publish_after_fork();
        let (figures, now) = (self.figures(), clock::now());
        if self.publication.get() != Publication::None {
            self.follow_stretch(phase, now);
        }
        self.end_phase(now);
        self.begin_phase(phase, now);
        let iterations = self.event_loop.metrics.iterations();
        figures.iterations.add(iterations - self.iterations_seen.replace(iterations));
        if self.publication.get() != Publication::None {
            self.sample_published_delay(phase, now);
        }
        for delay in self.delay_monitors.iter() {
            delay.sample(Moment::of(phase, self.event_loop), now);
        }
    }

    fn callback_started(&self, site: Site) {
        let figures = self.figures();
        figures.callbacks.add(1);
        figures.running.begin(RunningCallback {
            started_at: clock::now(),
            function: site.function as u64,
            subject: code_on_page(site.subject),
        });
    }

    fn callback_ended(&self, site: Site) {
        if let Some(started_at) = self.figures().running.end() {
            self.check_for_stall(site, started_at, clock::now().saturating_sub(started_at));
        }
    }

    #[cfg(unix)]
    fn add_sending_time(&self, nanos: u64) {
        use crate::platform::{SystemTransport, Transport};

        self.figures().sending_time.add(nanos);
        self.figures().writer_threads.set(SystemTransport::writer_threads() as u64);
    }

    fn job_meter(&self, kind: JobKind) -> Ptr<JobMeter> {
        let figures = self.figures();
        if figures.pool_threads.get() == 0 && Pool::get().is_ok() {
            self.publish_pool();
        }
        Ptr::to(&figures.jobs[public_job_kind(kind) as usize])
    }
}

impl Service for Monitor {
    fn after_fork(&self, _event_loop: Ptr<Loop>) -> Result<()> {
        self.leave_parents_page();
        Ok(())
    }

    fn close(&self, _event_loop: Ptr<Loop>) {
        self.withdraw_page();
        for delay in self.delay_monitors.iter() {
            delay.detach();
        }
    }
}

fn code_on_page(subject: Subject) -> u64 {
    subject_code(subject.source as u32, subject.kind)
}

fn public_phase(phase: Phase) -> gyre_phase {
    match phase {
        Phase::Outside => GYRE_PHASE_OUTSIDE,
        Phase::Timers => GYRE_PHASE_TIMERS,
        Phase::Pending => GYRE_PHASE_PENDING,
        Phase::Idle => GYRE_PHASE_IDLE,
        Phase::Prepare => GYRE_PHASE_PREPARE,
        Phase::Waiting { .. } => GYRE_PHASE_WAITING,
        Phase::Poll => GYRE_PHASE_POLL,
        Phase::Check => GYRE_PHASE_CHECK,
        Phase::Close => GYRE_PHASE_CLOSE,
    }
}

fn public_job_kind(kind: JobKind) -> gyre_job_kind {
    match kind {
        JobKind::Work => GYRE_JOB_WORK,
        JobKind::File => GYRE_JOB_FILE,
        JobKind::Lookup => GYRE_JOB_LOOKUP,
        JobKind::Random => GYRE_JOB_RANDOM,
    }
}

#[cfg(test)]
mod tests {
    use gyre_page::{JOB_KINDS, PHASES, subject_name};

    use super::*;

    #[test]
    fn the_page_names_things_as_the_library_does() {
        let handles = (1..UV_FILE as u32).map(|kind| Subject { source: GYRE_SOURCE_HANDLE, kind });
        let requests = (1..UV_REQ_TYPE_MAX as u32).map(|kind| Subject { source: GYRE_SOURCE_REQUEST, kind });
        let tasks = [GYRE_SOURCE_TICK, GYRE_SOURCE_MICROTASK, GYRE_SOURCE_IMMEDIATE, GYRE_SOURCE_SLICED_JOB];
        for subject in handles.chain(requests).chain(tasks.map(Subject::from)) {
            let on_page = subject_name(code_on_page(subject));
            assert_eq!(on_page.as_bytes(), subject.name().to_bytes());
        }
        assert_eq!(PHASES[GYRE_PHASE_WAITING as usize], "waiting");
        assert_eq!(PHASES[GYRE_PHASE_CLOSE as usize..], ["close"]);
        assert_eq!(JOB_KINDS[GYRE_JOB_RANDOM as usize..], ["random"]);
    }
}
