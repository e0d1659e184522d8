use std::ffi::{c_char, c_int, c_uint};

use super::convert::{nullable, number, object, required, status, to_write, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::engine::Flags;
use crate::handles::stream::{Connect, Shutdown, Stream, Write};
use crate::platform::AnyStream;

layout!(uv_stream_t => Stream {
    write_queue_size: write_queue_size,
    alloc_cb: on_alloc,
    read_cb: on_read,
    #[cfg(unix)]
    io_watcher.fd: transport.watcher.fd,
});
layout!(uv_write_t => Write { cb: on_written, send_handle: passed, handle: stream });
layout!(uv_connect_t => Connect { cb: on_connected, handle: stream });
layout!(uv_shutdown_t => Shutdown { handle: stream, cb: on_shut_down });

/// A buffer that describes `len` bytes at `base`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_buf_init(base: *mut c_char, len: c_uint) -> uv_buf_t {
    uv_buf_t { base, len: len as _ }
}

/// Starts listening. `cb` announces each connection, to be taken with `uv_accept`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_listen(stream: *mut uv_stream_t, backlog: c_int, cb: uv_connection_cb) -> c_int {
    status(|| unsafe { object(stream) }.listen(backlog, cb))
}

/// Gives `client` the announced connection, or the next handle received over an IPC pipe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_accept(server: *mut uv_stream_t, client: *mut uv_stream_t) -> c_int {
    status(|| unsafe { object(server).accept(object(client.cast::<uv_handle_t>())) })
}

/// Reads into buffers from `alloc_cb` until the end, an error or `uv_read_stop`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_read_start(
    stream: *mut uv_stream_t,
    alloc_cb: uv_alloc_cb,
    read_cb: uv_read_cb,
) -> c_int {
    status(|| unsafe { required(stream) }?.start_reading(alloc_cb, read_cb))
}

/// Stops reading, if the stream is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_read_stop(stream: *mut uv_stream_t) -> c_int {
    unsafe { object(stream) }.stop_reading();
    0
}

/// Writes the buffers in order. Their bytes must stay valid until `cb`; the array need not.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_write(
    req: *mut uv_write_t,
    stream: *mut uv_stream_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    cb: uv_write_cb,
) -> c_int {
    unsafe { uv_write2(req, stream, bufs, nbufs, std::ptr::null_mut(), cb) }
}

/// As `uv_write`, and passes `send_handle`, a TCP, pipe or UDP handle, over an IPC pipe.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_write2(
    req: *mut uv_write_t,
    stream: *mut uv_stream_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    send_handle: *mut uv_stream_t,
    cb: uv_write_cb,
) -> c_int {
    status(|| unsafe {
        let passed = nullable(send_handle.cast::<uv_handle_t>());
        object(stream).write(vacant(req)?, to_write(bufs, nbufs)?, passed, cb)
    })
}

/// In a write's callback, how many of its bytes went out. After `uv_cancel` or an error, it may be a part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_write_nwritten(req: *const uv_write_t) -> usize {
    unsafe { object(req) }.bytes_sent()
}

/// Writes what fits without queuing. Returns the number of bytes, or `UV_EAGAIN`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_try_write(
    stream: *mut uv_stream_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
) -> c_int {
    unsafe { uv_try_write2(stream, bufs, nbufs, std::ptr::null_mut()) }
}

/// As `uv_try_write`, and passes `send_handle` as `uv_write2` does.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_try_write2(
    stream: *mut uv_stream_t,
    bufs: *const uv_buf_t,
    nbufs: c_uint,
    send_handle: *mut uv_stream_t,
) -> c_int {
    number(|| unsafe {
        let passed = nullable(send_handle.cast::<uv_handle_t>());
        // The kernel writes less than 2 GiB at a time.
        object(stream).try_write(to_write(bufs, nbufs)?, passed).map(|count| count as c_int)
    })
}

/// Ends the writing side once the queued writes are done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_shutdown(
    req: *mut uv_shutdown_t,
    stream: *mut uv_stream_t,
    cb: uv_shutdown_cb,
) -> c_int {
    status(|| unsafe { object(stream).shut_down(vacant(req)?, cb) })
}

/// Whether the stream is open for reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_is_readable(stream: *const uv_stream_t) -> c_int {
    unsafe { object(stream) }.handle.has(Flags::READABLE).into()
}

/// Whether the stream is open for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_is_writable(stream: *const uv_stream_t) -> c_int {
    unsafe { object(stream) }.handle.has(Flags::WRITABLE).into()
}

/// Makes writes finish before they return, or not. Callbacks still come from the loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_stream_set_blocking(stream: *mut uv_stream_t, blocking: c_int) -> c_int {
    status(|| unsafe { object(stream) }.set_blocking(blocking != 0))
}

/// The number of bytes waiting to be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_stream_get_write_queue_size(stream: *const uv_stream_t) -> usize {
    unsafe { (*stream).write_queue_size }
}
