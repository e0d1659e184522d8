//! Standing in for the program: it gets our signals, and we stop and end as it does.
//!
//! It stays in our process group, so that pipelines and the terminal treat it as they would without us.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use libc::*;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, getpgid, getpgrp, getpid, getsid, wait, waitpid};

use crate::output::warn;
use crate::session::STALLED;
use crate::sys::{self, Signals};
use crate::{FAILED, Failure};

const STOPPING: [c_int; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];
const OTHERS_PASSED_ON: [c_int; 15] = [
    SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGCONT, SIGURG, SIGVTALRM,
    SIGPROF, SIGWINCH, SIGIO, SIGPWR,
];

pub struct Child {
    pid: Pid,
    signals: Signals,
    /// Our other child, until it has ended.
    collector: Option<Pid>,
}

/// Call it before starting any thread or process.
pub fn hold_signals() -> Signals {
    const GLIBC_SIGRTMIN: c_int = 34;
    Signals::hold(
        STOPPING.into_iter().chain(OTHERS_PASSED_ON).chain(GLIBC_SIGRTMIN..=SIGRTMAX()).chain([SIGCHLD]),
    )
}

fn failure_to_start(program: &OsStr, error: &std::io::Error) -> Failure {
    let is_missing = error.kind() == ErrorKind::NotFound;
    let remark = is_missing.then(|| why_missing(program)).flatten().map(|cause| format!(". {cause}"));
    Failure {
        status: if is_missing { 127 } else { 126 },
        message: format!("cannot run {}: {error}{}", program.display(), remark.unwrap_or_default()),
    }
}

fn why_missing(program: &OsStr) -> Option<&'static str> {
    // The kernel reports a missing interpreter as if the program itself were missing.
    if which::which(program).is_ok() {
        Some("It exists, so its interpreter is missing, or its first line ends in a carriage return")
    } else if Path::new(program).is_file() {
        Some("It is in this directory but not on PATH, so put ./ or its interpreter before it")
    } else if program.to_str().is_some_and(|word| humantime::parse_duration(word).is_ok()) {
        Some("If it is for --ignore-startup, join the two with =")
    } else if program.as_encoded_bytes().iter().any(|byte| b" =".contains(byte)) {
        Some("No shell reads it, so give arguments as separate words, and set variables before gyre")
    } else {
        None
    }
}

impl Child {
    pub fn start(mut command: Command, signals: Signals, collector: Pid) -> Result<Self, Failure> {
        signals.prepare(&mut command);
        let child = command.spawn().map_err(|error| failure_to_start(command.get_program(), &error))?;
        Ok(Self { pid: Pid::from_child(&child), signals, collector: Some(collector) })
    }

    /// `on_loss` is told if the collector ends before the program.
    pub fn wait(&mut self, on_loss: impl Fn(ExitStatus)) -> ExitStatus {
        let (mut stopped_by, mut was_told_to_stop) = (None, false);
        loop {
            let Some(signal) = self.signals.wait() else { continue };
            let mut should_stop = false;
            while let Some(status) = self.next_change(&on_loss) {
                if has_ended(status) {
                    // The report could block, and must not make us deaf to these.
                    self.signals.release([SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
                    return status;
                }
                stopped_by = status.stopped_signal();
                // SIGSTOP alone is a debugger's or a profiler's, which would not continue us as well.
                should_stop = stopped_by.is_some_and(|number| number != SIGSTOP);
            }
            let is_passed_on = match signal.number {
                SIGCHLD => false,
                SIGCONT => stopped_by.is_some(),
                number => !self.already_has(number, signal.sender),
            };
            if is_passed_on {
                signal.send_to(self.pid);
            }
            was_told_to_stop |= STOPPING.contains(&signal.number);
            if signal.number == SIGCONT {
                self.continue_collector();
                was_told_to_stop = false;
            } else if let Some(number) = stopped_by.filter(|_| should_stop || was_told_to_stop) {
                was_told_to_stop = false;
                sys::raise_unblocked(number);
            }
        }
    }

    /// The program's next change of state. As a container's first process we inherit orphans, and reap them.
    fn next_change(&mut self, on_loss: impl Fn(ExitStatus)) -> Option<ExitStatus> {
        loop {
            let (pid, status) =
                wait(WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED).ok()??;
            let status = ExitStatus::from_raw(status.as_raw());
            if pid == self.pid {
                return Some(status);
            } else if has_ended(status) && self.collector.take_if(|collector| *collector == pid).is_some() {
                on_loss(status);
            }
        }
    }

    /// SIGSTOP to the whole group stops it too, and whoever sent that may continue only us.
    fn continue_collector(&self) {
        self.collector.inspect(|&collector| {
            _ = rustix::process::kill_process(collector, rustix::process::Signal::CONT)
        });
    }

    /// Its status, unless it failed.
    pub fn wait_for_collector(self) -> Option<u8> {
        let collector = self.collector?;
        self.continue_collector();
        let (_, status) = retry_on_intr(|| waitpid(Some(collector), WaitOptions::empty())).ok()??;
        let status = ExitStatus::from_raw(status.as_raw());
        let code = [0, STALLED, FAILED].into_iter().find(|&it| status.code() == Some(it.into()));
        if code.is_none() {
            warn(&format!("the report is lost, because the collector failed ({status})"));
        }
        code
    }

    /// A terminal signals its whole foreground group, but tells only the session's leader of a hang-up.
    fn already_has(&self, number: c_int, sender: Option<pid_t>) -> bool {
        match (sender, number) {
            (Some(sender), _) => sender == self.pid.as_raw_pid(),
            (None, SIGHUP) if getsid(None) == Ok(getpid()) => false,
            (None, SIGHUP | SIGINT | SIGQUIT | SIGWINCH | SIGTSTP | SIGTTIN | SIGTTOU) => {
                getpgid(Some(self.pid)) == Ok(getpgrp())
            }
            (None, _) => false,
        }
    }
}

fn has_ended(status: ExitStatus) -> bool {
    status.code().is_some() || status.signal().is_some()
}

pub fn pass_on(status: ExitStatus) -> ExitCode {
    let code = status.signal().inspect(|&number| sys::die_of(number)).map(|number| 128 + number);
    ExitCode::from(code.or(status.code()).unwrap_or_default() as u8)
}
