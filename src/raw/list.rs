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
            Self::join(previous, next);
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

/// A list may move only until its first use, because its items then point back to it.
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

    fn item_at(&self, link: Option<Ptr<Link<Tag>>>) -> Option<Ptr<T>> {
        link.filter(|&link| link != self.anchor()).map(Ptr::owner)
    }

    pub fn is_empty(&self) -> bool {
        self.front().is_none()
    }

    pub fn front(&self) -> Option<Ptr<T>> {
        self.item_at(self.anchor.next.get())
    }

    pub fn back(&self) -> Option<Ptr<T>> {
        self.item_at(self.anchor.previous.get())
    }

    /// What follows `item`, which is in this list.
    pub fn after(&self, item: Ptr<T>) -> Option<Ptr<T>> {
        self.item_at(item.part::<Link<Tag>>().next.get())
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
    #[inline]
    pub fn append(&self, other: &Self) {
        if let (Some(first), Some(last)) = (other.front(), other.back()) {
            Link::join(other.anchor(), other.anchor());
            self.insert_back(first.part(), last.part());
        }
    }

    #[inline]
    fn insert_back(&self, first: Ptr<Link<Tag>>, last: Ptr<Link<Tag>>) {
        Link::join(self.anchor.previous.get().unwrap_or(self.anchor()), first);
        Link::join(last, self.anchor());
    }
}
