//! Stopping a thread with ptrace, without ever calling `wait`.
//!
//! Waiting has no time limit, and could take an exit status that its parent needs. It would also make the
//! kernel forget a signal that the thread was about to take, which is then lost if we are killed.

use std::ffi::{c_int, c_long, c_void};
use std::io;
use std::ptr::null_mut;

use super::registers::{Registers, WORDS};

/// Only the thread that seized it may use it. If that thread ends, the kernel lets the tracee go.
pub struct Tracee(u32);

/// A tracee that is stopped, until this is dropped.
pub struct Stopped<'a> {
    tracee: &'a Tracee,
    /// The signal that it was about to take, or zero.
    signal: c_int,
}

impl Tracee {
    /// `PTRACE_SEIZE` sends no signal, unlike `PTRACE_ATTACH`, so there is none to clean up.
    pub fn seize_and_interrupt(tid: u32) -> io::Result<Self> {
        let tracee = Self(tid);
        // SAFETY: neither request takes a pointer.
        unsafe {
            tracee.request(libc::PTRACE_SEIZE as c_long, 0, null_mut())?;
            tracee.request(libc::PTRACE_INTERRUPT as c_long, 0, null_mut())?;
        }
        Ok(tracee)
    }

    /// `None` if it has not stopped yet, or has ended.
    pub fn stopped(&self) -> Option<Stopped<'_>> {
        // SAFETY: zeros are a valid `siginfo_t`, and the request fills in one.
        let details = unsafe {
            let mut details: libc::siginfo_t = std::mem::zeroed();
            self.request(libc::PTRACE_GETSIGINFO as c_long, 0, (&raw mut details).cast()).ok()?;
            details
        };
        let is_taking_signal = details.si_code >> 8 != libc::PTRACE_EVENT_STOP;
        let stopped = Stopped { tracee: self, signal: if is_taking_signal { details.si_signo } else { 0 } };
        // Any other stop is job control's, and what that does to a system call is not ours to undo.
        #[cfg(target_arch = "x86_64")]
        if is_taking_signal || details.si_signo == libc::SIGTRAP {
            stopped.restart_failed_call();
        }
        Some(stopped)
    }

    /// # Safety
    /// `data` must be what ptrace(2) asks for with this request.
    unsafe fn request(&self, request: c_long, address: usize, data: *mut c_void) -> io::Result<()> {
        // SAFETY: see above. The C libraries disagree on the wrapper's types, so it is not used.
        match unsafe { libc::syscall(libc::SYS_ptrace, request, c_long::from(self.0), address, data) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Stopped<'_> {
    pub fn registers(&self) -> Option<Registers> {
        self.words().map(|words| Registers::from_kernel(&words))
    }

    /// `None` for a 32-bit program, which has fewer.
    fn words(&self) -> Option<[u64; WORDS]> {
        const NT_PRSTATUS: usize = 1;
        let mut words = [0; WORDS];
        let mut vector = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(&words) };
        // SAFETY: the request takes an `iovec`, and writes no more than that describes.
        unsafe {
            self.tracee.request(libc::PTRACE_GETREGSET as c_long, NT_PRSTATUS, (&raw mut vector).cast())
        }
        .ok()?;
        (vector.iov_len == size_of_val(&words)).then_some(words)
    }

    /// A running thread may enter `epoll_wait` just as we interrupt it, and the call then fails with `EINTR`.
    /// This swaps that result for the one with which the kernel restarts a call unless a handler runs.
    #[cfg(target_arch = "x86_64")]
    fn restart_failed_call(&self) {
        const ERESTARTNOHAND: isize = 514;
        const RAX: usize = 10;
        const ORIG_RAX: usize = 15;
        if let Some(words) = self.words()
            && words[RAX] as i64 == -i64::from(libc::EINTR)
            && crate::SystemCall(words[ORIG_RAX] as c_long).fails_when_stopped()
        {
            // SAFETY: the request takes a number.
            let _ = unsafe {
                self.tracee.request(libc::PTRACE_POKEUSER as c_long, RAX * 8, -ERESTARTNOHAND as _)
            };
        }
    }
}

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        // SAFETY: the request takes a number. It fails only if the tracee has been killed.
        let _ = unsafe { self.tracee.request(libc::PTRACE_DETACH as c_long, 0, self.signal as usize as _) };
    }
}
