//! File event handles. Each system has a mechanism of its own.

#[cfg(target_os = "macos")]
mod fsevents;
#[cfg(target_os = "linux")]
mod inotify;
#[cfg(any(target_os = "macos", target_os = "freebsd"))]
mod vnode;

#[cfg(target_os = "macos")]
pub use fsevents::FsEvent;
#[cfg(target_os = "linux")]
pub use inotify::FsEvent;
#[cfg(target_os = "freebsd")]
pub use vnode::FsEvent;
