//! Sampling must not change what a program does.

mod support;

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use gyre_stacks::{Error, Refusal, State, Status, Target};
use support::*;

/// The subject counts these. Real-time signals queue, so none is merged with another.
const COUNTED_SIGNAL: i32 = 40;

fn start(mode: &str) -> (Subject, Scratch) {
    let scratch = Scratch::new();
    (Subject::start(Command::new(scratch.compile("subject", &[])).arg(mode)), scratch)
}

fn state(subject: &Subject) -> State {
    Status::read(subject.pid, subject.pid).unwrap().state
}

fn status_field(subject: &Subject, name: &str) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", subject.pid)).unwrap();
    status.lines().find_map(|it| it.strip_prefix(name)).unwrap().trim().to_owned()
}

/// Samples without a pause while `action` runs.
fn while_sampling<T>(pid: u32, action: impl FnOnce() -> T) -> T {
    struct SetOnDrop<'a>(&'a AtomicBool);
    impl Drop for SetOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let (has_begun, is_done) = (AtomicBool::new(false), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let _done = SetOnDrop(&is_done);
        scope.spawn(|| {
            let mut target = Target::new(pid);
            while !is_done.load(Relaxed) {
                has_begun.fetch_or(target.sample(pid).is_ok(), Relaxed);
            }
        });
        eventually("the first sample", || has_begun.load(Relaxed).then_some(()));
        action()
    })
}

/// Sends signals at an uneven pace, and returns how many.
fn send_signals(subject: &Subject, count: u64) -> u64 {
    for index in 0..count {
        subject.signal(COUNTED_SIGNAL);
        std::thread::sleep(Duration::from_micros(index % 50));
    }
    count
}

fn signals_taken(subject: &mut Subject) -> u64 {
    eventually("the signals' delivery", || {
        (status_field(subject, "ShdPnd:") == "0".repeat(16)).then_some(())
    });
    subject.signal(libc::SIGTERM);
    subject.read_line().parse().unwrap()
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "only on x86-64 can a failed call be restarted")]
fn epoll_wait_never_fails() {
    let (mut subject, _scratch) = start("poll");
    let mut stops = 0;
    let began = std::time::Instant::now();
    while stops == 0 || stops < 200 && began.elapsed() < Duration::from_secs(5) {
        stops += u32::from(subject.try_sample().is_some_and(|it| !it.stopped_for.is_zero()));
    }
    subject.signal(libc::SIGTERM);
    assert_eq!(subject.wait().code(), Some(0));
}

#[test]
fn a_long_write_to_a_slow_reader_is_not_cut_short() {
    let (mut subject, _scratch) = start("write");
    subject.sample_until(
        |it| matches!(it.status.state, State::Blocked(Some(call)) if call.to_string() == "write"),
    );
    let mut buffer = vec![0; 1 << 16];
    // Each read wakes the writer, so that the next sample finds it running.
    while subject.output.read(&mut buffer).unwrap() > 0 {
        let _ = subject.target.sample(subject.pid);
    }
    assert_eq!(subject.wait().code(), Some(0));
}

#[test]
fn no_signal_is_lost() {
    let (mut subject, _scratch) = start("compute");
    let sent = while_sampling(subject.pid, || send_signals(&subject, 3000));
    assert_eq!(signals_taken(&mut subject), sent);
}

/// Another process, which samples without a pause until it is dropped.
fn start_sampler(subject: &Subject) -> Subject {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "--nocapture", "sampler"]).env("SUBJECT", subject.pid.to_string());
    let mut sampler = Subject::start(&mut command);
    while sampler.read_line() != "sampling" {}
    sampler
}

/// Not a test, but that process.
#[test]
#[ignore = "started by another test"]
fn sampler() {
    let Ok(pid) = std::env::var("SUBJECT") else { return };
    while_sampling(pid.parse().unwrap(), || {
        println!("\nsampling");
        std::io::stdin().read_line(&mut String::new()).unwrap();
    });
}

#[test]
fn killing_the_sampler_leaves_the_thread_running_and_loses_no_signal() {
    let (mut subject, _scratch) = start("compute");
    let mut sent = 0;
    for _ in 0..15 {
        let sampler = start_sampler(&subject);
        sent += send_signals(&subject, 20);
        // Watch for a stop, so as to strike in the middle of one.
        (0..2000).find(|_| status_field(&subject, "TracerPid:") != "0");
        drop(sampler);
        assert_eq!(status_field(&subject, "TracerPid:"), "0");
        assert_ne!(state(&subject), State::Stopped);
    }
    assert_eq!(signals_taken(&mut subject), sent);
}

#[test]
fn a_stopped_process_is_read_and_stays_stopped() {
    let scratch = Scratch::new();
    let program = scratch.compile("subject", &["-fno-omit-frame-pointer", "-O0"]);
    let mut subject = Subject::start(Command::new(program).arg("compute"));
    subject.sample_in("inlined_loop");
    subject.signal(libc::SIGSTOP);
    let sample = subject.sample_until(|it| it.status.state == State::Stopped);
    assert_eq!(own_functions(&sample), ["inlined_loop", "compute", "middle", "main"]);

    // It can end only by running its own code.
    subject.signal(libc::SIGTERM);
    while_sampling(subject.pid, || std::thread::sleep(Duration::from_millis(100)));
    eventually("the stop", || status_field(&subject, "State:").starts_with('T').then_some(()));
    subject.signal(libc::SIGCONT);
    assert_eq!(subject.wait().code(), Some(0));
}

#[test]
fn a_parent_sees_job_control_and_the_exit_and_nothing_else() {
    let (subject, _scratch) = start("compute");
    let next_change = || {
        let (mut status, options) = (0, libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED);
        // SAFETY: the call writes one integer.
        let mut poll = || unsafe { libc::waitpid(subject.pid as i32, &mut status, options) };
        eventually("a change", || (poll() > 0).then_some(()));
        std::process::ExitStatus::from_raw(status)
    };
    let _sampler = start_sampler(&subject);
    for _ in 0..20 {
        subject.signal(libc::SIGSTOP);
        assert_eq!(next_change().stopped_signal(), Some(libc::SIGSTOP));
        subject.signal(libc::SIGCONT);
        assert!(next_change().continued());
    }
    subject.signal(libc::SIGKILL);
    assert_eq!(next_change().signal(), Some(libc::SIGKILL));
    // It has been reaped, so its id must not be signalled again.
    std::mem::forget(subject);
}

#[test]
fn a_debugger_can_attach_and_is_then_named_as_the_obstacle() {
    let (mut subject, _scratch) = start("compute");
    subject.sample_in("inlined_loop");
    // SAFETY: neither call takes a pointer.
    let debugger = unsafe {
        assert_eq!(libc::ptrace(libc::PTRACE_SEIZE as _, subject.pid, 0usize, 0usize), 0);
        libc::syscall(libc::SYS_gettid) as u32
    };
    assert_eq!(subject.target.sample(subject.pid).err(), Some(Error::Refused(Refusal::Traced(debugger))));
}

#[test]
fn a_thread_that_cannot_be_stopped_is_still_read() {
    let (mut subject, _scratch) = start("vfork");
    let sample = subject.sample_until(
        |it| matches!(it.status.state, State::Blocked(Some(call)) if call.to_string() == "clone"),
    );
    assert!(sample.stopped_for.is_zero());
    assert_eq!(status_field(&subject, "TracerPid:"), "0");
    subject.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    assert_eq!(subject.wait().code(), Some(0));
}
