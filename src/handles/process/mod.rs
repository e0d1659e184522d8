//! Process handles: children that the loop started, and reports the end of.

mod children;
mod stdio;

use std::cell::Cell;
use std::ffi::c_int;

use self::children::Children;
use self::stdio::Descriptors;
pub use self::stdio::Stdio;
use crate::abi::*;
use crate::engine::{Flags, Handle, HandleKind, Loop};
use crate::raw::{Link, Ptr, Vacant, embeds};
use crate::sys::process::{Command, Exit, Method, hosts_cpython, kill};
use crate::sys::process_lock::ProcessLock;
use crate::sys::{self, settings};

const NEVER_STARTED: uv_pid_t = 0;
const REAPED: Flags = Flags(0x1000_0000);

#[repr(C)]
pub struct Process {
    handle: Handle,
    pub on_exit: Cell<uv_exit_cb>,
    pub pid: Cell<uv_pid_t>,
    exit: Cell<Exit>,
    link: Link,
}

embeds!(Process, handle: Handle);
embeds!(Process, link: Link);

impl Process {
    /// The handle can be closed whatever happens. As in libuv, it has to be unless the request
    /// itself was refused; and a program that fails to start still leaves its pipes open.
    pub fn spawn<'a>(
        event_loop: Ptr<Loop>,
        place: Vacant<Self>,
        on_exit: uv_exit_cb,
        request: Result<(Command<'a>, impl ExactSizeIterator<Item = Result<Stdio>>)>,
    ) -> Result<()> {
        let process = Self {
            handle: Handle::new::<Self>(event_loop),
            on_exit: Cell::new(on_exit),
            pid: Cell::new(NEVER_STARTED),
            exit: Cell::default(),
            link: Link::new(),
        };
        match request.and_then(|(command, stdio)| Ok((command, Descriptors::prepare(stdio)?))) {
            Ok((command, descriptors)) => event_loop.adopt(place, process).start(&command, descriptors),
            Err(error) => {
                place.fill(process);
                Err(error)
            }
        }
    }

    /// Without a child, the number in `pid` means the process group, or may be a stranger's by now.
    pub fn kill(&self, signum: c_int) -> Result<()> {
        if self.pid.get() == NEVER_STARTED || self.handle.has(REAPED) {
            return Err(Error::ESRCH);
        }
        kill(self.pid.get(), signum)
    }
}

impl HandleKind for Process {
    const TYPE: HandleType = UV_PROCESS;

    fn close(process: Ptr<Self>) {
        process.link.unlink();
        process.handle.event_loop.existing_service::<Children>().inspect(|children| children.rest_if_idle());
    }
}

impl Ptr<Process> {
    fn start(self, command: &Command, mut descriptors: Descriptors) -> Result<()> {
        let started = Children::expect_one(self.handle.event_loop).and_then(|children| {
            let pid = sys::spawn(command, descriptors.for_child(), method());
            self.pid.set(pid.inspect_err(|_| children.rest_if_idle())?);
            children.add(self);
            self.handle.activate();
            Ok(())
        });
        descriptors.open_pipes().and(started)
    }

    fn report_exit(self) {
        self.handle.deactivate();
        if let Some(on_exit) = self.on_exit.get() {
            let exit = self.exit.get();
            self.handle.invoke(on_exit, (self.as_c(), exit.status().into(), exit.signal()));
        }
    }
}

/// Decided once. uvloop sets up its children in fork handlers, so CPython gets a real fork.
fn method() -> Method {
    static CHOSEN: ProcessLock<Option<Method>> = ProcessLock::new(None);
    let choose = || {
        settings::choice(c"GYRE_SPAWN", &[("fork", Method::Fork), ("vfork", Method::Vfork)])
            .unwrap_or_else(|| if hosts_cpython() { Method::Fork } else { Method::Vfork })
    };
    CHOSEN.with(|chosen| *chosen.get_or_insert_with(choose))
}
