//! Standing in for the program: it gets our signals, and we stop and end as it does.
//!
//! It stays in our process group, so that pipelines and the terminal treat it as they would without us.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use libc::*;
use rustix::process::{Pid, WaitOptions, getpgid, getpgrp, getpid, getsid, waitpid};

use crate::Failure;
use crate::sys::{self, Signals};

const STOPPING: [c_int; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];
const OTHERS_PASSED_ON: [c_int; 15] = [
    SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGCONT, SIGURG, SIGVTALRM,
    SIGPROF, SIGWINCH, SIGIO, SIGPWR,
];

pub struct Child {
    pid: Pid,
    signals: Signals,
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
        Some("It is in this folder but not on PATH, so put ./ or its interpreter before it")
    } else if program.as_encoded_bytes().iter().any(|byte| b" =".contains(byte)) {
        Some("No shell reads it, so give arguments as separate words, and set variables before gyre")
    } else {
        None
    }
}

impl Child {
    /// Call it before starting any thread.
    pub fn start(mut command: Command) -> Result<Self, Failure> {
        let passed_on = STOPPING.into_iter().chain(OTHERS_PASSED_ON).chain(SIGRTMIN()..=SIGRTMAX());
        let signals = Signals::hold(passed_on.chain([SIGCHLD]));
        signals.prepare(&mut command);
        let child = command.spawn().map_err(|error| failure_to_start(command.get_program(), &error))?;
        Ok(Self { pid: Pid::from_child(&child), signals })
    }

    pub fn wait(self) -> ExitStatus {
        let (mut stopped_by, mut was_told_to_stop) = (None, false);
        loop {
            let Some(signal) = self.signals.wait() else { continue };
            let mut should_stop = false;
            while let Some(status) = self.next_change() {
                if status.code().is_some() || status.signal().is_some() {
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
                was_told_to_stop = false;
            } else if let Some(number) = stopped_by.filter(|_| should_stop || was_told_to_stop) {
                was_told_to_stop = false;
                sys::raise_unblocked(number);
            }
        }
    }

    fn next_change(&self) -> Option<ExitStatus> {
        let any_change = WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED;
        let (_, status) = waitpid(Some(self.pid), any_change).ok()??;
        Some(ExitStatus::from_raw(status.as_raw()))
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

pub fn pass_on(status: ExitStatus) -> ExitCode {
    let code = status.signal().inspect(|&number| sys::die_of(number)).map(|number| 128 + number);
    ExitCode::from(code.or(status.code()).unwrap_or_default() as u8)
}
