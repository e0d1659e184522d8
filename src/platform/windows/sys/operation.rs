//! An operation that a handle has started, and whose end comes to the loop as a packet.
//!
//! However it is started, it ends exactly once, in the poll phase, and its handle's close callback waits for that.
//! So a handle that closes [cancels](Operation::cancel) its operations, and frees them in `finish_closing`.
//!
//! # The contract
//!
//! An operation stays where it is until it has ended, and so does all memory that its call was given. That holds
//! for what lies in a handle, in a request that has yet to get its callback, or in an [`Owned`] of a handle.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::IO::{CancelIoEx, CancelSynchronousIo, OVERLAPPED};
use windows_sys::Win32::System::Threading::*;

use super::port::{Packet, Poster, Route};
use super::time::wait_until;
use super::{Outcome, WindowsError, check};
use crate::engine::Handle;
use crate::raw::{Owned, Ptr, lock};

/// What an operation's `on_done` is told. It may start the operation again.
#[derive(Clone, Copy)]
pub struct Completion {
    pub operation: Ptr<Operation>,
    pub handle: Ptr<Handle>,
    pub outcome: Outcome,
}

/// An overlapped file, pipe or socket, with the route that `Port::associate` gave it.
#[derive(Clone, Copy)]
pub struct Target {
    pub file: HANDLE,
    pub route: Route,
}

/// What the other thread has done with an operation that is not the kernel's to complete.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Running { thread: u32, is_cancelled: bool },
    Cancelled,
    Posted,
}

#[derive(Clone, Copy)]
enum Way {
    /// An overlapped call on this file.
    Overlapped(HANDLE),
    Thread(fn(Ptr<Operation>) -> Outcome),
    /// [`Operation::post`] ends it.
    Posted,
}

#[repr(C)]
pub struct Operation {
    /// It comes first, so that a packet's pointer is to the operation.
    overlapped: UnsafeCell<OVERLAPPED>,
    on_done: fn(Completion),
    /// Set while it is pending.
    handle: Cell<Option<Ptr<Handle>>>,
    poster: Cell<Poster>,
    way: Cell<Way>,
    /// From `RegisterWaitForSingleObject`, or null.
    wait: Cell<HANDLE>,
    event: Cell<Option<OwnedHandle>>,
    progress: Mutex<Progress>,
}

impl Operation {
    pub fn new(on_done: fn(Completion)) -> Self {
        Self {
            overlapped: UnsafeCell::default(),
            on_done,
            handle: Cell::new(None),
            poster: Cell::default(),
            way: Cell::new(Way::Posted),
            wait: Cell::new(null_mut()),
            event: Cell::new(None),
            progress: Mutex::new(Progress::Posted),
        }
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.handle.get().is_some()
    }

    /// Makes an overlapped call, which returns [`queued`]'s answer. If this fails, nothing is pending.
    pub(super) fn start(
        &self,
        handle: Ptr<Handle>,
        target: Target,
        call: impl FnOnce(*mut OVERLAPPED) -> Outcome<()>,
    ) -> Outcome<()> {
        self.begin(handle, Way::Overlapped(target.file), || {
            let mut overlapped = OVERLAPPED::default();
            if target.route == Route::Event {
                // SAFETY: the event has no attributes and no name.
                let event = unsafe { CreateEventW(null(), 1, 0, null()) };
                check((!event.is_null()).into())?;
                // SAFETY: the handle is new.
                self.event.set(Some(unsafe { OwnedHandle::from_raw_handle(event) }));
                self.register_wait(event)?;
                // The low bit keeps the packet from the port that the file belongs to.
                overlapped.hEvent = event.map_addr(|address| address | 1);
            }
            // SAFETY: the kernel is not using it yet.
            unsafe { self.overlapped.get().write(overlapped) };
            call(self.overlapped.get())
        })
    }

