//! Idle, prepare and check handles, which differ only in their phase.

use std::cell::Cell;
use std::mem::offset_of;

use crate::abi::{Error, HandleType, Result, uv_check_t, uv_idle_t, uv_prepare_t};
use crate::engine::{Handle, HandleKind, Loop, PhaseList};
use crate::raw::{CStruct, Embeds, Ptr, Vacant};

/// One of the three C structs.
pub trait WatcherType: CStruct<Inner = Watcher<Self>> + Sized {
    const TYPE: HandleType;

    fn list(event_loop: &Loop) -> &PhaseList;
}

macro_rules! watcher_type {
    ($c_struct:ty, $kind:ident, $list:ident) => {
        impl WatcherType for $c_struct {
            const TYPE: HandleType = HandleType::$kind;

            fn list(event_loop: &Loop) -> &PhaseList {
                &event_loop.$list
            }
        }
    };
}

watcher_type!(uv_idle_t, UV_IDLE, idle);
watcher_type!(uv_prepare_t, UV_PREPARE, prepare);
watcher_type!(uv_check_t, UV_CHECK, check);

type OnPhase<C> = Option<extern "C-unwind" fn(*mut C)>;

#[repr(C)]
pub struct Watcher<C> {
    handle: Handle,
    pub on_phase: Cell<OnPhase<C>>,
}

// `embeds!` takes no type parameters.
impl<C: WatcherType> Embeds<Handle> for Watcher<C> {
    const OFFSET: usize = offset_of!(Self, handle);

    fn field(&self) -> &Handle {
        &self.handle
    }

    fn may_own(handle: &Handle) -> bool {
        handle.kind == C::TYPE
    }
}

impl<C: WatcherType> Watcher<C> {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>) {
        event_loop.adopt(place, Self { handle: Handle::new::<Self>(event_loop), on_phase: Cell::new(None) });
    }
}

impl<C: WatcherType> HandleKind for Watcher<C> {
    const TYPE: HandleType = C::TYPE;

    fn fire(watcher: Ptr<Self>) {
        if let Some(on_phase) = watcher.on_phase.get() {
            watcher.handle.invoke(on_phase, (watcher.as_c(),));
        }
    }

    fn close(watcher: Ptr<Self>) {
        watcher.stop();
    }
}

impl<C: WatcherType> Ptr<Watcher<C>> {
    /// Starting an active watcher changes nothing, not even its callback.
    pub fn start(self, on_phase: OnPhase<C>) -> Result<()> {
        if !self.handle.is_active() {
            self.handle.ensure_open()?;
            self.on_phase.set(Some(on_phase.ok_or(Error::EINVAL)?));
            C::list(&self.handle.event_loop).add(self.part());
            self.handle.activate();
        }
        Ok(())
    }

    pub fn stop(self) {
        if self.handle.is_active() {
            PhaseList::remove(self.part());
            self.handle.deactivate();
        }
    }
}
