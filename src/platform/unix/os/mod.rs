//! What one Unix has and the others lack. Each of `linux`, `darwin` and `freebsd` exports the names that
//! `sys/mod.rs` lists, some of them from a module that it shares with one other system.

#[cfg(any(target_os = "macos", target_os = "freebsd"))]
mod bsd;
#[cfg(target_os = "macos")]
mod darwin;
#[cfg(target_os = "freebsd")]
mod freebsd;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "linux", target_os = "freebsd"))]
mod linux_freebsd;

#[cfg(target_os = "macos")]
pub use darwin::*;
#[cfg(target_os = "freebsd")]
pub use freebsd::*;
#[cfg(target_os = "linux")]
pub use linux::*;
