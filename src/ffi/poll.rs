use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::platform::{Poll, PollHandle};
use crate::raw::Ptr;

layout!(uv_poll_t => Poll { poll_cb: on_events, #[cfg(unix)] io_watcher.fd: watcher.fd });

/// Prepares to watch `fd`, which stays the caller's and becomes non-blocking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_poll_init(r#loop: *mut uv_loop_t, poll: *mut uv_poll_t, fd: c_int) -> c_int {
    status(|| unsafe { Ptr::<Poll>::init(object(r#loop), vacant(poll)?, Ptr::<Poll>::socket_of(fd)?) })
}

/// As `uv_poll_init`, but on Windows it takes a `SOCKET` rather than a descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_poll_init_socket(
    r#loop: *mut uv_loop_t,
    poll: *mut uv_poll_t,
    socket: uv_os_sock_t,
) -> c_int {
    status(|| unsafe { Ptr::<Poll>::init(object(r#loop), vacant(poll)?, socket) })
}

/// Calls `cb` in every iteration in which one of the `uv_poll_event` bits in `events` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_poll_start(poll: *mut uv_poll_t, events: c_int, cb: uv_poll_cb) -> c_int {
    status(|| unsafe { object(poll) }.start(events, cb))
}

/// Stops watching. The descriptor may be closed at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_poll_stop(poll: *mut uv_poll_t) -> c_int {
    unsafe { object(poll) }.stop();
    0
}
