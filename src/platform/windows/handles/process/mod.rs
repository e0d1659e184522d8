//! Process handles: children that the loop started, and reports the end of.

mod command_line;
mod environment;
mod search;
mod stdio;

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::os::windows::io::AsRawHandle;

use self::environment::Environment;
use self::search::Search;
use self::stdio::Descriptors;
use crate::abi::*;
use crate::engine::{Handle, HandleKind, Loop};
use crate::platform::{Command, ProcessHandle, Stdio};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::operation::{Completion, Operation};
use crate::sys::process::{Launch, OwnedProcess, paths};
use crate::sys::wide;

#[repr(C)]
pub struct Process {
    handle: Handle,
    pub on_exit: Cell<uv_exit_cb>,
    pub pid: Cell<uv_pid_t>,
    /// The signal with which `uv_process_kill` ended the child, or zero. Windows keeps no such record.
    signal: Cell<c_int>,
    /// It stays open until the handle closes, which keeps the system from giving `pid` to another process.
    child: RefCell<Option<OwnedProcess>>,
    exit: Operation,
}

embeds!(Process, handle: Handle, kind UV_PROCESS);

impl ProcessHandle for Ptr<Process> {
    /// Unlike on Unix, libuv leaves a handle to close even if it refuses the request.
    fn spawn<'a>(
        event_loop: Ptr<Loop>,
        place: Vacant<Process>,
        on_exit: uv_exit_cb,
        request: Result<(Command<'a>, impl ExactSizeIterator<Item = Result<Stdio>>)>,
    ) -> Result<()> {
        let process = Process {
            handle: Handle::new::<Process>(event_loop),
            on_exit: Cell::new(on_exit),
            pid: Cell::new(0),
            signal: Cell::new(0),
            child: RefCell::new(None),
            exit: Operation::new(|done| done.handle.owner::<Process>().report_exit(done)),
        };
        let process = event_loop.adopt(place, process);
        let (command, stdio) = request?;
        if command.changes_identity() {
            return Err(Error::ENOTSUP);
        }
        if command.arguments.is_null() {
            return Err(Error::EINVAL);
        }
        let descriptors = Descriptors::prepare(stdio)?;
        let child = launch(&command, &descriptors)?;
        descriptors.introduce(child.id());
        process.watch(child)
    }

    fn kill(self, signum: c_int) -> Result<()> {
        self.child.borrow().as_ref().ok_or(Error::ESRCH)?.signal(signum)?;
        if self.signal.get() == 0 {
            self.signal.set(signum);
        }
        Ok(())
    }
}

impl HandleKind for Process {
    const TYPE: HandleType = UV_PROCESS;

    /// The child runs on.
    fn close(process: Ptr<Self>) {
        process.exit.cancel();
        process.child.take();
    }
}

impl Ptr<Process> {
    fn watch(self, child: OwnedProcess) -> Result<()> {
        // The caller is told that there is no child, so none may be left running.
        self.exit.await_object(self.part(), child.as_raw_handle()).inspect_err(|_| _ = child.terminate())?;
        self.pid.set(child.id() as uv_pid_t);
        self.child.replace(Some(child));
        self.handle.activate();
        Ok(())
    }

    fn report_exit(self, _: Completion) {
        // There is no child if the handle has been closed.
        let Some(code) = self.child.borrow().as_ref().map(OwnedProcess::exit_code) else { return };
        self.handle.deactivate();
        if let Some(on_exit) = self.on_exit.get() {
            let status = code.map_or_else(|error| Error::from(error).code().into(), i64::from);
            self.handle.invoke(on_exit, (self.as_c(), status, self.signal.get()));
        }
    }
}

fn launch(command: &Command, descriptors: &Descriptors) -> Result<OwnedProcess> {
    let options = &command.windows;
    let arguments = command.arguments.iter().map(|it| utf16(it.to_bytes())).collect::<Result<Vec<_>>>()?;
    let environment = command.environment.map(Environment::new).transpose()?;
    let directory = paths::absolute(&utf16(command.directory.map_or(b".", |it| it.to_bytes()))?)?;
    let path = environment.as_ref().map_or_else(|| environment::inherited("PATH"), Environment::path);
    let search =
        Search { directory: &directory, path: &path.unwrap_or_default(), exact_name: options.exact_name };
    let program = search.find(&utf16(command.program.to_bytes())?).ok_or(Error::ENOENT)?;
    let (program, command_line) = if options.verbatim_arguments {
        (program, command_line::verbatim(&arguments))
    } else if command_line::is_batch_file(&program) {
        (paths::command_interpreter()?, command_line::for_batch_file(&program, &arguments)?)
    } else {
        (program, command_line::quoted(&arguments))
    };
    let launch = Launch {
        program: &program,
        command_line: &command_line,
        environment: environment.map(Environment::into_block),
        directory: &paths::short_enough_to_start_in(directory)?,
        descriptors: descriptors.for_child(),
        is_detached: command.new_session,
        // Hiding gives the child a console of its own, where what it writes to ours would be lost.
        hide_console: options.hide_console && !descriptors.shares_any(),
        hide_gui: options.hide_gui,
    };
    Ok(launch.start()?)
}

/// Text in this module has no NUL at its end.
fn utf16(text: &[u8]) -> Result<Vec<u16>> {
    let mut units = wide::encode(text)?;
    units.pop();
    Ok(units)
}

/// Whether `unit` is one of the ASCII `characters`.
fn is_any_of(unit: u16, characters: &str) -> bool {
    characters.bytes().any(|character| unit == u16::from(character))
}
