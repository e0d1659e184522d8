//! Sharing `SIGCHLD` with a handler that the program had installed before `uv_spawn`.
//!
//! That handler must go on hearing of the program's own children. But many such handlers reap every child,
//! and a loop that loses a child that way never gives its exit callback. So our handler first reaps the
//! loops' children itself, and calls the program's only if some other child may have ended.

use std::ffi::{c_int, c_void};
use std::mem::{transmute, zeroed};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use libc::{pid_t, siginfo_t};

use super::inbox::post_to_all;
use super::table::{Slot, Table};
use crate::abi::Result;
use crate::sys::identity::process_id;
use crate::sys::preserving_errno;
use crate::sys::process::{Exit, kill, try_reap};

/// The program's handler, or zero.
static DISPLACED: AtomicUsize = AtomicUsize::new(0);
static CHILDREN: Table<Child> = Table::new();
/// A signal came during a spawn, when it could not be told whose child it was about.
static IS_POSTPONED: AtomicBool = AtomicBool::new(false);
/// The program's handler may itself pass signals on to ours.
static IS_FORWARDING: AtomicBool = AtomicBool::new(false);

// States of a child that are not a wait status.
const STARTING: c_int = -1;
const RUNNING: c_int = -2;
const FORGOTTEN: c_int = -3;

#[derive(Default)]
struct Child {
    /// It stays after the child has gone, since its signal may come later still.
    pid: AtomicI32,
    state: AtomicI32,
}

/// Keeps one child from the program's handler. It is empty if the program has none.
#[derive(Default)]
pub struct Shield(Option<Slot<Child>>);

impl Shield {
    /// Call this before starting the child.
    pub fn raise() -> Result<Self> {
        let child = (DISPLACED.load(SeqCst) != 0).then(|| CHILDREN.claim()).transpose()?;
        Ok(Self(child.inspect(|child| child.state.store(STARTING, SeqCst))))
    }

    pub fn protect(&self, pid: pid_t) {
        if let Some(child) = &self.0 {
            child.pid.store(pid, SeqCst);
            child.enter(RUNNING);
        }
    }

    /// How the child ended, if the handler has reaped it.
    pub fn reaped(&self) -> Option<Exit> {
        Some(self.0.as_ref()?.state.load(SeqCst)).filter(|&status| status >= 0).map(Exit)
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|child| child.enter(FORGOTTEN));
    }
}

impl Child {
    fn enter(&self, state: c_int) {
        if self.state.swap(state, SeqCst) == STARTING
            && IS_POSTPONED.swap(false, SeqCst)
            && some_child_has_ended()
        {
            _ = kill(process_id(), libc::SIGCHLD);
        }
    }

    /// If the program's handler got there first after all, the signal still says how the child ended.
    fn reap(&self, sender: pid_t, announced: Option<Exit>) {
        let pid = self.pid.load(SeqCst);
        if let Some(Exit(status)) = try_reap(pid).ok().flatten().or(announced.filter(|_| sender == pid)) {
            _ = self.state.compare_exchange(RUNNING, status, SeqCst, SeqCst);
        }
    }
}

pub(super) fn forward_to(handler: Option<libc::sighandler_t>) {
    DISPLACED.store(handler.unwrap_or(0), SeqCst);
}

/// The signal handler.
pub(super) extern "C" fn reap_and_forward(number: c_int, info: *mut siginfo_t, context: *mut c_void) {
    if IS_FORWARDING.load(SeqCst) {
        // `info` cannot be trusted if the program's handler is the caller.
        return post_to_all(number);
    }
    // SAFETY: with SA_SIGINFO the kernel passes the signal's details, which for SIGCHLD have these fields.
    let (sender, code, status) = unsafe { ((*info).si_pid(), (*info).si_code, (*info).si_status()) };
    // A wait status has the exit code in its second byte, or the signal in its first.
    let announced = match code {
        libc::CLD_EXITED => Some(Exit((status & 0xff) << 8)),
        libc::CLD_KILLED | libc::CLD_DUMPED => Some(Exit(status)),
        _ => None,
    };
    let is_for_program = preserving_errno(|| reap_ours(sender, announced));
    post_to_all(number);
    let handler = DISPLACED.load(SeqCst);
    if is_for_program && handler != 0 && !IS_FORWARDING.swap(true, SeqCst) {
        // SAFETY: the program installed it for this signal. One that takes only the number ignores the rest.
        unsafe {
            transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                number, info, context,
            )
        };
        IS_FORWARDING.store(false, SeqCst);
    }
}

/// Returns whether the program should hear of the signal.
fn reap_ours(sender: pid_t, announced: Option<Exit>) -> bool {
    // This comes first, so that a spawn that ends during the walk does not miss it.
    IS_POSTPONED.store(true, SeqCst);
    let (mut is_ours, mut is_spawning) = (sender == process_id(), false);
    for child in CHILDREN.values() {
        match child.state.load(SeqCst) {
            STARTING => is_spawning = true,
            RUNNING => child.reap(sender, announced),
            _ => {}
        }
        is_ours |= child.pid.load(SeqCst) == sender;
    }
    if is_spawning {
        return false;
    }
    IS_POSTPONED.store(false, SeqCst);
    // Signals merge, so one about our child may stand for the program's too.
    !is_ours || some_child_has_ended()
}

fn some_child_has_ended() -> bool {
    // SAFETY: all zeros is a valid `siginfo_t`, which the call fills in. WNOWAIT leaves the child as it is.
    unsafe {
        let mut info: siginfo_t = zeroed();
        libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) == 0
            && info.si_pid() != 0
    }
}
