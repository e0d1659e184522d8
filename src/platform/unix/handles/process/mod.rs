//! Process handles: children that the loop started, and reports the end of.

mod children;
#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
mod kqueue_watcher;
#[cfg(all(target_os = "linux", not(feature = "kqueue")))]
mod sigchld_watcher;
mod stdio;

use std::cell::Cell;
use std::ffi::c_int;

use self::children::Children;
use self::stdio::Descriptors;
use crate::abi::*;
use crate::engine::{Flags, Handle, HandleKind, Loop};
use crate::platform::{Command, ProcessHandle, Stdio};
use crate::raw::{Link, Ptr, Vacant, embeds};
use crate::sys::process::{Exit, Method, hosts_cpython, kill};
use crate::sys::process_lock::ProcessLock;
use crate::sys::signal::Shield;
use crate::sys::{self, settings, tsan};

const NEVER_STARTED: uv_pid_t = 0;
const REAPED: Flags = Flags::private(0);

#[repr(C)]
pub struct Process {
    handle: Handle,
    pub on_exit: Cell<uv_exit_cb>,
    pub pid: Cell<uv_pid_t>,
    exit: Cell<Exit>,
    link: Link,
    shield: Cell<Shield>,
}

embeds!(Process, handle: Handle, kind UV_PROCESS);
embeds!(Process, link: Link);

impl ProcessHandle for Ptr<Process> {
    fn spawn<'a>(
        event_loop: Ptr<Loop>,
        place: Vacant<Process>,
        on_exit: uv_exit_cb,
        request: Result<(Command<'a>, impl ExactSizeIterator<Item = Result<Stdio>>)>,
    ) -> Result<()> {
        let process = Process {
            handle: Handle::new::<Process>(event_loop),
            on_exit: Cell::new(on_exit),
            pid: Cell::new(NEVER_STARTED),
            exit: Cell::default(),
            link: Link::new(),
            shield: Cell::default(),
        };
        match request.and_then(|(command, stdio)| Ok((command, Descriptors::prepare(event_loop, stdio)?))) {
            Ok((command, descriptors)) => event_loop.adopt(place, process).start(&command, descriptors),
            Err(error) => {
                place.fill(process);
                Err(error)
            }
        }
    }

    fn kill(self, signum: c_int) -> Result<()> {
        let shield = self.shield.take();
        let is_reaped = self.handle.has(REAPED) || shield.reaped().is_some();
        self.shield.set(shield);
        if self.pid.get() == NEVER_STARTED || is_reaped {
            return Err(Error::ESRCH);
        }
        kill(self.pid.get(), signum)
    }
}

impl HandleKind for Process {
    const TYPE: HandleType = UV_PROCESS;

    fn close(process: Ptr<Self>) {
        process.link.unlink();
        process.shield.take();
        process.handle.event_loop.existing_service::<Children>().inspect(|children| children.rest_if_idle());
    }
}

impl Ptr<Process> {
    fn start(self, command: &Command, mut descriptors: Descriptors) -> Result<()> {
        let started = Children::expect_one(self.handle.event_loop).and_then(|children| {
            self.launch(command, &mut descriptors).inspect_err(|_| children.rest_if_idle())?;
            children.add(self);
            self.handle.activate();
            Ok(())
        });
        descriptors.open_pipes().and(started)
    }

    fn launch(self, command: &Command, descriptors: &mut Descriptors) -> Result<()> {
        let shield = Shield::raise()?;
        // As in libuv, a change of identity really forks. uvloop asks for its fork handlers that way.
        let method = if command.changes_identity() { Method::Fork } else { method() };
        self.pid.set(sys::spawn(command, descriptors.for_child(), method)?);
        shield.protect(self.pid.get());
        self.shield.set(shield);
        Ok(())
    }

    fn report_exit(self) {
        self.handle.deactivate();
        if let Some(on_exit) = self.on_exit.get() {
            let exit = self.exit.get();
            self.handle.invoke(on_exit, (self.as_c(), exit.status().into(), exit.signal()));
        }
    }
}

/// Decided once.
fn method() -> Method {
    static CHOSEN: ProcessLock<Option<Method>> = ProcessLock::new(None);
    let choose = || {
        let asked = settings::choice(c"GYRE_SPAWN", &[("fork", Method::Fork), ("vfork", Method::Vfork)]);
        // ThreadSanitizer takes the child of any `clone` for a copy, and resets its state in the shared memory.
        if settings::is_plain() || tsan::is_present() {
            return Method::Fork;
        }
        // uvloop up to 0.22 sets up its children in fork handlers.
        asked.unwrap_or_else(|| if hosts_cpython() { Method::Fork } else { Method::Vfork })
    };
    CHOSEN.with(|chosen| *chosen.get_or_insert_with(choose))
}
