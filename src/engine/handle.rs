//! What all handles share: references, activity, and closing.

use std::cell::Cell;
use std::ops::BitOr;
use std::ptr::null_mut;

use super::{Loop, Phase};
use crate::abi::{Error, HandleType, Result, uv_close_cb, uv_os_fd_t};
use crate::raw::{Callback, Embeds, HeapNode, Link, Ptr, Sibling, UserData, Vacant, embeds};
use crate::sys::thread::uncancellable;

/// Bits of a handle's `flags`. uvloop, BIND, debuggers and libuv's tests read the named ones, so those have
/// libuv's values.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    const CLOSING: Self = Self(0x1);
    const CLOSED: Self = Self(0x2);
    const ACTIVE: Self = Self(0x4);
    const REFERENCED: Self = Self(0x8);
    pub const BOUND: Self = Self(0x2000);
    pub const READABLE: Self = Self(0x4000);
    pub const WRITABLE: Self = Self(0x8000);
    pub const BLOCKING_WRITES: Self = Self(0x10_0000);

    pub const NONE: Self = Self(0);
    pub const DUPLEX: Self = Self(Self::READABLE.0 | Self::WRITABLE.0);

    /// One of the eight bits, from 0 to 7, that each kind of handle uses as it likes.
    pub const fn private(index: u32) -> Self {
        Self(1 << (24 + index))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the engine needs from a kind of handle.
pub trait HandleKind: Embeds<Handle> + Sized {
    const TYPE: HandleType;

    /// Its timer is due, its phase has come, or its wake-up has arrived.
    fn fire(_this: Ptr<Self>) {}

    /// Called by `uv_close`: stops the handle and releases what it holds. Runs no callback.
    fn close(this: Ptr<Self>);

    /// Called just before the close callback, to give outstanding requests theirs.
    fn finish_closing(_this: Ptr<Self>) {}

    /// For `uv_fileno`: `EBADF` if this kind has a descriptor, but this handle does not.
    fn fd(_this: Ptr<Self>) -> Result<uv_os_fd_t> {
        Err(Error::EINVAL)
    }
}

struct Class {
    fire: fn(Ptr<Handle>),
    close: fn(Ptr<Handle>),
    finish_closing: fn(Ptr<Handle>),
    fd: fn(Ptr<Handle>) -> Result<uv_os_fd_t>,
}

/// Tags a handle's place among all of its loop's handles.
pub struct Member;

#[repr(C)]
pub struct Handle {
    pub data: UserData,
    pub event_loop: Ptr<Loop>,
    pub kind: HandleType,
    pub on_closed: Cell<uv_close_cb>,
    member: Link<Member>,
    class: &'static Class,
    /// Its place in the one queue it can be waiting in: a phase, a heap, or the closing list.
    pub(super) queue: HeapNode,
    /// Counts up in order of creation.
    pub(super) serial: u64,
    pub flags: Cell<Flags>,
    /// How many operations must end before the close callback.
    holds: Cell<u32>,
}

embeds!(Handle, member: Link<Member>);
embeds!(Handle, queue.link: Link<Sibling>);

impl Handle {
    /// The common part of a `T`. Until it is [adopted](Ptr::adopt) it is internal: hidden from
    /// `uv_walk`, and never closed.
    pub fn new<T: HandleKind>(event_loop: Ptr<Loop>) -> Self {
        Self {
            data: Cell::new(null_mut()),
            event_loop,
            kind: T::TYPE,
            on_closed: Cell::new(None),
            member: Link::new(),
            class: &const {
                Class {
                    fire: |handle| T::fire(handle.owner()),
                    close: |handle| T::close(handle.owner()),
                    finish_closing: |handle| T::finish_closing(handle.owner()),
                    fd: |handle| T::fd(handle.owner()),
                }
            },
            queue: HeapNode::default(),
            serial: event_loop.handles_created.replace(event_loop.handles_created.get() + 1),
            flags: Cell::new(Flags::REFERENCED),
            holds: Cell::new(0),
        }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.get().0 & flags.0 != 0
    }

    #[inline]
    pub fn set(&self, flags: Flags, on: bool) {
        let Flags(current) = self.flags.get();
        self.flags.set(Flags(if on { current | flags.0 } else { current & !flags.0 }));
    }

    pub fn is_active(&self) -> bool {
        self.has(Flags::ACTIVE)
    }

    pub fn is_referenced(&self) -> bool {
        self.has(Flags::REFERENCED)
    }

    pub fn is_closing(&self) -> bool {
        self.has(Flags::CLOSING | Flags::CLOSED)
    }

    /// True from just before the close callback.
    #[cfg(windows)]
    pub fn is_closed(&self) -> bool {
        self.has(Flags::CLOSED)
    }

    pub fn keeps_loop_alive(&self) -> bool {
        self.is_active() && self.is_referenced()
    }

    pub fn ensure_open(&self) -> Result<()> {
        if self.is_closing() { Err(Error::EINVAL) } else { Ok(()) }
    }

    #[inline]
    pub fn activate(&self) {
        self.set_counted(Flags::ACTIVE, true);
    }

    #[inline]
    pub fn deactivate(&self) {
        self.set_counted(Flags::ACTIVE, false);
    }

    pub fn set_referenced(&self, referenced: bool) {
        self.set_counted(Flags::REFERENCED, referenced);
    }

    #[inline]
    fn set_counted(&self, flag: Flags, on: bool) {
        let before = self.keeps_loop_alive();
        self.set(flag, on);
        if self.keeps_loop_alive() != before {
            let count = &self.event_loop.active_handles;
            count.set(count.get().wrapping_add_signed(if on { 1 } else { -1 }));
        }
    }

    /// Only these kinds can be accepted, passed over an IPC pipe, or given a buffer size.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn can_be_socket(&self) -> bool {
        matches!(self.kind, HandleType::UV_TCP | HandleType::UV_NAMED_PIPE | HandleType::UV_UDP)
    }

    /// Runs one of this handle's event callbacks.
    #[inline(always)]
    pub fn invoke<A>(&self, callback: impl Callback<A, Output = ()>, arguments: A) {
        self.event_loop.invoke(self.kind, callback, arguments);
    }
}

