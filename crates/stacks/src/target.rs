//! Sampling the threads of one process.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::interpreter::{self, Interpreter};
use crate::memory::Process;
use crate::native::{self, AddressSpace, Unwound};
use crate::snapshot::{Named, Snapshot};
use crate::status::Resting;
use crate::sys::registers::Registers;
use crate::{Error, Frame, Location, Runtime, State, Status, python, stop, threads, v8};

/// A thread that wakes or falls asleep while it is read is tried again, this often in all.
const ATTEMPTS: usize = 3;
/// How long a thread is not stopped after it was seen in a call that a stop would cut short.
const TRANSFER_GRACE: Duration = Duration::from_millis(100);

pub struct Target {
    pid: u32,
    space: AddressSpace,
    interpreter: Interpreter,
    /// The files in which `interpreter` was looked for.
    searched: Vec<(u64, u64, PathBuf)>,
    /// Tells this run of a program from every other, as its PID cannot.
    run: u64,
    /// Which threads were seen in a long transfer, and when.
    transfers: Vec<(u32, Instant)>,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub status: Status,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Some frames are missing: the middle of a very deep stack, those beyond where the walk got lost, or one
    /// that could not be named for certain.
    pub is_truncated: bool,
    /// It is collecting garbage, or waiting for the threads that help with that.
    pub in_gc: bool,
    /// At most. Zero if the thread was read without stopping it.
    pub stopped_for: Duration,
    /// The stack is from before this. Naming its frames may have taken long since.
    pub copied_by: Instant,
}

struct Reading {
    snapshot: Snapshot,
    unwound: Unwound,
    resting: Option<Resting>,
    stopped_for: Duration,
    copied_by: Instant,
}

impl Target {
    /// Opens nothing until it is used.
    pub fn new(pid: u32) -> Self {
        let (space, interpreter) = Default::default();
        Self { pid, space, interpreter, searched: Vec::new(), run: 0, transfers: Vec::new() }
    }

    pub fn runtime(&mut self) -> Result<Runtime, Error> {
        let tid = self.refresh_through_any_thread()?;
        self.detect_interpreter(tid);
        Ok(self.interpreter.runtime())
    }

    /// The place of a code address, such as a callback's.
    pub fn locate(&mut self, address: u64) -> Location {
        if let Ok(tid) = self.refresh_through_any_thread() {
            self.detect_interpreter(tid);
        }
        self.space.locate(address)
    }

    /// While this runs, no other thread of this process may wait for the target: `waitpid` would take our stop
    /// for one of job control's.
    pub fn sample(&mut self, tid: u32) -> Result<Sample, Error> {
        let mut status = Status::read(self.pid, tid)?;
        self.space.refresh(tid)?;
        self.detect_interpreter(tid);
        let python = match &self.interpreter {
            Interpreter::Python(layout) => python::ThreadState::find(layout, &Process(tid), status.inner_tid),
            _ => None,
        };
        let mut attempts = (0..ATTEMPTS).map(|_| (Instant::now(), self.read(tid, python)));
        // An attempt that took long has waited for a thread that gets no CPU, and so would the next.
        let is_final = |(began, result): &(Instant, Result<_, _>)| {
            !matches!(result, Err(Error::Missed)) || began.elapsed() >= stop::PATIENCE
        };
        let Reading { snapshot, unwound, resting, stopped_for, copied_by } =
            attempts.find(is_final).ok_or(Error::Missed)?.1?;

        if status.state != State::Stopped {
            status.state = resting.map_or(State::Running, |it| State::Blocked(it.call));
        }
        let owner = v8::Owner { memory: &Process(tid), tid, run: self.run };
        let Named { frames, is_truncated } =
            snapshot.name(&unwound, &self.interpreter, &mut self.space, &owner);
        // Python's flag is the whole interpreter's. A thread that waits is not the one that is collecting.
        let in_gc = frames.iter().any(v8::is_collector) || snapshot.python.is_collecting && resting.is_none();
        Ok(Sample { status, frames, is_truncated, in_gc, stopped_for, copied_by })
    }

