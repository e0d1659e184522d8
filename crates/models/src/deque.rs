//! Stands in for crossbeam-deque, promising no more than it does: an item's contents arrive with
//! the item, but another thread may see a stale length.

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
struct Deque<T> {
    len: AtomicUsize,
    items: Mutex<VecDeque<T>>,
}

impl<T> Deque<T> {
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
}

pub struct Worker<T>(Arc<Deque<T>>);

impl<T> Worker<T> {
    pub fn new_fifo() -> Self {
        Self(Arc::new(Deque::new()))
    }

    pub fn stealer(&self) -> Stealer<T> {
        Stealer(Arc::clone(&self.0))
    }

    pub fn push(&self, item: T) {
        self.0.push(item);
    }

    pub fn pop(&self) -> Option<T> {
        self.0.pop()
    }
}

pub struct Stealer<T>(Arc<Deque<T>>);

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
