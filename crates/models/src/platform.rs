//! Stands in for the back end.

use std::sync::Arc;

use loom::cell::UnsafeCell;

use crate::sys::Event;

pub trait Waker {
    fn wake(&self);
}

pub struct SystemWaker {
    event: Arc<Event>,
    /// loom fails a model in which closing the descriptor races with using it.
    descriptor: UnsafeCell<()>,
}

impl SystemWaker {
    pub fn new(event: Arc<Event>) -> Self {
        Self { event, descriptor: UnsafeCell::new(()) }
    }
}

impl Waker for SystemWaker {
    fn wake(&self) {
        self.event.signal();
        self.descriptor.with(|_| ());
    }
}

impl Drop for SystemWaker {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.descriptor.with_mut(|_| ());
        }
    }
}