    fn read(&mut self, tid: u32, python: Option<python::ThreadState>) -> Result<Reading, Error> {
        self.transfers.retain(|(_, seen_at)| seen_at.elapsed() < TRANSFER_GRACE);
        let Some(resting) = Resting::read(self.pid, tid)? else {
            let is_transferring = self.transfers.iter().any(|it| it.0 == tid);
            return if is_transferring { Err(Error::Missed) } else { self.read_stopped(tid, python) };
        };
        if resting.is_in_long_transfer {
            self.transfers.push((tid, Instant::now()));
        }
        match self.read_resting(tid, resting, python) {
            Ok(partial) if partial.unwound.lacks_register && resting.is_safe_to_stop => {
                Ok(self.read_stopped(tid, python).unwrap_or(partial))
            }
            other => other,
        }
    }

    fn read_resting(
        &mut self,
        tid: u32,
        resting: Resting,
        python: Option<python::ThreadState>,
    ) -> Result<Reading, Error> {
        let mut snapshot = Snapshot::prepare();
        let in_go = resting.futex.filter(|_| self.space.go_function(resting.pc).is_some());
        let goroutine = in_go.and_then(|futex| native::parked_goroutine(futex, &Process(tid)));
        let registers = goroutine.unwrap_or(Registers::new(resting.pc, Some(resting.sp), None));
        snapshot.copy_stacks(tid, registers, &self.space.maps);
        snapshot.copy_calls(&Process(tid), &self.interpreter, python);
        if Resting::read(self.pid, tid)? != Some(resting) {
            return Err(Error::Missed);
        }
        self.unwind(tid, snapshot, Some(resting), Duration::ZERO)
    }

    fn read_stopped(&mut self, tid: u32, python: Option<python::ThreadState>) -> Result<Reading, Error> {
        let (mut snapshot, mut resting) = (Snapshot::prepare(), None);
        let is_safe = || match Resting::read(self.pid, tid) {
            Ok(now) => {
                resting = now;
                now.is_none_or(|it| it.is_safe_to_stop)
            }
            Err(_) => false,
        };
        let ((), stopped_for) = stop::while_stopped(tid, is_safe, |registers| {
            snapshot.copy_stacks(tid, registers, &self.space.maps);
            snapshot.copy_calls(&Process(tid), &self.interpreter, python);
        })?;
        self.unwind(tid, snapshot, resting, stopped_for)
    }

    fn unwind(
        &mut self,
        tid: u32,
        snapshot: Snapshot,
        resting: Option<Resting>,
        stopped_for: Duration,
    ) -> Result<Reading, Error> {
        let copied_by = Instant::now();
        if snapshot.stacks[0].bytes.is_empty() {
            // A filter may allow ptrace and yet forbid this.
            let probe = crate::sys::read_memory(tid, snapshot.registers.pc, &mut [0]);
            return Err(probe.map_or_else(|error| Error::from_io(&error, tid), |_| Error::Missed));
        }
        let unwound =
            native::unwind(snapshot.registers.clone(), &snapshot.stacks, &Process(tid), &mut self.space);
        Ok(Reading { snapshot, unwound, resting, stopped_for, copied_by })
    }

    /// Returns the thread. The first may have ended while the process lives on.
    fn refresh_through_any_thread(&mut self) -> Result<u32, Error> {
        self.space.expire();
        match self.space.refresh(self.pid) {
            Err(Error::Gone) => {
                threads(self.pid)?.into_iter().find(|&it| self.space.refresh(it).is_ok()).ok_or(Error::Gone)
            }
            other => other.map(|()| self.pid),
        }
    }

    fn detect_interpreter(&mut self, tid: u32) {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let candidates = interpreter::candidates(tid, &self.space);
        // A process that is still being loaded can look unknown for a moment.
        if candidates != self.searched || matches!(self.interpreter, Interpreter::Unknown(_)) {
            self.interpreter = Interpreter::detect(tid, &candidates, &mut self.space);
            self.searched = candidates;
            self.run = RUNS.fetch_add(1, Relaxed);
        }
    }
}
