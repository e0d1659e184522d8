//! File requests. Without a callback one runs at once; with one it runs on the pool.

mod directories;
mod input;
mod layout;
mod operation;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int};
use std::mem::MaybeUninit;
use std::ptr::null;

use directories::Listing;
pub use directories::{Batch, OpenDirectory};
pub use input::{Arguments, Input};
pub use layout::FsRequest;
pub use operation::Operation;

use crate::abi::{Error, FsType, RequestType, Result, uv_fs_cb, uv_stat_t, uv_statfs_s};
use crate::engine::{Loop, PoolRequest, Request};
use crate::platform::{FileSystem, SystemFiles};
use crate::pool::JobKind;
use crate::raw::alloc::{self, try_box, try_c_string};
use crate::raw::{Ptr, Vacant, embeds};

embeds!(FsRequest, request: Request, kind UV_FS);
embeds!(FsRequest, status: Cell<MaybeUninit<uv_stat_t>>);

/// What `pointer` leads to, until the request is cleaned up.
pub enum Output {
    Text(CString),
    FileSystem(Box<uv_statfs_s>),
    Listing(Listing),
}

impl FsRequest {
    /// Returns the result of a synchronous request, and zero for one that has been queued. A request
    /// that is refused is initialised all the same.
    pub fn start(
        event_loop: Option<Ptr<Loop>>,
        place: Vacant<Self>,
        kind: FsType,
        operation: Operation,
        arguments: Arguments,
        on_done: uv_fs_cb,
    ) -> Result<c_int> {
        let (file, [path, new_path]) = (arguments.file(), arguments.paths());
        // A request may be reused with the path that it still holds.
        let keep_paths = on_done.is_some() || [path, new_path].iter().any(|path| place.holds(path.as_ptr()));
        let (input, accepted) =
            match operation.validate(&arguments).and_then(|()| Input::new(arguments, keep_paths)) {
                Ok(input) => (input, Ok(())),
                Err(error) => (Input::Nothing, Err(error)),
            };
        let status = place.leftover();
        let this = place.fill(Self {
            request: Request::new(RequestType::UV_FS),
            gap: [0; _],
            kind: kind as c_int,
            event_loop,
            on_done,
            result: Cell::new(0),
            pointer: Cell::new(null()),
            path: Cell::new(null()),
            status,
            new_path: Cell::new(null()),
            file,
            #[cfg(windows)]
            system_error: Cell::new(0),
            padding: [0; _],
            buffers: Cell::new(null()),
            operation,
            input: RefCell::new(input),
            spare: 0,
            output: Cell::new(None),
        });
        let started = accepted.and_then(|()| {
            this.publish_input([path, new_path]);
            if on_done.is_some() {
                return this.queue().map(|()| 0).inspect_err(|_| this.clean_up());
            }
            this.set_result(SystemFiles::execute(&this, [path, new_path]));
            this.release_buffers();
            // A count beyond `int` must not look like an error.
            Ok(c_int::try_from(this.result.get()).unwrap_or(c_int::MAX))
        });
        started.inspect_err(|&error| this.set_result(Err(error)))
    }

    /// Points the public fields at the input. `lent` are the caller's own paths.
    fn publish_input(&self, lent: [&CStr; 2]) {
        let input = self.input.borrow();
        let fields = [&self.path, &self.new_path].into_iter().take(input.path_count());
        fields.zip(input.paths().unwrap_or(lent)).for_each(|(field, path)| field.set(path.as_ptr()));
        if let Input::Buffers(buffers) = &*input {
            self.buffers.set(buffers.remaining().as_ptr());
        }
    }

    fn set_result(&self, result: Result<usize>) {
        self.result.set(result.map_or_else(|error| error.code() as isize, usize::cast_signed));
    }

    /// Programs often do not clean up after reads and writes, since libuv keeps nothing for them.
    fn release_buffers(&self) {
        if !self.buffers.replace(null()).is_null() {
            self.input.replace(Input::Nothing);
        }
    }

    /// Holds `output` until the request is cleaned up, and shows it to the caller.
    pub fn keep(&self, output: Output) -> Result<()> {
        let output = try_box(output)?;
        self.pointer.set(match &*output {
            Output::Text(text) => text.as_ptr().cast(),
            Output::FileSystem(status) => (&raw const **status).cast(),
            Output::Listing(listing) => (&raw const *listing).cast(),
        });
        self.output.set(Some(output));
        Ok(())
    }

    pub fn keep_status(&self, status: uv_stat_t) {
        self.status.set(MaybeUninit::new(status));
        self.pointer.set(self.status.as_ptr().cast());
    }

    pub fn clean_up(&self) {
        self.path.set(null());
        self.new_path.set(null());
        self.buffers.set(null());
        let was_taken = self.pointer.replace(null()).is_null();
        // Programs keep a result by clearing the pointer to it, and free it themselves.
        match self.output.take().filter(|_| was_taken).map(|output| *output) {
            Some(Output::Text(text)) => std::mem::forget(text),
            Some(Output::FileSystem(status)) => std::mem::forget(status),
            Some(Output::Listing(_)) | None => {}
        }
        // It stays borrowed if a signal handler jumped out of a synchronous call.
        if let Ok(mut input) = self.input.try_borrow_mut() {
            *input = Input::Nothing;
        }
    }
}

impl Ptr<FsRequest> {
    fn queue(self) -> Result<()> {
        let event_loop = self.event_loop.ok_or(Error::EINVAL)?;
        if SystemFiles::start_without_pool(event_loop, self) { Ok(()) } else { event_loop.submit(self) }
    }

    /// For a request that needs no worker after all. Its callback comes from the poll phase, like any other.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn finish_with(self, event_loop: Ptr<Loop>, result: Result<usize>) {
        self.set_result(result);
        event_loop.submit_finished(self);
    }

    /// A worker does not call the program's allocator, but the program may keep a result and free it with that.
    fn move_output_to_programs_allocator(self) -> Result<()> {
        if !alloc::is_replaced() {
            return Ok(());
        }
        let output = self.output.take();
        let copy = match output.as_deref() {
            Some(Output::Text(text)) => try_c_string(text.to_bytes()).map(Output::Text),
            Some(Output::FileSystem(status)) => try_box(**status).map(Output::FileSystem),
            Some(Output::Listing(_)) | None => {
                self.output.set(output);
                return Ok(());
            }
        };
        self.pointer.set(null());
        self.keep(copy?)
    }
}

impl PoolRequest for FsRequest {
    const KIND: JobKind = JobKind::File;

    fn is_read(&self) -> bool {
        matches!(self.operation, Operation::Read { .. })
    }

    fn run(this: Ptr<Self>) {
        this.set_result(SystemFiles::execute(&this, [c""; 2]));
    }

    fn finish(this: Ptr<Self>, outcome: Result<()>) {
        let (Some(event_loop), Some(on_done)) = (this.event_loop, this.on_done) else { return };
        if let Err(error) = outcome.and_then(|()| this.move_output_to_programs_allocator()) {
            this.set_result(Err(error));
        }
        this.release_buffers();
        event_loop.invoke(RequestType::UV_FS, on_done, (this.as_c(),));
    }
}
