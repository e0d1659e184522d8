//! The system's calls behind safe functions.
//!
//! What the shared layers use has the same names as in `unix/sys`.

pub mod accounts;
pub mod address;
pub mod afd;
pub mod clock;
pub mod console;
pub mod crt;
pub mod datagram;
pub mod dynamic_library;
pub mod environment;
pub mod error;
pub mod error_codes;
pub mod file_status;
pub mod fs;
pub mod identity;
mod image;
pub mod interface;
mod interface_addresses;
mod introspection;
pub mod locks;
mod machine;
pub mod multicast;
pub mod operation;
pub mod pipe;
pub mod port;
pub mod process;
mod registry;
pub mod resolver;
pub mod resources;
pub mod resume;
pub mod signal;
pub mod socket;
pub mod socket_pair;
mod startup;
pub mod tcp;
pub mod thread;
mod thread_key;
mod thread_name;
pub mod time;
pub mod title;
pub mod tsan;
pub mod wide;

pub use error::{Outcome, WindowsError, check};
pub use image::{file_holding, symbol_at, with_executable_path};
pub use interface_addresses::interface_addresses;
pub use introspection::*;
pub use machine::*;
pub use resources::resident_memory;
pub use startup::prepare_process;
pub(crate) use startup::{at_exit, at_load};
pub use thread::{CPU_MASK_SIZE, CpuMask, THREADS_HAVE_NICE_VALUES, current_cpu};
pub use thread_name::name_this_thread;

use crate::abi::{Error, Result};
pub use crate::platform::portable::figures::clear_figures;
pub use crate::platform::portable::records::{Cpu, InterfaceAddress};
pub use crate::platform::portable::{process_lock, settings, worker_thread};

/// The most bytes that one write may have. libuv refuses a larger one.
pub const MOST_BYTES: usize = 0x7fff_f000;

/// For `uv_translate_sys_error`.
pub fn translate_error(code: std::ffi::c_int) -> Error {
    error_codes::translate(code as u32)
}

/// Whether the system can take `text`, which has to become UTF-16.
pub fn is_valid_text(text: &std::ffi::CStr) -> bool {
    crate::text::wtf8::length_as_utf16(text.to_bytes()).is_some()
}

/// The words for `error`, to go in a warning.
pub fn explain(error: Error) -> String {
    Error::describe(error.code()).map_or_else(String::new, |(_, text)| text.to_string_lossy().into_owned())
}

pub fn write_to_stderr(text: &str) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
}

/// The C runtime's `stderr`.
pub fn stderr_stream() -> *mut libc::FILE {
    unsafe extern "C" {
        safe fn __acrt_iob_func(index: u32) -> *mut libc::FILE;
    }
    __acrt_iob_func(2)
}

/// Just runs `action`: no signal handler here interrupts a thread between a call and its reading the error.
#[inline]
pub fn preserving_errno<T>(action: impl FnOnce() -> T) -> T {
    action()
}

/// Windows does not fork, so the handlers never run.
pub fn around_forks(
    _before: extern "C" fn(),
    _in_parent: extern "C" fn(),
    _in_child: extern "C" fn(),
) -> Result<()> {
    Ok(())
}

/// As [`around_forks`].
pub fn in_forked_children(_handler: extern "C" fn()) -> Result<()> {
    Ok(())
}
