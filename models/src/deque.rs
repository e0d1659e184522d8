//! Stands in for crossbeam-deque, promising no more than it does: an item's contents arrive with
//! the item, but another thread may see a stale length. A batch is in neither queue for a moment.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use loom::sync::atomic::{AtomicUsize, Ordering};

pub enum Steal<T> {
    Empty,
    Success(T),
    Retry,
}

impl<T> Steal<T> {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Success(_))
    }
}

/// loom switches threads only at its own primitives, so it never sees `items` and `len` disagree.
pub struct Injector<T> {
    len: AtomicUsize,
    items: Mutex<VecDeque<T>>,
}

impl<T> Injector<T> {
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self { len: AtomicUsize::new(0), items: Mutex::default() }
    }

    pub fn push(&self, item: T) {
        self.len.fetch_add(1, Ordering::Release);
        self.items.lock().unwrap().push_back(item);
    }

    pub fn len(&self) -> usize {
        self.len.load(Ordering::Relaxed)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn pop(&self) -> Option<T> {
        self.len.fetch_update(Ordering::Acquire, Ordering::Relaxed, |len| len.checked_sub(1)).ok()?;
        self.items.lock().unwrap().pop_front()
    }

    pub fn steal(&self) -> Steal<T> {
        self.pop().map_or(Steal::Empty, Steal::Success)
    }

    pub fn steal_batch_and_pop(&self, destination: &Worker<T>) -> Steal<T> {
        let first = self.steal();
        if let Some(second) = first.is_success().then(|| self.pop()).flatten() {
            destination.0.push(second);
        }
        first
    }
}

pub struct Worker<T>(Arc<Injector<T>>);

impl<T> Worker<T> {
    pub fn new_fifo() -> Self {
        Self(Arc::new(Injector::new()))
    }

    pub fn stealer(&self) -> Stealer<T> {
        Stealer(Arc::clone(&self.0))
    }

    pub fn pop(&self) -> Option<T> {
        self.0.pop()
    }
}

pub struct Stealer<T>(Arc<Injector<T>>);

impl<T> Stealer<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn steal(&self) -> Steal<T> {
        self.0.steal()
    }
}
