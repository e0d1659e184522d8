//! FSEvents streams, which report every change below a directory.

mod core_services;
mod inbox;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use self::core_services::{Context, CoreServices, Object};
pub use self::inbox::{Event, Inbox};
use crate::abi::{Error, Result};
use crate::raw::alloc::with_system_allocator;

const SINCE_NOW: u64 = u64::MAX;
/// kFSEventStreamCreateFlagNoDefer: the first event after a quiet time comes at once.
const NO_DEFER: u32 = 0x2;
/// kFSEventStreamCreateFlagFileEvents: events name files, and not only their directories.
const FILE_EVENTS: u32 = 0x10;
/// For how many seconds the events that follow it are gathered and merged.
const LATENCY: f64 = 0.05;

unsafe extern "C" {
    fn dispatch_queue_create(label: *const c_char, attributes: Object) -> Object;
    fn dispatch_sync_f(queue: Object, argument: Object, work: unsafe extern "C" fn(Object));
    fn dispatch_release(queue: Object);
}

/// The id of the latest event on the machine, or `ENOTSUP` if this process cannot use FSEvents.
pub fn current_event_id() -> Result<u64> {
    // SAFETY: it takes no argument.
    CoreServices::get().map(|services| unsafe { (services.current_event_id)() })
}

/// What a stream's callback is given. The framework counts its references to it.
struct Sender {
    stream: u64,
    inbox: Arc<Inbox>,
}

pub struct Stream {
    stream: Object,
    queue: Object,
    is_started: bool,
}

impl Stream {
    /// Posts what happens at or below `root` from now on to `inbox`, marked with `number`.
    pub fn start(root: &CStr, number: u64, inbox: &Arc<Inbox>) -> Result<Self> {
        let services = CoreServices::get()?;
        let sender = with_system_allocator(|| Arc::new(Sender { stream: number, inbox: inbox.clone() }));
        let context =
            Context { version: 0, info: Arc::as_ptr(&sender).cast(), retain, release, describe: None };
        let created = |object: Object| if object.is_null() { Err(Error::ENOMEM) } else { Ok(object) };
        // SAFETY: each object is checked before use and released once. The stream copies the paths and
        // retains the sender. Null means the default allocator, no array callbacks, and a serial queue.
        unsafe {
            let path = created((services.create_string)(null_mut(), root.as_ptr()))?;
            let stream = created((services.create_array)(null_mut(), &path, 1, null())).and_then(|paths| {
                let flags = NO_DEFER | FILE_EVENTS;
                let stream =
                    (services.create_stream)(null_mut(), post, &context, paths, SINCE_NOW, LATENCY, flags);
                (services.release)(paths);
                created(stream)
            });
            (services.release)(path);
            let stream = stream?;
            let queue = dispatch_queue_create(c"libuv-fsevents".as_ptr(), null_mut());
            (services.set_dispatch_queue)(stream, queue);
            let this = Self { stream, queue, is_started: (services.start_stream)(stream) != 0 };
            // The usual cause is that the machine has too many streams.
            if this.is_started { Ok(this) } else { Err(Error::EMFILE) }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // In a forked child, the stream is the parent's.
        let Ok(services) = CoreServices::get() else { return };
        // SAFETY: these are the documented steps, in their order.
        unsafe {
            if self.is_started {
                (services.stop_stream)(self.stream);
            }
            (services.invalidate_stream)(self.stream);
            // Released on its own queue, the stream cannot go while a callback is still running there.
            dispatch_sync_f(self.queue, self.stream, services.release_stream);
            dispatch_release(self.queue);
        }
    }
}

unsafe extern "C" fn retain(sender: *const c_void) -> *const c_void {
    // SAFETY: it is the context's `info`, to which the caller has a reference.
    unsafe { Arc::increment_strong_count(sender.cast::<Sender>()) };
    sender
}

unsafe extern "C" fn release(sender: *const c_void) {
    // SAFETY: the framework gives up a reference that it took with `retain`.
    unsafe { Arc::decrement_strong_count(sender.cast::<Sender>()) };
}

/// Runs on one of the system's threads.
unsafe extern "C" fn post(
    _stream: Object,
    sender: *const c_void,
    count: usize,
    paths: *const *const c_char,
    flags: *const u32,
    ids: *const u64,
) {
    // SAFETY: the stream has retained the sender, and passes three arrays of `count` entries.
    unsafe {
        let Sender { stream, inbox } = &*sender.cast();
        for index in 0..count {
            inbox.post(*stream, CStr::from_ptr(*paths.add(index)), *flags.add(index), *ids.add(index));
        }
    }
}
