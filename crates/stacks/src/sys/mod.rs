//! The system calls, and all of the crate's `unsafe`. Every function here is safe for any arguments.

mod ptrace;
pub mod registers;

use std::io;

pub use ptrace::Tracee;

/// Returns how many bytes were read, which is fewer than asked if the mapping ends first.
pub fn read_memory(tid: u32, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: the kernel writes only to `buffer`, and checks the other process's address itself.
    let count = unsafe { libc::process_vm_readv(tid as libc::pid_t, &local, 1, &remote, 1, 0) };
    usize::try_from(count).map_err(|_| io::Error::last_os_error())
}

pub fn thread_id() -> u32 {
    // SAFETY: the call has no arguments. glibc has a wrapper only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Asks that this thread be woken on time and not be preempted, as far as we are allowed to.
pub fn make_thread_urgent() {
    /// The kernel's `struct sched_attr`.
    #[repr(C)]
    #[derive(Default)]
    struct Attributes {
        size: u32,
        policy: u32,
        flags: u64,
        nice: i32,
        priority: u32,
        runtime: u64,
        deadline: u64,
        period: u64,
    }
    let size = size_of::<Attributes>() as u32;
    let real_time = Attributes { size, policy: libc::SCHED_FIFO as u32, priority: 1, ..Default::default() };
    // Since Linux 6.12, a thread that asks for a short time slice runs sooner. That needs no privilege.
    let short_slice = Attributes { size, runtime: 500_000, ..Default::default() };
    // SAFETY: both calls change only the calling thread, and the kernel only reads the attributes.
    unsafe {
        libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong);
        if libc::syscall(libc::SYS_sched_setattr, 0, &raw const real_time, 0) != 0 {
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const short_slice, 0);
        }
    }
}
