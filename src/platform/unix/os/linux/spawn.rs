//! Starting a child with `clone`, and the calls of such a child.
//!
//! It may be sharing the parent's memory, so it calls the kernel directly: the C library's `setuid` would
//! act on the parent's threads, its `close` on their cancellation, and a sanitizer's `sigaction` on their
//! handlers.

use std::ffi::{c_int, c_void};
use std::os::fd::RawFd;
use std::ptr;

use libc::pid_t;

use crate::abi::{Error, Result};
use crate::platform::Command;
use crate::raw::alloc::try_vec;
use crate::sys::check;
use crate::sys::process::Method;
use crate::sys::signal::Signum;
use crate::sys::spawn::{Child, fork, spawn_reporting_by_pipe};

/// Where a program is looked for if the child has no `PATH`.
pub const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

/// The child needs one path buffer and a few frames; the rest is for an interposed `execve`.
const CHILD_STACK_BYTES: usize = 64 << 10;

/// The kernel's `sigaction` and `sigset_t`. An action is the handler, the flags, the function that a
/// handler returns through, and a mask. All zeros is the default.
type KernelAction = [usize; 4];
type KernelSignalSet = u64;

pub fn spawn(command: &Command, descriptors: &mut [Option<RawFd>], method: Method) -> Result<pid_t> {
    let start = match method {
        Method::Fork => fork,
        Method::Vfork => vfork_or_fork,
    };
    spawn_reporting_by_pipe(command, descriptors, start)
}

fn vfork_or_fork(child: &mut Child) -> Result<pid_t> {
    match vfork(child) {
        // A sandbox may allow only some of the flags of `clone`.
        Err(Error::EPERM | Error::EACCES | Error::ENOSYS | Error::EINVAL) => fork(child),
        started => started,
    }
}

fn vfork(child: &mut Child) -> Result<pid_t> {
    extern "C" fn enter(child: *mut c_void) -> c_int {
        // SAFETY: this is the `&mut Child` below, whose thread sleeps until `exec` or exit.
        unsafe { &mut *child.cast::<Child>() }.run()
    }

    // The element type gives the stack the alignment that it needs.
    let mut stack = try_vec::<u128>(CHILD_STACK_BYTES / size_of::<u128>())?;
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the stack and `child` outlive their use, since CLONE_VFORK suspends this thread. The
    // child writes only to them and to this thread's `errno`.
    check(unsafe { libc::clone(enter, top.cast(), flags, ptr::from_mut(child).cast()) })
}

/// A system call, named as a function and by its number. Every argument is widened to a register, as
/// `syscall` reads them.
macro_rules! child_call {
    ($function:ident | $number:ident $(, $argument:expr)*) => {
        $crate::sys::retry(|| libc::syscall(libc::$number $(, $argument as std::ffi::c_long)*))
    };
}

pub(crate) use child_call;

pub fn duplicate_in_child(source: RawFd, place: RawFd) -> Result<()> {
    // SAFETY: the descriptor table is the child's own.
    unsafe { child_call!(dup3 | SYS_dup3, source, place, 0) }.map(drop)
}

pub fn unblock_signals_in_child() -> Result<()> {
    let none: KernelSignalSet = 0;
    // SAFETY: the pointer and length are those of `none`.
    unsafe {
        child_call!(
            sigprocmask | SYS_rt_sigprocmask,
            libc::SIG_SETMASK,
            &raw const none,
            0,
            size_of_val(&none)
        )
    }
    .map(drop)
}

/// Removes every handler, and stops ignoring any signal.
pub fn reset_signals_in_child() {
    Signum::all().for_each(|signum| set_action(signum.number(), KernelAction::default()));
    put_off_stops();
}

/// Keeps Ctrl-Z from stopping the child before `exec`. Under vfork the parent could then neither stop nor go
/// on, and the shell would never get its terminal back. `exec` resets a handler to the default.
fn put_off_stops() {
    extern "C" fn do_nothing(_: c_int) {}

    #[cfg(target_arch = "x86_64")]
    let (flags, restorer) = {
        const SA_RESTORER: usize = 0x400_0000;

        #[unsafe(naked)]
        extern "C" fn return_from_handler() {
            std::arch::naked_asm!("mov eax, {}", "syscall", const libc::SYS_rt_sigreturn);
        }

        (SA_RESTORER, return_from_handler as *const () as usize)
    };
    // Elsewhere the kernel brings its own way back.
    #[cfg(not(target_arch = "x86_64"))]
    let (flags, restorer) = (0, 0);

    for signum in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
        set_action(signum, [do_nothing as *const () as usize, flags, restorer, 0]);
    }
}

/// Has no effect on `SIGKILL` and `SIGSTOP`.
fn set_action(signum: c_int, action: KernelAction) {
    // SAFETY: the action has the kernel's size, and any handler in it is safe in this child.
    _ = unsafe {
        child_call!(sigaction | SYS_rt_sigaction, signum, &raw const action, 0, size_of::<KernelSignalSet>())
    };
}
