//! File poll handles: a path's status, taken on the pool at intervals and compared with the last.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_uint};
use std::sync::Arc;

use crate::abi::{Error, HandleType, RequestType, Result, uv_fs_poll_cb, uv_stat_t};
use crate::engine::{Handle, HandleKind, Loop, PoolRequest, Request, TimerEntry};
use crate::pool::JobKind;
use crate::raw::alloc::{try_box, try_c_string};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::file_status;
use crate::sys::fs::Target;

#[repr(C)]
pub struct FsPoll {
    handle: Handle,
    /// From the first start until the handle's close callback.
    poller: Cell<Option<Box<StatPoller>>>,
}

embeds!(FsPoll, handle: Handle, kind UV_FS_POLL);

/// Alternates between a `stat` on the pool and a wait on its timer.
struct StatPoller {
    poll: Ptr<FsPoll>,
    timer: TimerEntry,
    request: Request,
    watch: RefCell<Watch>,
    /// When the `stat` in flight began, in loop time.
    busy_since: Cell<Option<u64>>,
    /// A worker has these two to itself meanwhile.
    queried: Cell<Option<Arc<CString>>>,
    seen: Cell<Result<uv_stat_t>>,
}

embeds!(StatPoller, timer: TimerEntry);
embeds!(StatPoller, timer.handle: Handle, kind UV_TIMER);
embeds!(StatPoller, request: Request, kind UV_FS);

/// What lasts from one start to its stop.
#[derive(Default)]
struct Watch {
    path: Arc<CString>,
    interval: u64,
    on_change: uv_fs_poll_cb,
    last_outcome: Option<Result<()>>,
    last_status: uv_stat_t,
}

impl FsPoll {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>) {
        event_loop.adopt(place, Self { handle: Handle::new::<Self>(event_loop), poller: Cell::new(None) });
    }

    fn existing_poller(&self) -> Option<Ptr<StatPoller>> {
        let boxed = self.poller.take();
        let poller = boxed.as_deref().map(Ptr::to);
        self.poller.set(boxed);
        poller
    }
}

impl HandleKind for FsPoll {
    const TYPE: HandleType = HandleType::UV_FS_POLL;

    fn close(poll: Ptr<Self>) {
        poll.stop();
        if poll.existing_poller().is_some_and(|poller| poller.busy_since.get().is_some()) {
            poll.part::<Handle>().hold();
        }
    }

    fn finish_closing(poll: Ptr<Self>) {
        poll.poller.take();
    }
}

impl Ptr<FsPoll> {
    /// Has no effect on a handle that is active.
    pub fn start(self, on_change: uv_fs_poll_cb, path: Option<&CStr>, interval: c_uint) -> Result<()> {
        if self.handle.is_active() {
            return Ok(());
        }
        self.handle.ensure_open()?;
        on_change.ok_or(Error::EINVAL)?;
        let path = Arc::new(try_c_string(path.ok_or(Error::EFAULT)?.to_bytes())?);
        let poller = self.poller()?;
        poller.watch.replace(Watch { path, interval: interval.max(1).into(), on_change, ..Watch::default() });
        // Otherwise the end of the earlier start's `stat` leads to ours.
        if poller.busy_since.get().is_none() {
            poller.query()?;
        }
        self.handle.activate();
        Ok(())
    }

    pub fn stop(self) {
        if let Some(poller) = self.existing_poller() {
            StatPoller::close(poller);
        }
        self.handle.deactivate();
    }

    /// Lends out the path given to `start`, or none if the handle is stopped.
    pub fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        let poller = self.existing_poller().filter(|_| self.handle.is_active());
        read(poller.map(|poller| Arc::clone(&poller.watch.borrow().path)).as_deref().map(CString::as_c_str))
    }

    fn poller(self) -> Result<Ptr<StatPoller>> {
        if let Some(poller) = self.existing_poller() {
            return Ok(poller);
        }
        self.poller.set(Some(try_box(StatPoller {
            poll: self,
            timer: TimerEntry::new(Handle::new::<StatPoller>(self.handle.event_loop)),
            request: Request::new(RequestType::UV_FS),
            watch: RefCell::default(),
            busy_since: Cell::new(None),
            queried: Cell::new(None),
            seen: Cell::new(Err(Error::ECANCELED)),
        })?));
        self.poller()
    }
}

impl HandleKind for StatPoller {
    const TYPE: HandleType = HandleType::UV_TIMER;

    fn fire(poller: Ptr<Self>) {
        if let Err(error) = poller.query() {
            poller.conclude(Err(error), 0);
        }
    }

    fn close(poller: Ptr<Self>) {
        poller.part::<TimerEntry>().cancel();
        // A `stat` that has begun comes back by itself.
        _ = poller.poll.handle.event_loop.cancel_job(poller.part());
    }
}

impl PoolRequest for StatPoller {
    const KIND: JobKind = JobKind::File;

    fn run(poller: Ptr<Self>) {
        let path = poller.queried.take();
        path.as_ref().inspect(|path| poller.seen.set(file_status::of_file(Target::Path(path))));
        poller.queried.set(path);
    }

    fn finish(poller: Ptr<Self>, _: Result<()>) {
        let (handle, since) = (poller.poll.part::<Handle>(), poller.busy_since.take());
        let is_current =
            poller.queried.take().is_some_and(|path| Arc::ptr_eq(&path, &poller.watch.borrow().path));
        if handle.is_closing() {
            handle.release();
        } else if handle.is_active() && is_current {
            let elapsed = since.map_or(0, |since| handle.event_loop.now().saturating_sub(since));
            poller.conclude(poller.seen.get(), elapsed);
        } else if handle.is_active() {
            Self::fire(poller);
        }
    }
}

impl Ptr<StatPoller> {
    fn query(self) -> Result<()> {
        let event_loop = self.poll.handle.event_loop;
        self.queried.set(Some(Arc::clone(&self.watch.borrow().path)));
        event_loop.submit(self)?;
        self.busy_since.set(Some(event_loop.now()));
        Ok(())
    }

    /// Sets the timer so that the `elapsed` milliseconds do not add up to a drift, and reports any change.
    fn conclude(self, seen: Result<uv_stat_t>, elapsed: u64) {
        let mut watch = self.watch.borrow_mut();
        self.part::<TimerEntry>().schedule(watch.interval - elapsed % watch.interval);

        let (before, outcome) = (watch.last_status, seen.map(drop));
        let is_news = match (watch.last_outcome.replace(outcome), seen) {
            (None, Ok(_)) => false,
            (Some(Ok(())), Ok(now)) => fingerprint(&before) != fingerprint(&now),
            (last, _) => last != Some(outcome),
        };
        watch.last_status = seen.unwrap_or(before);
        let on_change = watch.on_change.filter(|_| is_news);
        drop(watch);
        if let Some(on_change) = on_change {
            let now = seen.unwrap_or_default();
            let arguments = (self.poll.as_c(), Error::status(outcome), &raw const before, &raw const now);
            self.poll.handle.invoke(on_change, arguments);
        }
    }
}

/// All of a status that reading the file does not change.
fn fingerprint(status: &uv_stat_t) -> impl Eq + use<> {
    let identity = [status.st_dev, status.st_ino, status.st_mode, status.st_uid, status.st_gid];
    (identity, status.st_size, [status.st_mtim, status.st_ctim, status.st_birthtim])
}
