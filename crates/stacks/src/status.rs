//! What `/proc` says about a thread. Reading it never disturbs the thread.

use std::time::Duration;
use std::{fs, io};

use crate::{Error, SystemCall};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub name: String,
    pub state: State,
    /// For a thread that is on a CPU, this is up to one scheduler tick behind.
    pub cpu_time: Duration,
    /// The kernel is taking the thread down.
    pub is_exiting: bool,
    /// Its id in its own PID namespace.
    pub inner_tid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// On a CPU or waiting for one. Only the growth of [`Status::cpu_time`] tells which.
    Running,
    /// By a signal or a debugger.
    Stopped,
    /// Without a call if it waits for a page of memory, or if we may not see.
    Blocked(Option<SystemCall>),
}

/// Where a thread that is not running left its own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Resting {
    pub call: Option<SystemCall>,
    /// The address that it waits on, if the call is `futex`.
    pub futex: Option<u64>,
    pub sp: u64,
    pub pc: u64,
    /// How often it has left the CPU. If this is the same later, it has not run in between.
    switches: u64,
    pub is_safe_to_stop: bool,
    /// It will wake to move some more bytes, and a stop then would end the call early.
    pub is_in_long_transfer: bool,
}

pub fn threads(pid: u32) -> Result<Vec<u32>, Error> {
    let entries = fs::read_dir(format!("/proc/{pid}/task")).map_err(|error| Error::from_io(&error, pid))?;
    let mut tids: Vec<u32> = entries.filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok()).collect();
    tids.sort_unstable();
    Ok(tids)
}

/// A value in a `status` file.
pub(crate) fn field<'a>(status: &'a str, name: &str) -> Option<&'a str> {
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
}

fn read(pid: u32, tid: u32, file: &str) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/task/{tid}/{file}"))?).into_owned())
}

impl Status {
    pub fn read(pid: u32, tid: u32) -> Result<Self, Error> {
        const PF_EXITING: u64 = 4;
        const NANOSECONDS_PER_CLOCK_TICK: u64 = 10_000_000;

        let read = |file| read(pid, tid, file).map_err(|error| Error::from_io(&error, tid));
        let stat = read("stat")?;
        let (name, rest) = stat.split_once('(').and_then(|(_, it)| it.rsplit_once(')')).ok_or(Error::Gone)?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let number =
            |position: usize| fields.get(position - 3).and_then(|it| it.parse().ok()).unwrap_or(0u64);
        let state = match fields.first().copied() {
            Some("R") => State::Running,
            Some("T" | "t") => State::Stopped,
            Some("Z" | "X") | None => return Err(Error::Gone),
            Some(_) => match read("syscall").map(|line| Resting::parse(&line, "")) {
                Ok(Some(resting)) => State::Blocked(resting.call),
                Ok(None) => State::Running,
                Err(_) => State::Blocked(None),
            },
        };
        let exact = read("schedstat").ok().and_then(|it| it.split(' ').next()?.parse().ok());
        let in_ticks = (number(14) + number(15)) * NANOSECONDS_PER_CLOCK_TICK;
        let inner_tid = field(&read("status")?, "NSpid").and_then(|it| it.rsplit('\t').next()?.parse().ok());
        Ok(Self {
            name: name.to_owned(),
            state,
            cpu_time: Duration::from_nanos(exact.filter(|&it| it > 0).unwrap_or(in_ticks)),
            is_exiting: number(9) & PF_EXITING != 0,
            inner_tid: inner_tid.unwrap_or(tid),
        })
    }
}

impl Resting {
    /// `None` if the thread is running.
    pub fn read(pid: u32, tid: u32) -> Result<Option<Self>, Error> {
        let read = |file| read(pid, tid, file).map_err(|error| Error::from_io(&error, tid));
        let status = read("status")?;
        Ok(Self::parse(&read("syscall")?, &status))
    }

    /// The line is `running`, or the call's number (-1 for none), its arguments, `sp` and `pc`.
    pub fn parse(line: &str, status: &str) -> Option<Self> {
        let (number, rest) = line.split_once(' ')?;
        let call = Some(SystemCall(number.parse().ok()?)).filter(|it| it.0 >= 0);
        let words = rest.split_whitespace().map(|it| u64::from_str_radix(it.strip_prefix("0x")?, 16).ok());
        let words: Vec<_> = words.collect::<Option<_>>()?;
        let (arguments, &[sp, pc]) = words.split_last_chunk()?;
        let count = |name| field(status, name).and_then(|it| it.parse().ok()).unwrap_or(0u64);
        let state = field(status, "State").and_then(|it| it.chars().next());
        let is_waiting_in = |test: &dyn Fn(SystemCall) -> bool| state == Some('S') && call.is_some_and(test);
        Some(Self {
            call,
            futex: arguments.first().copied().filter(|_| call == Some(SystemCall(libc::SYS_futex))),
            sp,
            pc,
            switches: count("voluntary_ctxt_switches").wrapping_add(count("nonvoluntary_ctxt_switches")),
            is_safe_to_stop: state == Some('T') || is_waiting_in(&SystemCall::resumes_unnoticed),
            is_in_long_transfer: is_waiting_in(&|call| call.can_be_cut_short(arguments)),
        })
    }
}
