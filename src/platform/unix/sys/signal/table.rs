//! A table that a signal handler can walk while threads add to it. Its slots are reused but never freed.

use std::iter::successors;
use std::ops::Deref;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::abi::Result;
use crate::raw::alloc::{try_box, with_system_allocator};

pub struct Table<T>(AtomicPtr<Node<T>>);

struct Node<T> {
    is_taken: AtomicBool,
    value: T,
    next: Table<T>,
}

/// One slot of a table, until it is dropped.
pub struct Slot<T: 'static>(&'static Node<T>);

impl<T: Default + Sync + 'static> Table<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    fn first(&self) -> Option<&'static Node<T>> {
        // SAFETY: the pointer is null or a node that `claim` leaked.
        unsafe { self.0.load(SeqCst).as_ref() }
    }

    fn nodes(&self) -> impl Iterator<Item = &'static Node<T>> {
        successors(self.first(), |node| node.next.first())
    }

    /// Every value, whether its slot is taken or not.
    pub fn values(&self) -> impl Iterator<Item = &'static T> {
        self.nodes().map(|node| &node.value)
    }

    /// The value is the default one, or as the slot's last holder left it.
    pub fn claim(&self) -> Result<Slot<T>> {
        if let Some(node) = self.nodes().find(|node| !node.is_taken.swap(true, SeqCst)) {
            return Ok(Slot(node));
        }
        let node = Node { is_taken: AtomicBool::new(true), value: T::default(), next: Self::new() };
        let node: &Node<T> = Box::leak(with_system_allocator(|| try_box(node))?);
        _ = self.0.fetch_update(SeqCst, SeqCst, |second| {
            node.next.0.store(second, SeqCst);
            Some(from_ref(node).cast_mut())
        });
        Ok(Slot(node))
    }
}

impl<T> Deref for Slot<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        self.0.is_taken.store(false, SeqCst);
    }
}
