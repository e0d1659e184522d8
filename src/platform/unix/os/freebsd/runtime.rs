//! The names and ids of the process and its threads, and what else the C runtime keeps.

use std::ffi::CStr;

use crate::sys::shortened_name;
use crate::sys::thread::Thread;
use crate::sys::{self, clock};

/// The monotonic clock as of the last timer tick.
#[inline]
pub fn coarse_now() -> u64 {
    clock::read(libc::CLOCK_MONOTONIC_FAST)
}

pub fn thread_id() -> u64 {
    // SAFETY: it takes no argument.
    unsafe { libc::pthread_getthreadid_np() as u64 }
}

/// Keeps the first 19 bytes, which is `MAXCOMLEN`.
pub fn name_this_thread(name: &CStr) {
    // SAFETY: the thread exists, and the name is terminated.
    unsafe { libc::pthread_setname_np(Thread::current().id(), shortened_name::<20>(name).as_ptr().cast()) };
}

/// `ps` shows the kernel's own copy of the arguments, so writing over ours would change nothing.
pub fn give_title_to_kernel(title: &CStr) -> bool {
    // SAFETY: the format takes one C string. Its dash keeps the program's name from being put in front.
    unsafe { libc::setproctitle(c"-%s".as_ptr(), title.as_ptr()) };
    true
}

/// How many CPUs this thread may run on.
pub fn usable_cpus() -> usize {
    let count = |mask: sys::CpuMask| mask.iter().filter(|&&is_allowed| is_allowed != 0).count();
    Thread::current().affinity().map_or_else(|_| sys::resources::online_cpus(), count)
}
