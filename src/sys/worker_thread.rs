//! Threads that run the program's C code.
//!
//! `std::thread` would catch the unwinding that `pthread_exit` starts, and abort the process.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::check_returned;
use crate::abi::Result;
use crate::raw::alloc::try_box;

type Entry = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

pub struct WorkerThread(libc::pthread_t);

impl WorkerThread {
    pub fn spawn<F: FnOnce() + Send + 'static>(stack_size: usize, body: F) -> Result<Self> {
        unsafe extern "C-unwind" fn enter<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
            // SAFETY: `spawn` gave this thread the box.
            let body = *unsafe { Box::from_raw(body.cast::<F>()) };
            body();
            null_mut()
        }

        let body = Box::into_raw(try_box(body)?);
        let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
        // SAFETY: the attributes are initialised before use. The two ABIs differ only in whether
        // unwinding is allowed. The box is taken back only if no thread got it.
        unsafe {
            let entry = std::mem::transmute::<Entry, extern "C" fn(*mut c_void) -> *mut c_void>(enter::<F>);
            libc::pthread_attr_init(attributes.as_mut_ptr());
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size);
            let error = libc::pthread_create(&mut thread, attributes.as_ptr(), entry, body.cast());
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            check_returned(error).inspect_err(|_| drop(Box::from_raw(body)))?;
        }
        Ok(Self(thread))
    }

    /// Waits for the thread to end, unless it is the calling one.
    pub fn join(self) {
        // SAFETY: the thread has been neither joined nor detached. Joining oneself gives EDEADLK.
        unsafe { libc::pthread_join(self.0, null_mut()) };
    }

    pub fn detach(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_detach(self.0) };
    }
}
