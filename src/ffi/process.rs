use std::ffi::{c_int, c_uint};
use std::slice;

use super::convert::{c_str, nullable, object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::platform::{Command, Process, ProcessHandle, Stdio, WindowsOptions};
use crate::raw::{Ptr, Strings};
use crate::sys::process;
use crate::sys::thread::uncancellable;

layout!(uv_process_t => Process { exit_cb: on_exit, pid: pid });

/// Initialises `process` and starts a child. Close the handle even if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_spawn(
    r#loop: *mut uv_loop_t,
    process: *mut uv_process_t,
    options: *const uv_process_options_t,
) -> c_int {
    status(|| unsafe {
        let options = options.as_ref().ok_or(Error::EINVAL)?;
        let request = command(options)
            .and_then(|command| Ok((command, containers(options)?.iter().map(|it| stdio(it)))));
        let (event_loop, place) = (object(r#loop), vacant(process)?);
        uncancellable(|| Ptr::<Process>::spawn(event_loop, place, options.exit_cb, request))
    })
}

/// Sends `signum` to the child. `UV_ESRCH` once it has been reaped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_process_kill(process: *mut uv_process_t, signum: c_int) -> c_int {
    status(|| unsafe { object(process) }.kill(signum))
}

/// The child's process id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_process_get_pid(process: *const uv_process_t) -> uv_pid_t {
    unsafe { object(process) }.pid.get()
}

/// Sends `signum` as kill(2) does.
#[unsafe(no_mangle)]
pub extern "C" fn uv_kill(pid: c_int, signum: c_int) -> c_int {
    status(|| process::kill(pid, signum))
}

/// Keeps the descriptors that this process inherited from reaching its children. Call it early.
#[unsafe(no_mangle)]
pub extern "C" fn uv_disable_stdio_inheritance() {
    process::disable_inheritance();
}

unsafe fn command(options: &uv_process_options_t) -> Result<Command<'_>> {
    const UNKNOWN_FLAGS: c_uint = !0 << (UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME as c_uint).ilog2() << 1;
    let has = |flag: uv_process_flags| options.flags & flag as c_uint != 0;
    unsafe {
        Ok(Command {
            program: c_str(options.file)
                .filter(|_| options.flags & UNKNOWN_FLAGS == 0)
                .ok_or(Error::EINVAL)?,
            arguments: Strings::new(options.args.cast()),
            environment: (!options.env.is_null()).then(|| Strings::new(options.env.cast())),
            directory: c_str(options.cwd),
            user: has(UV_PROCESS_SETUID).then_some(options.uid),
            group: has(UV_PROCESS_SETGID).then_some(options.gid),
            new_session: has(UV_PROCESS_DETACHED),
            windows: WindowsOptions {
                verbatim_arguments: has(UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS),
                exact_name: has(UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME),
                hide_console: has(UV_PROCESS_WINDOWS_HIDE) || has(UV_PROCESS_WINDOWS_HIDE_CONSOLE),
                hide_gui: has(UV_PROCESS_WINDOWS_HIDE) || has(UV_PROCESS_WINDOWS_HIDE_GUI),
            },
        })
    }
}

unsafe fn containers(options: &uv_process_options_t) -> Result<&[uv_stdio_container_t]> {
    match options.stdio_count {
        #[cfg(windows)]
        ..0 => Err(Error::ENOTSUP),
        ..=0 => Ok(&[]),
        _ if options.stdio.is_null() => Err(Error::EINVAL),
        count => Ok(unsafe { slice::from_raw_parts(options.stdio, count as usize) }),
    }
}

unsafe fn stdio(container: &uv_stdio_container_t) -> Result<Stdio> {
    let has = |flag: StdioFlags| container.flags & flag as c_uint != 0;
    let stream = || unsafe { nullable(container.data.stream) }.ok_or(Error::EINVAL);
    match (has(UV_CREATE_PIPE), has(UV_INHERIT_FD), has(UV_INHERIT_STREAM)) {
        (false, false, false) => Ok(Stdio::Ignore),
        (true, false, false) => Ok(Stdio::Pipe {
            stream: stream()?,
            child_reads: has(UV_READABLE_PIPE),
            child_writes: has(UV_WRITABLE_PIPE),
            child_is_overlapped: has(UV_NONBLOCK_PIPE),
        }),
        (false, true, false) => Ok(Stdio::Fd(unsafe { container.data.fd })),
        (false, false, true) => stream().map(Stdio::Stream),
        _ => Err(Error::EINVAL),
    }
}
