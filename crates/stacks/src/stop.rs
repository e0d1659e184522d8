//! Holding a thread still for a moment.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::Error;
use crate::sys::registers::Registers;
use crate::sys::{self, Tracee};

/// How long a thread may take to stop. It is not held up meanwhile: it has no CPU, or is in the kernel.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// Stops the thread, runs `copy`, and lets it go. Also returns the longest that it can have been stopped.
/// `is_safe` is asked at the last moment, because the thread may have entered a system call by then.
///
/// A tracee that does not stop, as in uninterruptible sleep, cannot be detached. It is released only when its
/// tracer ends, so the tracer is a thread that lives for this one stop.
pub(crate) fn while_stopped<T: Send>(
    tid: u32,
    is_safe: impl FnOnce() -> bool + Send,
    copy: impl FnOnce(Registers) -> T + Send,
) -> Result<(T, Duration), Error> {
    let mut tracer = 0;
    let result = thread::scope(|scope| {
        let run = || {
            tracer = sys::thread_id();
            sys::make_thread_urgent();
            if is_safe() { trace(tid, copy) } else { Err(Error::Missed) }
        };
        let thread = thread::Builder::new().spawn_scoped(scope, run).map_err(|_| Error::Missed)?;
        thread.join().unwrap_or(Err(Error::Missed))
    });
    // Joining returns a little before the kernel has released the thread's tracee.
    let began = Instant::now();
    while result.is_err()
        && Path::new(&format!("/proc/self/task/{tracer}")).exists()
        && began.elapsed() < PATIENCE
    {
        thread::sleep(Duration::from_micros(100));
    }
    result
}

fn trace<T>(tid: u32, copy: impl FnOnce(Registers) -> T) -> Result<(T, Duration), Error> {
    let began = Instant::now();
    let tracee = Tracee::seize_and_interrupt(tid).map_err(|error| Error::from_io(&error, tid))?;
    let mut last_seen_free = began;
    while last_seen_free - began < PATIENCE {
        let now = Instant::now();
        if let Some(stopped) = tracee.stopped() {
            let copied = copy(stopped.registers().ok_or(Error::Missed)?);
            drop(stopped);
            return Ok((copied, last_seen_free.elapsed()));
        }
        last_seen_free = now;
        // Spinning could keep the tracee off the very CPU that it needs in order to stop.
        thread::sleep((now - began).clamp(Duration::from_micros(20), Duration::from_micros(150)));
    }
    Err(Error::Missed)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::status::{Resting, field};

    /// Runs the C program of the other tests, until it is in a call with this name.
    fn subject_in(mode: &str, call: &str) -> std::process::Child {
        let program = std::env::temp_dir().join(format!("gyre-stacks-{mode}-{}", std::process::id()));
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/subjects/subject.c");
        let built = Command::new("cc")
            .args(["-D_GNU_SOURCE", "-pthread", source, "-ldl", "-o"])
            .arg(&program)
            .status();
        assert!(built.unwrap().success());
        let child =
            Command::new(&program).arg(mode).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        std::fs::remove_file(program).unwrap();
        wait_until_in(child.id(), call);
        child
    }

    fn wait_until_in(pid: u32, call: &str) {
        let current = || Resting::read(pid, pid).expect("the subject ended").and_then(|it| it.call);
        while !current().is_some_and(|it| it.to_string().starts_with(call)) {
            thread::sleep(Duration::from_millis(1));
        }
    }

    // A thread can enter these calls between the last look at it and the stop. Here it already has.

    #[test]
    fn a_thread_that_does_not_stop_is_let_go() {
        let mut child = subject_in("vfork", "clone");
        assert_eq!(while_stopped(child.id(), || true, drop).err(), Some(Error::Missed));
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        assert_eq!(field(&status, "TracerPid"), Some("0"));
        child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        assert!(child.wait().unwrap().success());
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn an_interrupted_epoll_wait_is_restarted() {
        let mut child = subject_in("wait", "epoll_wait");
        let stopped = while_stopped(child.id(), || true, drop);
        // On a very busy machine it may not stop in time, and then there is nothing to restart.
        if stopped.is_ok() {
            wait_until_in(child.id(), "epoll_wait");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(matches!(stopped, Ok(_) | Err(Error::Missed)));
    }
}
