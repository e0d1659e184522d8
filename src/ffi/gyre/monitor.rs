use std::ffi::{c_char, c_int, c_void};

use libc::FILE;

use crate::abi::*;
use crate::ffi::convert::{required, status};
use crate::ffi::output::{TextOutput, store};
use crate::text::symbol;
use crate::{monitor, sys};

/// Starts measuring the loop's phases and its pool jobs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_stats_enable(r#loop: *mut uv_loop_t) -> c_int {
    status(|| monitor::set_statistics_enabled(unsafe { required(r#loop) }?, true))
}

/// Stops measuring, unless a delay histogram, a stall hook or `gyre run` needs it. The totals stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_stats_disable(r#loop: *mut uv_loop_t) -> c_int {
    status(|| monitor::set_statistics_enabled(unsafe { required(r#loop) }?, false))
}

/// Copies the totals so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_loop_stats(r#loop: *mut uv_loop_t, stats: *mut gyre_loop_stats_t) -> c_int {
    status(|| unsafe { store(stats, monitor::loop_statistics(required(r#loop)?)?) })
}

/// Calls `cb` just after any callback that ran for `threshold` nanoseconds or more. NULL turns it off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_set_stall_hook(
    r#loop: *mut uv_loop_t,
    threshold: u64,
    cb: gyre_stall_cb,
    arg: *mut c_void,
) -> c_int {
    status(|| monitor::set_stall_hook(unsafe { required(r#loop) }?, threshold, cb, arg))
}

/// A function's symbol, or else its file and offset. It reads that file, so keep it off hot paths.
/// `*size` is the room in `buffer`, and becomes the length, or with `UV_ENOBUFS` the room needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_function_name(
    function: *const c_void,
    buffer: *mut c_char,
    size: *mut usize,
) -> c_int {
    status(|| {
        unsafe { TextOutput::new(buffer, size) }?.write(symbol::function_name(function.addr()).as_bytes())
    })
}

/// Calls `cb` for each handle, request and task that keeps the loop alive. It must not run the loop.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn gyre_walk_holders(
    r#loop: *mut uv_loop_t,
    cb: gyre_holder_cb,
    arg: *mut c_void,
) -> c_int {
    status(|| {
        let visit = cb.ok_or(Error::EINVAL)?;
        monitor::holders(unsafe { required(r#loop) }?)?.iter().for_each(|holder| visit(holder, arg));
        Ok(())
    })
}

/// Prints a line for each of the same, with its type and address. NULL means stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_print_holders(r#loop: *mut uv_loop_t, stream: *mut FILE) -> c_int {
    let stream = if stream.is_null() { sys::stderr_stream() } else { stream };
    status(|| {
        for holder in monitor::holders(unsafe { required(r#loop) }?)? {
            let category = match holder.source {
                GYRE_SOURCE_HANDLE => c"handle",
                GYRE_SOURCE_REQUEST => c"request",
                _ => c"task",
            };
            // SAFETY: the arguments match the format.
            unsafe {
                libc::fprintf(
                    stream,
                    c"%-8s %-12s %p\n".as_ptr(),
                    category.as_ptr(),
                    holder.type_name,
                    holder.object,
                )
            };
        }
        Ok(())
    })
}

sys::at_exit!(monitor::note_exit());
