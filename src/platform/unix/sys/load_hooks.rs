//! Running code when the library is loaded, and when the process exits.
//!
//! Use these in a module that has an export. The linker leaves out the other modules of a static library.

/// Runs `$body` before the program's `main`, or inside `dlopen`.
macro_rules! at_load {
    ($body:expr) => {
        const _: () = {
            extern "C" fn hook() {
                $body;
            }

            #[used]
            #[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array"))]
            #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
            static HOOK: extern "C" fn() = hook;
        };
    };
}

/// Runs `$body` after the program's own exit handlers.
macro_rules! at_exit {
    ($body:expr) => {
        const _: () = {
            extern "C" fn exit_hook() {
                $body;
            }

            #[cfg(not(target_os = "macos"))]
            #[used]
            #[unsafe(link_section = ".fini_array")]
            static HOOK: extern "C" fn() = exit_hook;

            // Apple has deprecated exit sections. A handler that is registered at load also runs last.
            // SAFETY: the handler is a plain function, which the system runs before it would unload the library.
            #[cfg(target_os = "macos")]
            $crate::sys::at_load!(unsafe { libc::atexit(exit_hook) });
        };
    };
}

pub(crate) use {at_exit, at_load};
