//! Threads that run the program's C code.
//!
//! `std::thread` would catch the unwinding that `pthread_exit` starts, and abort the process.

use std::ffi::c_void;

use crate::abi::{Result, uv_thread_t};
use crate::raw::alloc::try_box;
use crate::sys::thread::Thread;

pub struct WorkerThread(Thread);

impl WorkerThread {
    pub fn spawn<F: FnOnce() + Send + 'static>(stack_size: usize, body: F) -> Result<Self> {
        extern "C-unwind" fn enter<F: FnOnce()>(body: *mut c_void) {
            // SAFETY: `spawn` gave this thread the box.
            let body = *unsafe { Box::from_raw(body.cast::<F>()) };
            body();
        }

        let (body, mut id) = (Box::into_raw(try_box(body)?), uv_thread_t::default());
        // SAFETY: `body` may be sent to `enter`, and is taken back only if no thread got it.
        unsafe {
            Thread::start(&mut id, stack_size, enter::<F>, body.cast())
                .inspect_err(|_| drop(Box::from_raw(body)))?;
            Ok(Self(Thread::from_id(id)))
        }
    }

    pub fn is_current(&self) -> bool {
        self.0.is_current()
    }

    pub fn join(self) {
        // Only the calling thread, or one that a job has detached, could refuse.
        let _ = self.0.join();
    }

    pub fn detach(self) {
        // Only a thread that was detached already could refuse.
        let _ = self.0.detach();
    }
}
