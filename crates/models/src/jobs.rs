//! Models of the pool.

use loom::cell::Cell;

use crate::pool::{Job, JobClass, JobKind, Pool};
use crate::raw::{Ptr, embeds};
use crate::sys::{self, Event};
use crate::test_loop::TestLoop;

struct Work {
    job: Job,
    /// loom fails a model in which the loop and a worker race on it.
    runs: Cell<usize>,
    action: Box<dyn Fn()>,
}

embeds!(Work, job: Job);

static CLASS: JobClass = JobClass {
    kind: JobKind::Work,
    run: |job| {
        let work = job.owner::<Work>();
        work.runs.set(work.runs.get() + 1);
        (work.action)();
    },
    finish: |_, _| {},
};

impl Work {
    fn new(event_loop: &TestLoop, action: impl Fn() + 'static) -> Box<Self> {
        let work = Box::new(Self { job: Job::default(), runs: Cell::new(0), action: Box::new(action) });
        work.job().prepare(&CLASS, Ptr::to(&event_loop.mailbox));
        work
    }

    fn job(&self) -> Ptr<Job> {
        Ptr::to(&self.job)
    }

    fn submit(&self) {
        self.job().submit(Default::default(), false, None).unwrap();
    }
}

fn pool_of(threads: usize) -> &'static Pool {
    sys::start_afresh();
    let pool = Pool::get().unwrap();
    pool.resize(threads).unwrap();
    pool
}

/// Each job must come back exactly once.
fn finish(pool: &Pool, event_loop: TestLoop, jobs: usize) {
    assert_eq!(event_loop.receive(&event_loop.mailbox.finished_jobs, jobs).len(), jobs);
    pool.shut_down();
    assert!(!event_loop.mailbox.has_mail());
}

pub fn a_job_wakes_a_worker() {
    let (pool, event_loop) = (pool_of(1), TestLoop::new());
    let work = Work::new(&event_loop, || {});
    work.submit();
    finish(pool, event_loop, 1);
    assert_eq!(work.runs.get(), 1);
}

pub fn the_last_job_ends_a_doze() {
    let (pool, mut event_loop) = (pool_of(1), TestLoop::new());
    event_loop.dozes = true;
    let jobs = [Work::new(&event_loop, || {}), Work::new(&event_loop, || {})];
    jobs.iter().for_each(|work| work.submit());
    finish(pool, event_loop, 2);
}

pub fn a_blocked_worker_strands_no_job() {
    let (pool, event_loop) = (pool_of(2), TestLoop::new());
    let second_ran = std::rc::Rc::new(Event::default());
    let to_signal = second_ran.clone();
    let jobs = [
        Work::new(&event_loop, move || second_ran.wait()),
        Work::new(&event_loop, move || to_signal.signal()),
    ];
    jobs.iter().for_each(|work| work.submit());
    finish(pool, event_loop, 2);
}

pub fn a_job_runs_or_is_cancelled() {
    let (pool, event_loop) = (pool_of(1), TestLoop::new());
    let work = Work::new(&event_loop, || {});
    work.submit();
    let cancelled = work.job().withdraw();
    pool.shut_down();
    assert_eq!(work.runs.get(), usize::from(!cancelled));
    assert_eq!(event_loop.mailbox.has_mail(), !cancelled);
}

pub fn resizing_loses_no_job() {
    let (pool, event_loop) = (pool_of(2), TestLoop::new());
    let jobs = [Work::new(&event_loop, || {}), Work::new(&event_loop, || {})];
    // Starting and stopping the threads is explored by the other models, and would swamp this one.
    loom::stop_exploring();
    jobs[0].submit();
    loom::explore();
    pool.resize(1).unwrap();
    jobs[1].submit();
    event_loop.receive(&event_loop.mailbox.finished_jobs, 2);
    loom::skip_branch();
    finish(pool, event_loop, 0);
    assert!(jobs.iter().all(|work| work.runs.get() == 1));
}

pub fn a_loop_hears_of_its_job_and_may_then_close() {
    let event_loop = TestLoop::new();
    let work = Work::new(&event_loop, || {});
    let job = work.job();
    let worker = loom::thread::spawn(move || {
        (CLASS.run)(job);
        job.return_to_loop();
    });
    event_loop.receive(&event_loop.mailbox.finished_jobs, 1);
    assert_eq!(work.runs.get(), 1);
    event_loop.close();
    worker.join().unwrap();
}