    /// Runs `work` on one of the system's threads, for calls that can only block. Until the operation ends, `work`
    /// has to itself whatever it reaches through its argument.
    pub fn start_on_thread(&self, handle: Ptr<Handle>, work: fn(Ptr<Self>) -> Outcome) -> Outcome<()> {
        self.begin(handle, Way::Thread(work), || {
            // SAFETY: by the contract, the operation stays in place until the thread has posted it.
            check(unsafe { QueueUserWorkItem(Some(run_work), self.as_context(), WT_EXECUTELONGFUNCTION) })
        })
    }

    /// Ends when `object`, such as a process or the console's input, is signalled. Keep it open until then, or
    /// until [`Self::cancel`] has returned.
    pub fn await_object(&self, handle: Ptr<Handle>, object: HANDLE) -> Outcome<()> {
        self.begin(handle, Way::Posted, || self.register_wait(object))
    }

    /// Ends at the first [`Self::post`].
    pub fn await_post(&self, handle: Ptr<Handle>) {
        _ = self.begin(handle, Way::Posted, || Ok(()));
    }

    /// Ends an operation that awaits a post, from any thread, and does nothing to one that has had it. The caller
    /// must know that the operation is still in place, as by a lock that its handle's `close` takes.
    pub fn post(&self, outcome: Outcome) {
        self.post_once(Some(outcome));
    }

    /// For a call that failed at once, but whose failure belongs in a callback.
    pub fn fail_later(&self, handle: Ptr<Handle>, error: WindowsError) {
        self.await_post(handle);
        self.post(Err(error));
    }

    /// Has a pending operation end soon, with [`WindowsError::ABORTED`] unless it has a result already. Call it
    /// before closing the file. For one on a thread, it returns only when `work` has.
    pub fn cancel(&self) {
        match self.way.get() {
            _ if !self.is_pending() => {}
            // SAFETY: the pointer is only compared. The call fails if the operation has just ended.
            Way::Overlapped(file) => _ = unsafe { CancelIoEx(file, self.overlapped.get()) },
            // The thread may be just about to block, and then one interruption would miss it.
            Way::Thread(_) => wait_until(|| !self.interrupt()),
            Way::Posted => {
                self.unregister_wait();
                self.post(Err(WindowsError::ABORTED));
            }
        }
    }

    /// What the last overlapped call moved before it failed or was cancelled. Windows may leave this at zero.
    pub fn bytes_moved(&self) -> usize {
        self.last_result().InternalHigh
    }

    /// For `work` that makes several calls.
    pub fn is_cancelled(&self) -> bool {
        matches!(*lock(&self.progress), Progress::Running { is_cancelled: true, .. })
    }

    /// Tells the handle of the operation that `packet` ends. False if it is only a wake-up.
    pub fn deliver(packet: Packet) -> bool {
        // SAFETY: only an operation's `OVERLAPPED` is given to the port, and by the contract it is still there.
        let Some(operation) = (unsafe { Ptr::<Self>::new(packet.overlapped().cast()) }) else { return false };
        let outcome = packet.posted_outcome().unwrap_or_else(|| {
            // SAFETY: the kernel has done with it.
            let overlapped = unsafe { &*operation.overlapped.get() };
            match overlapped.Internal as NTSTATUS {
                0.. => Ok(overlapped.InternalHigh),
                status => Err(WindowsError::from_status(status)),
            }
        });
        (operation.on_done)(Completion { operation, handle: operation.end(), outcome });
        true
    }

    fn begin(&self, handle: Ptr<Handle>, way: Way, start: impl FnOnce() -> Outcome<()>) -> Outcome<()> {
        assert!(!self.is_pending() && !handle.is_closing(), "an operation cannot start now");
        let proactor = handle.event_loop.driver();
        handle.hold();
        proactor.operations.update(|count| count + 1);
        self.handle.set(Some(handle));
        self.poster.set(proactor.port.poster());
        self.way.set(way);
        *lock(&self.progress) = Progress::Waiting;
        start().inspect_err(|_| _ = self.end())
    }

    fn end(&self) -> Ptr<Handle> {
        self.unregister_wait();
        self.event.take();
        // This also waits for a poster to let go of the lock.
        *lock(&self.progress) = Progress::Posted;
        let handle = self.handle.take().expect("only a pending operation ends");
        handle.event_loop.driver().operations.update(|count| count - 1);
        handle.release();
        handle
    }

