//! File poll handles: a path's status, taken on the pool at intervals and compared with the last.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_uint};

use crate::abi::{Error, HandleType, RequestType, Result, uv_fs_poll_cb, uv_stat_t};
use crate::engine::{Handle, HandleKind, Loop, PoolRequest, Request, TimerEntry};
use crate::pool::JobKind;
use crate::raw::alloc::{try_box, try_c_string};
use crate::raw::{Owned, Ptr, Vacant, embeds};
use crate::sys::file_status;
use crate::sys::fs::Target;

#[repr(C)]
pub struct FsPoll {
    handle: Handle,
    /// From the first start until the handle is closed.
    lookout: Owned<Lookout>,
}

embeds!(FsPoll, handle: Handle);

/// Alternates between a look on the pool and a wait on its timer.
struct Lookout {
    poll: Ptr<FsPoll>,
    timer: TimerEntry,
    request: Request,
    /// When the look in flight began, in loop time.
    looking_since: Cell<Option<u64>>,
    /// A worker reads this and writes `seen`, so neither is changed during a look.
    watch: Owned<Watch>,
    seen: Cell<Result<uv_stat_t>>,
    /// From a start that came during a look. It takes over when that ends.
    next_watch: Owned<Watch>,
}

embeds!(Lookout, timer: TimerEntry);
embeds!(Lookout, timer.handle: Handle);
embeds!(Lookout, request: Request);

/// What lasts from one start to its stop.
struct Watch {
    path: CString,
    interval: u64,
    on_change: uv_fs_poll_cb,
    last_outcome: Cell<Option<Result<()>>>,
    last_status: Cell<uv_stat_t>,
}

impl FsPoll {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>) {
        event_loop.adopt(place, Self { handle: Handle::new::<Self>(event_loop), lookout: Owned::empty() });
    }
}

impl HandleKind for FsPoll {
    const TYPE: HandleType = HandleType::UV_FS_POLL;

    fn close(poll: Ptr<Self>) {
        poll.stop();
        if poll.lookout.get().is_some_and(|lookout| lookout.looking_since.get().is_some()) {
            poll.part::<Handle>().delay_close();
        }
    }

    fn finish_closing(poll: Ptr<Self>) {
        poll.lookout.take();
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
        let watch = try_box(Watch {
            path: try_c_string(path.ok_or(Error::EFAULT)?.to_bytes())?,
            interval: interval.max(1).into(),
            on_change,
            last_outcome: Cell::new(None),
            last_status: Cell::default(),
        })?;
        let lookout = self.lookout()?;
        if lookout.looking_since.get().is_some() {
            lookout.next_watch.put(watch);
        } else {
            lookout.watch.put(watch);
            lookout.look()?;
        }
        self.handle.activate();
        Ok(())
    }

    pub fn stop(self) {
        if let Some(lookout) = self.lookout.get() {
            Lookout::close(lookout);
        }
        self.handle.deactivate();
    }

    /// Lends out the path given to `start`, or none if the handle is stopped.
    pub fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T {
        let lookout = self.lookout.get().filter(|_| self.handle.is_active());
        let watch = lookout.and_then(|lookout| lookout.next_watch.get().or(lookout.watch.get()));
        read(watch.as_ref().map(|watch| watch.path.as_c_str()))
    }

    fn lookout(self) -> Result<Ptr<Lookout>> {
        if let Some(lookout) = self.lookout.get() {
            return Ok(lookout);
        }
        Ok(self.lookout.put(try_box(Lookout {
            poll: self,
            timer: TimerEntry::new(Handle::new::<Lookout>(self.handle.event_loop)),
            request: Request::new(RequestType::UV_FS),
            looking_since: Cell::new(None),
            watch: Owned::empty(),
            seen: Cell::new(Err(Error::ECANCELED)),
            next_watch: Owned::empty(),
        })?))
    }
}

impl HandleKind for Lookout {
    const TYPE: HandleType = HandleType::UV_TIMER;

    fn fire(lookout: Ptr<Self>) {
        if let Err(error) = lookout.look() {
            lookout.conclude(Err(error), 0);
        }
    }

    fn close(lookout: Ptr<Self>) {
        lookout.part::<TimerEntry>().cancel();
        // A look that has begun comes back by itself.
        _ = lookout.poll.handle.event_loop.cancel_job(lookout.part());
    }
}

impl PoolRequest for Lookout {
    const KIND: JobKind = JobKind::File;

    fn run(lookout: Ptr<Self>) {
        if let Some(watch) = lookout.watch.get() {
            lookout.seen.set(file_status::of_file(Target::Path(&watch.path)));
        }
    }

    fn finish(lookout: Ptr<Self>, _: Result<()>) {
        let (handle, since) = (lookout.poll.part::<Handle>(), lookout.looking_since.take());
        if handle.is_closing() {
            return handle.resume_close();
        }
        match lookout.next_watch.take() {
            _ if !handle.is_active() => {}
            Some(watch) => {
                lookout.watch.put(watch);
                Self::fire(lookout);
            }
            None => {
                lookout.conclude(
                    lookout.seen.get(),
                    since.map_or(0, |since| handle.event_loop.now().saturating_sub(since)),
                );
            }
        }
    }
}

impl Ptr<Lookout> {
    fn look(self) -> Result<()> {
        let event_loop = self.poll.handle.event_loop;
        event_loop.submit(self)?;
        self.looking_since.set(Some(event_loop.now()));
        Ok(())
    }

    /// Sets the timer so that the `elapsed` milliseconds do not add up to a drift, and reports any change.
    fn conclude(self, seen: Result<uv_stat_t>, elapsed: u64) {
        let Some(watch) = self.watch.get() else { return };
        self.part::<TimerEntry>().schedule(watch.interval - elapsed % watch.interval);

        let (before, outcome) = (watch.last_status.get(), seen.map(drop));
        let is_news = match (watch.last_outcome.replace(Some(outcome)), seen) {
            (None, Ok(_)) => false,
            (Some(Ok(())), Ok(now)) => fingerprint(&before) != fingerprint(&now),
            (last, _) => last != Some(outcome),
        };
        watch.last_status.set(seen.unwrap_or(before));
        if is_news && let Some(on_change) = watch.on_change {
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
