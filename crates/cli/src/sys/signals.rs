//! Receiving signals without handlers, along with who sent them.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::null;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::process::{DumpableBehavior, Pid, Signal, getpid, getppid};

/// As under systemd. Rust's runtime ignores SIGPIPE before `main`, and resets it in every child.
static STARTED_IGNORING_SIGPIPE: AtomicBool = AtomicBool::new(false);

// SAFETY: the section holds functions for the loader to call, and this one needs nothing set up.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_THE_RUNTIME: extern "C" fn() = {
    extern "C" fn note_sigpipe() {
        STARTED_IGNORING_SIGPIPE.store(ignore(libc::SIGPIPE), Relaxed);
    }
    note_sigpipe
};

pub struct Signals {
    held: libc::sigset_t,
    original_mask: libc::sigset_t,
}

pub struct Received {
    pub number: c_int,
    /// `None` for the kernel, which is how a terminal's signals come.
    pub sender: Option<libc::pid_t>,
}

impl Signals {
    /// Blocks `numbers` in this thread, and in those that it starts later.
    pub fn hold(numbers: impl IntoIterator<Item = c_int>) -> Self {
        // If our parent left SIGCHLD ignored, the kernel would discard exit statuses.
        restore_default(libc::SIGCHLD);
        let held = set_of(numbers);
        Self { held, original_mask: change_mask(libc::SIG_BLOCK, &held) }
    }

    /// For a process that reads stacks. Were it stopped during a sample, that thread would stay stopped too.
    pub fn hold_stops() {
        change_mask(libc::SIG_BLOCK, &set_of([libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU]));
    }

    /// Has the child start with the mask and the SIGPIPE that we did, and die if we are killed outright.
    pub fn prepare(&self, command: &mut Command) {
        let (mask, parent) = (self.original_mask, getpid());
        let in_child = move || {
            change_mask(libc::SIG_SETMASK, &mask);
            if STARTED_IGNORING_SIGPIPE.load(Relaxed) {
                ignore(libc::SIGPIPE);
            }
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
        };
        // SAFETY: the closure only makes system calls, which is allowed between fork and exec.
        unsafe { command.pre_exec(in_child) };
    }

    /// Drops the signals that are pending, and lets `numbers` take their effect from now on.
    pub fn release(&self, numbers: impl IntoIterator<Item = c_int>) {
        while self.pending().is_some() {}
        change_mask(libc::SIG_UNBLOCK, &set_of(numbers));
    }

    /// `None` if the wait was interrupted.
    pub fn wait(&self) -> Option<Received> {
        self.take(None)
    }

    pub fn pending(&self) -> Option<Received> {
        self.wait_at_most(0)
    }

    /// For less than a second.
    pub fn wait_at_most(&self, nanoseconds: u64) -> Option<Received> {
        self.take(Some(&libc::timespec { tv_sec: 0, tv_nsec: nanoseconds as _ }))
    }

    fn take(&self, timeout: Option<&libc::timespec>) -> Option<Received> {
        // SAFETY: zeros are a valid `siginfo_t`, all of whose fields are integers or raw pointers.
        // Linux takes a null timeout to mean none.
        unsafe {
            let mut details: libc::siginfo_t = std::mem::zeroed();
            let number = libc::sigtimedwait(&self.held, &mut details, timeout.map_or(null(), |it| it));
            let sender = (details.si_code != libc::SI_KERNEL).then(|| details.si_pid());
            (number > 0).then_some(Received { number, sender })
        }
    }
}

impl Received {
    /// Does nothing if the process has gone.
    pub fn send_to(&self, process: Pid) {
        // SAFETY: it takes no pointer.
        unsafe { libc::kill(process.as_raw_pid(), self.number) };
    }
}

/// Lets a signal take its effect on this process, and then holds it.
pub fn raise_unblocked(number: c_int) {
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(number) };
    change_mask(libc::SIG_UNBLOCK, &set_of([number]));
    change_mask(libc::SIG_BLOCK, &set_of([number]));
}

/// Ends this process by a signal, leaving no core file. Returns in a container's first process,
/// which is immune.
pub fn die_of(number: c_int) {
    _ = rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    restore_default(number);
    raise_unblocked(number);
}

/// Has a write past `ulimit -f` fail, instead of ending the process.
pub fn survive_file_size_limit() {
    ignore(libc::SIGXFSZ);
}

pub fn is_ignored(number: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn restore_default(number: c_int) {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(number, libc::SIG_DFL) };
}

/// Returns whether it was ignored already.
fn ignore(number: c_int) -> bool {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(number, libc::SIG_IGN) == libc::SIG_IGN }
}

fn set_of(numbers: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    let bits = numbers.into_iter().fold(0u64, |bits, number| bits | 1 << (number - 1));
    // SAFETY: zeros are a valid set, and its first word has a bit for each signal. `sigaddset` would do,
    // but musl's refuses number 34, which is SIGRTMIN to a program that uses glibc.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        (&raw mut set).cast::<u64>().write(bits);
        set
    }
}

/// Returns the mask as it was.
fn change_mask(how: c_int, set: &libc::sigset_t) -> libc::sigset_t {
    let mut previous = set_of([]);
    // SAFETY: both pointers come from references.
    unsafe { libc::pthread_sigmask(how, set, &mut previous) };
    previous
}
