//! Connecting. That takes no time unless all of the server's instances are in use, and then a thread waits for one.

use std::cell::{Cell, RefCell};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, ERROR_SEM_TIMEOUT};

use super::Pipe;
use super::connection::Connection;
use crate::abi::{Error, Result};
use crate::handles::stream::{State, Stream};
use crate::platform::Transport;
use crate::platform::windows::handles::Channel;
use crate::raw::{Ptr, embeds};
use crate::sys::operation::{Completion, Operation};
use crate::sys::pipe::{self, LocalAddress, OwnedFile};
use crate::sys::{Outcome, WindowsError};

/// Nothing can interrupt a wait for an instance, so it is made in short parts.
const WAIT_MILLIS: u32 = 500;
/// A server that has freed no instance for half a minute is given up on.
const MOST_IDLE_WAITS: u32 = 30_000 / WAIT_MILLIS;

#[repr(C)]
pub struct Connector {
    operation: Operation,
    name: RefCell<Vec<u16>>,
    /// What the thread has opened.
    file: Cell<Option<OwnedHandle>>,
    is_abandoned: AtomicBool,
}

embeds!(Connector, operation: Operation);

impl Default for Connector {
    fn default() -> Self {
        Self {
            operation: Operation::new(|done| done.handle.owner::<Pipe>().on_connected(done)),
            name: RefCell::default(),
            file: Cell::new(None),
            is_abandoned: AtomicBool::new(false),
        }
    }
}

impl Connector {
    /// A server that is merely behind still gets the connection, as it would from a socket's backlog. libuv's test
    /// `pipe_connect_close_multiple` counts on that. The close waits for at most [`WAIT_MILLIS`] of silence.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    fn wait_and_connect(&self) -> Outcome {
        let (name, mut idle_waits) = (self.name.borrow(), 0);
        loop {
            match pipe::wait_for_instance(&name, WAIT_MILLIS).and_then(|()| pipe::connect(&name)) {
                Ok(file) => {
                    self.file.set(Some(file));
                    return Ok(0);
                }
                // Another client was faster.
                Err(error) if error.is(ERROR_PIPE_BUSY) => idle_waits = 0,
                Err(error) if !error.is(ERROR_SEM_TIMEOUT) || idle_waits == MOST_IDLE_WAITS => {
                    return Err(error);
                }
                Err(_) if self.is_abandoned.load(Ordering::Relaxed) => return Err(WindowsError::ABORTED),
                Err(_) => idle_waits += 1,
            }
            std::thread::yield_now();
        }
    }
}

impl Ptr<Pipe> {
    pub(super) fn start_connect(self, name: Result<Vec<u16>>) -> Result<()> {
        if let Some(connection) = self.open_connection() {
            // Failing at once would cancel the writes of the connection that it has.
            connection.connector.operation.fail_later(self.part(), WindowsError(ERROR_PIPE_BUSY));
            return Ok(());
        }
        let (name, connection) = (name?, self.vacant_connection()?);
        let connector = &connection.connector;
        let opened = pipe::connect(&name);
        connector.name.replace(name);
        match opened {
            Err(error) if error.is(ERROR_PIPE_BUSY) => {
                connector.operation.start_on_thread(self.part(), |operation| {
                    operation.owner::<Connector>().wait_and_connect()
                })?
            }
            opened => {
                self.attach_client(&connection, opened?)?;
                connector.operation.await_post(self.part());
                connector.operation.post(Ok(0));
            }
        }
        Ok(())
    }

    fn attach_client(self, connection: &Connection, opened: OwnedHandle) -> Result<()> {
        let file = opened.as_raw_handle();
        if !pipe::is_pipe(file) {
            return Err(Error::ENOTSOCK);
        }
        let directions = pipe::directions(file)?;
        self.attach(connection, OwnedFile::Handle(opened), self.associate(file), directions);
        connection.name.replace(Some(LocalAddress::from_wide(&connection.connector.name.take())));
        Ok(())
    }

    fn on_connected(self, done: Completion) {
        let (stream, connection) = (self.part::<Stream>(), self.connection.get().expect("it was connecting"));
        let opened = connection.connector.file.take();
        if stream.state() == State::Closing {
            return;
        }
        let outcome = match opened {
            Some(opened) => self.attach_client(&connection, opened),
            None => done.outcome.map(drop).map_err(Error::from),
        };
        if self.open_connection().is_some() {
            stream.report_connect(outcome)
        } else {
            stream.connected(outcome)
        }
        if stream.state() == State::Open {
            self.send_writes();
            self.await_data();
            // For a shutdown, or a write that was cancelled meanwhile.
            Channel::defer(stream);
        }
    }
}
