//! File event handles. Each has one read of a directory's changes under way.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int, c_uint};
use std::ptr::null;
use std::rc::Rc;

use windows_sys::Win32::Foundation::ERROR_NOTIFY_ENUM_DIR;

use crate::abi::{Error, HandleType, Result, UV_CHANGE, UV_FS_EVENT_RECURSIVE, UV_RENAME, uv_fs_event_cb};
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::FsEventHandle;
use crate::raw::alloc::try_c_string;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::fs::changes::{Change, Changes};
use crate::sys::operation::{Completion, Operation};
use crate::sys::{Outcome, WindowsError};

#[repr(C)]
pub struct FsEvent {
    handle: Handle,
    watch: RefCell<Option<Rc<Watch>>>,
}

embeds!(FsEvent, handle: Handle, kind UV_FS_EVENT);

/// All that belongs to one `start`. The handle can be started again before a cancelled read has come back.
struct Watch {
    operation: Operation,
    /// Keeps the watch alive while the kernel is using it.
    reading: Cell<Option<Rc<Watch>>>,
    changes: Changes,
    on_event: uv_fs_event_cb,
    /// As it was given to `start`.
    path: CString,
}

embeds!(Watch, operation: Operation);

impl Ptr<FsEvent> {
    fn start_read(self, watch: &Rc<Watch>) -> Outcome<()> {
        watch.changes.start_read(&watch.operation, self.part())?;
        watch.reading.set(Some(Rc::clone(watch)));
        Ok(())
    }

    fn on_read(self, done: Completion) {
        let watch = done.operation.owner::<Watch>().reading.take().expect("it was reading");
        if !self.is_current(&watch) {
            return;
        }
        let changes = match done.outcome {
            Ok(0) | Err(WindowsError(ERROR_NOTIFY_ENUM_DIR)) => None,
            Ok(len) => Some(watch.changes.collect(len)),
            Err(error) => return self.fail(&watch, error),
        };
        // The next read starts before the callbacks, so that one that throws does not end the watch.
        let restarted = self.start_read(&watch);
        match changes {
            Some(changes) => {
                for Change { name, is_rename } in changes {
                    self.report(
                        &watch,
                        Some(name),
                        Ok(if is_rename { UV_RENAME } else { UV_CHANGE } as c_int),
                    );
                }
            }
            // Changes were lost, which the lack of a name says.
            None => self.report(&watch, None, Ok(UV_CHANGE as c_int)),
        }
        if let Err(error) = restarted {
            self.fail(&watch, error);
        }
    }

    /// Nothing is reported after this, but the handle stays active until the program stops it.
    fn fail(self, watch: &Rc<Watch>, error: WindowsError) {
        let is_deleted = watch.changes.is_directory_deleted();
        watch.changes.close();
        if is_deleted && let Some(name) = watch.changes.directory_name() {
            self.report(watch, Some(name), Ok(UV_RENAME as c_int));
        }
        self.report(watch, None, Err(if is_deleted { Error::ENOENT } else { error.into() }));
    }

    fn report(self, watch: &Rc<Watch>, name: Option<Vec<u8>>, events: Result<c_int>) {
        let Some(on_event) = watch.on_event.filter(|_| self.is_current(watch)) else { return };
        let name = name.and_then(|name| CString::new(name).ok());
        let (name, status) = (name.as_deref().map_or(null(), CStr::as_ptr), Error::status(events.map(drop)));
        self.handle.invoke(on_event, (self.as_c(), name, events.unwrap_or(0), status));
    }

    fn is_current(self, watch: &Rc<Watch>) -> bool {
        self.watch.borrow().as_ref().is_some_and(|current| Rc::ptr_eq(current, watch))
    }
}

impl FsEventHandle for Ptr<FsEvent> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<FsEvent>) {
        event_loop
            .adopt(place, FsEvent { handle: Handle::new::<FsEvent>(event_loop), watch: RefCell::new(None) });
    }

    fn start(self, on_event: uv_fs_event_cb, path: Option<&CStr>, flags: c_uint) -> Result<()> {
        self.handle.ensure_open()?;
        if self.handle.is_active() || on_event.is_none() {
            return Err(Error::EINVAL);
        }
        let (path, is_recursive) = (path.ok_or(Error::EFAULT)?, flags & UV_FS_EVENT_RECURSIVE as c_uint != 0);
        let watch = Rc::new(Watch {
            operation: Operation::new(|done| done.handle.owner::<FsEvent>().on_read(done)),
            reading: Cell::new(None),
            changes: Changes::open(path, is_recursive, &self.handle.event_loop.driver().port)?,
            on_event,
            path: try_c_string(path.to_bytes())?,
        });
        self.start_read(&watch)?;
        self.watch.replace(Some(watch));
        self.handle.activate();
        Ok(())
    }

    fn stop(self) {
        if let Some(watch) = self.watch.take() {
            watch.operation.cancel();
            watch.changes.close();
        }
        self.handle.deactivate();
    }

    fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        read(self.watch.borrow().as_ref().map(|watch| &*watch.path))
    }
}

impl HandleKind for FsEvent {
    const TYPE: HandleType = HandleType::UV_FS_EVENT;

    fn close(watcher: Ptr<Self>) {
        watcher.stop();
    }
}
