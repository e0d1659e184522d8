//! The executable and the libraries that the dynamic loader has mapped: reading them, and editing
//! them in memory. Only `takeover` uses this.
//!
//! # Safety
//!
//! The functions here are safe to call under this contract, which `takeover` keeps:
//!
//! - An [`Object`] is used only inside an ELF constructor. The loader has then relocated every
//!   object, and unloads none. Its tables are trusted as far as the loader trusts them.
//! - Code, symbols and bindings are edited only so that a function of libuv's interface leads to
//!   another implementation of the same function, and only where none of that code is running.

mod bindings;
mod code;
mod object;
mod symbols;

pub use bindings::Binding;
pub use code::{CodeError, Edit, JumpTable, replace_code};
pub use object::{Object, objects};
pub use symbols::Symbol;

/// Whether this process has made an epoll descriptor, as every libuv loop does.
pub fn has_made_poller() -> bool {
    let is_own_poller = |fd| {
        // SAFETY: F_GETFD takes no argument and changes nothing.
        let flags = unsafe { libc::fcntl(fd, libc::F_GETFD) };
        // A descriptor that was inherited is never close-on-exec.
        flags != -1
            && flags & libc::FD_CLOEXEC != 0
            && std::fs::read_link(format!("/proc/self/fd/{fd}"))
                .map_or(true, |target| target.as_os_str() == "anon_inode:[eventpoll]")
    };
    match std::fs::read_dir("/proc/self/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|it| it.file_name().to_str()?.parse().ok()).any(is_own_poller)
        }
        Err(_) => (0..1024).any(is_own_poller),
    }
}
