//! Running code when the library is loaded, and preparing the process for its first use.

use std::ptr::null_mut;
use std::sync::Once;

use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;

/// Runs `$body` before the program's `main`, or inside `LoadLibrary`. There it holds the loader's lock, so it
/// must not load a library or wait for a thread.
///
/// Use it in a module that has an export. The linker leaves out the other modules of a static library.
macro_rules! at_load {
    ($body:expr) => {
        const _: () = {
            extern "C" fn hook() {
                $body;
            }

            #[used]
            #[unsafe(link_section = ".CRT$XCU")]
            static HOOK: extern "C" fn() = hook;
        };
    };
}

/// Never runs `$body`, and libuv does nothing at exit here either. Windows kills the other threads before it
/// tells a DLL of the exit, so any lock may be held for ever, and there is no job left to wait for.
macro_rules! at_exit {
    ($body:expr) => {
        const _: fn() = || $body;
    };
}

pub(crate) use {at_exit, at_load};

/// What programs on libuv count on once they have a loop. It is too much to do under the loader's lock.
pub fn prepare_process() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        // A missing disk or a broken DLL must fail the call, and not wait for someone to close a dialog.
        // SAFETY: neither takes a pointer.
        unsafe {
            SetErrorMode(
                GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX,
            )
        };
        super::crt::tolerate_bad_arguments_everywhere();
        stay_loaded();
        super::socket::start_winsock();
    });
}

/// The pool's threads and the system's callbacks outlive every loop, so `FreeLibrary` must not unmap their code.
fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: the address is only looked up, and the output is writable.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut null_mut()) };
}
