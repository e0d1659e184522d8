use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use super::output::store;
use crate::abi::*;
use crate::platform::{Mode, Tty, TtyHandle};
use crate::raw::Ptr;
use crate::sys::thread::uncancellable;

layout!(uv_tty_t => Tty {
    #[cfg(windows)]
    handle: console,
});

/// Makes a stream of the terminal, pipe or socket `fd`. The last argument is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tty_init(
    r#loop: *mut uv_loop_t,
    tty: *mut uv_tty_t,
    fd: uv_file,
    _readable: c_int,
) -> c_int {
    status(|| uncancellable(|| unsafe { Ptr::<Tty>::init(object(r#loop), vacant(tty)?, fd) }))
}

/// Switches between the normal, raw and binary modes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tty_set_mode(tty: *mut uv_tty_t, mode: uv_tty_mode_t) -> c_int {
    status(|| unsafe { object(tty) }.set_mode(Mode::new(mode)?))
}

/// Restores the first terminal whose mode was changed. Works in a signal handler, where it may
/// give `UV_EBUSY`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_reset_mode() -> c_int {
    status(Ptr::<Tty>::reset_mode)
}

/// The window's size in columns and rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tty_get_winsize(
    tty: *mut uv_tty_t,
    width: *mut c_int,
    height: *mut c_int,
) -> c_int {
    status(|| unsafe {
        let (columns, rows) = object(tty).size()?;
        store(width, columns.into())?;
        store(height, rows.into())
    })
}

/// Chooses whether the Windows console or the library interprets escape sequences. Has no effect elsewhere.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_set_vterm_state(state: uv_tty_vtermstate_t) {
    let is_supported = state == UV_TTY_SUPPORTED as uv_tty_vtermstate_t;
    Ptr::<Tty>::set_vterm_state(if is_supported { UV_TTY_SUPPORTED } else { UV_TTY_UNSUPPORTED });
}

/// Whether the Windows console interprets escape sequences. `UV_ENOTSUP` elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tty_get_vterm_state(state: *mut uv_tty_vtermstate_t) -> c_int {
    status(|| unsafe { store(state, Ptr::<Tty>::vterm_state()? as uv_tty_vtermstate_t) })
}

/// The kind of handle that suits `fd`, `UV_FILE`, or `UV_UNKNOWN_HANDLE`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_guess_handle(fd: uv_file) -> uv_handle_type {
    Ptr::<Tty>::guess_handle(fd) as uv_handle_type
}
