//! Stands in for the kernel: no spinning, which only puts a sleep off, and loom's threads.

use std::ffi::CStr;
use std::sync::OnceLock;

use loom::sync::{Condvar, Mutex};

use crate::abi::Result;

pub mod clock {
    pub fn now() -> u64 {
        0
    }
}

pub mod time {
    pub fn sleep(_millis: u32) {
        loom::thread::yield_now();
    }

    pub fn wait_until(mut is_done: impl FnMut() -> bool) {
        while !is_done() {
            loom::thread::yield_now();
        }
    }
}

pub mod tsan {
    pub fn acquire<T>(_object: &T) {}

    pub fn release<T>(_object: &T) {}
}

pub mod socket {
    use std::collections::VecDeque;
    use std::os::fd::RawFd;
    use std::sync::Arc;

    use loom::cell::UnsafeCell;
    use loom::sync::{Condvar, Mutex};

    use crate::abi::Result;

    static WIRE: std::sync::Mutex<Option<Arc<Wire>>> = std::sync::Mutex::new(None);

    /// The one connection of a model.
    #[derive(Default)]
    pub struct Wire {
        /// loom reports any two uses that the library has not ordered.
        is_closed: UnsafeCell<bool>,
        bytes: Mutex<VecDeque<u8>>,
        arrived: Condvar,
    }

    // SAFETY: loom checks each use of the cell.
    unsafe impl Sync for Wire {}

    impl Wire {
        pub fn connect() -> Arc<Self> {
            Arc::clone(WIRE.lock().unwrap().insert(Arc::default()))
        }

        pub fn send(&self, bytes: &[u8]) {
            // SAFETY: loom checks it.
            self.is_closed.with_mut(|is_closed| assert!(!unsafe { *is_closed }, "a send after the close"));
            self.bytes.lock().unwrap().extend(bytes);
            self.arrived.notify_one();
        }

        pub fn close(&self) {
            // SAFETY: loom checks it.
            self.is_closed.with_mut(|is_closed| unsafe { *is_closed = true });
        }

        pub fn receive(&self) -> u8 {
            let mut bytes = self.bytes.lock().unwrap();
            while bytes.is_empty() {
                bytes = self.arrived.wait(bytes).unwrap();
            }
            bytes.pop_front().unwrap()
        }
    }

    /// Takes one byte at a time, as a kernel may.
    pub fn send_without_signal(_fd: RawFd, bytes: &[u8]) -> Result<usize> {
        let wire = WIRE.lock().unwrap().clone().unwrap();
        wire.send(&bytes[..1]);
        Ok(1)
    }

    pub fn lift_send_limits(_fd: RawFd) -> Result<()> {
        unreachable!("the wire is never full")
    }

    pub use lift_send_limits as reset_on_close;
}

pub mod settings {
    use std::ffi::CStr;

    pub fn whole_number(_name: &CStr, default: usize) -> usize {
        default
    }

    pub fn is_plain() -> bool {
        false
    }

    pub fn switch(_name: &CStr) -> Option<bool> {
        Some(false)
    }
}

pub mod worker_thread {
    use crate::abi::Result;

    pub struct WorkerThread(loom::thread::JoinHandle<()>);

    impl WorkerThread {
        pub fn spawn(_stack_size: usize, body: impl FnOnce() + Send + 'static) -> Result<Self> {
            Ok(Self(loom::thread::spawn(body)))
        }

        pub fn is_current(&self) -> bool {
            self.0.thread().id() == loom::thread::current().id()
        }

        pub fn join(self) {
            self.0.join().unwrap();
        }

        pub fn detach(self) {}
    }
}

pub fn current_cpu() -> Result<i32> {
    Ok(0)
}

pub fn preserving_errno<T>(action: impl FnOnce() -> T) -> T {
    action()
}

pub fn name_this_thread(_name: &CStr) {}

static AFTER_FORK: OnceLock<extern "C" fn()> = OnceLock::new();

pub fn in_forked_children(handler: extern "C" fn()) -> Result<()> {
    AFTER_FORK.get_or_init(|| handler);
    Ok(())
}

/// Gives an execution a fresh pool, the way a forked child gets one.
pub fn start_afresh() {
    AFTER_FORK.get().inspect(|handler| handler());
}

/// Something that one thread waits for and another makes happen, like an eventfd.
#[derive(Default)]
pub struct Event {
    happened: Mutex<bool>,
    changed: Condvar,
}

impl Event {
    pub fn signal(&self) {
        *self.happened.lock().unwrap() = true;
        self.changed.notify_one();
    }

    pub fn wait(&self) {
        let mut happened = self.happened.lock().unwrap();
        while !std::mem::take(&mut *happened) {
            happened = self.changed.wait(happened).unwrap();
        }
    }
}
