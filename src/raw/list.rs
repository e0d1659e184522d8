//! An intrusive, circular, doubly linked list. It never allocates.

use std::cell::Cell;
use std::iter;
use std::marker::PhantomData;

use super::{Embeds, Ptr};

/// An object's place in a list. `Tag` tells apart the links of an object that is in several.
#[repr(C)]
pub struct Link<Tag = ()> {
    pub(super) next: Cell<Option<Ptr<Self>>>,
    pub(super) previous: Cell<Option<Ptr<Self>>>,
    tag: PhantomData<Tag>,
}

impl<Tag> Link<Tag> {
    pub const fn new() -> Self {
        Self { next: Cell::new(None), previous: Cell::new(None), tag: PhantomData }
    }

    pub fn is_linked(&self) -> bool {
        self.next.get().is_some()
    }

    /// Leaves whichever list this is in, if any.
    #[inline]
    pub fn unlink(&self) {
        if let (Some(previous), Some(next)) = (self.previous.take(), self.next.take()) {
            // If both neighbours are the anchor, the list is now empty.
            let others_remain = previous != next;
            previous.next.set(others_remain.then_some(next));
            next.previous.set(others_remain.then_some(previous));
        }
    }

    #[inline]
    fn join(first: Ptr<Self>, second: Ptr<Self>) {
        first.next.set(Some(second));
        second.previous.set(Some(first));
    }
}

impl<Tag> Default for Link<Tag> {
    fn default() -> Self {
        Self::new()
    }
}

/// A list may move only while it is empty, because its items point back to its anchor. An empty
/// list's anchor points nowhere, so the loop's many tests for that cost one load each.
#[repr(C)]
pub struct List<T, Tag = ()> {
    anchor: Link<Tag>,
    items: PhantomData<Ptr<T>>,
}

impl<T, Tag> List<T, Tag> {
    pub const fn new() -> Self {
        Self { anchor: Link::new(), items: PhantomData }
    }
}

impl<T, Tag> Default for List<T, Tag> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Embeds<Link<Tag>>, Tag> List<T, Tag> {
    fn anchor(&self) -> Ptr<Link<Tag>> {
        Ptr::to(&self.anchor)
    }

    pub fn is_empty(&self) -> bool {
        self.front().is_none()
    }

    pub fn front(&self) -> Option<Ptr<T>> {
        self.anchor.next.get().map(Ptr::owner)
    }

    pub fn back(&self) -> Option<Ptr<T>> {
        self.anchor.previous.get().map(Ptr::owner)
    }

    /// What follows `item`, which is in this list.
    pub fn after(&self, item: Ptr<T>) -> Option<Ptr<T>> {
        item.part::<Link<Tag>>().next.get().filter(|&next| next != self.anchor()).map(Ptr::owner)
    }

    /// Visits each item. Only the one being visited may be unlinked meanwhile, so run no callback.
    pub fn iter(&self) -> impl Iterator<Item = Ptr<T>> {
        iter::successors(self.front(), |&item| self.after(item))
    }

    /// Adds `item`, which is in no list.
    #[inline]
    pub fn push_back(&self, item: Ptr<T>) {
        debug_assert!(!item.part::<Link<Tag>>().is_linked());
        self.insert_back(item.part(), item.part());
    }

    /// Adds `item`, which is in no list.
    #[inline]
    pub fn push_front(&self, item: Ptr<T>) {
        debug_assert!(!item.part::<Link<Tag>>().is_linked());
        Link::join(item.part(), self.anchor.next.get().unwrap_or(self.anchor()));
        Link::join(self.anchor(), item.part());
    }

    #[inline]
    pub fn pop_front(&self) -> Option<Ptr<T>> {
        self.front().inspect(|item| item.part::<Link<Tag>>().unlink())
    }

    pub fn pop_back(&self) -> Option<Ptr<T>> {
        self.back().inspect(|item| item.part::<Link<Tag>>().unlink())
    }

    /// Moves all of `other` to the back of this list.
    #[inline(always)]
    pub fn append(&self, other: &Self) {
        if let (Some(first), Some(last)) = (other.anchor.next.get(), other.anchor.previous.get()) {
            other.anchor.next.set(None);
            other.anchor.previous.set(None);
            self.insert_back(first, last);
        }
    }

    #[inline]
    fn insert_back(&self, first: Ptr<Link<Tag>>, last: Ptr<Link<Tag>>) {
        Link::join(self.anchor.previous.get().unwrap_or(self.anchor()), first);
        Link::join(last, self.anchor());
    }
}