    fn post_once(&self, outcome: Option<Outcome>) {
        let is_first = std::mem::replace(&mut *lock(&self.progress), Progress::Posted) != Progress::Posted;
        // Once it is posted, the operation may be freed.
        if is_first {
            self.poster.get().post(self.overlapped.get(), outcome);
        }
    }

    /// Returns whether `work` is still running.
    fn interrupt(&self) -> bool {
        let mut progress = lock(&self.progress);
        match *progress {
            Progress::Waiting => *progress = Progress::Cancelled,
            Progress::Running { thread, .. } => {
                *progress = Progress::Running { thread, is_cancelled: true };
                // SAFETY: the lock keeps the thread from going on to other work, and the handle is new.
                unsafe {
                    let thread = OpenThread(THREAD_TERMINATE, 0, thread);
                    if !thread.is_null() {
                        CancelSynchronousIo(OwnedHandle::from_raw_handle(thread).as_raw_handle());
                    }
                }
                return true;
            }
            Progress::Cancelled | Progress::Posted => {}
        }
        false
    }

    fn register_wait(&self, object: HANDLE) -> Outcome<()> {
        let (mut wait, flags) = (null_mut(), WT_EXECUTEINWAITTHREAD | WT_EXECUTEONLYONCE);
        // SAFETY: `end` unregisters the wait, so the operation outlives the callback.
        check(unsafe {
            RegisterWaitForSingleObject(
                &mut wait,
                object,
                Some(on_signalled),
                self.as_context(),
                INFINITE,
                flags,
            )
        })
        .map(|()| self.wait.set(wait))
    }

    /// Returns once the wait's callback can no longer run.
    fn unregister_wait(&self) {
        let wait = self.wait.replace(null_mut());
        if !wait.is_null() {
            // SAFETY: it is registered, and this is not its callback.
            unsafe { UnregisterWaitEx(wait, INVALID_HANDLE_VALUE) };
        }
    }

    /// What the kernel wrote when the last overlapped call ended.
    pub(super) fn last_result(&self) -> OVERLAPPED {
        assert!(!self.is_pending(), "the kernel is using it");
        // SAFETY: nothing else is.
        unsafe { self.overlapped.get().read() }
    }

    fn as_context(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

unsafe extern "system" fn on_signalled(context: *mut c_void, _timed_out: u8) {
    // SAFETY: `register_wait` passed the operation.
    let operation = unsafe { &*context.cast::<Operation>() };
    operation.post_once(matches!(operation.way.get(), Way::Posted).then_some(Ok(0)));
}

unsafe extern "system" fn run_work(context: *mut c_void) -> u32 {
    // SAFETY: `start_on_thread` passed the operation, and it takes no argument.
    let (operation, thread) = unsafe { (&*context.cast::<Operation>(), GetCurrentThreadId()) };
    let running = Progress::Running { thread, is_cancelled: false };
    let before = std::mem::replace(&mut *lock(&operation.progress), running);
    operation.post(match operation.way.get() {
        Way::Thread(work) if before != Progress::Cancelled => work(Ptr::to(operation)),
        _ => Err(WindowsError::ABORTED),
    });
    0
}

/// Whether an overlapped call will bring a packet, as it does even if it has succeeded at once.
pub(super) fn queued(succeeded: bool) -> Outcome<()> {
    // A message that did not fit is only a warning to the kernel, which queues the packet.
    match check(succeeded.into()) {
        Err(error) if error.is(ERROR_IO_PENDING) || error.is(ERROR_MORE_DATA) => Ok(()),
        outcome => outcome,
    }
}

/// Frees a part of `handle` that is on the heap. Call it from `finish_closing`, when no operation is pending.
pub fn free_part<T>(handle: &Handle, part: &Owned<T>) {
    assert!(handle.is_closed(), "a handle's parts last as long as it does");
    // SAFETY: the handle is not used after its close callback, which comes next, and so neither are its parts.
    unsafe { part.free() };
}
