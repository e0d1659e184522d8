use std::ffi::{CStr, c_char, c_int, c_uint};

use super::convert::{c_str, nullable, object, status, vacant};
use super::layout::layout;
use super::output::TextOutput;
use crate::abi::*;
use crate::platform::{Pipe, PipeHandle};
use crate::raw::Ptr;
use crate::sys::address::LocalAddress;

layout!(uv_pipe_t => Pipe { ipc: ipc, #[cfg(unix)] pipe_fname: bound_path });

/// Prepares a pipe handle. If `ipc` is not zero, handles can be passed over it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_init(r#loop: *mut uv_loop_t, pipe: *mut uv_pipe_t, ipc: c_int) -> c_int {
    status(|| unsafe { vacant(pipe).map(|place| Ptr::<Pipe>::init(object(r#loop), place, ipc)) })
}

/// Takes over an existing descriptor, which becomes non-blocking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_open(pipe: *mut uv_pipe_t, file: uv_file) -> c_int {
    status(|| unsafe { object(pipe) }.open(file))
}

/// Binds to a path, which is cut to 108 bytes and is removed when the handle closes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_bind(pipe: *mut uv_pipe_t, name: *const c_char) -> c_int {
    status(|| unsafe { object(pipe).bind(c_str(name).ok_or(Error::EINVAL)?.to_bytes(), 0) })
}

/// As `uv_pipe_bind`. A name that starts with NUL is abstract. `flags` may be `UV_PIPE_NO_TRUNCATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_bind2(
    pipe: *mut uv_pipe_t,
    name: *const c_char,
    len: usize,
    flags: c_uint,
) -> c_int {
    status(|| unsafe { object(pipe).bind(name_bytes(name, len)?, flags) })
}

/// Starts connecting to a path. Every failure is reported to `cb`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_pipe_connect(
    req: *mut uv_connect_t,
    pipe: *mut uv_pipe_t,
    name: *const c_char,
    cb: uv_connect_cb,
) {
    if let Ok(place) = unsafe { vacant(req) } {
        unsafe { object(pipe).connect_or_report(place, c_str(name).map_or(&[], CStr::to_bytes), cb) };
    }
}

/// Starts connecting to a name, given as for `uv_pipe_bind2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_pipe_connect2(
    req: *mut uv_connect_t,
    pipe: *mut uv_pipe_t,
    name: *const c_char,
    len: usize,
    flags: c_uint,
    cb: uv_connect_cb,
) -> c_int {
    status(|| unsafe { object(pipe).connect(vacant(req)?, name_bytes(name, len)?, flags, cb) })
}

unsafe fn name_bytes<'a>(name: *const c_char, len: usize) -> Result<&'a [u8]> {
    if name.is_null() {
        Err(Error::EINVAL)
    } else {
        Ok(unsafe { std::slice::from_raw_parts(name.cast(), len) })
    }
}

/// The socket's name. `*size` is the room in `buffer`, and becomes the length or the room needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_getsockname(
    pipe: *const uv_pipe_t,
    buffer: *mut c_char,
    size: *mut usize,
) -> c_int {
    status(|| unsafe { store_name(object(pipe).local_address(), buffer, size) })
}

/// The peer's name, in the manner of `uv_pipe_getsockname`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_getpeername(
    pipe: *const uv_pipe_t,
    buffer: *mut c_char,
    size: *mut usize,
) -> c_int {
    status(|| unsafe { store_name(object(pipe).peer_address(), buffer, size) })
}

unsafe fn store_name(address: Result<LocalAddress>, buffer: *mut c_char, size: *mut usize) -> Result<()> {
    let output = unsafe { TextOutput::new(buffer, size) }?;
    match address.inspect_err(|_| unsafe { *size = 0 })?.local_name() {
        name @ [0, ..] => output.write_unterminated(name),
        path => output.write(path),
    }
}

/// On Windows, sets how many clients can wait for a server that is yet to be bound. Elsewhere it has no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_pending_instances(pipe: *mut uv_pipe_t, count: c_int) {
    unsafe { nullable(pipe) }.inspect(|pipe| pipe.set_pending_instances(count));
}

/// How many received handles are waiting for `uv_accept`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_pending_count(pipe: *mut uv_pipe_t) -> c_int {
    unsafe { object(pipe) }.pending_count() as c_int
}

/// The type of the next of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_pending_type(pipe: *mut uv_pipe_t) -> uv_handle_type {
    unsafe { object(pipe) }.pending_type() as uv_handle_type
}

/// Opens the bound path to all users, for `UV_READABLE`, `UV_WRITABLE` or both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_chmod(pipe: *mut uv_pipe_t, flags: c_int) -> c_int {
    status(|| unsafe { nullable(pipe) }.ok_or(Error::EBADF)?.allow_everyone(flags))
}

/// Makes a close-on-exec pipe: `fds[0]` reads, `fds[1]` writes. Either may have `UV_NONBLOCK_PIPE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe(fds: *mut uv_file, read_flags: c_int, write_flags: c_int) -> c_int {
    status(|| unsafe { store_ends(fds, || Ptr::<Pipe>::pair([read_flags, write_flags])) })
}

/// Makes a close-on-exec pair of local sockets. Either may have `UV_NONBLOCK_PIPE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_socketpair(
    r#type: c_int,
    protocol: c_int,
    fds: *mut uv_os_sock_t,
    flags0: c_int,
    flags1: c_int,
) -> c_int {
    status(|| unsafe { store_ends(fds, || Ptr::<Pipe>::socket_pair(r#type, protocol, [flags0, flags1])) })
}

unsafe fn store_ends<T>(output: *mut T, create: impl FnOnce() -> Result<[T; 2]>) -> Result<()> {
    let output = unsafe { output.cast::<[T; 2]>().as_mut() }.ok_or(Error::EINVAL)?;
    create().map(|ends| *output = ends)
}
