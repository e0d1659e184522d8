//! libuv's view of the machine and the process, where it takes more than one call to `sys`.

pub mod capacity;
pub mod environment;
pub mod priority;
pub mod stack;
#[cfg(unix)]
pub mod title;

#[cfg(windows)]
pub use crate::sys::title;
