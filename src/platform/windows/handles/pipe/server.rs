//! Listening. A named pipe has no backlog: each client opens an instance that the server has made in advance.
//!
//! The name exists only as long as some instance does, so each is replaced before it is let go.

use std::cell::{Cell, RefCell};
use std::os::windows::io::{AsRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::*;

use super::Pipe;
use super::connection::Mode;
use crate::abi::{Error, Result, uv_connection_cb};
use crate::engine::{Flags, Handle};
use crate::handles::stream::{State, Stream};
use crate::raw::alloc::{try_box, try_slice};
use crate::raw::{Link, List, Ptr, embeds};
use crate::sys::operation::{Completion, Operation, Target};
use crate::sys::pipe::{self, LocalAddress, OwnedFile};
use crate::sys::port::Route;
use crate::sys::{Outcome, WindowsError};

/// It awaits a client, or has one for `uv_accept`, or is idle because it has not been started or could not be.
#[repr(C)]
struct Instance {
    operation: Operation,
    file: RefCell<Option<OwnedHandle>>,
    route: Cell<Route>,
    link: Link,
}

embeds!(Instance, operation: Operation);
embeds!(Instance, link: Link);

impl Instance {
    fn new() -> Self {
        Self {
            operation: Operation::new(|done| done.handle.owner::<Pipe>().on_client(done)),
            file: RefCell::new(None),
            route: Cell::default(),
            link: Link::new(),
        }
    }

    fn file(&self) -> Option<HANDLE> {
        self.file.borrow().as_ref().map(AsRawHandle::as_raw_handle)
    }

    fn is_idle(&self) -> bool {
        !self.operation.is_pending() && !self.link.is_linked()
    }
}

pub struct Server {
    name: Vec<u16>,
    instances: Box<[Instance]>,
    /// Announced, and waiting for `uv_accept`.
    arrived: List<Instance>,
}

impl Server {
    pub fn name(&self) -> LocalAddress {
        LocalAddress::from_wide(&self.name)
    }

    pub fn any_instance(&self) -> Option<HANDLE> {
        self.instances.iter().find_map(Instance::file)
    }

    pub fn close(&self) {
        for instance in &self.instances {
            instance.operation.cancel();
            instance.link.unlink();
            instance.file.take();
        }
    }
}

impl Ptr<Pipe> {
    /// Takes the name, by making the first instance.
    pub(super) fn start_server(self, name: Vec<u16>) -> Result<()> {
        self.stream.handle.ensure_open()?;
        if self.server.get().is_some() || self.is_taken() {
            return Err(Error::EINVAL);
        }
        let instances = try_slice(self.instances.get(), Instance::new)?;
        let server = try_box(Server { name, instances, arrived: List::new() })?;
        self.create_instance(&server, &server.instances[0], true).map_err(|error| match error.0 {
            // The second is for a server that allows only so many instances.
            ERROR_ACCESS_DENIED | ERROR_PIPE_BUSY => Error::EADDRINUSE,
            ERROR_PATH_NOT_FOUND | ERROR_INVALID_NAME => Error::EACCES,
            _ => error.into(),
        })?;
        self.stream.handle.set(Flags::BOUND, true);
        self.server.get_or_create(|| Ok(server)).map(drop)
    }

    pub(super) fn start_listening(self, on_connection: uv_connection_cb) -> Result<()> {
        let stream: Ptr<Stream> = self.part();
        if stream.is_reading() {
            return Err(Error::EISCONN);
        }
        let server = self.server.get().filter(|_| !self.is_ipc()).ok_or(Error::EINVAL)?;
        self.start_instances(&server)?;
        stream.start_listening(on_connection);
        Ok(())
    }

    pub(super) fn hand_over_connection(self, client: Ptr<Handle>) -> Result<()> {
        let server = self.server.get().ok_or(Error::EAGAIN)?;
        let instance = server.arrived.front().ok_or(Error::EAGAIN)?;
        let client = client.downcast::<Pipe>().ok_or(Error::EINVAL)?;
        let connection = client.vacant_connection()?;
        instance.link.unlink();
        let file = instance.file.take().expect("a client has opened it");
        // The file stays with this loop's port.
        let is_same_loop = client.stream.event_loop() == self.stream.event_loop();
        let route = if is_same_loop { instance.route.get() } else { Route::Event };
        client.attach(&connection, OwnedFile::Handle(file), Mode::Overlapped(route), Flags::DUPLEX);
        if self.start_instances(&server).is_err() {
            // That has the loop try again, and report it if it still fails.
            instance.operation.fail_later(self.part(), WindowsError::ABORTED);
        }
        Ok(())
    }

    fn create_instance(self, server: &Server, instance: &Instance, is_first: bool) -> Outcome<HANDLE> {
        let created = pipe::create_instance(&server.name, is_first)?;
        let file = created.as_raw_handle();
        instance.route.set(self.stream.event_loop().driver().port.associate(file));
        instance.file.replace(Some(created));
        Ok(file)
    }

    /// Starts the idle ones. It fails only if that leaves nothing from which listening would go on.
    fn start_instances(self, server: &Server) -> Outcome<()> {
        let started =
            server.instances.iter().filter(|instance| instance.is_idle()).try_for_each(|instance| {
                let file =
                    instance.file().map_or_else(|| self.create_instance(server, instance, false), Ok)?;
                pipe::await_client(
                    &instance.operation,
                    self.part(),
                    Target { file, route: instance.route.get() },
                )
                .inspect_err(|_| drop(instance.file.take()))
            });
        if server.instances.iter().all(Instance::is_idle) { started } else { Ok(()) }
    }

    fn on_client(self, done: Completion) {
        let (stream, instance) = (self.part::<Stream>(), done.operation.owner::<Instance>());
        let Some(server) = self.server.get().filter(|_| stream.state() != State::Closing) else { return };
        if done.outcome.is_ok() {
            server.arrived.push_back(instance);
            return stream.announce_connection(Ok(()));
        }
        let failed = instance.file.take();
        let started = self.start_instances(&server);
        drop(failed);
        if let Err(error) = started {
            // Listening ends here until the program calls `uv_listen` again.
            stream.handle.deactivate();
            stream.announce_connection(Err(error.into()));
        }
    }
}
