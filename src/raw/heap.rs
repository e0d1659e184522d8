//! An intrusive pairing heap. It never allocates.
//!
//! A node's `link.next` is its next sibling. Its `link.previous` is the sibling before it, or its
//! parent if it is the first child. The root's parent is the heap's own anchor.

use std::cell::Cell;
use std::marker::PhantomData;

use super::{Embeds, Link, Ptr, embeds};

/// Tags the link of a [`HeapNode`]. A list may borrow it while the node is in no heap.
pub struct Sibling;

#[repr(C)]
#[derive(Default)]
pub struct HeapNode {
    pub link: Link<Sibling>,
    first_child: Cell<Option<Ptr<HeapNode>>>,
}

embeds!(HeapNode, link: Link<Sibling>);

impl HeapNode {
    fn take_next(&self) -> Option<Ptr<Self>> {
        self.link.next.take().map(Ptr::owner)
    }

    fn set_next(&self, next: Option<Ptr<Self>>) {
        self.link.next.set(next.map(Ptr::part));
        if let Some(next) = next {
            next.link.previous.set(Some(Ptr::to(&self.link)));
        }
    }

    fn set_first_child(&self, child: Option<Ptr<Self>>) {
        self.first_child.set(child);
        if let Some(child) = child {
            child.link.previous.set(Some(Ptr::to(&self.link)));
        }
    }
}

pub trait Ranked: Embeds<HeapNode> {
    /// The least comes out first. It must not change while the item is in a heap.
    fn rank(&self) -> impl Ord;
}

/// A heap may move only until its first use.
pub struct Heap<T> {
    anchor: HeapNode,
    items: PhantomData<Ptr<T>>,
}

impl<T> Default for Heap<T> {
    fn default() -> Self {
        Self { anchor: HeapNode::default(), items: PhantomData }
    }
}

impl<T: Ranked> Heap<T> {
    pub fn peek(&self) -> Option<Ptr<T>> {
        self.anchor.first_child.get().map(Ptr::owner)
    }

    pub fn push(&self, item: Ptr<T>) {
        self.add_tree(item.part());
    }

    /// Moves all of `other` into this heap.
    pub fn absorb(&self, other: &Self) {
        if let Some(root) = other.anchor.first_child.take() {
            self.add_tree(root);
        }
    }

    /// Takes `item` out of whichever heap it is in, if any.
    #[inline(never)]
    pub fn remove(item: Ptr<T>) {
        let node: Ptr<HeapNode> = item.part();
        let Some(before) = node.link.previous.take().map(Ptr::owner::<HeapNode>) else { return };
        // The children rank no lower than the node's parent, so they can take the node's place.
        let next = node.take_next();
        let heir = Self::meld_siblings(node.first_child.take()).inspect(|heir| heir.set_next(next)).or(next);
        if before.first_child.get() == Some(node) {
            before.set_first_child(heir);
        } else {
            before.set_next(heir);
        }
    }

    fn add_tree(&self, tree: Ptr<HeapNode>) {
        let root = self.anchor.first_child.get().map_or(tree, |root| Self::meld(root, tree));
        self.anchor.set_first_child(Some(root));
    }

    fn meld(a: Ptr<HeapNode>, b: Ptr<HeapNode>) -> Ptr<HeapNode> {
        let (item_a, item_b) = (a.owner::<T>(), b.owner::<T>());
        let (parent, child) = if item_b.rank() < item_a.rank() { (b, a) } else { (a, b) };
        child.set_next(parent.first_child.get());
        parent.set_first_child(Some(child));
        parent
    }

    /// Melds in pairs from the left, then the pairs from the right, which keeps the heap shallow.
    fn meld_siblings(mut rest: Option<Ptr<HeapNode>>) -> Option<Ptr<HeapNode>> {
        let mut pairs = None;
        while let Some(first) = rest {
            let second = first.take_next();
            rest = second.and_then(|second| second.take_next());
            let pair = second.map_or(first, |second| Self::meld(first, second));
            pair.set_next(pairs);
            pairs = Some(pair);
        }
        let mut root = pairs?;
        pairs = root.take_next();
        while let Some(pair) = pairs {
            pairs = pair.take_next();
            root = Self::meld(root, pair);
        }
        Some(root)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::testing::Random;

    struct Item {
        node: HeapNode,
        key: (u64, usize),
    }

    embeds!(Item, node: HeapNode);

    impl Ranked for Item {
        fn rank(&self) -> impl Ord {
            self.key
        }
    }

    #[test]
    fn agrees_with_a_sorted_set() {
        let mut random = Random::new(1);
        let items: Vec<_> = (0..200)
            .map(|index| Item { node: HeapNode::default(), key: (random.below(50), index) })
            .collect();
        let (heap, mut model) = (Heap::<Item>::default(), BTreeSet::new());
        for _ in 0..50_000 {
            let item = Ptr::to(&items[random.below(200) as usize]);
            assert_eq!(item.node.link.previous.get().is_some(), model.contains(&item.key));
            if random.below(4) == 0 {
                assert_eq!(
                    heap.peek().inspect(|&least| Heap::remove(least)).map(|least| least.key),
                    model.pop_first()
                );
            } else if model.remove(&item.key) {
                Heap::remove(item);
            } else {
                model.insert(item.key);
                heap.push(item);
            }
        }
    }
}