impl Ptr<Handle> {
    /// The `T` that this handle is, if it is one.
    pub fn downcast<T: HandleKind>(self) -> Option<Ptr<T>> {
        (self.kind == T::TYPE).then(|| self.owner())
    }

    pub(super) fn fire(self) {
        (self.class.fire)(self);
    }

    pub fn fd(self) -> Result<uv_os_fd_t> {
        (self.class.fd)(self).and_then(|fd| if self.is_closing() { Err(Error::EBADF) } else { Ok(fd) })
    }

    /// Closing a handle twice has no effect.
    pub fn close(self, on_closed: uv_close_cb) {
        if self.is_closing() {
            return;
        }
        self.set(Flags::CLOSING, true);
        self.on_closed.set(on_closed);
        self.event_loop.held_closes.update(|count| count + 1);
        self.hold();
        // Closing a descriptor must not be where `pthread_cancel` ends the thread.
        uncancellable(|| (self.class.close)(self));
        self.deactivate();
        self.release();
    }

    /// Holds back the close callback until the matching [`Self::release`].
    #[inline]
    pub fn hold(self) {
        self.holds.update(|count| count + 1);
    }

    #[inline]
    pub fn release(self) {
        self.holds.update(|count| count - 1);
        if self.holds.get() == 0 && self.is_closing() {
            self.event_loop.held_closes.update(|count| count - 1);
            // libuv runs close callbacks in the reverse order of the calls.
            self.event_loop.closing.push_front(self);
        }
    }
}

impl Ptr<Loop> {
    /// Moves a new handle into the caller's memory and makes it one of this loop's.
    #[inline]
    pub fn adopt<T: HandleKind>(self, place: Vacant<T>, handle: T) -> Ptr<T> {
        let handle = place.fill(handle);
        self.handles.push_back(handle.part());
        handle
    }

    pub(super) fn finish_closing_handles(self) {
        self.closing_now.append(&self.closing);
        while let Some(handle) = self.closing_now.pop_front() {
            self.enter(Phase::Close);
            handle.set(Flags::CLOSED, true);
            (handle.class.finish_closing)(handle);
            handle.set_referenced(false);
            handle.member.unlink();
            self.handles_removed.set(self.handles_removed.get() + 1);
            if let Some(on_closed) = handle.on_closed.get() {
                self.invoke(handle.kind, on_closed, (handle.as_c(),));
            }
        }
    }

    /// Visits the handles that exist now, oldest first. `visit` may do anything with the loop.
    pub fn walk(self, mut visit: impl FnMut(Ptr<Handle>)) {
        let first_new = self.handles_created.get();
        let mut next = self.handles.front();
        while let Some(handle) = next.filter(|handle| handle.serial < first_new) {
            let (serial, removed) = (handle.serial, self.handles_removed.get());
            visit(handle);
            next = if self.handles_removed.get() == removed {
                self.handles.after(handle)
            } else {
                self.handles.iter().find(|later| later.serial > serial)
            };
        }
    }
}
