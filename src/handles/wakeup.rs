//! Async handles: waking a loop from another thread or a signal handler.

use crate::abi::{HandleType, uv_async_cb};
use crate::engine::{Handle, HandleKind, Loop, WakeupEntry};
use crate::raw::{Ptr, Vacant, embeds};

#[repr(C)]
pub struct Wakeup {
    pub entry: WakeupEntry,
}

embeds!(Wakeup, entry: WakeupEntry);
embeds!(Wakeup, entry.handle: Handle, kind UV_ASYNC);

impl Wakeup {
    /// The handle is active from now until it is closed.
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>, on_wakeup: uv_async_cb) {
        let entry = WakeupEntry::new(Handle::new::<Self>(event_loop), on_wakeup);
        event_loop.adopt(place, Self { entry }).entry.handle.activate();
    }
}

impl HandleKind for Wakeup {
    const TYPE: HandleType = HandleType::UV_ASYNC;

    fn fire(wakeup: Ptr<Self>) {
        if let Some(on_wakeup) = wakeup.entry.on_wakeup {
            wakeup.entry.handle.invoke(on_wakeup, (wakeup.as_c(),));
        }
    }

    fn close(wakeup: Ptr<Self>) {
        wakeup.part::<WakeupEntry>().close();
    }
}

impl Ptr<Wakeup> {
    pub fn send(self) {
        self.part::<WakeupEntry>().send();
    }
}
